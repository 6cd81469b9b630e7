"""Header lines, which fix the order of a list's columns."""

import re
from collections.abc import Sequence

from posebench_cli.formats.text import cells, separators

TIME = r"(time(stamp)?|stamp|ts?)([mun]?s|n?secs?|seconds)?"
IMAGE = r"(image|img|query|file|photo|point)?(file)?(name|path)s?"
# In order of preference, for a header that has several.
_NAMES = (
    IMAGE,
    "(query)?(image|img|file|photo)s?|query|queries",
    f"(image|img|frame|point)?id|frame|point|label|{TIME}",
)
_UNIT = re.compile(r" ?[(\[]([a-v/ ]{0,7}|[a-v/ ]{1,6}\^?-?[12²])[)\]]|(?<=[xyz])_[cm]?m\b")
_AXES = (re.compile(r"(.*)([wxyz])(_.*)?"), re.compile(r"(.*\D|r\d)(\d)()"))


def titles(line: str) -> list[str]:
    """A line's titles in lower case, without units and with `_` between words.

    For example, `T.x (m)` becomes `t_x`.
    """
    line = _UNIT.sub("", line.lower())
    return _split(line, separator_of(line))


def separator_of(line: str) -> str:
    """That of a header. Spaces divide titles only where nothing else does as well."""
    line = _UNIT.sub("", line.lower()).strip()
    return separators.choose([line], lambda mark: count_in_vectors(_split(line, mark)))


def _split(line: str, separator: str) -> list[str]:
    if separator == cells.WHITESPACE:
        return list(filter(None, _plain(re.split(r"[\s,]", line))))
    return _plain(cells.split(line, separator))


def _plain(found: Sequence[str]) -> list[str]:
    return [re.sub(r"[\W_]+", "_", cell).strip("_") for cell in found]


def vectors(titles: Sequence[str]) -> dict[str, dict[str, int]]:
    """The columns that differ only in an axis or an index, such as `gt_qw` and `gt_qx`.

    They come by their common stem (`gt_q`), and then by axis. A repeated set's stem ends in `_2`.
    """
    found: dict[str, dict[str, int]] = {}
    for column, title in enumerate(titles):
        if parts := next(filter(None, (axes.fullmatch(title) for axes in _AXES)), None):
            stem = (parts[1].rstrip("_") + (parts[3] or "")).strip("_")
            axis = parts[2]
            if axis in found.get(stem, ()):
                stem += "_2"
            found.setdefault(stem, {})[axis] = column
    return {stem: axes for stem, axes in found.items() if len(axes) > 2}


def count_in_vectors(titles: Sequence[str]) -> int:
    """How many of the titles name a part of some vector."""
    return sum(map(len, vectors(titles).values()))


def along(axes: dict[str, int], *spellings: str) -> tuple[int, ...]:
    """A vector's columns in the order of the first spelling, such as `xyz`, that fits it."""
    for spelling in spellings:
        if set(spelling) <= set(axes):
            return tuple(axes[axis] for axis in spelling)
    return ()


def find(titles: Sequence[str], *patterns: str) -> int | None:
    """The first column whose title fits a pattern. The patterns are tried in their order."""
    for pattern in patterns:
        for column, title in enumerate(titles):
            if re.fullmatch(pattern, title.replace("_", "")):
                return column
    return None


def find_all(titles: Sequence[str], pattern: str) -> list[int]:
    return [column for column, title in enumerate(titles) if find([title], pattern) is not None]


def name_column(titles: Sequence[str], numbers: Sequence[int] = ()) -> int | None:
    """The column whose title says that it holds the names.

    If none does and the columns of the `numbers` are given, the nearest one before them will do, or
    else the first after: pandas leaves the title of its index empty.
    """
    if (column := find(titles, *_NAMES)) is not None or not numbers:
        return column
    others = [column for column in range(len(titles)) if column not in numbers]
    before = [column for column in others if column < min(numbers)]
    if before:
        return before[-1]
    return others[0] if others else None
