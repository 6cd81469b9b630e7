import numpy as np
import pytest

from posebench_cli import evaluate
from posebench_cli.stats.dependence import MIN_LENGTH
from posebench_cli.stats.sample import Sample
from tests.simulations.intervals import design_of, false_dependence, rig_coverage, rig_of, video
from tests.support import summary_row


def effective_n(errors, design=None):
    return Sample(np.atleast_2d(errors), design or design_of(len(errors))).effective_n


@pytest.mark.parametrize("correlation", [0.5, 0.9])
def test_the_autocorrelation_time_of_passing_a_threshold(correlation, rng):
    """Passing the median of a Gaussian series has the correlation 2 asin(r) / pi (Sheppard)."""
    tau = 1 + 4 / np.pi * np.arcsin(correlation ** np.arange(1, 500)).sum()
    sizes = [effective_n(video(rng, 10_000, correlation)) for _ in range(30)]
    assert 0.9 * tau < 10_000 / np.median(sizes) < 1.25 * tau


@pytest.mark.parametrize("count", [98, 1000])
def test_independent_images_come_out_independent(count):
    assert false_dependence(count, 300) < 0.05


def test_a_group_too_small_to_show_dependence_is_independent():
    assert effective_n(np.arange(MIN_LENGTH - 1.0)) == MIN_LENGTH - 1
    assert effective_n(np.arange(float(MIN_LENGTH))) < MIN_LENGTH / 2


def test_sequences_that_fail_whole_count_about_once_each(rng):
    sequences = np.repeat(np.arange(200), 13)
    found = effective_n(rng.random(200)[sequences], design_of(2600, sequences=sequences))
    assert 130 < found < 260


def test_an_easy_and_a_hard_folder_of_independent_images_are_independent(rng):
    folders = np.repeat([0, 1], [800, 200])
    design = design_of(1000, sequences=folders)
    assert effective_n(rng.standard_normal(1000) + folders, design) == 1000
    assert effective_n(folders.astype(float), design) < 10


@pytest.mark.parametrize("correlation", [0, 0.9])
def test_copies_in_three_rig_folders_count_once(correlation, rng):
    errors = np.exp(video(rng, 300, correlation)) / 5

    def size(cameras):
        names = [f"cam{camera}/{moment}.png" for camera in range(cameras) for moment in range(300)]
        truth = {name: [1, 0, 0, 0, 0, row % 300, 0] for row, name in enumerate(names)}
        moved = {
            name: [1, 0, 0, 0, errors[row % 300], row % 300, 0] for row, name in enumerate(names)
        }
        return summary_row(evaluate(truth, moved), "pose@0.25/2")["effective_n"]

    assert size(3) == pytest.approx(size(1))


def test_equal_file_names_alone_make_no_rig(rng):
    assert effective_n(rng.random(900), rig_of(3, 300)) == 900


@pytest.mark.parametrize("shared", [0.5, 0.95])
def test_coverage_for_a_rig(shared):
    assert 0.92 <= rig_coverage(98, 0, shared, 400)[0] <= 0.985
