"""Round numbers, for scale bars, ticks and magnifications."""

import math
from typing import NamedTuple


class ScaleBar(NamedTuple):
    percent: float
    """Of the drawing's width."""
    label: str


def round_down(value: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(value))
    return power * next(step for step in (5, 2, 1) if step == 1 or step * power <= value)


def scale_bar(width: float, unit: str) -> ScaleBar:
    """For a drawing that is this many units wide."""
    length = round_down(width / 4)
    return ScaleBar(
        round(100 * length / width, 2),
        f"{length:g} {unit.removesuffix('s') if length == 1 else unit}",
    )
