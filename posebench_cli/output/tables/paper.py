"""The table of a paper as plain data: a row for each method, and a block for each reference."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from posebench_cli.output.tables.cells import Cell
from posebench_cli.output.tables.columns import Column
from posebench_cli.records.sheet import Sheet
from posebench_cli.results.scores import Scores

COPIED = "‡"
ABSENT = "-"


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How a wide table is to look. Each field is the option of the same name."""

    sheet: Sheet | None = None
    marks: str = "tests"
    digits: int | None = None
    sort: bool = False


@dataclass(frozen=True, kw_only=True)
class Row:
    label: str
    family: str = ""
    latex: str = ""
    is_copied: bool = False
    rank: int | None = None
    texts: Mapping[str, str] = field(default_factory=dict)
    """What it has in the columns of text, by their heading."""


class Place(NamedTuple):
    group: str
    metric: str


@dataclass(frozen=True, kw_only=True)
class Block:
    """The columns of one reference."""

    title: str
    scores: Scores
    columns: Sequence[Column]
    cells: Mapping[Place, Mapping[str, Cell]]
    """Those of each place are by their row's label."""


class Strip(NamedTuple):
    """A printed column."""

    block: str
    """The title of its reference, if that has one."""
    heading: str
    texts: Sequence[str]
    """One for each row."""


@dataclass(frozen=True, kw_only=True)
class WideTable:
    rows: Sequence[Row]
    blocks: Sequence[Block]
    text_headings: Sequence[str] = ()
    """Those of the columns that follow the blocks."""
    caption: Sequence[str] = ()
    """Its sentences, without those about the marks."""
    notes: Sequence[str] = ()

    @property
    def cells(self) -> list[Cell]:
        places = (own for block in self.blocks for own in block.cells.values())
        return [cell for own in places for cell in own.values()]

    def labels(self, escaped: Callable[[str], str], *, as_latex: bool = False) -> list[Strip]:
        """The columns at the left: the rank, if the rows have one, and the method."""
        names = []
        for row in self.rows:
            name = row.latex if as_latex and row.latex else escaped(row.label)
            if row.is_copied:
                name = f"{{{name}}}" if as_latex and row.latex else name
                name += escaped(COPIED)
            names.append(name)
        strips = [Strip("", "Method", names)]
        if any(row.rank for row in self.rows):
            strips.insert(0, Strip("", "Rank", [str(row.rank or "") for row in self.rows]))
        return strips

    def strips(
        self, spelled: Callable[[Cell], str], escaped: Callable[[str], str], absent: str = ABSENT
    ) -> list[Strip]:
        """The other columns."""

        def content(block: Block, column: Column, label: str) -> str:
            cells = [block.cells[Place(column.group, m.name)].get(label) for m in column.metrics]
            if column.is_difference:
                (cell,) = cells
                return escaped(cell.difference) if cell and cell.difference else absent
            if not any(cells):
                return absent
            return "/".join(spelled(cell) if cell else absent for cell in cells)

        strips = []
        for block in self.blocks:
            for column in block.columns:
                texts = [content(block, column, row.label) for row in self.rows]
                strips.append(Strip(escaped(block.title), escaped(column.title), texts))
        for title in self.text_headings:
            typed = [row.texts.get(title, "") for row in self.rows]
            texts = [absent if text == ABSENT else escaped(text) for text in typed]
            strips.append(Strip("", escaped(title), texts))
        return strips

    def family_starts(self) -> dict[int, str]:
        """The family that starts at a row, by the row's index. It is empty where one only ends."""
        families = [row.family for row in self.rows]
        above = ["", *families]
        return {index: own for index, own in enumerate(families) if own != above[index]}
