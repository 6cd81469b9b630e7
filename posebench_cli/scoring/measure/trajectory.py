"""Each pose's part in the ATE, the RPE and the drift."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.findings import Code, Finding
from posebench_cli.geometry import rotations
from posebench_cli.geometry.poses import Poses
from posebench_cli.matching import interpolation, shared
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics.metric import Columns, is_asked_for
from posebench_cli.metrics.trajectory import (
    AFTER_OWN_FIT,
    ATE,
    ATE_ROTATION,
    DRIFT,
    RPE,
    SEGMENTS,
    SPAN,
    STEPS,
    metrics,
)
from posebench_cli.running import Runner
from posebench_cli.scoring.measure import lost_runs, rpe_steps
from posebench_cli.settings import Settings

SEGMENT_LENGTHS_M = np.arange(100, 801, 100)
SEGMENT_STEP = 10
_MUCH_OF_ERROR = 0.5
_ROUNDING = 1e-6


def applies(scene: MatchedScene, settings: Settings) -> bool:
    return scene.is_trajectory or is_asked_for(metrics(settings), settings)


def measure(scene: MatchedScene, settings: Settings, runner: Runner) -> list[Columns]:
    if not applies(scene, settings):
        return []
    runs = [lost_runs.for_ate(run, settings) for run in scene.runs]
    with np.errstate(all="ignore"):
        return [
            _absolute(scene, run, scored) | _relative(scene, run, partners, settings)
            for run, scored, partners in zip(runs, scene.runs, shared.partners(runs), strict=True)
        ]


def warnings(scene: MatchedScene, run: Estimates, settings: Settings) -> list[Finding]:
    if not applies(scene, settings):
        return []
    own = lost_runs.for_ate(run, settings)
    return lost_runs.warnings(scene, own, settings) or _of_distant_stamps(scene, own)


def _of_distant_stamps(scene: MatchedScene, run: Estimates) -> list[Finding]:
    """A warning if the reference moves about as far between the matched stamps as the run errs."""
    posed = scene.queries.chosen_from
    if posed is None or run.times_s is None or scene.queries.interpolated:
        return []
    assert posed.times_s is not None
    rows = np.flatnonzero(run.cam_from_world.valid)
    rows = rows[interpolation.within(posed.times_s, run.times_s[run.rows[rows]])]
    if not len(rows):
        return []
    whole = scene.reference.cam_from_world[posed.images]
    meant = interpolation.poses_at(posed.times_s, whole, run.times_s[run.rows[rows]])
    truth = scene.truth[rows]
    shifts = np.linalg.norm(meant.apart_from(truth), axis=1)
    errors = np.linalg.norm(run.cam_from_world[rows].apart_from(truth), axis=1)
    if not (shifts > np.maximum(_MUCH_OF_ERROR * errors, _ROUNDING)).any():
        return []
    message = (
        "its stamps lie between the reference's, and the motion in that time could explain much "
        "of its error. --interpolate takes the reference at its stamps"
    )
    return [Finding(Code.BETWEEN_STAMPS, message, run.submission.source)]


def _absolute(scene: MatchedScene, run: Estimates, scored: Estimates) -> dict[str, Any]:
    """`scored` is the same run under the fit of the other metrics."""
    distances, angles_rad = run.cam_from_world.apart_from(scene.truth)
    if run.has_free_turn:
        _, angles_rad = scored.cam_from_world.apart_from(scene.truth)
    errors = np.array([distances, np.degrees(angles_rad)])
    if run.is_lost:
        errors[:] = _failed(run)
    if not _has_orientations(scene, run):
        errors[1] = np.nan
    columns = {ATE: errors[0], ATE_ROTATION: errors[1]}
    if scored.ate_run is not None:
        # The rows' other errors are after another fit, so the ATE would not follow from them.
        columns |= dict(zip(AFTER_OWN_FIT, errors, strict=True))
    return columns


def _relative(
    scene: MatchedScene, run: Estimates, partners: Sequence[Estimates], settings: Settings
) -> dict[str, Any]:
    has_orientations = _has_orientations(scene, run)
    rpe = np.full((len(RPE), len(run.rows)), np.nan)
    drift = np.full((len(DRIFT), len(run.rows)), np.nan)
    segments: Floats = np.ones(len(run.rows))
    spans: Floats = np.zeros(len(run.rows))
    shares_steps = False
    steps = ""
    # A motion is measured in the camera's frame.
    if has_orientations and run.is_lost:
        rpe[:] = _failed(run)
        if _is_long_enough_for_drift(scene):
            drift[:] = _failed(run)
    elif has_orientations:
        firsts, lasts, shares_steps = rpe_steps.of_run(scene, run, partners, settings)
        rpe[:, firsts] = _relative_errors(scene.truth, run.cam_from_world, firsts, lasts)
        steps = rpe_steps.fingerprint(scene, firsts, lasts)
        drift, segments, spans = _drift(scene, run)
    return {
        **dict(zip(RPE, rpe, strict=True)),
        **dict(zip(DRIFT, drift, strict=True)),
        SEGMENTS: segments,
        SPAN: spans,
        STEPS: steps,
        "_lacks_orientations": not has_orientations,
        "_shares_steps": shares_steps,
    }


def _has_orientations(scene: MatchedScene, run: Estimates) -> bool:
    return scene.reference.has_orientations and run.submission.has_orientations


def _failed(run: Estimates) -> Floats:
    return np.where(run.counted, np.inf, np.nan)


def _is_long_enough_for_drift(scene: MatchedScene) -> bool:
    if scene.queries.chosen_from is not None:
        paths = [scene.reference.cam_from_world.centres[scene.queries.chosen_from.images]]
    else:
        everything = np.arange(len(scene.queries.names))
        paths = [scene.truth.centres[rows] for rows in rpe_steps.by_sequence(scene, everything)]
    return any(len(path) and rpe_steps.travelled(path)[-1] > SEGMENT_LENGTHS_M[0] for path in paths)


def _drift(scene: MatchedScene, run: Estimates) -> tuple[Floats, Floats, Floats]:
    """The (2, queries) mean errors of each pose's segments, or NaN; their number; their span."""
    sums = np.full((2, len(run.rows)), np.nan)
    segments = np.zeros(len(run.rows))
    spans = np.zeros(len(run.rows))
    for rows in rpe_steps.by_sequence(scene, np.flatnonzero(run.counted)):
        errors = _segment_errors(scene.truth, run.cam_from_world, rows)
        # The poses up to the next start share its segments. So even a short drive is a series
        # long enough to show that they overlap.
        start = np.arange(len(rows)) // SEGMENT_STEP
        sharing = np.bincount(start)[start]
        sums[:, rows] = np.nansum(errors, axis=-1)[:, start] / sharing
        exists = np.isfinite(errors[0])
        segments[rows] = exists.sum(axis=-1)[start] / sharing
        if exists.any():
            length_m = np.average(SEGMENT_LENGTHS_M, weights=exists.sum(axis=0))
            spans[rows] = length_m / rpe_steps.travelled(scene.truth.centres[rows])[-1]
    return sums / np.where(segments > 0, segments, np.nan), segments, spans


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
