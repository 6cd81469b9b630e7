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
_SHIFTS = np.linspace(-0.5, 0.5, 257)
"""Of a quantile's level, from the median."""


def holm(p_values: Sequence[float]) -> Floats:
    """Adjusted p-values (Holm, Scand. J. Statist. 6, 1979). NaN is no test, and stays NaN."""
    order, adjusted = np.argsort(p_values, kind="stable"), np.empty(len(p_values))
    remaining = np.count_nonzero(~np.isnan(p_values)) - np.arange(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * remaining)
    return adjusted.clip(max=1)


def means(
    methods: Sequence[Linear], samples: Sequence[Sample], pairs: Ints, confidence: float
) -> Tests:
    gaps, variance = _gaps(methods, pairs), _variance(methods, samples, pairs)
    margins = variance.margin(confidence)
    return gaps - margins, gaps + margins, variance.p_value(gaps)


def shares(
    methods: Sequence[Linear], samples: Sequence[Sample], pairs: Ints, confidence: float
) -> Tests:
    """McNemar's exact test for single runs on independent images, and never a smaller p-value."""
    gaps, variance = _gaps(methods, pairs), _variance(methods, samples, pairs)
    weights = samples[0].design.weights
    exact = _mcnemar(weights * np.array([method.series for method in methods]), pairs)
    single = np.array([len(method.runs) == 1 for method in methods])
    independent = np.array([sample.is_independent for sample in samples])
    applies = (single & independent)[pairs].all(axis=0)
    p_values = np.where(applies, exact, np.maximum(exact, variance.p_value(gaps)))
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
    of_gaps = _variance(methods, samples, pairs)
    of_levels = Variance(of_gaps.value / slopes**2, of_gaps.dof)
    curves = np.array([method.quantiles(0.5 + _SHIFTS).mean(axis=0) for method in methods])
    infinite = np.isinf(uncapped(curves))
    found = []
    for a, b, margin in zip(*pairs, of_levels.margin(confidence), strict=True):
        gaps = np.where(infinite[a] & infinite[b, ::-1], 0, curves[a] - curves[b, ::-1])
        meeting = np.interp(0, gaps, _SHIFTS) if gaps[len(gaps) // 2] else 0
        found.append([*np.interp([-margin, margin], _SHIFTS, gaps), meeting])
    low, high, meetings = np.transpose(found)
    return low, high, of_levels.p_value(meetings)


def _mcnemar(solved: Floats, pairs: Ints) -> Floats:
    """From (methods, n) weights of the solved images (McNemar, Psychometrika 12, 1947).

    Where they are unequal, the counts are Kish's effective ones.
    """
    from scipy import special

    counts = []
    for a, b in pairs.T:
        moves = solved[a] - solved[b]
        total, lead = np.abs(moves).sum(), abs(moves.sum())
        images_per_weight = total / (moves @ moves or 1)
        counts.append(np.array([total + lead, total - lead]) / 2 * images_per_weight)
    wins, losses = np.transpose(counts)
    return np.asarray(np.minimum(2 * special.betainc(wins + 1e-300, losses + 1, 0.5), 1))


def _gaps(methods: Sequence[Linear], pairs: Ints) -> Floats:
    a, b = np.array([method.runs.mean() for method in methods])[pairs]
    return np.asarray(a - b)


def _variance(methods: Sequence[Linear], samples: Sequence[Sample], pairs: Ints) -> Variance:
    values, dofs = np.array([Variance.over_runs(method.runs) for method in methods]).T
    of_a, of_b = (Variance(values[side], dofs[side]) for side in pairs)
    series = np.array([method.series for method in methods])
    return Variance.total([_over_images(series, samples, pairs), of_a, of_b])


def _over_images(series: Floats, samples: Sequence[Sample], pairs: Ints) -> Variance:
    """Of its two methods, a pair takes the larger rigs and the fewer frequencies."""
    layouts = sorted({sample.layout for sample in samples}, key=_moments)
    chosen = np.array([layouts.index(sample.layout) for sample in samples])[pairs].min(axis=0)
    found, batch_size = np.empty(pairs.shape), max(_BATCH_VALUES // series.shape[1], 1)
    for index in np.unique(chosen):
        layout, alike = layouts[index], np.flatnonzero(chosen == index)
        dofs = {method: samples[method].dofs(layout) for method in np.unique(pairs[:, alike])}
        for start in range(0, len(alike), batch_size):
            batch = alike[start : start + batch_size]
            a, b = pairs[:, batch]
            fewest = np.minimum([dofs[method] for method in a], [dofs[method] for method in b])
            found[:, batch] = variances(series[a] - series[b], layout, fewest)
    return Variance(*found)


def _moments(layout: Layout) -> tuple[int, bytes]:
    return sum(len(stratum.starts) for stratum in layout.strata), layout.leaders
