"""The low and high bounds of one method's value, which is the mean over its runs."""

import math
from typing import TypeAlias

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.stats.linear import Linear, Median, Share
from posebench_cli.stats.sample import Sample
from posebench_cli.stats.variance import Variance

Bounds: TypeAlias = tuple[Floats, Floats]
_CUT_LEVELS = np.sin(np.linspace(0, np.pi / 2, 256)) ** 2


def share(method: Share, sample: Sample, confidence: float) -> Bounds:
    """Wilson's interval on the effective n. Neither bound falls as the threshold loosens."""
    scores = method.scores
    if len(scores) == 1:
        shares = [np.mean(scores[:, stratum.rows] < 1) for stratum in sample.layout.strata]
        return _of_shares(np.array([shares]), sample, confidence)
    # The runs may spread more at one threshold than at the next. So the low bound is the least
    # at this or any looser one, and the high bound the greatest at this or any tighter one.
    pooled = np.sort(scores, axis=None)
    cuts = np.unique([-1, *pooled[(_CUT_LEVELS * (len(pooled) - 1)).round().astype(int)], np.inf])
    here, ordered = (
        np.searchsorted(cuts, 1),
        [np.sort(scores[:, s.rows]) for s in sample.layout.strata],
    )

    def bounds_below(limits: Floats) -> Bounds:
        shares = [[np.searchsorted(run, limits) / len(run) for run in runs] for runs in ordered]
        return _of_shares(np.transpose(shares), sample, confidence)

    lows, highs = (
        bounds_below(np.nextafter(cuts[here - 1 :], np.inf))[0],
        bounds_below(cuts[: here + 1])[1],
    )
    return lows.min(), highs.max()


def _of_shares(shares: Floats, sample: Sample, confidence: float) -> Bounds:
    """From (..., runs, strata). The strata's margins add in squares, side by side.

    That is the method of variance estimates recovery (Zou and Donner, Stat. Med. 27, 2008).
    """
    weights = np.array([stratum.weight for stratum in sample.layout.strata])
    t, means = sample.unit_variance.quantile(confidence), shares.mean(axis=-2)
    down, up = (
        np.linalg.norm(weights * _wilson_margin(x, sample.sizes, t), axis=-1)
        for x in (means, 1 - means)
    )
    return _with_runs(shares @ weights, down, up, sample.unit_variance, confidence)


def bounded_mean(method: Linear, sample: Sample, confidence: float, order: int = 1) -> Bounds:
    """Of gains from 0 to 1, each of which `order` images earn together."""
    down, up, variance = _skewed_margins(method, sample, confidence)
    # This share of the images may be unlike any in the sample, and all fail or all be perfect
    # (the rule of three: Hanley and Lippman-Hand, JAMA 249, 1983).
    unseen, value = 1 - (1 - confidence) ** (1 / sample.effective_n), method.runs.mean()
    down, up = max(down, value * (1 - (1 - unseen) ** order)), max(up, (1 - value) * unseen**order)
    return _with_runs(method.runs, down, up, variance, confidence)


def median(method: Median, sample: Sample, confidence: float) -> Bounds:
    n = len(method.series)
    if 2.0 ** (1 - n) > 1 - confidence:
        return np.array(0.0), np.array(math.inf)  # Even the whole range would cover too rarely.
    variance = sample.shared_variance(method.scales / method.slope / 2)
    reach = float(variance.margin(confidence))
    if len(method.ordered) == 1:
        reach = 0.5 - (math.floor(n * (0.5 - reach) + 0.5) - 0.5) / n
    low, high = method.quantiles(0.5 + np.array([-reach, reach])).mean(axis=0)
    if len(method.runs) == 1:
        return low, high
    value = method.runs.mean()
    return _with_runs(method.runs, value - low, high - value, variance, confidence)


def positive_mean(method: Linear, sample: Sample, confidence: float) -> Bounds:
    """The margins are taken on a logarithmic scale, since a sample understates a heavy tail."""
    down, up, variance = _skewed_margins(method, sample, confidence)
    value = method.runs.mean()
    down, up = value * np.abs(np.expm1(np.minimum([-down, up], 40 * value) / (value or 1)))
    return _with_runs(method.runs, down, up, variance, confidence)


def over_runs(method: Linear, sample: Sample, confidence: float) -> Bounds:
    margin = Variance.over_runs(method.runs).margin(confidence) if len(method.runs) > 1 else np.nan
    return method.runs.mean() - margin, method.runs.mean() + margin


def _skewed_margins(
    method: Linear, sample: Sample, confidence: float
) -> tuple[Floats, Floats, Variance]:
    """Student's margins, with the variance that the mean would have at each bound.

    Tilting a distribution moves its variance by the third cumulant over the second, for each unit
    that it moves its mean. For gains of 0 or 1 that is nearly Wilson's interval.
    """
    variance, weights = sample.variance(method.series), sample.design.weights
    centred = method.series.copy()
    for stratum in sample.layout.strata:
        centred[stratum.rows] -= centred[stratum.rows].mean()
    squares, t = weights * centred**2, variance.quantile(confidence)
    shift = (2 * t**2 + 1) / 6 * (squares @ centred) / (squares.sum() or 1) / sample.effective_n
    reach = np.sqrt(shift**2 + t**2 * variance.value)
    return reach - shift, reach + shift, variance


def _wilson_margin(shares: Floats, sizes: Floats, t: Floats) -> Floats:
    """How far the low bound lies below each share (Wilson, JASA 22, 1927)."""
    q = t**2 / sizes
    return np.asarray(
        (q * (shares - 0.5) + np.sqrt(q * shares * (1 - shares) + q**2 / 4)) / (1 + q)
    )


def _with_runs(
    values: Floats, down: Floats, up: Floats, images: Variance, confidence: float
) -> Bounds:
    if values.shape[-1] > 1:
        t, runs = images.quantile(confidence), Variance.over_runs(values)
        down, up = (
            Variance.total([Variance((x / t) ** 2, images.dof), runs]).margin(confidence)
            for x in (down, up)
        )
    return values.mean(axis=-1) - down, values.mean(axis=-1) + up
