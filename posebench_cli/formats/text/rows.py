"""One line of a list: where its name ends and its numbers begin, or why it has none."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from posebench_cli.arrays import Floats
from posebench_cli.findings import shorten
from posebench_cli.formats.text import cells, headers
from posebench_cli.records import names

_NAME_THEN_MORE = re.compile(names.EXTENSION + r"""["']?(?:[\s,;|]|$)""")
_PUNCTUATION = re.compile(r'[;\t|,"]')


@dataclass(frozen=True)
class Form:
    """What a kind of list holds."""

    spelled: str
    patterns: Sequence[Sequence[str]]
    """For each number, the titles that a header may give it."""
    is_plausible: Callable[[list[float]], bool] = lambda numbers: False
    """Decides between two ways of dividing one line."""


class Row(NamedTuple):
    name: str
    numbers: list[float]
    cells: list[str]


def write(row_names: Sequence[str], numbers: Floats) -> str:
    return "".join(
        " ".join([_quoted(name), *map(repr, row)]) + "\n"
        for name, row in zip(row_names, numbers.tolist(), strict=True)
    )


def _quoted(name: str) -> str:
    """Other tools do not read quotes, so only a name that would be misread gets them."""
    words = name.split()
    if '"' in name or (len(words) > 1 and cells.number(words[-1]) is not None):
        return '"' + name.replace('"', '""') + '"'
    return name


def fits(line: str, form: Form) -> bool:
    """Whether the line has a value for each of the form's columns."""
    return any(all(row.cells) for row in _rows(line, form, None))


def best(line: str, form: Form, header: headers.Header | None) -> Row | None:
    if header is None and not _PUNCTUATION.search(line):  # Nearly every line.
        name, *parts = line.split()[: len(form.patterns) + 1]
        numbers = cells.numbers(parts) if len(parts) == len(form.patterns) else None
        if numbers and form.is_plausible(numbers):
            return Row(name, numbers, parts)
    first = None
    for row in _rows(line, form, header):
        if form.is_plausible(row.numbers):
            return row
        first = first or row
    return first


def _rows(line: str, form: Form, header: headers.Header | None) -> Iterator[Row]:
    """Each way in which the line divides into a name and its numbers."""
    count = len(form.patterns)
    if header and (header.name_column > 0 or not header.is_name_then_numbers):
        yield from _row_by_header(line, header)
        if not header.is_name_then_numbers:
            return
    for separator in cells.separators(line):
        parts = cells.split(line, separator)
        if separator == cells.WHITESPACE:
            yield from _rows_with_spaced_names(line, parts, count)
        else:
            start = next((i for i, part in enumerate(parts) if part), 0)
            if parts:
                yield from _row(parts[start], parts[start + 1 : start + 1 + count], count)


def _row(name: str, parts: list[str], count: int) -> Iterator[Row]:
    numbers = cells.numbers(parts) if name and len(parts) == count else None
    # In `a.jpg 0.9x 1 2 ...` a damaged number must not become part of the name.
    if numbers is not None and (names.has_extension(name) or not _runs_on(name)):
        yield Row(name, numbers, parts)


def _runs_on(name: str) -> bool:
    end = _NAME_THEN_MORE.search(name)
    return end is not None and end.end() < len(name)


def _rows_with_spaced_names(line: str, parts: list[str], count: int) -> Iterator[Row]:
    """The name ends where the numbers start, unless it ends in a whole number, as `IMG 12` does."""
    for start in range(1, min(len(parts) - count + 1, 64)):
        name = " ".join(parts[:start])
        if start > 1 and '"' not in line:
            rest = line.split(maxsplit=start)[-1]
            name = line[: len(line) - len(rest)].strip()
        found = list(_row(name, parts[start : start + count], count))
        yield from found
        if found and not parts[start].isdigit():
            return


def _row_by_header(line: str, header: headers.Header) -> Iterator[Row]:
    parts, name = cells.split(line, header.separator), header.name_column
    if header.separator == cells.WHITESPACE and len(parts) > header.width and name >= 0:
        end = name + 1 + len(parts) - header.width
        parts[name:end] = [" ".join(parts[name:end])]
    if name >= 0 and len(parts) > max(name, *header.columns):
        chosen = [parts[column] for column in sorted(header.columns)]
        yield from _row(parts[name], chosen, len(chosen))


def _words(line: str) -> list[str]:
    """The line's cells under the separator that finds the most numbers in it."""
    divisions = [list(filter(None, cells.split(line, mark))) for mark in cells.separators(line)]
    return max(divisions, key=_count_numbers)


def _count_numbers(words: list[str]) -> int:
    return sum(cells.number(word) is not None for word in words)


def names_columns(line: str, form: Form) -> bool:
    """Whether the line has titles for most of the form's columns."""
    for separator in cells.separators(line):
        titles = headers.titles(line, separator)
        named = [headers.find_column(titles, "|".join(ranked)) for ranked in form.patterns]
        if sum(column is not None for column in named) > len(named) / 2:
            return True
    return False


def is_padded_title(row: Row) -> bool:
    """A spreadsheet fills a title's row with empty cells."""
    like_a_name = names.has_extension(row.name) or re.fullmatch(r"\S*[\d/]\S*", row.name)
    return not like_a_name and not any(row.cells[1:])


def resembles_data(line: str, form: Form, header: headers.Header | None) -> bool:
    words = _words(line)
    found = _count_numbers(words)
    one_short = found >= len(form.patterns) - 1 and len(words) <= found + 3
    mostly_numbers = found >= 2 and found > 0.6 * len(words)
    below_header = header is not None and found > len(form.patterns) / 2
    return bool(_NAME_THEN_MORE.search(line)) or one_short or mostly_numbers or below_header


def why_unreadable(line: str, form: Form) -> str:
    words, count = _words(line), len(form.patterns)
    found = _count_numbers(words[1:])
    bad = [word for word in words[1 : count + 1] if cells.number(word) is None]
    if bad and found:
        cause = f"{shorten(bad[-1], 30)!r} is not a number"
    elif len(words) == count == _count_numbers(words):
        cause = "the name or one number is missing"
    else:
        cause = f"found {found} of {count} numbers in {shorten(line.strip(), 40)!r}"
    return f"{cause}. Write `{form.spelled}`, or start the line with #"
