import math

import numpy as np
import pytest

from posebench_cli.stats import medians_of_runs
from posebench_cli.stats.paired import Estimate
from posebench_cli.stats.statistic import Interval
from tests.simulations import medians
from tests.simulations.intervals import between


def interval(values, confidence=0.95):
    return medians_of_runs.interval([Interval(x, x, x, 1) for x in values], confidence, math.inf)


@pytest.mark.parametrize("lost", [0, 0.1])
@pytest.mark.parametrize("runs", [3, 5, 10])
def test_coverage_and_false_alarms(runs, lost):
    covered, _ = medians.coverage(runs, "skewed", lost, trials=400)
    assert 0.92 <= covered < 0.995
    assert medians.rejections(runs, "skewed", lost, trials=400) <= 0.065


def test_ten_runs_find_a_doubled_error():
    assert medians.rejections(10, "skewed", 0, trials=200, ratio=2) > 0.5


def test_the_sign_tests_own_level_gives_order_statistics():
    found = interval(np.arange(1.0, 11), confidence=1 - 2 * 11 / 1024)
    assert found[:3] == pytest.approx((5.5, 2, 9))


def test_one_lost_run_of_ten_moves_neither_the_median_nor_its_bounds():
    assert interval([*range(1, 10), math.inf]) == interval(range(1, 11))


def test_a_method_that_is_mostly_lost_is_worse():
    lost, sound = interval([5, 6, *[math.inf] * 8]), interval(np.linspace(1, 2, 10))
    lost, sound = Estimate(interval=lost), Estimate(interval=sound)
    found = between(lost, sound)
    assert found.value == found.high == math.inf
    assert found.low > 0
    assert found.p_value < 0.05
    assert between(lost, lost).p_value == 1


def test_the_margins_of_scenes_add_in_squares():
    found = medians_of_runs.averaged([Interval(10, 7, 16, 5), Interval(20, 16, 28, 5)])
    assert found == pytest.approx((15, 12.5, 20, 10))
