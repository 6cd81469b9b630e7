"""The accuracies and medians of the position and rotation errors."""

from functools import partial

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.errors.table import Table
from posebench_cli.metrics.metric import (
    ACCURACY,
    DEGREES,
    Family,
    Metric,
    Unit,
    column,
    length_unit,
)
from posebench_cli.settings import Settings, spell_threshold
from posebench_cli.stats.statistic import MEDIAN, SHARE

ERRORS = ("position_error", "rotation_error_deg")


def metrics(settings: Settings) -> list[Metric]:
    length = length_unit(settings)
    found = []
    for position, degrees in settings.pose_thresholds:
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
            )
        )
    positions = dict.fromkeys(position for position, _ in settings.pose_thresholds)
    found += [_of_position(position, length) for position in positions]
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


def _of_position(position: float, length: Unit) -> Metric:
    """It stands in for the pose's accuracy where the reference has no orientations."""

    def score(table: Table) -> Floats:
        lacks_rotation = np.isnan(table.numbers("rotation_error_deg"))
        return np.where(lacks_rotation, table.numbers("position_error") / position, np.nan)

    distance = f"{position * length.shown:.12g}"
    return Metric(
        name=f"position@{spell_threshold(position)}",
        title=f"{distance} {length.symbol}".strip(),
        explanation=f"The share of cameras that are less than {distance} {length.words} off.",
        unit=ACCURACY,
        better="higher",
        statistic=SHARE,
        score=score,
        errors=("position_error",),
        panel="pose",
    )


def within(position: float | Floats, rotation_deg: float | Floats, table: Table) -> Floats:
    """(images,) scores, which are under 1 where both errors are under their thresholds."""
    distances, angles_deg = (table.numbers(name) for name in ERRORS)
    return np.maximum(distances / position, angles_deg / rotation_deg)


def notes(table: Table, settings: Settings) -> list[str]:
    if not table.has_values("rotation_error_deg"):
        return ["No rotation errors: the reference has positions alone."]
    if table.is_flagged("_submits_positions_alone"):
        return [
            "No rotation errors where the submission has positions alone. They count as infinite, "
            "so the pose accuracies there are 0 %."
        ]
    return []


def remarks(table: Table, settings: Settings) -> list[str]:
    moved = "The poses were moved to another sensor, by --sensor-offset."
    return [moved] if settings.sensor_offset else []


FAMILY = Family(metrics=metrics, notes=notes, remarks=remarks)
