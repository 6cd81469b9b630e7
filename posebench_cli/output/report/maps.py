"""A scene's cameras from above: a map for each method, all at one scale and in one palette."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.metrics.metric import length_unit
from posebench_cli.output.plots import plans
from posebench_cli.output.report import palette, rulers
from posebench_cli.results.drawings import Outcome, Scene
from posebench_cli.settings import Settings

WIDTH = 120
"""Of a map, in cells. A cell holds one dot, which bounds the size of the page."""
_MARGIN = 4


class Map(NamedTuple):
    method: str
    percent_solved: float
    dots: list[tuple[str, str]]
    """Colours and SVG paths."""
    crosses: str
    """An SVG path."""


class Maps(NamedTuple):
    height: int
    dot_size: float
    scale_bar: rulers.ScaleBar
    each: list[Map]


def draw(scene: Scene, outcomes: Sequence[Outcome], settings: Settings) -> Maps:
    truth = scene.truth
    if scene.is_trajectory:
        ground = truth.centres[:, plans.ground_axes(truth.centres)]
    else:
        ground = plans.from_above(truth)
    ground = (ground - [ground[:, 0].min(), ground[:, 1].max()]) * [1, -1]  # SVG's y points down.
    cell_size = (ground.max() or 1) / (WIDTH - 2 * _MARGIN)
    extent = ground.max(axis=0) / cell_size
    size = np.array([WIDTH, max(round(extent[1]) + 2 * _MARGIN, WIDTH // 3)])
    cells = np.rint(ground / cell_size + (size - extent) / 2).astype(int)
    unit = length_unit(settings)
    return Maps(
        height=int(size[1]),
        dot_size=round(float(np.clip(30 / np.sqrt(len(cells)), 1.7, 4)), 1),
        scale_bar=rulers.scale_bar(WIDTH * cell_size * unit.shown, unit.words),
        each=[_map(outcome, scene.rows, cells) for outcome in outcomes],
    )


def _map(outcome: Outcome, rows: slice, cells: Ints) -> Map:
    cells, scores = _middle_of_each_cell(cells, outcome.scores[rows])
    lost = np.isinf(scores)
    levels = palette.levels(scores)
    dots = [
        (palette.COLOURS[level], _path(cells[~lost & (levels == level)], "h0"))
        for level in np.unique(levels[~lost])
    ]
    crosses = _path(cells[lost], "m-1.5-1.5l3 3m0-3l-3 3")
    return Map(outcome.label, outcome.percent_solved(rows), dots, crosses)


def _middle_of_each_cell(cells: Ints, scores: Floats) -> tuple[Ints, Floats]:
    """With the worst instead, scattered failures would look worse than many in one place."""
    known = np.flatnonzero(~np.isnan(scores))
    keys = cells[known] @ [1, WIDTH + 1]
    order = np.lexsort((scores[known], keys))
    _, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    middle = known[order[starts + counts // 2]]
    return cells[middle], scores[middle]


def _path(cells: Ints, mark: str) -> str:
    return "".join(f"M{x} {y}{mark}" for x, y in cells.tolist())
