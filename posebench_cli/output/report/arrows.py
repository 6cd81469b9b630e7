"""How an estimate moves an image's points, as SVG paths over the image's frame."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.geometry.cameras import Camera
from posebench_cli.output.report import rulers
from posebench_cli.points.views import Drawing

_CANVAS_WIDTH = 660
_MARGIN = 30
_TALLEST = 800
_GOOD_LENGTH = 100
_BARB_LENGTH = 9
_LEAST_BENT_RAD = np.radians(15)
_BENDS = 10
_MOST_OVER_HEAT = 30
_MOST_LONG = 60


class Sketch(NamedTuple):
    """In the units of the canvas."""

    canvas: tuple[int, int]
    frame: list[float]
    """x, y, width, height."""
    arrows: str
    cut_arrows: str
    """Those that would leave the canvas, up to its edge."""
    crosses: str
    """At the points that the estimate cannot project."""
    ring: list[float]
    """x and y of the point that gives the maximum."""
    deciding_arrow: str
    scale_bar: rulers.ScaleBar


@dataclass(frozen=True, eq=False)
class Displacements:
    camera: Camera
    drawing: Drawing
    roll_rad: float
    """How far the estimate turns the picture about its centre, clockwise."""

    @cached_property
    def size_px(self) -> Floats:
        if self.camera.has_size:
            return np.array([self.camera.width, self.camera.height], float)
        return self.drawing.pixels.max(axis=0).clip(min=1)

    @cached_property
    def zoom(self) -> float:
        """Canvas units for each pixel."""
        return float(min(np.array([_CANVAS_WIDTH - 2 * _MARGIN, _TALLEST]) / self.size_px))

    @cached_property
    def long_arrow(self) -> float:
        """The length on the canvas that nine in ten do not exceed, at true scale."""
        lengths = np.hypot(*self.drawing.offsets_px.T)
        lengths = lengths[np.isfinite(lengths)]
        return self.zoom * float(np.quantile(lengths, 0.9)) if len(lengths) else 0

    @property
    def is_rolled(self) -> bool:
        return bool(abs(self.roll_rad) > _LEAST_BENT_RAD)


def magnification(neighbours: Iterable[Displacements]) -> float:
    """One round factor for all. It is never under 1, since a shrunken arrow misleads."""
    every = list(neighbours)
    longest = max((each.long_arrow for each in every), default=0)
    if longest < 1e-6 or any(each.is_rolled for each in every):
        return 1
    return max(rulers.round_down(_GOOD_LENGTH / longest), 1)


def sketch(moved: Displacements, magnified: float) -> Sketch:
    drawing = moved.drawing
    size = moved.zoom * moved.size_px
    canvas = np.array([_CANVAS_WIDTH, round(size[1]) + 2 * _MARGIN])
    corner = (canvas - size) / 2
    starts = (corner + moved.zoom * drawing.pixels).clip(corner, corner + size)
    offsets = moved.zoom * magnified * drawing.offsets_px
    projected = np.isfinite(offsets).all(axis=1)

    def arrow(row: int) -> tuple[str, bool]:
        track = np.array([starts[row], starts[row] + offsets[row].clip(-1e100, 1e100)])
        if moved.is_rolled:
            track = _bent(track, canvas / 2, moved.roll_rad)
        track, is_cut = _inside(track, canvas)
        return _with_head(track), is_cut

    most = len(starts) if moved.long_arrow <= _GOOD_LENGTH else _MOST_LONG
    most = most if drawing.heat is None else _MOST_OVER_HEAT
    # By a seeded draw, since every nth point of a grid would make stripes.
    shown = np.sort(np.random.default_rng(0).permutation(len(starts))[:most])
    arrows = [arrow(row) for row in shown[projected[shown]]]
    lost = starts[shown[~projected[shown]]]
    return Sketch(
        canvas=(_CANVAS_WIDTH, int(canvas[1])),
        frame=np.r_[corner, size].round(1).tolist(),
        arrows="".join(path for path, is_cut in arrows if not is_cut),
        cut_arrows="".join(path for path, is_cut in arrows if is_cut),
        crosses="".join(f"M{x:.0f} {y:.0f}m-5-5l10 10m0-10l-10 10" for x, y in lost),
        ring=starts[drawing.deciding].round(1).tolist(),
        deciding_arrow=arrow(drawing.deciding)[0] if projected[drawing.deciding] else "",
        scale_bar=rulers.scale_bar(_CANVAS_WIDTH / moved.zoom / magnified, "px"),
    )


def _bent(ends: Floats, centre: Floats, roll_rad: float) -> Floats:
    """An arc between the same two ends. Straight arrows would make a half turn look like a zoom."""
    start, end = (ends - centre) @ [1, 1j]
    share = np.linspace(0, 1, _BENDS + 1)
    unrolled = (1 - share) * start + share * end * np.exp(-1j * roll_rad)
    arc = unrolled * np.exp(1j * roll_rad * share)
    return centre + np.c_[arc.real, arc.imag]


def _inside(track: Floats, canvas: Floats) -> tuple[Floats, bool]:
    """The (n, 2) track as far as the canvas reaches, and whether it was cut."""
    outside = ((track < 0) | (track > canvas)).any(axis=1)
    if not outside.any():
        return track, False
    first = int(outside.argmax())
    last = track[first - 1]
    step = track[first] - track[first - 1]
    room = np.where(step > 0, canvas - last, last)[step != 0]
    return np.vstack([track[:first], last + step * min(room / abs(step[step != 0]))]), True


def _with_head(track: Floats) -> str:
    tip = track[-1]
    back = complex(*(track[-2] - track[-1]))
    length = min(_BARB_LENGTH, 2 + np.linalg.norm(track[-1] - track[0]) / 2)
    barbs = length * np.exp(1j * (np.angle(back) + np.array([-0.45, 0.45])))
    left, right = tip + np.c_[barbs.real, barbs.imag]
    return _polyline(track) + (_polyline([left, tip, right]) if back else "")


def _polyline(points: Iterable[Floats]) -> str:
    return "M" + " ".join(f"{x:.0f} {y:.0f}" for x, y in points)
