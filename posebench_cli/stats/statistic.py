"""The statistics: each one's value, interval and paired test. Scores are (runs, n), never NaN."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.stats import intervals, linear, paired
from posebench_cli.stats.design import Design
from posebench_cli.stats.paired import holm as holm
from posebench_cli.stats.resampling import Resampling
from posebench_cli.stats.sample import Sample


class Interval(NamedTuple):
    value: float
    low: float
    high: float
    effective_n: float


class Difference(NamedTuple):
    """a - b."""

    value: float = 0.0
    low: float = 0.0
    high: float = 0.0
    p_value: float = 1.0


@dataclass(frozen=True, kw_only=True)
class Statistic:
    of_part: Callable[[Floats], Floats]
    """From one part's scores to each run's value."""
    linearise: Callable[[Floats, Sample], linear.Linear]
    """From the scores to what `bounds` and `tests` take."""
    bounds: Callable[[Any, Sample, float], intervals.Bounds]
    tests: Callable[[Any, Sequence[Sample], Ints, float], paired.Tests] = paired.means
    largest: float = math.inf

    def values(self, scores: Floats, design: Design) -> Floats:
        """(runs,): the statistic in each part, averaged."""
        with np.errstate(over="ignore"):
            found = [self.of_part(scores[:, rows]) for rows in design.part_rows]
            return np.asarray(np.mean(found, axis=0))

    def interval(self, scores: Floats, sample: Sample, resampling: Resampling) -> Interval:
        value = float(self.values(scores, sample.design).mean())
        bounds = self.bounds(self.linearise(scores, sample), sample, resampling.confidence)
        low, high = linear.uncapped(np.array(bounds)).clip([0, value], [value, self.largest])
        return Interval(value, float(low), float(high), sample.effective_n)

    def differences(
        self,
        scores: Sequence[Floats],
        samples: Sequence[Sample],
        pairs: Sequence[tuple[int, int]],
        resampling: Resampling,
    ) -> list[Difference]:
        """Of each pair of indices. All the samples have the same design."""
        if not len(pairs):
            return []
        methods = [self.linearise(*each) for each in zip(scores, samples, strict=True)]
        values = [float(self.values(each, samples[0].design).mean()) for each in scores]
        tests = self.tests(methods, samples, np.array(pairs).T, resampling.confidence)
        bounds = linear.uncapped(np.transpose(tests[:2])).clip(-self.largest, self.largest)
        found, level = [], 1 - resampling.confidence
        for (a, b), (low, high), p_value in zip(
            pairs, bounds.tolist(), tests[2].tolist(), strict=True
        ):
            # Two infinite values are a tie.
            gap = 0.0 if values[a] == values[b] else values[a] - values[b]
            found.append(_consistent(gap, low, high, p_value, level, scores[a], scores[b]))
        return found


def _consistent(
    gap: float, low: float, high: float, p_value: float, level: float, a: Floats, b: Floats
) -> Difference:
    """The interval holds the estimate, and holds zero unless the test rejects it."""
    if math.isnan(p_value):
        return Difference(gap, math.nan, math.nan, math.nan)
    differing = np.count_nonzero((a != b).any(axis=0)) if a.shape == b.shape else a.shape[1]
    if not differing:
        return Difference()
    # No paired test on k differing images can go below the chance that k coins agree.
    p_value = min(max(p_value, 2.0 ** (1 - int(differing)), 1e-300), 1.0) if gap else 1.0
    if p_value > level:
        return Difference(gap, min(low, gap, 0.0), max(high, gap, 0.0), p_value)
    low, high = (max(low, 0.0), high) if gap > 0 else (low, min(high, 0.0))
    return Difference(gap, min(low, gap), max(high, gap), p_value)


def _mean(scores: Floats) -> Floats:
    return scores.mean(axis=1)


def _gains(scores: Floats) -> Floats:
    return (1 - scores).clip(0, 1)


SHARE = Statistic(
    of_part=lambda scores: (scores < 1).mean(axis=1),
    linearise=linear.share,
    bounds=intervals.share,
    tests=paired.shares,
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
)
MEDIAN = Statistic(
    of_part=partial(np.median, axis=1),
    linearise=linear.median,
    bounds=intervals.median,
    tests=paired.medians,
)
MEAN = Statistic(
    of_part=_mean,
    linearise=partial(linear.power_mean, power=1),
    bounds=intervals.positive_mean,
)
RMS = Statistic(
    of_part=lambda scores: np.sqrt((scores**2).mean(axis=1)),
    linearise=partial(linear.power_mean, power=2),
    bounds=intervals.positive_mean,
)
RMS_OVER_RUNS = replace(RMS, bounds=intervals.over_runs, tests=paired.over_runs)
