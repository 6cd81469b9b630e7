"""How many neighbouring values amount to one independent value.

The long-run variance is the equal-weighted cosine (EWC) estimator: the mean power of the lowest
frequencies, each of which is one degree of freedom for Student's t (Lazarus, Lewis, Stock and
Watson, "HAR inference: recommendations for practice", JBES 36, 2018). The constants are set by the
simulations and the real results in docs/intervals.md.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats, Ints

MIN_LENGTH = 24
_FEW, _MOST, _BLOCKS = 8, 128, 1024
"""Frequencies, frequencies, and sums that stand for a long series."""
_SLOW_SHARE = 1 / 6
"""The lowest frequencies are those that hold this much of the variance."""
_WHITE_SHARE = 1 / 3
"""How much of a metric's variance a test takes to be white noise, which hides the rest's peak."""
_MAX_CATEGORIES = 5


class Dependence(NamedTuple):
    tau: float = 1.0
    """The autocorrelation time: the variance of the mean, over that for independent values."""
    dof: float = math.inf
    """How many frequencies tell it. Infinite for independent values."""


def stands_out(series: Floats, sequences: Ints) -> bool:
    """Whether (k, n) centred series depend on their order by more than chance."""
    n = len(sequences)
    if n < MIN_LENGTH:
        return False
    series = _within_categories(series, sequences)
    squares = np.vdot(series, series) or 1
    lag_one = np.einsum("ij,ij", series[:, 1:], series[:, :-1]) / squares
    slow = _power(series)[:, :_FEW].sum() / squares * n / _FEW
    # The 99th percentiles of a Gaussian, and of a chi-squared over its 8 degrees of freedom.
    return bool(lag_one * math.sqrt(n) > 2.33 or slow > 2.51)


def estimate(series: Floats) -> Dependence:
    """What (k, n) centred series have in common."""
    n = series.shape[1]
    shares = _power(series).sum(axis=0).cumsum() / (np.vdot(series, series) or 1)
    fewest = min(max(round(n ** (1 / 3)), 4), _FEW)
    dof = min(max(int(np.searchsorted(shares, _SLOW_SHARE)) + 1, fewest), len(shares))
    return Dependence(max(float(shares[dof - 1] * n / dof * _peak(shares[dof - 1])), 1), dof)


def long_run_variances(series: Floats, dofs: Floats) -> Floats:
    """Of the sums of (m, n) centred series, each from its `dofs` lowest frequencies."""
    squares = np.einsum("ij,ij->i", series, series)
    if np.isinf(dofs).all():
        return np.asarray(squares)
    power = _power(series)
    slow = np.sum(power, axis=1, where=np.arange(power.shape[1]) < dofs[:, None])
    peak = _peak(slow / (squares + 1e-300) / (1 - _WHITE_SHARE))
    return np.asarray(np.maximum(squares, slow * series.shape[1] / dofs * peak))


def _peak(shares: Floats) -> Floats:
    """The power at zero over its mean in the lowest frequencies, which hold these shares.

    An AR(1) spectrum is near 1 / (1 + x²), so up to x it holds the share 2 atan(x) / π, and its
    mean is atan(x) / x. The cap keeps a pure trend finite.
    """
    angles = np.pi / 2 * np.clip(shares, 1e-9, 0.8)
    return np.asarray(np.tan(angles) / angles)


def _within_categories(series: Floats, sequences: Ints) -> Floats:
    """A few folders such as `day` and `night` differ, yet may hold independent images."""
    pieces = np.split(series, np.flatnonzero(np.diff(sequences))[:_MAX_CATEGORIES] + 1, axis=1)
    within = np.hstack([piece - piece.mean(axis=1, keepdims=True) for piece in pieces])
    # Sequences that fail whole are no categories.
    few = len(pieces) <= _MAX_CATEGORIES and np.vdot(within, within) > np.vdot(series, series) / 4
    return within if few else series


def _power(series: Floats) -> Floats:
    starts, cosines = _basis(series.shape[1])
    return np.asarray((np.add.reduceat(series, starts, axis=1) @ cosines) ** 2)


@lru_cache(maxsize=16)
def _basis(n: int) -> tuple[Ints, Floats]:
    """The slowest cosines hardly change within a block, so a long series is summed in blocks."""
    edges = np.linspace(0, n, min(n, _BLOCKS) + 1).round().astype(int)
    angles = np.outer(edges[:-1] + edges[1:], np.arange(1, min(n - 1, _MOST) + 1)) * np.pi / (2 * n)
    return edges[:-1], np.cos(angles) * math.sqrt(2 / n)
