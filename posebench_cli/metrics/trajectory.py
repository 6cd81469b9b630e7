"""The errors that papers on odometry and SLAM print.

ATE and RPE are those of Sturm et al., "A Benchmark for the Evaluation of RGB-D SLAM Systems", IROS
2012, with evo's defaults. Drift is that of Geiger et al., "Are we ready for Autonomous Driving?",
CVPR 2012.
"""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from posebench_cli.errors.table import Table
from posebench_cli.findings import counted
from posebench_cli.metrics.metric import (
    DEGREES,
    PERCENT,
    Family,
    Metric,
    Unit,
    column,
    length_unit,
)
from posebench_cli.settings import Settings
from posebench_cli.stats.statistic import MAX_OVER_RUNS, MEAN, MEAN_OVER_RUNS, RMS, RMS_OVER_RUNS

SHARED_STEPS = "The methods have poses at other moments, so the RPE is over shared steps."
ATE = "_ate"
ATE_ROTATION = "_ate_rotation_deg"
AFTER_OWN_FIT = ("ate_error", "ate_rotation_error_deg")
"""The same errors are exported under these names where the ATE has a fit of its own."""
RPE = ("_rpe_rmse", "_rpe_rotation_rmse_deg")
DRIFT = ("_drift_percent", "_drift_deg_per_100m")
SEGMENTS = "_drift_segments"
"""How many of the drift's segments each row stands for."""
SPAN = "_drift_span"
"""The mean length of those segments, as a share of their sequence's."""
STEPS = "_steps"
"""The column with a digest of a run's steps in each scene. It is empty where there are none."""
_ONE_DRAW = "one run is one draw of its drift. Give several runs"


@lru_cache
def metrics(settings: Settings) -> Sequence[Metric]:
    length = length_unit(settings)
    distance = "distance between the camera centres."
    rpe = "The root mean square error of the {} over " + _spelled_step(settings) + "."
    drift = "The mean error of the {} over stretches of 100 to 800 m, for their length."

    def of_column(name: str) -> partial[Metric]:
        return partial(
            Metric, better="lower", score=partial(column, name), errors=(name,), needs_coverage=True
        )

    ate = partial(of_column(ATE), unit=length, why_no_interval=_ONE_DRAW)
    return [
        ate(
            name="ate_rmse",
            title="ATE",
            explanation=f"The root mean square {distance}",
            statistic=RMS_OVER_RUNS,
            panel="trajectory",
        ),
        of_column(RPE[0])(
            name="rpe_rmse",
            title="RPE",
            explanation=rpe.format("motion"),
            unit=length,
            statistic=RMS,
            panel="trajectory",
        ),
        of_column(RPE[1])(
            name="rpe_rotation_rmse_deg",
            title="RPE of rotation",
            explanation=rpe.format("turn"),
            unit=DEGREES,
            statistic=RMS,
            panel="trajectory",
        ),
        of_column(DRIFT[0])(
            name="drift_percent",
            title="Drift",
            explanation=drift.format("motion"),
            unit=PERCENT,
            weight=partial(column, SEGMENTS),
            span=partial(column, SPAN),
            statistic=MEAN,
            panel="drift",
        ),
        of_column(DRIFT[1])(
            name="drift_deg_per_100m",
            title="Drift of rotation",
            explanation=drift.format("turn"),
            unit=Unit("deg/100 m"),
            weight=partial(column, SEGMENTS),
            span=partial(column, SPAN),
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
        of_column(ATE_ROTATION)(
            name="ate_rotation_rmse_deg",
            title="ATE of rotation",
            explanation="The root mean square angle between the rotations.",
            unit=DEGREES,
            why_no_interval=_ONE_DRAW,
            statistic=RMS_OVER_RUNS,
            panel="ate",
        ),
    ]


def signature(table: Table, settings: Settings) -> list[str]:
    if ATE not in table:
        return []
    return [f"delta:{settings.delta}", f"min-coverage:{settings.min_coverage:g}"]


def notes(table: Table, settings: Settings) -> list[str]:
    if ATE not in table:
        return []
    lines = []
    statuses_without_ate = table["status"][np.isnan(table.numbers(ATE))]
    if not {"missing", "invalid"}.isdisjoint(statuses_without_ate):
        lines.append("The trajectory metrics leave out the queries without a pose.")
    if table.is_flagged("_lacks_orientations"):
        return [*lines, "No RPE or drift: they need orientations."]
    if not table.has_values(RPE[0]):
        whose = "the methods share no" if table.is_flagged("_shares_steps") else "no sequence has"
        lines.append(f"No RPE: {whose} poses {_spelled_step(settings)} apart.")
    wants_drift = any("drift" in name.lower() for name in settings.metrics)
    if wants_drift and not table.has_values(DRIFT[0]):
        lines.append("No drift: the reference travels less than 100 m.")
    return lines


def remarks(table: Table, settings: Settings) -> list[str]:
    if ATE not in table:
        return []
    lines = []
    if not settings.align:
        lines.append("ate_rmse is without a fit; --align rigid or --align sim3 makes one.")
    if AFTER_OWN_FIT[0] in table:
        lines.append("The ATE has a fit of its own: least squares on all positions.")
    if table.is_flagged("_shares_steps"):
        lines.append(SHARED_STEPS)
    return lines


def _spelled_step(settings: Settings) -> str:
    size, unit = settings.delta_parts
    return f"{size:g} {unit}" if unit else counted(int(size), "pose")


FAMILY = Family(metrics=metrics, signature=signature, notes=notes, remarks=remarks)
