"""The difference between two methods, with its interval, its test and Holm's correction.

A difference moves with each draw as the one method does, less the other. So it has a variance just
as a single value has, and its test is Student's.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.stats import draws
from posebench_cli.stats.estimates import Estimate
from posebench_cli.stats.intervals import UNSEEN_DRAWS
from posebench_cli.stats.statistic import LEAST_ERROR, Statistic
from posebench_cli.stats.variance import Variance

_LEAST_P = 1e-300
_LARGEST_EXPONENT = 300


class Differences(NamedTuple):
    """(pivots, methods): the pivot's value less the method's.

    All but the value are NaN where either has no interval, and for a pivot against itself.
    """

    value: Floats
    low: Floats
    high: Floats
    p_value: Floats
    p_holm: Floats


def differences(
    statistic: Statistic,
    methods: Sequence[Estimate],
    pivots: Ints,
    confidence: float,
    *,
    pivots_are_chosen: bool,
) -> Differences:
    """Each pivot against all the methods. An interval holds zero unless `p_holm` rejects.

    `pivots_are_chosen` says that the data chose them, as it does a leader.
    """
    values, lows, highs, _ = np.array([method.interval for method in methods], float).T
    centres = np.array([method.centre for method in methods])
    gaps = _minus(values[pivots, None], values)
    tested = _minus(centres[pivots, None], centres)
    candidates = _variances(methods, pivots, tested)

    with np.errstate(invalid="ignore"):
        p_values = np.max([each.p_value(tested) for each in candidates], axis=0)
    p_values = np.where(np.sign(tested) * np.sign(gaps) > 0, p_values.clip(_LEAST_P, 1), 1)
    p_values[np.isnan(lows[pivots, None] + lows)] = np.nan
    p_values[np.arange(len(pivots)), pivots] = np.nan
    corrected = _holm(p_values, pivots_are_chosen).clip(max=1)

    level = 1 - np.maximum((1 - confidence) * p_values / corrected, 1e-12)
    with np.errstate(invalid="ignore"):
        margins = np.max([each.margin(level) for each in candidates], axis=0)
        ends = tested + np.array([-margins, margins])
    if statistic.is_error:
        known = values.copy()
        known[np.isinf(values)] = lows[np.isinf(values)]
        ends = _from_log_ratios(ends, known[pivots, None], known)
        ends[0][:, np.isinf(values)] = -np.inf
        ends[1][np.isinf(values[pivots])] = np.inf
    # No difference exceeds what its one side can reach, and each interval holds its value.
    low = np.fmin(np.fmax(ends[0], -highs), gaps)
    high = np.fmax(np.fmin(ends[1], highs[pivots, None]), gaps)
    low[np.isnan(p_values)] = high[np.isnan(p_values)] = np.nan
    return Differences(gaps, low, high, p_values, corrected)


def _variances(methods: Sequence[Estimate], pivots: Ints, gaps: Floats) -> list[Variance]:
    """As if the draws were independent, and from the slow waves. The runs add to each."""
    run_variances, run_dofs = np.array([method.of_runs for method in methods], float).T
    of_runs = [
        Variance(run_variances[pivots, None], run_dofs[pivots, None]),
        Variance(run_variances, run_dofs),
    ]
    moves = [method.moves for method in methods]
    drawn = [each for each in moves if each]
    if not drawn:
        return [Variance.total(of_runs)]
    ids = _union([each.ids for each in drawn])
    wave_ids = _union([each.wave_ids for each in drawn])
    of_draws = np.zeros((len(methods), len(ids)))
    waves = np.zeros((len(methods), len(wave_ids)))
    wave_scenes = np.zeros(len(wave_ids), int)
    counts = np.full(len(methods), len(ids))
    for index, own in enumerate(moves):
        if own:
            of_draws[index, _places(own.ids, ids)] = own.each
            waves[index, _places(own.wave_ids, wave_ids)] = own.waves
            wave_scenes[_places(own.wave_ids, wave_ids)] = own.wave_scenes
            counts[index] = len(own.ids)

    squares = np.einsum("ij,ij->i", of_draws, of_draws)
    apart = squares[pivots, None] + squares - 2 * of_draws[pivots] @ of_draws.T
    fewest = np.minimum(counts[pivots, None], counts)
    steps = np.array([method.step for method in methods])
    larger_steps = np.maximum(steps[pivots, None], steps)
    unseen = Variance(UNSEEN_DRAWS * larger_steps**2, np.inf)
    # A few draws may all differ alike by chance, so unseen ones move at least as those did.
    least = UNSEEN_DRAWS * (np.where(np.isfinite(gaps), gaps, 0) / fewest) ** 2
    candidates = [draws.of_independent(apart.clip(min=0), fewest)]
    if len(wave_ids):
        candidates.append(draws.of_waves(waves[pivots, None] - waves, wave_scenes))
    return [
        Variance.total([Variance(np.maximum(each.value, least), each.dof), unseen, *of_runs])
        for each in candidates
    ]


def _union(ids: Sequence[Ints]) -> Ints:
    first = ids[0]
    others = [each for each in ids if each is not first and not np.array_equal(each, first)]
    return np.unique(np.concatenate([first, *others])) if others else first


def _places(own: Ints, every: Ints) -> Ints | slice:
    return slice(None) if len(own) == len(every) else np.searchsorted(every, own)


def _holm(p_values: Floats, pivots_are_chosen: bool) -> Floats:
    """Adjusted along each row, perhaps above 1 (Holm, Scand. J. Statist. 6, 1979).

    Among equal methods, a leader's plainest lead is the plainest of all the pairs. So the first
    step counts those.
    """
    order = np.argsort(p_values, axis=1, kind="stable")
    rivals = np.count_nonzero(~np.isnan(p_values), axis=1)
    remaining = rivals[:, None] - np.arange(p_values.shape[1])
    if pivots_are_chosen:
        remaining[:, 0] = rivals * (rivals + 1) // 2
    steps = np.take_along_axis(p_values, order, axis=1) * remaining
    adjusted = np.empty_like(p_values)
    np.put_along_axis(adjusted, order, np.maximum.accumulate(steps, axis=1), axis=1)
    return adjusted


def _from_log_ratios(ends: Floats, a: Floats, b: Floats) -> Floats:
    """(2, ...) bounds of a - b from those of log(a / b), whichever of the two is the uncertain."""
    ratios = np.exp(ends.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT))
    with np.errstate(invalid="ignore", over="ignore"):
        if_b_moves = np.maximum(a, LEAST_ERROR) * (1 - 1 / ratios)
        if_a_moves = np.maximum(b, LEAST_ERROR) * (ratios - 1)
    return np.array([np.fmin(if_b_moves, if_a_moves)[0], np.fmax(if_b_moves, if_a_moves)[1]])


def _minus(a: Floats, b: Floats) -> Floats:
    """Two infinite values are a tie, and so are two that differ by the order of a sum."""
    with np.errstate(invalid="ignore"):
        return np.where(np.isclose(a, b, rtol=1e-12, atol=1e-15), 0.0, a - b)
