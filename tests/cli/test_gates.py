from pathlib import Path

import numpy as np
import pytest

from posebench_cli import evaluate
from tests import drives
from tests.support import posebench, shifted

SCENES = "truth/{scene}.txt run/{scene}.txt"


def write(path, distances):
    lines = (f"{name} 0 0 0 1 {x} {y} {z}\n" for name, (*_, x, y, z) in shifted(distances).items())
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join(lines))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """The run solves a large scene and fails a small one: 50 % on average, and 90 % pooled."""
    monkeypatch.chdir(tmp_path)
    for scene, count, error in [("large", 18, 0.04), ("small", 2, 9)]:
        write(f"truth/{scene}.txt", [0] * count)
        write(f"run/{scene}.txt", [error] * count)
    for name, failures in {"base": 6, "better": 0, "noisy": 8, "half": 23, "worse": 30}.items():
        write(f"{name}.txt", [9 * (index * 7 % 40 < failures) for index in range(40)])
    write("ref.txt", [0] * 40)


@pytest.mark.parametrize(
    ("gate", "status"),
    [
        ("--fail-under pose@0.25/2=50", 0),
        ("--fail-under pose@0.25/2=60", 1),
        ("--fail-under all:pose@0.25/2=60", 0),
        ("--fail-over median_position_error=4.6", 0),
        ("--fail-over median_position_error=4.5", 1),
        ("--fail-over all:median_position_error=5cm", 0),
        ("--fail-over all:median_position_error=3cm", 1),
        ("--fail-over large:ate_rmse=0.03", 1),
        ("--fail-over median_rotation_error_deg=1deg", 0),
        ("--fail-over median_rotation_error_deg=0", 0),
    ],
)
def test_a_gate_tests_the_headlines_group_unless_it_names_one(gate, status):
    done = posebench(f"eval {SCENES} {gate}")
    (line,) = done.stderr.splitlines()
    assert (done.exit_code, line[:11]) == (status, ["gate passed", "gate failed"][status])
    assert "gate" not in done.stdout


def test_value_gives_the_headlines_group_too():
    result = evaluate(*SCENES.split())
    assert (result.value("pose@0.25/2"), result.value("pose@0.25/2", "all")) == (50, 90)


@pytest.mark.parametrize(("limit", "status"), [("5", 0), ("3", 1), ("0.05m", 0), ("0.03m", 1)])
def test_a_bare_limit_is_in_the_unit_that_the_table_prints(limit, status):
    command = "eval truth/large.txt run/large.txt --benchmark cambridge"
    assert posebench(f"{command} --fail-over median_position_error={limit}").exit_code == status


def test_an_infinite_error_is_over_any_limit():
    write("few.txt", [0] * 3)
    assert posebench("eval ref.txt few.txt --fail-over median_position_error=1e9").exit_code == 1


@pytest.mark.parametrize(("method", "status"), [("better", 0), ("noisy", 0), ("worse", 1)])
@pytest.mark.parametrize("secrecy", ["", "--summary-only"])
def test_only_a_significant_loss_fails(method, status, secrecy):
    for order in (f"base.txt {method}.txt", f"{method}.txt base.txt"):
        done = posebench(f"compare ref.txt {order} --baseline base --fail-if-worse {secrecy}")
        assert (done.exit_code, "is worse than base" in done.stderr) == (status, bool(status))


@pytest.mark.parametrize(
    ("images", "old", "new", "status"),
    [(1000, 10, 100, 1), (50, 2, 5, 0), (1000, 0, 4, 0), (1000, 100, 190, 0), (1000, 100, 10, 0)],
)
@pytest.mark.parametrize("secrecy", ["", "--summary-only"])
def test_twice_the_failures_fail_unless_they_are_few(images, old, new, status, secrecy):
    """They come in one stretch of a video, which no test can tell from bad luck."""
    for name, failures in {"video": 0, "old": old, "new": new}.items():
        lines = (f"{i:04}.jpg 0 0 0 1 {9 * (i < failures)} {i} 0\n" for i in range(images))
        Path(f"{name}.txt").write_text("".join(lines))
    done = posebench(f"compare video.txt old.txt new.txt --baseline old --fail-if-worse {secrecy}")
    assert (done.exit_code, "over twice" in done.stderr) == (status, bool(status))


def test_the_few_images_of_a_small_scene_are_no_gross_loss():
    write("old/large.txt", [0] * 18)
    write("old/small.txt", [0] * 2)
    done = posebench(f"compare {SCENES} old=old/{{scene}}.txt --baseline old --fail-if-worse")
    assert "50.0 % against 100.0 %" in done.stderr
    assert "over twice" not in done.stderr


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("full.txt", 1),
        ("part.txt", 1),
        ("part.txt --min-coverage 33", 0),
        ("part.txt --min-coverage 50", 1),
        ("most.txt", 0),
    ],
)
def test_a_gate_on_the_ate_needs_most_of_the_run(options, status):
    errors = 1.0 * (drives.FRAMES >= 160)
    drives.tum(Path("drive.txt"))
    for name, count in {"full": 200, "most": 160, "part": 80}.items():
        drives.tum(Path(f"{name}.txt"), drives.FRAMES[:count], errors[:count])
    done = posebench(f"eval drive.txt {options} --fail-over ate_rmse=0.2")
    assert (done.exit_code, "cover" in done.stderr.splitlines()[-1]) == (status, True)


@pytest.mark.parametrize(("options", "status"), [("", 1), ("--min-coverage 30", 0)])
def test_a_stored_result_keeps_the_coverage_that_its_user_asked_for(options, status):
    drives.tum(Path("drive.txt"))
    drives.tum(Path("part.txt"), drives.FRAMES[:80])
    posebench(f"eval drive.txt part.txt {options} --json part.json")
    assert posebench("table part.json --fail-over ate_rmse=0.2").exit_code == status


@pytest.mark.parametrize(
    "gate", ["--fail-over ate_rmse=1", "--fail-if-worse", "--fail-if-worse-by 10"]
)
def test_a_mean_over_scenes_hides_no_short_one(gate):
    for scene in "abc":
        drives.tum(Path(f"gt/{scene}.txt"))
        drives.tum(Path(f"old/{scene}.txt"), errors=0.1)
        drives.tum(Path(f"new/{scene}.txt"), drives.FRAMES[: 80 if scene == "b" else 200], 0.1)
    methods = "old=old/{scene}.txt new=new/{scene}.txt --baseline old"
    done = posebench(f"compare gt/{{scene}}.txt {methods} {gate}")
    assert (done.exit_code, "% of b, and this gate needs 75 %" in done.stderr) == (1, True)


@pytest.mark.parametrize(("factors", "status"), [((19, 57), 1), ((1, 1), 0), ((0.6, 1.5), 0)])
def test_two_scenes_are_enough_for_a_gross_loss(factors, status):
    for scene, factor in zip("ab", factors, strict=True):
        drives.tum(Path(f"gt/{scene}.txt"))
        drives.tum(Path(f"old/{scene}.txt"), errors=0.01)
        drives.tum(Path(f"new/{scene}.txt"), errors=0.01 * factor)
    methods = "old=old/{scene}.txt new=new/{scene}.txt --baseline old"
    done = posebench(f"compare gt/{{scene}}.txt {methods} --fail-if-worse")
    assert done.exit_code == status
    if factors == (0.6, 1.5):
        assert "could not have shown" in done.stderr


def test_a_median_over_runs_that_are_all_far_worse_fails():
    drives.tum(Path("drive.txt"))
    for run, error in enumerate([0.05, 0.06, 0.07, 0.5, 5]):
        drives.tum(Path(f"old/{run}.txt"), errors=0.01 - run / 1000)
        drives.tum(Path(f"new/{run}.txt"), errors=error)
    methods = "old=old/*.txt new=new/*.txt --baseline old --over-runs median"
    assert posebench(f"compare drive.txt {methods} --fail-if-worse").exit_code == 1


@pytest.mark.parametrize(("error", "status"), [(0.1, 0), (0.19, 0), (0.21, 1)])
def test_a_gate_without_a_test_says_so(error, status):
    drives.tum(Path("drive.txt"))
    for name, own in {"old": 0.1, "new": error}.items():  # Equal builds may both cover little.
        drives.tum(Path(f"{name}.txt"), np.arange(100), own)
    done = posebench("compare drive.txt old.txt new.txt --baseline old --fail-if-worse")
    assert (done.exit_code, "could not have shown" in done.stderr) == (status, not status)


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("noisy.txt --fail-if-worse-by 5.8", 1),  # 80 % is 5.9 % under 85 %.
        ("noisy.txt --fail-if-worse-by 5.9", 0),
        ("noisy.txt --fail-if-worse-by 5.8 --summary-only", 1),
        ("half.txt --fail-if-worse-by 50", 0),  # 42.5 % is just half of 85 %.
        ("better.txt --fail-if-worse-by 0", 0),
        ("copy=base.txt --fail-if-worse-by 0", 0),
        ("noisy.txt --rank-by ate_rmse --fail-if-worse-by 15", 1),  # sqrt(8 / 6) is 1.155.
        ("noisy.txt --rank-by ate_rmse --fail-if-worse-by 16", 0),
    ],
)
def test_a_tolerance_is_a_share_of_the_baselines_value(options, status):
    done = posebench(f"compare ref.txt base.txt {options} --baseline base --no-intervals")
    assert (done.exit_code, done.stderr.count("gate ")) == (status, 1)


def test_a_lost_run_is_a_loss():
    write("few.txt", [0] * 3)
    command = "compare ref.txt base.txt few.txt --rank-by ate_rmse --fail-if-worse --baseline"
    assert [posebench(f"{command} {label}").exit_code for label in ("base", "few")] == [1, 0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--fail-over pose@0.25/2=5", "--fail-under"),
        ("--fail-under median_position_error=5", "--fail-over"),
        ("--fail-over median_position_error", "METRIC=VALUE"),
        ("--fail-over median_position_error=nan", "METRIC=VALUE"),
        ("--fail-over median_position_error=5deg", "not in deg"),
        ("--fail-over median_rotation_error_deg=5cm", "not in cm"),
        ("--fail-if-worse", "--baseline"),
        ("--fail-if-worse --baseline base --no-intervals", "--no-intervals"),
        ("--fail-if-worse-by 5", "--baseline"),
        ("--fail-if-worse-by -5 --baseline base", "0 or more"),
        ("--fail-if-worse-by nan --baseline base", "0 or more"),
    ],
)
def test_a_gate_that_cannot_be_tested_is_refused(options, cause):
    done = posebench(f"compare ref.txt base.txt worse.txt {options} --json out.json")
    assert (done.exit_code, cause in done.stderr, Path("out.json").exists()) == (2, True, False)
