"""transforms.json, cameras.json and poses_bounds.npy, written from simulated poses."""

import gzip
import io
import json
import math
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from posebench_cli import InputError
from posebench_cli.formats import limits
from posebench_cli.formats.inputs import read_poses
from posebench_cli.formats.nerf import pose_json
from posebench_cli.geometry.cameras import Camera
from tests import support
from tests.formats.damage import damaged, result_or_one_error

TRUTH = support.random_poses(np.random.default_rng(0), 3, "images/{}.jpg")
INTRINSICS = {"w": 640.0, "h": 480, "fl_x": 500, "fl_y": 510, "cx": 321, "cy": 239}
PINHOLE = (500, 510, 321, 239)
Z_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def world_from_cam(pose):
    return np.vstack([pose.inverse().matrix(), [0, 0, 0, 1]])


def transforms(change=lambda matrix: matrix, **top):
    frames = [
        {
            "file_path": f"./{name}",
            "transform_matrix": change(world_from_cam(pose) * [1, -1, -1, 1]).tolist(),
        }
        for name, pose in TRUTH.items()
    ]
    return {**top, "frames": frames}


def splats():
    return [
        {
            "img_name": name,
            "position": world_from_cam(pose)[:3, 3].tolist(),
            "rotation": world_from_cam(pose)[:3, :3].tolist(),
            **{"width": 640, "height": 480, "fx": 500.0, "fy": 510.0},
        }
        for name, pose in TRUTH.items()
    ]


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def poses_bounds():
    rows = []
    for pose in TRUTH.values():
        right, down, forwards, centre = world_from_cam(pose)[:3].T
        rows.append(
            [*np.column_stack([down, right, -forwards, centre, [480, 640, 500]]).flat, 1, 9]
        )
    return np.array(rows)


def read(tmp_path, content, name="input"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return read_poses(path)


def assert_true(poses):
    expected = [pose.matrix() for pose in TRUTH.values()]
    for words in ([], ["centre", "inverse-rotation", "xyzw", "position-first"]):
        assert_allclose(
            poses.read_as(frozenset(words)).cam_from_world.matrices, expected, atol=1e-12
        )


@pytest.mark.parametrize(
    "document",
    [
        transforms(),
        transforms(lambda matrix: matrix[:3]),
        transforms(lambda matrix: matrix * [3, 3, 3, 1]),
        transforms(lambda matrix: Z_UP @ matrix, applied_transform=Z_UP[:3].tolist()),
        transforms(
            lambda matrix: np.column_stack([matrix[:3, :3], (matrix[:3, 3] + [1, 2, 3]) / 4]),
            applied_transform=np.column_stack([np.eye(3), [1, 2, 3]]).tolist(),
            applied_scale=0.25,
        ),
        splats(),
    ],
)
def test_json_gives_the_poses_of_the_model_it_came_from(tmp_path, document):
    poses = read(tmp_path, document)
    assert poses.names == list(TRUTH)
    assert_true(poses)


def test_json_as_people_save_it(tmp_path):
    text = "\n " + json.dumps(transforms(), indent=4)
    for encoding in ("utf-8-sig", "utf-16"):
        assert_true(read(tmp_path, text.encode(encoding)))
    assert_true(read(tmp_path, gzip.compress(text.encode()), "transforms.json.gz"))


@pytest.mark.parametrize(
    ("stated", "model", "params"),
    [
        ({}, "PINHOLE", PINHOLE),
        ({"camera_model": "OPENCV", "k1": 0.1, "p2": 0.2}, "OPENCV", (*PINHOLE, 0.1, 0, 0, 0.2)),
        ({"k3": 0.3, "k4": 0}, "FULL_OPENCV", (*PINHOLE, 0, 0, 0, 0, 0.3, 0, 0, 0)),
        ({"camera_model": "OPENCV_FISHEYE", "k4": 0.4}, "OPENCV_FISHEYE", (*PINHOLE, 0, 0, 0, 0.4)),
        ({"is_fisheye": True, "k3": 0.3}, "OPENCV_FISHEYE", (*PINHOLE, 0, 0, 0.3, 0)),
        ({"camera_model": "EQUIRECTANGULAR"}, "EQUIRECTANGULAR", (640, 480)),
        ({"camera_model": "FISHEYE624"}, None, None),
        ({"k4": 0.4}, None, None),
    ],
)
def test_lenses(tmp_path, stated, model, params):
    camera = read(tmp_path, transforms(**INTRINSICS, **stated)).camera(0)
    assert camera == (model and Camera(model, 640, 480, params))


def test_nerfstudio_takes_the_files_intrinsics_and_without_its_keys_neither_wins(tmp_path):
    document = transforms(**INTRINSICS)
    document["frames"][0] |= {"fl_x": 600, "k1": 0.1}
    unmarked = read(tmp_path, document)
    assert (unmarked.cameras, support.codes(unmarked.warnings)) == (None, ["layout", "no_cameras"])
    marked = read(tmp_path, document | {"camera_model": "OPENCV"})
    assert marked.camera(0).params == (*PINHOLE, 0.1, 0, 0, 0)


def test_poses_under_test_frames_count_too(tmp_path):
    frames = transforms()["frames"]
    poses = read(tmp_path, {"frames": frames[:1], "test_frames": frames[1:]})
    assert poses.names == list(TRUTH)
    assert read(tmp_path, {"frames": frames, "test_frames": [0, 2]}).names == list(TRUTH)


@pytest.mark.parametrize("is_older", [True, False])
def test_older_nerfstudio_files_are_told_by_the_model_beside_them(is_older, tmp_path):
    def turned(matrix):
        return matrix[[1, 0, 2, 3]] * [[1], [1], [-1], [1]]

    document = transforms(turned) if is_older else transforms(ply_file_path="sparse_pc.ply")
    (tmp_path / "colmap/sparse/0").mkdir(parents=True)
    expected = [pose.matrix() for pose in TRUTH.values()]
    assert_allclose(read(tmp_path, document).cam_from_world.matrices, expected, atol=1e-12)


def test_instant_ngp_takes_a_frames_own_intrinsics(tmp_path):
    document = transforms(aabb_scale=16, **INTRINSICS)
    document["frames"][0] |= {"fl_x": 600, "cx": 300}
    document["frames"][1] |= {"camera_angle_x": math.pi / 2}
    found = [camera.params for camera in read(tmp_path, document).cameras]
    assert_allclose(found, [(600, 510, 300, 239), (320, 510, 321, 239), PINHOLE])


def test_a_synthetic_scene_takes_its_size_from_its_images(tmp_path):
    document = transforms(camera_angle_x=2 * math.atan(0.4))
    document["frames"][0]["file_path"] = "./r_0"
    assert read(tmp_path, document).cameras is None
    (tmp_path / "r_0.png").write_bytes(
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 800, 600)
    )
    camera = read(tmp_path, document).camera(0)
    assert (camera.width, camera.height, *camera.params) == pytest.approx(
        (800, 600, 1000, 1000, 400, 300)
    )


def test_the_cameras_of_splats(tmp_path):
    assert read(tmp_path, splats()).camera(2) == Camera("PINHOLE", 640, 480, (500, 510, 320, 240))


def test_a_name_with_two_poses_is_a_fault(tmp_path):
    entries = splats()
    entries[1]["img_name"] = entries[0]["img_name"]
    assert support.codes(read(tmp_path, entries).faults) == ["duplicate"]


@pytest.mark.parametrize("name", ["[left] 1.jpg", "{4f2a}.jpg", "[{a}].jpg"])
def test_a_list_whose_first_name_has_a_bracket_is_no_json(tmp_path, name):
    assert read(tmp_path, f"{name} 1 0 0 0 0 0 0\n".encode()).names == [name]


def test_poses_bounds(tmp_path):
    poses = read(tmp_path, npy(poses_bounds()))
    assert_true(poses)
    assert (poses.names, poses.named) == (["0", "1", "2"], False)
    assert poses.camera(1) == Camera("SIMPLE_PINHOLE", 640, 480, (500, 320, 240))
    assert_true(read(tmp_path, npy(np.asfortranarray(poses_bounds().astype(">f8")))))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"schema": 1, "summary": []}, "Expected a transforms.json"),
        ([], "Expected a transforms.json"),
        (json.dumps(transforms(), indent=1).encode()[:200], r"line \d+: cut"),
        (b"[" * 100_000, "not valid JSON"),
        ({"frames": [{"transform_matrix": Z_UP.tolist()}]}, "frame 1: has no `file_path`"),
        ({"frames": [{"transform_matrix": [], "file_path": "a\nb"}]}, "not an image's name"),
        (transforms(np.ravel), "frame 1: .*4x4"),
        (transforms(np.transpose), "frame 1: .*transposed"),
        (transforms(lambda matrix: matrix * [1, 1, -1, 1]), "mirrored"),
        (transforms(applied_scale=0), "applied_scale"),
        (transforms(**INTRINSICS | {"fl_x": -1}), "focal length"),
        (npy(np.tile(np.eye(4), (3, 1, 1))), r"N x 17.*\(3, 4, 4\)"),
        (npy(np.full((1, 17), None)), "object"),
        (npy(poses_bounds())[:-9], "cut"),
        (npy(poses_bounds()).replace(b"(3, 17), }         ", b"(3000000000, 17), }"), "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_content_gets_one_message(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"input.*{cause}"):
        read(tmp_path, content)


def test_too_many_values_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_JSON_VALUES", 50)
    with pytest.raises(InputError, match="limit of 50 values"):
        read(tmp_path, transforms())


@given(damaged(json.dumps(transforms(**INTRINSICS)).encode()) | damaged(npy(poses_bounds())))
def test_damage_gives_a_result_or_one_error(tmp_path_factory, content):
    folder = tmp_path_factory.getbasetemp()
    result_or_one_error(lambda: read(folder, content).cam_from_world, folder)


@given(
    st.data(),
    st.recursive(
        st.none() | st.floats() | st.integers() | st.text(max_size=3) | st.just(10**400),
        lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.just("a"), inner),
    ),
)
def test_any_value_in_any_place_gives_a_result_or_one_error(tmp_path_factory, data, value):
    top = {"applied_transform": Z_UP.tolist(), "applied_scale": 1, "camera_model": "OPENCV"}
    nerf, splat = transforms(**INTRINSICS, **top, k1=0), splats()
    frame = nerf["frames"][1]
    places = [nerf, nerf["frames"], frame, frame["transform_matrix"][0], splat, splat[1]]
    place = data.draw(st.sampled_from(places))
    place[data.draw(st.sampled_from(list(place) if isinstance(place, dict) else [0, 1]))] = value
    folder = tmp_path_factory.getbasetemp()
    result_or_one_error(lambda: [read(folder, d).cam_from_world for d in (nerf, splat)], folder)


@pytest.mark.parametrize("at_the_top", [True, False])
def test_distortion_params_win(at_the_top, tmp_path):
    lens = {"k1": 0.9, "p2": 0.9, "distortion_params": [0.1, 0.02, 0, 0, 0.003, 0.004]}
    document = transforms(**INTRINSICS)
    (document if at_the_top else document["frames"][0]).update(lens)
    expected = Camera("OPENCV", 640, 480, (*PINHOLE, 0.1, 0.02, 0.003, 0.004))
    assert read(tmp_path, document).camera(0) == expected


def test_cameras_that_nerfstudio_exported(tmp_path):
    exported = [
        {
            "file_path": "data/" + frame["file_path"].replace("./images", "images_2"),
            "transform": frame["transform_matrix"][:3],
        }
        for frame in transforms()["frames"]
    ]
    poses = read(tmp_path, exported)
    assert_true(poses)
    assert poses.names == [f"data/{name}" for name in TRUTH]


@pytest.mark.parametrize("scale", [1, 2])
def test_a_note_says_how_a_transforms_file_was_read(scale, tmp_path):
    frame = {"file_path": "a.png", "transform_matrix": np.eye(4).tolist()}
    (tmp_path / "a.json").write_text(json.dumps({"frames": [frame], "applied_scale": scale}))
    (note,) = pose_json.read(tmp_path / "a.json").warnings
    assert "OpenGL" in note.message
    assert ("undone" in note.message) == (scale != 1)
