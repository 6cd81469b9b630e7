"""Where a lens's formula cannot be trusted.

A lens takes a ray at the radius r to the image radius r N(r^2) / D(r^2), where r is the tangent
of the angle off axis, or for a fisheye the angle itself. A fitted formula goes wrong in two ways.
It turns back, which folds far-off rays into the image. And D has roots, often inside the image
with a root of N beside them, where the formula is sound except in a thin ring.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats

_POLE_SLOPE = 1 / 3
"""A pole's ring is where it alone changes the lens's slope, about 1, by more than this."""
_WIDEST_RING = 0.2
"""Half the width of a ring that can be bridged, as a share of its radius."""


class Trust(NamedTuple):
    """The formula holds up to the radius `end`, except between each pair of radii in `rings`."""

    end: float
    rings: tuple[tuple[float, float], ...] = ()


def trust(radial: Sequence[float], divisor: Sequence[float], limit: float = math.inf) -> Trust:
    """Where the formula holds, if it is already known to fail past the radius `limit`.

    N is 1 + radial[0] r^2 + radial[1] r^4 + ..., and D is made of `divisor` in the same way.
    """
    top = [1.0, *radial]
    bottom = [1.0, *divisor]
    rings: list[tuple[float, float]] = []
    for pole in sorted(_roots(bottom), key=lambda root: root.real):
        reach = _reach(top, bottom, pole)
        if abs(pole.imag) < reach < _WIDEST_RING * pole.real:
            half_width = math.sqrt(reach**2 - pole.imag**2)
            inner = pole.real - half_width
            outer = pole.real + half_width
            while rings and rings[-1][1] >= inner:
                overlapped_inner, overlapped_outer = rings.pop()
                inner = min(inner, overlapped_inner)
                outer = max(outer, overlapped_outer)
            rings.append((inner, outer))
        elif pole.imag == 0:
            limit = min(limit, (1 - _WIDEST_RING) * pole.real)

    # With s = r^2, the slope's numerator is N D + 2 s (N' D - N D').
    slope = [0.0] * (len(top) + len(bottom) - 1)
    for i, n in enumerate(top):
        for j, d in enumerate(bottom):
            slope[i + j] += (1 + 2 * (i - j)) * n * d
    turns = [root.real for root in _roots(slope) if root.imag == 0]
    end = limit
    for radius in turns:
        is_bridged = any(inner <= radius <= outer for inner, outer in rings)
        if not is_bridged:
            end = min(end, radius)
    # A ring can be bridged only if the image radius grows across it.
    for inner, outer in rings:
        near = inner * _value(top, inner) / _value(bottom, inner)
        far = outer * _value(top, outer) / _value(bottom, outer)
        if outer > end or not far.real > near.real:
            end = min(end, inner)
    return Trust(end, tuple((inner, outer) for inner, outer in rings if outer <= end))


def polynomial(coefficients: Sequence[float], squared: Floats) -> Floats:
    """1 + c1 r^2 + c2 r^4 + ... at the (n,) squared radii, in their precision."""
    *lower, highest = map(float, coefficients or [0])
    value = squared * highest
    for coefficient in reversed(lower):
        value += coefficient
        value *= squared
    value += 1
    return value


def _reach(top: list[float], bottom: list[float], pole: complex) -> float:
    """The distance from a pole within which it changes the slope by over `_POLE_SLOPE`.

    Near a pole p the formula gains a term c / (r - p), whose slope is c / (r - p)^2.
    """
    derivative = _value([2 * power * d for power, d in enumerate(bottom)][1:], pole)
    if not derivative:
        return math.inf
    strength = abs(_value(top, pole) / derivative)
    # Where a zero cancels the pole exactly, rounding still spoils the thinnest of rings.
    return max(math.sqrt(strength / _POLE_SLOPE), 1e-5 * pole.real)


def _value(coefficients: list[float], r: complex) -> complex:
    value = 0j
    for coefficient in reversed(coefficients):
        value = value * r * r + coefficient
    return value


def _roots(coefficients: list[float]) -> list[complex]:
    """The radii r at which 1 + c1 r^2 + c2 r^4 + ... is 0; none if no term is negative."""
    if min(coefficients) >= 0:
        return []
    if len(coefficients) == 2:
        return [complex(math.sqrt(-1 / coefficients[1]))]
    # Solving for 1 / r^2 keeps the leading coefficient at 1, however small the last one is.
    inverses = np.roots(coefficients).tolist()
    return [complex(inverse) ** -0.5 for inverse in inverses if inverse.real > 1e-30]
