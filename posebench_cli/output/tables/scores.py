"""The table of `eval` and `compare`: for a terminal, as Markdown, or as LaTeX."""

from collections.abc import Collection, Sequence
from itertools import groupby

from posebench_cli.api.comparison import Comparison
from posebench_cli.api.evaluation import Evaluation
from posebench_cli.output import remarks, text
from posebench_cli.output.tables import grid as grids
from posebench_cli.output.tables import markup
from posebench_cli.output.tables.grid import Cell, Grid
from posebench_cli.pipeline.summarise import Metric

_MARKS = {"best": "*", "tied": "~", "": " "}


def render(
    result: Evaluation | Comparison,
    style: str = "table",
    metrics: Collection[str] = (),
    summary_only: bool = False,
) -> str:
    if isinstance(result, Comparison):
        results, grid = result.evaluations, grids.build(result.evaluations, result.pairs, metrics)
        ending = [remarks.disagreements(result, not summary_only), [remarks.verdict(result)]]
    else:
        results, grid, ending = {"": result}, grids.build({"": result}, None, metrics), []
    first, ranked = next(iter(results.values())), len(results) > 1
    blocks = [remarks.context(results), *ending]
    if style != "table":
        writer = markup.markdown if style == "markdown" else markup.latex
        lines = [line for block in blocks for line in block]
        return writer(grid, remarks.legend(first), ranked, lines, result.signature)
    if len(grid.rows) == 1:
        tables = [_single_row(grid, first)]
    else:
        marks = " * best, ~ not significantly worse." if ranked else ""
        tables = [*_panels(grid), [remarks.legend(first) + marks]]
    return text.paragraphs(*tables, *blocks, [result.signature])


def _single_row(grid: Grid, result: Evaluation) -> list[str]:
    rows = [
        [
            " ".join(grid.rows[0].labels),
            "value  ",
            f"{text.percent(result.settings.confidence)} interval",
            "n",
            "effective n",
        ]
    ]
    for metric in grid.metrics:
        cell, unit = grid.rows[0].cells[metric.name], "  " if metric.kind == "median" else " %"
        rows.append(
            [
                metric.name,
                cell.value + unit,
                cell.interval,
                f"{cell.n:,}",
                f"{cell.effective_n:,.0f}",
            ]
        )
    return text.columns(rows)


def _panels(grid: Grid) -> list[list[str]]:
    """A panel for each family of metrics, split where it would be too wide."""
    panels = []
    for _, family in groupby(grid.metrics, lambda metric: metric.family):
        metrics = list(family)
        for count in range(1, len(metrics) + 1):
            size = -(-len(metrics) // count)
            split = [_panel(grid, metrics[i : i + size]) for i in range(0, len(metrics), size)]
            if size <= 2 or all(len(panel[0]) <= text.WIDTH for panel in split):
                break
        panels += split
    return panels


def _panel(grid: Grid, metrics: Sequence[Metric]) -> list[str]:
    columns = [
        _column(metric.name, [row.cells.get(metric.name) for row in grid.rows])
        for metric in metrics
    ]
    rows = [[*grid.titles, "n", "eff. n", *(column[0] for column in columns)]]
    for index, row in enumerate(grid.rows, 1):
        cells = [row.cells[metric.name] for metric in metrics if metric.name in row.cells]
        # The least of the row's, since each metric has its own.
        n, effective_n = (min((cell[i] for cell in cells), default=0) for i in (3, 4))
        repeats_group = len(row.labels) > 1 and not row.starts_group
        labels = ("", *row.labels[1:]) if repeats_group else row.labels
        rows.append(
            [*labels, f"{n:,}", f"{effective_n:,.0f}", *(column[index] for column in columns)]
        )
    return text.columns(rows, left=len(grid.titles))


def _column(title: str, cells: list[Cell | None]) -> list[str]:
    """Values line up, whatever the lengths of their intervals."""
    interval_width = max(len(cell.interval) for cell in cells if cell)
    marked = any(cell.mark for cell in cells if cell)
    return [
        title,
        *(
            f"{cell.value}{_MARKS[cell.mark] * marked} {cell.interval:<{interval_width}}"
            if cell
            else "-"
            for cell in cells
        ),
    ]
