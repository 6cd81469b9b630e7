"""How many neighbouring values amount to one independent value."""

import math
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Bools, Floats, Ints

# Standard errors by which correlation must stand out: at lag one, and in each later band.
_FIRST_GATE, _LATER_GATE = 2.0, 3.3
_MAX_CATEGORIES = 5


class Dependence(NamedTuple):
    tau: float = 1.0
    """The autocorrelation time: the variance of the mean, over that for independent values."""
    dof: float = math.inf
    """Degrees of freedom of that estimate."""


def estimate(values: Floats | Bools, sequences: Ints) -> Dependence:
    """`values` are in order; a run of equal `sequences` is one sequence."""
    n = len(values)
    centred = values - values.mean()
    if n < 4 or centred @ centred < 1e-24 * n:
        return Dependence()
    products, pairs = _lagged_sums(centred, sequences)
    reach = _significant_reach(products, pairs)
    if not reach or _are_categories(centred, sequences):
        return Dependence()
    window_pairs = 2 * np.cumsum(pairs) - n
    # Go on while the correlation of two successive lags stays positive (Geyer's rule).
    beyond = np.append(products[reach + 1 :], [0, 0])
    reach += int(np.argmax(beyond[:-1] + beyond[1:] <= 0))
    reach = min(reach, int(np.searchsorted(window_pairs, n * n / 2, side="right")) - 1)
    # Centring on the sample's mean takes this share out of the sum.
    share = window_pairs[reach] / n**2
    tau = (2 * products[: reach + 1].sum() / n - 1) / (1 - share)
    return Dependence(min(float(tau), n), float(1 / share)) if tau > 1 else Dependence()


def _are_categories(centred: Floats, sequences: Ints) -> bool:
    """A few folders such as `day` and `night` differ, yet hold independent images."""
    labels = np.cumsum(np.diff(sequences, prepend=sequences[0]) != 0)
    if not 0 < labels[-1] < _MAX_CATEGORIES:
        return False
    within = centred - (np.bincount(labels, centred) / np.bincount(labels))[labels]
    squares = within @ within
    # Sequences that fail whole are no categories, and nor is video, which shows at lag one.
    if squares < 0.25 * (centred @ centred) or within[1:] @ within[:-1] > 0.3 * squares:
        return False
    return not _significant_reach(*_lagged_sums(within, sequences))


def _lagged_sums(values: Floats, sequences: Ints) -> tuple[Floats, Floats]:
    """For each lag, the sum of standardised products within sequences, and its number of terms."""
    values = values / values.std()
    starts = np.flatnonzero(np.diff(sequences, prepend=sequences[0] - 1))
    lengths = np.diff(starts, append=len(values))
    products = np.zeros(lengths.max())
    # Sequences of like length share one batched transform.
    widths = 1 << np.ceil(np.log2(lengths)).astype(int)
    for width in set(widths.tolist()):
        alike, steps = widths == width, np.arange(width)
        padded = values.take(starts[alike, None] + steps, mode="clip")
        padded *= steps < lengths[alike, None]
        power = (np.abs(np.fft.rfft(padded, 2 * width)) ** 2).sum(axis=0)
        lags = min(width, len(products))
        products[:lags] += np.fft.irfft(power)[:lags]
    longer = np.cumsum(np.bincount(lengths)[:0:-1])
    return products, np.cumsum(longer, dtype=float)[::-1]


def _significant_reach(products: Floats, pairs: Floats) -> int:
    """The end of the last band of lags (1, 2, 3-4, 5-8, ...) that chance does not explain."""
    n, reach, tau, start = pairs[0], 0, 1.0, 1
    while start < len(products):
        stop = min(max(2 * start - 1, 2), len(products))
        terms = pairs[start:stop].sum()
        excess = products[start:stop].sum() + terms / n
        if excess > (_LATER_GATE if start > 1 else _FIRST_GATE) * tau * math.sqrt(terms):
            reach, tau = stop - 1, max(2 * products[:stop].sum() / n - 1, 1)
        start = stop
    return reach
