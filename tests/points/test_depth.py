from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from posebench_cli.findings import InputError
from posebench_cli.formats.inputs import read_poses
from posebench_cli.points.sources import unit_doubts, view_of
from sample_data import simulation
from tests import support
from tests.points import scenes
from tests.points.scenes import AT_ORIGIN, cloud_of, ours, plain_distances_px, supply_of

POSE = next(iter(simulation.walk_round_the_table(1).values()))
SIDEWAYS = np.column_stack([np.eye(3), [0.1, 0, 0]])


def view_of_map(depths, folder, camera=None, pose=AT_ORIGIN["a.jpg"], **options):
    np.save(folder / "a.npy", depths)
    supply = supply_of({"a.jpg": pose}, camera or support.camera(), depth_folder=folder, **options)
    return view_of(supply, 0, "depth")


def room(folder, factor, dtype=np.uint16, count=12):
    """The depths are in millimetres, times the factor."""
    poses, surfaces = simulation.walk_round_the_table(count), []
    (folder / "seq-01").mkdir()
    for name, pose in poses.items():
        depths, xyz = simulation.render_room(support.camera(), pose, 100, 80)
        np.save(folder / f"{name}.npy", (1000 * factor * depths).astype(dtype))
        surfaces.append(xyz[::17])
    return supply_of(poses, support.camera(), depth_folder=folder), np.concatenate(surfaces)


def test_real_maps_give_the_expected_errors(real):
    errors, expected = scenes.kitchen_errors(real, "depth", depth_range=(0.3, 10))
    assert_allclose(errors, expected[["depth_max_px", "depth_mean_px"]], rtol=0.005)


@pytest.mark.parametrize("name", support.CAMERA_MODELS)
def test_a_rendered_map_gives_the_errors_of_its_points(name, rng, tmp_path):
    camera, estimate = support.camera(name), simulation.disturbed(POSE, rng, 0.5, 0.02)
    depths, xyz = simulation.render_room(camera, POSE, 250, 200)
    depths[rng.random(depths.shape) < 0.2] = 0
    view = view_of_map(depths, tmp_path, camera, POSE)
    plain = plain_distances_px(xyz[depths.ravel() > 0], camera, POSE, estimate)
    assert view.errors_px(estimate.matrix()) == pytest.approx((plain.max(), plain.mean()), rel=1e-4)
    assert view.errors_px(POSE.matrix())[0] < 1e-9
    assert view.num_points == len(plain)
    assert view.median_depth == pytest.approx(np.median(depths[depths > 0]), rel=1e-6)


@pytest.mark.parametrize("name", ["PINHOLE", "OPENCV"])
@pytest.mark.parametrize("own_name", ["PINHOLE", "OPENCV"])
def test_an_estimate_is_projected_through_its_own_camera(name, own_name, rng, tmp_path):
    camera, own = support.camera(name), support.camera(own_name)
    own.params = own.params * rng.uniform(0.95, 1.05, len(own.params))
    estimate = simulation.disturbed(POSE, rng, 0.5, 0.02)
    depths, xyz = simulation.render_room(camera, POSE, 50, 40)
    plain = plain_distances_px(xyz, camera, POSE, estimate, own)
    view = view_of_map(depths, tmp_path, camera, POSE)
    for each in (view, view.thinned(2000)):
        found = each.errors_px(estimate.matrix(), ours(own))
        assert found == pytest.approx((plain.max(), plain.mean()), rel=1e-4)


def test_far_coordinates_lose_no_precision(tmp_path):
    pose = simulation.looking_at(np.array([4e5, 5e6, 100]), np.zeros(3))
    view = view_of_map(np.full((8, 10), 5.0), tmp_path, pose=pose)
    moved = pose.matrix() + np.outer([0.001, 0, 0], [0, 0, 0, 1])
    assert view.errors_px(moved) == pytest.approx((0.1, 0.1), rel=1e-4)


@pytest.mark.parametrize("name", ["PINHOLE", "SIMPLE_RADIAL"])
def test_only_a_valid_pixel_behind_the_estimate_fails(name, tmp_path):
    depths = np.full((8, 10), 5.0)
    depths[3, 3] = 1
    forward = np.column_stack([np.eye(3), [0, 0, -2]])
    assert view_of_map(depths, tmp_path, support.camera(name)).errors_px(forward) == (np.inf,) * 2
    depths[3, 3] = 0
    assert view_of_map(depths, tmp_path, support.camera(name)).errors_px(forward)[0] < 500


def test_a_turn_that_puts_only_holes_behind_the_camera_is_finite(tmp_path):
    depths = np.zeros((8, 10))
    depths[4, 5] = 5
    turned = simulation.looking_at(np.zeros(3), np.array([2, 0, 1]))
    plain = plain_distances_px(
        np.array([[0.5, 0.5, 5]]), support.camera(), *AT_ORIGIN.values(), turned
    )
    assert view_of_map(depths, tmp_path).errors_px(turned.matrix()) == pytest.approx([*plain] * 2)


def test_invalid_values_and_the_range(tmp_path):
    depths = np.zeros((4, 5))
    depths[0], depths[1] = [np.nan, np.inf, -1, 65535, 1e-40], [0.2, 0.3, 2, 10, 11]
    assert view_of_map(depths, tmp_path).num_points == 5
    limited = view_of_map(depths, tmp_path, depth_range=(0.3, 10))
    assert (limited.num_points, limited.median_depth) == (3, 2)
    assert view_of_map(0 * depths[2:, :3], tmp_path) is None


def test_the_scale_divides_integers(tmp_path):
    steps = np.full((4, 5), 10_000, np.uint16)
    steps[0] = 65535
    view = view_of_map(steps, tmp_path, depth_scale=5000)
    assert view.errors_px(SIDEWAYS) == pytest.approx((25, 25))
    assert view.num_points == 15
    assert view.fingerprint != view_of_map(steps, tmp_path).fingerprint


@pytest.mark.parametrize("shape", [(1600, 2000), (100, 80), (80, 80)])
def test_a_map_of_another_shape_or_larger_than_its_photo_is_refused(shape, tmp_path):
    with pytest.raises(InputError, match=rf"a\.npy: has {shape[1]} x {shape[0]} .* 1000 x 800"):
        view_of_map(np.ones(shape, np.float16), tmp_path)


def test_a_drawing_has_the_deciding_pixel_and_a_heat_map(tmp_path):
    depths = np.full((200, 250), 5.0)
    depths[:100, :125], depths[150, 200] = 0, 1
    drawing = view_of_map(depths, tmp_path).drawing(SIDEWAYS, most=50)
    assert 25 < len(drawing.pixels) <= 50
    assert_allclose(drawing.pixels[drawing.deciding], [802, 602])
    assert_allclose(drawing.offsets_px[drawing.deciding], [50, 0], atol=1e-9)
    assert drawing.runner_up_px == pytest.approx(10)
    assert drawing.heat.shape == (50, 63)
    assert np.isnan(drawing.heat[:25, :31]).all()
    assert_allclose(drawing.heat[[0, -1, 37], [-1, 0, 50]], [10, 10, 50], rtol=1e-6)


@pytest.mark.parametrize("with_points", [False, True])
@pytest.mark.parametrize(("factor", "scale"), [(5, 5000), (0.1, 100), (0.256, 256)])
def test_a_wrong_unit_is_refused_with_the_right_scale(factor, scale, with_points, tmp_path):
    supply, xyz = room(tmp_path, factor)
    supply = replace(supply, cloud=cloud_of(xyz)) if with_points else supply
    with pytest.raises(InputError, match=rf"frame-000000.* another unit.* --depth-scale {scale}$"):
        view_of(supply, 0, "depth")
    assert view_of(replace(supply, depth_scale=scale), 0, "depth").num_points == 8000


def test_floats_in_millimetres_are_refused_even_if_the_range_hides_them(tmp_path):
    supply = replace(room(tmp_path, 1, np.float32)[0], depth_range=(0.3, 10))
    with pytest.raises(InputError, match="1,000 times too large"):
        view_of(supply, 0, "depth")


@pytest.mark.parametrize("scale", [1, 200, 5000])
@pytest.mark.parametrize("with_map", [False, True])
def test_a_wrong_unit_is_noticed_in_real_maps(scale, with_map, real):
    cloud = read_poses(real / "kitchen/map").structure if with_map else scenes.NO_POINTS
    with pytest.raises(InputError, match=r"--depth-scale 1000$"):
        view_of(scenes.kitchen(real, depth_scale=scale, cloud=cloud), 0, "depth")


@pytest.mark.parametrize(
    ("depth", "baseline", "doubted"),
    [(2000.0, 1, True), (np.uint16(2), 1, True), (2.0, 0, False), (2000.0, 500, False)],
)
def test_depths_that_suit_neither_metres_nor_the_poses_are_doubted(
    depth, baseline, doubted, tmp_path
):
    centres = {"a.jpg": np.zeros(3), "b.jpg": np.array([baseline, 0, 0])}
    poses = {name: simulation.looking_at(at, at + np.eye(3)[2]) for name, at in centres.items()}
    for name in poses:
        np.save(tmp_path / f"{name}.npy", np.full((4, 5), depth))
    supply = supply_of(poses, support.camera(), depth_folder=tmp_path)
    assert support.codes(unit_doubts(supply, "depth")) == ["depth_unit"] * doubted


@pytest.mark.parametrize("seed", range(10))
def test_maps_that_fit_under_no_scale_are_not_blamed_on_their_unit(seed, tmp_path):
    rng = np.random.default_rng(seed)
    poses = {f"{i}.jpg": simulation.disturbed(POSE, rng, seed, 0.5) for i in range(2 + seed)}
    for name in poses:
        np.save(tmp_path / f"{name}.npy", np.full((40, 50), 2.0))
    supply = supply_of(poses, support.camera(), depth_folder=tmp_path)
    assert view_of(supply, 0, "depth").median_depth == 2
