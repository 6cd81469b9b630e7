"""The median over runs, which survives a run that is lost."""

import math
from collections.abc import Sequence

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.stats.statistic import Interval
from posebench_cli.stats.variance import Variance


def interval(runs: Sequence[Interval], confidence: float, largest: float) -> Interval:
    """From each run's own interval, which says how much the images leave open."""
    values, lows, highs, effective_n = np.transpose(runs)
    value = float(np.median(values))
    low, high = _bounds(np.sort(values), confidence, is_bounded=math.isfinite(largest))
    if math.isfinite(value):
        finite = np.isfinite(values)
        low = value - math.hypot(value - low, np.median(values[finite] - lows[finite]))
        high = value + math.hypot(high - value, np.median(highs[finite] - values[finite]))
    return Interval(value, max(low, 0.0), min(high, largest), float(effective_n.mean()))


def averaged(scenes: Sequence[Interval]) -> Interval:
    """The mean of independent values. Their margins add in squares."""
    values, lows, highs, effective_n = np.transpose(scenes)
    value = float(values.mean())
    if math.isinf(value):
        return Interval(value, float(lows.mean()), value, float(effective_n.sum()))
    below = float(np.linalg.norm(values - lows)) / len(scenes)
    above = float(np.linalg.norm(highs - values)) / len(scenes)
    return Interval(value, value - below, value + above, float(effective_n.sum()))


def _bounds(ordered: Floats, confidence: float, is_bounded: bool) -> tuple[float, float]:
    """Between two order statistics (Hettmansperger and Sheather, Stat. Probab. Lett. 4, 1986)."""
    n = len(ordered)
    # The chance that the median lies between the k-th value from either end, for k from 1.
    chances = 1 - 2 * np.cumsum([math.comb(n, k) / 2**n for k in range(n)])
    k = int(np.count_nonzero(chances >= confidence))
    if not k:
        return _beyond_the_range(ordered, confidence, is_bounded)
    spare = (chances[k - 1] - confidence) / (chances[k - 1] - chances[k])
    inwards = (n - k) * spare / (k + (n - 2 * k) * spare)
    ends = [(ordered[k - 1], ordered[k]), (ordered[n - k], ordered[n - k - 1])]
    low, high = (
        outer + inwards * (inner - outer) if math.isfinite(outer + inner) else outer
        for outer, inner in ends
    )
    return float(low), float(high)


def _beyond_the_range(ordered: Floats, confidence: float, is_bounded: bool) -> tuple[float, float]:
    """Five runs cannot bound a median by their order, so their spread is taken as Gaussian.

    Errors are positive and skewed, so for them it is the spread of their logarithms.
    """
    finite = ordered[np.isfinite(ordered)]
    if len(finite) < 2:
        return 0.0, math.inf
    in_logs = not is_bounded and finite[0] > 0
    values = np.log(finite) if in_logs else finite
    of_mean = Variance.over_runs(values)
    margin = float(Variance(of_mean.value * math.pi / 2, of_mean.dof).margin(confidence))
    bounds = np.median(values) + np.array([-margin, margin])
    low, high = np.exp(bounds.clip(max=700)) if in_logs else bounds
    if len(finite) < len(ordered):
        high = math.inf
    return float(low), float(high)
