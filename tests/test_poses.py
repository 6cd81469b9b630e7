import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from posebench_cli.geometry import rotations
from posebench_cli.geometry.poses import Poses, Similarity, to_camera

vectors = st.lists(st.floats(-3, 3), min_size=3, max_size=3).map(np.array)
turns = st.builds(lambda v, power: v * 10.0**power, vectors, st.sampled_from([0, 0, -4, -9]))
quaternions = turns.map(rotations.exp)
poses = st.builds(Poses, quaternions, vectors)


@given(turns)
def test_matrices_agree_with_scipy(turn):
    assert_allclose(
        rotations.to_matrix(rotations.exp(turn)), Rotation.from_rotvec(turn).as_matrix(), atol=1e-14
    )


@given(quaternions)
def test_log_and_nearest_undo_exp_and_to_matrix(wxyz):
    for again in (rotations.exp(rotations.log(wxyz)), rotations.nearest(rotations.to_matrix(wxyz))):
        assert rotations.angle_between_rad(again, wxyz) < 1e-12


@pytest.mark.parametrize("angle", [1e-12, 1e-6, 1, np.pi - 1e-9, np.pi])
def test_angles_keep_their_digits_near_zero_and_half_a_turn(angle):
    assert rotations.angle_rad(rotations.exp(np.array([0, angle, 0]))) == pytest.approx(
        angle, rel=1e-14, abs=0
    )


@given(poses, poses, vectors)
def test_composition_is_application_in_turn(c_from_b, b_from_a, xyz):
    in_turn = to_camera(c_from_b.matrices, to_camera(b_from_a.matrices, xyz[None]))
    assert_allclose(to_camera((c_from_b @ b_from_a).matrices, xyz[None]), in_turn, atol=1e-12)


@given(poses, vectors, vectors, vectors)
def test_moving_a_camera_with_the_world_only_scales_what_it_sees(pose, turn, shift, xyz):
    new_from_old = Similarity.about(xyz, np.r_[turn, shift, 0.7])
    seen = to_camera(new_from_old.move(pose[None]).matrices[0], new_from_old.apply(xyz[None]))
    assert_allclose(seen, np.exp(0.7) * to_camera(pose.matrices, xyz[None]), atol=1e-11)


@given(poses, st.sampled_from([-1, 1.001, -1e-200, 1e200]))
def test_the_length_and_sign_of_a_quaternion_do_not_matter(pose, factor):
    scaled = Poses.from_rows(np.r_[factor * pose.wxyz, pose.translation])
    assert_allclose(scaled.matrices, pose.matrices, atol=1e-14)


@pytest.mark.parametrize("row", [[0] * 7, [np.nan, 0, 0, 1, 0, 0, 0], [1, 0, 0, 0, np.inf, 0, 0]])
def test_invalid_rows(row):
    assert not Poses.from_rows(np.array(row, dtype=float)).valid
