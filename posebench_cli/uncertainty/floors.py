"""Each image's covariance, radii and floor, with the map held fixed."""

import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from posebench_cli.arrays import Floats, Ints
from posebench_cli.metrics.floor_kinds import FIXED_MAP, SUBSAMPLE_COLUMNS
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.running import SERIAL, Runner
from posebench_cli.settings import Settings
from posebench_cli.stats.resampling import student_scales
from posebench_cli.uncertainty import replicates
from posebench_cli.uncertainty.linearisation import NoFloorError, Problem, linearise
from posebench_cli.uncertainty.radii import MAX_ROTATION_DEG, pose_changes, radius

_RESAMPLERS: dict[str, Callable[[Problem, int, np.random.Generator], Floats]] = {
    "bootstrap": replicates.bootstrap,
    "first-order": replicates.first_order,
    "monte-carlo": replicates.monte_carlo,
    "subsample": replicates.half_samples,
}
# A median needs fewer refits than a 95th percentile does.
_MAX_SUBSAMPLE_REFITS = 200


def measure(
    reference: PoseSet,
    images: Ints,
    settings: Settings,
    *,
    subsamples: bool = False,
    runner: Runner = SERIAL,
) -> tuple[pd.DataFrame, Floats]:
    """A row an image, and (n, 6, 6) covariances. Both are NaN where `status` is not `ok`."""

    def attempt(position: int) -> tuple[dict[str, Any], Floats]:
        try:
            return _measure_one(reference, int(images[position]), settings, subsamples)
        except NoFloorError as reason:
            return {"status": str(reason)}, np.full((6, 6), np.nan)

    with np.errstate(all="ignore"):
        measured = runner.map(attempt, len(images), "resampling")
    rows = [row for row, _ in measured]
    covariances = np.array([covariance for _, covariance in measured])
    columns = ["status", *FIXED_MAP.radii, "noise_px", "num_inliers"]
    if subsamples:
        for names in SUBSAMPLE_COLUMNS.values():
            columns += names
    table = pd.DataFrame(rows, columns=columns)
    return table.astype({"num_inliers": "Int64"}), covariances


def centre_covariances(reference: PoseSet, images: Ints, settings: Settings) -> Floats:
    """(n, 3, 3), to first order; NaN where the image has no floor."""
    covariances = np.full((len(images), 3, 3), np.nan)
    for position, image in enumerate(images.tolist()):
        try:
            with np.errstate(all="ignore"):
                problem = linearise(reference, image, settings.fixed_points)
        except NoFloorError:
            continue
        covariances[position] = _first_order_covariance(problem)[3:, 3:]
    return covariances


def _measure_one(
    reference: PoseSet, image: int, settings: Settings, subsamples: bool
) -> tuple[dict[str, Any], Floats]:
    problem = linearise(reference, image, settings.fixed_points)
    # Seeded by its name, an image's result does not depend on the others.
    name = reference.names[image].encode(errors="replace")
    rng = np.random.default_rng([settings.seed, zlib.crc32(name)])
    whitened = _RESAMPLERS[settings.method](problem, settings.resamples, rng)
    steps = whitened @ problem.step_from_whitened.T
    shifts_px = replicates.shifts_px(problem, whitened, settings.pixel_error)
    sizes = np.stack([shifts_px, *pose_changes(steps)])
    sizes *= student_scales(problem.dof, len(steps), rng)
    radii = radius(sizes)
    _, _, rotation_radius_deg = radii
    if not rotation_radius_deg < MAX_ROTATION_DEG:
        raise NoFloorError("degenerate")
    row = {
        "status": "ok",
        **dict(zip(FIXED_MAP.radii, radii, strict=True)),
        "noise_px": problem.noise_px,
        "num_inliers": problem.residuals_px.shape[1],
    }
    if subsamples:
        refits = min(settings.resamples, _MAX_SUBSAMPLE_REFITS)
        for percent, columns in SUBSAMPLE_COLUMNS.items():
            whitened_changes = replicates.subsample(problem, percent, refits, rng)
            changes = whitened_changes @ problem.step_from_whitened.T
            row.update(zip(columns, np.median(pose_changes(changes), axis=1), strict=True))
    if settings.method == "first-order":
        return row, _first_order_covariance(problem)
    return row, steps.T @ steps / len(steps)


def _first_order_covariance(problem: Problem) -> Floats:
    return problem.noise_px**2 * (problem.step_from_whitened @ problem.step_from_whitened.T)
