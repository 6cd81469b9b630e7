"""Confidence intervals for a share, a bounded mean and a median."""

import math
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Bools, Floats
from posebench_cli.stats import dependence
from posebench_cli.stats.dependence import Dependence
from posebench_cli.stats.design import Design
from posebench_cli.stats.distributions import pooled_dof, student_bound, student_scales
from posebench_cli.stats.replicates import Resampling, quantiles_at, weighted_means

_RARE = 0.1


class Interval(NamedTuple):
    value: float
    low: float
    high: float
    effective_n: float


def share(scores: Floats, design: Design, resampling: Resampling) -> Interval:
    """The share of scores below 1: Wilson's interval on the effective sample size."""
    successes = scores < 1
    dependences = [_dependence_of_share(scores[rows], design[rows]) for rows in design.stratum_rows]
    size, dof = design.effective_size(successes, dependences)
    value, confidence = design.mean(successes), resampling.confidence
    low, high = (
        _wilson_low(value, size, dof, confidence),
        _wilson_low(1 - value, size, dof, confidence),
    )
    return Interval(value, low, 1 - high, size)


def area(scores: Floats, design: Design, resampling: Resampling) -> Interval:
    """The area under the curve of the share below t, for t from 0 to 1."""
    gains = area_gains(scores)
    interval = bounded_mean(gains, design, design.dependences(gains), (0, 1), resampling)
    return interval._replace(low=max(interval.low, 0.0), high=min(interval.high, 1.0))


def area_gains(scores: Floats) -> Floats:
    return (1 - scores).clip(0, 1)


def bounded_mean(
    values: Floats,
    design: Design,
    dependences: list[Dependence],
    extremes: tuple[float, float],
    resampling: Resampling,
) -> Interval:
    value = design.mean(values)
    size, dof = design.effective_size(values, dependences)
    low, high = resampling.bounds(weighted_means(values, design, dependences, extremes, resampling))
    stretch = student_bound(resampling.confidence, dof) / student_bound(resampling.confidence)
    low, high = value - stretch * max(value - low, 0), value + stretch * max(high - value, 0)
    return Interval(value, low, high, size)


def median(values: Floats, design: Design, resampling: Resampling) -> Interval:
    """The median of non-negative values, or the mean of the parts' medians."""
    if len(design.part_rows) > 1:
        return _mean_of_medians(values, design, resampling)
    n, (size, dof) = len(values), _size_at_median(values, design)
    value, ordered = float(np.median(values)), np.sort(values)
    if 2.0 ** (1 - n) > 1 - resampling.confidence:
        return Interval(value, 0.0, math.inf, size)  # Even the whole range would cover too rarely.
    margin = student_bound(resampling.confidence, dof) / (2 * math.sqrt(size))
    outside = max(math.floor(n * (0.5 - margin) + 0.5) - 1, 0)
    return Interval(value, float(ordered[outside]), float(ordered[-1 - outside]), size)


def in_lower_half(values: Floats) -> Bools:
    middle = np.median(values)
    return values <= middle if middle < values.max() else values < middle


def _size_at_median(values: Floats, design: Design) -> tuple[float, float]:
    lower = in_lower_half(values)
    return design.effective_size(lower, design.dependences(lower))


def _mean_of_medians(values: Floats, design: Design, resampling: Resampling) -> Interval:
    rng, count, parts = resampling.rng(), resampling.resamples, design.part_rows
    sizes = [_size_at_median(values[rows], design[rows]) for rows in parts]
    widening = student_scales(pooled_dof([(1 / n, dof) for n, dof in sizes]), count, rng)
    total = np.zeros(count)
    for rows, (size, _) in zip(parts, sizes, strict=True):
        shifts = widening * rng.standard_normal(count) / (2 * math.sqrt(size))
        total += quantiles_at(values[rows], 0.5 + shifts)
    value = float(np.mean([np.median(values[rows]) for rows in parts]))
    low, high = resampling.bounds(total / len(parts))
    size = round(len(parts) ** 2 / sum(1 / size for size, _ in sizes), 6)
    return Interval(value, min(low, value), max(high, value), size)


def _dependence_of_share(scores: Floats, design: Design) -> Dependence:
    """A few failures, or none, say little about their runs; the nearest misses say more."""
    successes = scores < 1
    own = dependence.estimate(successes, design.sequences)
    if _RARE <= successes.mean() <= 1 - _RARE:
        return own
    if own.tau > 1:
        runs = min(successes.sum(), (~successes).sum()) / own.tau
        own = Dependence(own.tau, min(own.dof, max(2 * float(runs), 3)))
    cut = quantiles_at(scores, np.array(successes.mean()).clip(_RARE, 1 - _RARE))
    return max(own, dependence.estimate(scores < cut, design.sequences))


def _wilson_low(value: float, size: float, dof: float, confidence: float) -> float:
    events = value * size
    if events < 1e-9:
        return 0.0
    bound = student_bound(confidence, dof)
    margin = bound * math.sqrt(max(events * (1 - value), 0) + bound**2 / 4)
    low = (events + bound**2 / 2 - margin) / (size + bound**2)
    if events <= 2.5:
        # Wilson's bound is too high for one or two events; Poisson's is not.
        low = min(low, ((1 - confidence) * math.gamma(events + 1)) ** (1 / events) / size)
    return max(low, 0.0)
