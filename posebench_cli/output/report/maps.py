"""A scene's cameras from above: a map for each method, all at one scale and in one palette."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from posebench_cli.analysis import solved
from posebench_cli.arrays import Floats, Ints
from posebench_cli.metrics.metric import length_unit
from posebench_cli.output.numbers import spell_error
from posebench_cli.output.plots import top_view
from posebench_cli.output.report import (
    map_labels,
    map_routes,
    palette,
    round_numbers,
    sequence_bars,
)
from posebench_cli.output.report.sequences import ImageSequence
from posebench_cli.results import quantities
from posebench_cli.results.scores import Scores
from posebench_cli.results.single_images import Outcome, Scene

WIDTH = 120
"""Of a map, in cells. A cell holds one dot, which bounds the size of the page."""
_MARGIN = 8


class Failure(NamedTuple):
    image: int
    name: str
    """As `#image=` takes it."""
    moment: str
    """As in `seq-01 frame 168`."""
    errors: str
    cell: list[int]


class Map(NamedTuple):
    method: str
    scored: int
    failures: int
    dots: list[tuple[str, str]]
    """Colours and SVG paths, for the middle error in each cell."""
    cores: list[tuple[str, str]]
    """The same for the largest finite error in each cell, where that fails."""
    crosses: str
    """An SVG path, for the cells that have an infinite error."""
    worst: list[Failure]
    labels: list[map_labels.Label]


class Maps(NamedTuple):
    height: int
    dot_size: float
    scale_bar: round_numbers.ScaleBar
    cells: Ints
    """(queries, 2): x and y of each camera."""
    routes: map_routes.Routes
    each: list[Map]


def draw(result: Scores, sequences: Sequence[ImageSequence], outcomes: Sequence[Outcome]) -> Maps:
    """The sequences are all those of one scene."""
    ground = _ground(sequences[0].scene)
    cell_size = (ground.max() or 1) / (WIDTH - 2 * _MARGIN)
    extent = ground.max(axis=0) / cell_size
    height = max(round(extent[1]) + 2 * _MARGIN, WIDTH // 3)
    size = np.array([WIDTH, height])
    places = ground / cell_size + (size - extent) / 2
    cells = np.rint(places).astype(int)
    unit = length_unit(result.settings)
    routes = map_routes.draw(sequences, places)
    return Maps(
        height=height,
        dot_size=round(float(np.clip(30 / np.sqrt(len(cells)), 1.9, 4)), 1),
        scale_bar=round_numbers.scale_bar(WIDTH * cell_size * unit.shown, unit.words),
        cells=cells,
        routes=routes,
        each=[_map(result, sequences, outcome, cells, routes, size) for outcome in outcomes],
    )


def _ground(scene: Scene) -> Floats:
    """(queries, 2) camera centres from the top left corner, since SVG's y points down."""
    centres = scene.truth.centres
    if scene.is_trajectory:
        ground = centres[:, top_view.ground_axes(scene.path)]
    else:
        ground = top_view.from_above(scene.truth)
    return (ground - [ground[:, 0].min(), ground[:, 1].max()]) * [1, -1]


def _map(
    result: Scores,
    sequences: Sequence[ImageSequence],
    outcome: Outcome,
    cells: Ints,
    routes: map_routes.Routes,
    size: Ints,
) -> Map:
    scores = outcome.scores[sequences[0].scene.rows]
    middle, largest = _of_each_cell(cells, scores)
    failing = largest[solved.fails(scores[largest])]
    worst = sequence_bars.largest_failures(scores)
    ranks = [
        map_labels.Mark("rank", cells[query], str(rank)) for rank, query in enumerate(worst, 1)
    ]
    dotted = np.unique(cells[~np.isnan(scores)], axis=0)
    return Map(
        method=outcome.label,
        scored=int((~np.isnan(scores)).sum()),
        failures=int(solved.fails(scores).sum()),
        dots=_dots(cells[middle], scores[middle]),
        cores=_dots(cells[failing], scores[failing]),
        crosses=_path(np.unique(cells[np.isinf(scores)], axis=0), "m-1.5-1.5l3 3m0-3l-3 3"),
        worst=[_failure(result, sequences, outcome, query, cells[query]) for query in worst],
        labels=map_labels.placed([*ranks, *routes.marks], dotted, size),
    )


def _of_each_cell(cells: Ints, scores: Floats) -> tuple[Ints, Ints]:
    """The queries with the middle and with the largest finite score."""
    known = np.flatnonzero(np.isfinite(scores))
    keys = cells[known] @ [1, WIDTH + 1]
    order = np.lexsort((scores[known], keys))
    _, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    return known[order[starts + counts // 2]], known[order[starts + counts - 1]]


def _dots(cells: Ints, scores: Floats) -> list[tuple[str, str]]:
    levels = palette.levels(scores)
    return [
        (palette.COLOURS[level], _path(cells[levels == level], "h0")) for level in np.unique(levels)
    ]


def _failure(
    result: Scores, sequences: Sequence[ImageSequence], outcome: Outcome, query: int, cell: Ints
) -> Failure:
    sequence = next(each for each in sequences if query < each.queries.stop)
    image = sequence.scene.rows.start + query
    table = outcome.runs[outcome.middle_runs[image]].table
    record = {name: table[name][image] for name in table}
    every = [quantities.pixels(result.settings), *quantities.of_pose(result.settings)]
    judged = [each for each in every if each.column in outcome.scores_by_error]
    place = query - sequence.queries.start
    moment = f"{sequence.title} {sequence.span(place, place)}".strip()
    return Failure(
        image=image,
        name=f"{record['group']}:{record['name']}" if result.scenes else record["name"],
        moment=record["name"] if sequence.clock.noun == "image" else moment,
        errors=", ".join(spell_error(each, record[each.column]) for each in judged),
        cell=cell.tolist(),
    )


def _path(cells: Ints, mark: str) -> str:
    return "".join(f"M{x} {y}{mark}" for x, y in cells.tolist())
