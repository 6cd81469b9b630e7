"""The difference between two methods, with its interval, its test and Holm's correction.

A difference has two margins on each side, and takes the narrower:

- The one that follows from the two intervals that are printed, by the method of variance estimates
  recovery (Zou and Donner, Stat. Med. 27, 2008). So intervals that do not overlap always differ.
- Student's, on the differences draw by draw. It finds a small lead that holds on every image.

`pairs` is (2, pairs), of indices into the methods.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.stats.design import Arrangement
from posebench_cli.stats.linear import Linear
from posebench_cli.stats.sample import Sample, variances
from posebench_cli.stats.statistic import Interval
from posebench_cli.stats.variance import GAUSSIAN, Variance

_BATCH_VALUES = 2**18
_UNSEEN_DRAWS = 2
"""The margins allow for this many more draws on which the methods disagree. So a few images cannot
decide, much as in McNemar's exact test."""
_LEAST_P = 1e-300


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimate:
    """One method's value, and how it depends on its runs and draws, which are images or scenes."""

    interval: Interval
    linear: Linear | None = None
    """None if it is no mean over the runs of the same draws."""
    sample: Sample | None = None
    """None if only the runs are drawn."""
    draws: Hashable = None
    """Equal for two methods that can be paired."""


class Differences(NamedTuple):
    """a - b, for each pair. All but the value are NaN where a method has no interval."""

    value: Floats
    low: Floats
    high: Floats
    p_value: Floats
    p_holm: Floats


def differences(
    methods: Sequence[Estimate], pairs: Ints, confidence: float, largest: float = math.inf
) -> Differences:
    """Each interval is widened by Holm's correction, so it holds zero unless `p_holm` rejects."""
    intervals = np.array([method.interval for method in methods], float)
    values, lows, highs = (intervals[pairs, column] for column in range(3))
    gaps = _minus(*values)
    student, correlations = _of_draws(methods, pairs)
    # An infinite value is at least its low bound.
    centres = np.where(np.isinf(values), lows, values)
    centre = _minus(*centres)
    down = _minus(centres, lows)
    up = _minus(highs, centres)
    z = GAUSSIAN.quantile(confidence)
    below = Variance(_recovered(down[0], up[1], correlations) / z**2, math.inf)
    above = Variance(_recovered(up[0], down[1], correlations) / z**2, math.inf)

    facing = Variance(np.where(gaps > 0, below.value, above.value), math.inf)
    with np.errstate(invalid="ignore"):
        p_values = np.fmin(facing.p_value(centre), student.p_value(centre))
        is_no_lead = (gaps == 0) | (np.sign(centre) != np.sign(gaps)) | np.isnan(p_values)
    p_values = np.where(is_no_lead, 1, p_values.clip(_LEAST_P, 1))
    p_values[np.isnan(lows).any(axis=0)] = np.nan

    corrected = _holm(p_values)
    level = 1 - (1 - confidence) * p_values / corrected
    with np.errstate(invalid="ignore"):
        low = centre - np.fmin(below.margin(level), student.margin(level))
        high = centre + np.fmin(above.margin(level), student.margin(level))
    # An infinite margin reaches all the way, even from an infinite centre.
    is_tested = ~np.isnan(p_values)
    low[is_tested & np.isnan(low)] = -np.inf
    high[is_tested & np.isnan(high)] = np.inf
    low, high = np.clip([low, high], -largest, largest)
    return Differences(gaps, low, high, p_values, corrected.clip(max=1))


def _holm(p_values: Floats) -> Floats:
    """Adjusted p-values, perhaps above 1 (Holm, Scand. J. Statist. 6, 1979). NaN stays NaN."""
    order = np.argsort(p_values, kind="stable")
    remaining = np.count_nonzero(~np.isnan(p_values)) - np.arange(len(order))
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * remaining)
    return adjusted


def _minus(a: Floats, b: Floats) -> Floats:
    """Two infinite values are a tie."""
    with np.errstate(invalid="ignore"):
        return np.where(a == b, 0.0, a - b)


def _recovered(a: Floats, b: Floats, correlations: Floats) -> Floats:
    """The squared margin of a difference, from the two margins that face each other."""
    with np.errstate(invalid="ignore", over="ignore"):
        squares = a**2 + b**2
        return np.where(np.isinf(squares), squares, squares - 2 * correlations * a * b)


def _of_draws(methods: Sequence[Estimate], pairs: Ints) -> tuple[Variance, Floats]:
    """Each difference's variance and the correlation of its two values.

    Methods that cannot be paired get an infinite variance, and count as independent.
    """
    count = pairs.shape[1]
    variance = Variance(np.full(count, np.inf), np.full(count, np.inf))
    correlations = np.zeros(count)
    by_draws: dict[Hashable, list[int]] = {}
    for index, method in enumerate(methods):
        if method.linear is not None and math.isfinite(method.interval.value):
            by_draws.setdefault(method.draws, []).append(index)
    for members in by_draws.values():
        is_within = np.isin(pairs, members).all(axis=0)
        if is_within.any():
            own_pairs = np.searchsorted(members, pairs[:, is_within])
            found, correlations[is_within] = _paired([methods[i] for i in members], own_pairs)
            variance.value[is_within] = found.value
            np.asarray(variance.dof)[is_within] = found.dof
    return variance, correlations


def _paired(methods: Sequence[Estimate], pairs: Ints) -> tuple[Variance, Floats]:
    """Draws and runs are crossed, so their variances add.

    That counts their interaction twice, and errs on the safe side (Owen, "The pigeonhole
    bootstrap", Ann. Appl. Stat. 1, 2007). With runs alone, it is Welch's test.
    """
    linears = [method.linear for method in methods if method.linear]
    samples = [method.sample for method in methods if method.sample]
    of_runs, run_dofs = np.array([Variance.over_runs(each.runs) for each in linears]).T
    terms = [Variance(of_runs[side], run_dofs[side]) for side in pairs]
    if not samples:
        return Variance.total(terms), np.zeros(pairs.shape[1])
    series = np.array([each.series for each in linears])
    steps = np.array([each.step for each in linears])
    of_draws = _over_draws(series, samples, pairs)
    # A few draws may all differ alike by chance, so an unseen one moves at least as they did.
    means = np.array([each.runs.mean() for each in linears])
    typical_steps = np.abs(means[pairs[0]] - means[pairs[1]]) / series.shape[1]
    unseen = _UNSEEN_DRAWS * np.maximum(steps[pairs].max(axis=0), typical_steps) ** 2
    terms.append(Variance(of_draws.value + unseen, of_draws.dof))
    return Variance.total(terms), _correlations(series, samples, of_runs)[pairs[0], pairs[1]]


def _correlations(series: Floats, samples: Sequence[Sample], of_runs: Floats) -> Floats:
    """(methods, methods), under 1. What varies between runs is not shared.

    The unseen draws lower it. For one or two draws it is -1, where only disjoint intervals differ.
    """
    moves = series * samples[0].design.weights
    for stratum in samples[0].design.without_rigs.strata:
        moves[:, stratum.rows] -= moves[:, stratum.rows].mean(axis=1, keepdims=True)
    count = series.shape[1]
    taus = np.array([count / sample.effective_n for sample in samples])
    covariances = moves @ moves.T
    deviations = np.sqrt(np.diag(covariances) + of_runs / taus)
    found = covariances / np.maximum(np.outer(deviations, deviations), 1e-300)
    return np.asarray((found.clip(min=0) - _UNSEEN_DRAWS / count).clip(min=-1))


def _over_draws(series: Floats, samples: Sequence[Sample], pairs: Ints) -> Variance:
    """Of its two methods, a pair takes the larger rigs and the fewer frequencies."""
    arrangements = sorted({sample.arrangement for sample in samples}, key=_fewest_moments_first)
    own_arrangements = np.array([arrangements.index(sample.arrangement) for sample in samples])
    chosen = own_arrangements[pairs].min(axis=0)
    batch_size = max(_BATCH_VALUES // series.shape[1], 1)
    found = np.empty(pairs.shape)
    for index in np.unique(chosen):
        arrangement = arrangements[index]
        alike = np.flatnonzero(chosen == index)
        dofs = {method: samples[method].dofs(arrangement) for method in np.unique(pairs[:, alike])}
        for start in range(0, len(alike), batch_size):
            batch = alike[start : start + batch_size]
            a, b = pairs[:, batch]
            fewest = np.minimum([dofs[method] for method in a], [dofs[method] for method in b])
            found[:, batch] = variances(series[a] - series[b], arrangement, fewest)
    return Variance(*found)


def _fewest_moments_first(arrangement: Arrangement) -> tuple[int, bytes]:
    return sum(len(stratum.starts) for stratum in arrangement.strata), arrangement.leaders
