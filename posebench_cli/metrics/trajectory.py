"""The errors that papers on odometry and SLAM print.

ATE and RPE are those of Sturm et al., "A Benchmark for the Evaluation of RGB-D SLAM Systems", IROS
2012, with evo's defaults. Drift is that of Geiger et al., "Are we ready for Autonomous Driving?",
CVPR 2012.
"""

from functools import partial

import numpy as np
import pandas as pd

from posebench_cli.arrays import Floats, Ints
from posebench_cli.geometry import rotations
from posebench_cli.geometry.poses import Poses
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics import steps
from posebench_cli.metrics.metric import (
    DEGREES,
    PERCENT,
    Columns,
    Family,
    Metric,
    Unit,
    column,
    is_asked_for,
    length_unit,
)
from posebench_cli.running import Runner
from posebench_cli.settings import Settings
from posebench_cli.stats.statistic import MAX_OVER_RUNS, MEAN, MEAN_OVER_RUNS, RMS, RMS_OVER_RUNS

SEGMENT_LENGTHS_M = np.arange(100, 801, 100)
SEGMENT_STEP = 10
SHARED_STEPS = "The methods have poses at other moments, so the RPE is over shared steps."
_ATE = "_ate"
_RPE = ("_rpe_rmse", "_rpe_rotation_rmse_deg")
_DRIFT = ("_drift_percent", "_drift_deg_per_100m")
_ONE_DRAW = "one run is one draw of its drift. Give several runs"


def metrics(settings: Settings) -> list[Metric]:
    length = length_unit(settings)
    distance = "distance between the camera centres."
    rpe = "The root mean square error of the {} over " + steps.spelled(settings) + "."
    drift = "The mean error of the {} over stretches of 100 to 800 m, for their length."

    def of_column(name: str) -> partial[Metric]:
        return partial(
            Metric, better="lower", score=partial(column, name), errors=(name,), needs_coverage=True
        )

    ate = partial(of_column(_ATE), unit=length, why_no_interval=_ONE_DRAW)
    return [
        ate(
            name="ate_rmse",
            title="ATE",
            explanation=f"The root mean square {distance}",
            statistic=RMS_OVER_RUNS,
            panel="trajectory",
        ),
        of_column(_RPE[0])(
            name="rpe_rmse",
            title="RPE",
            explanation=rpe.format("motion"),
            unit=length,
            statistic=RMS,
            panel="trajectory",
        ),
        of_column(_RPE[1])(
            name="rpe_rotation_rmse_deg",
            title="RPE of rotation",
            explanation=rpe.format("turn"),
            unit=DEGREES,
            statistic=RMS,
            panel="trajectory",
        ),
        of_column(_DRIFT[0])(
            name="drift_percent",
            title="Drift",
            explanation=drift.format("motion"),
            unit=PERCENT,
            statistic=MEAN,
            panel="drift",
        ),
        of_column(_DRIFT[1])(
            name="drift_deg_per_100m",
            title="Drift of rotation",
            explanation=drift.format("turn"),
            unit=Unit("deg/100 m"),
            statistic=MEAN,
            panel="drift",
        ),
        ate(
            name="ate_mean",
            title="Mean ATE",
            explanation=f"The mean {distance}",
            statistic=MEAN_OVER_RUNS,
            panel="ate",
        ),
        ate(
            name="ate_max",
            title="Largest ATE",
            explanation=f"The largest {distance}",
            statistic=MAX_OVER_RUNS,
            panel="ate",
        ),
    ]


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


def signature(table: pd.DataFrame, settings: Settings) -> list[str]:
    if _ATE not in table:
        return []
    return [f"delta:{settings.delta}", f"min-coverage:{settings.min_coverage:g}"]


def notes(table: pd.DataFrame, settings: Settings) -> list[str]:
    if _ATE not in table:
        return []
    lines = []
    is_left_out = table["status"].isin(["missing", "invalid"]) & table[_ATE].isna()
    if is_left_out.any():
        lines.append("The trajectory metrics leave out the queries without a pose.")
    if table["_lacks_orientations"].any():
        return [*lines, "No RPE or drift: they need orientations."]
    if table[_RPE[0]].isna().all():
        whose = "the methods share no" if table["_shares_steps"].any() else "no sequence has"
        lines.append(f"No RPE: {whose} poses {steps.spelled(settings)} apart.")
    if table[_DRIFT[0]].isna().all() and any("drift" in name.lower() for name in settings.metrics):
        lines.append("No drift: the reference travels less than 100 m.")
    return lines


def remarks(table: pd.DataFrame, settings: Settings) -> list[str]:
    if _ATE not in table:
        return []
    lines = []
    if not settings.align:
        lines.append("ate_rmse is without a fit; --align rigid or --align sim3 makes one.")
    if table["_shares_steps"].any():
        lines.append(SHARED_STEPS)
    return lines


def _measure_run(scene: MatchedScene, run: Estimates, settings: Settings) -> Columns:
    has_orientations = scene.reference.has_orientations and run.submission.has_orientations
    ate = _distances(scene, run)
    rpe = np.full((len(_RPE), len(run.rows)), np.nan)
    drift = np.full((len(_DRIFT), len(run.rows)), np.nan)
    shares_steps = False
    if run.is_lost:
        ate = np.where(run.counted, np.inf, np.nan)
        if has_orientations:
            rpe[:] = ate
        if has_orientations and _is_long_enough_for_drift(scene):
            drift[:] = ate
    elif has_orientations:  # A motion is measured in the camera's frame.
        firsts, lasts, shares_steps = steps.of_run(scene, run, settings)
        rpe[:, firsts] = _relative_errors(scene.truth, run.cam_from_world, firsts, lasts)
        drift = _drift(scene, run)
    return {
        _ATE: ate,
        **dict(zip(_RPE, rpe, strict=True)),
        **dict(zip(_DRIFT, drift, strict=True)),
        "_lacks_orientations": not has_orientations,
        "_shares_steps": shares_steps,
    }


def _distances(scene: MatchedScene, run: Estimates) -> Floats:
    """(queries,): how far each centre is from the reference's. It is NaN without a pose."""
    return np.linalg.norm(run.cam_from_world.centres - scene.truth.centres, axis=-1)


def _is_long_enough_for_drift(scene: MatchedScene) -> bool:
    if scene.queries.chosen_from is not None:
        paths = [scene.reference.cam_from_world.centres[scene.queries.chosen_from.images]]
    else:
        everything = np.arange(len(scene.queries.names))
        paths = [scene.truth.centres[rows] for rows in steps.by_sequence(scene, everything)]
    return any(len(path) and steps.travelled(path)[-1] > SEGMENT_LENGTHS_M[0] for path in paths)


def _drift(scene: MatchedScene, run: Estimates) -> Floats:
    """(2, queries) scores whose mean is the mean over the segments; NaN where none starts."""
    sums = np.full((2, len(run.rows)), np.nan)
    segments = np.zeros(len(run.rows))
    for rows in steps.by_sequence(scene, np.flatnonzero(run.counted)):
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
    travelled = steps.travelled(truth.centres[rows])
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


FAMILY = Family(metrics=metrics, measure=measure, signature=signature, notes=notes, remarks=remarks)
