import numpy as np
import pytest

from posebench_cli.stats import precision
from posebench_cli.stats.precision import AVERAGE_PRECISION
from posebench_cli.stats.statistic import Sample
from tests.simulations import precision as simulation
from tests.simulations.estimates import design, interval_of


def area(confidences, is_right):
    scores = precision.signed_ranks(np.array(confidences, float), np.array(is_right, bool))
    return AVERAGE_PRECISION.value(Sample(scores, None))


def by_loop(confidences, is_right, weights):
    total = 0
    for least, weight in zip(confidences, weights, strict=True):
        if not np.isnan(least):
            accepted = confidences >= least
            total += weight * np.average(is_right[accepted], weights=weights[accepted])
    return total / weights.sum()


def drawn(rng, count=40):
    confidences = rng.integers(-3, 9, count).astype(float)
    is_right = rng.random(count) < (confidences + 4) / 13
    confidences[rng.choice(count, 5)] = np.nan
    return confidences, is_right


@pytest.mark.parametrize(
    ("confidences", "is_right", "expected"),
    [
        ([3, 2, 1], [1, 1, 0], (1 + 1 + 2 / 3) / 3),
        ([3, 2, 1], [0, 1, 1], (0 + 1 / 2 + 2 / 3) / 3),
        ([5, 5, 5, 5], [1, 0, 0, 0], 1 / 4),
        ([1, np.nan], [1, 0], 1 / 2),
        ([np.nan, np.nan], [0, 0], 0),
    ],
)
def test_areas_by_hand(confidences, is_right, expected):
    assert area(confidences, is_right) == pytest.approx(expected)


def test_the_area_is_that_of_a_plain_loop_and_of_the_drawn_steps(rng):
    confidences, is_right = drawn(rng)
    expected = by_loop(confidences, is_right, np.ones(40))
    assert area(confidences, is_right) == pytest.approx(expected)
    scores = precision.signed_ranks(confidences, is_right)
    steps = precision.precisions_at(scores, (np.arange(400) + 0.5) / 400)
    assert steps.mean() == pytest.approx(expected)


def test_the_moves_are_the_derivative_by_each_images_weight(rng):
    confidences, is_right = drawn(rng)
    scores = precision.signed_ranks(confidences, is_right)
    moves = AVERAGE_PRECISION.influence(Sample(scores, None), 40).moves
    value = by_loop(confidences, is_right, np.ones(40))
    nudged = np.array([by_loop(confidences, is_right, 1 + 1e-6 * row) for row in np.eye(40)])
    assert moves == pytest.approx((nudged - value) / 1e-6, abs=1e-6)


def test_each_scene_has_its_own_curve(rng):
    confidences, is_right = drawn(rng)
    scores = precision.signed_ranks(confidences, is_right)
    found = interval_of(AVERAGE_PRECISION, scores, design(20, scenes=2))
    halves = [area(confidences[rows], is_right[rows]) for rows in (slice(20), slice(20, 40))]
    assert found.value == pytest.approx(np.mean(halves))


@pytest.mark.simulation
@pytest.mark.parametrize("name", ["informative", "useless", "three levels"])
@pytest.mark.parametrize(("images", "correlation", "widest"), [(98, 0, 0.33), (400, 0.9, 0.5)])
def test_the_interval_covers(name, images, correlation, widest):
    covered, width = simulation.coverage(simulation.METHODS[name], images, correlation, 150)
    assert covered > 0.89
    assert width < widest


@pytest.mark.simulation
def test_it_allows_for_unseen_blunders_and_stays_narrow_near_the_top():
    covered, _ = simulation.coverage(simulation.METHODS["sure blunders"], 98, 0, 400)
    _, width = simulation.coverage(simulation.METHODS["nearly perfect"], 98, 0, 20)
    assert covered > 0.93
    assert width < 0.06


@pytest.mark.simulation
@pytest.mark.parametrize(("images", "correlation"), [(98, 0), (400, 0.9)])
def test_equal_methods_are_seldom_called_different(images, correlation):
    assert simulation.rejections([simulation.Method()] * 2, images, correlation, 150) < 0.1


def test_an_informative_confidence_is_told_from_a_useless_one():
    rivals = [simulation.METHODS["informative"], simulation.METHODS["useless"]]
    assert simulation.rejections(rivals, 300, 0, 30) > 0.9
