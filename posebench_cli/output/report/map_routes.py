"""Each sequence's way across its map: its start, its direction and a few frame numbers."""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats, stride
from posebench_cli.output.report.map_labels import Mark
from posebench_cli.output.report.sequences import ImageSequence

# Lengths are in the map's cells.
_MAX_ROUTES = 8
_LINE_POINTS = 400
_LONGEST_STEP = 6
_ARROW_REACH = 2


class Routes(NamedTuple):
    letters: dict[ImageSequence, str]
    """They tell several sequences' labels apart. A sole sequence has none."""
    lines: str
    """An SVG path."""
    arrows: list[list[float]]
    """x, y and the heading in degrees."""
    marks: list[Mark]
    """The starts come first, so that they are sure of room for their labels."""


def draw(sequences: Sequence[ImageSequence], places: Floats) -> Routes:
    """`places` is (queries, 2). Photos that were not taken along a path have no route."""
    videos = [each for each in sequences if _is_a_path(places[each.queries])][:_MAX_ROUTES]
    letters = dict(zip(videos, ascii_uppercase, strict=False)) if len(sequences) > 1 else {}
    lines = []
    starts = []
    arrows = []
    milestones = []
    for sequence in videos:
        track = places[sequence.queries]
        letter = letters.get(sequence, "")
        corners = track[:: stride(len(track), _LINE_POINTS)]
        lines.append("M" + " ".join(f"{x:.1f} {y:.1f}" for x, y in corners))
        starts.append(Mark("start", track[0].round(1), f"{letter} start".strip()))
        for place in sequence.milestones(4 if len(videos) < 3 else 1.5)[1:]:
            arrows.append([*track[place].round(1).tolist(), _heading_deg(track, place)])
            text = f"{letter} {sequence.signpost(place)}".strip()
            milestones.append(Mark("milestone", track[place], text))
    return Routes(letters, "".join(lines), arrows, [*starts, *milestones])


def _is_a_path(track: Floats) -> bool:
    steps = np.linalg.norm(np.diff(track, axis=0), axis=1)
    return len(steps) > 1 and bool(np.median(steps) < _LONGEST_STEP)


def _heading_deg(track: Floats, place: int) -> int:
    """Towards where the camera has moved on visibly, since single steps are mostly shake."""
    ahead = track[place:] - track[place]
    far = np.flatnonzero(np.linalg.norm(ahead, axis=1) > _ARROW_REACH)
    x, y = ahead[far[0]] if len(far) else track[-1] - track[max(place - 1, 0)]
    return round(np.degrees(np.arctan2(y, x)))
