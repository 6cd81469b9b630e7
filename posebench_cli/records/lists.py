"""The inputs that hold no poses: lists of queries, of attributes, and of points."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from posebench_cli.arrays import Floats, Ints
from posebench_cli.geometry.cameras import Camera


@dataclass(frozen=True)
class QueryList:
    label: str
    source: str
    names: Sequence[str]
    lines: Sequence[int] = ()
    cameras: Mapping[str, Camera] = field(default_factory=dict)
    """By name, where the list gives intrinsics."""

    def lines_of(self, rows: Collection[int] | Ints) -> tuple[int, ...]:
        return lines_at(self.lines, rows)


@dataclass(frozen=True, eq=False, kw_only=True)
class AttributeTable:
    """One column of a table that has a row for each image."""

    source: str
    title: str
    names: Sequence[str]
    cells: Sequence[str]
    scenes: Sequence[str] | None
    """Each row's, if a column gives them."""
    lines: Sequence[int]


@dataclass(frozen=True, eq=False)
class PointSet:
    source: str
    names: Sequence[str]
    xyz: Floats
    """(n, 3)."""
    covariances: Floats | None = None
    """(n, 3, 3)."""


def lines_at(lines: Sequence[int], rows: Collection[int] | Ints) -> tuple[int, ...]:
    """The line number of each of these rows, or none if the input has no lines."""
    return tuple(int(lines[row]) for row in rows) if len(lines) else ()
