"""Lists with a name and some numbers on each line, however they were saved or typed.

`survey` finds the separator and takes a sample of the lines. From these the caller decides one
`Layout` for the file, and `read` then holds every line to it.
"""

import io
import itertools
import math
import re
import sys
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from posebench_cli.arrays import Floats
from posebench_cli.findings import Code, Finding, InputError, line_error, shorten
from posebench_cli.formats import files, limits
from posebench_cli.formats.text import cells, headers, marks
from posebench_cli.records import names

Line: TypeAlias = tuple[int, str]

NOT_UTF8 = "the name is not UTF-8. Save the file as UTF-8 (in Excel: CSV UTF-8)"
DECIMAL_COMMAS = (
    "commas seem to be both the separator and the decimal mark. Write decimal points, "
    "or add a header that names every column"
)
_MAX_TITLE_LINES = 20
_MAX_FAULTS = 1000
_SURVEYED_LINES, _SAMPLED_LINES = 50_000, 100
SAMPLED_CELLS = 100
_BLOCK_LINES = 10_000
# From 3.1 on pandas is exact by itself, and warns of this option.
_TO_THE_LAST_BIT: dict[str, Any] = (
    {"float_precision": "round_trip"} if np.lib.NumpyVersion(pd.__version__) < "3.1.0" else {}
)

_IMAGE = re.compile(names.EXTENSION + r"""["']?(?:[\s,;|]|$)""")
_FAILURE = re.compile(r"(?i)\S+[\s,;|]+(fail(ed|ure)?|lost|missing|error|none|nan)\W*")
_MAYBE_THOUSANDS = re.compile(r" [-+]?[1-9]\d{0,2}[.,]\d{3} ")
_TRUTH_VALUE = re.compile("(?i)true|false")
_QUOTES_OR_BAD = "\"'\u2019\u201d\ufffd"
_OTHER_FORMATS = {
    files.JSON_START.pattern: "JSON",
    r"<(\?xml|!(?i:doctype)|html)": "XML or HTML",
    r"%YAML|---\n\w+:": "YAML",
    r"ply\s+format": "a PLY cloud",
    r"# Bundle file": "a Bundler model",
}


@dataclass(frozen=True, kw_only=True)
class Survey:
    source: str
    head: str
    """The first lines."""
    separator: str
    count: int
    """The fewest numbers that a line needs."""
    top: list[Line]
    """The comments, titles and header above the data."""
    sample: list[str]
    """Lines that have numbers enough."""
    first_line: int
    """The number of the data's."""
    data: Iterator[str]


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Which cells of a line hold what."""

    names: tuple[int, ...] = (0,)
    """Several are joined by `/`. With none, the names are the rows' numbers."""
    numbers: tuple[int, ...] = ()
    titled: int = 0
    """How many columns the header has."""
    numbered: bool = False
    """Whether names end in a number, where spaces divide the cells."""

    def split(self, line: str, survey: Survey) -> list[str]:
        if survey.separator != cells.WHITESPACE or len(self.names) != 1:
            return cells.split(line, survey.separator)
        name = self.names[0]
        is_run = {*range(name + 1, name + 1 + survey.count)} <= {*self.numbers}
        width = 0 if is_run else self.titled
        first = name if self.titled else 0
        return cells.split_around_name(line, first, survey.count, width, self.numbered)

    def sample(self, survey: Survey) -> list[list[str]]:
        return [self.split(line, survey) for line in survey.sample]


@dataclass(frozen=True)
class Table:
    names: list[str]
    numbers: Floats
    """(n, k), in the order of the layout."""
    further: Floats
    """(n,): the number after them, where a line has exactly one more cell. Else NaN."""
    lines: Sequence[int]
    faults: list[Finding]


def refuse_other_formats(source: str, head: str, spelled: str) -> None:
    for start, name in _OTHER_FORMATS.items():
        if re.match(start, head.lstrip()):
            raise InputError(f"{source}: this is {name}, not a list. Write lines of `{spelled}`")


def survey(path: Path, count: int, spelled: str) -> Survey:
    source, lines = files.source_name(path), files.text_lines(path)
    start = list(itertools.islice(lines, _SURVEYED_LINES))
    head = "\n".join([*start[:10], ""])
    refuse_other_formats(source, head, spelled)
    if marked := marks.format_of(start[: marks.MARKED_LINES]):
        cause = f"this is {marked}, which is read only as poses, and not from a pipe"
        raise InputError(f"{source}: {cause}. Give its path, or write lines of `{spelled}`")
    content = [index for index, line in enumerate(start) if cells.is_content(line)]
    picks = np.linspace(0, len(content) - 1, min(len(content), _SAMPLED_LINES), dtype=int)
    sample = [start[content[pick]] for pick in picks]
    separator = _separator(sample, count)
    sample = [line for line in sample if _kinds(line, separator).count("n") >= count]
    shapes = {shape(line) for line in sample} - {"a"}
    data = (
        index
        for titles, index in enumerate(content)
        if titles == _MAX_TITLE_LINES or _resembles_data(start[index], separator, count, shapes)
    )
    first = next(data, len(start))
    above = set(start[:first])
    return Survey(
        source=source,
        head=head,
        separator=separator,
        count=count,
        top=[(n, line) for n, line in enumerate(start[:first], 1) if not cells.is_blank(line)],
        sample=[line for line in sample if line not in above],
        first_line=first + 1,
        data=itertools.chain(start[first:], lines),
    )


def _kinds(line: str, separator: str) -> str:
    return cells.kinds(cells.split(line, separator)[:SAMPLED_CELLS])


def _separator(sample: list[str], count: int) -> str:
    """That under which most lines have a run of numbers at one place, or else most numbers."""
    run = re.compile(f"(?=n)[ne]{{{count}}}")

    def merit(separator: str) -> tuple[int, int]:
        if separator == cells.WHITESPACE:
            rows = [cells.kinds(cells.split_around_name(line, 0, count)) for line in sample]
        else:
            rows = [_kinds(line, separator) for line in sample]
        starts = Counter(found.start() for row in rows if (found := run.search(row, 1)))
        values = sum(min(len(row) - row.count("t"), count) for row in rows)
        return max(starts.values(), default=0), values

    text = cells.WHITESPACE.join(["", *sample, ""])
    return max((mark for mark in cells.SEPARATORS if mark in text), key=merit, default=" ")


def shape(text: str) -> str:
    """Of the first word: `day/001.jpg` and `night/17` are both `a/0`."""
    word = re.split(r"[\s,;|]", text.lstrip(" \t,;|"), maxsplit=1)[0].strip("\"'")
    return re.sub(r"[^\W\d_]+", "a", re.sub(r"\d+", "0", names.without_extension(word)))


def _resembles_data(line: str, separator: str, count: int, shapes: set[str]) -> bool:
    words = list(filter(None, cells.split(line, separator)))
    if len(words) > 7 and words[1:] in (_counting(0, len(words) - 1), _counting(1, len(words))):
        return False  # pandas' titles for columns that have none.
    kinds = max((_kinds(line, mark).replace("e", "") for mark in cells.SEPARATORS), key=_numbers_in)
    found = _numbers_in(kinds)
    return (
        found >= count
        or (found == count - 1 and len(kinds) <= found + 3)
        or found > max(1, 0.6 * len(kinds))
        or shape(line) in shapes
        or bool(_IMAGE.search(line) or _FAILURE.fullmatch(line))
    )


def _counting(start: int, stop: int) -> list[str]:
    return list(map(str, range(start, stop)))


def _numbers_in(kinds: str) -> int:
    return kinds.count("n")


def usual_width(rows: Iterable[Sequence[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=widths.__getitem__, default=0)


def filled_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    """Those of a usual line that are not empty throughout, as a spreadsheet's margins are."""
    width = usual_width(rows)
    return [i for i in range(width) if any(row[i : i + 1] not in ([], [""]) for row in rows)]


def header_lines(survey: Survey) -> list[tuple[int, list[str], bool]]:
    """Each line that may be a header: its number, its titles, and whether it is a comment.

    The likeliest is first: a real line before a comment, bare titles before prose, then the lower.
    """
    found = []
    for number, line in survey.top[::-1][:100]:
        comment = cells.comment_text(line)
        titles = headers.titles(line if comment is None else comment)
        vectors = sum(map(len, headers.vectors(titles).values()))
        rows = (cells.split(line, survey.separator) for line in survey.sample)
        is_table_row = (
            comment is None
            and sum(map(bool, titles)) > survey.count
            and (survey.separator != cells.WHITESPACE or headers.name_column(titles[:1]) == 0)
            and len(titles) == usual_width(rows)
        )
        if is_table_row or vectors > survey.count / 2:
            found.append((number, titles, comment is not None, len(titles) - vectors))
    found.sort(key=lambda line: (line[2], line[3]))
    return [line[:3] for line in found]


def titled_layouts(titles: list[str], numbers: tuple[int, ...]) -> Iterator[Layout]:
    """The header as it stands; without words that lead up to it; after R's untitled column."""
    name = headers.name_column(titles, numbers)
    for shift in dict.fromkeys([0, 1 - min(numbers), 1]) if numbers else ():
        moved = tuple(number + shift for number in numbers)
        if (column := 0 if name is None else max(name + shift, 0)) not in moved:
            yield Layout(names=(column,), numbers=moved, titled=len(titles) + shift)


def sampled_numbers(survey: Survey, layout: Layout) -> Floats:
    """(n, k), of the sampled lines that the layout can read."""
    rows = [row for row in layout.sample(survey) if len(row) > max(layout.numbers)]
    found = [values for row in rows if (values := cells.numbers([row[i] for i in layout.numbers]))]
    return np.array(found).reshape(-1, len(layout.numbers))


def has_numbers(survey: Survey, layout: Layout) -> bool:
    return 2 * len(sampled_numbers(survey, layout)) >= len(survey.sample)


def has_decimals(row: Sequence[str]) -> bool:
    return any(re.search(r"\d[.,]\d", cell) and cells.number(cell) is not None for cell in row)


def read(
    survey: Survey, layout: Layout, spelled: str, columns_of: Callable[[list[str]], object]
) -> Table:
    """Every line is a row, a comment, a repeat of the header or a fault; none is skipped.

    `columns_of` gives the numbers' columns under a header's titles, or something false.
    """
    reader = _Reader(survey, layout, spelled, columns_of)
    for first in itertools.count(survey.first_line, _BLOCK_LINES):
        if not (block := list(itertools.islice(survey.data, _BLOCK_LINES))):
            break
        if not reader.add_plain_block(first, block):
            for number, line in enumerate(block, first):
                reader.add_line(number, line)
        if len(reader.names) > limits.MAX_IMAGES:
            raise InputError(f"{survey.source}: over the limit of {limits.MAX_IMAGES:,} lines")
    return reader.table()


class _Reader:
    def __init__(
        self,
        survey: Survey,
        layout: Layout,
        spelled: str,
        columns_of: Callable[[list[str]], object],
    ) -> None:
        self.survey, self.layout = survey, layout
        self.spelled, self.columns_of = spelled, columns_of
        self.names: list[str] = []
        self.numbers, self.further, self.lines = array("d"), array("d"), array("i")
        self.faults: list[Finding] = []
        self.decimal_marks: set[str] = set()
        self.doubtful_lines: list[int] = []
        self.top = {line.strip() for _, line in survey.top}
        self.needed = max((*layout.names, *layout.numbers)) + 1
        # Lines of whole numbers do not count: between commas, each may be half of a number.
        rows = (layout.split(line, survey) for line in survey.sample)
        usual = usual_width(row for row in rows if survey.separator != "," or has_decimals(row))
        self.width = max(usual or layout.titled, self.needed)

    def add_plain_block(self, first: int, lines: list[str]) -> bool:
        """pandas reads regular lines many times faster. Anything unusual is left to `add_line`."""
        text, starts = "\n".join(lines), {line.lstrip()[:2] for line in lines}
        has_comments = any(start.startswith(("#", "%", "`", "//")) for start in starts)
        if self.layout.numbered or has_comments or any(sign in text for sign in _QUOTES_OR_BAD):
            return False
        rows = _parsed(text, self.survey.separator, self.width, self.layout.numbers)
        if rows is None or rows.shape != (len(lines), self.width):
            return False
        columns = [list(map(str.strip, rows[i].tolist())) for i in self.layout.names]
        longest = sum(max(map(len, column)) + 1 for column in columns)
        if not all(map(all, columns)) or longest > names.MAX_NAME_LENGTH:
            return False
        values = rows[list(self.layout.numbers)].to_numpy()
        found = map("/".join, zip(*columns, strict=True)) if columns else [""] * len(rows)
        self.names += map(sys.intern, found)  # The reference and every method share their names.
        self.numbers.frombytes(values.tobytes())
        if self.width == self.needed + 1:
            self.further.extend(map(_number_or_nan, rows[self.needed].tolist()))
        else:
            self.further.extend(array("d", [math.nan]) * len(rows))
        self.lines.extend(range(first, first + len(lines)))
        self.decimal_marks |= {"."} if (values != np.round(values)).any() else set()
        return True

    def add_line(self, number: int, line: str) -> None:
        if cells.is_blank(line) or line.strip() in self.top:  # Files were joined.
            return
        if (comment := cells.comment_text(line)) is not None:
            if len(comment.split(maxsplit=self.width + 3)) <= self.width + 3:  # Else it is prose.
                self._is_header(number, comment)
            return
        row = self.layout.split(line, self.survey)
        parts = [row[i] for i in self.layout.numbers if i < len(row)]
        values = cells.numbers(parts)
        if not values or len(row) < self.needed:
            if not self._is_header(number, line):
                self._reject(number, self._why_unreadable(line, row))
            return
        name = "/".join([row[i] for i in self.layout.names])
        if self.layout.names and not name:
            self._reject(number, f"the name is missing. Write `{self.spelled}`")
        elif "\ufffd" in name:
            self._reject(number, NOT_UTF8)
        elif len(name) > names.MAX_NAME_LENGTH:
            self._reject(number, f"the name is over {names.MAX_NAME_LENGTH:,} characters long")
        elif (
            self.survey.separator == ","
            and any(map(str.isdecimal, row[self.width :]))
            and not has_decimals(parts)
        ):
            self._reject(number, DECIMAL_COMMAS)
        else:
            self.names.append(name)
            self.numbers.extend(values)
            self.further.append(_number_or_nan(row[-1] if len(row) == self.needed + 1 else ""))
            self.lines.append(number)
            self._note_decimal_marks(number, parts)

    def _is_header(self, number: int, text: str) -> bool:
        if "z" not in text.lower() or not (columns := self.columns_of(headers.titles(text))):
            return False
        if columns != self.layout.numbers:
            cause = "this header changes the order of the columns"
            raise line_error(self.survey.source, number, cause)
        return True

    def _note_decimal_marks(self, number: int, parts: list[str]) -> None:
        text = " ".join(["", *parts, ""])
        self.decimal_marks.update(re.findall(r"([.,])[^., ]* ", text))
        if _MAYBE_THOUSANDS.search(text):
            self.doubtful_lines.append(number)

    def _why_unreadable(self, line: str, row: list[str]) -> str:
        wanted = [row[i] for i in self.layout.numbers if i < len(row)]
        bad = [cell for cell in wanted if cells.number(cell) is None]
        found = len(wanted) - len(bad)
        if bad and found:
            cause = f"{shorten(bad[-1], 30)!r} is not a number"
        elif cells.kinds(row) == "n" * len(self.layout.numbers):
            cause = "the name or one number is missing"
        elif _kinds(line, _separator([line], self.survey.count)).count("n") > max(found + 1, 2):
            return "its cells are divided otherwise than the other lines'. Use one separator"
        else:
            text = shorten(line.strip(), 40)
            cause = f"found {found} of {len(self.layout.numbers)} numbers in {text!r}"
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
        numbers = np.asarray(self.numbers).reshape(-1, len(self.layout.numbers))
        end = -1 if _ends_in_total(self.names, numbers) else None
        found = self.names[:end] if self.layout.names else _counting(0, len(self.names))
        further = np.asarray(self.further)[:end]
        return Table(found, numbers[:end], further, self.lines[:end], self.faults)


def _parsed(text: str, separator: str, width: int, numbers: Sequence[int]) -> pd.DataFrame | None:
    """None unless each line has a number in each of these columns."""
    options: dict[str, Any] = {
        "sep": r"\s+" if separator == cells.WHITESPACE else separator,
        "dtype": {column: float if column in numbers else object for column in range(width)},
        "na_values": {column: ["nan", "NaN"] for column in numbers},
        "low_memory": False,  # Else each piece of a column is converted in its own way.
        **_TO_THE_LAST_BIT,
    }
    try:
        rows = pd.read_csv(io.BytesIO(text.encode()), header=None, keep_default_na=False, **options)
    except ValueError:
        return None
    # pandas turns a column of `True` and `False` into ones and zeros.
    values = rows.reindex(columns=list(numbers)).to_numpy(float)
    is_binary = ((values == 0) | (values == 1) | np.isnan(values)).all(axis=0)
    return None if is_binary.any() and _TRUTH_VALUE.search(text) else rows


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
    """With all digits, so that it reads back the same."""
    for name in row_names:
        if not name or "\n" in name or "\r" in name:
            raise InputError(f"the name {shorten(name)!r} cannot stand on a line of a list")
    return "".join(
        " ".join([cells.quote(name), *map(repr, row)]) + "\n"
        for name, row in zip(row_names, numbers.tolist(), strict=True)
    )
