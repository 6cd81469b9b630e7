"""How many neighbouring values amount to one independent value.

The long-run variance is the equal-weighted cosine (EWC) estimator: the mean power of the lowest
frequencies, each of which is one degree of freedom for Student's t (Lazarus, Lewis, Stock and
Watson, "HAR inference: recommendations for practice", JBES 36, 2018). How many frequencies count
is our own rule, set by the simulations and the published results in docs/measured-coverage.md.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats, Ints

MIN_LENGTH = 24
"""A shorter series cannot show its dependence."""
_FEW_FREQUENCIES = 8
_MOST_FREQUENCIES = 128
_SLOW_SHARE = 1 / 6
"""The lowest frequencies are those that hold this much of the variance."""
_MAX_CATEGORIES = 5
_BLOCKS = 1024


class Dependence(NamedTuple):
    tau: float = 1.0
    """The autocorrelation time: the variance of the mean, over that for independent values."""
    dof: float = math.inf
    """How many frequencies tell it. Infinite for independent values."""


def stands_out(series: Floats, sequences: Ints) -> bool:
    """Whether (k, n) centred series depend on their order, by either of two tests at 1 %.

    Neighbours may be alike, or a slow wave may lie beneath much noise.
    """
    n = len(sequences)
    if n < MIN_LENGTH:
        return False
    series = _within_categories(series, sequences)
    squares = np.vdot(series, series) or 1
    lag_one = np.einsum("ij,ij", series[:, 1:], series[:, :-1]) / squares
    slow_power = _power(series)[:, :_FEW_FREQUENCIES].sum() * n / squares
    # The 99th percentiles of a Gaussian, and of a chi-squared with 8 degrees of freedom.
    return bool(lag_one * math.sqrt(n) > 2.33 or slow_power > 20.1)


def estimate(series: Floats) -> Dependence:
    """What (k, n) centred series have in common."""
    n = series.shape[1]
    shares = _power(series).sum(axis=0).cumsum() / (np.vdot(series, series) or 1)
    # A short series has fewer slow frequencies to spare.
    fewest = np.clip(round(n ** (1 / 3)), _FEW_FREQUENCIES // 2, _FEW_FREQUENCIES)
    dof = int(min(max(np.searchsorted(shares, _SLOW_SHARE) + 1, fewest), len(shares)))
    share = shares[dof - 1]
    return Dependence(max(float(share * n / dof * _peak(share)), 1), dof)


def long_run_variances(series: Floats, dofs: Floats) -> Floats:
    """Of the sums of (m, n) centred series, each from its `dofs` lowest frequencies."""
    squares = np.einsum("ij,ij->i", series, series)
    if np.isinf(dofs).all():
        return np.asarray(squares)
    power = _power(series)
    slow = np.sum(power, axis=1, where=np.arange(power.shape[1]) < dofs[:, None])
    # A difference between methods is about half white noise, which hides the peak of the rest.
    peak = _peak(slow / (squares / 2 + 1e-300))
    return np.asarray(np.maximum(squares, slow * series.shape[1] / dofs * peak))


def _peak(shares: Floats) -> Floats:
    """The power at zero over its mean in the lowest frequencies, which hold these shares.

    It undoes the estimator's bias, as recolouring does (Andrews and Monahan, Econometrica 60,
    1992). An AR(1) spectrum is near 1 / (1 + x²), so up to x it holds the share 2 atan(x) / π, and
    its mean is atan(x) / x. The cap keeps a pure trend finite.
    """
    angles = np.pi / 2 * np.clip(shares, 1e-9, 0.8)
    return np.asarray(np.tan(angles) / angles)


def _within_categories(series: Floats, sequences: Ints) -> Floats:
    """A few folders such as `day` and `night` differ, yet may hold independent images."""
    starts = np.flatnonzero(np.diff(sequences)) + 1
    if len(starts) >= _MAX_CATEGORIES:
        return series
    folders = np.split(series, starts, axis=1)
    within = np.hstack([folder - folder.mean(axis=1, keepdims=True) for folder in folders])
    fail_whole = np.vdot(within, within) <= np.vdot(series, series) / 4
    return series if fail_whole else within


def _power(series: Floats) -> Floats:
    """(k, frequencies): the squares of the cosine transform, from the slowest wave on."""
    starts, cosines = _basis(series.shape[1])
    return np.asarray((np.add.reduceat(series, starts, axis=1) @ cosines) ** 2)


@lru_cache(maxsize=16)
def _basis(n: int) -> tuple[Ints, Floats]:
    """The slowest cosines hardly change within a block, so a long series is summed in blocks."""
    edges = np.linspace(0, n, min(n, _BLOCKS) + 1).round().astype(int)
    middles = (edges[:-1] + edges[1:]) / 2
    frequencies = np.arange(1, min(n - 1, _MOST_FREQUENCIES) + 1)
    return edges[:-1], np.cos(np.outer(middles, frequencies) * np.pi / n) * math.sqrt(2 / n)
