"""Differences between two methods on the same images, and Holm's correction."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.stats import intervals
from posebench_cli.stats.design import Design
from posebench_cli.stats.distributions import pooled_dof, student_scales
from posebench_cli.stats.replicates import Resampling, binned, quantiles_at


class Difference(NamedTuple):
    """a - b. Ties count in the p-value."""

    value: float = 0.0
    low: float = 0.0
    high: float = 0.0
    p_value: float = 1.0


def shares(a: Floats, b: Floats, design: Design, resampling: Resampling) -> Difference:
    return _means((a < 1).astype(float) - (b < 1), design, resampling)


def areas(a: Floats, b: Floats, design: Design, resampling: Resampling) -> Difference:
    return _means(intervals.area_gains(a) - intervals.area_gains(b), design, resampling)


def medians(a: Floats, b: Floats, design: Design, resampling: Resampling) -> Difference:
    """Both medians move along their own values, by shifts as correlated as their halves are."""
    rng, count = resampling.rng(), resampling.resamples
    lower = np.empty((2, len(a)))
    for rows in design.part_rows:
        lower[:, rows] = intervals.in_lower_half(a[rows]), intervals.in_lower_half(b[rows])
    together = _shifts_of_means(lower[0] + lower[1], design, count, rng) / 2
    apart = _shifts_of_means(lower[0] - lower[1], design, count, rng) / 2
    a_total, b_total = np.zeros((2, count + 1))
    for rows, level, gap in zip(design.part_rows, 0.5 + together, apart, strict=True):
        a_total += np.append(np.median(a[rows]), quantiles_at(a[rows], level + gap))
        b_total += np.append(np.median(b[rows]), quantiles_at(b[rows], level - gap))
    # Two infinite medians are a tie.
    gaps = np.subtract(a_total, b_total, out=np.zeros(count + 1), where=a_total != b_total)
    gaps /= len(design.part_rows)
    p_value = 2 * (int(min(np.sum(gaps[1:] <= 0), np.sum(gaps[1:] >= 0))) + 1) / (count + 1)
    # No paired test on k differing images can go below the chance that k coins agree.
    p_value = min(max(p_value, 2.0 ** (1 - int(np.sum(a != b)))), 1.0)
    return _consistent(float(gaps[0]), *resampling.bounds(gaps[1:]), p_value, resampling)


def holm(p_values: Sequence[float]) -> Floats:
    """Adjusted p-values: those below a level are significant at it, as a family."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def _means(gaps: Floats, design: Design, resampling: Resampling) -> Difference:
    """If the methods are equally good, swapping them on any image changes nothing."""
    dependences, widest = design.dependences(gaps), float(np.abs(gaps).max()) or 1.0
    value, low, high, _ = intervals.bounded_mean(
        gaps, design, dependences, (-widest, widest), resampling
    )
    rng, count = resampling.rng(), resampling.resamples
    swapped = np.zeros(count)
    for rows, (tau, _) in zip(design.stratum_rows, dependences, strict=True):
        sizes, counts = binned(np.abs(gaps[rows]))
        signs = 2 * rng.binomial(counts, 0.5, (count, len(counts))) - counts
        swapped += design.weights[rows[0]] * math.sqrt(tau) * (signs @ sizes)
    swapped *= student_scales(design.effective_size(gaps, dependences)[1], count, rng)
    as_large = np.sum(np.abs(swapped) >= abs(value) - 1e-12)
    p_value = float(as_large + 1) / (count + 1)
    return _consistent(value, max(low, -1.0), min(high, 1.0), p_value, resampling)


def _shifts_of_means(
    values: Floats, design: Design, count: int, rng: np.random.Generator
) -> Floats:
    """(parts, count): how far each part's mean may lie from its expectation."""
    terms = []
    for rows in design.part_rows:
        part, layout = values[rows], design[rows]
        size, dof = layout.effective_size(part, layout.dependences(part))
        # One image more of variance, since equal halves in the sample do not prove equal halves.
        terms.append(((part.var() + 1 / len(part)) / size, dof))
    draws = rng.standard_normal((len(terms), count)) * student_scales(pooled_dof(terms), count, rng)
    return np.sqrt(np.array(terms)[:, :1]) * draws


def _consistent(
    value: float, low: float, high: float, p_value: float, resampling: Resampling
) -> Difference:
    """The interval holds the estimate, and holds zero whenever the test cannot reject it."""
    held = (value, 0.0) if p_value > 1 - resampling.confidence else (value,)
    return Difference(value, min(low, *held), max(high, *held), p_value)
