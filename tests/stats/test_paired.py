import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from posebench_cli.stats.replicates import Resampling
from scipy import stats

from posebench_cli.stats import paired
from posebench_cli.stats.design import Design
from tests.simulations.intervals import one_sequence, rejections

error = st.floats(0, 3) | st.just(np.inf)


@pytest.mark.parametrize("statistic", ["shares", "areas", "medians"])
def test_equal_methods_on_video_are_rarely_called_different(statistic):
    assert rejections(statistic, 1000, 0.97, (0.7, 0.7), 300) <= 0.08


@pytest.mark.parametrize("statistic", ["shares", "areas", "medians"])
def test_a_real_lead_is_found(statistic):
    assert rejections(statistic, 1000, 0.9, (0.7, 0.85), 100) >= 0.65


@pytest.mark.parametrize(("wins", "losses"), [(4, 0), (12, 4), (7, 7)])
def test_independent_images_get_mcnemars_exact_test(wins, losses):
    a, b = np.repeat([[0, 2.0], [2, 0], [0, 0]], [wins, losses, 50], axis=0).T
    design = Design(np.arange(len(a)), *np.zeros((2, len(a)), dtype=int))
    found = paired.shares(a, b, design, Resampling(resamples=50_000))
    assert found.p_value == pytest.approx(stats.binomtest(wins, wins + losses).pvalue, abs=0.005)


@given(
    st.lists(st.tuples(error, error), min_size=1, max_size=30),
    st.sampled_from([paired.shares, paired.areas, paired.medians]),
)
def test_a_difference_is_consistent(pairs, test):
    (a, b), design = np.array(pairs).T, one_sequence(len(pairs))
    found = test(a, b, design, Resampling(resamples=100))
    assert found.low <= found.value <= found.high
    assert 0 < found.p_value <= 1
    assert found.p_value <= 0.05 or found.low <= 0 <= found.high
    assert test(a, a, design, Resampling()).p_value == 1


def test_holm():
    assert paired.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
