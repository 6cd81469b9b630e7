"""Spoiling one image changes no other image's error, unless the poses are aligned."""

import pandas as pd
import pytest

from posebench_cli import Settings, evaluate
from posebench_cli.benchmarks import BENCHMARKS
from tests.laws import world


def test_every_source_and_family_has_a_case_that_measures_it(tmp_path):
    assert list(world.BY_SOURCE) == world.SOURCE_NAMES
    assert list(world.BY_FAMILY) == list(world.FAMILY_BY_NAME)
    for name, case in world.BY_SOURCE.items():
        assert set(case.score(world.TRUTH, tmp_path).images["point_source"]) == {name}
    for name, case in world.BY_FAMILY.items():
        result = case.score(world.TRUTH, tmp_path)
        own = {metric.name for metric in world.FAMILY_BY_NAME[name].metrics(result.settings)}
        assert own & set(result.summary["metric"])


def assert_only_these_changed(names, before, after):
    before, after = (result.images.set_index("name") for result in (before, after))
    assert (after.loc[names, "position_error"] > before.loc[names, "position_error"]).all()
    pd.testing.assert_frame_equal(after.drop(names), before.drop(names))


@pytest.mark.parametrize("name", world.CASES)
def test_the_other_rows_stay(name, rng, tmp_path):
    case, poses = world.CASES[name], world.estimates(rng)
    before = case.score(poses, tmp_path)
    victims = rng.choice(world.NAMES, 3, replace=False).tolist()
    for victim, how in zip(victims, ("lost", "nan", "far"), strict=True):
        poses = world.spoiled(poses, [victim], how, rng)
    assert_only_these_changed(victims, before, case.score(poses, tmp_path))


@pytest.mark.parametrize("preset", BENCHMARKS)
def test_a_frame_lost_from_a_folder_of_pose_files(preset, rng, tmp_path):
    poses, victim = world.estimates(rng), rng.choice(world.NAMES[1:-1])
    whole = world.write_pose_files(poses, tmp_path / "whole")
    lacking = world.write_pose_files(world.spoiled(poses, [victim], "lost", rng), tmp_path / "less")
    (lacking / victim).touch()  # Its photo is still there.
    settings = Settings(benchmark=preset, no_intervals=True)
    before, after = (evaluate("ref.txt", each, settings=settings) for each in (whole, lacking))
    assert_only_these_changed([victim], before, after)
