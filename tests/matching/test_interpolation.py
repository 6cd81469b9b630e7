"""`--interpolate`, against SciPy's slerp."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from posebench_cli import InputError, Settings, evaluate
from tests import drives
from tests.drives import FRAMES
from tests.support import posebench

INTERPOLATE = Settings(interpolate=True, no_intervals=True)


def written(path, times_s, centres, turns):
    np.savetxt(path, np.c_[times_s, centres, turns.as_quat()], "%.12f")
    return path


@pytest.mark.parametrize("step_s", [0.013, 0.17], ids=["faster", "slower"])
def test_positions_are_linear_and_rotations_take_the_short_way(step_s, rng, tmp_path):
    times_s = np.arange(60) / 10
    centres = rng.normal(size=(60, 3))
    turns = Rotation.from_quat(rng.normal(size=(60, 4)))
    own_s = np.arange(0, 5.9, step_s)
    between = np.column_stack([np.interp(own_s, times_s, axis) for axis in centres.T])
    truth = written(tmp_path / "truth.txt", 1.4e9 + times_s, centres, turns)
    run = written(tmp_path / "run.txt", 1.4e9 + own_s, between, Slerp(times_s, turns)(own_s))
    result = evaluate(truth, run, settings=INTERPOLATE)
    assert result.counts["queries"] == len(own_s)
    assert result.value("ate_max") < 1e-4
    assert result.images["rotation_error_deg"].max() < 0.01


def test_nothing_is_made_up_in_a_gap_or_beyond_the_ends(tmp_path):
    truth = drives.tum(tmp_path / "truth.txt", np.r_[10:50, 51:100, 130:190])
    result = evaluate(truth, drives.tum(tmp_path / "run.txt", FRAMES + 0.5), settings=INTERPOLATE)
    assert list(map(float, result.images["name"])) == list(
        map(float, drives.stamps(np.r_[10:49, 51:99, 130:189] + 0.5))
    )
    assert result.value("coverage") > 98


def test_a_stamp_at_the_edge_of_a_gap_has_the_references_own_pose(tmp_path):
    frames = np.r_[:50, 70, 100:200]
    truth = drives.tum(tmp_path / "truth.txt", frames)
    result = evaluate(truth, drives.tum(tmp_path / "run.txt"), settings=INTERPOLATE)
    assert result.counts["queries"] == len(frames)
    assert result.value("ate_max") < 1e-9


def test_the_signature_has_the_option_and_nothing_of_the_run(tmp_path):
    truth = drives.tum(tmp_path / "truth.txt")
    runs = (FRAMES + 0.3, FRAMES[::7] + 0.6, FRAMES[:0])
    (signature,) = {
        drives.signature_without_steps(
            evaluate(truth, drives.tum(tmp_path / "run.txt", frames), settings=INTERPOLATE)
        )
        for frames in runs
    }
    plain = evaluate(truth, truth, settings=Settings(no_intervals=True))
    assert (
        signature.replace("|interpolate", "") == drives.signature_without_steps(plain) != signature
    )


def test_the_fit_may_be_on_listed_stamps(tmp_path):
    truth = drives.tum(tmp_path / "truth.txt")
    run = drives.tum(tmp_path / "run.txt", FRAMES + 0.3, np.where(FRAMES < 150, 1, 3))
    start = drives.write(tmp_path / "start.txt", zip(drives.stamps(FRAMES[:100])))
    settings = Settings(interpolate=True, align="rigid", align_on=start)
    assert evaluate(truth, run, settings=settings).value("ate_max") == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize("matching", ["by listed stamps", "by index"])
def test_it_needs_two_trajectories_with_stamps(matching, tmp_path):
    reference, run, queries = drives.matched(matching, tmp_path, FRAMES)
    with pytest.raises(InputError, match="--interpolate"):
        evaluate(reference, run, queries=queries, settings=INTERPOLATE)


def test_a_tolerance_for_stamps_has_no_effect_on_it(tmp_path):
    truth = drives.tum(tmp_path / "truth.txt")
    assert posebench(f"eval {truth} {truth} --interpolate --max-time-diff 0.05").exit_code == 2


@pytest.mark.parametrize(("error", "is_told"), [(0, True), (0.2, False)])
def test_the_option_is_named_where_the_stamps_explain_the_error(error, is_told, tmp_path):
    run = drives.tum(tmp_path / "run.txt", FRAMES + 0.05, error)
    result = evaluate(drives.tum(tmp_path / "truth.txt"), run)
    assert ("--interpolate" in " ".join(map(str, result.warnings))) == is_told
