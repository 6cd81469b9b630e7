import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import fft, stats

from posebench_cli.stats.resampling import gaussian_radius
from posebench_cli.stats.statistic import AREA, MEAN, MEDIAN, RMS, SHARE
from posebench_cli.stats.variance import Variance
from tests.simulations import images, processes
from tests.simulations.estimates import design, interval_of
from tests.simulations.processes import ar, video

errors = st.lists(st.floats(0, 3) | st.just(np.inf), min_size=1, max_size=40).map(np.array)


def wilson(share, looseness):
    """The roots of (x - share)² = looseness x (1 - x)."""
    return sorted(np.roots([1 + looseness, -2 * share - looseness, share**2]))


@pytest.mark.parametrize("successes", [0, 30, 60, 98])
@pytest.mark.parametrize("folders", [1, 2])
def test_separate_photos_get_wilsons_interval(successes, folders):
    photos = design(98, folders=folders, independent=True, confidence=0.9)
    found = interval_of(SHARE, np.arange(98) + 1.5 - successes, photos)
    expected = stats.binomtest(successes, 98).proportion_ci(0.9, "wilson")
    assert found == pytest.approx([successes / 98, *expected, 98])


def test_a_video_gets_wilsons_interval_on_the_power_of_five_cosines(rng):
    scores = images.scores(video(rng, 1000, 0.9), 0.6)
    passes = (scores < 1) * 1.0
    variance = np.mean(fft.dct(passes, norm="ortho")[1:6] ** 2) / 1000
    expected = wilson(passes.mean(), stats.t.isf(0.025, 5) ** 2 * variance / passes.var())
    assert interval_of(SHARE, scores)[1:3] == pytest.approx(expected)


@pytest.mark.parametrize("limit", [0, 2.2])
def test_the_effective_n_is_from_the_failures_or_where_they_are_rare_from_the_ranks(limit, rng):
    values = video(rng, 1000, 0.9) - limit
    ranks = stats.rankdata(values if limit else values < 0)
    tau = np.mean(fft.dct(ranks, norm="ortho")[1:6] ** 2) / ranks.var()
    assert interval_of(SHARE, np.exp(values)).effective_n == pytest.approx(1000 / tau)


def test_a_video_without_a_failure_is_worth_only_its_effective_n(rng):
    found = interval_of(SHARE, stats.norm.cdf(video(rng, 1000, 0.97)))
    assert found.effective_n < 100
    assert found.low == pytest.approx(wilson(1, stats.norm.isf(0.025) ** 2 / found.effective_n)[0])


def test_separate_photos_get_order_statistics_for_the_median(rng):
    values = rng.random(200)
    expected = stats.quantile_test(values, p=0.5).confidence_interval(0.95)
    found = interval_of(MEDIAN, values, design(200, independent=True))
    assert found[:3] == pytest.approx([np.median(values), *expected])


def test_five_images_cannot_bound_a_median(rng):
    assert interval_of(MEDIAN, rng.random(5))[1:3] == (0, np.inf)


@pytest.mark.parametrize(("statistic", "power"), [(MEAN, 1), (RMS, 2)])
def test_many_independent_values_get_students_interval_for_a_mean(statistic, power, rng):
    values = 1 + rng.random(5000)
    expected = np.array(stats.ttest_1samp(values**power, 0).confidence_interval()) ** (1 / power)
    found = interval_of(statistic, values, design(5000, independent=True))
    assert np.array(found[1:3]) - found.value == pytest.approx(expected - found.value, rel=0.05)


@pytest.mark.simulation
@pytest.mark.parametrize("statistic", [SHARE, MEDIAN])
@pytest.mark.parametrize("name", ["AR(0.97)", "0.95 white + 0.05 AR(0.98)"])
def test_on_video_intervals_cover_and_equal_methods_tie(statistic, name):
    found = images.trial(statistic, processes.SHORT_MEMORY[name], 150)
    assert found.covers >= 0.9
    assert found.rejects <= 0.08


def test_undeclared_photos_get_intervals_under_1_4_times_as_wide():
    declared = images.trial(SHARE, ar(0), 60, laid_out=design(200, independent=True))
    assert 1 < images.trial(SHARE, ar(0), 60, laid_out=design(200)).width / declared.width < 1.4


def test_a_rigs_cameras_count_once(rng):
    scores = images.scores(video(rng, 300, 0.9), 0.6)
    of_rig = interval_of(SHARE, np.tile(scores, 3), design(900, cameras=3))
    assert of_rig == pytest.approx(interval_of(SHARE, scores))


def test_a_difference_between_folders_is_not_noise(rng):
    scores = np.concatenate([images.scores(rng.standard_normal(150), x) for x in (0.95, 0.1)])
    by_folder = interval_of(SHARE, scores, design(300, folders=2))
    as_one = interval_of(SHARE, scores)
    assert by_folder.high - by_folder.low < 0.15 < 0.4 < as_one.high - as_one.low


def test_many_short_clips_that_fail_whole_are_the_draws(rng):
    scores = np.repeat(images.scores(rng.standard_normal(40), 0.6), 10)
    found = interval_of(SHARE, scores, design(400, folders=40))
    assert found.high - found.low > 0.2


def test_runs_that_differ_widen_the_interval():
    assert images.trial(SHARE, ar(0), 80, laid_out=design(98), runs=3, run_noise=0.6).covers > 0.88


def test_more_runs_do_not_shrink_the_images_part(rng):
    scores = images.scores(video(rng, 200, 0.5), 0.6)
    assert interval_of(AREA, [scores] * 9) == pytest.approx(interval_of(AREA, scores))


@given(errors, st.integers(1, 3), st.sampled_from([SHARE, AREA, MEDIAN, MEAN, RMS]))
def test_an_interval_holds_its_estimate(values, scenes, statistic):
    scores = np.concatenate([np.roll(values, scene) + scene for scene in range(scenes)])
    found = interval_of(statistic, scores, design(len(values), scenes=scenes))
    if np.isfinite(found.value):
        assert 0 <= found.low <= found.value <= found.high
        assert 0 < found.effective_n <= len(scores)
    else:
        assert not found.high < np.inf


@pytest.mark.parametrize("confidence", [0.5, 0.95, 0.9999])
def test_quantiles_agree_with_scipy(confidence):
    for dof in (1, 3.5, 1e5, np.inf):
        expected = stats.t.ppf((1 + confidence) / 2, dof)
        assert Variance(4.0, dof).margin(confidence) == pytest.approx(2 * expected)
    assert gaussian_radius(confidence, 3) == pytest.approx(stats.chi.ppf(confidence, 3))
