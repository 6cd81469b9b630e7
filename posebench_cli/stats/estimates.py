"""One method's value with its interval, where images, runs or scenes are what is drawn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.stats import intervals
from posebench_cli.stats.draws import Draws, Moves
from posebench_cli.stats.intervals import Bounds, Interval
from posebench_cli.stats.statistic import (
    LEAST_ERROR,
    MEDIAN,
    SHARE,
    Sample,
    Statistic,
    logarithm,
    with_failures_as_worst,
)
from posebench_cli.stats.variance import NO_VARIANCE, Variance

_RARE_SHARE = 1 / 20


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimate:
    """Beside the interval, what a test needs. For an error, all of that is in logarithms."""

    interval: Interval
    centre: float = math.nan
    of_runs: Variance = NO_VARIANCE
    moves: Moves | None = None
    """None if only the runs are drawn."""
    step: float = 0.0


class Runs(NamedTuple):
    value: float
    values: Floats
    """(runs,). Only a median over them may have infinite ones beside a finite value."""
    is_median: bool = False


class Scenes(NamedTuple):
    ids: Ints
    weights: Floats
    """They add up to 1."""
    values: Floats
    """(scenes,), all finite."""
    by_run: Floats
    """(scenes, runs)."""


class Part(NamedTuple):
    """The value is a mean over these: each run's, and in `mean` each scene's."""

    sample: Sample
    images: Ints
    """Where its scores lie among the images of the draws. Several may lie at one."""


def effective_n(
    statistic: Statistic, value: float, parts: Sequence[Part], draws: Draws, only_counts: bool
) -> float:
    """How many independent images would tell as much, by the ranks of the scores.

    A share goes by its passes and failures, unless they are too few to show their dependence.
    `only_counts` forbids that way out, since a secret score must follow from the counts alone.
    """
    is_counted = statistic is SHARE and (only_counts or min(value, 1 - value) >= _RARE_SHARE)
    moves = []
    for scores, weights, _ in (part.sample for part in parts):
        ranks = (scores < 1).astype(float) if is_counted else _ranks(scores)
        moves.append(weights * (ranks - weights @ ranks))
    of_images = _at_images(parts, moves)
    waves = draws.moves(of_images).waves
    images_per_draw = max(float(waves @ waves) / (float(of_images @ of_images) + LEAST_ERROR**2), 1)
    weights = _at_images(parts, [part.sample.weights for part in parts])
    return round(max(1 / float(weights @ weights) / images_per_draw, 1), 6)


def over_images(
    statistic: Statistic,
    runs: Runs,
    parts: Sequence[Part],
    draws: Draws,
    *,
    size: float,
    confidence: float,
) -> Estimate:
    """`size` is the effective n. The runs see the same images, so the two variances add."""
    assert statistic.influence is not None
    size_of_part = max(size * len(runs.values) / len(parts), 1)
    influences = [statistic.influence(part.sample, size_of_part) for part in parts]
    moves = draws.moves(_at_images(parts, [each.moves for each in influences]))
    steps = [each.step for each in influences]
    if_independent = moves.if_independent()
    if statistic is SHARE:
        # A share's variance follows from its value, and so is no estimate.
        if_independent = Variance(float(moves.each @ moves.each), math.inf)
    of_images = [if_independent, moves.long_run()]
    step = float(np.mean(steps)) * len(runs.values) / len(parts)
    margin = _widest(of_images, _of_runs(statistic, runs), confidence)
    if statistic is MEDIAN:
        scores = [part.sample.scores for part in parts]
        slope = np.mean([each * len(own) for each, own in zip(steps, scores, strict=True)])
        own_margin = _widest(of_images, NO_VARIANCE, confidence)
        bounds = intervals.around_median(scores, own_margin / slope, confidence)
        bounds = _widened(runs.value, bounds, math.sqrt(max(margin**2 - own_margin**2, 0)))
    else:
        bounds = intervals.bounds(statistic, runs.value, margin, size, step, confidence)
    estimate = _estimate(statistic, runs, bounds, size, confidence)
    scale = 1 / max(runs.value, LEAST_ERROR) if statistic.is_error else 1
    return replace(estimate, moves=moves.scaled(scale), step=step * scale)


def over_runs(statistic: Statistic, runs: Runs, confidence: float) -> Estimate:
    """Where a whole run is one draw. A single run has no interval."""
    if len(runs.values) == 1 or np.isinf(runs.values).all():
        return Estimate(interval=Interval.bare(runs.value))
    margin = float(_of_runs(statistic, runs).margin(confidence))
    count = len(runs.values)
    worst = 0 if runs.is_median else float(runs.values.max() - runs.value) / count
    bounds = intervals.bounds(statistic, runs.value, margin, count, worst, confidence)
    return _estimate(statistic, runs, bounds, count, confidence)


def over_scenes(statistic: Statistic, runs: Runs, scenes: Scenes, confidence: float) -> Estimate:
    """Where each scene is one independent draw."""
    ids, weights, values, by_run = scenes
    # A median over runs has absorbed the lost ones in each scene's value.
    sound = runs.values[np.isfinite(runs.values)]
    runs = runs._replace(values=sound if len(sound) else np.array([runs.value]))
    draws = Draws.independent(ids)
    mean = float(weights @ values)
    # A pooled error is no mean of the scenes' errors, but it varies by a like share of itself.
    scale = runs.value / max(mean, LEAST_ERROR) if statistic.is_error else 1
    moves = draws.moves(scale * weights * (values - mean))
    margin = _widest([moves.if_independent()], _of_runs(statistic, runs), confidence)
    of_wholes = replace(statistic, images_per_score=1)
    worst = float(moves.each.max())
    bounds = intervals.bounds(of_wholes, runs.value, margin, len(values), worst, confidence)
    estimate = _estimate(statistic, runs, bounds, len(values), confidence)

    tested = _as_tested(statistic, np.array(list(map(with_failures_as_worst, by_run))))
    of_scenes = tested.mean(axis=1)
    centre = float(weights @ of_scenes)
    return replace(
        estimate,
        centre=centre,
        moves=draws.moves(weights * (of_scenes - centre)),
        of_runs=Variance.of_mean(weights @ tested),
    )


def _estimate(
    statistic: Statistic, runs: Runs, bounds: Bounds, size: float, confidence: float
) -> Estimate:
    value = runs.value
    low, high = bounds
    if runs.is_median and np.isinf(runs.values).any():
        # Only the runs' order tells whether the median of other runs might be a failure.
        level_margin = intervals.gaussian_quantile(confidence) / math.sqrt(4 * len(runs.values))
        least, most = intervals.around_median([runs.values], level_margin, confidence)
        low = min(low, least) if math.isinf(value) else low
        high = most if math.isinf(most) else high
    interval = Interval(value, min(low, value), max(min(high, statistic.largest), value), size)
    if math.isinf(value):
        # All that is known of it is that it lies above its low bound.
        return Estimate(interval=interval, centre=float(logarithm(low)))
    values = runs.values if np.isfinite(runs.values).any() else np.array([value])
    centre = float(_as_tested(statistic, with_failures_as_worst(values)).mean())
    return Estimate(interval=interval, centre=centre, of_runs=_spread(statistic, values))


def _of_runs(statistic: Statistic, runs: Runs) -> Variance:
    """What other runs would add to the variance of the value."""
    if math.isinf(runs.value):
        return NO_VARIANCE
    if not runs.is_median:
        return Variance.of_mean(runs.values)
    of_mean = _spread(statistic, runs.values)
    scale = runs.value if statistic.is_error else 1
    # The median of Gaussian values has this many times the variance of their mean.
    return Variance(math.pi / 2 * of_mean.value * scale**2, of_mean.dof)


def _spread(statistic: Statistic, values: Floats) -> Variance:
    """Of the mean of the runs that did not fail, on the scale of the tests."""
    finite = values[np.isfinite(values)]
    return Variance.of_mean(_as_tested(statistic, finite)) if len(finite) else NO_VARIANCE


def _widest(candidates: Sequence[Variance], of_runs: Variance, confidence: float) -> float:
    """The margin is never less than that of independent draws."""
    if of_runs.value:
        candidates = [Variance.total([each, of_runs]) for each in candidates]
    return max(float(each.margin(confidence)) for each in candidates)


def _widened(value: float, bounds: Bounds, margin: float) -> Bounds:
    """An error's bounds, with an independent margin added in squares."""
    if not margin or math.isinf(value):
        return bounds
    low, high = intervals.wilson(value, margin, math.inf)
    down = math.hypot(value - bounds[0], value - low)
    up = math.hypot(bounds[1] - value, high - value)
    return max(value - down, 0), value + up


def _as_tested(statistic: Statistic, values: Floats) -> Floats:
    """In logarithms, one bad run or scene does not hide a loss in all the others."""
    return logarithm(values) if statistic.is_error else values


def _at_images(parts: Sequence[Part], values: Sequence[Floats]) -> Floats:
    """(images,): the mean over the parts of what each has for its scores."""
    images = np.concatenate([part.images for part in parts])
    return np.bincount(images, np.concatenate(values)) / len(parts)


def _ranks(scores: Floats) -> Floats:
    """From 0 to 1. Equal scores share theirs."""
    order = scores.argsort()
    ordered = scores[order]
    edges = np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]).nonzero()[0]
    starts = edges[:-1]
    ends = edges[1:]
    middles = np.empty(len(scores))
    middles[order] = ((starts + ends) / 2).repeat(ends - starts)
    return middles / len(scores)
