"""The summary, cut into tables that are narrow enough for a phone and for paper."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.metrics.metric import Metric
from posebench_cli.output import numbers, text
from posebench_cli.output.tables.cells import Cell
from posebench_cli.output.tables.grid import Grid, chosen_metrics
from posebench_cli.results.scores import Scores

_MAX_COLUMNS = 4
_MAX_CHARACTERS = 58
"""Of the intervals in one row. More do not fit a phone."""


class Heading(NamedTuple):
    title: str
    metric: str = ""
    """The name, where the column is a metric's."""
    is_ranking: bool = False


class Table(NamedTuple):
    corner: str
    headings: list[Heading]
    rows: list[tuple[str, list[Cell | None]]]
    metric: Metric | None = None
    """Where all the cells are of one."""

    @property
    def column_share(self) -> float:
        """Each column's part of a full table's width: a quarter, or more for long intervals."""
        cells = (cell for _, cells in self.rows for cell in cells if cell)
        longest = max((len(line) for cell in cells for line in margin_lines(cell)), default=0)
        return round(min(max(longest / _MAX_CHARACTERS, 1 / _MAX_COLUMNS), 1), 3)


def ordered_metrics(result: Scores, names: Sequence[str]) -> list[Metric]:
    """As `--metrics` has them. Without it, the whole panel of the ranking metric comes first."""
    metrics = chosen_metrics(result, names)
    panel = result.ranking.panel
    return metrics if names else sorted(metrics, key=lambda metric: metric.panel != panel)


def leading(result: Scores, grid: Grid) -> list[Table]:
    """A column a metric. The rows are the methods on the headline group, or one method's groups."""
    headline = result.sole_group or result.headline_group
    ranking = ""
    if len(result.methods) > 1:
        rows = [(row.method, row.cells) for row in grid.rows if row.group == headline]
        corner = "Method"
        ranking = result.rank_by
    else:
        ordered = sorted(grid.rows, key=lambda row: row.group != headline)
        corner = "Group"
        rows = [(_title(result, row.group), row.cells) for row in ordered]
    return [
        Table(
            corner,
            [Heading(numbers.heading(m, True), m.name, m.name == ranking) for m in metrics],
            [(label, [cells.get(m.name) for m in metrics]) for label, cells in rows],
        )
        for metrics in _by_panel(grid.metrics, partial(_fits, _interval_lengths(grid)))
    ]


def by_group(result: Scores, grid: Grid) -> list[list[Table]]:
    """For each metric of a comparison, a row a method and a column for each other group."""
    if len(result.methods) == 1:
        return []
    cells = {(row.method, row.group): row.cells for row in grid.rows}
    headline = result.sole_group or result.headline_group
    others = list(dict.fromkeys(row.group for row in grid.rows if row.group != headline))

    def table(metric: Metric, groups: list[str]) -> Table:
        rows = [
            (method.label, [cells[method.label, group].get(metric.name) for group in groups])
            for method in result.shown
        ]
        return Table("Method", [Heading(_title(result, group)) for group in groups], rows, metric)

    lengths = _interval_lengths(grid)

    def tables(metric: Metric) -> list[Table]:
        blocks = text.blocks(others, lambda groups: _fits(lengths, [metric] * len(groups)))
        return [table(metric, groups) for groups in blocks]

    return [tables(metric) for metric in grid.metrics if others]


def margin_lines(cell: Cell) -> list[str]:
    """A difference and its interval have a line each, so that neither has to break."""
    return list(filter(None, cell.margin.replace(" [", "\n[").split("\n")))


def _interval_lengths(grid: Grid) -> dict[str, int]:
    """By metric: the characters of the longest line beneath a value."""
    lengths = dict.fromkeys((metric.name for metric in grid.metrics), 0)
    for row in grid.rows:
        for name, cell in row.cells.items():
            lengths[name] = max([lengths.get(name, 0), *map(len, margin_lines(cell))])
    return lengths


def _fits(lengths: Mapping[str, int], columns: Sequence[Metric]) -> bool:
    widest = max(lengths[metric.name] for metric in columns)
    return len(columns) <= _MAX_COLUMNS and len(columns) * widest <= _MAX_CHARACTERS


def _title(result: Scores, group: str) -> str:
    totals = {MEAN: "Mean of scenes", ALL: "All images"}
    return totals.get(group) or result.titles[group]


def _by_panel(
    metrics: Sequence[Metric], fits: Callable[[list[Metric]], bool]
) -> list[list[Metric]]:
    """A panel is split only if it is too wide, and small ones share a table."""
    pieces = [
        piece
        for _, panel in groupby(metrics, lambda metric: metric.panel)
        for piece in text.blocks(list(panel), fits)
    ]
    tables = text.blocks(pieces, lambda some: fits([metric for piece in some for metric in piece]))
    return [[metric for piece in table for metric in piece] for table in tables]
