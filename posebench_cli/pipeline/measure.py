"""A table of per-image errors for each method on one scene."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from posebench_cli.api.alignment import Alignment
from posebench_cli.arrays import Floats
from posebench_cli.findings import Finding
from posebench_cli.geometry import projection
from posebench_cli.geometry.poses import Poses
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.queries import Queries
from posebench_cli.pipeline import illustrations
from posebench_cli.pipeline.illustrations import Arrows
from posebench_cli.pipeline.load import PreparedScene
from posebench_cli.records import digest
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.running import Runner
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


def measure_scene(scene: PreparedScene, settings: Settings, runner: Runner) -> MeasuredScene:
    reference, queries = scene.reference, scene.queries
    truth, found = (
        reference.cam_from_world[queries.images],
        [m.found for m in scene.methods.values()],
    )
    views, errors_px = _measure_pixels(reference, queries, found, settings, runner)
    fingerprints = [*queries.names, *views["fingerprint"].tolist()]
    shared = views[["num_points", "point_source", "median_depth"]]
    if settings.uncertainty:
        floor_table, _ = floors.measure(
            reference, queries.images, settings, subsamples=True, runner=runner
        )
        fingerprints.append(digest.of_rounded(floor_table.pop("noise_px").to_numpy(float)))
        floor_table = floor_table.drop(columns="num_inliers")
        shared = shared.join(floor_table.rename(columns={"status": "floor_status"}))

    methods = {}
    for (label, method), errors in zip(scene.methods.items(), errors_px, strict=True):
        methods[label] = MeasuredMethod(
            _error_table(queries, method.found, truth, errors).join(shared),
            method.found.extra,
            method.warnings,
            method.alignment,
            _alignment_px(reference, queries, method.alignment, settings),
            illustrations.worst_images(reference, queries, method.found, errors[:, 0], settings),
        )
    partition = sorted(digest.of(rows.astype(float)) for rows in queries.groups.values())
    return MeasuredScene(
        queries,
        scene.left_out,
        digest.of(*fingerprints, truth.rows, *(partition if len(partition) > 1 else ())),
        "no query has a 3D point in view" if reference.structure else reference.structure.why_empty,
        illustrations.from_above(truth),
        views["focal_px"].to_numpy(float),
        scene.warnings,
        methods,
    )


def _error_table(
    queries: Queries, found: Estimates, truth: Poses, errors_px: Floats
) -> pd.DataFrame:
    position_error, rotation_error_deg = projection.pose_errors(found.cam_from_world, truth)
    statuses = {
        "missing": found.missing,
        "invalid": found.invalid,
        "no_points": np.isnan(errors_px[:, 0]),
        "unprojectable": np.isinf(errors_px[:, 0]),
    }
    columns = {
        "name": queries.names,
        "group": queries.labels,
        "status": np.select(list(statuses.values()), list(statuses), "ok"),
        "max_reproj_px": errors_px[:, 0],
        "mean_reproj_px": errors_px[:, 1],
        "position_error": position_error,
        "rotation_error_deg": rotation_error_deg,
    }
    return pd.DataFrame(columns)


def _measure_pixels(
    reference: PoseSet,
    queries: Queries,
    found: Sequence[Estimates],
    settings: Settings,
    runner: Runner,
) -> tuple[pd.DataFrame, Floats]:
    """What each query sees, and (methods, queries, 2) maximum and mean differences."""
    poses = [(method.cam_from_world.matrices, method.cam_from_world.valid) for method in found]
    unseen = (0, None, np.nan, np.nan, ""), [(np.nan, np.nan)] * len(found)

    def measure(row: int) -> tuple[tuple[object, ...], list[tuple[float, float]]]:
        view = projection.view_of(reference, int(queries.images[row]), settings.points)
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
    reference: PoseSet, queries: Queries, alignment: Alignment | None, settings: Settings
) -> float | None:
    """Over a sample of images, the median of the shift that the confidence level allows."""
    replicates = alignment.favoured.replicates if alignment else None
    if replicates is None or not len(queries.images):
        return None
    shifts = []
    for image in queries.images[:: -(-len(queries.images) // 15)].tolist():
        with np.errstate(all="ignore"):
            if view := projection.view_of(reference, image, settings.points):
                moved = replicates.errors[:200].move(reference.cam_from_world[[image]])
                thinned = view.thinned(500)
                errors = [thinned.errors_px(matrix)[0] for matrix in moved.matrices[:, 0]]
                shifts.append(np.quantile(errors, settings.confidence, method="inverted_cdf"))
    return float(np.median(shifts)) if shifts else None
