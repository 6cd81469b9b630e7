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


def test_a_pole_of_the_lens_inside_the_image_spoils_no_score(real):
    folder = real / "faults/rational-lens"
    errors_px = evaluate(folder / "ref", folder / "half_degree.txt").images["max_reproj_px"]
    # Half a degree is 1.7 px at the centre, and 1.8 times that in the corners.
    assert errors_px.between(1.3, 3.6).all()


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
