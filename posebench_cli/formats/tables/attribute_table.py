"""Tables that say something about each image, in words or numbers, such as its weather or blur."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from posebench_cli import names
from posebench_cli.findings import InputError, a_few, counted, line_error, shorten
from posebench_cli.formats import files, limits
from posebench_cli.formats.text import cells, dialect, headers, separators
from posebench_cli.formats.text.dialect import Line
from posebench_cli.records.lists import AttributeTable

_SAMPLED_LINES = 200
_UNIT = re.compile(r"[(\[][^()\[\]]*[)\]]$")
_OPENING_QUOTE = re.compile(r'(^|[\s,;|])"')
_SCENE = "scene(name|id)?"


class _Header(NamedTuple):
    line: int
    titles: list[str]


def read(path: Path, column: str) -> AttributeTable:
    """`column` is a title in any case, or a number from 1."""
    source = files.source_name(path)
    lines = [line for line in files.list_lines(path) if not cells.is_blank(line[1])]
    content = [line for line in lines if cells.is_content(line[1])]
    limits.require_within(source, len(content), "lines")
    dialect.refuse_other_formats(source, "".join(f"{x}\n" for _, x in lines[:10]), "name value")
    sample = [text for _, text in content[:_SAMPLED_LINES]]
    separator = _separator(sample)
    if separator is None:
        raise InputError(f"{source}: is no table. Write an image's name and its value on each line")
    rows = [cells.split_with_name(text, separator) for text in sample]
    usual_width = cells.usual_width(filter(_is_data, rows)) or cells.usual_width(rows)
    header = _header(lines[:_SAMPLED_LINES], separator, usual_width, column)
    titles = header.titles if header else []
    width = len(titles) or usual_width

    first = header.line + 1 if header else _first_line(content, separator, width)
    above = {text.strip() for number, text in content if number < first}
    # Where files were joined, the lines above the data come again.
    data = [(number, text) for number, text in content if text.strip() not in above]
    rows = [_row(source, line, separator, width) for line in data]
    if not rows:
        raise InputError(f"{source}: has no rows. Write an image's name and its value on each line")

    value_column = _value_column(source, titles, width, column)
    others = ["" if index == value_column else _plain(x) for index, x in enumerate(titles)]
    scene_column = headers.find(others, _SCENE)
    name_column = _name_column(others, rows[:_SAMPLED_LINES], (value_column, scene_column))
    if name_column is None:
        raise InputError(f"{source}: the column {column} holds the names. Choose another")
    for (number, _), row in zip(data, rows, strict=True):
        if any(row) and (fault := cells.name_fault(row[name_column])):
            raise line_error(source, number, fault)
        if "\ufffd" in row[value_column]:
            raise line_error(source, number, cells.NOT_UTF8)
    title = titles[value_column] if titles else ""
    return AttributeTable(
        source=source,
        title=title or f"column{value_column + 1}",
        names=[row[name_column] for row in rows],
        cells=[row[value_column] for row in rows],
        scenes=None if scene_column is None else [row[scene_column] for row in rows],
        lines=[number for number, _ in data],
    )


def _separator(sample: Sequence[str]) -> str | None:
    """One that divides most lines."""

    def divides(separator: str) -> bool:
        divided = [line for line in sample if len(cells.split_with_name(line, separator)) > 1]
        return bool(divided) and 2 * len(divided) >= len(sample)

    separator = separators.choose(sample, divides)
    return separator if divides(separator) else None


def _is_data(row: Sequence[str]) -> bool:
    """Whether a row seems to name an image, a frame or a time."""
    first = next(filter(None, row), "")
    return any(map(names.has_extension, row)) or bool(re.fullmatch(r"\S*\d\S*", first))


def _header(top: Sequence[Line], separator: str, width: int, column: str) -> _Header | None:
    """Of the lines above the data, the likeliest. It may be a comment."""
    above_images = any(names.has_extension(x) for x in cells.split_with_name(top[-1][1], separator))
    ranked = []
    for number, line in top:
        comment = cells.comment_text(line)
        titles = cells.split(line if comment is None else comment, separator)
        is_counting = titles[1:] == list(map(str, range(len(titles) - 1))) and not any(titles[:1])
        if comment is None and _is_data(cells.split_with_name(line, separator)) and not is_counting:
            break
        has_column = not column.isdecimal() and bool(_titled(titles, column))
        has_names = headers.name_column(list(map(_plain, titles))) is not None
        fits = len(titles) == width
        is_row = comment is None and (separator != cells.WHITESPACE or has_names)
        is_header = has_column or has_names or (above_images and fits and comment is None)
        if is_header and (fits or (is_row and sum(map(bool, titles)) > 1)):
            rank = (has_column, has_names, fits, comment is None, sum(map(bool, titles)))
            ranked.append((rank, _Header(number, titles)))
    return max(ranked, key=lambda entry: entry[0])[1] if ranked else None


def _first_line(content: Sequence[Line], separator: str, width: int) -> int:
    """Where the data of a table without a header starts."""
    for number, line in content:
        row = cells.split_with_name(line, separator)
        if len(row) == width or _is_data(row):
            return number
    return 0


def _row(source: str, line: Line, separator: str, width: int) -> list[str]:
    """Exactly `width` cells. Between spaces, nothing tells which cell a short line lacks."""
    number, text = line
    if text.count('"') % 2 and _OPENING_QUOTE.search(text):
        raise line_error(source, number, "a quote is not closed. Keep each row on one line")
    row = cells.split_with_name(text, separator)
    is_short = separator == cells.WHITESPACE and 1 < len(row) < width
    if is_short or any(row[width:]):
        cause = (
            f"has {counted(len(row), 'cell')}, but the table has {counted(width, 'column')}. "
            "Quote a cell that holds the separator, and write NA for no value"
        )
        raise line_error(source, number, cause)
    return row[:width] + [""] * (width - len(row))


def _plain(title: str) -> str:
    """In lower case, without a unit, and with `_` between words."""
    return "_".join(re.findall(r"[^\W_]+", _UNIT.sub("", title).casefold()))


def _titled(titles: Sequence[str], column: str) -> list[int]:
    """The columns that have this title, under the strictest reading that finds any."""
    for spelled in (str, str.casefold, _plain):
        wanted = spelled(column)
        if found := [i for i, title in enumerate(titles) if wanted and spelled(title) == wanted]:
            return found
    return []


def _value_column(source: str, titles: Sequence[str], width: int, column: str) -> int:
    if column in map(str, range(1, width + 1)):
        return int(column) - 1
    found = _titled(titles, column)
    if len(found) == 1:
        return found[0]
    by_number = f"a number from 1 to {width}"
    quoted = shorten(repr(column))
    if found:
        raise InputError(f"{source}: several columns are called {quoted}. Give {by_number}")
    known = f"one of {a_few(list(filter(None, titles)), 20)}, or " if titles else ""
    raise InputError(f"{source}: has no column {quoted}. Give {known}{by_number}")


def _name_column(
    titles: Sequence[str], rows: Sequence[Sequence[str]], taken: Sequence[int | None]
) -> int | None:
    """The one that is titled so, or holds images' names, or else the first."""
    filled = cells.filled_columns(rows)
    of_images = [i for i in filled if any(names.has_extension(row[i]) for row in rows)]
    first = [index for index in filled if index != taken[1]][:1]
    preferred = [headers.find(titles, headers.IMAGE), *of_images, headers.name_column(titles)]
    return next((i for i in (*preferred, *first) if i is not None and i not in taken), None)
