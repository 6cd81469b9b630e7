"""Query lists: an image a line, perhaps followed by intrinsics or a pose."""

import contextlib
import itertools
import re
from pathlib import Path

from posebench_cli import names
from posebench_cli.findings import InputError, line_error
from posebench_cli.formats import files, limits
from posebench_cli.formats.lists import camera_list
from posebench_cli.formats.text import cells, dialect, headers
from posebench_cli.geometry.cameras import Camera
from posebench_cli.records.lists import QueryList

_IMAGE_END = re.compile(rf"""{names.EXTENSION}(?=["'\u2019\u201d]?(?:[\s,;|]|$))""")
_AFTER_NAME = re.compile(r"[\t;|,]|(?:\s+[-+.\d][-+.,\deE]*(?!\S)){7}", re.ASCII)
_DETAILS = "(camera)?model|width|height|group|split|scene"
_MAX_TOP_LINES = 21


def read(path: Path, label: str) -> QueryList:
    source = files.source_name(path)
    lines = (entry for entry in files.list_lines(path) if cells.is_content(entry[1]))
    start = list(itertools.islice(lines, _MAX_TOP_LINES))
    dialect.refuse_other_formats(source, "".join(f"{line}\n" for _, line in start), "name")
    top, header = _top([line for _, line in start])
    above = {line.strip() for _, line in start[:top]}
    line_of_name: dict[str, int] = {}
    cameras: dict[str, Camera | None] = {}
    lines_with_several_names = []
    repeated = False
    for number, line in itertools.chain(start[top:], lines):
        if line.strip() in above:  # Files were joined.
            continue
        before, intrinsics = camera_list.divide(line)
        name, rest = _name(before, header)
        if fault := cells.name_fault(name):
            raise line_error(source, number, fault)
        if not header and rest and _has_more_names(name, rest, len(start) - top == 1):
            lines_with_several_names.append(number)
        if line_of_name.setdefault(name, number) != number:
            repeated = True
        if intrinsics:
            with contextlib.suppress(ValueError):  # Its query counts all the same.
                camera = camera_list.camera(intrinsics)
                cameras[name] = camera if cameras.get(name, camera) == camera else None
        limits.require_within(source, len(line_of_name))
    if lines_with_several_names and not repeated:  # A list of retrieved pairs repeats its queries.
        raise line_error(
            source,
            lines_with_several_names[0],
            "holds several names. Write one image's name a line",
        )
    if not line_of_name:
        raise InputError(f"{source}: lists no images. Write one image's name a line")
    agreed = {name: camera for name, camera in cameras.items() if camera}
    return QueryList(label, source, list(line_of_name), list(line_of_name.values()), agreed)


def _top(lines: list[str]) -> tuple[int, tuple[str, int] | None]:
    """How many lines are titles or the header; and the header's separator and names' column.

    A line that could be an image's name stays in the list, where a mistake shows as an error.
    """
    is_image = [bool(_IMAGE_END.search(line)) for line in lines]
    above_images = any(is_image) and is_image == sorted(is_image)
    top = 0
    for index, line in enumerate(lines):
        titles = headers.titles(line)
        words = line.strip(' \t,;|"').split() or [""]
        if is_image[index] or re.search(r"[/\\]", words[0]) or camera_list.divide(line)[1]:
            break
        separator = headers.separator_of(line)
        column = headers.name_column(titles)
        if column is not None and "n" not in cells.kinds(titles):
            if sum(map(bool, titles)) == 1:
                is_header = index == 0 or above_images
            else:  # `image left` is a name, but `image model width height` is none.
                details = headers.vectors(titles) or headers.find(titles, _DETAILS) is not None
                is_header = separator != cells.WHITESPACE or bool(details)
            if is_header:
                return index + 1, (separator, column)
        if index == top and above_images and (len(words) > 1 or words[0].endswith(":")):
            top += 1
    return top, None


def _name(line: str, header: tuple[str, int] | None) -> tuple[str, str]:
    """The name, and what follows it."""
    separator, column = header or (cells.WHITESPACE, 0)
    if separator != cells.WHITESPACE:
        return "".join(cells.split(line, separator)[column : column + 1]), ""
    line = line.lstrip(" \t,;|").rstrip()
    if column and line[:1].isdigit() and not names.has_extension(line.split()[0]):
        line = line.split(maxsplit=column)[-1]
    if quoted := re.match(r'"((?:[^"]|"")*)"', line):
        return quoted[1].replace('""', '"').strip(), line[quoted.end() :]
    if end := _IMAGE_END.search(line):
        return line[: end.end()].lstrip("'\u2018\u201c"), line[end.end() :]
    name = _AFTER_NAME.split(line, maxsplit=1)[0]
    return cells.unquote(name.strip()), line[len(name) :]


def _has_more_names(name: str, rest: str, is_only_line: bool) -> bool:
    """Whether the rest of a line holds further names.

    A word without an extension counts only if it is shaped like the name and the file has no other
    line.
    """
    if _IMAGE_END.search(rest):
        return True
    words = re.findall(r"[^\s,;|]+", rest) if is_only_line and not names.has_extension(name) else []
    return bool(words) and all(dialect.shape(word) == dialect.shape(name) for word in words)
