from pathlib import Path

import pytest

from posebench_cli import evaluate
from tests.support import posebench, shifted

SCENES = "truth/{scene}.txt run/{scene}.txt"


def write(path, distances):
    lines = (f"{name} {' '.join(map(str, pose))}\n" for name, pose in shifted(distances).items())
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join(lines))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """The run solves a large scene and fails a small one: 50 % on average, and 90 % pooled."""
    monkeypatch.chdir(tmp_path)
    for scene, count, error in [("large", 18, 0.04), ("small", 2, 9)]:
        write(f"truth/{scene}.txt", [0] * count)
        write(f"run/{scene}.txt", [error] * count)
    for name, failures in {"base": 6, "better": 0, "noisy": 8, "worse": 30}.items():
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
    ],
)
def test_a_gate_tests_the_headlines_group_unless_it_names_one(gate, status):
    done = posebench(f"eval {SCENES} {gate}")
    assert (done.exit_code, "gate failed" in done.stderr) == (status, bool(status))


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
        ("--fail-if-worse --baseline base --rank-by ate_rmse", "has no test"),
    ],
)
def test_a_gate_that_cannot_be_tested_is_refused(options, cause):
    done = posebench(f"compare ref.txt base.txt worse.txt {options} --json out.json")
    assert (done.exit_code, cause in done.stderr, Path("out.json").exists()) == (2, True, False)
