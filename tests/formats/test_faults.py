"""Simulated files that gave believable wrong numbers. Each is now read rightly, or refused."""

import numpy as np
import pytest

from posebench_cli import InputError, Settings, evaluate, read_submission
from tests import support

DEVICE = "_ time[us] _ tx ty tz qx qy qz qw"


def both(direction):
    return {"convention": direction, "reference_convention": direction}


@pytest.fixture
def score(real):
    def of(folder, files, **given):
        paths = (real / "faults/open" / folder / name for name in files.split())
        return evaluate(*paths, settings=Settings(no_intervals=True, **given))

    return of


@pytest.mark.parametrize(
    ("folder", "files", "given", "metric", "expected"),
    [
        ("stacked-matrices", "ref.txt est.txt", both("cam-to-world"), "ate_rmse", 0.03),
        ("three-by-four", "ref est", both("world-to-cam"), "median_position_error", 0.03),
        ("control-points", "ref.txt est.txt", {"align": "rigid"}, "ate_rmse", 0.0151),
        ("device-table", "ref.csv est.txt", {"reference_columns": DEVICE}, "ate_rmse", 0.1),
        ("ros-odometry", "ref.txt est.csv", {}, "ate_rmse", 0.1),
        ("ros-tf", "ref.txt est.csv", {}, "ate_rmse", 0),
        ("guessed-resize", "ref near", {"resize": "pad"}, "median_focal_error", 5),
        ("guessed-resize", "ref far", {"resize": "pad"}, "median_focal_error", 33.333),
    ],
)
def test_the_right_value(folder, files, given, metric, expected, score):
    assert score(folder, files, **given).value(metric) == pytest.approx(expected, 1e-4, 5e-5)


@pytest.mark.parametrize(
    ("folder", "files", "given", "cause"),
    [
        ("stacked-matrices", "ref.txt est.txt", {}, "4x4 matrices of 4 lines each.*--convention"),
        ("three-by-four", "ref est", {}, "3x4 pose files.*--convention"),
        ("device-table", "ref.csv est.txt", {}, r"--reference-columns '_ time\[us\] _ tx.*=g1"),
        ("loose-quaternions", "ref.txt est.txt", {}, "unit length.*--convention"),
        ("guessed-resize", "ref far", {"own_cameras": True}, "--resize"),
    ],
)
def test_a_refusal_names_the_option(folder, files, given, cause, score):
    with pytest.raises(InputError, match=cause):
        score(folder, files, **given)


def test_placeholder_quaternions_give_no_rotation_error(score):
    result = score("control-points", "ref.txt est.txt", align="rigid")
    assert not result.summary["metric"].str.contains("pose@|rpe|rotation").any()


def test_a_regressors_quaternions(score):
    result = score("loose-quaternions", "ref.txt est.txt", convention="world-to-cam")
    errors = result.images[["position_error", "rotation_error_deg"]]
    np.testing.assert_allclose(errors, [[0.1, 1]] * 20, atol=1e-4)


def test_test_frames(score):
    counts = score("test-frames", "transforms.json est.txt").counts
    assert counts == {"queries": 12, "missing": 0, "invalid": 0, "extra": 0}


@pytest.mark.parametrize("run", ["near", "far"])
def test_without_resize_there_is_no_focal_error(run, score):
    result = score("guessed-resize", f"ref {run}")
    assert "median_focal_error" not in set(result.summary["metric"])
    assert "--resize" in " ".join(result.notes)


@pytest.mark.parametrize("order", ["sorted", "shuffled"])
def test_small_scenes_have_no_sensor_offset(order, score):
    files = f"{order}/ref/{{scene}}.txt {order}/est/{{scene}}.txt"
    assert "constant_offset" not in support.codes(score("scene-names", files).warnings)


@pytest.mark.parametrize("columns", ["", "_ _ time _ _ tx ty tz qx qy qz qw"])
def test_several_child_frames_are_refused(columns, real, tmp_path):
    head, _, tail = (real / "faults/open/ros-tf/est.csv").read_text().rpartition("base_link")
    (tmp_path / "tf.csv").write_text(f"{head}camera{tail}")
    with pytest.raises(InputError, match="child_frame_id base_link, camera"):
        read_submission(tmp_path / "tf.csv", columns=columns)


def test_a_confidence_has_one_title_but_not_one_number(real, tmp_path):
    folder = real / "faults/open/two-confidences"
    for name, further in (("a", "inliers"), ("b", "focal inliers")):
        rows = (folder / f"{name}.txt").read_text()
        (tmp_path / f"{name}.txt").write_text(f"# name qw qx qy qz tx ty tz {further}\n{rows}")
    line = f"compare {folder}/ref.txt {tmp_path}/a.txt {tmp_path}/b.txt --metrics pose_ap@0.25/2"
    refused = support.posebench(f"{line} --confidence-column 9")
    assert (refused.exit_code, "has 9 columns" in refused.stderr) == (2, True)
    table = support.posebench(f"{line} --confidence-column inliers --no-intervals").stdout
    assert ("81.3" in table, "85.1" in table) == (True, True)
