import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from posebench_cli import Settings, evaluate
from tests import oracle, support
from tests.support import ERRORS, IDENTITY, one_view, saved, small_model, turned

PINHOLE = "SIMPLE_PINHOLE 1000 800 500 500 400"


def row(reference, pose, **settings):
    return evaluate(reference, {"a.jpg": pose}, settings=Settings(**settings)).images.iloc[0]


def test_there_are_eighteen_camera_models():
    assert len(support.CAMERA_MODELS) == 18


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("name", support.CAMERA_MODELS)
def test_errors_agree_with_a_plain_pycolmap_loop(name, text, rng, tmp_path):
    model, poses = small_model(rng, support.camera(name))
    estimates = support.disturbed(poses, rng, 1, 0.1)
    images = evaluate(saved(model, tmp_path, text), estimates).images.set_index("name")
    expected = oracle.errors(model, estimates)
    assert_allclose(images.loc[list(expected), ERRORS], list(expected.values()), rtol=1e-9)


@pytest.mark.parametrize(
    "name", ["sceaux", "sceaux-subfolders", "maupertuis", "astrovision", "door"]
)
def test_real_models_give_the_expected_errors(name, real):
    folder = real / "colmap" / name
    expected = pd.read_csv(folder / "expected.csv").set_index("name")
    result = evaluate(folder / "ref", folder / "submission.txt")
    assert_allclose(
        result.images.set_index("name").loc[expected.index, ERRORS],
        expected[ERRORS],
        atol=1e-6,
        rtol=0,
    )
    assert not result.warnings


def test_every_real_model_scores_zero_against_itself(real):
    models = [*real.glob("colmap/*/ref"), *real.glob("kapture/*"), *real.glob("nvm/*.nvm")]
    assert len(models) == 11
    for model in models:
        assert evaluate(model, model).images[ERRORS].max().max() < 1e-8


def test_one_similarity_on_both_sides_changes_no_pixel(rng, tmp_path):
    model, poses = small_model(rng, support.camera("OPENCV"))
    estimates = support.disturbed(poses, rng)
    before = evaluate(saved(model, tmp_path / "a"), estimates).images
    moved, new_from_old = support.in_another_frame(estimates)
    model.transform(new_from_old)
    after = evaluate(saved(model, tmp_path / "b"), moved).images
    assert_allclose(after[ERRORS], before[ERRORS] * [1, 2.5, 1], rtol=1e-8)


def test_a_sideways_shift_in_closed_form(tmp_path):
    found = row(
        one_view(tmp_path, PINHOLE, [(0, 0, 5), (1, 0, 10), (0, 1, 20)]), [1, 0, 0, 0, 0.2, 0, 0]
    )
    assert found[["max_reproj_px", "mean_reproj_px", "median_depth"]].tolist() == pytest.approx(
        [20, 35 / 3, 10]
    )
    assert found[["status", "num_points", "point_source"]].tolist() == ["ok", 3, "observed"]


def test_thresholds_are_strict(tmp_path):
    reference = one_view(tmp_path, PINHOLE, [(0, 0, 12.5)])
    result = evaluate(reference, {"a.jpg": [1, 0, 0, 0, 0.25, 0, 0]})
    assert [result.value(m) for m in ("reproj@10", "reproj@20", "pose@0.25/2", "auc@100")] == [
        0,
        100,
        0,
        90,
    ]


@pytest.mark.parametrize("camera", [PINHOLE, "SIMPLE_DIVISION 1000 800 500 500 400 -0.1"])
def test_points_behind_the_camera(camera, tmp_path):
    reference = one_view(tmp_path, camera, [(0, 0, 5), (0, 1, -5)])
    assert row(reference, IDENTITY)[["max_reproj_px", "num_points"]].tolist() == [0, 1]
    assert row(reference, turned("y", 180))[["status", "max_reproj_px"]].tolist() == [
        "unprojectable",
        np.inf,
    ]


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("SIMPLE_RADIAL", [1000, 500, 400, -0.1]),
        ("RADIAL", [1000, 500, 400, 0.1, -0.05]),
        ("OPENCV", [1000, 1000, 500, 400, -0.3, 0.02, 0, 0]),
        ("FULL_OPENCV", [1000, 1000, 500, 400, 0.1, 0, 0, 0, 0, 0.3, 0.1, 0]),
        ("OPENCV_FISHEYE", [1000, 1000, 500, 400, -0.1, -0.1, 0, 0]),
        ("SIMPLE_RADIAL_FISHEYE", [1000, 500, 400, -0.3]),
        ("THIN_PRISM_FISHEYE", [1000, 1000, 500, 400, 0, 0, 0, 0, -0.1, -0.05, 0, 0]),
    ],
)
def test_beyond_the_turn_of_the_distortion_the_error_is_infinite(name, params, tmp_path):
    degrees = np.arange(0, 89, 0.01)
    rays = np.column_stack([np.tan(np.radians(degrees)), 0 * degrees, 1 + 0 * degrees])
    turn = degrees[np.argmax(np.diff(support.camera(name, params).img_from_cam(rays)[:, 0]) < 0)]
    reference = one_view(tmp_path, f"{name} 1000 800 {' '.join(map(str, params))}", [(0, 0, 5)])
    assert [row(reference, turned("y", turn + step))["status"] for step in (-0.1, 0.1)] == [
        "ok",
        "unprojectable",
    ]


def test_a_panorama_wraps_at_its_seam(tmp_path):
    reference = one_view(tmp_path, "EQUIRECTANGULAR 3600 1800 3600 1800", [(0.001, 0, -5)])
    for degrees in (-1, 1):
        assert row(reference, turned("y", degrees))["max_reproj_px"] == pytest.approx(10)


def test_an_image_without_observations_uses_the_points_inside_it(tmp_path):
    points, shifted = [(0, 0, 10), (9, 0, 1), (0, 0, -1)], [1, 0, 0, 0, 0.2, 0, 0]
    unobserved = row(one_view(tmp_path / "a", PINHOLE, points, observed=False), shifted)
    on_request = row(one_view(tmp_path / "b", PINHOLE, points), shifted, points="visible")
    for found in (unobserved, on_request):
        assert found[["point_source", "num_points", "max_reproj_px"]].tolist() == ["visible", 1, 10]


def test_ace_reproduces_its_own_errors(real):
    path = real / "7scenes/estimates/heads_ace.txt"
    own = pd.read_csv(path, sep=" ", header=None, index_col=0)
    images = evaluate(real / "7scenes/reference/heads_test.txt", path).images
    own = own.loc[images["name"].str.replace("/", "-")]
    assert_allclose(images["rotation_error_deg"], own[8], atol=1e-4)
    assert_allclose(images["position_error"], own[9], atol=1e-5)


@pytest.mark.parametrize("name", support.CAMERA_MODELS)
def test_visible_points_are_all_that_pycolmap_puts_inside_the_image(name, rng, tmp_path):
    camera, xyz = support.camera(name), rng.normal(size=(20_000, 3))
    xyz[:, 2] = np.abs(xyz[:, 2]) + 0.2
    xyz = xyz[np.hypot(xyz[:, 0], xyz[:, 1]) < 3 * xyz[:, 2]]  # Short of any turn.
    line = f"{name} 1000 800 {' '.join(map(str, camera.params))}"
    pixels = camera.img_from_cam(xyz)
    inside = ((pixels >= 0) & (pixels <= [1000, 800])).all(axis=1)
    assert (
        row(one_view(tmp_path, line, xyz, observed=False), IDENTITY)["num_points"] == inside.sum()
    )
