import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from posebench_cli.stats.resampling import gaussian_radius
from posebench_cli.stats.statistic import AREA, MEAN, MEDIAN, RMS, SHARE
from posebench_cli.stats.variance import Variance
from tests.simulations.intervals import coverage, design_of, interval_of, runs_of, scores, video

errors = st.lists(st.floats(0, 3) | st.just(np.inf), min_size=1, max_size=40).map(np.array)


@pytest.mark.parametrize(
    ("images", "correlation", "accuracy", "most_width"),
    [(98, 0, 0.7, 0.19), (98, 0, 0.98, 0.08), (1000, 0.9, 0.7, 0.25), (1000, 0.97, 0.7, 0.42)],
)
def test_coverage_and_width_of_an_accuracy(images, correlation, accuracy, most_width):
    ((covered, width),) = coverage(images, correlation, [accuracy], 600, [SHARE])
    assert 0.925 <= covered <= 0.98
    assert width <= most_width


@pytest.mark.parametrize(
    "series", [(20, 0, [0.7]), (98, 0.9, [0.7]), (600, 0.9, [0.7]), (300, 0.9, [0.4, 0.7, 0.95])]
)
def test_coverage_of_every_statistic(series):
    covered = coverage(*series, 300)[:, 0]
    assert ((covered >= 0.91) & (covered < 0.995)).all(), covered


@pytest.mark.parametrize("runs", [3, 5])
def test_coverage_over_noisy_runs(runs):
    assert (coverage(98, 0, [0.7], 300, runs=runs, run_noise=0.3)[:, 0] >= 0.91).all()


@pytest.mark.parametrize("successes", [0, 30, 60, 98])
def test_independent_images_get_wilsons_interval(successes, rng):
    found = interval_of(SHARE, rng.permutation(98) + 1.5 - successes, confidence=0.9)
    expected = stats.binomtest(successes, 98).proportion_ci(0.9, "wilson")
    assert found == pytest.approx([successes / 98, *expected, 98])


def test_independent_images_get_order_statistics_for_the_median(rng):
    values = rng.random(200)
    expected = stats.quantile_test(values, p=0.5).confidence_interval(0.95)
    assert interval_of(MEDIAN, values)[:3] == pytest.approx([np.median(values), *expected])


@pytest.mark.parametrize(("statistic", "power"), [(MEAN, 1), (RMS, 2)])
def test_many_independent_values_get_students_interval_for_a_mean(statistic, power, rng):
    values = 1 + rng.random(5000)
    expected = np.array(stats.ttest_1samp(values**power, 0).confidence_interval()) ** (1 / power)
    found = interval_of(statistic, values)
    assert np.array(found[1:3]) - found.value == pytest.approx(expected - found.value, rel=0.05)


@pytest.mark.parametrize("runs", [1, 3])
def test_neither_bound_falls_as_the_threshold_loosens(runs, rng):
    values = scores(runs_of(rng, video(rng, 500, 0.95), runs, 0.95, 0.3), 0.7)
    bounds = [interval_of(SHARE, values / limit)[1:3] for limit in np.geomspace(0.02, 20, 120)]
    assert np.diff(bounds, axis=0).min() >= -1e-12


@given(errors, st.integers(1, 3), st.sampled_from([SHARE, AREA, MEDIAN, MEAN, RMS]))
def test_an_interval_holds_its_estimate(values, scenes, statistic):
    parts = np.unique(np.arange(len(values)) * scenes // len(values), return_inverse=True)[1]
    found = interval_of(
        statistic, values, design_of(len(values), sequences=parts, strata=parts, parts=parts)
    )
    assert 0 <= found.low <= found.value <= found.high
    assert 0 < found.effective_n <= len(values)


@pytest.mark.parametrize("confidence", [0.5, 0.95, 0.9999])
def test_quantiles_agree_with_scipy(confidence):
    for dof in (1, 3.5, 1e5, np.inf):
        expected = stats.t.ppf((1 + confidence) / 2, dof)
        assert Variance(4.0, dof).margin(confidence) == pytest.approx(2 * expected)
    assert gaussian_radius(confidence, 3) == pytest.approx(stats.chi.ppf(confidence, 3))
