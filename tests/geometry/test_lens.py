import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from posebench_cli.geometry.cameras import Camera
from tests import support
from tests.points.scenes import ours

DEGREES = np.arange(0, 89.9, 0.005)
DRONE = Camera("SIMPLE_RADIAL", 4032, 3024, (2457, 2016, 1512, -0.157))


def rays(degrees, bearing=0.0):
    tangents = np.tan(np.radians(degrees))
    return np.column_stack(
        [np.outer(tangents, [np.cos(bearing), np.sin(bearing)]), 1 + 0 * degrees]
    )


def radii_px(camera, degrees=DEGREES, bearing=0.0):
    return np.hypot(*(camera.project(rays(degrees, bearing)) - camera.calibration[:2, 2]).T)


def rational(top, bottom):
    (k1, k2, k3), tangential = top, [0, 0]
    return support.camera("FULL_OPENCV", [500, 500, 500, 400, k1, k2, *tangential, k3, *bottom])


def with_a_pole(radius, gap):
    """The lens 1 - 0.1 r^2, times a pole at this radius and a zero just beside it."""
    top = np.convolve([1, -0.1], [1, -((radius + gap) ** -2)])
    return rational([*top[1:], 0], [-(radius**-2), 0, 0])


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("SIMPLE_RADIAL", [1000, 500, 400, -0.1]),
        ("RADIAL", [1000, 500, 400, 0.1, -0.05]),
        ("OPENCV", [1000, 1000, 500, 400, -0.3, 0.02, 0, 0]),
        ("OPENCV", [1000, 1000, 500, 400, 0, 0, 0, -0.01]),
        ("FULL_OPENCV", [1000, 1000, 500, 400, 0.1, 0, 0, 0, 0, 0.3, 0.1, 0]),
        ("OPENCV_FISHEYE", [1000, 1000, 500, 400, -0.1, -0.1, 0, 0]),
        ("SIMPLE_RADIAL_FISHEYE", [1000, 500, 400, -0.3]),
        ("THIN_PRISM_FISHEYE", [1000, 1000, 500, 400, 0, 0, 0, 0, -0.1, -0.05, 0, 0]),
    ],
)
def test_the_formula_holds_up_to_its_turn_and_then_the_factor_stays(name, params):
    camera = support.camera(name, params)
    formula = camera.img_from_cam(rays(DEGREES))[:, 0] - 500
    turn = np.argmax(np.diff(formula) < 0)
    ideal = np.radians(DEGREES) if "FISHEYE" in name else np.tan(np.radians(DEGREES))
    found = radii_px(ours(camera))
    assert_allclose(found[:turn], formula[:turn], atol=1e-6)
    assert_allclose(found[turn:], formula[turn] * ideal[turn:] / ideal[turn], rtol=2e-3)


@pytest.mark.parametrize("gap", [0, 1e-9, 1e-6, -1e-6, 2e-4, -2e-4, 2e-3, -2e-3])
def test_a_pole_that_a_zero_nearly_cancels_is_bridged(gap):
    camera, tangents = with_a_pole(0.7, gap), np.linspace(0, 1.2, 120_001)
    degrees = np.degrees(np.arctan(tangents))
    found = radii_px(ours(camera), degrees)
    slopes = np.diff(found) / np.diff(500 * tangents * (1 - 0.1 * tangents**2))
    assert 0.5 < slopes.min() <= slopes.max() < 1.5
    away = np.abs(tangents - 0.7) > 1e-4 + 1.5 * np.sqrt(abs(gap))
    assert_allclose(found[away], camera.img_from_cam(rays(degrees))[away, 0] - 500, atol=1e-6)


@pytest.mark.parametrize(
    "camera",
    [
        rational([0, 0, 0], [-0.3, 0, 0]),
        rational([0, 0, 0], [-2, 1, 0]),
        with_a_pole(1.2, 0.3),
        with_a_pole(1.2, -0.3),
        with_a_pole(1.82, 1e-3),
        support.camera("SIMPLE_DIVISION", [500, 500, 400, 0.1]),
    ],
)
def test_a_lens_goes_on_past_a_real_pole_and_the_end_of_its_formula(camera):
    steps = np.diff(radii_px(ours(camera))) / np.diff(500 * np.tan(np.radians(DEGREES)))
    assert 0 < steps.min() <= steps.max() < 100
    near = rays(np.arange(30))
    assert_allclose(ours(camera).project(near), camera.img_from_cam(near))


@given(
    st.lists(st.floats(-100, 100), min_size=3, max_size=3),
    st.lists(st.floats(-1, 1), min_size=3, max_size=3),
    st.sampled_from([1e-6, 1e-3, 0.1, 1, 10]),
)
def test_no_rational_lens_folds(top, difference, size):
    camera = ours(rational(top, np.add(top, np.multiply(size, difference))))
    assert (np.diff(radii_px(camera)) > 0).all()


def test_a_drones_corners_lie_past_its_turn_and_still_have_small_errors(rng):
    pixels = np.vstack([rng.uniform(0, [4032, 3024], (5000, 2)), [[0, 0], [4032, 3024]]])
    xyz = DRONE.unproject(pixels)
    assert_allclose(DRONE.project(xyz), pixels, atol=0.01)
    angle = np.radians(1)
    turn = [[np.cos(angle), 0, np.sin(angle)], [0, 1, 0], [-np.sin(angle), 0, np.cos(angle)]]
    assert np.hypot(*(DRONE.project(xyz @ turn) - pixels).T).max() < 2.5 * 2457 * angle


def test_a_ray_that_the_formula_folds_onto_the_centre_lands_far_outside():
    folded = np.array([[np.sqrt(1 / 0.157), 0, 1]])
    assert DRONE.project(folded)[0, 0] > 6000


def test_rational_lenses_adjusted_on_real_photos_have_no_jumps(real):
    model = support.pycolmap.Reconstruction(real / "colmap/sceaux-rebuilt/ref")
    for point_id in sorted(model.points3D)[1500:]:
        model.delete_point3D(point_id)
    for camera in model.cameras.values():
        focal, cx, cy, k = camera.params
        camera.model, camera.params = "FULL_OPENCV", [focal, focal, cx, cy, k, *[0] * 7]
    options = support.pycolmap.BundleAdjustmentOptions(print_summary=False)
    options.ceres.solver_options.num_threads = 1
    support.pycolmap.bundle_adjustment(model, options)
    degrees, folding = np.linspace(0, 30, 100_000), 0
    for camera in model.cameras.values():
        folding += (np.diff(camera.img_from_cam(rays(degrees))[:, 0]) < 0).any()
        steps = np.diff(radii_px(ours(camera), degrees)) / np.radians(degrees[1]) / 3000
        assert 0 < steps.min() <= steps.max() < 5
    assert folding
