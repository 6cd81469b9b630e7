"""The errors that papers on odometry and SLAM print.

ATE and RPE are those of Sturm et al., "A Benchmark for the Evaluation of RGB-D SLAM Systems", IROS
2012, with evo's defaults. Drift is that of Geiger et al., "Are we ready for Autonomous Driving?",
CVPR 2012.
"""

from functools import partial

import numpy as np
import pandas as pd

from posebench_cli.alignment import estimators
from posebench_cli.alignment.pairs import Pairs
from posebench_cli.arrays import Floats, Ints
from posebench_cli.findings import counted
from posebench_cli.geometry import rotations
from posebench_cli.geometry.poses import Poses
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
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
from posebench_cli.records.names import sequence_ids
from posebench_cli.running import Runner
from posebench_cli.settings import Settings
from posebench_cli.stats.statistic import MEAN, RMS, RMS_OVER_RUNS, Statistic

SEGMENT_LENGTHS_M = np.arange(100, 801, 100)
SEGMENT_STEP = 10
_RPE = ("_rpe_rmse", "_rpe_rotation_rmse_deg")
_DRIFT = ("_drift_percent", "_drift_deg_per_100m")


def metrics(settings: Settings) -> list[Metric]:
    def metric(name: str, title: str, unit: Unit, statistic: Statistic, explanation: str) -> Metric:
        is_ate = statistic is RMS_OVER_RUNS
        return Metric(
            name=name,
            title=title,
            explanation=explanation,
            unit=unit,
            better="lower",
            statistic=statistic,
            score=partial(column, f"_{name}"),
            errors=(f"_{name}",),
            panel="drift" if statistic is MEAN else "trajectory",
            headline=2,
            precedence=2 * is_ate,
            why_no_interval="one run is one draw of its drift. Give several runs" * is_ate,
        )

    length, apart = length_unit(settings), counted(settings.delta, "pose")
    ate = "The root mean square distance between the camera centres, after a least-squares fit."
    rpe = "The root mean square error of the {} over " + apart + "."
    drift = "The mean error of the {} over stretches of 100 to 800 m, for their length."
    return [
        metric("ate_rmse", "ATE", length, RMS_OVER_RUNS, ate),
        metric("rpe_rmse", "RPE", length, RMS, rpe.format("motion")),
        metric("rpe_rotation_rmse_deg", "RPE of rotation", DEGREES, RMS, rpe.format("turn")),
        metric("drift_percent", "Drift", PERCENT, MEAN, drift.format("motion")),
        metric(
            "drift_deg_per_100m", "Drift of rotation", Unit("deg/100 m"), MEAN, drift.format("turn")
        ),
    ]


def measure(scene: MatchedScene, settings: Settings, runner: Runner) -> list[Columns]:
    if not (scene.is_trajectory or is_asked_for(metrics(settings), settings)):
        return []
    with np.errstate(all="ignore"):
        return [_measure_run(scene, run, settings) for run in scene.runs]


def fitted(truth: Poses, run: Estimates, settings: Settings) -> Poses:
    """The estimates after a plain least-squares fit on all of them, as evo makes it."""
    valid = run.unaligned.valid
    if not (settings.align and valid.any()):
        return run.unaligned
    pairs = Pairs(truth.centres[valid], run.unaligned.centres[valid])
    return estimators.svd(pairs, settings.align == "rigid").move(run.unaligned)


def signature(table: pd.DataFrame, settings: Settings) -> list[str]:
    return [f"delta:{settings.delta}"] if "_ate_rmse" in table else []


def notes(table: pd.DataFrame, settings: Settings) -> list[str]:
    if "_ate_rmse" not in table:
        return []
    lines = []
    if lost := int(table["status"].isin(["missing", "invalid"]).sum()):
        lines.append(
            f"The trajectory metrics leave out {counted(lost, 'query', 'queries')} without a pose."
        )
    if not np.isfinite(table["rotation_error_deg"]).any():
        return [*lines, "No RPE or drift: they need orientations."]
    if table[_RPE[0]].isna().all():
        lines.append(f"No RPE: no sequence has poses {settings.delta} apart.")
    if table[_DRIFT[0]].isna().all() and any("drift" in name.lower() for name in settings.metrics):
        lines.append("No drift: the reference travels less than 100 m.")
    return lines


def remarks(table: pd.DataFrame, settings: Settings) -> list[str]:
    if "_ate_rmse" not in table:
        return []
    if settings.align:
        return [f"ate_rmse is after a plain {settings.align} fit on all matched poses."]
    return ["ate_rmse is without a fit; --align rigid or --align sim3 makes one."]


def _measure_run(scene: MatchedScene, run: Estimates, settings: Settings) -> Columns:
    truth, estimate = scene.truth, fitted(scene.truth, run, settings)
    if not estimate.valid.any():  # A scene without any pose fails, rather than leave the mean.
        return dict.fromkeys(("_ate_rmse", *_RPE), np.inf) | dict.fromkeys(_DRIFT, np.nan)
    rpe, drift = np.full((2, 2, len(run.rows)), np.nan)
    segments, counted_rows = np.zeros(len(run.rows)), np.flatnonzero(run.counted)
    # A trajectory is one sequence, whatever its poses are called.
    sequences = sequence_ids(scene.queries.names)[counted_rows] * (not scene.is_trajectory)
    for rows in np.split(counted_rows, np.flatnonzero(np.diff(sequences)) + 1):
        steps = rows[estimate.valid[rows]][:: settings.delta]
        rpe[:, steps[:-1]] = _relative_errors(truth, estimate, steps[:-1], steps[1:])
        errors = _segment_errors(truth, estimate, rows)
        # The poses up to the next start share its segments. So even a short drive is a series
        # long enough to show that they overlap.
        start = np.arange(len(rows)) // SEGMENT_STEP
        sharing = np.bincount(start)[start]
        drift[:, rows] = np.nansum(errors, axis=-1)[:, start] / sharing
        segments[rows] = np.isfinite(errors[0]).sum(axis=-1)[start] / sharing
    # The mean is over segments, of which a start has up to eight. These scores have that mean,
    # and to first order its variance (the linearisation of a ratio estimator).
    drift[:, segments == 0] = np.nan
    means = np.nansum(drift, axis=1, keepdims=True) / segments.sum()
    drift = means + (drift - means * segments) * np.count_nonzero(segments) / segments.sum()
    if not (scene.reference.has_orientations and run.submission.has_orientations):
        rpe[:] = drift[:] = np.nan  # A motion is measured in the camera's frame.
    return {
        "_ate_rmse": np.linalg.norm(estimate.centres - truth.centres, axis=-1),
        **dict(zip(_RPE + _DRIFT, [*rpe, *drift], strict=True)),
    }


def _segment_errors(truth: Poses, estimate: Poses, rows: Ints) -> Floats:
    """(2, starts, lengths) errors for each 100 m; NaN without such a segment."""
    strides = np.linalg.norm(np.diff(truth.centres[rows], axis=0), axis=-1)
    travelled, starts = np.cumsum(np.r_[0, strides])[: len(rows)], rows[::SEGMENT_STEP]
    ends = np.searchsorted(travelled, travelled[::SEGMENT_STEP, None] + SEGMENT_LENGTHS_M, "right")
    errors = _relative_errors(truth, estimate, starts[:, None], rows[ends.clip(max=len(rows) - 1)])
    return np.where(ends < len(rows), 100 * errors / SEGMENT_LENGTHS_M, np.nan)


def _relative_errors(truth: Poses, estimate: Poses, firsts: Ints, lasts: Ints) -> Floats:
    """(2, ...): the distance and the degrees between the true and the estimated motion."""
    true, found = (poses[firsts] @ poses[lasts].inverse() for poses in (truth, estimate))
    distances = np.linalg.norm(true.translation - found.translation, axis=-1)
    return np.array([distances, np.degrees(rotations.angle_between_rad(true.wxyz, found.wxyz))])


FAMILY = Family(metrics=metrics, measure=measure, signature=signature, notes=notes, remarks=remarks)
