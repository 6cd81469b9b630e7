import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from posebench_cli import Settings, evaluate
from posebench_cli.cli.main import cli
from tests.support import PROGRAM, document, posebench

pytestmark = pytest.mark.usefixtures("sample")


def test_standard_input_and_output():
    piped = posebench("eval ref - --csv -", stdin=Path("rough.txt").read_bytes())
    to_file = posebench("eval ref rough.txt --csv errors.csv")
    assert piped.stdout == Path("errors.csv").read_text()
    assert "0 missing, 0 invalid, 0 extra" in to_file.stdout
    assert piped.stderr == to_file.stderr == ""


def test_options_reach_the_settings():
    found = document(
        "eval ref rough.txt --thresholds 7.5,3 --pose-thresholds 1/2 "
        "--confidence 0.8 --points visible"
    )
    settings = Settings(
        thresholds=[3, 7.5], pose_thresholds=[(1, 2)], confidence=0.8, points="visible"
    )
    expected = evaluate("ref", "rough.txt", settings=settings)
    assert found["signature"] == expected.signature
    assert [row["low"] for row in found["summary"]] == expected.summary["low"].tolist()


@pytest.mark.parametrize(
    ("gate", "status"),
    [
        ("reproj@100=50", 0),
        ("reproj@10=50", 1),
        ("night:pose@0.50/5=60", 1),
        ("day:POSE@0.5/5=60%", 0),
    ],
)
def test_a_gate_sets_the_status_and_the_outputs_still_appear(gate, status):
    done = posebench(f"eval ref rough.txt --fail-under {gate} --json out.json")
    assert (done.exit_code, "gate failed" in done.stderr, Path("out.json").exists()) == (
        status,
        bool(status),
        True,
    )


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("eval nowhere rough.txt", "nowhere: cannot be read"),
        ("eval ref ''", "empty"),
        ("eval ref/queries rough.txt", "holds no model"),
        ("eval - -", "only one input"),
        ("eval ref rough.txt --thresholds 0", "positive"),
        ("eval ref rough.txt --thresholds nan", "positive"),
        ("eval ref rough.txt --confidence 95", "such as 0.95"),
        ("eval ref rough.txt --convention sideways", "xyzw"),
        ("eval ref rough.txt --fail-under reproj@11=5", "reproj@10"),
        ("eval ref rough.txt --fail-under reproj@10", "METRIC=PERCENT"),
        ("eval ref rough.txt --fail-under median_reproj_px=5", "accuracy"),
        ("eval ref rough.txt --fail-under dusk:reproj@10=5", "day, night"),
        ("eval precise.txt rough.txt --fail-under reproj@10=0", "only poses"),
        ("eval ref rough.txt --summary-only --csv a.csv", "--summary-csv"),
        ("eval ref rough.txt --output a.txt", "--align"),
        ("eval ref rough.txt rival.txt", "Use compare"),
        ("eval ref a=rough.txt a=./rough.txt", "given twice"),
        ("eval ref 'runs/*.txt'", "cannot be read"),
        ("eval precise.txt rough.txt --metrics reproj@10", "only poses"),
        (
            "eval ref rough.txt --metrics drift_percent --queries ref/queries/night.txt --delta 0",
            "from 1",
        ),
        ("eval ref rough.txt --depth-scale 5000", "--points depth"),
        ("eval ref rough.txt --scenes a", "{scene}"),
        ("compare ref rough.txt rival.txt --baseline best", "rough, rival"),
        ("convert rough.txt rough.txt", "would overwrite"),
        ("eval ref rough.txt --report a.html --images nowhere", "no such folder"),
        ("compare ref rough.txt rough.txt", "LABEL=FILE"),
        ("align --point-pairs stereo_before.txt rough.txt", "no name matches"),
    ],
)
def test_bad_input_gets_one_line_and_status_two(command, cause):
    done = posebench(command)
    assert (done.exit_code, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert cause in done.stderr


def test_labels():
    Path("lr=0.1").mkdir()
    Path("rival.txt").rename("lr=0.1/rough.txt")
    found = document(
        "compare ref rough.txt lr=0.1/rough.txt a=b=precise.txt "
        "--queries dark=ref/queries/night.txt"
    )
    assert [method["method"] for method in found["methods"]] == [
        "a=b",
        "lr=0.1/rough.txt",
        "rough.txt",
    ]
    assert {row["group"] for row in found["pairs"]} == {"dark", "all"}


def test_check_exits_with_one_on_a_fault():
    assert posebench("check ref precise.txt").exit_code == 0
    done = posebench("check incomplete.txt --queries ref/queries/night.txt")
    assert (done.exit_code, "queries in night/ missing" in done.stdout) == (1, True)
    assert [fault["code"] for fault in document("check ref own_frame.txt")["faults"]] == ["frame"]


def test_uncertainty_exports_covariances():
    image = document("uncertainty ref --resamples 20 --no-bundle")["images"][0]
    titles, cells = (
        line.split(",")
        for line in posebench(
            "uncertainty ref --resamples 20 --no-bundle --csv -"
        ).stdout.splitlines()[:2]
    )
    assert np.shape(image["covariance"]) == (6, 6)
    assert float(cells[titles.index("cov_ry_cx")]) == image["covariance"][1][3]
    assert document("uncertainty rough.txt")["images"][0]["covariance"] is None


@pytest.mark.parametrize(
    "command", ["align ref own_frame.txt", "eval ref own_frame.txt --align sim3"]
)
def test_the_aligned_submission_scores_as_if_aligned(command):
    assert "--align sim3" in posebench("eval ref own_frame.txt").stderr
    assert "align:sim3" in posebench(f"{command} --resamples 20 --output aligned.txt").stdout
    expected = evaluate(
        "ref", "own_frame.txt", settings=Settings(align="sim3", resamples=20)
    ).images
    assert evaluate("ref", "aligned.txt").images["max_reproj_px"].tolist() == pytest.approx(
        expected["max_reproj_px"].tolist()
    )


def test_aligned_points_need_no_more_aligning():
    command = "align --point-pairs stereo_before.txt --model rigid --resamples 100"
    assert (
        "favours heiv"
        in posebench(
            f"{command} stereo_after.txt --estimator all --output moved.txt "
            "--csv p.csv --summary-csv s.csv"
        ).stdout
    )
    (fit,) = document(f"{command} moved.txt")["fits"]
    assert [*fit["quaternion"], *fit["translation"], fit["scale"]] == pytest.approx(
        [1, 0, 0, 0, 0, 0, 0, 1], abs=1e-8
    )
    assert (np.shape(fit["covariance"]), np.shape(fit["points"][0]["covariance"])) == (
        (6, 6),
        (3, 3),
    )


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*PROGRAM, "eval", "ref", "rough.txt", "--csv", "-", "--json", "a.json"],
        stdout=writer,
        stderr=subprocess.PIPE,
    )
    assert (done.returncode, done.stderr, Path("a.json").exists()) == (0, b"", True)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_quietly(number):
    """The second scene's submission is a pipe, so the signal comes after pycolmap has loaded."""
    for scene in "ab":
        Path(f"{scene}_ref").symlink_to("ref")
    Path("rough.txt").rename("a.txt")
    os.mkfifo("b.txt")
    process = subprocess.Popen(
        [*PROGRAM, "eval", "{scene}_ref", "{scene}.txt", "--csv", "out.csv"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with Path("b.txt").open("w"):
        process.send_signal(number)
        assert (process.communicate()[1], process.returncode) == (b"", -number)
    assert not Path("out.csv").exists()


def test_progress_shows_on_a_terminal():
    screen, terminal = os.openpty()
    subprocess.run(
        [*PROGRAM, "uncertainty", "ref", "--resamples", "20", "--no-bundle"],
        stdout=subprocess.DEVNULL,
        stderr=terminal,
        check=True,
    )
    os.close(terminal)
    assert b"resampling" in os.read(screen, 1000)


def test_help_loads_no_heavy_library():
    code = (
        "import sys, posebench_cli.cli.main; print({'numpy', 'pandas', 'tqdm'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_scoring_without_floors_loads_no_sparse_solver():
    code = "import sys, posebench_cli.api.evaluation; print('scipy.sparse' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_a_gate_passes_on_equality(sample):
    command = "eval ref precise.txt --fail-under night:reproj@10="
    assert [posebench(command + limit).exit_code for limit in ("30", "30.001")] == [0, 1]


def test_every_option_stands_under_a_heading():
    for name, command in cli.commands.items():
        text = posebench(f"{name} --help").stdout
        assert re.findall(r"(?m)^  (?:-h, )?(--\S+)", text.partition("Help:")[2]) == ["--help"]
        assert all(
            option.opts[0] in text for option in command.params if option.opts[0].startswith("--")
        )


def test_align_and_check_take_scenes():
    for scene, submission in {"a": "own_frame", "b": "precise"}.items():
        Path(f"{scene}_ref").symlink_to("ref")
        Path(f"{scene}_est.txt").symlink_to(f"{submission}.txt")
    inputs = "{scene}_ref {scene}_est.txt"
    first, second = document(f"align {inputs} --resamples 20")["scenes"]
    alone = document("align ref own_frame.txt --resamples 20")
    assert (first["scene"], first["fits"]) == ("a", alone["fits"])
    assert second["fits"][0]["scale"] == pytest.approx(1, abs=0.01)
    assert [(f["code"], f["file"]) for f in document(f"check {inputs}")["faults"]] == [
        ("frame", "a_est.txt")
    ]


def test_a_label_given_twice_and_a_glob_are_runs():
    Path("runs").mkdir()
    for name in ("precise", "rival"):
        Path(f"runs/{name}.txt").write_text(Path(f"{name}.txt").read_text())
    twice, globbed = (
        document("eval ref a=precise.txt a=rival.txt"),
        document("eval ref 'a=runs/*.txt'"),
    )
    assert twice["summary"] == globbed["summary"]
    assert globbed["run_sources"] == ["runs/precise.txt", "runs/rival.txt"]
    assert {row["runs"] for row in twice["summary"]} == {2}


def test_one_note_serves_all_the_files_that_were_read_alike(sample):
    done = posebench("eval drive/truth.txt drive/run*.txt --align rigid")
    assert done.stderr == (
        "note: drive/truth.txt, drive/run1.txt and 2 more: read as a TUM trajectory, "
        "camera to world\n"
    )


def test_a_folder_that_holds_a_file_of_poses_leads_to_it(sample):
    Path("drive/transforms.json").touch()
    assert "To read drive/transforms.json, give that file" in posebench("eval ref drive").stderr
