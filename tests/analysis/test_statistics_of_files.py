"""Simulated files on which an interval or a test is easily wrong."""

import numpy as np
import pytest
from scipy import stats

from tests.support import document


@pytest.fixture
def inside(real, monkeypatch):
    return lambda name: monkeypatch.chdir(real / "faults/open" / name)


def row_of(rows, metric, group):
    (row,) = (row for row in rows if (row["metric"], row["group"]) == (metric, group))
    return row


def test_the_scenes_names_do_not_change_an_interval(inside):
    inside("scene-names")
    paths = "{0}/ref/{{scene}}.txt {0}/est/{{scene}}.txt --pairs vggt --pair-thresholds 30"
    first, second = (
        row_of(document(f"eval {paths.format(order)}")["summary"], "pair_auc@30", "mean")
        for order in ("sorted", "shuffled")
    )
    assert first == pytest.approx(second)


def test_seven_wins_in_seven_scenes_get_the_paired_t(inside):
    inside("seven-of-seven")
    result = document("compare ref/{scene}.txt ours/{scene}.txt rival/{scene}.txt --pairs vggt")
    areas = [row for row in result["summary"] if row["metric"] == "pair_auc@30"]
    values = [row["value"] for row in areas if row["group"] not in ("mean", "all")]
    expected = stats.ttest_rel(*np.reshape(values, (2, 7))).pvalue
    assert row_of(result["pairs"], "pair_auc@30", "mean")["p_holm"] == pytest.approx(expected)
    assert expected == pytest.approx(0.031, abs=5e-4)
    ours = [row for row in result["summary"] if row["method"] == "ours"]
    assert row_of(ours, "registered", "mean")["low"] < 80


def test_a_method_that_lacks_a_whole_folder_is_worse(inside):
    inside("no-night")
    result = document("compare ref.txt full.txt day_only.txt")
    assert row_of(result["pairs"], result["rank_by"], "all")["p_holm"] < 0.001


def test_a_small_lead_on_every_image_is_significant(inside):
    inside("steady-lead")
    test = row_of(
        document("compare ref.txt ours.txt rival.txt")["pairs"], "median_position_error", "all"
    )
    assert (test["closer_percent"], test["shared_images"]) == (100, 80)
    assert test["p_holm"] < 1e-4
