"""Each statistic as a mean over the images, to first order. Scores are (runs, n)."""

import math
from dataclasses import dataclass

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.stats.sample import Sample

_HUGE = 1e60
"""Stands for infinity in arithmetic."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Linear:
    runs: Floats
    """(runs,): each run's value."""
    series: Floats
    """(n,): with other images, the mean over the runs would move as the mean of these does."""
    step: float = 0.0
    """Of a statistic that counts images: how far one image moves it."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Share(Linear):
    scores: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Median(Linear):
    ordered: list[Floats]
    """Each part's sorted scores."""
    slope: float
    """How fast the quantile rises with its level."""
    scales: Floats
    """(n,): that slope in each image's part."""

    def quantiles(self, levels: Floats) -> Floats:
        """(runs, levels), averaged over the parts."""
        return np.asarray(np.mean([_quantiles(part, levels) for part in self.ordered], axis=0))


def mean(gains: Floats, sample: Sample, order: int = 1) -> Linear:
    """An image enters a U-statistic `order` times (Hoeffding, Ann. Math. Stat. 19, 1948)."""
    return Linear(runs=gains @ sample.design.weights, series=order * gains.mean(axis=0))


def share(scores: Floats, sample: Sample) -> Share:
    passes = scores < 1
    weights = sample.design.weights
    step = float(weights @ weights)
    return Share(runs=passes @ weights, series=passes.mean(axis=0), step=step, scores=scores)


def power_mean(scores: Floats, sample: Sample, power: int) -> Linear:
    """The root of the mean power, by the delta method."""
    series = capped(scores) ** power
    values = []
    for rows in sample.design.part_rows:
        roots = series[:, rows].mean(axis=1) ** (1 / power)
        series[:, rows] /= power * roots[:, None] ** (power - 1) + 1e-300
        values.append(roots)
    return Linear(runs=np.mean(values, axis=0), series=series.mean(axis=0))


def median(scores: Floats, sample: Sample) -> Median:
    """The share above the median, times the quantiles' slope (Woodruff, JASA 47, 1952)."""
    parts = sample.design.part_rows
    weights = sample.design.weights
    scores = capped(scores)
    # The slope is taken over two standard errors of a share, to either side.
    reach = min(math.sqrt(len(parts) / sample.effective_n), 0.4)
    ordered = [np.sort(scores[:, rows]) for rows in parts]
    values = []
    series, scales = np.empty((2, scores.shape[1]))
    for rows, part in zip(parts, ordered, strict=True):
        low, middle, high = _quantiles(part, 0.5 + np.array([-reach, 0, reach])).T
        # Never zero, and huge among infinite scores.
        slopes = (high - low) / (2 * reach) + 1e-9 * high + 1 / _HUGE
        # Scores at the median lie below it, unless none lies above.
        above = (scores[:, rows] > middle[:, None]) | (scores[:, rows] == part[:, -1:])
        series[rows] = slopes @ (above - 0.5) / len(slopes)
        scales[rows] = slopes.mean()
        values.append(middle)
    slope = float(scales @ weights)
    return Median(
        runs=np.mean(values, axis=0),
        series=series,
        step=slope * float(weights @ weights),
        ordered=ordered,
        slope=slope,
        scales=scales,
    )


def capped(values: Floats) -> Floats:
    return np.minimum(values, _HUGE)


def uncapped(values: Floats) -> Floats:
    return np.where(np.abs(values) > 1e-20 * _HUGE, np.copysign(np.inf, values), values)


def _quantiles(ordered: Floats, levels: Floats) -> Floats:
    """(runs, levels). The i-th of n values stands at the level (i - 1/2) / n: Hazen's rule."""
    n = ordered.shape[1]
    places = (levels * n - 0.5).round(6).clip(0, n - 1)
    below = ordered[:, places.astype(int)]
    above = ordered[:, np.ceil(places).astype(int)]
    return np.asarray(below + places % 1 * (above - below))
