"""The files in `earlier` were written by the versions in their names, from simulated poses.

Those of `COMMANDS` are from the inputs in `earlier/s`, and the others from the sample data.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from posebench_cli import InputError, Settings, combine, evaluate, read_result
from tests.support import SAMPLE, posebench

EARLIER = Path(__file__).parent / "earlier"
SCENES = "eval s/ref/{scene}.txt a=s/a/1/{scene}.txt"
ALIGNED = "--align rigid --resamples 20"
COMMANDS = {
    "scenes-0.1.0": SCENES,
    "runs-0.2.0": "eval s/ref/x.txt a=s/a/*/x.txt",
    "pairs-0.2.0": f"{SCENES} --pairs vggt",
    "scenes-and-runs-0.3.0": "eval s/ref/{scene}.txt a=s/a/*/{scene}.txt",
    "aligned-0.3.0": "eval s/ref/x.txt a=s/a/1/x.txt --align sim3 --resamples 20",
    "pairs-0.3.0": f"{SCENES} --pairs vggt",
    "secret-0.3.0": f"{SCENES} --summary-only",
    "trajectories-0.3.0": "eval s/ref/{scene}.tum a=s/a/*/{scene}.tum",
    "two-trajectories-0.3.0": f"compare s/ref/x.tum a=s/a/1/x.tum b=s/b/1/x.tum {ALIGNED}",
}
WITH_ENOUGH_ROWS = ("scenes", "runs", "aligned")


@pytest.fixture(scope="module")
def anew(tmp_path_factory):
    """The path of the JSON that this version writes for a command. Its CSV lies beside it."""

    @cache
    def scored(command):
        path = tmp_path_factory.mktemp("anew") / "result.json"
        rows = "" if "--summary-only" in command else f"--csv {path.with_suffix('.csv')}"
        assert posebench(f"{command} --json {path} {rows}").exit_code == 0
        return path

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(EARLIER)
        yield scored


def stored(name):
    return json.loads((EARLIER / f"{name}.json").read_text())


def values(rows, label="a"):
    return {(x.get("method", label), x["group"], x["metric"]): x["value"] for x in rows}


def keys(value, path=""):
    """Those at every depth."""
    if isinstance(value, list):
        return set().union(*(keys(item, path) for item in value))
    if isinstance(value, dict):
        return {path}.union(*(keys(item, f"{path}.{key}") for key, item in value.items()))
    return {path}


def assert_has_values(rows, expected):
    found = values(rows)
    assert {key: found.get(key, "absent") for key in expected} == pytest.approx(expected)


@pytest.mark.parametrize("name", COMMANDS)
def test_it_opens_whole(name):
    old = stored(name)
    result = read_result(EARLIER / f"{name}.json")
    again = json.loads(result.to_json())
    assert again["summary"] == [again["summary"][i] | row for i, row in enumerate(old["summary"])]
    assert len(result.images) == len(old.get("images", ()))
    assert len(result.pairs) == len(old.get("pairs", ()))
    table = json.loads(posebench(f"table a={EARLIER / name}.json --json -").stdout)
    assert_has_values(table["summary"], values(old["summary"]))


@pytest.mark.parametrize("name", [name for name in COMMANDS if "two" not in name])
def test_beside_a_new_result_it_is_tested_if_its_rows_are_enough(name, anew):
    new = anew(COMMANDS[name])
    mixed = combine({"a": EARLIER / f"{name}.json", "new": new})
    summary = json.loads(mixed.to_json())["summary"]
    assert_has_values(summary, values(stored(name)["summary"]))
    assert mixed.methods["a"].row(mixed.rank_by, mixed.headline_group)["low"] >= 0
    assert "earlier version" in mixed.shared_notes[-1]
    if name.startswith(WITH_ENOUGH_ROWS):
        pd.testing.assert_frame_equal(mixed.pairs, combine({"a": new, "new": new}).pairs)
    else:
        assert mixed.pairs.empty
        assert "not tested" in mixed.shared_notes[0]


@pytest.mark.parametrize("name", [name for name in COMMANDS if name.endswith("0.3.0")])
def test_new_exports_keep_the_keys_the_columns_and_the_values(name, anew):
    old = stored(name)
    path = anew(COMMANDS[name])
    new = json.loads(path.read_text())
    assert keys(old) <= keys(new)
    assert_has_values(new["summary"], values(old["summary"]))
    if (EARLIER / f"{name}.csv").exists():
        old_rows = pd.read_csv(EARLIER / f"{name}.csv")
        new_rows = pd.read_csv(path.with_suffix(".csv"))
        pd.testing.assert_frame_equal(new_rows.iloc[:, : old_rows.shape[1]], old_rows)


def test_another_threshold_needs_this_version():
    with pytest.raises(InputError, match="Score it again, with this version or with that --pose"):
        combine([EARLIER / "scenes-0.1.0.json"], pose_thresholds=[(1, 1)])


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_an_old_evaluation(version):
    result = read_result(EARLIER / f"eval-{version}.json")
    assert list(result.methods) == [f"eval-{version}"]
    assert result.value("pose@25cm/2deg", "night") == pytest.approx(100 / 3)
    assert result.images["max_reproj_px"].tolist()[:2] == pytest.approx([628.345392, np.inf])
    assert result.group_counts["day"] == {"queries": 4, "missing": 1, "invalid": 0}
    assert result.settings == Settings(thresholds=[10], pose_thresholds=[(0.25, 2)])
    assert result.table().endswith(f"posebench:{version}\n")
    assert "pair_auc" not in evaluate(*[SAMPLE / "rival.txt"] * 2, settings=result.settings).table()


@pytest.mark.parametrize("name", ["compare", "secret"])
@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_an_old_comparison(name, version):
    path = EARLIER / f"{name}-{version}.json"
    result = read_result(path)
    assert list(result.methods) == ["rough", "precise"]
    assert list(result.evaluations) == ["precise", "rough"]
    assert result.value("reproj@10", "day", method="precise") == 50
    opening, _, test = json.loads(path.read_text())["verdict"].split(", ")
    assert opening in result.table(wide=True)
    assert f"not significant ({test.partition('(')[2]}" in result.table(wide=True)
    assert result.settings.summary_only == result.images.empty == (name == "secret")


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_an_old_alignment_and_its_warning(version):
    result = read_result(EARLIER / f"align-{version}.json")
    assert "Aligned before scoring (sim3, " in result.table()
    (warning,) = result.warnings
    assert (warning.code, warning.file) == ("outliers", "own_frame.txt")


def test_a_model_has_the_digest_that_earlier_versions_gave_it():
    result = evaluate(SAMPLE / "ref", SAMPLE / "precise.txt")
    assert result.signature.startswith("ref:c9c2a247990f|")


def test_new_intervals_are_not_signed_by_the_version_that_scored():
    result = combine([EARLIER / "aligned-0.3.0.json"])
    assert "posebench:" not in result.signature
    assert "earlier version" in result.shared_notes[-1]
