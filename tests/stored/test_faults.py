"""Simulated results that once gave another table than `compare`. `faults/` has their poses."""

from pathlib import Path

import pytest

from tests.support import document, posebench


@pytest.fixture
def stored(monkeypatch, tmp_path):
    """Scores each method by itself, and returns the arguments of `table`."""

    def scored(folder, *evaluations):
        monkeypatch.chdir(Path(__file__).parent / "faults" / folder)
        for index, arguments in enumerate(evaluations):
            done = posebench(f"eval {arguments} --json {tmp_path}/{index}.json")
            assert done.exit_code == 0, done.stderr
        return f"{tmp_path}/*.json"

    return scored


def values(exported, metric):
    return {x["method"]: x["value"] for x in exported["summary"] if x["metric"] == metric}


def test_a_small_lead_on_every_image_is_significant(stored):
    results = stored("steady-lead", "ref.txt ours.txt", "ref.txt rival.txt")
    pairs = document(f"table {results}")["pairs"]
    (test,) = (row for row in pairs if row["metric"] == "median_position_error")
    assert (test["a"], test["closer_percent"], test["shared_images"]) == ("ours", 100, 80)
    assert test["p_holm"] < 1e-4
    assert "~" not in posebench(f"table {results} --metrics median_position_error").stdout


def test_rpes_over_other_steps_are_refused_and_compare_gives_them(stored):
    results = stored("steps-differ", "ref.txt good_keyframes.txt", "ref.txt twice_worse.txt")
    refused = posebench(f"table {results} --metrics rpe_rmse")
    assert (refused.exit_code, "Score them in one `compare`" in refused.stderr) == (2, True)
    unasked = document(f"table {results}")
    assert (values(unasked, "rpe_rmse"), unasked["shared_notes"][0][:6]) == ({}, "No RPE")
    live = values(document("compare ref.txt good_keyframes.txt twice_worse.txt"), "rpe_rmse")
    assert live == pytest.approx({"good_keyframes": 0.0106, "twice_worse": 0.0211}, abs=1e-4)


def test_the_median_over_runs_takes_a_single_run(stored):
    options = "--align rigid --over-runs median --resamples 20"
    methods = ["ours=ours*.txt", "rival.txt"]
    results = stored("table-median-single-run", *(f"gt.txt {x} {options}" for x in methods))
    table = document(f"table {results}")
    live = document(f"compare gt.txt {' '.join(methods)} {options}")
    assert values(table, "ate_rmse") == values(live, "ate_rmse")
    assert table["verdict"] == live["verdict"]


def test_each_result_has_its_own_column_of_confidences(stored):
    columns = ["ref.txt a.txt --confidence-column 9", "ref.txt b.txt --confidence-column 10"]
    table = document(f"table {stored('two-confidences', *columns)} --rank-by pose_ap@0.25/2")
    assert values(table, "pose_ap@0.25/2") == pytest.approx({"a": 81.3, "b": 85.1}, abs=0.05)
    assert table["leader"] == "b"
    refused = posebench("compare ref.txt a.txt b.txt --confidence-column 9")
    assert (refused.exit_code, "has 9 columns" in refused.stderr) == (2, True)
