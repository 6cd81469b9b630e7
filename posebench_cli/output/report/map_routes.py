"""Each sequence's way across its map: its start, its direction and a few frame numbers."""

from collections.abc import Sequence as Several
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats, Ints, stride
from posebench_cli.output.report.sequences import Sequence

# Lengths are in the map's cells.
_MAX_ROUTES = 8
_LINE_POINTS = 400
_LONGEST_STEP = 6
_ARROW_REACH = 2
_LETTER_SIZE = np.array([2.2, 4.2])
_GAP = 2
_SIDES = np.array([[0, -1], [0, 1], [1, 0], [-1, 0], [1, -1], [-1, -1], [1, 1], [-1, 1]])


class Label(NamedTuple):
    x: float
    y: float
    """Of its middle."""
    text: str
    is_start: bool


class Routes(NamedTuple):
    letters: dict[Sequence, str]
    """They tell several sequences' labels apart. A sole sequence has none."""
    lines: str
    """An SVG path."""
    starts: list[list[float]]
    arrows: list[list[float]]
    """x, y and the heading in degrees."""
    labels: list[Label]


def draw(sequences: Several[Sequence], places: Floats, size: Ints) -> Routes:
    """`places` is (queries, 2). Photos that were not taken along a path have no route."""
    videos = [each for each in sequences if _is_a_path(places[each.queries])][:_MAX_ROUTES]
    letters = dict(zip(videos, ascii_uppercase, strict=False)) if len(sequences) > 1 else {}
    lines = []
    starts = []
    arrows = []
    wanted = []
    for sequence in videos:
        track = places[sequence.queries]
        letter = letters.get(sequence, "")
        corners = track[:: stride(len(track), _LINE_POINTS)]
        lines.append("M" + " ".join(f"{x:.1f} {y:.1f}" for x, y in corners))
        starts.append(track[0].round(1).tolist())
        wanted.append((track[0], f"{letter} start".strip(), True))
        for place in sequence.milestones(4 if len(videos) < 3 else 1.5)[1:]:
            arrows.append([*track[place].round(1).tolist(), _heading_deg(track, place)])
            wanted.append((track[place], f"{letter} {sequence.signpost(place)}".strip(), False))
    return Routes(letters, "".join(lines), starts, arrows, _placed(wanted, places, size))


def _is_a_path(track: Floats) -> bool:
    steps = np.linalg.norm(np.diff(track, axis=0), axis=1)
    return len(steps) > 1 and bool(np.median(steps) < _LONGEST_STEP)


def _heading_deg(track: Floats, place: int) -> int:
    """Towards where the camera has moved on visibly, since single steps are mostly shake."""
    ahead = track[place:] - track[place]
    far = np.flatnonzero(np.linalg.norm(ahead, axis=1) > _ARROW_REACH)
    x, y = ahead[far[0]] if len(far) else track[-1] - track[max(place - 1, 0)]
    return round(np.degrees(np.arctan2(y, x)))


def _placed(wanted: Several[tuple[Floats, str, bool]], places: Floats, size: Ints) -> list[Label]:
    """Each label beside its point, where it hides the fewest cameras and no other label.

    The starts choose first. Any other label is left out if it finds no room.
    """
    taken = [(point, np.full(2, _GAP / 2)) for point, _, _ in wanted]
    labels = []
    for point, text, is_start in sorted(wanted, key=lambda each: not each[2]):
        half = _LETTER_SIZE * [len(text), 1] / 2
        middles = (point + _SIDES * (half + _GAP)).clip(half, size - half)
        hidden = [(abs(places - middle) < half + 1).all(axis=1).sum() for middle in middles]
        middles = middles[np.argsort(hidden, kind="stable")]
        free = [
            middle
            for middle in middles
            if not any((abs(middle - other) < half + reach).all() for other, reach in taken)
        ]
        if free or is_start:
            middle = free[0] if free else middles[0]
            taken.append((middle, half))
            labels.append(Label(round(middle[0], 1), round(middle[1], 1), text, is_start))
    return labels
