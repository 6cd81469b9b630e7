import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from posebench_cli.stats import draws, paired
from posebench_cli.stats.paired import Estimate
from posebench_cli.stats.sample import Sample
from posebench_cli.stats.statistic import AREA, MEDIAN, RMS_OVER_RUNS, SHARE, Interval
from tests.simulations.intervals import (
    STATISTICS,
    between,
    design_of,
    difference_of,
    estimate_of,
    interval_of,
    rejections,
    scores,
    video,
)

error = st.floats(0, 3) | st.just(np.inf)


def all_pairs(methods):
    pairs = np.transpose(list(itertools.combinations(range(len(methods)), 2)))
    return pairs, paired.differences(methods, pairs, 0.95)


def gaussian(value):
    """An independent estimate with a standard error of 1."""
    margin = stats.norm.isf(0.025)
    return Estimate(interval=Interval(value, value - margin, value + margin, 1))


@pytest.mark.parametrize("correlation", [0.9, 0.97])
def test_equal_methods_on_video_are_rarely_called_different(correlation):
    assert rejections(1000, correlation, (0.7, 0.7), 400).max() <= 0.075


@pytest.mark.parametrize("runs", [3, 5])
def test_equal_methods_with_noisy_runs_are_rarely_called_different(runs):
    assert rejections(98, 0, (0.7, 0.7), 400, runs, run_noise=0.3).max() <= 0.065


@pytest.mark.parametrize("statistic", STATISTICS)
@pytest.mark.parametrize("images", [1, 2, 3, 4])
def test_a_few_images_cannot_decide(statistic, images):
    """Over every outcome of two equal methods that each solve an image or miss it."""
    outcomes = list(itertools.product([0.0, 2.0], repeat=images))
    p_values = [
        difference_of(statistic, np.array(a), np.array(b)).p_value
        for a, b in itertools.product(outcomes, repeat=2)
    ]
    assert np.mean(np.array(p_values) <= 0.05) <= 0.05


def test_four_wins_are_too_few_as_in_mcnemars_exact_test(rng):
    def p_value(wins, losses):
        outcomes = np.repeat([[0, 2.0], [2, 0], [0, 0], [2, 2]], [wins, losses, 50, 50], axis=0)
        return difference_of(SHARE, *rng.permutation(outcomes).T).p_value

    for wins, losses in [(4, 0), (8, 0), (8, 3), (15, 3), (7, 7)]:
        exact = stats.binomtest(wins, wins + losses).pvalue
        assert (p_value(wins, losses) <= 0.05) == (exact <= 0.05)


def test_a_real_lead_is_found():
    assert rejections(1000, 0.9, (0.7, 0.85), 100).min() >= 0.65


def test_a_small_lead_that_holds_on_every_image_gets_students_paired_test(rng):
    a = 0.9 * rng.random(200)
    b = a + rng.normal(0.002, 0.01, 200).clip(-a, 0.1)
    expected = stats.ttest_rel(1 - a, 1 - b)
    found = difference_of(AREA, a, b)
    assert found[1:3] == pytest.approx(expected.confidence_interval(), rel=1e-3)
    assert found.p_value == pytest.approx(expected.pvalue, rel=0.01)


def test_runs_without_common_images_get_welchs_test():
    a, b = np.array([1.0, 1.4, 1.1, 1.2]), np.array([1.6, 2.6, 1.9, 2.2, 2.0])
    expected = stats.ttest_ind(a, b, equal_var=False)
    found = between(*(draws.of_runs(RMS_OVER_RUNS, runs, 0.95) for runs in (a, b)))
    assert found[1:4] == pytest.approx([*expected.confidence_interval(), expected.pvalue])


def test_unpaired_shares_get_newcombes_interval():
    """56 of 70 against 48 of 80, from Newcombe, Stat. Med. 17, 1998, table II, method 10."""
    a, b = (
        Estimate(interval=Interval(k / n, *stats.binomtest(k, n).proportion_ci(0.95, "wilson"), n))
        for k, n in [(56, 70), (48, 80)]
    )
    assert between(a, b)[:3] == pytest.approx([0.2, 0.0524, 0.3339], abs=1e-4)


def test_paired_shares_get_zou_and_donners_margin_where_it_is_narrower(rng):
    a, b = rng.permutation(np.repeat([[0, 2.0], [2, 0], [0, 0], [2, 2]], [5, 1, 8, 6], axis=0)).T
    low_a = stats.binomtest(13, 20).proportion_ci(0.95, "wilson").low
    high_b = stats.binomtest(9, 20).proportion_ci(0.95, "wilson").high
    down, up = 13 / 20 - low_a, high_b - 9 / 20
    correlation = stats.pearsonr(a, b).statistic - 2 / 20
    margin = np.sqrt(down**2 + up**2 - 2 * correlation * down * up)
    assert difference_of(SHARE, a, b).low == pytest.approx(0.2 - margin)


@pytest.mark.parametrize("statistic", STATISTICS)
def test_on_short_videos_intervals_that_do_not_overlap_always_differ(statistic, rng):
    p_values = []
    for _ in range(150):
        a, b = scores(video(rng, (2, 100), 0.95), [[0.9], [0.2]])
        first, second = interval_of(statistic, a), interval_of(statistic, b)
        if first.low > second.high or second.low > first.high:
            p_values.append(difference_of(statistic, a, b).p_value)
    assert len(p_values) > 20
    assert max(p_values) < 0.05


@given(st.lists(st.tuples(error, error), min_size=1, max_size=30), st.sampled_from(STATISTICS))
def test_a_difference_is_consistent(pairs, statistic):
    a, b = np.array(pairs).T
    found, reverse = difference_of(statistic, a, b), difference_of(statistic, b, a)
    assert found.low <= found.value <= found.high
    assert 0 < found.p_value <= 1
    assert (found.p_value > 0.05) == (found.low <= 0 <= found.high)
    assert (reverse.value, reverse.p_value) == pytest.approx((-found.value, found.p_value))
    assert difference_of(statistic, a, a).p_value == 1
    first, second = interval_of(statistic, a), interval_of(statistic, b)
    if first.low > second.high or second.low > first.high:
        assert found.p_value < 0.05


@given(st.integers(0, 10**6), st.integers(3, 6), st.sampled_from(STATISTICS))
def test_an_interval_holds_zero_unless_holms_test_rejects(seed, count, statistic):
    rng = np.random.default_rng(seed)
    errors = scores(video(rng, (count, 1, 60), 0.5), rng.uniform(0.3, 0.8, (count, 1, 1)))
    _, found = all_pairs([estimate_of(statistic, x, Sample(x, design_of(60))) for x in errors])
    assert ((found.p_holm > 0.05) == ((found.low <= 0) & (found.high >= 0))).all()


def test_holm_counts_only_the_pairs_that_have_a_test():
    p_values = [0.01, 0.04, 0.03, 0.005, 0.9]
    rivals = [gaussian(np.sqrt(2) * stats.norm.isf(p / 2)) for p in p_values]
    methods = [gaussian(0), *rivals, Estimate(interval=Interval.bare(1))]
    found = paired.differences(methods, np.array([[0] * 6, range(1, 7)]), 0.95)
    assert found.p_value == pytest.approx([*p_values, np.nan], nan_ok=True)
    assert found.p_holm == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9, np.nan], nan_ok=True)
    assert np.isnan([found.low[-1], found.high[-1]]).all()


def test_methods_on_other_images_are_not_paired(rng):
    a = 1 + rng.random((1, 50))
    first, second = (estimate_of(MEDIAN, x, Sample(x, design_of(50))) for x in (a, a + 0.1))
    elsewhere = Estimate(**vars(second) | {"draws": "others"})
    independent = between(Estimate(interval=first.interval), Estimate(interval=second.interval))
    assert between(first, elsewhere) == independent
    assert between(first, second).p_value < independent.p_value
