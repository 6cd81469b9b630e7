"""Several methods on one screen: each number once, and the more of it the more it matters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from posebench_cli.analysis import shown_metrics
from posebench_cli.metrics.metric import Metric
from posebench_cli.output.tables import grid as grids
from posebench_cli.output.tables import terminal
from posebench_cli.output.tables.grid import Grid
from posebench_cli.results.scores import Scores

_MOST_ROWS_BY_GROUP = 12
_MARGINS = ("interval", "difference")


class Overview(NamedTuple):
    tables: list[list[str]]
    grid: Grid
    """The cells that the tables have."""


def build(result: Scores, titles: Mapping[str, str]) -> Overview:
    """The ranking metric has every group and its intervals. The others stand bare.

    Of those, the headline's accuracies have every group if the rows are few, and the rest have the
    headline's group.
    """
    metrics = grids.chosen_metrics(result, ())
    first = grids.build(result, grids.with_coverage(result, metrics[:1]), titles)
    first = _blanked(first, first.metrics[1:], _MARGINS)
    if result.baseline is not None:
        first = _blanked(first, first.metrics, ["interval"])  # The differences have theirs.
    others = _without(metrics, first.metrics)
    accuracies = []
    if len(result.methods) < len(first.rows) <= _MOST_ROWS_BY_GROUP:
        headline = {metric.name for metric in shown_metrics.headline(result) if metric.is_accuracy}
        accuracies = [metric for metric in others if metric.name in headline]
    by_group = _blanked(grids.build(result, accuracies, titles), accuracies, _MARGINS)
    total = result.sole_group or result.headline_group
    rest = grids.build(result, _without(others, accuracies), {total: result.titles[total]})
    rest = _blanked(rest, rest.metrics, _MARGINS)
    tables = [
        *terminal.each_metric(first),
        *terminal.by_group_and_method(by_group),
        *terminal.one_group(rest),
    ]
    rows = [*first.rows, *by_group.rows, *rest.rows]
    return Overview(tables, replace(first, metrics=metrics, rows=rows))


def _without(metrics: Sequence[Metric], taken: Sequence[Metric]) -> list[Metric]:
    names = {metric.name for metric in taken}
    return [metric for metric in metrics if metric.name not in names]


def _blanked(grid: Grid, metrics: Sequence[Metric], fields: Sequence[str]) -> Grid:
    """Without these texts of these metrics' cells."""
    blanks: dict[str, Any] = dict.fromkeys(fields, "")
    names = {metric.name for metric in metrics}
    rows = []
    for row in grid.rows:
        bare = {name: replace(cell, **blanks) for name, cell in row.cells.items() if name in names}
        rows.append(row._replace(cells=row.cells | bare))
    return replace(grid, rows=rows)
