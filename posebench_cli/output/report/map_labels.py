"""Where a map's labels stand, so that none covers another label or a mark.

Lengths are in the map's cells.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from posebench_cli.arrays import Bools, Floats, Ints

RING_RADIUS = 2.8
RANK_RADIUS = 2.6
_SIGN_RADIUS = 1.5
_LETTER_SIZE = np.array([2.4, 4.4])
_CLEARANCE = 0.4
_SIDES = np.array([[0, -1], [0, 1], [1, 0], [-1, 0], [1, -1], [-1, -1], [1, 1], [-1, 1]])
_GAPS = np.array([0.5, 4, 8, 13])
_CAMERAS_PER_GAP = 3
"""A label moves a cell farther from its mark only to hide this many fewer cameras."""


class Mark(NamedTuple):
    """Something on the map that wants a label."""

    kind: Literal["rank", "start", "milestone"]
    point: Floats
    text: str

    @property
    def radius(self) -> float:
        return RING_RADIUS if self.kind == "rank" else _SIGN_RADIUS

    @property
    def label_half_size(self) -> Floats:
        if self.kind == "rank":
            return np.full(2, RANK_RADIUS)
        return np.asarray(_LETTER_SIZE * [len(self.text), 1] / 2)


class Label(NamedTuple):
    mark: Mark
    x: float
    y: float
    """Of its middle."""
    leader: str
    """An SVG path from the mark's edge to the label's."""


def placed(marks: Sequence[Mark], cameras: Ints, size: Ints) -> list[Label]:
    """Each label near its mark, where it hides few of the (n, 2) cameras.

    The marks choose in their order, and one that finds no room gets no label.
    """
    middles_taken = [mark.point for mark in marks]
    halves_taken = [np.full(2, mark.radius) for mark in marks]
    labels = []
    for mark in marks:
        half = mark.label_half_size
        gaps = np.repeat(_GAPS, len(_SIDES))
        sides = np.tile(_SIDES, (len(_GAPS), 1))
        middles = mark.point + sides * (half + mark.radius + gaps[:, None])
        middles = middles.clip(half, size - half)
        reaches = half + np.array(halves_taken) + _CLEARANCE
        is_free = ~_within(middles, np.array(middles_taken), reaches).any(axis=1)
        if not is_free.any():
            continue
        costs = _within(middles, cameras, half + 1).sum(axis=1) + _CAMERAS_PER_GAP * gaps
        middle = middles[np.argmin(np.where(is_free, costs, np.inf))]
        middles_taken.append(middle)
        halves_taken.append(half)
        labels.append(Label(mark, round(middle[0], 1), round(middle[1], 1), _leader(mark, middle)))
    return labels


def _within(middles: Floats, points: Floats | Ints, reaches: Floats) -> Bools:
    """(middles, points): whether the point is within reach in both x and y."""
    return np.asarray((abs(middles[:, None] - points) < reaches).all(axis=-1))


def _leader(mark: Mark, middle: Floats) -> str:
    way = middle - mark.point
    start = mark.point + way * mark.radius / np.linalg.norm(way)
    end = middle - way / np.linalg.norm(way / mark.label_half_size)
    return "M{:.1f} {:.1f}L{:.1f} {:.1f}".format(*start, *end)
