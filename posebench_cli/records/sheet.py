"""The rows that an author keeps for a paper's table. All of it is still text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class SheetRow:
    line: int
    method: str
    metric: str | None
    """None if the sheet has no such column."""
    texts: Mapping[str, str]
    """Every cell, by its heading. `family` and `latex` are in lower case."""


@dataclass(frozen=True, kw_only=True)
class Sheet:
    source: str
    header_line: int
    headings: Sequence[str]
    """Those beside `method`, `metric`, `family` and `latex`, as they were typed."""
    rows: Sequence[SheetRow]
