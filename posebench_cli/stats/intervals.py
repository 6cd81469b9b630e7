"""The low and high bounds of one method's value, which is the mean over its runs."""

import math
from typing import TypeAlias

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.stats.linear import Linear, Median, Share
from posebench_cli.stats.sample import Sample
from posebench_cli.stats.variance import Variance

Bounds: TypeAlias = tuple[Floats, Floats]
_GRID_LEVELS = np.sin(np.linspace(0, np.pi / 2, 256)) ** 2
"""Closest in the tails."""


def share(method: Share, sample: Sample, confidence: float) -> Bounds:
    """Wilson's interval on the effective n. Neither bound falls as the threshold loosens."""
    by_stratum = [method.scores[:, stratum.rows] for stratum in sample.arrangement.strata]
    if len(method.runs) == 1:
        shares = np.transpose([np.mean(scores < 1, axis=1) for scores in by_stratum])
        return _of_shares(shares, sample, confidence)

    # The runs may spread more at one threshold than at the next. So, on a grid of thresholds, the
    # low bound is the least from here on, and the high bound the greatest up to here.
    pooled = np.sort(method.scores, axis=None)
    places = (_GRID_LEVELS * (len(pooled) - 1)).round().astype(int)
    grid = np.unique([-1, *pooled[places], np.inf])
    here = np.searchsorted(grid, 1)
    looser = np.nextafter(grid[here - 1 :], np.inf)
    tighter = grid[: here + 1]
    limits = np.concatenate([looser, tighter])
    shares = np.transpose(
        [[np.searchsorted(run, limits) / len(run) for run in np.sort(runs)] for runs in by_stratum]
    )
    lows, highs = _of_shares(shares, sample, confidence)
    return lows[: len(looser)].min(), highs[len(looser) :].max()


def _of_shares(shares: Floats, sample: Sample, confidence: float) -> Bounds:
    """From (..., runs, strata). The strata's margins add in squares, side by side.

    That is the method of variance estimates recovery (Zou and Donner, Stat. Med. 27, 2008).
    """
    weights = np.array([stratum.weight for stratum in sample.arrangement.strata])
    t = sample.unit_variance.quantile(confidence)
    means = shares.mean(axis=-2)
    down = np.linalg.norm(weights * _wilson_margin(means, t**2 / sample.sizes), axis=-1)
    up = np.linalg.norm(weights * _wilson_margin(1 - means, t**2 / sample.sizes), axis=-1)
    return with_runs(shares @ weights, down, up, sample.unit_variance, confidence)


def bounded_mean(method: Linear, sample: Sample, confidence: float, order: int = 1) -> Bounds:
    """Of gains from 0 to 1, each of which `order` images earn together."""
    value = float(method.runs.mean().clip(0, 1))
    variance = sample.variance(method.series)
    down, up = bounded_margins(value, variance, sample.effective_n, confidence, order)
    return with_runs(method.runs, down, up, variance, confidence)


def bounded_margins(
    value: float, variance: Variance, images: float, confidence: float, order: int = 1
) -> tuple[Floats, Floats]:
    """How far a mean of gains from 0 to 1 may lie below and above this value.

    It is Wilson's interval, on the n at which a share would have the same variance (Korn and
    Graubard, Survey Methodology 24, 1998).
    """
    share = np.clip(np.array(value), 0, 1)
    looseness = variance.margin(confidence) ** 2 / (share * (1 - share) or 1)
    # This share of the images may be unlike any in the sample, and all fail or all be perfect
    # (the rule of three: Hanley and Lippman-Hand, JAMA 249, 1983).
    unseen = 1 - (1 - confidence) ** (1 / images)
    down = np.maximum(_wilson_margin(share, looseness), share * (1 - (1 - unseen) ** order))
    up = np.maximum(_wilson_margin(1 - share, looseness), (1 - share) * unseen**order)
    return down, up


def median(method: Median, sample: Sample, confidence: float) -> Bounds:
    """The quantiles at the bounds of a share of one half (Woodruff, JASA 47, 1952)."""
    n = len(method.series)
    if 2.0 ** (1 - n) > 1 - confidence:
        return np.array(0.0), np.array(math.inf)  # Even the whole range would cover too rarely.
    variance = sample.shared_variance(method.scales / method.slope / 2)
    level = 0.5 - float(variance.margin(confidence))
    if len(method.ordered) == 1:
        level = (math.floor(n * level + 0.5) - 0.5) / n  # Outwards, to an order statistic.
    low, high = method.quantiles(np.array([level, 1 - level])).mean(axis=0)
    if len(method.runs) == 1:
        return low, high
    value = method.runs.mean()
    return with_runs(method.runs, value - low, high - value, variance, confidence)


def power_mean(method: Linear, sample: Sample, confidence: float, power: int) -> Bounds:
    """Student's interval for the logarithm of the mean power.

    A sample understates a heavy tail. So the high bound allows for one more stretch like the worst
    that was seen, as the gamma interval does (Fay and Feuer, Stat. Med. 16, 1997).
    """
    value = method.runs.mean()
    variance = sample.variance(method.series)
    mean = value / power or 1
    t = variance.quantile(confidence)
    excess = sample.design.weights * method.series
    for stratum in sample.arrangement.strata:
        excess[stratum.rows] -= excess[stratum.rows].mean()
    # The worst image, times the length of a stretch.
    worst = excess.max() * variance.value / (excess @ excess or 1)
    low = np.exp(-t * np.sqrt(variance.value) / mean)
    deviation_with_worst = np.hypot(np.sqrt(variance.value), worst)
    high = (1 + worst / mean) * np.exp(t * deviation_with_worst / (mean + worst))
    down = value * (1 - low ** (1 / power))
    up = value * (high ** (1 / power) - 1)
    return with_runs(method.runs, down, up, variance, confidence)


def with_runs(
    values: Floats, down: Floats, up: Floats, images: Variance, confidence: float
) -> Bounds:
    """Around the mean of (..., runs) values. The images' margins grow by the runs' variance."""
    if values.shape[-1] > 1:
        t = images.quantile(confidence)
        runs = Variance.over_runs(values)
        down = Variance.total([Variance((down / t) ** 2, images.dof), runs]).margin(confidence)
        up = Variance.total([Variance((up / t) ** 2, images.dof), runs]).margin(confidence)
    return values.mean(axis=-1) - down, values.mean(axis=-1) + up


def _wilson_margin(shares: Floats, looseness: Floats) -> Floats:
    """How far the low bound lies below each share, for t² / n (Wilson, JASA 22, 1927)."""
    root = np.sqrt(looseness * shares * (1 - shares) + looseness**2 / 4)
    return np.asarray((looseness * (shares - 0.5) + root) / (1 + looseness))
