"""Reading and writing lists that have a name and some numbers on each line.

The caller takes a `Survey` of the file and decides its `Columns`. `read` then holds every line
to them.
"""

import io
import itertools
import math
import re
import sys
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from posebench_cli import names
from posebench_cli.arrays import Floats
from posebench_cli.findings import Code, Finding, InputError, line_error, shorten
from posebench_cli.formats import limits
from posebench_cli.formats.text import cells, dialect, headers
from posebench_cli.formats.text.columns import Columns
from posebench_cli.formats.text.dialect import Survey

DECIMAL_COMMAS = (
    "commas seem to be both the separator and the decimal mark. Write decimal points, "
    "or add a header that names every column"
)
_MAX_FAULTS = 1000
_BLOCK_LINES = 10_000
_LEAST_LINES_FOR_PANDAS = 100
"""Fewer are read one by one in the time that pandas takes to start."""
# From 3.1 on pandas is exact by itself, and warns of this option.
_TO_THE_LAST_BIT: dict[str, Any] = (
    {"float_precision": "round_trip"} if np.lib.NumpyVersion(pd.__version__) < "3.1.0" else {}
)

_DECIMAL_MARK = re.compile(r"([.,])[^., ]* ")
_MAYBE_THOUSANDS = re.compile(r" [-+]?[1-9]\d{0,2}[.,]\d{3} ")
_TRUTH_VALUE = re.compile("(?i)true|false")
_QUOTES_OR_BAD = "\"'\u2019\u201d\ufffd"


@dataclass(frozen=True)
class Table:
    names: list[str]
    numbers: Floats
    """(n, k), in the order of `Columns.numbers`."""
    further: Floats
    """(n,): the number after them, where a line has exactly one more cell. Else NaN."""
    lines: Sequence[int]
    faults: list[Finding]
    texts: dict[int, list[str]]
    """For each of `Columns.texts`, each row's cell. It is empty on a shorter line."""


def read(
    survey: Survey, columns: Columns, spelled: str, columns_of: Callable[[list[str]], object]
) -> Table:
    """Every line is a row, a comment, a repeat of the header or a fault; none is skipped.

    `columns_of` gives the numbers' columns under a header's titles, or something false.
    """
    reader = _Reader(survey, columns, spelled, columns_of)
    for first in itertools.count(survey.first_line, _BLOCK_LINES):
        if not (block := list(itertools.islice(survey.data, _BLOCK_LINES))):
            break
        if len(block) < _LEAST_LINES_FOR_PANDAS or not reader.add_plain_block(first, block):
            for number, line in enumerate(block, first):
                reader.add_line(number, line)
        limits.require_within(survey.source, len(reader.names), "lines")
    return reader.table()


class _Reader:
    """Collects the rows and the faults of one list."""

    def __init__(
        self,
        survey: Survey,
        columns: Columns,
        spelled: str,
        columns_of: Callable[[list[str]], object],
    ) -> None:
        self.survey = survey
        self.columns = columns
        self.split = columns.splitter(survey)
        self.spelled = spelled
        self.columns_of = columns_of
        self.names: list[str] = []
        self.numbers = array("d")
        self.further = array("d")
        self.texts: dict[int, list[str]] = {column: [] for column in columns.texts}
        self.lines = array("i")
        self.faults: list[Finding] = []
        self.decimal_marks: set[str] = set()
        self.doubtful_lines: list[int] = []
        self.top = {line.strip() for _, line in survey.top}
        self.needed = max((*columns.names, *columns.numbers)) + 1
        # Lines of whole numbers do not count: between commas, each may be half of a number.
        rows = columns.sample(survey)
        usual = cells.usual_width(
            row for row in rows if survey.separator != "," or cells.has_decimals(row)
        )
        self.width = max(usual or columns.header_width, self.needed)

    def add_plain_block(self, first: int, lines: list[str]) -> bool:
        """Add a block of regular lines at once, and return whether that was possible.

        pandas reads such lines many times faster. Anything unusual is left to `add_line`.
        """
        text = "\n".join(lines)
        starts = {line.lstrip()[:2] for line in lines}
        has_comments = any(start.startswith(("#", "%", "`", "//")) for start in starts)
        if self.columns.numbered or has_comments or any(sign in text for sign in _QUOTES_OR_BAD):
            return False
        rows = _parsed(text, self.survey.separator, self.width, self.columns.numbers)
        if rows is None or rows.shape != (len(lines), self.width):
            return False
        values = np.column_stack([rows[column].to_numpy() for column in self.columns.numbers])
        # pandas turns a column of `True` and `False` into ones and zeros.
        is_binary = ((values == 0) | (values == 1) | np.isnan(values)).all(axis=0)
        if is_binary.any() and _TRUTH_VALUE.search(text):
            return False
        name_cells = [list(map(str.strip, rows[i].tolist())) for i in self.columns.names]
        longest = sum(max(map(len, column)) + 1 for column in name_cells)
        has_empty_cell = not all(all(column) for column in name_cells)
        if has_empty_cell or longest > names.MAX_NAME_LENGTH:
            return False
        found = map("/".join, zip(*name_cells, strict=True)) if name_cells else [""] * len(rows)
        self.names += map(sys.intern, found)  # The reference and every method share their names.
        self.numbers.frombytes(values.tobytes())
        if self.width == self.needed + 1:
            self.further.extend(map(_number_or_nan, rows[self.needed].tolist()))
        else:
            self.further.extend(array("d", [math.nan]) * len(rows))
        for column, texts in self.texts.items():
            texts += rows[column].fillna("").tolist() if column in rows else [""] * len(rows)
        self.lines.extend(range(first, first + len(lines)))
        if (values != np.round(values)).any():
            self.decimal_marks.add(".")
        return True

    def add_line(self, number: int, line: str) -> None:
        if cells.is_blank(line) or line.strip() in self.top:  # Files were joined.
            return
        if (comment := cells.comment_text(line)) is not None:
            if len(comment.split(maxsplit=self.width + 3)) <= self.width + 3:  # Else it is prose.
                self._check_header(number, comment)
            return
        row = self.split(line)
        parts = [row[i] for i in self.columns.numbers if i < len(row)]
        if self.columns.is_sparse and self._is_about_something_else(row, parts):
            return
        values = cells.numbers(parts)
        if not values or len(row) < self.needed:
            if not self._check_header(number, line):
                self._reject(number, self._why_unreadable(line, row))
            return
        name = "/".join([row[i] for i in self.columns.names])
        if self.columns.names and (fault := cells.name_fault(name)):
            self._reject(number, fault)
        elif self._has_decimal_commas(row, parts):
            self._reject(number, DECIMAL_COMMAS)
        else:
            self.names.append(name)
            self.numbers.extend(values)
            further = row[-1] if len(row) == self.needed + 1 else ""
            self.further.append(_number_or_nan(further))
            for column, texts in self.texts.items():
                texts.append(row[column] if column < len(row) else "")
            self.lines.append(number)
            self._note_decimal_marks(number, parts)

    def _is_about_something_else(self, row: list[str], parts: list[str]) -> bool:
        """Whether the numbers' cells are empty, and other columns have a measurement instead."""
        if any(parts) or len(row) < self.needed:
            return False
        others = [cell for column, cell in enumerate(row) if column not in self.columns.names]
        return cells.has_decimals(others)

    def _check_header(self, number: int, text: str) -> bool:
        """Return whether a line among the data is a header, and refuse one in another order."""
        if "z" not in text.lower() or not (columns := self.columns_of(headers.titles(text))):
            return False
        if columns != self.columns.numbers:
            cause = "this header changes the order of the columns"
            raise line_error(self.survey.source, number, cause)
        return True

    def _has_decimal_commas(self, row: list[str], parts: list[str]) -> bool:
        """Whether commas seem to have cut each number in two, which leaves spare whole numbers."""
        if self.survey.separator != ",":
            return False
        return any(map(str.isdecimal, row[self.width :])) and not cells.has_decimals(parts)

    def _note_decimal_marks(self, number: int, parts: list[str]) -> None:
        text = " ".join(["", *parts, ""])
        self.decimal_marks.update(_DECIMAL_MARK.findall(text))
        if _MAYBE_THOUSANDS.search(text):
            self.doubtful_lines.append(number)

    def _why_unreadable(self, line: str, row: list[str]) -> str:
        wanted = [row[i] for i in self.columns.numbers if i < len(row)]
        bad = [cell for cell in wanted if cells.number(cell) is None]
        found = len(wanted) - len(bad)
        if bad and found:
            cause = f"{shorten(bad[-1], 30)!r} is not a number"
        elif cells.kinds(row) == "n" * len(self.columns.numbers):
            cause = "the name or one number is missing"
        elif _most_numbers_in(line, self.survey.count) > max(found + 1, 2):
            return "its cells are divided otherwise than the other lines'. Use one separator"
        else:
            text = shorten(line.strip(), 40)
            cause = f"found {found} of {len(self.columns.numbers)} numbers in {text!r}"
        return f"{cause}. Write `{self.spelled}`, or start the line with #"

    def _reject(self, number: int, cause: str) -> None:
        self.faults.append(Finding(Code.UNREADABLE, cause, self.survey.source, (number,)))
        if len(self.faults) > _MAX_FAULTS + len(self.names):
            raise InputError(f"{self.faults[0]}. Most other lines are unreadable too")

    def table(self) -> Table:
        if len(self.decimal_marks) > 1 and self.doubtful_lines:
            cause = (
                "decimal points and decimal commas are mixed, so a number like 1,234 is "
                "ambiguous. Use one decimal mark and no thousands separator"
            )
            lines = tuple(self.doubtful_lines)
            self.faults.append(Finding(Code.UNREADABLE, cause, self.survey.source, lines))
        numbers = np.asarray(self.numbers).reshape(-1, len(self.columns.numbers))
        end = -1 if _ends_in_total(self.names, numbers) else None
        found = self.names[:end] if self.columns.names else list(map(str, range(len(self.names))))
        further = np.asarray(self.further)[:end]
        texts = {column: own[:end] for column, own in self.texts.items()}
        return Table(found, numbers[:end], further, self.lines[:end], self.faults, texts)


def _most_numbers_in(line: str, count: int) -> int:
    """How many numbers a line has under the separator that suits it best."""
    separator = dialect.best_separator([line], count)
    return dialect.kinds_under(line, separator).count("n")


def _parsed(text: str, separator: str, width: int, numbers: Sequence[int]) -> pd.DataFrame | None:
    """The lines as pandas reads them, or None unless each has all the columns `numbers`."""
    options: dict[str, Any] = {
        "sep": r"\s+" if separator == cells.WHITESPACE else separator,
        "dtype": {column: float if column in numbers else object for column in range(width)},
        "na_values": {column: ["nan", "NaN"] for column in numbers},
        "low_memory": False,  # Else each piece of a column is converted in its own way.
        **_TO_THE_LAST_BIT,
    }
    try:
        return pd.read_csv(io.BytesIO(text.encode()), header=None, keep_default_na=False, **options)
    except ValueError:
        return None


def _ends_in_total(row_names: list[str], numbers: Floats) -> bool:
    """Whether the last row is a spreadsheet's sum or mean of the others."""
    if len(row_names) < 3 or row_names[-1].lower() not in ("total", "sum", "mean", "average"):
        return False
    with np.errstate(all="ignore"):
        summaries = [numbers[:-1].sum(axis=0), numbers[:-1].mean(axis=0)]
        return any(np.allclose(numbers[-1], row, rtol=1e-3, atol=0.01) for row in summaries)


def _number_or_nan(cell: str) -> float:
    value = cells.number(cell.strip()) if cell else None
    return math.nan if value is None else value


def write(row_names: Sequence[str], numbers: Floats) -> str:
    """A line for each name. The numbers keep all their digits, so they read back the same."""
    for name in row_names:
        if not name or "\n" in name or "\r" in name:
            raise InputError(f"the name {shorten(name)!r} cannot stand on a line of a list")
    return "".join(
        " ".join([cells.quote(name), *map(repr, row)]) + "\n"
        for name, row in zip(row_names, numbers.tolist(), strict=True)
    )
