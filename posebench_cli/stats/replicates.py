"""Replicates of a mean, at a cost that does not grow with the number of values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.settings import Settings
from posebench_cli.stats.dependence import Dependence
from posebench_cli.stats.design import Design

_BINS = 32


@dataclass(frozen=True)
class Resampling:
    confidence: float = 0.95
    resamples: int = 1000
    seed: int = 0

    @staticmethod
    def of(settings: Settings) -> "Resampling":
        return Resampling(settings.confidence, settings.resamples, settings.seed)

    def rng(self) -> np.random.Generator:
        """A fresh stream, so that no result depends on what was computed before it."""
        return np.random.default_rng(self.seed)

    def bounds(self, replicates: Floats) -> tuple[float, float]:
        tail = (1 - self.confidence) / 2
        ordered = np.sort(replicates)
        outside = max(int(tail * (len(ordered) + 1) + 1e-9) - 1, 0)
        return float(ordered[outside]), float(ordered[-1 - outside])


def weighted_means(
    values: Floats,
    design: Design,
    dependences: Sequence[Dependence],
    extremes: tuple[float, float],
    resampling: Resampling,
) -> Floats:
    """A Bayesian bootstrap in which `tau` values weigh as one.

    Half an observation at each extreme stands for the rare case that the sample missed.
    """
    rng, means = resampling.rng(), np.zeros(resampling.resamples)
    for rows, (tau, _) in zip(design.stratum_rows, dependences, strict=True):
        levels, counts = binned(values[rows])
        masses = np.append(counts / tau, [0.5 / len(dependences)] * 2)
        weights = rng.standard_gamma(masses, (resampling.resamples, len(masses)))
        share = design.weights[rows[0]] * len(rows)
        means += share * (weights @ np.append(levels, extremes)) / weights.sum(axis=1)
    return means


def binned(values: Floats) -> tuple[Floats, Ints]:
    """A few levels and their counts, which keep the mean and nearly all of the variance."""
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) <= 2 * _BINS:
        return levels, counts
    by_width = np.searchsorted(levels, np.linspace(levels[0], levels[-1], _BINS))
    starts = np.union1d(by_width, np.arange(_BINS) * len(levels) // _BINS)
    totals = np.add.reduceat(counts, starts)
    return np.add.reduceat(levels * counts, starts) / totals, totals


def quantiles_at(values: Floats, levels: Floats) -> Floats:
    """Order statistics, which unlike interpolation are safe next to infinities."""
    return np.sort(values).take(np.floor(levels.clip(0, 1) * len(values)).astype(int), mode="clip")
