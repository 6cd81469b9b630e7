"""Which sequences are the cameras of one rig. Equal file names alone do not say so."""

from statistics import NormalDist

import numpy as np

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.stats.design import Design

_FALSE_RIGS = 0.01
"""How often unrelated sequences may pass for a rig."""


def leaders(errors: Floats, design: Design, tau: float) -> Ints:
    """For each value, the first row of its rig at its moment. `tau` is that along a sequence.

    A sequence joins the first values of its moments if their errors agree. The sequences that do
    not, such as those of another drive, then try among themselves.
    """
    moments = design.moments * (design.parts.max() + 1) + design.parts
    found = np.arange(len(moments))
    rows = np.arange(len(moments))
    while True:
        _, firsts, inverse = np.unique(moments[rows], return_index=True, return_inverse=True)
        ahead = rows[firsts[inverse]]
        follows = rows != ahead
        rows = rows[follows]
        ahead = ahead[follows]
        if not len(rows):
            return found
        ranks = _ranks(errors[:, rows]), _ranks(errors[:, ahead])
        agree = _agree(ranks, design.sequences[rows], tau)
        if not agree.any():
            return found
        found[rows[agree]] = ahead[agree]
        rows = rows[~agree]


def _agree(ranks: tuple[Floats, Floats], sequences: Ints, tau: float) -> Bools:
    """For each value, whether its sequence's ranks correlate with those of the values ahead.

    Slow errors hold too little evidence to show that, but their steps hold more. Both are tried.
    """
    is_first = np.diff(sequences, prepend=sequences[0] - 1) != 0
    starts = np.flatnonzero(is_first)
    labels = np.cumsum(is_first) - 1
    counts = np.bincount(labels)
    least_z = -NormalDist().inv_cdf(_FALSE_RIGS / (2 * len(starts)))  # Bonferroni's correction.

    def sums(values: Floats) -> Floats:
        return np.add.reduceat(values, starts, axis=-1)

    def correlate(sizes: Floats, a: Floats, b: Floats) -> Bools:
        """Fisher's test: atanh of a correlation has the variance 1 / (size - 3)."""
        least = np.tanh(least_z / np.sqrt(np.maximum(sizes - 3, 0.2)))
        ab, aa, bb = (sums(np.einsum("ij,ij->j", x, y)) for x, y in ((a, b), (a, a), (b, b)))
        return np.asarray(ab > least * np.sqrt(aa * bb))

    agree = correlate(counts / tau, *(x - (sums(x) / counts)[:, labels] for x in ranks))
    # Steps of white noise share their ends, which makes 1.5 of them count as one.
    agree |= correlate(counts / 1.5, *(np.diff(x, prepend=0) * ~is_first for x in ranks))
    return np.asarray((agree & (counts > 2))[labels])


def _ranks(errors: Floats) -> Floats:
    return np.array([np.unique(row, return_inverse=True)[1] for row in errors], dtype=float)
