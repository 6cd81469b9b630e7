"""Simulations alone hid faults that real video shows."""

import numpy as np

from posebench_cli import Settings, compare, evaluate
from tests.stats import published


def test_plain_wins_are_significant_and_separate_intervals_are_no_tie(real):
    contests = published.contests(published.scenes(real))
    wins = published.significant_plain_wins(contests)
    assert len(wins) > 20
    assert np.mean(wins) >= 0.97
    assert np.mean(published.ties_of_separate_intervals(contests)) <= 0.02


def test_two_sequences_of_a_scene_agree_within_their_intervals(real):
    found = published.agreements_of_sequences(published.scenes(real))
    of_accuracies, of_differences, of_plain = found
    # These 66 comparisons share a few methods, which truly differ between some sequences.
    # The benchmark has nine times as many.
    assert np.mean(of_accuracies) >= 0.9
    assert np.mean(of_differences) >= np.mean(of_plain) > 0.75


def test_a_few_photos_have_one_effective_n(real):
    folder = real / "colmap"
    settings = Settings(align="sim3", independent=True, thresholds=list(np.geomspace(0.1, 30, 20)))
    result = evaluate(folder / "sceaux/ref", folder / "sceaux-rebuilt/ref", settings=settings)
    assert set(result.summary["effective_n"]) == {11}


def test_a_plain_win_on_a_short_video_is_significant(real):
    folder = real / "cambridge"
    methods = {"ACE": folder / "ShopFacade_ace.txt", "DFNet": folder / "ShopFacade_dfnet.txt"}
    result = compare(folder / "ShopFacade", methods, settings=Settings(benchmark="cambridge"))
    assert result.pairs["significant"].all()
    assert "ACE is closer than DFNet on 102 of 103 images" in result.table()
