import numpy as np
import pytest
from scipy import linalg

from posebench_cli import Settings, evaluate, read_reference, reference_uncertainty
from posebench_cli.settings import METHODS
from posebench_cli.uncertainty import replicates
from posebench_cli.uncertainty.linearisation import linearise
from sample_data import simulation
from sample_data.simulation import pycolmap
from tests import support
from tests.simulations.floors import assess, coverage, matches, refit
from tests.support import SAMPLE, saved, small_model


def assert_alike(covariance, other, tolerance):
    """In every direction."""
    np.testing.assert_allclose(linalg.eigvalsh(covariance, other), 1, atol=tolerance)


def step_between(pose, start):
    turn = (pose.rotation * start.rotation.inverse()).quat
    return np.r_[
        2 * turn[:3] * np.sign(turn[3]), pose.inverse().translation - start.inverse().translation
    ]


@pytest.mark.simulation
@pytest.mark.parametrize("track_length", [2, 3, 6])
def test_the_floor_covers_a_perfect_localiser(track_length):
    assert 0.92 <= coverage(track_length, scenes=12, resamples=400) <= 0.98


def test_without_the_correction_it_would_not():
    assert coverage(2, scenes=3, fixed_points=True) < 0.5


@pytest.mark.parametrize("method", METHODS)
def test_covariances_agree_with_pycolmap(method, rng):
    model, poses = small_model(rng, images=1, points=1500, noise=1)
    image, pose = model.images[1], poses["seq/0.jpg"]
    _, xyz, keypoints = matches(model, image)
    options = pycolmap.AbsolutePoseRefinementOptions(loss_function_scale=1e4)
    inliers = np.ones(len(xyz), dtype=bool)
    theirs = pycolmap.refine_absolute_pose(
        pose, keypoints, xyz, inliers, image.camera, options, True
    )["covariance"]
    # From half angles and the translation, to angles and the centre.
    rotation, change = pose.rotation.matrix(), np.zeros((6, 6))
    change[:3, :3], change[3:, 3:] = 2 * np.eye(3), -rotation.T
    change[3:, :3] = 2 * rotation.T @ np.cross(pose.translation, np.eye(3))
    ours = assess(model, method=method, fixed_points=True, resamples=5000).covariances[0]
    assert_alike(ours, change @ theirs @ change.T, 0.08 if method == "first-order" else 0.25)


@pytest.mark.parametrize("name", support.CAMERA_MODELS)
def test_one_step_agrees_with_a_full_refit(name, rng, tmp_path):
    model, poses = small_model(rng, support.camera(name), images=1)
    camera = model.cameras[1]
    pose = poses["seq/0.jpg"]
    _, xyz, _ = matches(model, model.images[1])
    problem = linearise(read_reference(saved(model, tmp_path)), 0, True)
    noise = rng.normal(0, 0.3, (2, 40))
    whitened = (problem.inlier_jacobian * noise).sum(axis=(1, 2))
    ideal = camera.img_from_cam(pose * xyz)
    solved = refit(camera, pose, xyz, ideal + noise.T)
    step = step_between(solved, pose)
    np.testing.assert_allclose(
        problem.step_from_whitened @ whitened, step, atol=0.02 * np.abs(step).max()
    )
    shifts = np.linalg.norm(camera.img_from_cam(solved * xyz) - ideal, axis=1)
    for kind, shift in {"max": shifts.max(), "mean": shifts.mean()}.items():
        found = replicates.shifts_px(problem, whitened[None], kind)
        assert found[0] == pytest.approx(shift, rel=0.02)


def test_the_mean_error_is_judged_against_a_floor_of_the_mean(rng, tmp_path):
    model, poses = support.small_model(rng, images=30)
    reference = saved(model, tmp_path)
    submission = support.disturbed(poses, rng, 0.06, 0.006)
    shared = {"uncertainty": True, "thresholds": [0.5], "resamples": 200}
    of_max = evaluate(reference, submission, settings=Settings(**shared))
    of_mean = evaluate(reference, submission, settings=Settings(pixel_error="mean", **shared))
    rows = of_mean.images
    assert (rows["floor_px"] < of_max.images["floor_px"]).all()
    expected = {
        "reproj@1x": rows.eval("mean_reproj_px < floor_px"),
        "undecided@0.5": rows.eval("abs(mean_reproj_px - 0.5) < floor_px"),
    }
    for metric, holds in expected.items():
        assert 0 < holds.mean() < 1
        assert of_mean.value(metric) == pytest.approx(100 * holds.mean())


@pytest.mark.parametrize("name", support.CAMERA_MODELS)
def test_the_four_resamplers_agree_on_every_camera_model(name, rng):
    model, _ = small_model(rng, support.camera(name), images=2, points=200)
    floors = np.array([assess(model, method=method).images["floor_px"] for method in METHODS])
    np.testing.assert_allclose(floors / floors[1], 1, atol=0.25)


def test_subsample_thresholds_are_the_medians_of_real_refits(rng):
    model, poses = small_model(rng, images=1, points=200)
    camera, (_, xyz, keypoints) = model.cameras[1], matches(model, model.images[1])
    best = refit(camera, poses["seq/0.jpg"], xyz, keypoints)
    subsets = (rng.permutation(200)[:60] for _ in range(300))
    steps = np.array(
        [step_between(refit(camera, best, xyz[rows], keypoints[rows]), best) for rows in subsets]
    )
    turn, shift = np.median(np.linalg.norm(steps.reshape(-1, 2, 3), axis=2), axis=0)
    found = assess(model, subsamples=True).images.loc[0, ["sub30_position", "sub30_rotation_deg"]]
    assert found.tolist() == pytest.approx([shift, np.degrees(turn)], rel=0.15)


def test_few_observations_widen_the_radii_as_fishers_f_does(rng):
    """The noise is estimated, so each squared radius has a ratio of variances in it."""
    model, _ = small_model(rng, images=1, points=10)
    found = assess(model, method="first-order", fixed_points=True, resamples=20_000)
    turns = rng.multivariate_normal(np.zeros(3), found.covariances[0, :3, :3], 20_000)
    variances = rng.chisquare(2 * 10 - 6, 20_000) / (2 * 10 - 6)
    angles_deg = np.degrees(np.linalg.norm(turns, axis=1) / np.sqrt(variances))
    expected = np.quantile(angles_deg, 0.95)
    assert found.images["rotation_radius_deg"][0] == pytest.approx(expected, rel=0.03)


def test_a_few_gross_outliers_change_little(rng):
    model, _ = small_model(rng, images=1, points=200)
    clean = assess(model).images["floor_px"][0]
    for index in range(8):
        model.images[1].points2D[index].xy += rng.normal(0, 200, 2)
    found = assess(model).images.iloc[0]
    assert (found["num_inliers"], found["floor_px"]) == (192, pytest.approx(clean, rel=0.15))


def test_an_image_does_not_depend_on_the_others():
    settings = Settings(no_bundle=True, resamples=100)
    whole = reference_uncertainty(SAMPLE / "ref", settings=settings)
    queries = {"one": ["night/030.jpg"]}
    alone = reference_uncertainty(SAMPLE / "ref", queries=queries, settings=settings)
    assert alone.images["floor_px"][0] == whole.images["floor_px"].iloc[-1]
    assert (alone.covariances[0] == whole.covariances[-1]).all()


@pytest.mark.parametrize(
    ("status", "xyz", "noise"),
    [
        ("too_few_observations", lambda rng: rng.uniform(-2, 2, (5, 3)), 0.5),
        ("exact_observations", lambda rng: rng.uniform(-2, 2, (50, 3)), 0),
        ("degenerate", lambda rng: np.outer(rng.uniform(-2, 2, 50), [1, 0.5, 0.2]), 0.5),
        ("degenerate", lambda rng: rng.normal(0, 0.002, (50, 3)), 0.5),
        ("no_observations", lambda rng: np.empty((0, 3)), 0.5),
    ],
)
def test_no_floor_rather_than_a_small_one(status, xyz, noise, rng):
    xyz, poses = xyz(rng), {"a.jpg": simulation.looking_at(np.array([0, 0, -8.0]), np.zeros(3))}
    seen = np.ones((1, len(xyz)), dtype=bool)
    result = assess(
        simulation.build_model(
            poses, [support.camera()], xyz, seen, lambda shape: rng.normal(0, noise, shape)
        )
    )
    assert result.images["status"].tolist() == [status]
    assert np.isnan([*result.images["floor_px"], *result.covariances.ravel()]).all()


def test_floor_metrics_follow_from_the_rows_and_skip_images_without_a_floor(rng, tmp_path):
    model, poses = small_model(rng, images=30, points=60)
    for keypoint in range(55):
        model.delete_observation(1, keypoint)
    settings = Settings(uncertainty=True, thresholds=[1])
    result = evaluate(
        saved(model, tmp_path), support.disturbed(poses, rng, 0.06, 0.006), settings=settings
    )
    rows = result.images.dropna(subset="floor_px")
    expected = {
        "reproj@3x": rows.eval("max_reproj_px < 3 * floor_px"),
        "undecided@1": rows.eval("abs(max_reproj_px - 1) < floor_px"),
        "pose@sub10": rows.eval(
            "position_error < sub10_position and rotation_error_deg < sub10_rotation_deg"
        ),
    }
    assert (result.counts["no_floor"], len(rows)) == (1, 29)
    for metric, holds in expected.items():
        assert 0 < result.value(metric) == pytest.approx(100 * holds.mean())


def real_floors(folder):
    return reference_uncertainty(
        folder / "ref", settings=Settings(resamples=100, no_bundle=True)
    ).images


@pytest.mark.parametrize(
    "name", ["sceaux", "sceaux-rebuilt", "sceaux-subfolders", "maupertuis", "door"]
)
def test_real_models_have_floors(name, real):
    assert real_floors(real / "colmap" / name)["floor_px"].between(0.05, 2).all()


@pytest.mark.parametrize(
    ("name", "status"), [("astrovision", "exact_observations"), ("t265", "no_observations")]
)
def test_real_models_without_measurements_have_none(name, status, real):
    assert set(real_floors(real / "colmap" / name)["status"]) == {status}
