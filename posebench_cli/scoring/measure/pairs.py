"""The errors of the relative poses of all pairs of images, summed up image by image."""

from collections.abc import Iterator

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.errors.method import pair_curve_deg
from posebench_cli.findings import InputError
from posebench_cli.geometry import rotations
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics.metric import Columns, is_asked_for
from posebench_cli.metrics.pairs import KINDS, REGISTERED, pair_metrics, wants_pairs
from posebench_cli.running import Runner
from posebench_cli.settings import Settings

MAX_IMAGES = 20_000
_BLOCK_PAIRS = 2**16
_LEAST_BASELINE = 0.001
"""In COLMAP's protocol, a shorter one has no direction."""


RECALL = "_pair_recall"
"""No column: the share of all the pairs that lie within each threshold of the figure's curve."""


def measure(scene: MatchedScene, settings: Settings, runner: Runner) -> list[Columns]:
    of_pairs = wants_pairs(settings)
    is_asked = of_pairs or is_asked_for([REGISTERED], settings)
    models = (x for x in scene.runs if x.has_cameras or x.submission.sub_models is not None)
    with_models = {run.method for run in models}
    measured: list[Columns] = []
    for run in scene.runs:
        columns: dict[str, Floats] = {}
        if is_asked or run.method in with_models:
            columns["_unregistered"] = 1.0 - run.as_submitted.valid
        if of_pairs:
            columns |= _image_scores(scene, run, settings, runner)
        measured.append(columns)
    return measured


def _count_pairs(images: int, settings: Settings) -> float:
    return images * (images - 1) / (2 if settings.pair_protocol == "vggt" else 1)


def _image_scores(
    scene: MatchedScene, run: Estimates, settings: Settings, runner: Runner
) -> dict[str, Floats]:
    if not (scene.reference.has_orientations and run.submission.has_orientations):
        return {"_no_pair_orientations": np.ones(len(run.rows))}
    num_images = int(run.counted.sum())
    if num_images < 2:
        return {}
    thresholds = settings.pair_thresholds
    totals = np.zeros((len(KINDS), len(thresholds), len(run.rows)))
    largest_within_deg = np.zeros(len(thresholds))
    curve_deg = pair_curve_deg(settings)
    within = np.zeros(len(curve_deg))
    for firsts, seconds, (turns_deg, directions_deg) in _blocks(scene, run, settings, runner):
        errors = np.maximum(turns_deg, directions_deg)
        within += np.searchsorted(np.sort(errors.astype(np.float32), axis=None), curve_deg)
        if settings.pair_protocol == "vggt":
            errors = np.floor(errors)  # It counts whole degrees.
        for index, degrees in enumerate(thresholds):
            gains = (
                np.maximum(1 - errors / degrees, 0),
                turns_deg < degrees,
                directions_deg < degrees,
            )
            for total, gain in zip(totals[:, index], gains, strict=True):
                total[firsts] += gain.sum(axis=1)
                total[seconds] += gain.sum(axis=0)
            so_far = largest_within_deg[index]
            largest_within_deg[index] = errors.max(initial=so_far, where=errors <= degrees)
    pairs = _count_pairs(num_images, settings)
    scores = totals * (num_images / (2 * pairs))
    names = [f"_{metric.name}" for metric in pair_metrics(settings)]
    columns = {
        RECALL: within / pairs,
        "_scene_pairs": np.full(len(run.rows), pairs),
        "_pairs_per_image": np.where(run.counted, pairs / num_images, 0),
    }
    if settings.pair_protocol == "colmap":
        # The trapezoids lie above the steps by triangles of height 1 / pairs, up to the last error.
        triangles = largest_within_deg / thresholds / 2
        scores[0] += triangles[:, None] / pairs
        for name, area in zip(names[: len(thresholds)], triangles, strict=True):
            columns[f"_triangles{name}"] = np.full(len(run.rows), area)
    columns |= dict(zip(names, scores.reshape(len(names), -1), strict=True))
    return columns | {"_pair_loss": (1 - scores.mean(axis=(0, 1))).clip(min=0)}


def _blocks(
    scene: MatchedScene, run: Estimates, settings: Settings, runner: Runner
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """The pairs in blocks: the first queries i, the second queries j, and the errors of `i_from_j`.

    The (2, i, j) errors are those of the rotation and of the direction of translation, in degrees.
    They are infinite for a pair that fails, and for one that the protocol does not have.
    """
    rows = np.array(sorted(np.flatnonzero(run.counted), key=scene.queries.names.__getitem__), int)
    if len(rows) > MAX_IMAGES:
        raise InputError(
            f"{len(rows):,} queries are over the limit of {MAX_IMAGES:,} for pair metrics. "
            "Choose fewer with --queries"
        )
    rows = rows[run.as_submitted.valid[rows]]
    truth = scene.truth[rows]
    estimate = run.as_submitted[rows]
    sub_models = run.sub_models[rows]
    # Each image implies a turn from the estimate's frame to the reference's. A pair's rotation
    # error is the angle between its two turns, and its baseline is seen through the first.
    turns = rotations.multiply(rotations.inverse(truth.wxyz), estimate.wxyz)
    turn_matrices = rotations.to_matrix(turns)
    is_vggt = settings.pair_protocol == "vggt"
    size = max(_BLOCK_PAIRS // max(len(rows), 1), 1)
    for start in runner.progress(range(0, len(rows), size), "pairing"):
        i = np.arange(start, min(start + size, len(rows)))
        j = np.arange(start if is_vggt else 0, len(rows))
        true_baselines = truth.centres[j].T - truth.centres[i, :, None]
        found_baselines = estimate.centres[j].T - estimate.centres[i, :, None]
        true_lengths = np.sqrt(_dot(true_baselines, true_baselines))
        found_lengths = np.sqrt(_dot(found_baselines, found_baselines))
        along = _dot(true_baselines, turn_matrices[i] @ found_baselines)
        cosines = (along / np.maximum(true_lengths * found_lengths, 1e-300)).clip(-1, 1)
        if is_vggt:  # It takes each pair once, and ignores the baseline's sign.
            cosines = np.abs(cosines)
            is_pair = i[:, None] < j
        else:
            cosines = np.where(true_lengths < _LEAST_BASELINE, 1, cosines)
            is_pair = i[:, None] != j
        half_turns = np.arccos(np.abs(turns[i] @ turns[j].T).clip(max=1))
        errors_deg = np.degrees([2 * half_turns, np.arccos(cosines)])
        in_one_sub_model = sub_models[i, None] == sub_models[j]
        yield rows[i], rows[j], np.where(is_pair & in_one_sub_model, errors_deg, np.inf)


def _dot(a: Floats, b: Floats) -> Floats:
    """(i, j) dot products of two (i, 3, j) arrays of vectors."""
    return np.asarray(np.einsum("ikj,ikj->ij", a, b))
