"""From a value and its margin to bounds that stay within what is possible."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple, TypeAlias

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.stats.statistic import Statistic

Bounds: TypeAlias = tuple[float, float]
UNSEEN_DRAWS = 2
"""So many more draws are allowed for where a few decide. In a test, that makes a handful of
disagreements count much as in McNemar's exact test."""


class Interval(NamedTuple):
    value: float
    low: float
    high: float
    effective_n: float

    @classmethod
    def bare(cls, value: float) -> "Interval":
        return cls(value, math.nan, math.nan, math.nan)


def gaussian_quantile(confidence: float) -> float:
    return NormalDist().inv_cdf((1 + confidence) / 2)


def wilson(value: float, margin: float, largest: float) -> Bounds:
    """All x within their own margin of the value, if the variance goes as x (1 - x / largest).

    For a share, that is Wilson's interval (JASA 22, 1927). For an error, which has no largest
    value, the bounds are the value over and times one factor.
    """
    room = value * (1 - value / largest)
    if room <= 0 or math.isinf(value):
        return value, value
    looseness = margin**2 / room
    root = math.sqrt(looseness * room + looseness**2 / 4)
    high = (value + looseness / 2 + root) / (1 + looseness / largest)
    # The product of the two roots gives the low one without cancellation.
    return value**2 / (1 + looseness / largest) / high, high


def bounds(
    statistic: Statistic, value: float, margin: float, size: float, worst: float, confidence: float
) -> Bounds:
    """Wilson's, but a sample of this effective size cannot rule out draws that are unlike it.

    Of an accuracy, as many may fail or be perfect as Wilson allows for an event that was never
    seen. Of an error, some may move it as far as the `worst` did.
    """
    low, high = wilson(value, margin, statistic.largest)
    if statistic.is_error:
        return low, high + UNSEEN_DRAWS * worst
    unseen = 1 / (1 + size / gaussian_quantile(confidence) ** 2)
    if_failed = value * (1 - unseen) ** statistic.images_per_score
    if_perfect = value + (1 - value) * unseen**statistic.images_per_score
    return min(low, if_failed), max(high, if_perfect)


def around_median(samples: Sequence[Floats], level_margin: float, confidence: float) -> Bounds:
    """The order statistics at the bounds of a share of one half, averaged over the samples."""
    if 2.0 ** (1 - sum(map(len, samples))) > 1 - confidence:
        return 0.0, math.inf  # Even the whole range would cover too rarely.
    ends = []
    for scores in samples:
        outside = max(math.floor(len(scores) * (0.5 - level_margin) + 0.5) - 1, 0)
        ordered = np.sort(scores)
        ends.append((ordered[outside], ordered[-1 - outside]))
    low, high = np.mean(ends, axis=0)
    return float(low), float(high)
