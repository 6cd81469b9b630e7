"""The rows that an author keeps for a paper's table. All of it is still text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class SheetRow:
    line: int
    method: str
    family: str
    latex: str
    """The label as raw LaTeX, or empty."""
    texts: Mapping[str, str]
    """The other cells, by their heading."""


@dataclass(frozen=True, kw_only=True)
class Sheet:
    source: str
    header_line: int
    headings: Sequence[str]
    """Those beside `method`, `family` and `latex`, as they were typed."""
    rows: Sequence[SheetRow]
