"""The statistics: each one's value, and how far each image moves it.

The moves are the influence function (Hampel, JASA 69, 1974) times the image's weight. With other
images, the value would vary as their sum does. Scores are (n,), and never NaN.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats, median

LEAST_ERROR = 1e-12
"""Smaller errors are rounding, and a zero has no logarithm."""
_LARGEST_ERROR = 1e60


class Sample(NamedTuple):
    scores: Floats
    weights: Floats
    """They add up to 1."""
    span: float = 0.0
    """The share of its whole series over which a score is taken, if it is of a long stretch."""


class Influence(NamedTuple):
    moves: Floats
    """(n,), which add up to zero."""
    step: float = 0.0
    """How far one more image may move it: one more count, or one more error like the worst."""


@dataclass(frozen=True, kw_only=True)
class Statistic:
    value: Callable[[Sample], float]
    influence: Callable[[Sample, float], Influence] | None
    """From the sample and its effective n. It is None if a whole run is one draw."""
    largest: float = math.inf
    images_per_score: int = 1
    failure: float | None = math.inf
    """The score of a moment without a pose. None if the scores allow for those already."""
    loss: Callable[[Floats], Floats] = np.positive
    """From scores to numbers of which the smaller is the better image."""

    @property
    def is_error(self) -> bool:
        return math.isinf(self.largest)


def logarithm(errors: Floats | float) -> Floats:
    return np.asarray(np.log(np.maximum(errors, LEAST_ERROR)))


def with_failures_as_worst(values: Floats) -> Floats:
    """For a spread around a median, which does not depend on how bad the failures are."""
    return np.minimum(values, values.max(initial=0, where=np.isfinite(values)))


def no_loss(scores: Floats) -> Floats:
    return np.full_like(scores, np.nan)


def _mean(sample: Sample) -> float:
    # Equal weights are made ones, so that the mean of equal scores is exactly that score.
    return float(np.average(sample.scores, weights=sample.weights / sample.weights.max()))


def _of_mean(gains: Floats, weights: Floats) -> Floats:
    gains = np.minimum(gains, _LARGEST_ERROR)
    return np.asarray(weights * (gains - weights @ gains))


def _pair_influence(sample: Sample, effective_n: float) -> Influence:
    """An image enters a mean over pairs twice (Hoeffding, Ann. Math. Stat. 19, 1948)."""
    return Influence(2 * _of_mean(sample.scores, sample.weights))


def _of_errors(moves: Floats, effective_n: float) -> Influence:
    """A sample understates a heavy tail. The worst error comes again with its like neighbours."""
    return Influence(moves, float(moves.max()) * math.sqrt(max(len(moves) / effective_n, 1)))


def _mean_influence(sample: Sample, effective_n: float) -> Influence:
    """The mean absorbs what long stretches have in common, as a fit does by its leverage."""
    return _of_errors(_of_mean(sample.scores, sample.weights) / (1 - sample.span), effective_n)


def _share_influence(sample: Sample, effective_n: float) -> Influence:
    passes = (sample.scores < 1).astype(float)
    return Influence(_of_mean(passes, sample.weights), 1 / len(passes))


def _gains(sample: Sample) -> Floats:
    return (1 - sample.scores).clip(0, 1)


def _rms(sample: Sample) -> float:
    return math.sqrt(np.mean(sample.scores**2))


def _rms_influence(sample: Sample, effective_n: float) -> Influence:
    moves = _of_mean(sample.scores**2, sample.weights) / (2 * _rms(sample) or 1)
    return _of_errors(moves, effective_n)


def _median_influence(sample: Sample, effective_n: float) -> Influence:
    """The share above the median, times the quantiles' slope (Woodruff, JASA 47, 1952)."""
    # The slope is taken over two standard errors of a share, to either side.
    reach = min(effective_n**-0.5, 0.4)
    ordered = np.sort(with_failures_as_worst(sample.scores))
    levels = (np.arange(len(ordered)) + 0.5) / len(ordered)
    low, middle, high = np.interp([0.5 - reach, 0.5, 0.5 + reach], levels, ordered)
    log_slope = float(logarithm(high) - logarithm(low)) / (2 * reach)
    slope = np.clip(middle, LEAST_ERROR, _LARGEST_ERROR) * max(log_slope, LEAST_ERROR)
    # Scores at the median lie below it, unless none lies above.
    is_above = (sample.scores > middle) | (sample.scores == sample.scores.max())
    return Influence(slope * _of_mean(is_above.astype(float), sample.weights), slope / len(ordered))


SHARE = Statistic(
    value=lambda sample: np.count_nonzero(sample.scores < 1) / len(sample.scores),
    influence=_share_influence,
    largest=1,
)
AREA = Statistic(
    value=lambda sample: float(_gains(sample).mean()),
    influence=lambda sample, effective_n: Influence(_of_mean(_gains(sample), sample.weights)),
    largest=1,
)
PAIR_MEAN = Statistic(
    value=_mean,
    influence=_pair_influence,
    largest=1,
    images_per_score=2,
    failure=0,
    loss=np.negative,
)
MEDIAN = Statistic(value=lambda sample: float(median(sample.scores)), influence=_median_influence)
MEAN = Statistic(value=_mean, influence=_mean_influence)
RMS = Statistic(value=_rms, influence=_rms_influence)
RMS_OVER_RUNS = replace(RMS, influence=None)
MEAN_OVER_RUNS = replace(MEAN, influence=None)
MAX_OVER_RUNS = Statistic(value=lambda sample: float(sample.scores.max()), influence=None)
SHARE_OVER_RUNS = replace(MEAN_OVER_RUNS, largest=1, failure=None, loss=no_loss)
"""Its scores are the whole run's, and say nothing of single images."""
