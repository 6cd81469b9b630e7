import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import fft, stats

from posebench_cli.stats import paired
from posebench_cli.stats.estimates import Estimate
from posebench_cli.stats.intervals import Interval
from posebench_cli.stats.statistic import AREA, MEDIAN, SHARE
from posebench_cli.stats.variance import Variance
from tests.simulations import images
from tests.simulations.estimates import between, design, difference_of, estimate_of
from tests.simulations.processes import ar, video

STATISTICS = SHARE, AREA, MEDIAN
error = st.floats(0, 3) | st.just(np.inf)


def gaussian(value):
    """An independent estimate with a standard error of a hundredth."""
    interval = Interval(value, value - 0.02, value + 0.02, 1)
    return Estimate(interval=interval, centre=value, of_runs=Variance(1e-4, np.inf))


def holm(p_values, pivots_are_chosen):
    rivals = [gaussian(0.5 + np.sqrt(2e-4) * stats.norm.isf(p / 2)) for p in p_values]
    methods = [gaussian(0.5), *rivals, Estimate(interval=Interval.bare(1))]
    found = paired.differences(
        AREA, methods, np.array([0]), 0.95, pivots_are_chosen=pivots_are_chosen
    )
    assert found.p_value[0] == pytest.approx([np.nan, *p_values, np.nan], nan_ok=True)
    assert np.isnan([found.low[0, -1], found.high[0, -1]]).all()
    return found.p_holm[0, 1:-1]


def test_holm_counts_only_the_pivots_comparisons_that_have_a_test():
    found = holm([0.01, 0.04, 0.03, 0.005, 0.9], pivots_are_chosen=False)
    assert found == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


def test_a_leaders_first_step_counts_all_the_pairs():
    assert holm([0.02, 1e-5, 0.011], True) == pytest.approx([0.022, 6e-5, 0.022])
    assert holm([0.02, 0.01, 0.011], True) == pytest.approx([0.06] * 3)


def test_the_best_of_five_equal_methods_seldom_beats_another():
    assert images.false_leads(SHARE, ar(0.9), 100) <= 0.08


def test_on_video_the_test_is_students_on_five_cosines(rng):
    a, b = stats.norm.cdf(video(rng, (2, 1000), 0.9))
    variance = np.mean(fft.dct(b - a, norm="ortho")[1:6] ** 2) / 1000
    gap = (b - a).mean()
    expected = [*stats.t.interval(0.95, 5, gap, np.sqrt(variance))]
    expected.append(2 * stats.t.sf(abs(gap) / np.sqrt(variance), 5))
    assert difference_of(AREA, a, b)[1:4] == pytest.approx(expected)


def test_a_small_lead_that_holds_on_every_photo_gets_students_paired_test(rng):
    a = 0.9 * rng.random(12)
    b = a + rng.normal(0.005, 0.01, 12).clip(-a, 0.1)
    expected = stats.ttest_rel(1 - a, 1 - b)
    found = difference_of(AREA, a, b, design(12, independent=True))
    assert found[1:4] == pytest.approx([*expected.confidence_interval(), expected.pvalue])


@pytest.mark.parametrize("statistic", STATISTICS)
@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_a_few_images_cannot_decide(statistic, count):
    """Over every outcome of two equal methods that each solve an image or miss it."""
    outcomes = itertools.product([0.0, 2.0], repeat=count)
    estimates = [estimate_of(statistic, np.array(each)) for each in outcomes]
    p_values = [
        between(statistic, *pair).p_value for pair in itertools.product(estimates, repeat=2)
    ]
    assert np.mean(np.array(p_values) <= 0.05) <= 0.05


@pytest.mark.parametrize(("wins", "losses"), [(4, 0), (5, 0), (8, 0), (8, 3), (15, 3), (7, 7)])
def test_a_few_wins_count_as_in_mcnemars_exact_test(wins, losses):
    outcomes = np.repeat([[0, 2.0], [2, 0], [0, 0], [2, 2]], [wins, losses, 50, 50], axis=0)
    found = difference_of(SHARE, *outcomes.T, design(len(outcomes), independent=True))
    assert (found.p_value <= 0.05) == (stats.binomtest(wins, wins + losses).pvalue <= 0.05)


@pytest.mark.parametrize("statistic", STATISTICS)
def test_a_real_lead_is_found(statistic):
    assert images.trial(statistic, ar(0.9), 30, accuracies=(0.7, 0.9)).rejects >= 0.7


def test_equal_methods_with_noisy_runs_are_rarely_called_different():
    found = images.trial(AREA, ar(0), 60, laid_out=design(98), runs=3, run_noise=0.6)
    assert found.rejects <= 0.1


@pytest.mark.parametrize("statistic", STATISTICS)
def test_on_short_videos_intervals_that_do_not_overlap_differ(statistic, rng):
    p_values = []
    for _ in range(100):
        pair = images.scores(video(rng, (2, 100), 0.9), [[0.9], [0.1]])
        a, b = (estimate_of(statistic, each) for each in pair)
        if a.interval.low > b.interval.high or b.interval.low > a.interval.high:
            p_values.append(between(statistic, a, b).p_value)
    assert len(p_values) > 20
    assert np.mean(np.array(p_values) > 0.05) <= 0.02


@given(st.lists(st.tuples(error, error), min_size=1, max_size=30), st.sampled_from(STATISTICS))
def test_a_difference_is_consistent(pairs, statistic):
    a, b = (estimate_of(statistic, each) for each in np.array(pairs).T)
    found = between(statistic, a, b)
    reverse = between(statistic, b, a)
    assert (reverse.value, reverse.p_value) == pytest.approx(
        (-found.value, found.p_value), nan_ok=True
    )
    if not np.isnan(found.p_value):
        assert found.low <= found.value <= found.high
        assert 0 < found.p_value <= 1
        assert (found.p_value > 0.05) == (found.low <= 0 <= found.high)
        assert between(statistic, a, a).p_value == 1


@given(st.integers(0, 10**6), st.integers(3, 6), st.sampled_from(STATISTICS))
def test_an_interval_holds_zero_unless_holms_test_rejects(seed, count, statistic):
    rng = np.random.default_rng(seed)
    errors = images.scores(video(rng, (count, 60), 0.5), rng.uniform(0.1, 0.9, (count, 1)))
    methods = [estimate_of(statistic, each) for each in errors]
    found = paired.differences(statistic, methods, np.arange(count), 0.95, pivots_are_chosen=True)
    assert ((found.p_holm > 0.05) == ((found.low <= 0) & (found.high >= 0))).all()


def test_the_method_with_fewer_images_sets_the_degrees_of_freedom():
    few = np.array([0.2, 0.7, 0.3, 0.9, 0.6])
    errors = np.full(40, 0.25), np.pad(few, (0, 35), constant_values=np.nan)
    found = difference_of(AREA, *errors, design(40, independent=True))
    assert found.p_value == pytest.approx(stats.ttest_1samp(few, 0.25).pvalue)


def test_four_perfect_images_prove_no_more_than_in_fishers_exact_test():
    many = 2.0 * (np.arange(200) % 5 < 2)
    few = np.pad(np.zeros(4), (0, 196), constant_values=np.nan)
    found = difference_of(SHARE, many, few, design(200, independent=True))
    assert found.p_value >= stats.fisher_exact([[120, 80], [4, 0]]).pvalue
