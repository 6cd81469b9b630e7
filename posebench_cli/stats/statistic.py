"""The statistics: each one's value and interval. Scores are (runs, n), never NaN."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.stats import intervals, linear
from posebench_cli.stats.design import Design
from posebench_cli.stats.sample import Sample


class Interval(NamedTuple):
    value: float
    low: float
    high: float
    effective_n: float

    @classmethod
    def bare(cls, value: float) -> "Interval":
        return cls(value, math.nan, math.nan, math.nan)


@dataclass(frozen=True, kw_only=True)
class Statistic:
    of_part: Callable[[Floats], Floats]
    """From one part's scores to each run's value."""
    linearise: Callable[[Floats, Sample], linear.Linear]
    """From the scores to what `bounds` and the paired test take."""
    bounds: Callable[[Any, Sample, float], intervals.Bounds]
    largest: float = math.inf
    needs_runs: bool = False
    """Whether a run is one draw of it, however many images the run has."""
    failure: float | None = math.inf
    """The score of a moment without a pose. None if the scores allow for those already."""
    loss: Callable[[Floats], Floats] = np.positive
    """From scores to numbers of which the smaller is the better image."""
    pools_as_mean: bool = True
    """Of a bounded statistic: whether that of pooled scenes is a weighted mean of the scenes'."""

    def values(self, scores: Floats, design: Design) -> Floats:
        """(runs,): the statistic in each part, averaged."""
        with np.errstate(over="ignore"):
            found = [self.of_part(scores[:, rows]) for rows in design.part_rows]
            return np.asarray(np.average(found, axis=0, weights=design.part_weights))

    def interval(self, scores: Floats, sample: Sample, confidence: float) -> Interval:
        """Of runs on the same images."""
        value = float(self.values(scores, sample.design).mean())
        bounds = self.bounds(self.linearise(scores, sample), sample, confidence)
        return self.around(value, bounds, sample.effective_n)

    def around(self, value: float, bounds: intervals.Bounds, effective_n: float) -> Interval:
        """The bounds hold the value, and stay within what is possible."""
        low, high = linear.uncapped(np.array(bounds)).clip([0, value], [value, self.largest])
        return Interval(value, float(low), float(high), effective_n)


def _mean(scores: Floats) -> Floats:
    return scores.mean(axis=1)


def _gains(scores: Floats) -> Floats:
    return (1 - scores).clip(0, 1)


SHARE = Statistic(
    of_part=lambda scores: (scores < 1).mean(axis=1),
    linearise=linear.share,
    bounds=intervals.share,
    largest=1,
)
AREA = Statistic(
    of_part=lambda scores: _gains(scores).mean(axis=1),
    linearise=lambda scores, sample: linear.mean(_gains(scores), sample),
    bounds=intervals.bounded_mean,
    largest=1,
)
PAIR_MEAN = Statistic(
    of_part=_mean,
    linearise=partial(linear.mean, order=2),
    bounds=partial(intervals.bounded_mean, order=2),
    largest=1,
    failure=0,
    loss=np.negative,
)
MEDIAN = Statistic(
    of_part=partial(np.median, axis=1),
    linearise=linear.median,
    bounds=intervals.median,
)
MEAN = Statistic(
    of_part=_mean,
    linearise=partial(linear.power_mean, power=1),
    bounds=partial(intervals.power_mean, power=1),
)
RMS = Statistic(
    of_part=lambda scores: np.sqrt((scores**2).mean(axis=1)),
    linearise=partial(linear.power_mean, power=2),
    bounds=partial(intervals.power_mean, power=2),
)
RMS_OVER_RUNS = replace(RMS, needs_runs=True)
MEAN_OVER_RUNS = replace(MEAN, needs_runs=True)
MAX_OVER_RUNS = replace(MEAN_OVER_RUNS, of_part=partial(np.max, axis=1))
SHARE_OVER_RUNS = replace(
    MEAN_OVER_RUNS, largest=1, failure=None, loss=partial(np.full_like, fill_value=np.nan)
)
"""Its scores are the whole run's, and say nothing of single images."""
