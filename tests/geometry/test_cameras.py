import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from posebench_cli.geometry.cameras import MODELS, Camera
from tests import support
from tests.points.scenes import ours

every_model = pytest.mark.parametrize("name", support.CAMERA_MODELS)


def test_the_eighteen_models_are_colmaps():
    assert sorted(MODELS) == sorted(support.CAMERA_MODELS)
    assert len(MODELS) == 18


@every_model
def test_projection_agrees_with_pycolmap(name, rng):
    camera, xyz = support.camera(name), rng.uniform([-2, -2, 1], [2, 2, 3], (500, 3))
    assert_allclose(ours(camera).project(xyz), camera.img_from_cam(xyz), atol=1e-9)


@every_model
def test_only_a_panorama_sees_behind_itself(name):
    pixels = ours(support.camera(name)).project(np.array([[1.0, 1, 0], [1, 1, -2]]))
    assert (np.isfinite(pixels) == (name == "EQUIRECTANGULAR")).all()


@every_model
def test_unprojection_agrees_with_pycolmap(name, rng):
    camera, pixels = support.camera(name), rng.uniform(0, [1000, 800], (500, 2))
    rays = ours(camera).unproject(pixels)
    assert_allclose(ours(camera).depths(rays), 1)
    directions = rays / np.linalg.norm(rays, axis=1, keepdims=True)
    assert_allclose(directions, camera.cam_ray_from_img(pixels), atol=1e-5)


def test_a_fisheyes_pixels_past_a_right_angle_have_no_ray():
    camera = Camera("SIMPLE_FISHEYE", 1000, 1000, (300, 500, 500))
    rays = camera.unproject(np.array([[500.0, 960], [500, 980]]))
    assert np.isfinite(rays).all(axis=1).tolist() == [True, False]


@every_model
def test_the_field_holds_the_corners_and_little_more(name):
    camera = support.camera(name)
    corners = camera.cam_ray_from_img(np.array([[0.0, 0], [1000, 0], [0, 800], [1000, 800]]))
    widest = np.pi if name == "EQUIRECTANGULAR" else np.arccos(corners[:, 2]).max()
    assert widest <= ours(camera).field_rad < 1.3 * widest


@every_model
@pytest.mark.parametrize("size", [(250, 200), (333, 267)])
def test_scaling_agrees_with_pycolmap(name, size):
    camera = support.camera(name)
    scaled = ours(camera).scaled_to(*size)
    camera.rescale(*size)
    assert (scaled.width, scaled.height) == size
    assert_allclose(scaled.params, camera.params)


def test_a_camera_of_unknown_size_is_not_scaled():
    camera = Camera("SIMPLE_PINHOLE", 0, 0, (500, 320, 240))
    assert camera.scaled_to(640, 480) == camera


def test_a_used_camera_survives_pickling():
    camera = ours(support.camera("OPENCV"))
    camera.project(np.ones((1, 3)))
    assert {pickle.loads(pickle.dumps(camera))} == {camera}


def test_plain_cameras_do_not_import_pycolmap():
    program = (
        "import sys, numpy; from posebench_cli.geometry.cameras import Camera;"
        "Camera('SIMPLE_RADIAL', 9, 9, (5, 4, 4, -0.1)).unproject(numpy.ones((1, 2)));"
        "sys.exit('pycolmap' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], cwd=support.ROOT, check=True)


@every_model
def test_a_quick_projection_agrees_with_pycolmap_or_declines(name, rng):
    camera, xyz = support.camera(name), rng.uniform([-1, -1, 1], [1, 1, 3], (500, 3))
    xyz[0] = 0, 0, 1
    found = ours(camera).project_quickly(xyz.T.astype(np.float32))
    other_terms = ("FOV", "PRISM", "DIVISION", "EUCM", "EQUIRECTANGULAR")
    if any(word in name for word in other_terms):
        assert found is None
    else:
        centre = camera.principal_point_x, camera.principal_point_y
        assert found.dtype == np.float32
        assert_allclose(found.T + centre, camera.img_from_cam(xyz), atol=3e-4, rtol=0)


@pytest.mark.parametrize(
    ("model", "distortion", "point"),
    [
        ("PINHOLE", (), (0, 0, -1)),
        ("PINHOLE", (), (100, 0, 1)),
        ("OPENCV", (-0.3, 0, 0, 0), (1.2, 0, 1)),
        ("OPENCV_FISHEYE", (-0.3, 0, 0, 0), (2.5, 0, 1)),
        ("FULL_OPENCV", (-1.7, 0.9, 0, 0, 0, -1.7, 0.9, 0), (1, 0, 1)),
    ],
    ids=["behind", "far aside", "past the turn", "past a fisheye's turn", "small divisor"],
)
def test_a_quick_projection_declines_a_point_that_it_would_misplace(model, distortion, point):
    camera = Camera(model, 1000, 800, (500, 500, 500, 400, *distortion))
    xyz = np.array([(0.1, 0.1, 1), point], np.float32).T
    assert camera.project_quickly(xyz[:, :1]) is not None
    assert camera.project_quickly(xyz) is None
