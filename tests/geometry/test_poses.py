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


@given(poses)
def test_a_pose_and_its_inverse_cancel(pose):
    for product in (pose @ pose.inverse(), pose.inverse() @ pose):
        assert_allclose(product.matrices, np.eye(3, 4), atol=1e-13)


@given(poses, poses)
def test_the_inverse_of_a_product_is_the_reversed_product_of_inverses(a, b):
    assert_allclose((a @ b).inverse().matrices, (b.inverse() @ a.inverse()).matrices, atol=1e-13)


@given(poses)
def test_from_matrices_undoes_matrices(pose):
    square = np.vstack([pose.matrices, [0, 0, 0, 1]])
    for matrix in (pose.matrices, square):
        assert_allclose(Poses.from_matrices(matrix).matrices, pose.matrices, atol=1e-14)
    inverse = Poses.from_matrices(square).inverse()
    assert_allclose(inverse.matrices, np.linalg.inv(square)[:3], atol=1e-13)


def test_inexact_matrices_give_the_nearest_rotation_and_keep_their_translation(rng):
    matrices = Poses.from_rows(rng.normal(size=(2, 5, 7))).matrices
    matrices = matrices + rng.normal(0, 4e-4, matrices.shape)
    left, _, right = np.linalg.svd(matrices[..., :3])
    found = Poses.from_matrices(matrices)
    assert_allclose(found.matrices[..., :3], left @ right, atol=1e-14)
    assert (found.translation == matrices[..., 3]).all()


@pytest.mark.parametrize("bad", [np.nan, -np.inf, 1e308])
@pytest.mark.parametrize("cell", [(0, 0), (1, 3), (3, 3)])
def test_only_the_matrix_that_is_not_finite_is_invalid(bad, cell):
    matrices = np.stack([np.eye(4)] * 2)
    matrices[1][cell] = bad
    found = Poses.from_matrices(matrices)
    assert found.valid.tolist() == [True, False]
    assert np.isnan(found.inverse().rows[1]).all()
