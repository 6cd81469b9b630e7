"""Tables to paste into a web page."""

import re
from collections.abc import Sequence

from posebench_cli.output.numbers import heading
from posebench_cli.output.tables.cells import Cell
from posebench_cli.output.tables.grid import Grid
from posebench_cli.output.tables.wide_table import ABSENT, WideTable
from posebench_cli.output.text import printable

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "\\`*_[]|~$#"}
    | {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
)


def long(grid: Grid, notes: Sequence[str], signature: str) -> str:
    def spelled(cell: Cell | None) -> str:
        return f"{_value(cell)} {cell.margin}".rstrip() if cell else ABSENT

    rows = [
        [*map(escape, row.labels), *(spelled(row.cells.get(m.name)) for m in grid.metrics)]
        for row in grid.rows
    ]
    headings = [*grid.titles, *(heading(metric, False) for metric in grid.metrics)]
    return _table([headings, *rows], len(grid.titles), [" ".join(notes)], signature)


def wide(table: WideTable, paragraphs: Sequence[str], signature: str) -> str:
    labels = table.labels(escape)
    strips = [*labels, *table.strips(_value, escape)]
    headings = [f"{s.block}: {s.heading}" if s.block else s.heading for s in strips]
    rows: list[Sequence[str]] = list(zip(*(strip.texts for strip in strips), strict=True))
    for index, family in reversed(table.family_starts().items()):
        rows.insert(index, [f"*{escape(family)}*" if family else "", *[""] * (len(strips) - 1)])
    return _table([headings, *rows], len(labels), paragraphs, signature)


def escape(label: str) -> str:
    return printable(label).translate(_ESCAPES)


def _value(cell: Cell) -> str:
    value = f"**{cell.value}**" if cell.is_best else cell.value
    if cell.is_second:
        value = f"<ins>{value}</ins>"
    return value + cell.suffix


def _table(
    rows: Sequence[Sequence[str]], left: int, paragraphs: Sequence[str], signature: str
) -> str:
    rule = [":--"] * left + ["--:"] * (len(rows[0]) - left)
    lines = "".join(f"| {' | '.join(row)} |\n" for row in (rows[0], rule, *rows[1:]))
    # A stored signature is anyone's text, and must not close its code span.
    spans = [f"`{printable(line).replace('`', ' ')}`" for line in signature.split("\n")]
    return "\n\n".join([lines.rstrip(), *map(_paragraph, filter(None, paragraphs)), *spans]) + "\n"


def _paragraph(text: str) -> str:
    """A dash, a plus or a number at its start must not make it a list."""
    return re.sub(r"^( *\d*)([-+.)])(?=[ -]|$)", r"\1\\\2", escape(text))
