"""The one scale on which the page shows an error: in multiples of its threshold."""

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_hex

from posebench_cli.arrays import Floats, Ints

DECADES = 1.5
"""How far the scale reaches on each side of the threshold."""
TICKS = (0.1, 1, 10)
_STEPS = 15
_SOLVED = ["#cdebdd", "#8fd0d4", "#56a6d3", "#2f74b8"]
_FAILED = ["#f7ac45", "#d7301f", "#7a0b45", "#1f0630"]

RGBA = np.concatenate(
    [
        LinearSegmentedColormap.from_list("", side)(np.linspace(0, 1, _STEPS))
        for side in (_SOLVED, _FAILED)
    ]
)
COLOURS = [to_hex(colour) for colour in RGBA]


def heights(multiples: Floats) -> Floats:
    """From -1 to 1, with 0 at the threshold."""
    with np.errstate(divide="ignore"):
        return (np.log10(multiples) / DECADES).clip(-1, 1)


def levels(multiples: Floats) -> Ints:
    """Indices into the colours, of values that are not NaN."""
    return (np.floor(_STEPS * heights(multiples)) + _STEPS).clip(max=len(COLOURS) - 1).astype(int)


def tick_percents() -> list[float]:
    """Where each tick lies along the scale."""
    return (50 + 50 * heights(np.array(TICKS))).round(1).tolist()
