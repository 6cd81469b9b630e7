"""The table of a paper: a row for each method, and a column for each scene or group."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from posebench_cli.api.comparison import Comparison
from posebench_cli.matching.queries import ALL, MEAN
from posebench_cli.metrics.metric import Metric
from posebench_cli.output import text
from posebench_cli.output.numbers import heading
from posebench_cli.output.tables import grid as grids
from posebench_cli.output.tables.grid import Cell, Result

_TOTALS = {MEAN: "Average", ALL: "All"}


class Column(NamedTuple):
    title: str
    group: str
    metrics: Sequence[Metric]
    """A cell has these, with slashes between."""
    is_difference: bool = False


@dataclass(frozen=True, kw_only=True)
class WideTable:
    methods: Sequence[str]
    columns: Sequence[Column]
    cells: Mapping[tuple[str, str, str], Cell]
    """By method, group and metric."""
    caption: str

    def texts(
        self, spelled: Callable[[Cell], str], escaped: Callable[[str], str]
    ) -> list[list[str]]:
        """The headings, and then a row for each method."""

        def content(method: str, column: Column) -> str:
            cells = [self.cells.get((method, column.group, m.name)) for m in column.metrics]
            if column.is_difference:
                return escaped(cells[0].difference or "-" if cells[0] else "-")
            return "/".join(spelled(cell) if cell else "-" for cell in cells)

        return [
            ["Method", *(escaped(column.title) for column in self.columns)],
            *([escaped(m), *(content(m, column) for column in self.columns)] for m in self.methods),
        ]


def build(result: Result, names: Sequence[str], label: str) -> WideTable:
    columns, caption = _layout(result, names)
    if isinstance(result, Comparison) and result.baseline is not None:
        total, ranking = result.leader.groups.headline, result.ranking
        columns.append(Column("Difference", total, [ranking], is_difference=True))
        caption += (
            f" The last column is the difference from {result.baseline} in {_described([ranking])}"
        )
        level = text.percent(result.settings.confidence)
        caption += "." if result.settings.no_intervals else f", with its {level} interval."
    shown = list({metric.name: metric for column in columns for metric in column.metrics}.values())
    stands_for_all = len(_groups(result)) == 1
    every = {
        (row.method, group, name): cell
        for row in grids.build(result, shown, label, paper=True).rows
        for group in ([row.group, ALL] if stands_for_all else [row.group])
        for name, cell in row.cells.items()
    }
    methods = result.given if isinstance(result, Comparison) else [label]
    wanted = [(m, c.group, metric.name) for m in methods for c in columns for metric in c.metrics]
    cells = {key: every[key] for key in wanted if key in every}
    return WideTable(methods=methods, columns=columns, cells=cells, caption=caption)


def _groups(result: Result) -> dict[str, str]:
    """The titles of the columns, by group. A lone list or scene needs no total."""
    groups = grids.first_of(result).groups
    parts = {g: groups.titles.get(g, g) for g in groups.rows if g not in _TOTALS}
    if len(parts) == 1 and len(groups.rows[next(iter(parts))]) == len(groups.labels):
        return parts
    return parts | {groups.headline: _TOTALS[groups.headline]}


def _layout(result: Result, names: Sequence[str]) -> tuple[list[Column], str]:
    groups, preset = _groups(result), result.settings.preset
    metrics, total = grids.chosen_metrics(result, names), list(groups)[-1]
    recalls = [metric for metric in metrics if metric.panel == "pose"]
    closing = []
    if preset and not names:
        medians = [metric for metric in metrics if metric.name in preset.cell]
        closing = recalls if medians and preset.closing_recalls else []
        metrics = medians or recalls
    elif len(groups) == 1:  # With one group there is room for a column a metric.
        metrics = metrics if names else [metric for metric in metrics if metric.headline]
        caption = "Accuracies are in percent." * any(metric.is_accuracy for metric in metrics)
        return [Column(heading(metric, True), total, [metric]) for metric in metrics], caption
    elif not names:
        metrics = grids.with_coverage(result, [result.ranking])
    caption = f"Each cell has {_described(metrics)}."
    if closing:
        caption += f" The {'mean ' * (total == MEAN)}accuracies that follow are in percent."
    columns = [Column(title, group, metrics) for group, title in groups.items()]
    return columns + [Column(metric.title, total, [metric]) for metric in closing], caption


def _described(metrics: Sequence[Metric]) -> str:
    return text.listed([f"the {metric.phrase} ({metric.unit.words})" for metric in metrics])
