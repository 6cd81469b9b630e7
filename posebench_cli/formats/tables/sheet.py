"""A sheet with a row for each method. Only the table that it completes knows its columns."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from posebench_cli.findings import InputError, counted, line_error, shorten
from posebench_cli.formats import files
from posebench_cli.formats.text import cells, dialect, separators
from posebench_cli.records.sheet import Sheet, SheetRow

MAX_ROWS = 10_000
MAX_COLUMNS = 500
_OWN_HEADINGS = ("method", "metric", "family", "latex")
_EXAMPLE = "method,metric,SCENE,..."
_MOST_LINES_ABOVE = 100


def read(path: Path) -> Sheet:
    source = files.source_name(path)
    lines = files.list_lines(path)
    header_line, separator, titles = _header(source, lines)
    if len(titles) > MAX_COLUMNS:
        raise line_error(source, header_line, f"over the limit of {MAX_COLUMNS} columns")
    keys = [title.casefold() if title.casefold() in _OWN_HEADINGS else title for title in titles]
    for index, key in enumerate(keys):
        if key and key in keys[:index]:
            raise line_error(source, header_line, f"two columns are headed {shorten(key)!r}")

    rows: list[SheetRow] = []
    for number, line in lines:
        if not cells.is_content(line):
            continue
        row = _split(source, number, line, separator)
        if row == titles:  # Files were joined.
            continue
        if fault := _fault(row, keys, separator):
            raise line_error(source, number, fault)
        texts = {key: cell for key, cell in zip(keys, row, strict=False) if key}
        rows.append(
            SheetRow(line=number, method=texts["method"], metric=texts.get("metric"), texts=texts)
        )
        if len(rows) > MAX_ROWS:
            raise InputError(f"{source}: over the limit of {MAX_ROWS:,} rows for a sheet")
    if not rows:
        raise InputError(f"{source}: has no row beneath its header")
    headings = [key for key in keys if key and key not in _OWN_HEADINGS]
    return Sheet(source=source, header_line=header_line, headings=headings, rows=rows)


def _header(source: str, lines: Iterator[tuple[int, str]]) -> tuple[int, str, list[str]]:
    """The number, separator and titles of the first line that has a cell `method`."""
    for number, line in lines:
        if number == 1:
            dialect.refuse_other_formats(source, line, _EXAMPLE)
        if number > _MOST_LINES_ABOVE:
            break
        comment = cells.comment_text(line)
        text = line if comment is None else comment
        separator = separators.choose([text], partial(_has_method, text))
        words = cells.split(text.casefold(), cells.WHITESPACE)
        # A title or a comment may have the word too.
        is_prose = separator == cells.WHITESPACE and (comment or words[:1] != ["method"])
        if _has_method(text, separator) and not is_prose:
            separator = "," if words == ["method"] else separator
            return number, separator, _split(source, number, text, separator)
    raise InputError(f"{source}: has no header with a column `method`. Start with `{_EXAMPLE}`")


def _has_method(line: str, separator: str) -> bool:
    return "method" in cells.split(line.casefold(), separator)


def _split(source: str, number: int, line: str, separator: str) -> list[str]:
    if "\ufffd" in line:
        cause = "this is not UTF-8. Save the file as UTF-8 (in Excel: CSV UTF-8)"
        raise line_error(source, number, cause)
    # Only a quote that is never closed swallows a further separator.
    if cells.split(f"{line}{separator}end", separator)[-1] != "end":
        cause = "a quoted cell does not end on its line. Take the line break out of it"
        raise line_error(source, number, cause)
    return [" ".join(cell.split()) for cell in cells.split(line, separator)]


def _fault(row: Sequence[str], keys: Sequence[str], separator: str) -> str | None:
    if separator == cells.WHITESPACE and len(row) != len(keys):
        return (
            f"has {len(row)} cells under {len(keys)} headings. Spaces cannot mark an empty cell, "
            "so separate the cells by commas or tabs"
        )
    method_column = keys.index("method")
    # A comma that cuts a cell in two may push only empty cells over the edge.
    is_too_long = len(row) > len(keys) and (separator == "," or any(row[len(keys) :]))
    if is_too_long:
        return (
            f"has {len(row)} cells under {len(keys)} headings. Write decimal points, and put a "
            "cell that holds the separator in quotes"
        )
    for column, (key, cell) in enumerate(zip(keys, row, strict=False)):
        is_row_number = column < method_column and cell.isdecimal()
        if cell and not key and not is_row_number:
            return f"{shorten(cell)!r} stands in a column without a heading"
    if len(row) <= method_column or not row[method_column]:
        return "the method's name is missing"
    if len(row) == 1 < len(keys) and any(mark in row[0] for mark in ";\t|,"):
        return "its cells are divided otherwise than the header's. Use one separator"
    if unfilled := list(filter(None, keys[len(row) :])):
        return (
            f"has {counted(len(row), 'cell')} under {len(keys)} headings, and none in the column "
            f"{shorten(unfilled[0])!r}. Give each column a cell, with - where nothing was reported"
        )
    return None
