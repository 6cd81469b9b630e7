import numpy as np
import pytest

from posebench_cli import compare


def trajectory(path, frames):
    frames = np.array(frames)
    rows = np.zeros((len(frames), 8))
    rows[:, 0] = 100 + frames / 10
    rows[:, 1] = frames
    rows[:, 2] = np.sin(frames)
    rows[:, 7] = 1
    np.savetxt(path, rows, fmt="%.6f")
    return path


@pytest.mark.parametrize(("first_frame", "is_advised"), [(0, True), (2, False)])
def test_only_submitted_is_advised_only_where_it_leaves_poses(first_frame, is_advised, tmp_path):
    methods = {
        "whole": trajectory(tmp_path / "a.txt", range(0, 400, 5)),
        "part": trajectory(tmp_path / "b.txt", range(first_frame, 320, 5)),
    }
    result = compare(trajectory(tmp_path / "truth.txt", range(400)), methods)
    (warning,) = (each for each in result.warnings if each.code == "unlike_coverage")
    assert ("--only-submitted" in warning.message) == is_advised


def test_later_columns_follow_those_that_scripts_count_on(tmp_path):
    truth = trajectory(tmp_path / "truth.txt", range(40))
    columns = list(compare(truth, {"same": truth}).images)
    assert columns[-3:] == ["median_depth", "run", "duration_percent"]
