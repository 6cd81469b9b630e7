import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from posebench_cli.stats.replicates import Resampling
from scipy import stats

from posebench_cli.stats import intervals
from posebench_cli.stats.design import Design
from tests.simulations.intervals import coverage, one_sequence

errors = st.lists(st.floats(0, 3) | st.just(np.inf), min_size=1, max_size=40).map(np.array)


@pytest.mark.parametrize(
    ("images", "correlation", "accuracy", "least_coverage", "most_width"),
    [
        (98, 0, 0.7, 0.93, 0.22),
        (98, 0, 0.98, 0.93, 0.09),
        (1000, 0.9, 0.7, 0.91, 0.26),
        (1000, 0.97, 0.7, 0.89, 0.46),
    ],
)
def test_coverage_of_an_accuracy(images, correlation, accuracy, least_coverage, most_width):
    covered, width = coverage("share", images, correlation, [accuracy], 1000)
    assert covered >= least_coverage
    assert width <= most_width


@pytest.mark.parametrize("statistic", ["share", "area", "median"])
@pytest.mark.parametrize(
    "series", [(6, 0, [0.7]), (98, 0, [0.98]), (600, 0.9, [0.7]), (300, 0.9, [0.4, 0.7, 0.95])]
)
def test_coverage_of_every_statistic(statistic, series):
    assert 0.91 <= coverage(statistic, *series, 250)[0] < 0.995


@pytest.mark.parametrize("successes", [0, 30, 60, 98])
def test_independent_images_get_wilsons_interval(successes):
    scores = np.where(np.arange(98) < successes, 0.0, 2.0)
    found = intervals.share(
        scores, Design(np.arange(98), *np.zeros((2, 98), dtype=int)), Resampling(0.9)
    )
    assert found[1:] == pytest.approx(
        [*stats.binomtest(successes, 98).proportion_ci(0.9, "wilson"), 98]
    )


@given(
    errors, st.integers(1, 3), st.sampled_from([intervals.share, intervals.area, intervals.median])
)
def test_an_interval_holds_its_estimate(values, scenes, statistic):
    parts = np.arange(len(values)) * scenes // len(values)
    found = statistic(values, Design(parts, parts, parts), Resampling(resamples=50))
    assert 0 <= found.low <= found.value <= found.high
    assert 0 < found.effective_n <= len(values)


def test_the_seed_decides_the_replicates(rng):
    values, design = rng.random(50), one_sequence(50)
    first, again, other = (
        intervals.area(values, design, Resampling(seed=seed)) for seed in (1, 1, 2)
    )
    assert first == again != other
