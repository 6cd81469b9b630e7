"""The errors of single images that figures put on an axis."""

from collections.abc import Sequence
from dataclasses import dataclass

from posebench_cli.metrics import pose, reprojection
from posebench_cli.metrics.metric import DEGREES, PIXELS, Metric, Unit, length_unit
from posebench_cli.results.scores import Scores
from posebench_cli.settings import Settings


@dataclass(frozen=True)
class Quantity:
    column: str
    title: str
    unit: Unit
    thresholds: Sequence[float]
    """The thresholds of the tables' accuracies, in the column's own unit."""

    @property
    def axis_title(self) -> str:
        return f"{self.title} ({self.unit.words})"

    def metric_in(self, result: Scores, label: str) -> Metric | None:
        """One of this method's accuracies that count this error."""
        names = result.methods[label].metric_names
        counting = (m for m in result.metrics if m.is_solved_share and self.column in m.errors)
        return next((metric for metric in counting if metric.name in names), None)


def pixels(settings: Settings) -> Quantity:
    column = reprojection.error_column(settings)
    title = reprojection.error_title(settings)
    return Quantity(column, title, PIXELS, settings.thresholds)


def of_pose(settings: Settings) -> list[Quantity]:
    positions, degrees = zip(*settings.pose_thresholds, strict=True)
    position_column, rotation_column = pose.ERRORS
    return [
        Quantity(position_column, "Position error", length_unit(settings), positions),
        Quantity(rotation_column, "Rotation error", DEGREES, degrees),
    ]


def measured(result: Scores, *labels: str) -> list[Quantity]:
    """Those that any of these methods has."""
    every = [pixels(result.settings), *of_pose(result.settings)]
    return [x for x in every if any(x.metric_in(result, label) for label in labels)]
