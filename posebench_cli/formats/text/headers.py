"""Header lines, which fix the order of a list's columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from posebench_cli.formats.text import cells

# In order of preference, for a header that has several.
_NAME_TITLES = (
    "(image|img|query|file|photo|point)?(file)?(name|path)s?",
    "(query)?(image|img|file|photo)s?|query|queries",
    "(image|img|frame|point)?id|frame|point|label|timestamp|time",
)
_UNIT = re.compile(r"[(\[]\s*(m|cm|mm|metres|meters|m2|m\^2|m²)\s*[)\]]|_m$")


@dataclass(frozen=True)
class Header:
    separator: str
    width: int
    name_column: int
    columns: tuple[int, ...]
    """Where each number stands, in the order of the patterns asked for."""

    @property
    def layout(self) -> tuple[int, ...]:
        """The same, counted among the numbers alone."""
        return tuple(sorted(self.columns).index(column) for column in self.columns)

    @property
    def is_name_then_numbers(self) -> bool:
        start = self.name_column + 1
        return sorted(self.columns) == list(range(start, start + len(self.columns)))


def titles(line: str, separator: str) -> list[str]:
    """`Q_w`, `q.w` and `"qw"` are one title, as are `tx` and `t_x (m)`."""
    plain = [_UNIT.sub("", cell.lower()) for cell in cells.split(line, separator)]
    plain = [re.sub(r"[\W_]", "", title) for title in plain]
    return [title for title in plain if title or separator != cells.WHITESPACE]


def find_column(titles: Sequence[str], pattern: str) -> int | None:
    """The first title that fits; an earlier alternative in the pattern does not rank higher."""
    return next((i for i, title in enumerate(titles) if re.fullmatch(pattern, title)), None)


def name_column(titles: Sequence[str]) -> int | None:
    found = (find_column(titles, pattern) for pattern in _NAME_TITLES)
    return next((column for column in found if column is not None), None)


def parse(line: str, patterns: Sequence[Sequence[str]]) -> Header | None:
    """The header, if the line has a title for each column. A column's patterns rank in order."""
    for separator in cells.separators(line):
        found = titles(line, separator)
        columns = []
        for alternatives in patterns:
            fits = (find_column(found, pattern) for pattern in alternatives)
            columns += [column for column in fits if column is not None][:1]
        if len(columns) < len(patterns):
            continue
        name = name_column(found)
        if name is None:
            # pandas leaves the title of its index empty, and R leaves it out.
            others = [column for column in range(len(found)) if column not in columns]
            before = [column for column in others if column < min(columns)]
            name = before[-1] if before else others[0] if others else -1
        return Header(separator, len(found), name, tuple(columns))
    return None
