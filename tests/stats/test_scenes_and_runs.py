import numpy as np
import pytest
from scipy import stats

from posebench_cli.stats.statistic import PAIR_MEAN, RMS_OVER_RUNS
from tests.simulations import wholes
from tests.simulations.estimates import design, difference_of, interval_of

MEDIANS = design(1, over_runs="median")


def by_scene(values):
    return np.repeat(values, wholes.IMAGES, axis=-1)


def as_runs(values):
    return np.array(values, float)[:, None]


def test_accuracies_over_scenes_get_students_paired_test(rng):
    a = rng.uniform(0.3, 0.9, 7)
    b = a - rng.uniform(0, 0.1, 7)
    expected = stats.ttest_rel(a, b)
    found = difference_of(PAIR_MEAN, by_scene(a), by_scene(b), wholes.as_draws(7))
    assert found[1:4] == pytest.approx([*expected.confidence_interval(), expected.pvalue])


@pytest.mark.parametrize("group", ["mean", "all"])
def test_errors_over_scenes_are_compared_in_logarithms(group, rng):
    a = rng.lognormal(0, 2, 11)
    b = a * rng.lognormal(0.5, 0.4, 11)
    found = difference_of(RMS_OVER_RUNS, by_scene(a), by_scene(b), wholes.as_draws(11), group)
    assert found.p_value == pytest.approx(stats.ttest_rel(np.log(a), np.log(b)).pvalue)
    assert found.high < 0


def test_runs_get_welchs_test_in_logarithms():
    a, b = [1.0, 1.4, 1.1, 1.2], [1.6, 2.6, 1.9, 2.2, 2.0]
    expected = stats.ttest_ind(np.log(a), np.log(b), equal_var=False)
    found = difference_of(RMS_OVER_RUNS, as_runs(a), as_runs(b))
    assert found.p_value == pytest.approx(expected.pvalue)


def test_two_scenes_that_differ_alike_do_not_decide():
    a, b = by_scene([[0.9, 0.8], [0.2, 0.1]])
    assert difference_of(PAIR_MEAN, a, b, wholes.as_draws(2)).p_value > 0.05


def test_seven_perfect_scenes_cannot_rule_out_that_one_in_five_fails():
    found = interval_of(PAIR_MEAN, by_scene(np.ones(7)), wholes.as_draws(7))
    assert found[1:] == pytest.approx([*stats.binomtest(7, 7).proportion_ci(0.95, "wilson"), 7])


def test_no_bound_of_an_error_is_negative_or_huge():
    a, b = by_scene([[0.1, 10], [30, 0.2]])
    found = interval_of(RMS_OVER_RUNS, a, wholes.as_draws(2))
    assert 0 < found.low < found.high < 200 * found.value
    assert np.abs(difference_of(RMS_OVER_RUNS, a, b, wholes.as_draws(2))[:3]).max() < 3000


def test_runs_that_differ_widen_the_interval_over_scenes():
    def high(runs):
        scores = by_scene(np.add.outer(runs, np.linspace(-0.01, 0.01, 30)))
        return interval_of(PAIR_MEAN, scores, wholes.as_draws(30)).high

    assert high([0.5, 0.5, 0.5]) < 0.6 < 0.7 < high([0.3, 0.5, 0.7])


@pytest.mark.simulation
@pytest.mark.parametrize("statistic", wholes.STATISTICS.values(), ids=wholes.STATISTICS)
def test_over_scenes_equal_methods_tie_and_intervals_cover(statistic):
    assert wholes.rejections(statistic, 5, 150) <= 0.08
    assert wholes.coverage(statistic, 20, 100) >= 0.9


def test_a_scene_that_fails_whole_does_not_tell_equal_methods_apart():
    assert wholes.saturated_rejections(5, 150, 2.5) <= 0.08


def test_the_interval_of_a_few_skewed_runs_covers():
    assert wholes.run_coverage(5, 200) >= 0.9


@pytest.mark.simulation
@pytest.mark.parametrize("lost", [0, 0.1])
def test_medians_over_runs_cover_and_tie(lost):
    assert wholes.run_coverage(5, 150, "median", lost, spread=0.5) >= 0.9
    assert wholes.run_rejections(5, 150, "median", lost) <= 0.08


def test_one_bad_run_does_not_hide_a_loss():
    old, new = as_runs([0.17, 0.2, 0.19, 0.24, 0.2]), as_runs([1.1, 1.2, 1.1, 6.6, 33])
    assert difference_of(RMS_OVER_RUNS, old, new, MEDIANS).p_value < 0.05


def test_a_median_has_a_high_bound_while_few_runs_are_lost():
    def high(lost):
        return interval_of(
            RMS_OVER_RUNS, as_runs([*range(1, 11 - lost), *[np.inf] * lost]), MEDIANS
        ).high

    assert high(1) < high(2) == np.inf


def test_a_method_that_is_mostly_lost_is_worse():
    lost, sound = as_runs([5, 6, *[np.inf] * 8]), as_runs(np.linspace(1, 2, 10))
    found = difference_of(RMS_OVER_RUNS, lost, sound, MEDIANS)
    assert found.value == found.high == np.inf
    assert found.low > 0
    assert found.p_value < 0.05
    assert difference_of(RMS_OVER_RUNS, lost, lost, MEDIANS).p_value == 1


def test_one_wild_run_in_one_scene_does_not_hide_a_loss_in_all_the_others(rng):
    a = rng.lognormal(0, 0.2, (5, 11))
    b = 1.5 * rng.lognormal(0, 0.2, (5, 11))
    a[0, 0] = 20
    assert (
        difference_of(RMS_OVER_RUNS, by_scene(a), by_scene(b), wholes.as_draws(11)).p_value < 0.02
    )
