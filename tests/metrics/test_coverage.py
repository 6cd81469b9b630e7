"""Smaller runs of the simulations in the manual, from poses to intervals."""

import pytest

from posebench_cli.checks import suite
from tests.simulations import reconstructions


@pytest.fixture(autouse=True)
def without_advice(monkeypatch):
    """The search for mistakes moves no number, and would take a third of each trial."""
    monkeypatch.setattr(suite, "warnings", lambda *_: [])


@pytest.mark.simulation
def test_pairs_from_thirty_images():
    covered = reconstructions.pair_coverage(30, 1, 0.1, trials=150)[:, 1]
    assert ((covered >= 0.9) & (covered < 0.995)).all(), covered


@pytest.mark.simulation
def test_the_rpe_of_odometry_whose_errors_come_in_stretches():
    covered = reconstructions.trajectory_coverage(200, 0.7, 0, trials=150)[:, 1]
    assert ((covered >= 0.9) & (covered < 0.995)).all(), covered


@pytest.mark.simulation
def test_the_overlapping_segments_of_a_short_drive_do_not_count_as_independent():
    assert reconstructions.trajectory_coverage(300, 0, 0, trials=60)[2:, 1].min() > 0.85
