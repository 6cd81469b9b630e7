"""Cameras and points that do not fit the poses, in a simulated room."""

import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from posebench_cli import InputError, Settings, evaluate
from posebench_cli.errors.table import Table
from posebench_cli.metrics.reprojection import notes
from posebench_cli.running import Runner
from posebench_cli.scoring.load.matched_scenes import load
from posebench_cli.scoring.measure import reprojection
from posebench_cli.scoring.measure.cameras_and_points import equip, with_separate_depth
from sample_data import simulation
from tests import support

CAMERA = "PINHOLE 1000 800 500 500 500 400"
POSES = simulation.walk_round_the_table(6)


@pytest.fixture
def poses(tmp_path):
    (tmp_path / "poses.txt").write_text(simulation.pose_list(POSES))
    return tmp_path / "poses.txt"


def scored(poses, queries=None, **options):
    settings = Settings(**{"camera": CAMERA, "no_intervals": True} | options)
    return evaluate(poses, poses, queries=queries, settings=settings)


@pytest.mark.parametrize(
    "camera",
    [
        "PINHOLE 640 480 0.82 1.09 0.5 0.5",
        "PINHOLE 1 1 0.82 1.09 0.5 0.5",
        "PINHOLE 640 480 525 525 0.5 0.5",
        "SIMPLE_RADIAL 4032 3024 4.25 2016 1512 0",
        "SIMPLE_PINHOLE 1920 1080 50 960 540",
    ],
)
def test_intrinsics_that_are_not_in_pixels_are_refused_from_any_origin(camera, poses, tmp_path):
    with pytest.raises(InputError, match=r"from --camera, .* not in pixels"):
        scored(poses, camera=camera, points="virtual")
    (tmp_path / "list.txt").write_text("".join(f"{name} {camera}\n" for name in POSES))
    with pytest.raises(InputError, match=r"from the query lists, .* not in pixels"):
        scored(poses, [tmp_path / "list.txt"], camera=None, points="virtual")
    model = support.one_view(tmp_path / "model", camera, [(0, 0, 5)])
    with pytest.raises(InputError, match=r"from the reference, .* not in pixels"):
        scored(model, camera=None)
    assert scored(model).value("median_reproj_px") == 0


@pytest.mark.parametrize(
    "camera",
    [
        "SIMPLE_FISHEYE 1920 1080 260 960 540",
        "PINHOLE 1024 1024 150000 150000 512 512",
        "SIMPLE_PINHOLE 32 24 26 16 12",
        "EQUIRECTANGULAR 2000 1000 2000 1000",
    ],
)
def test_wide_long_and_small_cameras_pass(camera, poses):
    assert scored(poses, camera=camera, points="virtual").value("reproj@10") == 100


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (np.eye(3), None),
        (100 * np.eye(3), "centimetres"),
        (1000 * np.eye(3), "millimetres"),
        (np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]), "read as (x, -z, y)"),
    ],
)
def test_a_map_in_another_unit_or_with_another_axis_up_is_named(change, cause, poses, tmp_path):
    camera = "PINHOLE 1000 800 820 820 500 400"
    lens = support.camera("PINHOLE", [820, 820, 500, 400])
    xyz = np.vstack([simulation.render_room(lens, pose, 15, 12)[1] for pose in POSES.values()])
    (tmp_path / "map.ply").write_bytes(simulation.ply(xyz @ change.T))
    warnings = scored(poses, map=tmp_path / "map.ply", camera=camera).warnings
    assert [cause in warning.message for warning in warnings] == ([True] if cause else [])


def write_maps(folder, rng, resampling):
    (folder / "seq-01").mkdir(parents=True)
    for name, pose in POSES.items():
        depths = simulation.render_room(support.camera(), pose, 200, 160)[0]
        depths[np.kron(rng.random((16, 20)) < 0.1, np.ones((10, 10), bool))] = 0
        resized = Image.fromarray(depths.astype(np.float32)).resize((85, 68), resampling)
        np.save(folder / f"{name}.npy", np.asarray(resized))


def test_bilinear_resizing_is_named_with_a_range_that_ends_the_warning(poses, rng, tmp_path):
    write_maps(tmp_path / "nearest", rng, Image.Resampling.NEAREST)
    assert not scored(poses, depth=tmp_path / "nearest").warnings
    write_maps(tmp_path / "blended", rng, Image.Resampling.BILINEAR)
    (warning,) = scored(poses, depth=tmp_path / "blended").warnings
    assert warning.code == "depth_edges"
    limits = re.search(r"bilinearly.* --depth-range (\S+),(\S+)$", warning.message).groups()
    limited = scored(poses, depth=tmp_path / "blended", depth_range=list(map(float, limits)))
    assert not limited.warnings
    assert (limited.images["num_points"] > 0.8 * 85 * 68).all()


@pytest.mark.parametrize(
    ("name", "depth", "is_refused"),
    [("x.jpg", "maps", True), ("x.jpg", "maps/{scene}", False), ("{}.jpg", "maps", False)],
)
def test_scenes_do_not_share_a_depth_map(name, depth, is_refused, tmp_path):
    (tmp_path / "maps").mkdir()
    for scene in "ab":
        (tmp_path / f"{scene}.txt").write_text(f"{name.format(scene)} 1 0 0 0 0 0 0\n")
        np.save(tmp_path / "maps" / f"{name.format(scene)}.npy", np.ones((4, 5)))
    pattern = str(tmp_path / "{scene}.txt")
    settings = Settings(depth=tmp_path / depth, camera=CAMERA)
    scenes = with_separate_depth(load(pattern, [pattern], None, settings), settings)
    if is_refused:
        with pytest.raises(InputError, match=r"both a and b\. Put \{scene\} in --depth"):
            list(scenes)
    else:
        assert len(list(scenes)) == 2


@pytest.mark.parametrize("side", ["reference", "submission"])
def test_positions_alone_have_no_pixel_errors(side, poses):
    settings = Settings(camera=CAMERA, points="virtual")
    (scene,) = load(poses, [poses], None, settings)
    bare = replace(scene.reference, has_orientations=False)
    if side == "reference":
        scene = replace(scene, reference=bare)
    else:
        scene = replace(scene, runs=[replace(scene.runs[0], submission=bare)])
    (columns,) = reprojection.measure(equip(scene, settings), settings, Runner())
    table = Table.of(columns, len(POSES))
    assert np.isnan([table["max_reproj_px"], table["mean_reproj_px"]]).all()
    (note,) = notes(table, settings)
    assert f"the {side} has positions alone" in note
