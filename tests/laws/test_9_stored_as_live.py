"""Results that were stored one at a time give what one `compare` gives."""

import pandas as pd
import pytest

from posebench_cli import Settings, combine, compare, evaluate, read_result
from tests.laws import world
from tests.support import document, posebench

SHARED_KEYS = ("signature", "rank_by", "leader", "verdict", "baseline", "pairs", "disagreements")


@pytest.mark.parametrize("name", world.CASES)
def test_in_the_library(name, rng, tmp_path):
    case = world.CASES[name]
    settings = Settings(**case.settings)
    poses = {
        "whole": world.estimates(1),
        "invalid": world.spoiled(world.estimates(2), world.NAMES[:2], "nan", rng),
    }
    files = {label: case.write(own, tmp_path / label) for label, own in poses.items()}
    if "ate_rmse" in settings.metrics:
        del files["invalid"]  # Its RPE has other steps, so that `combine` leaves the RPE out.
        files["other"] = case.write(world.estimates(2), tmp_path / "other")
    stored = {}
    for label, path in files.items():
        text = evaluate(case.reference, path, settings=settings).to_json()
        stored[label] = tmp_path / f"{label}.json"
        stored[label].write_text(text)
        assert read_result(stored[label]).to_json() == text

    live = compare(case.reference, files, settings=settings)
    combined = combine(stored)
    for table in ("summary", "pairs", "images"):
        pd.testing.assert_frame_equal(getattr(combined, table), getattr(live, table))
    assert combined.table() == live.table()
    assert combined.verdict == live.verdict


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three methods with two runs each in three scenes, as lists and as trajectories."""
    folder = tmp_path_factory.mktemp("stored")
    seeds = iter(range(100))
    for scene in ("x", "y", "z"):
        world.write_list(world.TRUTH, folder / f"ref/{scene}.txt")
        world.write_tum(world.TRUTH, folder / f"ref/{scene}.tum")
        for path in (folder / method / run / scene for method in "abc" for run in "12"):
            poses = world.estimates(next(seeds))
            world.write_list(poses, path.with_suffix(".txt"))
            world.write_tum(poses, path.with_suffix(".tum"))
    (folder / "b/2/y.tum").write_text("")
    (folder / "c/1/z.txt").unlink()
    return folder


@pytest.mark.parametrize(
    ("suffix", "scoring", "analysis"),
    [
        ("txt", "", ""),
        ("txt", "", "--pose-thresholds 0.02/1,0.1/3 --confidence 0.8 --independent"),
        ("txt", "", "--scenes y,x --over-runs median --baseline b"),
        ("txt", "", "--summary-only"),
        ("txt", "--by blur.csv:blur", "--scenes x"),
        ("txt", "--pairs colmap --align sim3 --resamples 20", "--rank-by rra@1"),
        ("txt", f"--points virtual --camera '{world.CAMERA}' --by-depth", "--thresholds 3,7"),
        ("tum", "--align rigid --resamples 20", ""),
        ("tum", "--align rigid --resamples 20", "--over-runs median --metrics rpe_rmse"),
    ],
)
def test_on_the_command_line(folder, suffix, scoring, analysis, tmp_path):
    reference = f"{folder}/ref/{{scene}}.{suffix}"
    methods = [f"{label}={folder}/{label}/*/{{scene}}.{suffix}" for label in "abc"]
    if "--by " in scoring:  # One table of images fits only one scene.
        scoring += " --scenes x"
    for label, method in zip("abc", methods, strict=True):
        assert not posebench(
            f"eval {reference} {method} {scoring} --json {tmp_path}/{label}.json"
        ).exit_code
    live = f"compare {reference} {' '.join(methods)} {scoring} {analysis} --wide"
    stored = f"table {tmp_path}/*.json {analysis}"

    assert posebench(stored).stdout == posebench(live).stdout != ""
    expected = document(live)
    found = document(stored)
    assert {key: found[key] for key in SHARED_KEYS} == {key: expected[key] for key in SHARED_KEYS}
    for row, wanted in zip(found["summary"], expected["summary"], strict=True):
        assert row.items() >= wanted.items()
