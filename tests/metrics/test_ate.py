"""One plain fit gives all of a trajectory's numbers. The figures are evo's, on real runs."""

import numpy as np
import pytest

from posebench_cli import Settings, evaluate
from posebench_cli.api.evaluation import score
from tests import drives
from tests.drives import FRAMES


def test_the_fit_is_on_the_listed_poses(tmp_path):
    truth = drives.tum(tmp_path / "truth.txt")
    run = drives.tum(tmp_path / "run.txt", errors=np.where(FRAMES < 150, 1, 3))
    start = drives.write(tmp_path / "start.txt", zip(drives.stamps(FRAMES[:100])))
    result = evaluate(truth, run, settings=Settings(align="rigid", align_on=start))
    found = [result.value(name) for name in ("ate_rmse", "ate_mean", "ate_max")]
    assert found == pytest.approx([1, 0.5, 2])


@pytest.mark.parametrize(
    ("method", "align", "first", "mean", "median"),
    [
        ("keyframes", "rigid", 0.103023, 0.184624, 0.143345),
        ("keyframes", "yaw", 0.105614, 0.188450, 0.151525),
        ("every-frame", "rigid", 0.168355, 0.198628, 0.200685),
        ("every-frame", "yaw", 0.168780, 0.201851, 0.203357),
    ],
)
def test_ten_runs(method, align, first, mean, median, real):
    """The yaw fit's figures are those of rpg_trajectory_evaluation."""
    reference = real / "slam/MH_04_groundtruth.txt"
    runs = {method: f"{real}/slam/{method}/run*.txt"}
    for over_runs, expected in (("mean", mean), ("median", median)):
        settings = Settings(align=align, over_runs=over_runs, no_intervals=True)
        scoring = score(reference, runs, settings=settings)
        assert scoring.scores.first.value("ate_rmse", "all") == pytest.approx(expected, abs=1e-6)
    errors = scoring.scores.images.query("run == 1")["position_error"]
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(first, abs=1e-6)
    (scene,) = scoring.measurement.scenes
    assert all(53 <= round(100 * run.coverage) <= 69 for run in scene.runs)


def test_no_pose_of_a_drifting_drive_is_an_outlier(real):
    files = [real / f"trajectories/kitti_09{end}.txt" for end in ("_groundtruth", "")]
    result = evaluate(*files, settings=Settings(align="rigid"))
    found = [result.value(name) for name in ("ate_mean", "median_position_error", "ate_max")]
    assert found == pytest.approx([8.705114, 6.691353, 26.149751], abs=1e-6)
    of_rows = np.sqrt(np.mean(result.images["position_error"] ** 2))
    assert result.value("ate_rmse") == pytest.approx(of_rows) == pytest.approx(10.880, abs=5e-4)


def test_a_flight_that_is_aligned_on_its_start(real, tmp_path):
    truth, run = real / "trajectories/V102_groundtruth.csv", real / "trajectories/V102.txt"
    names = evaluate(truth, run).images["name"][:100]
    settings = Settings(align="rigid", align_on=drives.write(tmp_path / "start.txt", zip(names)))
    assert evaluate(truth, run, settings=settings).value("ate_rmse") == pytest.approx(
        0.189319, abs=1e-6
    )
