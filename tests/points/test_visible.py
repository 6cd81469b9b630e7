from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from posebench_cli.findings import InputError
from posebench_cli.formats.inputs import read_poses
from posebench_cli.points.sources import unit_doubts, view_of
from posebench_cli.points.visible import require_same_frame
from sample_data import simulation
from tests import support
from tests.points import scenes
from tests.points.scenes import AT_ORIGIN, cloud_of, supply_of

SIDEWAYS = np.column_stack([np.eye(3), [0.1, 0, 0]])


def seen(xyz, camera=None, poses=AT_ORIGIN):
    return view_of(supply_of(poses, camera or support.camera(), cloud_of(xyz)), 0, "visible")


def wall(rng, depth, count, left=-1.0, right=1.0):
    return depth * rng.uniform([left, -0.8, 1], [right, 0.8, 1], (count, 3))


def sphere(rng, count):
    directions = rng.normal(size=(count, 3))
    return 5 * directions / np.linalg.norm(directions, axis=1, keepdims=True)


@pytest.mark.parametrize("name", support.CAMERA_MODELS)
@pytest.mark.parametrize("centre", [(0, 0, 0), (4e5, 5e6, 100)])
def test_of_one_surface_all_that_pycolmap_puts_inside_the_image_is_kept(name, centre, rng):
    camera, pose = (
        support.camera(name),
        simulation.rigid(Rotation.from_quat(rng.normal(size=4)), centre),
    )
    xyz_cam = sphere(rng, 20_001)
    if name != "EQUIRECTANGULAR":  # A plane, short of any turn.
        xyz_cam = rng.uniform([-2.1, -2.1, 1], [2.1, 2.1, 1], (20_001, 3))
    pixels = camera.img_from_cam(xyz_cam)
    inside = ((pixels >= 0) & (pixels <= [1000, 800])).all(axis=1)
    view = seen(pose.inverse() * xyz_cam, camera, {"a.jpg": pose})
    assert_allclose(np.sort(view.pixels, axis=0), np.sort(pixels[inside], axis=0), atol=1e-4)


def test_points_that_the_lens_would_fold_into_the_image_stay_out(rng):
    camera = support.camera("SIMPLE_RADIAL", [1000, 500, 400, -0.1])
    folded = rng.normal([np.sqrt(10), 0, 1], 0.01, (100, 3))
    assert np.abs(camera.img_from_cam(folded) - [500, 400]).max() < 400
    assert seen([*folded, (0, 0, 1)], camera).num_points == 1


def test_a_handful_of_points_is_kept_whatever_their_depths():
    assert seen([(0, 0, 0.1), (0, 0, 5), (0, 0, 50), (1, 1, 9), (0, 1, 2000)]).num_points == 5


@pytest.mark.parametrize(("count", "strays"), [(60, 1), (2000, 10), (200_000, 200)])
def test_strays_neither_decide_the_maximum_nor_hide_the_scene(count, strays, rng):
    view = seen(np.vstack([wall(rng, 5, count), wall(rng, 0.5, strays)]))
    assert view.errors_px(SIDEWAYS) == pytest.approx((10, 10))
    assert view.num_points > 0.99 * count


def test_a_wall_hides_only_what_is_far_behind_it(rng):
    near, far = wall(rng, 2, 2000, right=0), wall(rng, 10, 10_000)
    x, _, z = seen(np.vstack([near, far])).xyz_world.T
    assert (z == 2).sum() == 2000
    assert ((z == 10) & (x < 0)).sum() < 0.03 * (far[:, 0] < 0).sum()
    assert ((z == 10) & (x > 0)).sum() > 0.95 * (far[:, 0] > 0).sum()


def test_a_panorama_has_surfaces_all_round(rng):
    shells = np.vstack([sphere(rng, 8000), 3 * sphere(rng, 2000)])
    depths = seen(shells, support.camera("EQUIRECTANGULAR")).depths
    assert (depths < 6).sum() == 8000
    assert (depths > 6).sum() < 40


def test_the_order_of_a_cloud_changes_nothing(rng):
    xyz = rng.uniform([-9, -9, 2], [9, 9, 12], (100_000, 3))
    one, other = seen(xyz), seen(rng.permutation(xyz))
    assert one.errors_px(SIDEWAYS) == other.errors_px(SIDEWAYS)
    assert one.fingerprint == other.fingerprint != seen(xyz[1:]).fingerprint


def test_a_real_map_gives_about_the_maximum_of_the_depth_maps(real):
    cloud = read_poses(real / "kitchen/map").structure
    errors, expected = scenes.kitchen_errors(real, "visible", cloud=cloud)
    assert (errors[:, 0] / expected["depth_max_px"]).between(0.7, 1.4).all()
    require_same_frame(scenes.kitchen(real, cloud=cloud), "map")


def test_a_real_map_in_millimetres_is_doubted(real):
    xyz = read_poses(real / "kitchen/map").structure.xyz
    assert not unit_doubts(scenes.kitchen(real, cloud=cloud_of(xyz)), "observed")
    assert unit_doubts(scenes.kitchen(real, cloud=cloud_of(1000 * xyz)), "observed")


def test_a_drawing_marks_the_deciding_point(rng):
    drawing = seen([*wall(rng, 5, 40), (0.2, 0, 1)]).drawing(SIDEWAYS, most=10)
    assert len(drawing.pixels) <= 10
    assert_allclose(drawing.pixels[drawing.deciding], [600, 400])
    assert_allclose(drawing.offsets_px[drawing.deciding], [50, 0], atol=1e-9)
    assert (drawing.runner_up_px, drawing.heat) == (pytest.approx(10), None)


def street():
    poses = {f"{x}.jpg": simulation.rigid(Rotation.identity(), [x, 0, 0]) for x in range(3000)}
    return supply_of(poses, support.camera())


def test_a_map_that_few_queries_see_is_accepted(rng):
    supply = replace(street(), cloud=cloud_of(wall(rng, 1, 500) + np.array([1234, 0, 0])))
    require_same_frame(supply, "map.ply")
    assert view_of(supply, 1234, "visible").num_points == 500
    assert view_of(supply, 0, "visible") is None


@pytest.mark.parametrize("offset", [(0, 0, -50), (4e5, 5e6, 100), (0, 0, 6e6)])
def test_a_map_that_is_out_of_sight_or_a_speck_is_refused(offset, rng):
    with pytest.raises(InputError, match=r"map\.ply: .* not in the reference's frame"):
        require_same_frame(replace(street(), cloud=cloud_of(wall(rng, 5, 500) + offset)), "map.ply")
