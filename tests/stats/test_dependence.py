import numpy as np
import pytest

from posebench_cli.stats.dependence import estimate
from tests.simulations.intervals import video


@pytest.mark.parametrize("correlation", [0.5, 0.9])
def test_the_autocorrelation_time_of_an_ar1_series(correlation, rng):
    found = estimate(video(rng, 200_000, correlation), np.zeros(200_000, dtype=int))
    assert found.tau == pytest.approx((1 + correlation) / (1 - correlation), rel=0.12)


@pytest.mark.parametrize("count", [98, 1000])
def test_independent_values_come_out_independent(count, rng):
    taus = np.array(
        [estimate(rng.random(count) < 0.7, np.zeros(count, dtype=int)).tau for _ in range(300)]
    )
    assert np.mean(taus == 1) > 0.93


def test_sequences_that_fail_whole_count_once_each(rng):
    sequences = np.repeat(np.arange(200), 13)
    assert estimate((rng.random(200) < 0.5)[sequences], sequences).tau == pytest.approx(
        13, rel=0.02
    )


def test_dependence_does_not_cross_sequences(rng):
    assert estimate(video(rng, 500, 0.9), np.arange(500)).tau == 1


def test_an_easy_and_a_hard_folder_of_independent_images_are_independent(rng):
    folders = np.repeat([0, 1], [800, 200])
    assert estimate(rng.random(1000) < np.where(folders, 0.4, 0.9), folders).tau == 1
    assert estimate(folders == 0, folders).tau > 300
