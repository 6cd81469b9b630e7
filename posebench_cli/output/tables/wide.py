"""The table of a paper: a row for each method, and a column for each scene or group."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from posebench_cli.matching.queries import ALL, MEAN
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.metric import Metric
from posebench_cli.output import text
from posebench_cli.output.numbers import heading
from posebench_cli.output.tables import grid as grids
from posebench_cli.output.tables.grid import Cell
from posebench_cli.results import ranking
from posebench_cli.results.scores import Scores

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
                (cell,) = cells
                return escaped(cell.difference) if cell and cell.difference else "-"
            return "/".join(spelled(cell) if cell else "-" for cell in cells)

        rows = [["Method", *(escaped(column.title) for column in self.columns)]]
        for method in self.methods:
            rows.append([escaped(method), *(content(method, column) for column in self.columns)])
        return rows


def build(result: Scores, names: Sequence[str]) -> WideTable:
    columns, caption = _columns(result, names)
    if result.baseline is not None:
        metric = result.ranking
        group = result.sole_group or result.headline_group
        columns.append(Column("Difference", group, [metric], is_difference=True))
        caption += (
            f" The last column is the difference from {result.baseline} in {_described([metric])}"
        )
        level = text.percent(result.settings.confidence)
        caption += "." if result.settings.no_intervals else f", with its {level} interval."
    shown = {metric.name: metric for column in columns for metric in column.metrics}
    every = {
        (row.method, row.group, name): cell
        for row in grids.build(result, list(shown.values()), paper=True).rows
        for name, cell in row.cells.items()
    }
    methods = list(result.methods)
    wanted = [(m, c.group, metric.name) for m in methods for c in columns for metric in c.metrics]
    cells = {key: every[key] for key in wanted if key in every}
    return WideTable(methods=methods, columns=columns, cells=cells, caption=caption)


def _groups(result: Scores) -> dict[str, str]:
    """The titles of the columns, by group. A sole list or scene needs no total."""
    parts = {group: title for group, title in result.titles.items() if group not in _TOTALS}
    if result.sole_group:
        return parts
    return parts | {result.headline_group: _TOTALS[result.headline_group]}


def _columns(result: Scores, names: Sequence[str]) -> tuple[list[Column], str]:
    """The columns, and the caption that explains them."""
    groups = _groups(result)
    total = list(groups)[-1]
    dataset = result.settings.dataset
    metrics = grids.chosen_metrics(result, names)
    recalls = [metric for metric in metrics if metric.panel == "pose"]
    closing = []
    if dataset.cell is not None and not names:
        medians = [metric for metric in metrics if metric.name in dataset.cell]
        closing = recalls if medians and dataset.closing_recalls else []
        metrics = medians or recalls
    elif len(groups) == 1:  # With one group there is room for a column a metric.
        if not names:
            metrics = grids.with_coverage(result, ranking.headline(result))
        has_accuracy = any(metric.is_accuracy for metric in metrics)
        caption = "Accuracies are in percent." if has_accuracy else ""
        return [Column(heading(metric, True), total, [metric]) for metric in metrics], caption
    elif not names:
        metrics = grids.with_coverage(result, [result.ranking])
    if result.settings.summary_only and result.is_trajectory and not names:
        # A secret reference gives no ATE for the coverage to stand beside.
        metrics = [*(metric for metric in metrics if metric is not COVERAGE), COVERAGE]
    caption = f"Each cell has {_described(metrics)}."
    if closing:
        accuracies = "mean accuracies" if total == MEAN else "accuracies"
        caption += f" The {accuracies} that follow are in percent."
    columns = [Column(title, group, metrics) for group, title in groups.items()]
    return columns + [Column(metric.title, total, [metric]) for metric in closing], caption


def _described(metrics: Sequence[Metric]) -> str:
    return text.listed([f"the {metric.phrase} ({metric.unit.words})" for metric in metrics])
