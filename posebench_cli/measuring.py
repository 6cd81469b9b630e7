"""One scene, from its inputs to a table of per-image errors for each method."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from posebench_cli import digest, estimates, illustrations, metrics
from posebench_cli.aligning import Alignment, align_estimates
from posebench_cli.arrays import Floats
from posebench_cli.diagnosis import diagnose
from posebench_cli.estimates import Estimates
from posebench_cli.findings import Finding, raise_first
from posebench_cli.formats import inputs
from posebench_cli.formats.inputs import ReferenceLike, SubmissionLike
from posebench_cli.illustrations import Arrows
from posebench_cli.queries import Queries, QueriesLike, read_lists, select
from posebench_cli.running import Runner
from posebench_cli.scene import Reference, Submission
from posebench_cli.settings import Settings
from posebench_cli.uncertainty import floors


@dataclass(frozen=True, eq=False)
class MeasuredMethod:
    images: pd.DataFrame
    extra: int
    warnings: Sequence[Finding]
    alignment: Alignment | None
    alignment_px: float | None
    """How far the alignment's own uncertainty moves a typical image's points."""
    worst: Sequence[Arrows]


@dataclass(frozen=True, eq=False)
class MeasuredScene:
    """It holds nothing of the model, so that scenes need not fit in memory together."""

    queries: Queries
    left_out: int
    digest: str
    why_no_points: str
    plan: Floats
    focals_px: Floats
    warnings: Sequence[Finding]
    methods: dict[str, MeasuredMethod]


@dataclass(frozen=True, eq=False)
class _Prepared:
    found: Estimates
    warnings: Sequence[Finding]
    alignment: Alignment | None


def measure_scene(
    reference_source: ReferenceLike,
    sources: Mapping[str, SubmissionLike],
    query_lists: QueriesLike,
    settings: Settings,
    runner: Runner,
) -> MeasuredScene:
    # The small files come first, so that a typo in one does not wait for a city to load.
    submissions = {label: inputs.read_submission(source) for label, source in sources.items()}
    raise_first(*(submission.faults for submission in submissions.values()))
    lists = read_lists(query_lists)
    reference = inputs.read_reference(reference_source)
    all_queries = select(reference, lists)
    raise_first(reference.faults, all_queries.faults)
    prepared = {
        label: _prepare(reference, all_queries, sources[label], submission, settings)
        for label, submission in submissions.items()
    }
    kept = np.ones(len(all_queries.names), dtype=bool)
    if settings.only_submitted:
        kept = ~np.any([method.found.missing for method in prepared.values()], axis=0)
    queries, found = all_queries.only(kept), [m.found.only(kept) for m in prepared.values()]
    truth = reference.cam_from_world[queries.images]

    views, errors_px = _measure_pixels(reference, queries, found, settings, runner)
    fingerprints = [*queries.names, *views["fingerprint"].tolist()]
    if settings.uncertainty:
        floor_table, _ = floors.measure(
            reference, queries.images, settings, subsamples=True, runner=runner
        )
        fingerprints.append(digest.of_rounded(floor_table.pop("noise_px").to_numpy(float)))
        floor_table = floor_table.drop(columns="num_inliers")

    methods = {}
    for (label, method), estimated, errors in zip(prepared.items(), found, errors_px, strict=True):
        position_error, rotation_error_deg = metrics.pose_errors(estimated.cam_from_world, truth)
        statuses = {
            "missing": estimated.missing,
            "invalid": estimated.invalid,
            "no_points": np.isnan(errors[:, 0]),
            "unprojectable": np.isinf(errors[:, 0]),
        }
        columns = {
            "name": queries.names,
            "group": queries.labels,
            "status": np.select(list(statuses.values()), list(statuses), "ok"),
            "max_reproj_px": errors[:, 0],
            "mean_reproj_px": errors[:, 1],
            "position_error": position_error,
            "rotation_error_deg": rotation_error_deg,
        }
        images = pd.DataFrame(columns).join(views[["num_points", "point_source", "median_depth"]])
        if settings.uncertainty:
            images = images.join(floor_table.rename(columns={"status": "floor_status"}))
        methods[label] = MeasuredMethod(
            images,
            estimated.extra,
            method.warnings,
            method.alignment,
            _alignment_px(reference, queries, method.alignment, settings),
            illustrations.worst_images(reference, queries, estimated, errors[:, 0], settings),
        )
    partition = sorted(digest.of(rows.astype(float)) for rows in queries.groups.values())
    return MeasuredScene(
        queries,
        int((~kept).sum()),
        digest.of(*fingerprints, truth.rows, *(partition if len(partition) > 1 else ())),
        "no query has a 3D point in view" if reference.structure else reference.why_no_points,
        illustrations.from_above(truth),
        views["focal_px"].to_numpy(float),
        [*reference.warnings, *queries.warnings, *_swapped(reference_source, sources.values())],
        methods,
    )


def _swapped(reference: ReferenceLike, sources: Iterable[SubmissionLike]) -> list[Finding]:
    is_list = isinstance(reference, str | os.PathLike) and not inputs.is_model(reference)
    if not (is_list and all(map(inputs.is_model, sources))):
        return []
    message = "the reference is a list and the submission a model. Are the two swapped?"
    return [Finding("swapped", message)]


def _prepare(
    reference: Reference,
    queries: Queries,
    source: SubmissionLike,
    submission: Submission,
    settings: Settings,
) -> _Prepared:
    """Match, diagnose and perhaps align."""
    found = estimates.lay_out(submission, reference, queries, settings)
    if not submission.names:
        return _Prepared(found, submission.warnings, None)
    raise_first(found.faults)
    failures = estimates.explain_failures(submission, queries, found)
    if settings.only_submitted:
        failures = [finding for finding in failures if finding.code != "missing_folder"]
    advice = diagnose(submission, found, reference.cam_from_world[queries.images], settings)
    warnings = [*found.warnings, *failures, *advice]
    if not settings.align:
        return _Prepared(found, warnings, None)
    alignment = align_estimates(reference, queries, source, submission, found, settings)
    moved = alignment.favoured.ref_from_source.move(found.cam_from_world)
    return _Prepared(
        replace(found, cam_from_world=moved), [*warnings, *alignment.warnings], alignment
    )


def _measure_pixels(
    reference: Reference,
    queries: Queries,
    found: Sequence[Estimates],
    settings: Settings,
    runner: Runner,
) -> tuple[pd.DataFrame, Floats]:
    """What each query sees, and (methods, queries, 2) maximum and mean differences."""
    poses = [(method.cam_from_world.matrices, method.cam_from_world.valid) for method in found]
    unseen = (0, None, np.nan, np.nan, ""), [(np.nan, np.nan)] * len(found)

    def measure(row: int) -> tuple[tuple[object, ...], list[tuple[float, float]]]:
        view = metrics.view_of(reference, int(queries.images[row]), settings.points)
        if view is None:
            return unseen
        fingerprint = f"{view.camera.fingerprint} {digest.of_points(view.xyz_world)}"
        seen = len(view.pixels), view.source, view.median_depth, view.camera.focal_px, fingerprint
        failed = np.inf, np.inf
        return seen, [
            view.errors_px(matrices[row]) if valid[row] else failed for matrices, valid in poses
        ]

    with np.errstate(all="ignore"):
        measured = runner.map(measure, len(queries.names), "scoring")
    columns = ["num_points", "point_source", "median_depth", "focal_px", "fingerprint"]
    errors_px = np.array([errors for _, errors in measured]).reshape(-1, len(found), 2)
    return pd.DataFrame([seen for seen, _ in measured], columns=columns), errors_px.swapaxes(0, 1)


def _alignment_px(
    reference: Reference, queries: Queries, alignment: Alignment | None, settings: Settings
) -> float | None:
    """Over a sample of images, the median of the shift that the confidence level allows."""
    replicates = alignment.favoured.replicates if alignment else None
    if replicates is None or not len(queries.images):
        return None
    shifts = []
    for image in queries.images[:: -(-len(queries.images) // 15)].tolist():
        with np.errstate(all="ignore"):
            if view := metrics.view_of(reference, image, settings.points):
                moved = replicates.errors[:200].move(reference.cam_from_world[[image]])
                thinned = view.thinned(500)
                errors = [thinned.errors_px(matrix)[0] for matrix in moved.matrices[:, 0]]
                shifts.append(np.quantile(errors, settings.confidence, method="inverted_cdf"))
    return float(np.median(shifts)) if shifts else None
