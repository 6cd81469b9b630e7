"""The table of a paper as plain data: a row for each method, and a block for each reference."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from posebench_cli.findings import InputError, shorten
from posebench_cli.metrics.metric import Metric
from posebench_cli.output.tables.cells import Cell
from posebench_cli.output.tables.sheet_cells import FAILED
from posebench_cli.output.tables.wide_columns import Column
from posebench_cli.records.sheet import Sheet
from posebench_cli.results.references import Reference
from posebench_cli.results.scores import Scores
from posebench_cli.settings.choices import MARKS, MAX_DIGITS, METRES_PER_UNIT

COPIED = "‡"
ABSENT = "\u2013"
_LABEL = re.compile(r"[A-Za-z0-9:._/+-]+")


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How a wide table is to look. Each field is the option of the same name."""

    sheet: Sheet | None = None
    marks: str = "tests"
    digits: int | None = None
    sort: bool = False
    caption: str | None = None
    label: str | None = None
    groups: str | Sequence[str] | None = None
    unit: str | None = None

    def __post_init__(self) -> None:
        groups = self.groups
        has_names = isinstance(groups, Sequence) and all(isinstance(g, str) for g in groups)
        has_digits = type(self.digits) is int and 0 <= self.digits <= MAX_DIGITS
        has_text = isinstance(self.caption, str) and self.caption.strip()
        has_label = isinstance(self.label, str) and _LABEL.fullmatch(self.label)
        self._require("marks", self.marks in MARKS, ", ".join(MARKS))
        self._require("digits", has_digits, f"0 to {MAX_DIGITS}")
        self._require("sort", self.sort in (True, False), "True or False")
        self._require("caption", has_text, "a text")
        self._require("label", has_label, "letters, digits and :._/+-, as in tab:main")
        self._require("groups", has_names and groups, "names, as in night,day")
        self._require("unit", self.unit in list(METRES_PER_UNIT), ", ".join(METRES_PER_UNIT))

    def _require(self, name: str, is_right: object, wanted: str) -> None:
        given = getattr(self, name)
        if given is not None and not is_right:
            raise InputError(f"--{name} takes {wanted}; not {shorten(repr(given))}")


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

    reference: Reference
    columns: Sequence[Column]
    cells: Mapping[Place, Mapping[str, Cell]]
    """Those of each place are by their row's label. The place that ranks is here, too."""

    @property
    def title(self) -> str:
        return self.reference.title

    @property
    def scores(self) -> Scores:
        return self.reference.scores

    @property
    def places(self) -> dict[Place, Metric]:
        """Those that are printed."""
        return places_of(self.columns)


def places_of(columns: Sequence[Column]) -> dict[Place, Metric]:
    return {Place(c.group, metric.name): metric for c in columns for metric in c.metrics}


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
    caption: str = ""
    """The author's own."""
    label: str = ""
    legend: Sequence[str] = ()
    """The sentences that say what the numbers are, without those about the marks."""
    notes: Sequence[str] = ()

    @property
    def cells(self) -> list[Cell]:
        """Those that are printed."""
        places = (block.cells[place] for block in self.blocks for place in block.places)
        return [cell for own in places for cell in own.values()]

    def labels(self, escaped: Callable[[str], str], *, as_latex: bool = False) -> list[Strip]:
        """The columns at the left: the rank, if the rows have one, and the method."""
        names = []
        for row in self.rows:
            name = escaped(row.label)
            if as_latex and row.latex:
                # The braces let the mark follow a superscript of the author's.
                name = f"{{{row.latex}}}" if row.is_copied else row.latex
            names.append(name + escaped(COPIED) if row.is_copied else name)
        strips = [Strip("", "Method", names)]
        if any(row.rank for row in self.rows):
            ranks = [escaped(str(row.rank or ABSENT)) for row in self.rows]
            strips.insert(0, Strip("", "Rank", ranks))
        return strips

    def strips(self, spelled: Callable[[Cell], str], escaped: Callable[[str], str]) -> list[Strip]:
        """The other columns."""

        def content(block: Block, column: Column, label: str) -> str:
            cells = [block.cells[Place(column.group, m.name)].get(label) for m in column.metrics]
            if column.is_difference:
                (cell,) = cells
                return escaped(cell.difference if cell and cell.difference else ABSENT)
            texts = [spelled(cell) if cell else escaped(ABSENT) for cell in cells]
            has_no_number = all(cell is None or cell.value == FAILED for cell in cells)
            return "/".join(dict.fromkeys(texts) if has_no_number else texts)

        strips = []
        for block in self.blocks:
            for column in block.columns:
                texts = [content(block, column, row.label) for row in self.rows]
                strips.append(Strip(escaped(block.title), escaped(column.title), texts))
        for title in self.text_headings:
            typed = [row.texts.get(title, "") for row in self.rows]
            texts = [escaped(ABSENT if text == "-" else text) for text in typed]
            strips.append(Strip("", escaped(title), texts))
        return strips

    def family_starts(self) -> dict[int, str]:
        """The family that starts at a row, by the row's index. It is empty where one only ends."""
        families = [row.family for row in self.rows]
        above = ["", *families]
        return {index: own for index, own in enumerate(families) if own != above[index]}
