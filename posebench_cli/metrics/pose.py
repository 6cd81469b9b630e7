"""The distance between the camera centres, and the angle between the rotations."""

from functools import partial

import numpy as np
import pandas as pd

from posebench_cli.arrays import Floats
from posebench_cli.geometry.poses import Poses
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics.metric import (
    ACCURACY,
    DEGREES,
    Columns,
    Family,
    Metric,
    column,
    length_unit,
)
from posebench_cli.running import Runner
from posebench_cli.settings import Settings, spell_threshold
from posebench_cli.stats.statistic import MEDIAN, SHARE

ERRORS = ("position_error", "rotation_error_deg")


def metrics(settings: Settings) -> list[Metric]:
    length, found = length_unit(settings), []
    for index, (position, degrees) in enumerate(settings.pose_thresholds):
        distance = f"{position * length.shown:.12g} {length.symbol}".strip()
        found.append(
            Metric(
                name=f"pose@{spell_threshold(position, degrees)}",
                title=f"{distance}/{spell_threshold(degrees)}°",
                explanation="The share of images whose camera is less than "
                f"{position * length.shown:.12g} {length.words} and {degrees:g}° off.",
                unit=ACCURACY,
                better="higher",
                statistic=SHARE,
                score=partial(within, position, degrees),
                errors=ERRORS,
                panel="pose",
                headline=1,
                precedence=int(index == 0),
            )
        )
    kinds = [
        ("position", length, "distance between the estimated and the reference's camera centre"),
        ("rotation", DEGREES, "angle between the estimated and the reference's rotation"),
    ]
    for name, (kind, unit, meaning) in zip(ERRORS, kinds, strict=True):
        found.append(
            Metric(
                name=f"median_{name}",
                title=f"Median {kind} error",
                explanation=f"The median {meaning}. A failure counts as infinite.",
                unit=unit,
                better="lower",
                statistic=MEDIAN,
                score=partial(column, name),
                errors=ERRORS,
                panel="overall",
            )
        )
    return found


def within(position: float | Floats, rotation_deg: float | Floats, table: pd.DataFrame) -> Floats:
    """Under 1 where both errors are under their thresholds."""
    return np.maximum(column(ERRORS[0], table) / position, column(ERRORS[1], table) / rotation_deg)


def measure(scene: MatchedScene, settings: Settings, runner: Runner) -> list[Columns]:
    return [_errors(run.cam_from_world, scene.truth) for run in scene.runs]


def _errors(estimate: Poses, truth: Poses) -> Columns:
    position, rotation_rad = estimate.apart_from(truth)
    errors = np.where(estimate.valid, [position, np.degrees(rotation_rad)], np.inf)
    return dict(zip(ERRORS, errors, strict=True))


FAMILY = Family(metrics=metrics, measure=measure)
