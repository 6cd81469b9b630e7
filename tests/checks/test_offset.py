import numpy as np
import pytest

from posebench_cli import Settings, evaluate
from posebench_cli.api.evaluation import score
from posebench_cli.checks.offset import estimate_offset
from sample_data.simulation import pycolmap
from tests import support
from tests.laws import world


def offset(degrees, translation):
    return pycolmap.Rigid3d(pycolmap.Rotation3d(np.radians([degrees, 0, 0])), translation)


@pytest.mark.parametrize(
    "other_from_cam",
    [
        offset(0, [0.123, 0, 0]),
        offset(0, [0, 0, 0.123]),
        offset(1.5, [0, 0, 0]),
        offset(120, [0, 0, 0]),
        offset(1.5, [0.123, 0, 0]),
    ],
)
def test_a_constant_offset_is_told_without_numbers(other_from_cam, rng):
    poses = support.random_poses(rng, 200)
    moved = support.disturbed(
        {n: other_from_cam * pose for n, pose in poses.items()}, rng, 0.02, 0.0005
    )
    (warning,) = evaluate(poses, moved).warnings
    assert (warning.code, "the rig's calibration" in warning.message) == ("constant_offset", True)
    assert not any(map(str.isdigit, warning.message))


def test_it_is_told_once_for_all_scenes(rng, tmp_path):
    for scene, shift in enumerate([0.1, 0.2, 0.3]):
        poses = support.random_poses(rng, 30)
        moved = as_other_sensor(poses, offset(0, [shift, 0, 0]), rng)
        world.write_list(poses, tmp_path / f"ref/{scene}.txt")
        world.write_list(moved, tmp_path / f"run/{scene}.txt")
    done = support.posebench(f"eval {tmp_path}/ref/{{scene}}.txt {tmp_path}/run/{{scene}}.txt")
    assert done.stderr.count("constant offset") == 1


def test_an_offset_must_hold_on_poses_that_it_was_not_fitted_to(rng):
    """One stretch of the images is shifted one way, and the rest otherwise."""
    poses = dict(sorted(support.random_poses(rng, 80).items()))
    shifts = np.repeat([[0.1, 0, 0], [0.1, 0, 0], [0.1, 0, 0], [-0.1, 0.1, 0]], 20, axis=0)
    moved = {n: offset(0, shift) * poses[n] for n, shift in zip(poses, shifts, strict=True)}
    assert "constant_offset" not in support.codes(evaluate(poses, moved).warnings)


def test_noise_and_a_shifted_world_are_no_offset(rng):
    poses = support.random_poses(rng, 60)
    in_world = {name: pose * offset(0, [0.1, 0, 0]) for name, pose in poses.items()}
    for submission in (support.disturbed(poses, rng, 1, 0.1), in_world):
        assert "constant_offset" not in support.codes(evaluate(poses, submission).warnings)


def as_other_sensor(poses, other_from_cam, rng):
    moved = {name: other_from_cam * pose for name, pose in poses.items()}
    return support.disturbed(moved, rng, 0.1, 0.002)


@pytest.mark.parametrize("align", [None, "rigid", "sim3"])
@pytest.mark.parametrize("degrees", [2, 90, 120, 180])
def test_the_whole_transform_is_recovered(align, degrees, rng):
    turn = pycolmap.Rotation3d(np.radians(degrees) * np.ones(3) / 3**0.5)
    other_from_cam = pycolmap.Rigid3d(turn, [0.2, -0.1, 0.05])
    truth = support.random_poses(rng, 120)
    poses = as_other_sensor(truth, other_from_cam, rng)
    if align:
        poses, _ = support.in_another_frame(poses, scale=1 if align == "rigid" else 2.5)
    settings = Settings(align=align, no_intervals=True)
    scoring = score(truth, {"method": poses}, settings=settings)
    (scene,) = scoring.measurement.scenes
    found = estimate_offset(scene, scene.runs[0], settings).true_from_estimated
    assert found.matrices == pytest.approx(other_from_cam.inverse().matrix(), abs=2e-3)
    assert "convention" not in support.codes(scoring.scores.warnings)


@pytest.mark.parametrize(("scatter", "is_offset"), [(0.15, True), (0.9, False)])
def test_a_shift_along_the_optical_axis_must_be_even(scatter, is_offset, rng):
    """A wrong focal length shifts each camera in proportion to how far away its scene is."""
    poses = support.random_poses(rng, 200)
    moved = {
        name: offset(0, [0, 0, 0.1 * rng.uniform(1 - scatter, 1 + scatter)]) * pose
        for name, pose in poses.items()
    }
    assert ("constant_offset" in support.codes(evaluate(poses, moved).warnings)) == is_offset


@pytest.mark.parametrize(("noise", "is_offset"), [(0.5, True), (1.5, False)])
def test_a_sideways_shift_must_be_most_of_the_error(noise, is_offset, rng):
    poses = support.random_poses(rng, 200)
    moved = {
        name: offset(0, rng.normal([0.1, 0, 0], 0.1 * noise / 3**0.5)) * pose
        for name, pose in poses.items()
    }
    assert ("constant_offset" in support.codes(evaluate(poses, moved).warnings)) == is_offset
