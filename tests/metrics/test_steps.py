"""`--delta`, and the steps that methods share."""

import numpy as np
import pytest

from posebench_cli import InputError, Settings, compare, evaluate
from posebench_cli.api.evaluation import score
from tests import drives
from tests.drives import FRAMES
from tests.support import summary_row

SLIP = 0.01
"""The error that each frame adds, so a step of k frames has k times as much."""


def slipping(path, frames=FRAMES, slip=SLIP):
    return drives.tum(path, frames, slip * frames)


@pytest.mark.parametrize(
    ("delta", "frames", "steps"),
    # A frame is 0.255 m from the last.
    [(1, 1, 199), (7, 7, 28), ("1s", 10, 19), ("0.25s", 3, 66), ("1m", 4, 49), ("2.5m", 10, 19)],
)
def test_the_length_of_a_step(delta, frames, steps, tmp_path):
    truth, run = drives.tum(tmp_path / "truth.txt"), slipping(tmp_path / "run.txt")
    row = summary_row(evaluate(truth, run, settings=Settings(delta=delta)), "rpe_rmse")
    assert (row["value"], row["n"]) == (pytest.approx(frames * SLIP), steps)


def test_metres_are_along_the_reference(tmp_path):
    truth, run = drives.tum(tmp_path / "truth.txt"), slipping(tmp_path / "run.txt", slip=3)
    result = evaluate(truth, run, settings=Settings(delta="1m"))
    assert result.value("rpe_rmse") == pytest.approx(4 * 3)


def test_seconds_need_stamps(tmp_path):
    truth = drives.kitti(tmp_path / "truth.txt")
    with pytest.raises(InputError, match="--times"):
        evaluate(truth, drives.kitti(tmp_path / "run.txt"), settings=Settings(delta="1s"))


@pytest.mark.parametrize(("delta", "frames"), [(1, 5), ("1s", 10), ("1m", 5)])
def test_the_rate_of_output_does_not_rank(delta, frames, tmp_path):
    methods = {
        "keyframes": slipping(tmp_path / "keyframes.txt", FRAMES[::5]),
        "worse": slipping(tmp_path / "worse.txt", slip=2 * SLIP),
    }
    result = compare(drives.tum(tmp_path / "truth.txt"), methods, settings=Settings(delta=delta))
    found = [result.evaluations[label].value("rpe_rmse") for label in methods]
    assert found == pytest.approx([frames * SLIP, 2 * frames * SLIP])


def test_methods_without_a_shared_pose_have_an_rpe_only_in_seconds_or_metres(tmp_path):
    truth = drives.tum(tmp_path / "truth.txt")
    methods = [slipping(tmp_path / f"{start}.txt", FRAMES[start::2]) for start in (0, 1)]
    assert "rpe_rmse" not in set(compare(truth, methods).summary["metric"])
    summary = compare(truth, methods, settings=Settings(delta="1s")).summary
    assert np.allclose(summary.query("metric == 'rpe_rmse'")["value"].to_numpy(), [10 * SLIP] * 2)


def test_a_lost_method_takes_no_steps_from_the_others(tmp_path):
    methods = [slipping(tmp_path / "full.txt"), slipping(tmp_path / "lost.txt", FRAMES[:20])]
    result = compare(drives.tum(tmp_path / "truth.txt"), methods)
    assert summary_row(result.evaluations["full"], "rpe_rmse")["n"] == 199


def test_equal_steps_have_one_digest_wherever_they_are_scored(tmp_path):
    truth = drives.tum(tmp_path / "truth.txt")
    dense = slipping(tmp_path / "dense.txt")
    sparse = slipping(tmp_path / "sparse.txt", FRAMES[::5])
    lost = slipping(tmp_path / "lost.txt", FRAMES[:20])

    def digests(*paths):
        methods = score(truth, {path.stem: path for path in paths}).measurement.methods
        return [np.unique(run.table["_steps"]).item() for (run,) in methods]

    (alone,) = digests(sparse)
    assert digests(dense, sparse, lost) == [alone, alone, ""]
    assert digests(dense)[0] not in (alone, "")


def test_keyframes_beat_every_frame_of_a_worse_method(real):
    folder = real / "faults/keyframes"
    result = compare(
        folder / "ref.txt", [folder / "good_keyframes.txt", folder / "twice_worse.txt"]
    )
    found = {label: own.value("rpe_rmse") for label, own in result.evaluations.items()}
    assert found == pytest.approx({"good_keyframes": 0.0224, "twice_worse": 0.0448}, abs=1e-4)


@pytest.mark.parametrize(("delta", "expected"), [("1m", 0.077210), ("1s", 0.079755)])
def test_evos_figures(delta, expected, real):
    """evo has no steps in seconds. The run has 20 poses a second, so that is its `--delta 20`."""
    files = real / "slam/MH_04_groundtruth.txt", real / "slam/every-frame/run0.txt"
    result = evaluate(*files, settings=Settings(delta=delta))
    assert result.value("rpe_rmse") == pytest.approx(expected, abs=1e-6)
