import numpy as np
import pytest

from posebench_cli.stats import draws
from posebench_cli.stats.statistic import MEAN, PAIR_MEAN, RMS_OVER_RUNS, SHARE, Interval
from tests.simulations import scenes


@pytest.mark.parametrize("statistic", scenes.STATISTICS.values(), ids=scenes.STATISTICS)
class TestScenes:
    @pytest.mark.parametrize("count", [5, 20, 100])
    def test_equal_methods_are_rarely_called_different(self, statistic, count):
        assert scenes.rejections(statistic, count, 300) <= 0.065

    def test_five_times_the_noise_loses(self, statistic):
        assert scenes.rejections(statistic, 20, 100, ratio=5) >= 0.9

    def test_the_interval_covers(self, statistic):
        assert 0.925 <= scenes.coverage(statistic, 20, 600) < 0.99

    def test_pairing_by_scene_finds_a_lead_that_their_spread_hides(self, statistic):
        assert scenes.rejections(statistic, 20, 50, ratio=1.3, shared=0.99) >= 0.8


@pytest.mark.parametrize(("name", "trials"), [("median", 300), ("RMS", 1000), ("maximum", 100)])
def test_equal_methods_are_rarely_called_different_by_their_pooled_errors(name, trials):
    assert scenes.pooled_rejections(scenes.POOLED[name], 20, trials) <= 0.065


def test_the_pseudo_values_of_a_mean_are_about_the_scenes_own(rng):
    errors = 10 + rng.random((8, 5))
    assert draws.pseudo_values(MEAN, list(errors)) == pytest.approx(errors.mean(axis=1), rel=1e-4)


def test_scenes_without_error_have_finite_pseudo_values():
    assert draws.pseudo_values(MEAN, [np.zeros(2), np.zeros(2)]).tolist() == [0, 0]
    assert draws.pseudo_values(MEAN, [np.zeros(2), np.ones(2)])[1] == 1


def test_the_interval_of_a_few_skewed_runs_covers(rng):
    runs = rng.lognormal(0, 1, (1000, 5))
    found = [draws.of_runs(RMS_OVER_RUNS, each, 0.95).interval for each in runs]
    assert np.mean([x.low <= np.exp(0.5) <= x.high for x in found]) >= 0.92


def test_runs_that_differ_widen_the_interval_over_scenes():
    def low(runs):
        return draws.of_scenes(
            PAIR_MEAN,
            runs=np.array(runs),
            scenes=np.array([0.49, 0.5, 0.51]),
            weights=np.full(3, 1 / 3),
            images=3000,
            confidence=0.95,
        ).interval.low

    assert low([0.3, 0.5, 0.7]) < 0.3 < 0.45 < low([0.5, 0.5, 0.5])


def test_more_runs_on_much_the_same_images_keep_their_margins():
    run = Interval(0.5, 0.4, 0.7, 30)
    assert draws.of_unlike_runs(SHARE, [run] * 9, 0.95) == pytest.approx(run)


@pytest.mark.parametrize(("count", "threshold"), [(5, 2.5), (20, 6), (100, 15)])
def test_a_scene_that_fails_whole_does_not_tell_equal_methods_apart(count, threshold):
    assert scenes.saturated_rejections(count, 400, threshold) <= 0.065
