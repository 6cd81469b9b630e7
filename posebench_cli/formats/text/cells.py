"""Cells and numbers, as people and spreadsheets write them."""

import csv
import math
import re
import unicodedata

WHITESPACE = " "

_NOT_A_NUMBER = re.compile(r"(?i)|[-+]?(nan\(\w*\)|1\.#\w+)|n/?a|none|null|#n/a|#\w+(/0)?[!?]")
_GROUPED = re.compile(r"[-+]?\d{1,3}(?:(,)\d{3})+\.\d+|[-+]?\d{1,3}(?:(\.)\d{3})+,\d+")
_SPACED = re.compile(r"(?<=\d)['\u2019 ](?=\d{3}(?!\d))")
_BLANK = re.compile(r"""[\s,;|"']*""")
_COMMENT = re.compile(r"""[\s"]*(#+|//+(?!\S+/)|%+(?!\w)|```)""")
_MAYBE_THOUSANDS = re.compile(r" [-+]?[1-9]\d{0,2}[.,]\d{3} ")


def is_blank(line: str) -> bool:
    """Spreadsheets write an empty row as bare separators."""
    return _BLANK.fullmatch(line) is not None


def comment_text(line: str) -> str | None:
    mark = _COMMENT.match(line)
    return line[mark.end() :] if mark else None


def separators(line: str) -> list[str]:
    """Those that may divide this line. A comma comes late, since it is also a decimal mark."""
    return [*(mark for mark in ";\t|," if mark in line), WHITESPACE]


def split(line: str, separator: str) -> list[str]:
    if separator == WHITESPACE:
        if '"' not in line:
            return line.split()
        line = line.replace("\t", " ").strip()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def unquote(name: str) -> str:
    quoted = len(name) > 2 and name[0] + name[-1] in ("''", "\u201c\u201d", "\u2018\u2019")
    return name[1:-1] if quoted else name


def number(cell: str) -> float | None:
    """NaN for an empty cell or a spelling of "no value"; None for anything that is not a number."""
    if _NOT_A_NUMBER.fullmatch(cell):
        return math.nan
    cell = _SPACED.sub("", unicodedata.normalize("NFKC", cell).replace("\u2212", "-"))
    if grouped := _GROUPED.fullmatch(cell):
        cell = cell.replace(grouped[1] or grouped[2], "")
    try:
        return None if "_" in cell else float(cell.replace(",", "."))
    except ValueError:
        return None


def numbers(cells: list[str]) -> list[float] | None:
    """All of the cells as numbers, or None."""
    try:
        return None if "_" in "".join(cells) else list(map(float, cells))
    except ValueError:
        values = [value for value in map(number, cells) if value is not None]
        return values if len(values) == len(cells) else None


def decimal_marks(cells: list[str]) -> set[str]:
    """The last `.` or `,` of each number."""
    joined = "".join(cells)
    if "," not in joined:
        return {"."} if "." in joined else set()
    return {max(".,", key=cell.rfind) for cell in cells if "." in cell or "," in cell}


def may_group_thousands(cells: list[str]) -> bool:
    return _MAYBE_THOUSANDS.search(" ".join(["", *cells, ""])) is not None
