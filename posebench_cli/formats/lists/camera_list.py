"""Cameras as COLMAP spells them, `MODEL width height params...`, alone or after images' names."""

import re
from functools import lru_cache
from pathlib import Path

from posebench_cli.findings import InputError, line_error, shorten
from posebench_cli.formats import files, limits
from posebench_cli.formats.text import cells, headers
from posebench_cli.geometry.cameras import MODELS, Camera
from posebench_cli.records.lists import QueryList

_SPELLED = "MODEL width height params..."
_MODEL = re.compile(
    rf"""(?i)(?<![^\s,;|])["']?(?:{"|".join(MODELS)})["']?(?=[\s,;|]+"?[\d.]+(?![\w.]))"""
)


def parse(text: str) -> Camera:
    """One camera, with or without the id that leads it in `cameras.txt`."""
    try:
        return camera(re.sub(r"^\s*\d+[\s,;|]+", "", text).strip())
    except ValueError as error:
        raise InputError(f"the camera {shorten(text)!r}: {error}. Write `{_SPELLED}`") from None


def divide(line: str) -> tuple[str, str]:
    """What stands before a camera model's name, and the rest of the line."""
    model = _MODEL.search(line, 1)
    return (line[: model.start()], line[model.start() :]) if model else (line, "")


@lru_cache(maxsize=256)
def camera(text: str) -> Camera:
    """The camera of `MODEL width height params...`. A `ValueError` says why there is none."""
    # Commas divide the cells where nothing else does, or where they end a word.
    by_commas = re.search(r"^[^\s;|]*,|,\s|^\w+ \d+ \d+ [^\s,]*,[^\s,]*,\S*$", text)
    found = re.findall(r'"[^"]*"|[^\s;|,]+' if by_commas else r"[^\s;|]+", text)
    model, *words = map(cells.unquote, found or [""])
    if model.upper() not in MODELS:
        raise ValueError(f"unknown camera model {shorten(model)!r}")
    for word in words:
        if cells.number(word) is None:
            raise ValueError(f"{shorten(word, 30)!r} is not a number")
    values = cells.numbers(words) or []
    if len(values) < 2 or not all(size.is_integer() and size > 0 for size in values[:2]):
        raise ValueError("the width and height must be positive whole numbers")
    return Camera(model.upper(), int(values[0]), int(values[1]), tuple(values[2:]))


def read(path: Path) -> QueryList:
    """A list of names and cameras. Unlike a query list, it must give each a sound camera."""
    source = files.source_name(path)
    cameras: dict[str, Camera] = {}
    lines: dict[str, int] = {}
    for number, line in files.list_lines(path):
        before, rest = divide(line)
        is_header = not rest and headers.find(headers.titles(line), "(camera)?model") is not None
        if is_header or not cells.is_content(line):
            continue
        name = cells.unquote(before.strip(" \t,;|"))
        if not (rest and name):
            cause = f"expected `name {_SPELLED}` with a model of COLMAP's, such as PINHOLE"
            raise line_error(source, number, cause)
        if fault := cells.name_fault(name):
            raise line_error(source, number, fault)
        try:
            found = camera(rest)
        except ValueError as error:
            raise line_error(source, number, f"{error}. Write `name {_SPELLED}`") from None
        if cameras.setdefault(name, found) != found:
            cause = f"{name!r} is also on line {lines[name]}, with another camera. Keep one"
            raise line_error(source, number, cause)
        lines.setdefault(name, number)
        limits.require_within(source, len(lines))
    if not cameras:
        raise InputError(f"{source}: holds no cameras. Each line should be `name {_SPELLED}`")
    return QueryList(path.stem, source, list(lines), list(lines.values()), cameras)
