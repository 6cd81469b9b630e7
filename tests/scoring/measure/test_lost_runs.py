"""No run gains by giving less, and one failure is one cell."""

import math
import re
from pathlib import Path

import numpy as np
import pytest

from posebench_cli import InputError, Settings, compare, evaluate
from posebench_cli.findings import Code
from tests import drives
from tests.drives import FRAMES
from tests.support import posebench, summary_row

FAILED = ["ate_rmse", "ate_mean", "ate_max", "rpe_rmse", "rpe_rotation_rmse_deg"]


@pytest.fixture
def truth(tmp_path):
    return drives.tum(tmp_path / "truth.txt")


def losses(result):
    return [str(warning) for warning in result.warnings if warning.code == Code.LOST_RUN]


@pytest.mark.parametrize("matching", drives.MATCHINGS)
def test_a_short_run_fails_and_is_told_how_to_score_its_part(matching, tmp_path):
    reference, run, queries = drives.matched(matching, tmp_path, FRAMES[:51], 0.125)
    result = evaluate(reference, run, queries=queries)
    assert [result.value(name) for name in FAILED] == [math.inf] * len(FAILED)
    assert result.counts["lost"] == 1
    (message,) = losses(result)
    assert "an ATE of 0.125 m; --min-coverage 25 " in message
    part = evaluate(reference, run, queries=queries, settings=Settings(min_coverage=25))
    assert part.value("ate_rmse") == pytest.approx(0.125)


@pytest.mark.parametrize(("poses", "is_lost"), [(65, True), (66, False)])
def test_a_third_is_enough(poses, is_lost, truth, tmp_path):
    result = evaluate(truth, drives.tum(tmp_path / "run.txt", FRAMES[:poses]))
    assert math.isinf(result.value("ate_rmse")) == is_lost


@pytest.mark.parametrize("poses", [29, 57])
def test_exactly_the_least_coverage_is_enough(poses, truth, tmp_path):
    run = drives.tum(tmp_path / "run.txt", FRAMES[: 2 * poses])
    assert evaluate(truth, run, settings=Settings(min_coverage=poses)).value("ate_rmse") == 0
    (message,) = losses(evaluate(truth, run, settings=Settings(min_coverage=90)))
    assert f"--min-coverage {poses} " in message


def test_a_lost_run_fails_the_drift(tmp_path):
    frames = np.arange(600)
    truth = drives.tum(tmp_path / "truth.txt", frames)
    result = evaluate(truth, drives.tum(tmp_path / "run.txt", frames[:50]))
    assert result.value("drift_percent") == math.inf


@pytest.mark.parametrize(("poses", "leader"), [(149, "full"), (150, "short")])
def test_the_leader_has_three_quarters_of_the_fullest(poses, leader, truth, tmp_path):
    short = drives.tum(tmp_path / "short.txt", FRAMES[:poses], 0.01)
    assert (
        compare(truth, [short, drives.tum(tmp_path / "full.txt", errors=0.1)]).ranked[0] == leader
    )


def test_where_all_are_lost_none_leads(truth, tmp_path):
    runs = [drives.tum(tmp_path / f"{count}.txt", FRAMES[:count]) for count in (0, 20)]
    assert compare(truth, runs).leader is None


@pytest.mark.parametrize(("over_runs", "expected"), [("mean", math.inf), ("median", 0.3)])
def test_only_the_median_survives_a_lost_run(over_runs, expected, truth, tmp_path):
    runs = [drives.tum(tmp_path / f"{error}.txt", errors=error) for error in (0.1, 0.2, 0.3, 0.9)]
    runs.append(drives.tum(tmp_path / "short.txt", FRAMES[:15]))
    row = summary_row(evaluate(truth, runs, settings=Settings(over_runs=over_runs)), "ate_rmse")
    assert (row["value"], row["runs"], row["lost_runs"]) == (pytest.approx(expected), 5, 1)


def two_scenes(folder, rng):
    for scene in ("hall", "yard"):
        drives.tum(folder / f"truth/{scene}.txt")
        for run in range(3):
            drives.tum(folder / f"runs/{scene}/{run}.txt", errors=rng.normal(0, 0.1, 200))
    return str(folder / "truth/{scene}.txt"), str(folder / "runs/{scene}/*.txt")


@pytest.mark.parametrize("poses", [None, 0, 1, 2, 15], ids=lambda count: f"{count} poses")
def test_one_failure_is_one_cell(poses, rng, tmp_path):
    inputs = two_scenes(tmp_path, rng)
    settings = Settings(align="rigid", over_runs="median")
    before = evaluate(*inputs, settings=settings)
    spoiled = tmp_path / "runs/yard/1.txt"
    spoiled.unlink()
    if poses is not None:
        drives.tum(spoiled, FRAMES[:poses])
    after = evaluate(*inputs, settings=settings)
    assert summary_row(after, "ate_rmse", "hall") == summary_row(before, "ate_rmse", "hall")
    row = summary_row(after, "ate_rmse", "yard")
    assert (row["runs"], row["lost_runs"]) == (3, 1)
    assert before.value("ate_rmse", "yard") <= row["value"] < 0.2
    assert after.value("ate_rmse", "mean") == pytest.approx(
        (row["value"] + before.value("ate_rmse", "hall")) / 2
    )
    assert "Nothing was submitted" not in " ".join(after.notes)


def test_the_table_shows_a_lost_run_and_why_a_short_method_does_not_lead(rng, tmp_path):
    truth, runs = two_scenes(tmp_path, rng)
    (tmp_path / "runs/yard/2.txt").write_text("")
    for scene in ("hall", "yard"):
        drives.tum(tmp_path / f"half/{scene}.txt", FRAMES[:100])
    methods = f"whole={runs} half={tmp_path}/half/{{scene}}.txt"
    printed = posebench(f"compare {truth} {methods} --wide --over-runs median").stdout
    whole, half = (line.split()[1:] for line in printed.splitlines()[1:3])
    assert "/3" not in whole[0]
    assert "2/3" in " ".join(whole)
    assert "*" not in " ".join(half)
    assert "whole leads" in printed
    assert "half covers 50.0 %" in printed


def test_a_line_that_cannot_be_read_stays_an_error(rng, tmp_path):
    inputs = two_scenes(tmp_path, rng)
    with (tmp_path / "runs/yard/1.txt").open("a") as file:
        file.write("1400000020.0 1 2\n")
    with pytest.raises(InputError, match=r"1\.txt.*201"):
        evaluate(*inputs)


def test_poses_that_are_nan_do_not_cover(real):
    folder = real / "faults/lost-as-nan"
    methods = [folder / "nan.txt", folder / "full.txt"]
    result = compare(folder / "gt.txt", methods, settings=Settings(align="rigid"))
    assert result.ranked == ["full", "nan"]
    assert result.evaluations["nan"].value("coverage") == pytest.approx(15)
    assert result.evaluations["nan"].value("ate_rmse") == math.inf


def test_a_short_run_is_not_averaged_in(real):
    folder = real / "faults/short-run"
    result = evaluate(folder / "gt.txt", f"{folder}/runs/*.txt", settings=Settings(align="rigid"))
    row = summary_row(result, "ate_rmse")
    assert (row["value"], row["runs"], row["lost_runs"]) == (math.inf, 3, 1)


def test_one_right_pose_does_not_pass_a_gate(real, monkeypatch):
    monkeypatch.chdir(real / "faults/secret-one-pose")
    assert posebench("eval gt.txt one.txt --summary-only --fail-under pose@0.25/2=1").exit_code == 1
    assert evaluate("gt.txt", "one.txt").value("pose@0.25/2") == 0.5


def test_the_average_counts_the_runs_of_all_scenes(rng, tmp_path):
    inputs = two_scenes(tmp_path, rng)
    (tmp_path / "runs/hall/0.txt").write_text("")
    drives.tum(tmp_path / "runs/yard/1.txt", FRAMES[:15])
    result = evaluate(*inputs, settings=Settings(over_runs="median"))
    printed = result.table(wide=True)
    assert re.findall(r"\((\d/\d)\)", printed.splitlines()[1]) == ["2/3", "2/3", "4/6"]
    assert result.value("coverage") == result.coverage_percent == 100
    assert "0.103 (2/3)/100.0" in printed
    assert summary_row(result, "ate_rmse", "yard")["n"] == 200


def test_a_lost_run_takes_no_stamps_from_another_method(truth, tmp_path):
    keyframes = [drives.tum(tmp_path / f"{run}.txt", FRAMES[::5], 0.01) for run in range(2)]
    keyframes.append(drives.tum(tmp_path / "empty.txt", FRAMES[:0]))
    methods = {"keyframes": keyframes, "dense": drives.tum(tmp_path / "dense.txt", errors=0.1)}
    settings = Settings(over_runs="median")
    result = compare(truth, methods, settings=settings)
    assert result.methods["keyframes"].counts == evaluate(truth, keyframes).counts
    assert "keyframes is closer than dense on 40 of 40 " in repr(result)


def test_a_lost_run_does_not_decide_who_is_closer(truth, tmp_path):
    keyframes = [drives.tum(tmp_path / f"{run}.txt", FRAMES[::5], 0.01) for run in range(2)]
    keyframes.append(drives.tum(tmp_path / "short.txt", FRAMES[:50]))
    methods = {"keyframes": keyframes, "dense": drives.tum(tmp_path / "dense.txt", errors=0.1)}
    result = compare(truth, methods, settings=Settings(over_runs="median"))
    assert "keyframes is closer than dense on 40 of 40 " in repr(result)


def test_the_table_says_which_methods_have_no_test(rng, tmp_path):
    truth, runs = two_scenes(tmp_path, rng)
    for scene in ("hall", "yard"):
        drives.tum(tmp_path / f"once/{scene}.txt", errors=0.5)
        for run in range(3):
            drives.tum(tmp_path / f"more/{scene}/{run}.txt", errors=rng.normal(0, 0.1, 200))
            drives.tum(tmp_path / f"lost/{scene}/{run}.txt")
    (tmp_path / "lost/yard/0.txt").write_text("")
    methods = {name: f"{tmp_path}/{name}/{{scene}}/*.txt" for name in ("more", "lost")}
    methods |= {"runs": runs, "once": f"{tmp_path}/once/{{scene}}.txt"}
    printed = compare(truth, methods).table(wide=True)
    assert "There is no test of lost, since" in printed
    assert "a single run have no test" in printed


def test_each_list_has_its_own_coverage(truth, tmp_path):
    stamps = [line.split()[0] for line in Path(truth).read_text().splitlines() if line[0] != "#"]
    queries = {"first": stamps[:100], "second": stamps[100:]}
    result = evaluate(truth, drives.tum(tmp_path / "run.txt", FRAMES[:120]), queries=queries)
    found = [result.value("coverage", group) for group in ("first", "second", "all")]
    assert found == pytest.approx([100, 20, 60])


def test_pooled_scenes_weigh_by_their_duration_whatever_the_references_rate(tmp_path):
    drives.tum(tmp_path / "truth/fast.txt")
    drives.tum(tmp_path / "truth/slow.txt", FRAMES[::5])
    drives.tum(tmp_path / "run/fast.txt")
    drives.tum(tmp_path / "run/slow.txt", FRAMES[:0])
    result = evaluate(f"{tmp_path}/truth/{{scene}}.txt", f"{tmp_path}/run/{{scene}}.txt")
    assert result.value("coverage", "all") == pytest.approx(50)
    assert result.value("pose@5/10", "all") == pytest.approx(50)


def test_a_secret_trajectory_does_not_call_the_matched_poses_its_own_choice(truth, tmp_path):
    run = drives.tum(tmp_path / "run.txt", FRAMES[:1])
    result = evaluate(truth, run, settings=Settings(summary_only=True))
    assert "1 query (the poses matched by time)" in result.table()
