import numpy as np
import pytest

from posebench_cli import evaluate
from sample_data.simulation import pycolmap
from tests import support


def offset(degrees, translation):
    return pycolmap.Rigid3d(pycolmap.Rotation3d(np.radians([degrees, 0, 0])), translation)


@pytest.mark.parametrize(
    ("other_from_cam", "size"),
    [
        (offset(0, [0.123, 0, 0]), "of 0.123 model units"),
        (offset(0, [0, 0, 0.123]), "of 0.123 model units"),
        (offset(1.5, [0, 0, 0]), "and 1.5 degrees"),
    ],
)
def test_a_constant_offset_is_told_with_its_size(other_from_cam, size, rng):
    poses = support.random_poses(rng, 200)
    moved = support.disturbed(
        {n: other_from_cam * pose for n, pose in poses.items()}, rng, 0.02, 0.0005
    )
    (warning,) = evaluate(poses, moved).warnings
    assert (warning.code, size in warning.message) == ("constant_offset", True)


def test_noise_and_a_shifted_world_are_no_offset(rng):
    poses = support.random_poses(rng, 60)
    in_world = {name: pose * offset(0, [0.1, 0, 0]) for name, pose in poses.items()}
    for submission in (support.disturbed(poses, rng, 1, 0.1), in_world):
        assert "constant_offset" not in support.codes(evaluate(poses, submission).warnings)
