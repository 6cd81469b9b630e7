"""`--by`: from a column of a table to each query's value and bin."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from posebench_cli import names
from posebench_cli.findings import Finding, InputError, a_few, line_error, shorten
from posebench_cli.formats.tables import attribute_table
from posebench_cli.formats.text import cells
from posebench_cli.matching import attributes as matching
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.records.lists import AttributeTable
from posebench_cli.scoring.load import scenes
from posebench_cli.settings import Settings
from posebench_cli.settings.choices import MAX_BINS

_EDGES = re.compile(r"[-+.,\deE\s]*")
_NO_VALUE = re.compile(r"(?i)|[-?\u2013\u2014]|n/?a|<na>|nan|null|#n/a|#\w+(/0)?[!?]")


@dataclass(frozen=True, kw_only=True)
class Request:
    path: str
    column: str
    edges: Sequence[float] = ()
    table: AttributeTable | None = None
    """Once it is read, unless each scene has its own."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Attribute:
    title: str
    edges: Sequence[float]
    values: Sequence[NDArray[Any]]
    """By scene: a word or a number for each image that the reference asks for, or None or NaN."""
    warnings: Sequence[Finding]


class _Cell(NamedTuple):
    text: str
    source: str
    line: int


def parse(typed: str) -> Request:
    """`FILE:COLUMN[:EDGES]`. Both paths and titles may hold colons, so what exists decides."""
    colons = [place for place, sign in enumerate(typed) if sign == ":" and place]
    existing = [place for place in colons if typed[:place] == "-" or scenes.existing(typed[:place])]
    if not existing:
        if not colons or scenes.existing(typed):
            raise InputError(f"--by {typed}: write FILE:COLUMN, as in images.csv:weather")
        raise InputError(f"--by {typed}: no such file")
    path = typed[: existing[-1]]
    rest = typed[existing[-1] + 1 :]
    column, colon, edges = rest.rpartition(":")
    if not (colon and _EDGES.fullmatch(edges)):
        column = rest
    if not column.strip():
        raise InputError(f"--by {typed}: the column is missing, as in images.csv:weather")
    numbers = () if column == rest else _edges(typed, edges)
    return Request(path=path, column=column.strip(), edges=numbers)


def _edges(typed: str, text: str) -> list[float]:
    edges = cells.numbers(text.split(",")) or []
    are_rising = edges == sorted(set(edges)) and all(map(math.isfinite, edges))
    if not (are_rising and 0 < len(edges) < MAX_BINS):
        raise InputError(
            f"--by {typed}: the edges must be 1 to {MAX_BINS - 1} rising numbers, "
            "as in FILE:COLUMN:0.2,0.5"
        )
    return edges


def paths(settings: Settings) -> list[str]:
    return [parse(typed).path for typed in settings.by]


def requested(settings: Settings) -> list[Request]:
    """The tables are read now, so that a typo in one does not wait for the scoring."""
    return [
        each if scenes.is_pattern(each.path) else replace(each, table=_read(each, ""))
        for each in map(parse, settings.by)
    ]


def _read(request: Request, scene: str) -> AttributeTable:
    if scenes.is_pattern(request.path) and not scene:
        raise InputError(f"--by {request.path}: has {scenes.PLACEHOLDER}, but there are no scenes")
    return attribute_table.read(Path(scenes.fill(request.path, scene)), request.column)


def of_scenes(
    requests: Sequence[Request], matched: Sequence[MatchedScene], settings: Settings
) -> list[Attribute]:
    found = [_attribute(request, matched, settings) for request in requests]
    titles = [attribute.title for attribute in found]
    for title in titles:
        if titles.count(title) > 1:
            raise InputError(f"--by: two columns are called {title!r}. Give each its own title")
    return found


def _attribute(request: Request, matched: Sequence[MatchedScene], settings: Settings) -> Attribute:
    title, found, warnings = _cells(request, matched, settings)
    values = _values(title, found)
    words = set(values) - {None} if values.dtype == object else set()
    if words and request.edges:
        raise InputError(f"{request.path}: {title} holds words, so it cannot have edges")
    if settings.summary_only and any(map(names.has_extension, words)):
        raise InputError(f"{request.path}: {title} holds images' names, which are secret")
    if len(words) > MAX_BINS:
        raise InputError(
            f"{request.path}: {title} has {len(words):,} different words, over the limit of "
            f"{MAX_BINS}. Is it the right column?"
        )
    sizes = [len((scene.queries.chosen_from or scene.queries).names) for scene in matched]
    by_scene = np.split(values, np.cumsum(sizes[:-1], dtype=int))
    return Attribute(title=title, edges=request.edges, values=by_scene, warnings=warnings)


def _cells(
    request: Request, matched: Sequence[MatchedScene], settings: Settings
) -> tuple[str, list[_Cell | None], list[Finding]]:
    """The column's title, the cell of each image that the reference asks for, and the warnings."""
    tables = [request.table or _read(request, scene.name) for scene in matched]
    scene_names = [scene.name for scene in matched]
    shared = matching.rows_by_scene(tables[0], scene_names, settings) if request.table else {}
    found: list[_Cell | None] = []
    warnings: list[Finding] = []
    scene_of_row: dict[int, str] = {}
    for scene, table in zip(matched, tables, strict=True):
        candidates = shared.get(scene.name, range(len(table.names)))
        row_of_image, own_warnings = matching.match(table, candidates, scene, settings)
        warnings += own_warnings
        for row in row_of_image[(scene.queries.chosen_from or scene.queries).images].tolist():
            if row < 0:
                found.append(None)
                continue
            found.append(_Cell(table.cells[row], table.source, table.lines[row]))
            if shared and scene_of_row.setdefault(row, scene.name) != scene.name:
                cause = (
                    f"{table.names[row]!r} fits an image of both {scene_of_row[row]} and "
                    f"{scene.name}. Add a column `scene`, or put {scenes.PLACEHOLDER} in the path"
                )
                raise line_error(table.source, table.lines[row], cause)
    if not any(found):
        queries = next(scene.queries.names for scene in matched if scene.queries.names)
        cause = f"It has {a_few(tables[0].names, 2)}; expected names like {a_few(queries, 2)}"
        if any(scene_names) and tables[0].scenes:
            cause += f", and scenes like {a_few(scene_names, 2)}"
        raise InputError(f"{request.path}: no row matches a query. {cause}")
    return tables[0].title, found, warnings


def _values(title: str, found: Sequence[_Cell | None]) -> NDArray[Any]:
    """Numbers with NaN for no value, or words with None. Words that differ in case are one."""
    given = {cell.text: cell for cell in reversed(found) if cell}
    number_of = {text: cells.number(text) for text in given if not _NO_VALUE.fullmatch(text)}
    if not number_of:
        source = next(iter(given.values())).source
        raise InputError(f"{source}: {title} has no value for any query")
    words = [text for text, number in number_of.items() if number is None]
    # `none` is no value among numbers, but a word among words.
    numbers = [text for text, x in number_of.items() if x is not None and not math.isnan(x)]
    if words and numbers:
        rare, usual = sorted([words, numbers], key=len)
        cell = given[rare[-1]]
        cause = (
            f"{title} mixes words and numbers, such as {shorten(cell.text)!r} and "
            f"{shorten(usual[-1])!r}. Write one kind, and NA for no value"
        )
        raise line_error(cell.source, cell.line, cause)
    texts = [cell.text if cell else "" for cell in found]
    if numbers:
        return np.array([number_of.get(text, math.nan) for text in texts], float)
    spelling = {_folded(text): text for text in sorted(number_of)}
    return np.array([spelling.get(_folded(text)) for text in texts], object)


def _folded(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold()
