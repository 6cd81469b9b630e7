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
from posebench_cli.stats.sample import Sample
from posebench_cli.stats.variance import Variance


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
    needs_runs: bool = False
    """Whether a run is one draw of it, however many images the run has."""
    failure: float | None = math.inf
    """The score of a moment without a pose. None if the scores allow for those already."""

    def values(self, scores: Floats, design: Design) -> Floats:
        """(runs,): the statistic in each part, averaged."""
        with np.errstate(over="ignore"):
            found = [self.of_part(scores[:, rows]) for rows in design.part_rows]
            return np.asarray(np.average(found, axis=0, weights=design.part_weights))

    def interval(self, scores: Floats, sample: Sample, confidence: float) -> Interval:
        """Of runs on the same images."""
        value = float(self.values(scores, sample.design).mean())
        bounds = self.bounds(self.linearise(scores, sample), sample, confidence)
        return self._around(value, bounds, sample.effective_n)

    def differences(
        self,
        scores: Sequence[Floats],
        samples: Sequence[Sample],
        pairs: Sequence[tuple[int, int]],
        confidence: float,
    ) -> list[Difference]:
        """Of each pair of indices. All the samples have the same design."""
        methods = [self.linearise(*each) for each in zip(scores, samples, strict=True)]
        values = [float(self.values(each, samples[0].design).mean()) for each in scores]
        *bounds, p_values = self.tests(methods, samples, np.array(pairs).T, confidence)
        lows, highs = linear.uncapped(np.array(bounds)).clip(-self.largest, self.largest).tolist()
        found = []
        for (a, b), low, high, p_value in zip(pairs, lows, highs, p_values.tolist(), strict=True):
            differing = _count_differing(scores[a], scores[b])
            # No paired test on k differing images can go below the chance that k coins agree.
            test = Difference(
                gap(values[a], values[b]), low, high, max(p_value, 0.5 ** (differing - 1))
            )
            found.append(_consistent(test, confidence) if differing else Difference())
        return found

    def pooled(self, runs: Sequence[Interval], confidence: float) -> Interval:
        """Of runs that each have images of their own, from each run's interval."""
        value, _, _, effective_n = np.mean(runs, axis=0).tolist()
        if self.needs_runs and len(runs) == 1:
            return Interval(value, math.nan, math.nan, math.nan)
        centre, below, above = _spread(runs, confidence)
        bounds = centre - below.margin(confidence), centre + above.margin(confidence)
        if self.needs_runs and centre > 0:
            # A few positive, skewed draws: Student's interval for the logarithm of their mean.
            factor = np.asarray(np.exp(above.margin(confidence) / centre))
            bounds = centre / factor, centre * factor
        return self._around(value, bounds, effective_n)

    def unpaired(
        self, a: Sequence[Interval], b: Sequence[Interval], confidence: float
    ) -> Difference:
        """Welch's test between two sets of such runs (Biometrika 34, 1947)."""
        centre_a, below_a, above_a = _spread(a, confidence)
        centre_b, below_b, above_b = _spread(b, confidence)
        below, above = Variance.total([below_a, above_b]), Variance.total([above_a, below_b])
        centre = centre_a - centre_b
        bounds = np.array([centre - below.margin(confidence), centre + above.margin(confidence)])
        low, high = linear.uncapped(bounds).clip(-self.largest, self.largest).tolist()
        p_value = float((below if centre > 0 else above).p_value(centre))
        value = gap(*(float(np.mean([run.value for run in runs])) for runs in (a, b)))
        return _consistent(Difference(value, low, high, p_value), confidence)

    def _around(self, value: float, bounds: intervals.Bounds, effective_n: float) -> Interval:
        low, high = linear.uncapped(np.array(bounds)).clip([0, value], [value, self.largest])
        return Interval(value, float(low), float(high), effective_n)


def gap(a: float, b: float) -> float:
    """Two infinite values are a tie."""
    return 0.0 if a == b else a - b


def _spread(runs: Sequence[Interval], confidence: float) -> tuple[Floats, Variance, Variance]:
    """The mean over the runs, and its variance downwards and upwards.

    The runs see much the same images, so the images' margins do not shrink with more runs.
    """
    values, lows, highs, _ = linear.capped(np.transpose(runs))
    z, between = Variance(np.array(1.0), math.inf).margin(confidence), Variance.over_runs(values)
    below, above = (
        Variance.total([Variance((margins.mean() / z) ** 2, math.inf), between])
        for margins in (values - lows, highs - values)
    )
    return values.mean(), below, above


def _count_differing(a: Floats, b: Floats) -> int:
    """Images on which two methods differ in any run."""
    return int(np.count_nonzero((a != b).any(axis=0))) if a.shape == b.shape else a.shape[1]


def _consistent(test: Difference, confidence: float) -> Difference:
    """The interval holds the estimate, and holds zero unless the test rejects it."""
    value, low, high, p_value = test
    p_value = min(max(p_value, 1e-300), 1.0) if value else 1.0
    if p_value > 1 - confidence:
        low, high = min(low, 0.0), max(high, 0.0)
    elif value > 0:
        low = max(low, 0.0)
    else:
        high = min(high, 0.0)
    return Difference(value, min(low, value), max(high, value), p_value)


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
    failure=0,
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
SHARE_OVER_RUNS = replace(MEAN_OVER_RUNS, largest=1, failure=None)
