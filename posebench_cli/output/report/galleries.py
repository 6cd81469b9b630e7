"""Which single images the page draws, and what it says of each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.geometry import rotations
from posebench_cli.metrics import reprojection
from posebench_cli.output.plots import quantities
from posebench_cli.output.report import arrows, outcomes, pictures
from posebench_cli.output.report.outcomes import Outcome, Scene
from posebench_cli.output.text import significant
from posebench_cli.pipeline import scenes

_WORST, _NEAR_MISSES, _MOST_LOST, _PAIRS = 8, 4, 3, 2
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


def worst(method: Outcome, photos: Path | None) -> list[Gallery]:
    """The worst images and the nearest misses. Lost poses look alike, so a few stand for all."""
    scores, pixels = method.scores, method.errors("max_reproj_px")
    drawable = np.isfinite(method.errors("position_error")) & ~np.isnan(pixels)
    order = _worst_first(np.flatnonzero(drawable), scores)
    lost, finite = order[np.isinf(pixels[order])], order[np.isfinite(pixels[order])]
    chosen = _apart(lost, max(_MOST_LOST, _WORST - len(finite)), len(scores))
    chosen += _apart(finite, _WORST - len(chosen), len(scores))
    rest = finite[~np.isin(finite, chosen)]
    nearest_first = np.r_[rest[scores[rest] >= 1][::-1], rest[scores[rest] < 1]]
    misses = _worst_first(np.array(_apart(nearest_first, _NEAR_MISSES, len(scores)), int), scores)
    are_misses = (scores[misses] >= 1).all()
    rows = {"The worst": chosen, "Near misses" if are_misses else "The next worst": misses.tolist()}
    return [
        _gallery(title, [(method, row) for row in own], photos)
        for title, own in rows.items()
        if own
    ]


def side_by_side(solver: Outcome, other: Outcome, rows: Ints, photos: Path | None) -> Gallery:
    """Some of the images that only the first solves, each as both have it."""
    order = _worst_first(rows, other.scores)
    has_errors = np.isfinite(other.scores[order])
    chosen = _apart(np.r_[order[has_errors], order[~has_errors]], _PAIRS, len(other.scores))
    return _gallery("", [(each, row) for row in chosen for each in (solver, other)], photos)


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


def _gallery(title: str, images: Sequence[tuple[Outcome, int]], photos: Path | None) -> Gallery:
    moved = [_displacements(method, row) for method, row in images]
    factor = arrows.magnification(filter(None, moved))
    cards = [_card(*image, own, factor, photos) for image, own in zip(images, moved, strict=True)]
    return Gallery(title, factor, cards)


def _located(method: Outcome, row: int) -> tuple[Scene, int]:
    scene = next(scene for scene in outcomes.scenes(method.result) if row < scene.rows.stop)
    return scene, row - scene.rows.start


def _displacements(method: Outcome, row: int) -> arrows.Displacements | None:
    scene, query = _located(method, row)
    run = method.result.runs[method.middle_runs[row]].index
    found = reprojection.drawing(scene.matched, run, query, method.result.settings)
    if found is None:
        return None
    estimate, truth = scene.matched.runs[run].cam_from_world[query], scene.matched.truth[query]
    w, _, _, z = rotations.multiply(estimate.wxyz, rotations.inverse(truth.wxyz))
    # The twist about the optical axis. It means nothing if the camera looks the other way.
    roll_rad = np.angle(complex(w, z) ** 2) if w * w + z * z > 0.5 else 0
    return arrows.Displacements(*found, float(roll_rad))


def _card(
    method: Outcome,
    row: int,
    moved: arrows.Displacements | None,
    factor: float,
    photos: Path | None,
) -> Card:
    (scene, _), run = _located(method, row), int(method.middle_runs[row])
    record = method.result.runs[run].table.iloc[row]
    largest, mean = record["max_reproj_px"], record["mean_reproj_px"]
    position, rotation = (
        q.spell(record[q.column]) for q in quantities.of_pose(method.result.settings)
    )
    facts = [f"max {significant(largest)} px", f"mean {significant(mean)} px"] * bool(
        np.isfinite(largest)
    )
    facts += [f"position {position}", f"rotation {rotation}"] * bool(
        np.isfinite(record["position_error"])
    )
    facts += [f"run {run + 1}"] * (len(method.result.runs) > 1)
    card = Card(
        row=row,
        method=method.label,
        name=f"{record['group']}:{record['name']}" if scene.matched.name else record["name"],
        is_solved=bool(method.scores[row] < 1),
        status=record["status"],
        facts=facts,
    )
    if moved is None:
        return card
    runner_up, heat = moved.drawing.runner_up_px, moved.drawing.heat
    folder = Path(scenes.fill(photos, scene.matched.name)) if photos else None
    return replace(
        card,
        sketch=arrows.sketch(moved, factor),
        without_deciding_px=runner_up if largest > _DECIDES_ALONE * runner_up else None,
        heat=None if heat is None else pictures.heat_map(heat / method.threshold_px),
        photo=pictures.photo(folder, record["name"]) if folder else None,
    )
