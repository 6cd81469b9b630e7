"""Query lists: an image a line, perhaps followed by intrinsics or a pose."""

import re
from pathlib import Path

from posebench_cli.findings import InputError, line_error
from posebench_cli.formats import files, limits
from posebench_cli.formats.text import cells, headers, table
from posebench_cli.geometry.cameras import MODELS
from posebench_cli.records import names
from posebench_cli.records.lists import QueryList

_UP_TO_EXTENSION = re.compile(rf".*?{names.EXTENSION}(?=['\u2019\u201d]?(?:[\s,;|]|$))")
_AFTER_NAME = re.compile(
    rf"[\t;|,]|\s(?i:{'|'.join(MODELS)})\s|(?:\s[-+.\d][-+.,\deE]*\s*){{7}}", re.ASCII
)


def read(path: Path, label: str) -> QueryList:
    source = files.source_name(path)
    line_of_name: dict[str, int] = {}
    column: tuple[str, int] | None = None
    for number, line in files.list_lines(path):
        if cells.is_blank(line) or cells.comment_text(line) is not None:
            continue
        if header := _name_column(line):
            if not any(map(names.has_extension, line_of_name)) and column is None:
                line_of_name.clear()  # What stood above the header was a title.
            column = header
            continue
        name = _name(line, column)
        if not name or len(name) > names.MAX_NAME_LENGTH:
            raise line_error(source, number, "expected an image's name")
        line_of_name.setdefault(name, number)
        if len(line_of_name) > limits.MAX_IMAGES:
            raise InputError(f"{source}: over the limit of {limits.MAX_IMAGES:,} images")
    listed = _without_title(list(line_of_name))
    if not listed:
        raise InputError(f"{source}: lists no images. Write one image's name a line")
    for name in listed:
        if "\ufffd" in name:
            raise line_error(source, line_of_name[name], table.NOT_UTF8)
    return QueryList(label, source, listed, [line_of_name[name] for name in listed])


def _name_column(line: str) -> tuple[str, int] | None:
    """The separator and the names' column, if this line is a header."""
    if _UP_TO_EXTENSION.match(line.replace('"', "")) or "/" in line:
        return None
    for separator in cells.separators(line):
        titles = headers.titles(line, separator)
        column = headers.name_column(titles)
        if column is not None and not any(title[:1].isdigit() for title in titles):
            return separator, column
    return None


def _name(line: str, column: tuple[str, int] | None) -> str:
    if column and column[0] != cells.WHITESPACE:
        return "".join(cells.split(line, column[0])[column[1] : column[1] + 1])
    line = line.lstrip(" \t,;|").rstrip()
    if column and column[1] and line[:1].isdigit() and not names.has_extension(line.split()[0]):
        line = line.split(maxsplit=column[1])[-1]
    if quoted := re.match(r'"((?:[^"]|"")*)"', line):
        return quoted[1].replace('""', '"').strip()
    if with_extension := _UP_TO_EXTENSION.match(line):
        return with_extension[0].lstrip("'\u2018\u201c")
    return cells.unquote(_AFTER_NAME.split(line, maxsplit=1)[0].strip())


def _without_title(listed: list[str]) -> list[str]:
    """Leading lines of prose are a title. Any other line stays, and must name an image."""
    start = 0
    while start < len(listed) and not names.has_extension(listed[start]):
        start += 1
    title, rest = listed[:start], listed[start:]
    resembles_names = any(" " not in line and re.search(r"[/\\\d]", line) for line in title)
    return rest if rest and not resembles_names else listed
