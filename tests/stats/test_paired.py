import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from posebench_cli.stats.paired import holm
from posebench_cli.stats.statistic import AREA, RMS_OVER_RUNS, SHARE, Interval
from tests.simulations.intervals import STATISTICS, difference_of, rejections

error = st.floats(0, 3) | st.just(np.inf)


@pytest.mark.parametrize("correlation", [0.9, 0.97])
def test_equal_methods_on_video_are_rarely_called_different(correlation):
    assert rejections(1000, correlation, (0.7, 0.7), 400).max() <= 0.07


@pytest.mark.parametrize("runs", [3, 5])
def test_equal_methods_with_noisy_runs_are_rarely_called_different(runs):
    assert rejections(98, 0, (0.7, 0.7), 400, runs, run_noise=0.3).max() <= 0.065


def test_a_real_lead_is_found():
    assert rejections(1000, 0.9, (0.7, 0.85), 100).min() >= 0.65


@pytest.mark.parametrize(("wins", "losses"), [(4, 0), (12, 4), (7, 7)])
def test_independent_images_get_mcnemars_exact_test(wins, losses, rng):
    a, b = rng.permutation(np.repeat([[0, 2.0], [2, 0], [0, 0]], [wins, losses, 50], axis=0)).T
    found = difference_of(SHARE, a, b)
    assert found.value == pytest.approx((wins - losses) / len(a))
    assert found.p_value == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)


def test_independent_images_get_students_paired_test_for_an_area(rng):
    a, b = rng.random((2, 60)) * [[0.8], [1]]
    expected = stats.ttest_rel(1 - a, 1 - b)
    found = difference_of(AREA, a, b)
    assert found[1:] == pytest.approx([*expected.confidence_interval(), expected.pvalue])


def test_runs_without_common_images_get_welchs_test():
    a, b = [1.0, 1.4, 1.1], [1.6, 2.6, 1.9, 2.2]
    expected = stats.ttest_ind(a, b, equal_var=False)
    found = RMS_OVER_RUNS.unpaired(*([Interval(x, x, x, 1) for x in xs] for xs in (a, b)), 0.95)
    assert found[1:] == pytest.approx([*expected.confidence_interval(), expected.pvalue])


@given(st.lists(st.tuples(error, error), min_size=1, max_size=30), st.sampled_from(STATISTICS))
def test_a_difference_is_consistent(pairs, statistic):
    a, b = np.array(pairs).T
    found, reverse = difference_of(statistic, a, b), difference_of(statistic, b, a)
    assert found.low <= found.value <= found.high
    assert 0 < found.p_value <= 1
    assert found.p_value <= 0.05 or found.low <= 0 <= found.high
    assert reverse.value == -found.value
    assert difference_of(statistic, a, a).p_value == 1


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.01, np.nan, 0.6]) == pytest.approx([0.02, np.nan, 0.6], nan_ok=True)
