"""Cells and numbers, as people and spreadsheets write them."""

import csv
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

from posebench_cli import names

WHITESPACE = " "
NOT_UTF8 = "this is not UTF-8. Save the file as UTF-8 (in Excel: CSV UTF-8)"

_NO_VALUE = re.compile(r"(?i)|[-+]?(nan\(\w*\)|1\.#\w+)|n/?a|none|null|#n/a|#\w+(/0)?[!?]")
_GROUPED = re.compile(r"[-+]?\d{1,3}(?:(,)\d{3})+\.\d+|[-+]?\d{1,3}(?:(\.)\d{3})+,\d+")
_SPACED = re.compile(r"(?<=\d)['\u2019 ](?=\d{3}(?!\d))")
_BLANK = re.compile(r"""[-=:\s,;|"']*""")
_MARK = r"(?:#+|//+(?!\S+/)|%+(?!\w)|```)"
# A spreadsheet quotes a comment that holds its separator. Any other quoted cell is a name.
_COMMENT = re.compile(rf'\s*(?:{_MARK}|"{_MARK}(?=\S*\s)(?!.*{names.EXTENSION}")(?=.*"[^"\d]*$))')
_WORD = re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+')
_QUOTED = re.compile(r"""(?s)"(.+)"|['\u2018\u201c](.+)['\u2019\u201d]""")
_MAX_NAME_WORDS = 64


def is_blank(line: str) -> bool:
    """Spreadsheets write an empty row as bare separators, and typed tables have rules."""
    return _BLANK.fullmatch(line) is not None


def comment_text(line: str) -> str | None:
    """What follows a comment's mark, or None if the line is no comment."""
    mark = _COMMENT.match(line)
    return line[mark.end() :] if mark else None


def is_content(line: str) -> bool:
    if line[:1].isalnum():  # Most lines start so, and the patterns take several times as long.
        return True
    return not is_blank(line) and comment_text(line) is None


def split(line: str, separator: str) -> list[str]:
    if separator == WHITESPACE:
        return _unquoted(_words(line), line)
    found = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [unquote(cell.strip()) for cell in found]


def split_with_name(line: str, separator: str, first: int = 0) -> list[str]:
    """Between spaces, a name that starts at word `first` runs up to its extension, if any."""
    row = split(line, separator)
    if separator != WHITESPACE or len(row) <= first or number(row[first]) is not None:
        return row
    ends = (index + 1 for index in range(first, len(row)) if names.has_extension(row[index]))
    end = next(ends, first + 1)
    return [*row[:first], " ".join(row[first:end]), *row[end:]]


def split_around_name(
    line: str, first: int, count: int, width: int = 0, numbered: bool = False
) -> list[str]:
    """The words of a line, with those of the name, which starts at word `first`, as one cell.

    The name ends where `count` numbers start or, given a `width`, it takes the words beyond that
    many. A `numbered` name, such as `frame 12`, also takes a whole number that can be spared.
    """
    words = _words(line)
    if width:
        end = first + 1 + max(len(words) - width, 0)
    else:
        ends = range(first + 1, min(len(words) - count, _MAX_NAME_WORDS) + 1)
        end = next((end for end in ends if numbers(words[end : end + count])), first + 1)
        may_spare = numbered and len(words) > end + count and words[end].isdecimal()
        has_spare_number = may_spare and numbers(words[end : end + count + 1])
        if has_spare_number and not names.has_extension(words[end - 1]):
            end += 1
    if end > first + 1:
        # In `a.jpg 0.9x 1 2 ...` a damaged number must not become part of the name.
        closing = [i + 1 for i in range(first, end) if names.has_extension(unquote(words[i]))]
        end = closing[-1] if closing else end
        name = " ".join(words[first:end])
        if '"' not in line:  # Keep the name's own spacing.
            name = line.split(None, first)[-1].rsplit(None, len(words) - end)[0].strip()
        words[first:end] = [name]
    return _unquoted(words, line)


def _unquoted(words: list[str], line: str) -> list[str]:
    may_have_quotes = '"' in line or "'" in line or not line.isascii()
    return list(map(unquote, words)) if may_have_quotes else words


def _words(line: str) -> list[str]:
    return _WORD.findall(line) if '"' in line else line.split()


def unquote(cell: str) -> str:
    if cell[-1:] not in "\"'\u2019\u201d" or not (quoted := _QUOTED.fullmatch(cell)):
        return cell
    return quoted[2] or quoted[1].replace('""', '"')


def quote(name: str) -> str:
    """Other tools do not read quotes, so only a name that could be misread gets them."""
    first, *later = name.split() or [""]
    if (
        re.search(r"""^[\s\ufeff#%`'\u2018\u201c]|^//|["\t;|]|\s$""", name)
        or any(number(word) is not None for word in later)
        or (later and any(map(names.has_extension, [first, *later[:-1]])))
    ):
        return '"' + name.replace('"', '""') + '"'
    return name


def name_fault(name: str) -> str:
    """Why a cell that should be a name cannot be one, or nothing."""
    if "\ufffd" in name:
        return NOT_UTF8
    if len(name) > names.MAX_NAME_LENGTH:
        return f"the name is over {names.MAX_NAME_LENGTH:,} characters long"
    return "" if name else "the name is missing"


@lru_cache(maxsize=4096)  # Each of the sampled cells is asked about several times.
def number(cell: str) -> float | None:
    """NaN for an empty cell or a spelling of "no value"; None for anything that is not a number."""
    if "_" in cell or cell.endswith(","):
        return None
    try:
        return float(cell)
    except ValueError:
        if _NO_VALUE.fullmatch(cell):
            return math.nan
    cell = _SPACED.sub("", unicodedata.normalize("NFKC", cell).replace("\u2212", "-"))
    if grouped := _GROUPED.fullmatch(cell):
        cell = cell.replace(grouped[1] or grouped[2], "")
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def numbers(cells: Sequence[str]) -> list[float] | None:
    """All of the cells as numbers, or None."""
    with suppress(ValueError):  # Plain numbers are read several times faster at once.
        if "_" not in "".join(cells):
            return list(map(float, cells))
    values = []
    for cell in cells:
        if (value := number(unquote(cell))) is None:
            return None
        values.append(value)
    return values


def kinds(cells: Sequence[str]) -> str:
    """A letter for each cell: `n` for a number, `e` if it is empty, `t` for text."""
    return "".join(map(_kind, cells))


def _kind(cell: str) -> str:
    if not cell:
        return "e"
    return "t" if number(cell) is None else "n"


def usual_width(rows: Iterable[Sequence[str]]) -> int:
    """The most common number of cells in a row, or 0 if there are no rows."""
    widths = Counter(map(len, rows))
    return max(widths, key=widths.__getitem__, default=0)


def filled_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    """The columns of a usual line, without a spreadsheet's margins, which are always empty."""

    def is_filled(column: int) -> bool:
        return any(row[column] for row in rows if column < len(row))

    return list(filter(is_filled, range(usual_width(rows))))


def has_decimals(row: Sequence[str]) -> bool:
    """Whether any cell is a number with digits on both sides of a decimal mark."""
    return any(re.search(r"\d[.,]\d", cell) and number(cell) is not None for cell in row)
