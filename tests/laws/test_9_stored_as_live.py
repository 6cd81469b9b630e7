"""Results that were stored one at a time give what one `compare` gives."""

import json
from functools import cache

import pandas as pd
import pytest

from posebench_cli import Settings, combine, compare, evaluate, read_result
from tests.laws import world
from tests.support import posebench

OF_SINGLE_IMAGES = {"images", "errors"}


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
        world.write_list(world.TRUTH, folder / f"ref/{scene}.rated")
        world.write_tum(world.TRUTH, folder / f"ref/{scene}.tum")
        for path in (folder / method / run / scene for method in "abc" for run in "12"):
            poses = world.estimates(next(seeds))
            world.write_list(poses, path.with_suffix(".txt"))
            world.write_tum(poses, path.with_suffix(".tum"))
            world.write_rated(poses, path.with_suffix(".rated"))
    (folder / "b/2/y.tum").write_text("")
    (folder / "c/1/z.txt").unlink()
    return folder


def inputs(folder, suffix):
    """The reference, and then the methods."""
    methods = [f"{label}={folder}/{label}/*/{{scene}}.{suffix}" for label in "abc"]
    return [f"{folder}/ref/{{scene}}.{suffix}", *methods]


@pytest.fixture(scope="module")
def scored_one_at_a_time(folder, tmp_path_factory):
    @cache
    def scored(suffix, options):
        results = tmp_path_factory.mktemp("results")
        reference, *methods = inputs(folder, suffix)
        for method in methods:
            done = posebench(f"eval {reference} {method} {options} --json {results}/{method[0]}")
            assert done.exit_code == 0, done.stderr
        return f"{results}/*"

    return scored


def text_and_document(command, path):
    done = posebench(f"{command} --json {path}")
    assert done.exit_code == 0, done.stderr
    return done.stdout, json.loads(path.read_text())


@pytest.mark.parametrize(
    ("suffix", "scoring", "analysis"),
    [
        ("txt", "", ""),
        ("txt", "", "--pose-thresholds 0.02/1,0.1/3 --confidence 0.8 --independent"),
        ("txt", "", "--scenes y,x --over-runs median --baseline b"),
        ("txt", "", "--summary-only"),
        ("txt", "--by blur.csv:blur --scenes x", ""),  # One table of images fits only one scene.
        ("rated", "--confidence-column 9 --scenes x,y", "--rank-by pose_ap@0.25/2"),
        ("txt", "--pairs colmap --align sim3 --resamples 20 --scenes x,z", "--rank-by rra@1"),
        (
            "txt",
            f"--points virtual --camera '{world.CAMERA}' --by-depth --scenes x,z",
            "--thresholds 3,7",
        ),
        ("tum", "--align rigid --resamples 20 --scenes x,y", ""),
        (
            "tum",
            "--align rigid --resamples 20 --scenes x,y",
            "--over-runs median --metrics rpe_rmse",
        ),
    ],
)
def test_on_the_command_line(folder, scored_one_at_a_time, suffix, scoring, analysis, tmp_path):
    live = f"compare {' '.join(inputs(folder, suffix))} {scoring} {analysis} --wide"
    stored = f"table {scored_one_at_a_time(suffix, scoring)} {analysis}"
    expected_text, expected = text_and_document(live, tmp_path / "live.json")
    text, found = text_and_document(stored, tmp_path / "stored.json")
    assert text == expected_text
    for key in expected.keys() - OF_SINGLE_IMAGES - {"summary", "methods"}:
        assert found[key] == expected[key], key
    for key in ("summary", "methods"):
        for row, wanted in zip(found[key], expected[key], strict=True):
            for name in wanted.keys() - OF_SINGLE_IMAGES:
                assert row[name] == wanted[name], (key, name)
