"""What the user declares about a list, and what is then decided about its columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from posebench_cli.formats.text.columns import Columns
from posebench_cli.records import conventions

SPELLED = "name qw qx qy qz tx ty tz"


class Declaration(NamedTuple):
    columns: str = ""
    """The words of `--columns`."""
    confidence_column: int | str | None = None
    """A number from 1, or a title."""
    option: str = "--columns"
    """The option that gives this input's columns, for messages."""


UNDECLARED = Declaration()


class UnknownColumnsError(Exception):
    """No format and no header says what the columns hold, so the user has to."""

    def __init__(self, cause: str, line: int = 0) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(frozen=True, kw_only=True)
class Reading:
    """`columns.numbers` are qw qx qy qz tx ty tz, the rows of [R | t], or tx ty tz alone."""

    columns: Columns
    titles: Sequence[str] = ()
    matrix: str = ""
    """The kind of matrix that each line holds, if it holds one."""
    position_first: bool = False
    """Without a header: whether the last four of the seven numbers are the unit ones."""
    declared: frozenset[str] = frozenset()
    unclear: str = ""
    """Why the convention cannot be told, if it cannot."""
    note: str = ""

    @property
    def has_position_first(self) -> bool:
        """Whether the header or the geometry puts the position before the quaternion."""
        return self.position_first or self.order[4:] == (0, 1, 2)

    @property
    def order(self) -> conventions.Layout:
        left_to_right = sorted(self.columns.numbers)
        return tuple(left_to_right.index(column) for column in self.columns.numbers)
