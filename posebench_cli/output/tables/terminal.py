"""Scores as aligned text, in tables that fit a terminal."""

import math
from collections.abc import Mapping, Sequence

from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.metric import ACCURACY, Metric
from posebench_cli.output import text
from posebench_cli.output.numbers import heading
from posebench_cli.output.tables.cells import Cell
from posebench_cli.output.tables.grid import Grid, Row
from posebench_cli.output.tables.wide_table import Strip, WideTable

BEST = "*"
SECOND = "_"
TIED = "~"
_Column = Sequence[str]
"""A heading, and a text for each row."""


def single_row(grid: Grid, confidence: float) -> list[str]:
    """One method on one group: a line a metric."""
    (row,) = grid.rows
    metrics = [metric for metric in grid.metrics if metric.name in row.cells]
    cells = [row.cells[metric.name] for metric in metrics]
    symbols = _padded([metric.unit.symbol for metric in metrics])
    values = [f"{_with_deviation(c)} {symbol}" for c, symbol in zip(cells, symbols, strict=True)]
    columns = [
        [" ".join(row.labels), *(metric.name for metric in metrics)],
        ["value " + " " * len(symbols[0]), *values],
        ["runs not lost", *(cell.kept_runs for cell in cells)],
        [f"{text.percent(confidence)} interval", *(cell.interval for cell in cells)],
        *_sizes([[cell] for cell in cells], "effective n"),
    ]
    return text.columns(list(zip(*_filled(columns), strict=True)))


def one_method(grid: Grid) -> list[list[str]]:
    """One method on several groups: a table of accuracies and one of errors, the first's first."""
    by_kind: dict[bool, list[Metric]] = {}
    for metric in grid.metrics:
        by_kind.setdefault(metric.unit is ACCURACY, []).append(metric)
    groups = [row.labels[0] for row in grid.rows]
    sizes = _sizes_of_rows(grid)
    tables: list[list[str]] = []
    for metrics in by_kind.values():
        cells = {heading(m, False): [row.cells.get(m.name) for row in grid.rows] for m in metrics}
        tables += _either_way(grid.titles[0], groups, cells, [] if tables else sizes)
    return tables


def each_metric(grid: Grid) -> list[list[str]]:
    """Several methods: a table of methods and groups for each metric, or one for a single group."""
    by_group: dict[str, list[Row]] = {}
    by_method: dict[str, list[Row]] = {}
    for row in grid.rows:
        by_group.setdefault(row.group, []).append(row)
        by_method.setdefault(row.method, []).append(row)
    if len(by_group) == 1:
        return details(grid)
    groups = [rows[0].labels[0] for rows in by_group.values()]
    tables = []
    for metric in grid.metrics:
        cells = {m: [row.cells.get(metric.name) for row in rows] for m, rows in by_method.items()}
        tables += _either_way(heading(metric, False), groups, cells)
    return tables


def by_group_and_method(grid: Grid) -> list[list[str]]:
    """A column for each metric, under its title, which is shorter than its name."""
    return _blocks(_labels(grid), [_column(grid, m, heading(m, True)) for m in grid.metrics])


def one_group(grid: Grid) -> list[list[str]]:
    """Several methods on one group: a table of metrics and methods."""
    *group, _ = grid.rows[0].labels
    cells = {heading(m, False): [row.cells.get(m.name) for row in grid.rows] for m in grid.metrics}
    return _either_way("".join(group), [row.method for row in grid.rows], cells)


def _either_way(
    corner: str,
    places: Sequence[str],
    cells: Mapping[str, Sequence[Cell | None]],
    sizes: Sequence[_Column] = (),
) -> list[list[str]]:
    """With a line for each place, or for each key of `cells`: whichever is cut less, or is shorter.

    Each key's cells, and each column of sizes, have an entry for each place.
    """
    columns = [[key, *_lined_up(own)] for key, own in cells.items()]
    by_place = _blocks([[label] for label in (corner, *places)], [*columns, *sizes])

    labels = [corner, *cells]
    columns = [[x, *_lined_up([own[i] for own in cells.values()])] for i, x in enumerate(places)]
    if sizes:
        labels.append(", ".join(size[0] for size in sizes))
        for index, column in enumerate(columns, 1):
            column.append(", ".join(filter(None, (size[index] for size in sizes))))
    by_key = _blocks([[label] for label in labels], columns) if cells else []
    return min(by_place, by_key, key=lambda blocks: (len(blocks), sum(map(len, blocks))))


def details(grid: Grid) -> list[list[str]]:
    """Every metric with its interval. The columns of n stand last, unless that adds a block."""
    columns = [_column(grid, metric, heading(metric, False)) for metric in grid.metrics]
    sizes = _sizes_of_rows(grid)
    sizes_last = _blocks(_labels(grid), [*columns, *sizes])
    sizes_first = _blocks(_labels(grid), [*sizes, *columns])
    return min(sizes_last, sizes_first, key=len)


def wide(table: WideTable) -> list[str]:
    def spelled(cell: Cell) -> str:
        return _value(cell).replace(" ± ", "±") + _marks(cell)

    labels = table.labels(str)
    strips = [*labels, *map(_aligned, table.strips(spelled, str))]
    rows = [[strip.heading for strip in strips], *zip(*(s.texts for s in strips), strict=True)]
    if any(strip.block for strip in strips):
        before = ["", *(strip.block for strip in strips)]
        rows.insert(0, [s.block if s.block != before[i] else "" for i, s in enumerate(strips)])
    lines = text.columns(rows, left=len(labels))
    body = len(lines) - len(table.rows)
    for index, family in reversed(table.family_starts().items()):
        title = f"-- {text.printable(family)} " if family else ""
        rule = "-" * (text.width(lines[body - 1]) - text.width(title))
        lines.insert(body + index, title + rule)
    return lines


def _aligned(strip: Strip) -> Strip:
    """The last digits line up, whether or not a mark follows them."""
    marks = (BEST, SECOND, TIED)
    if not any(each.endswith(marks) for each in strip.texts):
        return strip
    return strip._replace(texts=[t if t.endswith(marks) else f"{t} " for t in strip.texts])


def _filled(columns: Sequence[_Column]) -> list[_Column]:
    """The columns that have any text beneath their heading."""
    return [column for column in columns if any(column[1:])]


def _labels(grid: Grid) -> list[Sequence[str]]:
    """The headings of the label columns, and then each row's. A group is named once."""
    labels: list[Sequence[str]] = [grid.titles]
    for row in grid.rows:
        repeats_group = len(row.labels) > 1 and not row.starts_group
        labels.append(("", *row.labels[1:]) if repeats_group else row.labels)
    return labels


def _blocks(labels: Sequence[Sequence[str]], columns: Sequence[_Column]) -> list[list[str]]:
    """The columns, cut into tables that fit a terminal. Each repeats the rows' labels."""

    def lines(block: Sequence[_Column]) -> list[str]:
        rows = [[*first, *rest] for first, *rest in zip(labels, *block, strict=True)]
        return text.columns(rows, left=len(labels[0]))

    def fits(block: Sequence[_Column]) -> bool:
        # Very long labels would otherwise be repeated for every column.
        label_width = max(map(text.width, lines([])))
        return max(map(text.width, lines(block))) <= max(text.WIDTH, 2 * label_width)

    return [lines(block) for block in text.blocks(columns, fits)]


def _column(grid: Grid, metric: Metric, title: str) -> _Column:
    return [title, *_lined_up([row.cells.get(metric.name) for row in grid.rows])]


def _lined_up(cells: Sequence[Cell | None]) -> list[str]:
    """Values line up, whatever follows them."""
    if not cells:
        return []
    parts = [(_value(c), _marks(c), f" {c.margin}".rstrip()) if c else ("-", "", "") for c in cells]
    values, marks, margins = zip(*parts, strict=True)
    return list(map("".join, zip(values, _padded(marks), _padded(margins), strict=True)))


def _sizes_of_rows(grid: Grid) -> list[_Column]:
    """The coverage's draws are whole scenes or runs, so it counts only where it stands alone."""
    rows = []
    for row in grid.rows:
        others = [cell for name, cell in row.cells.items() if name != COVERAGE.name]
        rows.append(others or list(row.cells.values()))
    return _sizes(rows, "eff. n")


def _sizes(rows: Sequence[Sequence[Cell]], title: str) -> list[_Column]:
    """The column of n, and that of the effective n if it differs. A row has its cells' least."""
    counts = [f"{min(cell.n for cell in cells):,}" if cells else "" for cells in rows]
    known = [
        [c.effective_n for c in cells if c.interval and not math.isnan(c.effective_n)]
        for cells in rows
    ]
    effective = [f"{min(sizes):,.0f}" if sizes else "" for sizes in known]
    if all(size in ("", count) for size, count in zip(effective, counts, strict=True)):
        return [["n", *counts]]
    return [["n", *counts], [title, *effective]]


def _with_deviation(cell: Cell) -> str:
    return f"{cell.value} ± {cell.deviation}" if cell.deviation else cell.value


def _value(cell: Cell) -> str:
    value = _with_deviation(cell)
    return f"{value} ({cell.kept_runs})" if cell.kept_runs else value


def _marks(cell: Cell) -> str:
    marks = BEST if cell.is_best else ""
    if cell.is_second:
        marks += SECOND
    if cell.is_tied:  # Against a baseline, the best can also be tied.
        marks += TIED
    return marks


def _padded(texts: Sequence[str]) -> list[str]:
    longest = max(map(len, texts))
    return [each.ljust(longest) for each in texts]
