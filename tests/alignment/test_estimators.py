import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from posebench_cli.alignment import estimators
from posebench_cli.alignment.pairs import Pairs
from sample_data import simulation
from sample_data.simulation import pycolmap


def stereo_pairs(rng):
    before, _, _, after = simulation.stereo_scene(rng)
    (a, a_covariances), (b, b_covariances) = (
        simulation.triangulate(xyz, rng) for xyz in (before, after)
    )
    return Pairs(a, b, covariances=np.stack([a_covariances, b_covariances], axis=1))


def test_svd_agrees_with_pycolmap(rng):
    pairs = stereo_pairs(rng)
    for rigid, theirs in ((False, pycolmap.estimate_sim3d), (True, pycolmap.estimate_rigid3d)):
        fit = estimators.svd(pairs, rigid)
        assert_allclose(
            np.c_[fit.linear, fit.translation], theirs(pairs.source, pairs.ref).matrix(), atol=1e-10
        )


def test_heiv_minimises_the_errors_in_both_sets(rng):
    """Against SciPy, solving for the transform and for every true point."""
    pairs = stereo_pairs(rng)[np.arange(15)]
    whitening = np.linalg.inv(np.linalg.cholesky(pairs.covariances))

    def residuals(unknowns):
        points = unknowns[7:].reshape(-1, 3)
        moved = unknowns[6] * Rotation.from_rotvec(unknowns[:3]).apply(points) + unknowns[3:6]
        return (
            whitening @ np.stack([pairs.ref - moved, pairs.source - points], axis=1)[..., None]
        ).ravel()

    best = least_squares(
        residuals, np.r_[np.zeros(6), 1, pairs.source.ravel()], method="lm", xtol=1e-14, ftol=1e-14
    ).x
    fit = estimators.heiv(pairs, rigid=False)
    assert_allclose(fit.linear, best[6] * Rotation.from_rotvec(best[:3]).as_matrix(), atol=1e-6)
    assert_allclose(fit.translation, best[3:6], atol=1e-5)


def test_with_equal_round_noise_heiv_is_svd(rng):
    uneven = stereo_pairs(rng)
    pairs = Pairs(uneven.ref, uneven.source, covariances=np.tile(0.01 * np.eye(3), (50, 2, 1, 1)))
    assert_allclose(
        estimators.heiv(pairs, True).apply(pairs.source),
        estimators.svd(pairs, True).apply(pairs.source),
        atol=1e-9,
    )


@given(
    st.integers(0, 999),
    st.sampled_from(list(estimators.BY_NAME)),
    st.sampled_from([0, 1]),
    st.sampled_from([0, 5e6]),
    st.floats(-3, 3),
)
def test_exact_data_is_fitted_exactly_even_planar_or_far_away(seed, name, depth, origin, log_scale):
    rng = np.random.default_rng(seed)
    source, rotation = (
        rng.normal(size=(6, 3)) * [1, 1, depth],
        Rotation.from_quat(rng.normal(size=4)),
    )
    ref = 10**log_scale * rotation.apply(source) + origin
    pairs = Pairs(
        ref,
        source,
        np.tile(np.roll(rotation.as_quat(), 1), (6, 1)),
        np.tile(np.eye(3), (6, 2, 1, 1)),
    )
    assert_allclose(
        estimators.BY_NAME[name](pairs, False).linear / 10**log_scale,
        rotation.as_matrix(),
        atol=1e-5,
    )


def test_a_reflection_is_never_returned(rng):
    source = rng.normal(size=(20, 3))
    assert np.linalg.det(
        estimators.svd(Pairs(source * [1, 1, -1], source), True).linear
    ) == pytest.approx(1)


def test_positions_that_run_against_the_orientations_keep_their_size(rng):
    ref = rng.normal(size=(20, 3))
    turns = Rotation.from_rotvec(rng.normal(0, 0.01, (20, 3))).as_quat()[:, [3, 0, 1, 2]]
    fit = estimators.pose(Pairs(ref, -4 * ref, turns=turns), rigid=False)
    assert fit.scale == pytest.approx(1 / 4)
    assert_allclose(fit.apply(-4 * ref), 2 * ref.mean(axis=0) - ref, atol=0.05)
