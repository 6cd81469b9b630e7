import numpy as np
import pytest
from scipy import optimize, stats
from scipy.spatial.transform import Rotation

from posebench_cli import InputError, PointSet, Settings, align_points
from posebench_cli.alignment import estimators
from posebench_cli.alignment.fitting import fit_pairs
from posebench_cli.alignment.pairs import Pairs
from posebench_cli.geometry.poses import Poses
from tests import support

YAW = Rotation.from_euler("z", 2.5)
SHIFT = np.array([4.0, -2, 1])


def points(xyz, covariances=None):
    return PointSet("simulated", [f"p{index:03}" for index in range(len(xyz))], xyz, covariances)


def cameras(turns, centres):
    rows = np.c_[np.roll(turns.as_quat(), 1, axis=1), -turns.apply(centres)]
    return {f"{index:03}.jpg": row for index, row in enumerate(rows)}


def test_least_squares_is_the_angle_of_a_sum_of_complex_products(rng):
    ref, source = rng.normal(size=(2, 30, 3))
    a, b = ((xyz - xyz.mean(axis=0)) @ [1, 1j, 0] for xyz in (ref, source))
    turn = Rotation.from_euler("z", np.angle(a @ b.conj()))
    settings = Settings(align="yaw", keep_outliers=True, no_intervals=True)
    fit = align_points(points(ref), points(source), settings=settings).favoured.ref_from_source
    assert fit.linear == pytest.approx(turn.as_matrix())
    assert fit.translation == pytest.approx((ref - turn.apply(source)).mean(axis=0))


def test_heiv_finds_the_minimum_of_its_cost(rng):
    source = rng.normal(size=(20, 3))
    ref = YAW.apply(source) + rng.normal(SHIFT, 0.1, (20, 3))
    roots = rng.normal(size=(20, 2, 3, 3))
    covariances = roots @ roots.mT

    def whitened(x):
        turn = Rotation.from_euler("z", x[0]).as_matrix()
        root = np.linalg.cholesky(covariances[:, 0] + turn @ covariances[:, 1] @ turn.T)
        return np.linalg.solve(root, (ref - source @ turn.T - x[1:])[..., None]).ravel()

    best = optimize.least_squares(whitened, [2.5, *SHIFT], xtol=1e-14, ftol=1e-14).x
    fit = estimators.heiv(Pairs(ref, source, None, covariances, share_z=True), rigid=True)
    assert fit.linear == pytest.approx(Rotation.from_euler("z", best[0]).as_matrix(), abs=1e-6)
    assert fit.translation == pytest.approx(best[1:], abs=1e-6)


@pytest.mark.simulation
@pytest.mark.parametrize("estimator", ["svd", "heiv", "pose"])
def test_the_regions_cover_the_truth(estimator, rng):
    centres, turns = rng.uniform(-3, 3, (30, 3)), Rotation.from_quat(rng.normal(size=(30, 4)))
    sizes = rng.uniform(0.01, 0.04, (30, 1)) * [1, 2, 0.5]
    covered = []
    for seed in range(100):
        settings = Settings(
            align="yaw", estimator=estimator, seed=seed, resamples=100, keep_outliers=True
        )
        ref = rng.normal(centres, sizes)
        source = rng.normal(YAW.inv().apply(centres - SHIFT), sizes)
        if estimator == "pose":
            noise = Rotation.from_rotvec(rng.normal(0, 0.005, (30, 3)))
            sides = cameras(turns, ref), cameras(noise * turns * YAW, source)
            pairs = Pairs.of_cameras(*(Poses.from_rows(np.array([*x.values()])) for x in sides))
            (fit,), _ = fit_pairs(pairs, list(sides[0]), "simulated", settings)
        else:
            sides = (points(xyz, sizes[..., None] ** 2 * np.eye(3)) for xyz in (ref, source))
            fit = align_points(*sides, settings=settings).favoured
        found = fit.ref_from_source
        turn = (Rotation.from_matrix(found.linear) * YAW.inv()).as_rotvec()
        assert not (turn[:2].any() or fit.covariance[:2].any())
        error = np.r_[turn[2], found.translation - SHIFT]
        distance = error @ np.linalg.solve(fit.covariance[2:, 2:], error)
        covered.append(distance < stats.chi2.ppf(0.95, 4))
    assert 0.88 <= np.mean(covered) < 1


def test_outliers_are_set_aside_and_a_level_line_is_enough(rng):
    source = np.outer(np.arange(20.0), [1, 2, 0])
    ref = YAW.apply(source) + SHIFT
    ref[3] += 5
    result = align_points(points(ref), points(source), settings=Settings(align="yaw"))
    assert result.favoured.outliers == ["p003"]
    assert result.favoured.ref_from_source.linear == pytest.approx(YAW.as_matrix())
    assert "|align:yaw,auto|" in result.signature


def test_an_upright_line_is_refused():
    line = points(np.outer(np.arange(20.0), [0, 0, 1]))
    with pytest.raises(InputError, match="collinear"):
        align_points(line, line, settings=Settings(align="yaw"))


def test_frames_with_another_z_axis_are_told(rng):
    source = rng.normal(size=(30, 3))
    ref = Rotation.from_euler("x", 12, degrees=True).apply(source)
    result = align_points(points(ref), points(source), settings=Settings(align="yaw"))
    assert support.codes(result.warnings) == ["poor_fit"]
    assert "z axis is 12 degrees" in result.warnings[0].message
