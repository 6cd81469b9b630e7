"""Which sequences are the cameras of one rig. Equal file names alone do not say so."""

from statistics import NormalDist

import numpy as np

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.stats.design import Design

_FALSE_RIGS = 0.02


def leaders(errors: Floats, design: Design, tau: float) -> Ints:
    """For each value, the first row of its rig at its moment. `tau` is that along a sequence.

    A sequence joins the first values of its moments if their errors agree. The sequences that do
    not, such as those of another drive, then try among themselves.
    """
    moments = design.moments * (design.parts.max() + 1) + design.parts
    found, rows = np.arange(len(moments)), np.arange(len(moments))
    while True:
        _, firsts, inverse = np.unique(moments[rows], return_index=True, return_inverse=True)
        follows = rows != rows[firsts[inverse]]
        rows, ahead = rows[follows], rows[firsts[inverse]][follows]
        if not len(rows):
            return found
        agree = _agree(
            _ranks(errors[:, rows]), _ranks(errors[:, ahead]), design.sequences[rows], tau
        )
        if not agree.any():
            return found
        found[rows[agree]], rows = ahead[agree], rows[~agree]


def _agree(a: Floats, b: Floats, sequences: Ints, tau: float) -> Bools:
    """Fisher's test of Spearman's correlation in each sequence, with Bonferroni's correction.

    Slow errors can agree by chance, but their steps cannot, so both are tried.
    """
    changes = np.diff(sequences, prepend=sequences[0] - 1) != 0
    starts, labels = np.flatnonzero(changes), np.cumsum(changes) - 1
    counts = np.bincount(labels)
    levels = [x - (np.add.reduceat(x, starts, axis=1) / counts)[:, labels] for x in (a, b)]
    steps = [np.diff(x, prepend=0) * ~changes for x in (a, b)]
    bound, agree = -NormalDist().inv_cdf(_FALSE_RIGS / 2 / len(starts)), []
    # Steps of white noise share their ends, which makes 1.5 of them count as one.
    for (x, y), sizes in ((levels, counts / tau), (steps, counts / 1.5)):
        xy, xx, yy = (np.bincount(labels, terms.sum(axis=0)) for terms in (x * y, x * x, y * y))
        agree.append(xy > np.sqrt(xx * yy) * np.tanh(bound / np.sqrt(np.maximum(sizes - 3, 0.2))))
    return np.asarray((np.any(agree, axis=0) & (counts > 2))[labels])


def _ranks(errors: Floats) -> Floats:
    return np.array([np.unique(row, return_inverse=True)[1] for row in errors], dtype=float)
