"""Differences between methods on the same images, and Holm's correction.

Each test is Student's, on the differences image by image. Images and runs are crossed, so their
variances add, which counts their interaction twice and errs on the safe side (Owen, "The
pigeonhole bootstrap", Ann. Appl. Stat. 1, 2007).

`pairs` is (2, pairs), of indices into the methods. A test gives its low bounds, high bounds and
p-values.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.stats.design import Layout
from posebench_cli.stats.linear import Linear, Median, uncapped
from posebench_cli.stats.sample import Sample, variances
from posebench_cli.stats.variance import Variance

Tests: TypeAlias = tuple[Floats, Floats, Floats]
_BATCH_VALUES = 2**18
_LEVELS = np.linspace(0, 1, 257)


def holm(p_values: Sequence[float]) -> Floats:
    """Adjusted p-values (Holm, Scand. J. Statist. 6, 1979). NaN is no test, and stays NaN."""
    order, adjusted = np.argsort(p_values, kind="stable"), np.empty(len(p_values))
    remaining = np.count_nonzero(~np.isnan(p_values)) - np.arange(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * remaining)
    return adjusted.clip(max=1)


def means(
    methods: Sequence[Linear], samples: Sequence[Sample], pairs: Ints, confidence: float
) -> Tests:
    return _student(_gaps(methods, pairs), _variance(methods, samples, pairs), confidence)


def over_runs(
    methods: Sequence[Linear], samples: Sequence[Sample], pairs: Ints, confidence: float
) -> Tests:
    """Welch's test, for methods that both have several runs."""
    several = np.array([len(method.runs) > 1 for method in methods])[pairs].all(axis=0)
    gaps = np.where(several, _gaps(methods, pairs), np.nan)
    return _student(gaps, _between_runs(methods, pairs), confidence)


def shares(
    methods: Sequence[Linear], samples: Sequence[Sample], pairs: Ints, confidence: float
) -> Tests:
    """McNemar's exact test where it applies, and elsewhere never a smaller p-value than it."""
    from scipy import special

    gaps, variance = _gaps(methods, pairs), _variance(methods, samples, pairs)
    weights, sums = samples[0].design.weights, []
    for a, b in pairs.T:
        moves = weights * (methods[a].series - methods[b].series)
        sums.append((np.abs(moves).sum(), moves @ moves))
    total, squares = np.array(sums).T
    # Where images weigh unequally, these are Kish's effective counts.
    fewer, more = ((total + x * np.abs(gaps)) * total / (2 * squares + 1e-300) for x in (-1, 1))
    exact = np.minimum(2 * special.betainc(more + 1e-300, fewer + 1, 0.5), 1)
    plain = np.array(
        [len(m.runs) == 1 and s.is_independent for m, s in zip(methods, samples, strict=True)]
    )
    p_values = np.where(plain[pairs].all(axis=0), exact, np.maximum(exact, variance.p_value(gaps)))
    # Half an image more that only a solves, and half for b (Agresti and Min, Stat. Med. 24, 2005).
    margins = Variance(variance.value + (weights @ weights) ** 2, variance.dof).margin(confidence)
    return gaps - margins, gaps + margins, p_values


def medians(
    methods: Sequence[Median], samples: Sequence[Sample], pairs: Ints, confidence: float
) -> Tests:
    """Both medians move along their own quantiles by the same level, in opposite directions.

    The level at which they meet is tested, so that infinite or far-off errors do no harm.
    """
    slopes = np.array([method.slope for method in methods])[pairs].sum(axis=0)
    value, dof = _variance(methods, samples, pairs)
    variance = Variance(value / slopes**2, dof)
    curves, found = [method.quantiles(_LEVELS).mean(axis=0) for method in methods], []
    for a, b, reach in zip(*pairs, variance.margin(confidence), strict=True):
        gaps = curves[a] - curves[b][::-1]
        gaps[np.isinf(uncapped(curves[a])) & np.isinf(uncapped(curves[b][::-1]))] = 0
        meeting = np.interp(0, gaps, _LEVELS) if gaps[len(gaps) // 2] else 0.5
        found.append([*np.interp([0.5 - reach, 0.5 + reach], _LEVELS, gaps), meeting - 0.5])
    low, high, shifts = np.array(found).T
    return low, high, variance.p_value(shifts)


def _student(gaps: Floats, variance: Variance, confidence: float) -> Tests:
    margins = variance.margin(confidence)
    return gaps - margins, gaps + margins, variance.p_value(gaps)


def _gaps(methods: Sequence[Linear], pairs: Ints) -> Floats:
    a, b = np.array([method.runs.mean() for method in methods])[pairs]
    return np.asarray(a - b)


def _between_runs(methods: Sequence[Linear], pairs: Ints) -> Variance:
    values, dofs = np.array([Variance.over_runs(method.runs) for method in methods]).T
    return Variance.total(Variance(values[side], dofs[side]) for side in pairs)


def _variance(methods: Sequence[Linear], samples: Sequence[Sample], pairs: Ints) -> Variance:
    series, found = np.array([method.series for method in methods]), np.empty(pairs.shape)
    layouts = sorted({sample.layout for sample in samples}, key=_coarseness)
    # A rig that either method shows counts for the pair.
    chosen = np.array([layouts.index(sample.layout) for sample in samples])[pairs].min(axis=0)
    step = max(_BATCH_VALUES // series.shape[1], 1)
    for index in np.unique(chosen):
        alike = np.flatnonzero(chosen == index)
        for batch in np.split(alike, range(step, len(alike), step)):
            a, b = sides = pairs[:, batch]
            found[:, batch] = variances(series[a] - series[b], samples, sides, layouts[index])
    return Variance.total([Variance(*found), _between_runs(methods, pairs)])


def _coarseness(layout: Layout) -> tuple[int, bytes]:
    return sum(len(stratum.starts) for stratum in layout.strata), layout.leaders
