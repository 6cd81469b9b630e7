"""`--times`: keyframes in TUM's format against a reference in KITTI's."""

import numpy as np
import pytest

from posebench_cli import InputError, Settings, evaluate
from tests import drives
from tests.drives import FRAMES

LINES = [f"{frame / 10:e}" for frame in FRAMES]


@pytest.fixture
def score(tmp_path):
    truth = drives.kitti(tmp_path / "truth.txt")
    frames = FRAMES[::4]
    poses = zip(frames / 10, drives.centres(frames, 0.01 * frames), strict=True)
    keyframes = drives.write(tmp_path / "keys.txt", ([t, *xyz, 0, 0, 0, 1] for t, xyz in poses))

    def scored(lines, run=keyframes, **more):
        times = drives.write(tmp_path / "times.txt", zip(lines))
        return evaluate(truth, run, settings=Settings(times=times, **more))

    return scored


@pytest.mark.parametrize(
    "lines",
    [LINES, ["# seconds", "", *LINES], ["time", *LINES], [f"{line},\r" for line in LINES]],
    ids=["KITTI's", "a comment", "a header", "a spreadsheet's"],
)
def test_keyframes_find_their_frames(lines, score):
    result = score(lines)
    assert result.value("ate_rmse") == pytest.approx(0.01 * np.sqrt(np.mean(FRAMES[::4] ** 2)))
    assert result.value("coverage") == 98.5


@pytest.mark.parametrize("frames", [FRAMES, FRAMES[:150:2]])
def test_a_run_in_kittis_format_gets_the_times_too(frames, score, tmp_path):
    run = drives.kitti(tmp_path / "run.txt", frames, 0.01 * frames, indexed=len(frames) < 200)
    assert score(LINES, run, delta="1s").value("rpe_rmse") == pytest.approx(0.1)


def test_an_empty_run_is_lost(score, tmp_path):
    assert score(LINES, drives.write(tmp_path / "empty.txt", [])).counts["lost"] == 1


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (LINES[:-1], "200 frames, but .* 199 times"),
        ([*LINES, "21"], "200 frames, but .* 201 times"),
        (LINES[::-1], "backwards"),
        ([], "holds no times"),
        (["0", "nan"], "one time a line"),
        (["0 1", "2 3"], "one time a line"),
        (["?", "0"], "one time a line"),
    ],
)
def test_times_that_do_not_fit_are_refused(lines, cause, score):
    with pytest.raises(InputError, match=cause):
        score(lines)


def test_without_them_the_error_names_the_option(tmp_path):
    with pytest.raises(InputError, match="--times"):
        evaluate(drives.kitti(tmp_path / "truth.txt"), drives.tum(tmp_path / "a.txt", FRAMES[::4]))


def test_the_times_show_in_the_signature(score):
    later = [f"{frame / 10 + 0.001}" for frame in FRAMES]
    assert "|times|" in score(LINES).signature
    assert score(LINES).signature != score(later).signature
