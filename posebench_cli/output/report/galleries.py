"""Which single images the page draws, and what it says of each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.output.numbers import spell_error
from posebench_cli.output.report import arrows, pictures
from posebench_cli.output.text import significant
from posebench_cli.results import quantities
from posebench_cli.results.drawings import Drawings, Outcome, Scene
from posebench_cli.results.scores import Scores

_WORST = 8
_NEAR_MISSES = 4
_MOST_LOST = 3
_PAIRS = 2
_NEIGHBOURHOOD_SHARE = 0.005
_DECIDES_ALONE = 2
"""A point alone decides a maximum that is this many times the next largest error."""


@dataclass(frozen=True, kw_only=True)
class Card:
    """One method's estimate for one image."""

    row: int
    method: str
    name: str
    is_solved: bool
    status: str
    facts: list[str]
    sketch: arrows.Sketch | None = None
    without_deciding_px: float | None = None
    """The maximum without the ringed point, if that alone decides it."""
    heat: str | None = None
    photo: str | None = None


class Gallery(NamedTuple):
    title: str
    magnification: float
    cards: list[Card]


def worst(result: Scores, drawings: Drawings, method: Outcome) -> list[Gallery]:
    """The worst images and the nearest misses. Lost poses look alike, so a few stand for all."""
    scores = method.scores
    pixels = method.errors("max_reproj_px")
    drawable = np.isfinite(method.errors("position_error")) & ~np.isnan(pixels)
    order = _worst_first(np.flatnonzero(drawable), scores)
    lost = order[np.isinf(pixels[order])]
    finite = order[np.isfinite(pixels[order])]
    chosen = _apart(lost, max(_MOST_LOST, _WORST - len(finite)), len(scores))
    chosen += _apart(finite, _WORST - len(chosen), len(scores))
    rest = finite[~np.isin(finite, chosen)]
    nearest_first = np.r_[rest[scores[rest] >= 1][::-1], rest[scores[rest] < 1]]
    misses = _worst_first(np.array(_apart(nearest_first, _NEAR_MISSES, len(scores)), int), scores)
    are_misses = (scores[misses] >= 1).all()
    rows = {"The worst": chosen, "Near misses" if are_misses else "The next worst": misses.tolist()}
    return [
        _gallery(result, drawings, title, [(method, row) for row in own])
        for title, own in rows.items()
        if own
    ]


def side_by_side(
    result: Scores, drawings: Drawings, solver: Outcome, other: Outcome, rows: Ints
) -> Gallery:
    """Some of the images that only the first solves, each as both have it."""
    order = _worst_first(rows, other.scores)
    has_errors = np.isfinite(other.scores[order])
    chosen = _apart(np.r_[order[has_errors], order[~has_errors]], _PAIRS, len(other.scores))
    images = [(each, row) for row in chosen for each in (solver, other)]
    return _gallery(result, drawings, "", images)


def _worst_first(rows: Ints, scores: Floats) -> Ints:
    return rows[np.argsort(-scores[rows], kind="stable")]


def _apart(rows: Ints, most: int, total: int) -> list[int]:
    """The first few. In a long video, their neighbours come only when no others are left."""
    reach = int(_NEIGHBOURHOOD_SHARE * total)
    chosen: list[int] = []
    free = rows
    while len(chosen) < most and len(free):
        chosen.append(int(free[0]))
        free = free[np.abs(free - free[0]) > reach]
    taken = np.isin(rows, chosen)
    taken[np.flatnonzero(~taken)[: most - len(chosen)]] = True
    return rows[taken].tolist()


def _gallery(
    result: Scores, drawings: Drawings, title: str, images: Sequence[tuple[Outcome, int]]
) -> Gallery:
    moved = [_displacements(drawings, method, row) for method, row in images]
    factor = arrows.magnification(filter(None, moved))
    cards = []
    for (method, row), own in zip(images, moved, strict=True):
        card = _card(result, drawings.scene_of(row), method, row)
        cards.append(_with_pictures(card, drawings, own, factor) if own else card)
    return Gallery(title, factor, cards)


def _displacements(drawings: Drawings, method: Outcome, row: int) -> arrows.Displacements | None:
    moved = drawings.moved_points(method.label, int(method.middle_runs[row]), row)
    return arrows.Displacements(*moved) if moved else None


def _card(result: Scores, scene: Scene, method: Outcome, row: int) -> Card:
    run = int(method.middle_runs[row])
    record = method.tables[run].iloc[row]
    facts = []
    if np.isfinite(record["max_reproj_px"]):
        facts.append(f"max {significant(record['max_reproj_px'])} px")
        facts.append(f"mean {significant(record['mean_reproj_px'])} px")
    if np.isfinite(record["position_error"]):
        position, rotation = quantities.of_pose(result.settings)
        facts.append(f"position {spell_error(position, record[position.column])}")
        facts.append(f"rotation {spell_error(rotation, record[rotation.column])}")
    if len(method.tables) > 1:
        facts.append(f"run {run + 1}")
    return Card(
        row=row,
        method=method.label,
        name=f"{record['group']}:{record['name']}" if scene.name else record["name"],
        is_solved=bool(method.scores[row] < 1),
        status=record["status"],
        facts=facts,
    )


def _with_pictures(
    card: Card, drawings: Drawings, moved: arrows.Displacements, factor: float
) -> Card:
    scene = drawings.scene_of(card.row)
    name = scene.names[card.row - scene.rows.start]
    largest_px = drawings.outcomes[card.method].errors("max_reproj_px")[card.row]
    runner_up_px = moved.drawing.runner_up_px
    heat = moved.drawing.heat
    return replace(
        card,
        sketch=arrows.sketch(moved, factor),
        without_deciding_px=runner_up_px if largest_px > _DECIDES_ALONE * runner_up_px else None,
        heat=None if heat is None else pictures.heat_map(heat / drawings.threshold_px),
        photo=pictures.photo(scene.photo_folder, name) if scene.photo_folder else None,
    )
