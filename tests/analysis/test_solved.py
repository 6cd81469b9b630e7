import numpy as np
import pytest

from posebench_cli.analysis import solved


@pytest.mark.parametrize("runs", [1, 2, 3, 4, 5])
def test_an_image_is_solved_if_most_of_the_runs_that_have_it_solve_it(runs):
    run_scores = np.random.default_rng(runs).choice([0.2, 0.9, 1, 3, np.inf, np.nan], (runs, 300))
    scores = solved.middle_scores(run_scores)
    for image, of_runs in enumerate(run_scores.T):
        votes = [score < 1 for score in of_runs if not np.isnan(score)]
        has_majority = 2 * sum(votes) > len(votes)
        assert solved.solves(scores)[image] == has_majority
        assert solved.fails(scores)[image] == (bool(votes) and not has_majority)


def test_the_middle_run_is_the_worse_of_two_and_one_that_has_the_image():
    run_scores = np.array([[3, np.nan, np.nan], [1, 0.5, np.nan], [2, 0.1, np.inf]])
    assert solved.middle_runs(run_scores).tolist() == [2, 1, 2]


def test_a_lost_run_fails_the_images_that_it_has():
    run_scores = np.array([[0.1, np.nan, 0.1]])
    found = solved.failing_where_lost(run_scores, np.array([[True, True, False]]))
    np.testing.assert_array_equal(found, [[np.inf, np.nan, 0.1]])


def test_methods_disagree_only_on_images_that_both_have():
    first = np.array([0.5, 0.5, 0.5, 2, np.nan])
    second = np.array([1, 0.5, np.nan, 0.5, 0.5])
    assert solved.only_by_first(first, second).tolist() == [0]
    assert solved.only_by_first(second, first).tolist() == [3]
