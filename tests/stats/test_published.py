"""Simulations alone hid faults that real video shows."""

import numpy as np

from posebench_cli import Settings, compare, evaluate
from tests.stats import published


def test_every_large_lead_is_significant(real):
    p_values = published.p_values_of_large_leads(real)
    assert len(p_values) > 20
    assert p_values.max() < 0.05
    assert published.fire_p_value(real) < 0.001


def test_no_bound_falls_as_the_threshold_loosens(real):
    assert published.falls_of_bounds(real) == 0


def test_a_medians_interval_holds_well_under_all_errors(real):
    assert published.shares_inside_medians(real).max() < 0.6


def test_two_sequences_of_a_scene_agree_within_their_intervals(real):
    assert published.overlaps_of_sequences(real).mean() >= 0.95


def test_a_few_photos_have_one_effective_n(real):
    folder = real / "colmap"
    settings = Settings(align="sim3", thresholds=list(np.geomspace(0.1, 30, 20)))
    result = evaluate(folder / "sceaux/ref", folder / "sceaux-rebuilt/ref", settings=settings)
    assert set(result.summary["effective_n"]) == {11}


def test_a_plain_win_on_a_short_video_is_significant(real):
    folder = real / "cambridge"
    methods = {"ACE": folder / "ShopFacade_ace.txt", "DFNet": folder / "ShopFacade_dfnet.txt"}
    result = compare(folder / "ShopFacade", methods, settings=Settings(benchmark="cambridge"))
    assert result.pairs["significant"].all()
    assert "ACE is closer than DFNet on 102 of 103 images" in result.table()
