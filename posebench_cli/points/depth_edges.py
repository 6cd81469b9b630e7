"""The false near points that arise where resizing blends a depth map's holes with its surfaces."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from posebench_cli.arrays import Floats
from posebench_cli.findings import Code, Finding

_NEARER = 0.8
"""A depth is clearly nearer than another below this share of it."""
_BLENDED_SHARE = 0.15
"""In a blended map, over this share of the pixels at a hole are clearly nearer than the next."""
_LEAST_PIXELS = 10
_BLEND_PIXELS = 3
"""How far from a hole the blending is taken to reach."""


def doubts(maps: Sequence[Floats], limits: tuple[float, float]) -> list[Finding]:
    """A warning if blending has left points within `limits` that are nearer than any surface.

    The maps are (height, width), with 0 for a hole, and are not yet cut to the limits.
    """
    blended = [depths for depths in maps if _is_blended(depths)]
    if not blended:
        return []
    surface = min(_nearest_surface(depths) for depths in maps)
    nearest = min(depths[depths > limits[0]].min(initial=math.inf) for depths in blended)
    if not nearest < _NEARER * surface < math.inf:
        return []
    farthest = min(limits[1], 100 * max(float(depths.max()) for depths in maps))
    message = (
        "the depth maps seem to have been resized bilinearly, which blends their holes into false "
        f"near points: at a depth of {nearest:.2g}, while the surfaces start at {surface:.2g}. "
        "These inflate the pixel errors. Resize by nearest neighbour, or leave out the worst with "
        f"--depth-range {float(f'{surface:.2g}'):g},{float(f'{farthest:.2g}'):g}"
    )
    return [Finding(Code.DEPTH_EDGES, message)]


def _is_blended(depths: Floats) -> bool:
    """Whether the pixels beside the holes are often clearly nearer than their next neighbours.

    Noise and true edges make such a pixel farther about as often as nearer.
    """
    by_direction = []
    for turned in (depths, depths[::-1], depths.T, depths.T[::-1]):
        beside = turned[1:-1]
        further = turned[2:]
        at_a_hole = (turned[:-2] == 0) & (beside > 0) & (further > 0)
        by_direction.append(beside[at_a_hole] / further[at_a_hole])
    ratios = np.concatenate(by_direction)
    nearer = int(np.count_nonzero(ratios < _NEARER))
    farther = int(np.count_nonzero(ratios > 1 / _NEARER))
    return nearer > max(_LEAST_PIXELS, _BLENDED_SHARE * len(ratios), 3 * farther)


def _nearest_surface(depths: Floats) -> float:
    """The first percentile of the depths away from the holes; infinite if there are none."""
    width = 2 * _BLEND_PIXELS + 1
    padded = np.pad(depths, _BLEND_PIXELS, "edge")
    least_above_and_below = sliding_window_view(padded, width, 0).min(axis=-1)
    least_around = sliding_window_view(least_above_and_below, width, 1).min(axis=-1)
    clear = depths[least_around > 0]
    return float(np.quantile(clear, 0.01)) if len(clear) else math.inf
