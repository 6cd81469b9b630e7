"""Intervals from a few draws, such as runs or scenes, each of which gives one number."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.stats import intervals
from posebench_cli.stats.design import Design
from posebench_cli.stats.linear import Linear, capped
from posebench_cli.stats.paired import Estimate
from posebench_cli.stats.sample import Sample
from posebench_cli.stats.statistic import MAX_OVER_RUNS, Interval, Statistic
from posebench_cli.stats.variance import GAUSSIAN, Variance

_LARGEST_EXPONENT = 200
"""It makes a bound count as infinite, without an overflow."""


def of_runs(statistic: Statistic, values: Floats, confidence: float) -> Estimate:
    """The mean of (runs,) finite values. One run has no interval."""
    value = float(values.mean())
    if len(values) == 1:
        return Estimate(interval=Interval.bare(value))
    bounds = _in_logarithms(value, _with_tail(Variance.over_runs(values), values), confidence)
    return Estimate(
        interval=statistic.around(value, bounds, len(values)),
        linear=Linear(runs=values, series=np.empty(0)),
    )


def of_unlike_runs(statistic: Statistic, runs: Sequence[Interval], confidence: float) -> Interval:
    """The mean of runs that each have images of their own, from each run's interval.

    The runs see much the same images, so the images' margins do not shrink with more runs.
    """
    value, _, _, effective_n = np.mean(runs, axis=0).tolist()
    values, lows, highs, _ = capped(np.transpose(runs))
    down = (values - lows).mean()
    up = (highs - values).mean()
    bounds = intervals.with_runs(values, down, up, GAUSSIAN, confidence)
    return statistic.around(value, bounds, effective_n)


def of_scenes(
    statistic: Statistic,
    *,
    runs: Floats,
    scenes: Floats,
    weights: Floats,
    images: int,
    confidence: float,
) -> Estimate:
    """The value over scenes that stand for all the scenes that could have been chosen.

    `runs` has each run's value over the scenes, and `scenes` each scene's value over the runs. The
    scenes count by `weights`, which add up to 1, and hold so many `images` in all.
    """
    value = float(runs.mean())
    series = len(scenes) * weights * (scenes - weights @ scenes)
    sample = Sample(scenes[None], Design.independent(len(scenes)))
    over_scenes = _with_tail(sample.variance(series), series)
    variance = Variance.total([over_scenes, Variance.over_runs(runs)])
    bounds: intervals.Bounds
    if math.isfinite(statistic.largest):
        down, up = intervals.bounded_margins(value, variance, images, confidence)
        # Wilson's interval never reaches the ends, so one failed scene would tell from none.
        student = variance.margin(confidence)
        bounds = value - np.maximum(down, student), value + np.maximum(up, student)
        step = 1 / images
    else:
        bounds = _in_logarithms(value, variance, confidence)
        step = 0
    return Estimate(
        interval=statistic.around(value, bounds, sample.effective_n),
        linear=Linear(runs=runs, series=series, step=step),
        sample=sample,
    )


def of_pooled_scenes(
    statistic: Statistic, *, runs: Floats, scenes: Floats, images: int, confidence: float
) -> Estimate:
    """The same for a statistic of all the scenes' errors together, from their `pseudo_values`."""
    weights = np.full(len(scenes), 1 / len(scenes))
    found = of_scenes(
        statistic, runs=runs, scenes=scenes, weights=weights, images=images, confidence=confidence
    )
    # One scene may dominate the pool, so an unseen one may move it as far as the farthest did.
    series = scenes - scenes.mean()
    step = float(np.abs(series).max()) / len(scenes)
    return replace(found, linear=Linear(runs=runs, series=series, step=step))


def pseudo_values(statistic: Statistic, scenes: Sequence[Floats]) -> Floats:
    """What each scene adds to one run's statistic of their pooled (n,) scores.

    A pooled median or RMS is no mean of the scenes' values, but it varies as the mean of these does
    (the jackknife: Tukey, Ann. Math. Stat. 29, 1958).
    """
    if statistic is MAX_OVER_RUNS:
        # The jackknife fails for a maximum. Any scene could set it alone, so each counts in full.
        return len(scenes) * np.array([scores.max() for scores in scenes])
    pooled = np.concatenate(scenes)
    owners = np.repeat(np.arange(len(scenes)), [len(scores) for scores in scenes])
    others = (pooled[None, owners != index] for index in range(len(scenes)))
    without_each = np.concatenate([statistic.of_part(scores) for scores in others])
    value = statistic.of_part(pooled[None])
    # In logarithms, like the interval, a scene that dominates counts for more.
    with np.errstate(divide="ignore", invalid="ignore"):
        in_logarithms = value * np.log(value / without_each)
    moves = np.where(np.isfinite(in_logarithms), in_logarithms, value - without_each)
    return np.asarray(value + (len(scenes) - 1) * moves)


def _with_tail(of_mean: Variance, values: Floats) -> Variance:
    """A few draws understate a heavy tail, so allow for one more like the farthest."""
    farthest = np.abs(values - values.mean()).max() / len(values)
    return Variance(of_mean.value + farthest**2, of_mean.dof)


def _in_logarithms(value: float, variance: Variance, confidence: float) -> intervals.Bounds:
    """For a few positive, skewed draws: Student's interval for the logarithm of their mean."""
    exponent = variance.margin(confidence) / (value or 1)
    factor = np.asarray(np.exp(exponent.clip(max=_LARGEST_EXPONENT)))
    return value / factor, value * factor
