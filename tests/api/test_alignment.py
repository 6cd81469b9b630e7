import csv

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from posebench_cli import (
    InputError,
    PointSet,
    Settings,
    align,
    align_points,
    evaluate,
    read_submission,
)
from posebench_cli.api.evaluation import score
from sample_data import simulation
from sample_data.simulation import pycolmap
from tests import oracle, support
from tests.support import SAMPLE, codes


def points(xyz, covariances=None):
    return PointSet(
        "points",
        [f"p{index:02}" for index in range(len(xyz))],
        np.array(xyz, dtype=float),
        covariances,
    )


def assert_undoes(fit, new_from_old, tolerance):
    found = fit.ref_from_source
    assert_allclose(
        np.c_[found.linear, found.translation], new_from_old.inverse().matrix(), atol=tolerance
    )


@pytest.mark.parametrize(
    ("source", "scale", "degrees"),
    [
        ("colmap/sceaux-subfolders/ref", 1.16071, 0.027),
        ("colmap/sceaux-rebuilt/ref", 0.99721, 0.088),
        ("nvm/sceaux.nvm", 0.99848, 0.044),
    ],
)
def test_real_alignments(source, scale, degrees, real):
    fits = align(real / "colmap/sceaux/ref", real / source, settings=Settings(estimator="all")).fits
    assert [fit.estimator for fit in fits] == ["svd", "heiv", "pose"]
    assert (
        round(float(fits[0].ref_from_source.scale), 5),
        round(fits[0].median_rotation_error_deg, 3),
    ) == (scale, degrees)


@pytest.mark.parametrize("estimator", ["svd", "pose"])
@pytest.mark.parametrize("count", [8, 12, 40, 1000])
def test_a_quarter_of_gross_errors_is_named_and_harmless(estimator, count, rng):
    truth = support.random_poses(rng, count)
    wrong = support.disturbed({name: truth[name] for name in list(truth)[1::4]}, rng, 40, 5)
    moved, new_from_old = support.in_another_frame(
        support.disturbed(truth, rng, 0.1, 0.005) | wrong
    )
    fit = align(truth, moved, settings=Settings(estimator=estimator, resamples=20)).favoured
    assert fit.outliers == list(wrong)
    assert_undoes(fit, new_from_old, 0.02)
    assert not align(
        truth, moved, settings=Settings(keep_outliers=True, resamples=20)
    ).favoured.outliers


def test_outliers_that_agree_with_each_other(rng):
    truth = support.random_poses(rng, 40)
    elsewhere, _ = support.in_another_frame({name: truth[name] for name in list(truth)[:10]})
    assert align(truth, support.disturbed(truth, rng) | elsewhere).favoured.outliers == list(
        elsewhere
    )


def test_outliers_among_stereo_points(rng):
    before, rotation, _, after = simulation.stereo_scene(rng)
    a, b = (simulation.triangulate(xyz, rng) for xyz in (before, after))
    b[0][:12] += rng.normal(0, 2, (12, 3))
    fit = align_points(points(*a), points(*b), settings=Settings(align="rigid")).favoured
    assert fit.outliers == [f"p{index:02}" for index in range(12)]
    assert_allclose(fit.ref_from_source.linear, rotation.as_matrix(), atol=0.004)


@pytest.mark.simulation
@pytest.mark.parametrize("count", [4, 6, 12, 100])
def test_plain_noise_makes_no_outliers(count, rng):
    for _ in range(10):
        truth = support.random_poses(rng, count)
        assert not align(
            truth, support.disturbed(truth, rng, 1, 0.1), settings=Settings(resamples=20)
        ).favoured.outliers


@pytest.mark.parametrize("wobble", [0, 1e-3])
def test_cameras_along_a_line(wobble, rng):
    truth = {
        f"{i}.jpg": simulation.rigid(
            Rotation.from_rotvec([0, 0.3, 0]), rng.normal([i, 0, 0], wobble)
        )
        for i in range(20)
    }
    moved, new_from_old = support.in_another_frame(support.disturbed(truth, rng, 0.05, wobble))
    assert_undoes(align(truth, moved).favoured, new_from_old, 0.01)
    if not wobble:
        with pytest.raises(InputError, match="--estimator pose"):
            align(truth, moved, settings=Settings(estimator="svd"))


@pytest.mark.parametrize(
    ("xyz", "estimator", "cause"),
    [
        (np.eye(3)[:2], "auto", "too few"),
        (np.ones((5, 3)), "auto", "coincident"),
        (np.outer(range(9), [1, 2, 3]), "all", "collinear"),
        (np.eye(3), "heiv", "covariances"),
        (np.eye(3), "pose", "orientations"),
    ],
)
def test_input_that_fixes_no_transform(xyz, estimator, cause):
    with pytest.raises(InputError, match=cause):
        align_points(points(xyz), points(xyz), settings=Settings(estimator=estimator))


def test_heiv_takes_a_side_without_covariances_as_exact_on_request(rng):
    before, rotation, _, after = simulation.stereo_scene(rng)
    surveyed, measured = points(before), points(*simulation.triangulate(after, rng))
    default, heiv = (
        align_points(surveyed, measured, settings=Settings(align="rigid", estimator=name))
        for name in ("auto", "heiv")
    )
    assert (default.favoured.estimator, default.warnings[0].code) == ("svd", "one_sided")
    assert_allclose(heiv.favoured.ref_from_source.linear, rotation.as_matrix(), atol=0.002)
    assert_allclose(heiv.favoured.corrected, before, atol=1e-5)


def test_two_models_weigh_their_cameras_by_their_own_observations(rng, tmp_path):
    model, _ = support.small_model(rng, images=12)
    reference = support.saved(model, tmp_path / "a")
    for keypoint in range(35):
        model.delete_observation(1, keypoint)
    model.transform(support.in_another_frame({})[1])
    result = align(
        reference, support.saved(model, tmp_path / "b"), settings=Settings(estimator="heiv")
    )
    of_ref, of_source = result.pairs.covariances.trace(axis1=2, axis2=3).T
    # Tracks that are one shorter leave the residuals a little less freedom.
    assert_allclose(of_source[1:], 2.5**2 * of_ref[1:], rtol=0.02)
    assert (of_source.argmax(), codes(result.warnings)) == (0, ["no_covariance"])


def test_all_leaves_heiv_out_for_a_model_of_poses_alone(rng, tmp_path):
    model, _ = support.small_model(rng, images=12)
    reference, poses_alone = (support.saved(model, tmp_path / name) for name in "ab")
    (poses_alone / "cameras.bin").unlink()
    result = align(reference, poses_alone, settings=Settings(estimator="all"))
    assert [fit.estimator for fit in result.fits] == ["svd", "pose"]
    with pytest.raises(InputError, match="cameras"):
        align(reference, poses_alone, settings=Settings(estimator="heiv"))


def test_few_pairs_get_a_fit_without_error_bars():
    result = align_points(points(2 * np.eye(3)), points(np.eye(3)))
    assert (result.favoured.ref_from_source.scale, result.favoured.covariance) == (
        pytest.approx(2),
        None,
    )
    assert codes(result.warnings) == ["too_few_to_resample"]


def test_exact_data_has_no_uncertainty(rng):
    truth = support.random_poses(rng, 20)
    for fit in align(truth, truth, settings=Settings(estimator="all")).fits:
        assert np.abs(fit.covariance).max() < 1e-20


def test_a_mirrored_frame_is_a_poor_fit(rng):
    xyz = rng.normal(size=(30, 3))
    assert "poor_fit" in codes(align_points(points(xyz), points(xyz * [1, 1, -1])).warnings)


def test_drift_widens_the_error_bars(rng):
    truth = support.random_poses(rng, 400)
    drift = np.cumsum(rng.normal(0, 0.002, (400, 3)), axis=0)

    def variance(shifts):
        poses = {
            name: pose * simulation.rigid(Rotation.identity(), shift)
            for (name, pose), shift in zip(truth.items(), shifts, strict=True)
        }
        return np.trace(align(truth, poses, settings=Settings(estimator="svd")).favoured.covariance)

    assert variance(drift) > 10 * variance(rng.permutation(drift))


def test_the_score_after_aligning_does_not_depend_on_the_frame():
    own, same = (
        evaluate(SAMPLE / "ref", SAMPLE / name, settings=Settings(align="sim3"))
        for name in ("own_frame.txt", "precise.txt")
    )
    assert_allclose(own.images["max_reproj_px"], same.images["max_reproj_px"], rtol=1e-4)
    assert own.value("reproj@20") > 70


@pytest.mark.simulation
def test_the_fits_uncertainty_in_pixels_covers_its_error(rng, tmp_path):
    model, poses = support.small_model(rng, images=30)
    reference, ratios = support.saved(model, tmp_path), []
    settings = Settings(align="sim3", resamples=200, independent=True)
    for _ in range(20):
        methods = {"ours": support.disturbed(poses, rng)}
        scoring = score(reference, methods, settings=settings)
        (fit,) = scoring.measurement.methods[0][0].fits
        alignment, claimed_px = fit.alignment, fit.uncertainty_px
        truth = simulation.pycolmap.Sim3d(
            np.c_[
                alignment.favoured.ref_from_source.linear,
                alignment.favoured.ref_from_source.translation,
            ]
        )
        moved = {name: truth.transform_camera_world(pose) for name, pose in poses.items()}
        ratios.append(evaluate(reference, moved).value("median_reproj_px") / claimed_px)
    assert 0.3 < np.median(ratios) < 0.7
    assert np.mean(np.array(ratios) < 1) >= 0.85


def test_standard_errors_are_the_roots_of_the_variances(sample):
    (fit,) = support.document("align ref own_frame.txt")["fits"]
    rows = list(
        csv.DictReader(
            support.posebench("align ref own_frame.txt --summary-csv -").stdout.splitlines()
        )
    )
    errors = np.array([float(row["standard_error"]) for row in rows])
    assert errors**2 == pytest.approx(np.diag(fit["covariance"]))
    widths = [float(row["high"]) - float(row["low"]) for row in rows]
    assert widths == pytest.approx(2 * 1.96 * errors, rel=0.15)


def test_the_printed_margins_are_those_of_the_rotation_vector(rng):
    """Far from the identity, doubt about one axis moves the other components too."""
    turn = Rotation.from_rotvec(np.radians([0, 0, 150]))
    xyz, names = rng.normal(size=(200, 3)) * [10, 0.5, 0.5], list(map(str, range(200)))

    def fit(resamples):
        noisy = PointSet("b", names, turn.inv().apply(xyz) + rng.normal(0, 0.05, xyz.shape))
        settings = Settings(align="rigid", resamples=resamples, keep_outliers=True)
        return align_points(PointSet("a", names, xyz), noisy, settings=settings).favoured

    quaternions = [np.roll(fit(20).ref_from_source.wxyz, -1) for _ in range(150)]
    spread = Rotation.from_quat(quaternions).as_rotvec().std(axis=0)
    assert fit(1000).margins[:3] == pytest.approx(1.96 * spread, rel=0.25)


def in_three_frames(poses, shares):
    """Consecutive stretches, each moved by a similarity of its own."""
    bounds, moved = np.round(np.cumsum(shares) * len(poses)), {}
    for index, (name, pose) in enumerate(poses.items()):
        part = int(np.searchsorted(bounds, index, "right"))
        turn = pycolmap.Rotation3d(np.roll([0.9, -0.4, 0.2], part))
        moved[name] = pycolmap.Sim3d(1 + part, turn, [part, 2, -part]).transform_camera_world(pose)
    return moved


@pytest.mark.parametrize("shares", [(0.4, 0.3, 0.3), (0.25, 0.3, 0.45)])
def test_the_largest_consistent_set_wins_without_a_majority(shares, rng):
    poses = support.random_poses(rng, 200)
    split = in_three_frames(support.disturbed(poses, rng), shares)
    assert evaluate(poses, split, settings=Settings(align="sim3")).value(
        "pose@0.25/2"
    ) == 100 * max(shares)


def test_real_poses_split_among_three_frames(real):
    split = in_three_frames(
        oracle.read_poses(real / "7scenes/estimates/heads_hloc.txt"), (0.4, 0.3, 0.3)
    )
    settings = Settings(align="sim3", benchmark="7scenes", no_intervals=True)
    result = evaluate(real / "7scenes/reference/heads_test.txt", split, settings=settings)
    assert result.value("pose@0.05/5") == pytest.approx(40, abs=0.5)


def test_aligning_on_other_images_does_not_flatter_the_queries(rng, tmp_path):
    poses = support.random_poses(rng, 40)
    mapping, queries = list(poses)[:20], {"test": list(poses)[20:]}
    shift = pycolmap.Rigid3d(pycolmap.Rotation3d(), [0.3, 0, 0])
    own, _ = support.in_another_frame(
        {n: p if n in mapping else p * shift for n, p in poses.items()}
    )
    (tmp_path / "mapping.txt").write_text("\n".join(mapping))
    errors = [
        evaluate(poses, own, queries=queries, settings=Settings(align="sim3", align_on=on)).value(
            "median_position_error"
        )
        for on in (None, tmp_path / "mapping.txt")
    ]
    assert errors == pytest.approx([0, 0.3], abs=1e-6)


@pytest.mark.parametrize("entry", [np.nan, 0, -1])
def test_unusable_covariances_are_input_errors(entry, rng):
    points = PointSet("a", list("abcdefghij"), rng.normal(size=(10, 3)), np.full((10, 3, 3), entry))
    with pytest.raises(InputError, match="covariance"):
        align_points(points, points)


def test_a_model_that_was_read_before_keeps_its_covariances():
    settings = Settings(estimator="heiv", resamples=20)
    model = support.SAMPLE / "ref"
    assert not align(model, read_submission(model), settings=settings).warnings
