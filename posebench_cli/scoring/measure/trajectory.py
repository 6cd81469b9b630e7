"""Each pose's part in the ATE, the RPE and the drift."""

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.geometry import rotations
from posebench_cli.geometry.poses import Poses
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics.metric import (
    Columns,
    is_asked_for,
)
from posebench_cli.metrics.trajectory import ATE, DRIFT, RPE, STEPS, metrics
from posebench_cli.running import Runner
from posebench_cli.scoring.measure import rpe_steps
from posebench_cli.settings import Settings

SEGMENT_LENGTHS_M = np.arange(100, 801, 100)
SEGMENT_STEP = 10


def applies(scene: MatchedScene, settings: Settings) -> bool:
    return scene.is_trajectory or is_asked_for(metrics(settings), settings)


def measure(scene: MatchedScene, settings: Settings, runner: Runner) -> list[Columns]:
    if not applies(scene, settings):
        return []
    with np.errstate(all="ignore"):
        return [_measure_run(scene, run, settings) for run in scene.runs]


def rmse_of_part(scene: MatchedScene, run: Estimates) -> float | None:
    """The ATE of the poses that a run has, even if it is lost."""
    distances = _distances(scene, run)[run.cam_from_world.valid]
    return float(np.sqrt(np.mean(distances**2))) if len(distances) else None


def _measure_run(scene: MatchedScene, run: Estimates, settings: Settings) -> Columns:
    has_orientations = scene.reference.has_orientations and run.submission.has_orientations
    ate = _distances(scene, run)
    rpe = np.full((len(RPE), len(run.rows)), np.nan)
    drift = np.full((len(DRIFT), len(run.rows)), np.nan)
    shares_steps = False
    steps = ""
    if run.is_lost:
        ate = np.where(run.counted, np.inf, np.nan)
        if has_orientations:
            rpe[:] = ate
        if has_orientations and _is_long_enough_for_drift(scene):
            drift[:] = ate
    elif has_orientations:  # A motion is measured in the camera's frame.
        firsts, lasts, shares_steps = rpe_steps.of_run(scene, run, settings)
        rpe[:, firsts] = _relative_errors(scene.truth, run.cam_from_world, firsts, lasts)
        steps = rpe_steps.fingerprint(scene, firsts, lasts)
        drift = _drift(scene, run)
    return {
        ATE: ate,
        **dict(zip(RPE, rpe, strict=True)),
        **dict(zip(DRIFT, drift, strict=True)),
        "_lacks_orientations": not has_orientations,
        "_shares_steps": shares_steps,
        STEPS: steps,
    }


def _distances(scene: MatchedScene, run: Estimates) -> Floats:
    """(queries,): how far each centre is from the reference's. It is NaN without a pose."""
    return np.linalg.norm(run.cam_from_world.centres - scene.truth.centres, axis=-1)


def _is_long_enough_for_drift(scene: MatchedScene) -> bool:
    if scene.queries.chosen_from is not None:
        paths = [scene.reference.cam_from_world.centres[scene.queries.chosen_from.images]]
    else:
        everything = np.arange(len(scene.queries.names))
        paths = [scene.truth.centres[rows] for rows in rpe_steps.by_sequence(scene, everything)]
    return any(len(path) and rpe_steps.travelled(path)[-1] > SEGMENT_LENGTHS_M[0] for path in paths)


def _drift(scene: MatchedScene, run: Estimates) -> Floats:
    """(2, queries) scores whose mean is the mean over the segments; NaN where none starts."""
    sums = np.full((2, len(run.rows)), np.nan)
    segments = np.zeros(len(run.rows))
    for rows in rpe_steps.by_sequence(scene, np.flatnonzero(run.counted)):
        errors = _segment_errors(scene.truth, run.cam_from_world, rows)
        # The poses up to the next start share its segments. So even a short drive is a series
        # long enough to show that they overlap.
        start = np.arange(len(rows)) // SEGMENT_STEP
        sharing = np.bincount(start)[start]
        sums[:, rows] = np.nansum(errors, axis=-1)[:, start] / sharing
        segments[rows] = np.isfinite(errors[0]).sum(axis=-1)[start] / sharing
    # The mean is over segments, of which a start has up to eight. These scores have that mean,
    # and to first order its variance (the linearisation of a ratio estimator).
    sums[:, segments == 0] = np.nan
    means = np.nansum(sums, axis=1, keepdims=True) / segments.sum()
    return means + (sums - means * segments) * np.count_nonzero(segments) / segments.sum()


def _segment_errors(truth: Poses, estimate: Poses, rows: Ints) -> Floats:
    """(2, starts, lengths) errors for each 100 m; NaN without such a segment."""
    travelled = rpe_steps.travelled(truth.centres[rows])
    starts = rows[::SEGMENT_STEP]
    ends = np.searchsorted(travelled, travelled[::SEGMENT_STEP, None] + SEGMENT_LENGTHS_M, "right")
    lasts = rows[ends.clip(max=len(rows) - 1)]
    errors = _relative_errors(truth, estimate, starts[:, None], lasts)
    return np.where(ends < len(rows), 100 * errors / SEGMENT_LENGTHS_M, np.nan)


def _relative_errors(truth: Poses, estimate: Poses, firsts: Ints, lasts: Ints) -> Floats:
    """(2, ...): the distance and the degrees between the true and the estimated motion."""
    true, found = (poses[firsts] @ poses[lasts].inverse() for poses in (truth, estimate))
    distances = np.linalg.norm(true.translation - found.translation, axis=-1)
    return np.array([distances, np.degrees(rotations.angle_between_rad(true.wxyz, found.wxyz))])
