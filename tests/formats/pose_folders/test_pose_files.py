"""Folders of per-frame matrices. All but the `real` ones are simulated."""

import os
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from posebench_cli import InputError, Settings, evaluate
from posebench_cli.formats.inputs import files_behind, read_poses
from posebench_cli.geometry import rotations
from posebench_cli.geometry.cameras import Camera
from posebench_cli.geometry.poses import Poses
from posebench_cli.scoring.load import scenes
from tests import support
from tests.formats.damage import damaged, fewer_examples, result_or_one_error

INFO = """m_versionNumber = 4
m_colorWidth = 1296
m_colorHeight = 968
m_depthWidth = 640
m_calibrationColorIntrinsic = 1158.3 0 649 0 0 1153.53 483.5 0 0 0 1 0 0 0 0 1
m_calibrationDepthIntrinsic = 572 0 320 0 0 572 240 0 0 0 1 0 0 0 0 1
"""
IDENTITY = "1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n"


def put(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def write_frames(rng, folder, file="frame-{:06}.pose.txt", name="frame-{:06}.color.png", count=3):
    """Returns the true `cam_from_world` by name."""
    truth = support.random_poses(rng, count, name)
    for index, pose in enumerate(truth.values()):
        square = np.vstack([pose.inverse().matrix(), [0, 0, 0, 1]])
        np.savetxt(put(folder / file.format(index)), square)
    return truth


def assert_holds(poses, truth):
    assert sorted(poses.names) == sorted(truth)
    expected = [truth[name].matrix() for name in poses.names]
    assert_allclose(poses.cam_from_world.matrices, expected, atol=1e-12)


def queries(poses):
    return {listed.label: list(listed.names) for listed in poses.query_lists}


def seven_scenes(rng, scene):
    truth = {}
    for sequence in ("seq-01", "seq-02", "seq-11"):
        truth |= write_frames(rng, scene / sequence, name=sequence + "/frame-{:06}.color.png")
    put(scene / "TestSplit.txt", "sequence1\r\nsequence11\r\n")
    return truth


def twelve_scenes(rng, scene):
    put(scene / "info.txt", INFO)
    split = "sequence0 [frames=3]  [start=0 ; end=2]\nsequence1 [frames=2]  [start=3 ; end=4]\n"
    put(scene / "split.txt", split)
    return write_frames(rng, scene / "data", name="data/frame-{:06}.color.jpg", count=5)


def test_seven_scenes(rng, tmp_path):
    truth = seven_scenes(rng, tmp_path)
    put(tmp_path / "seq-01/._frame-000000.pose.txt", "\0")
    poses = read_poses(tmp_path)
    assert_holds(poses, truth)
    assert queries(poses) == {"test": [name for name in truth if "seq-02" not in name]}
    assert (poses.cameras, poses.depth_folder, poses.warnings) == (None, None, [])
    put(tmp_path / "seq-01/frame-000000.depth.png")
    assert read_poses(tmp_path).depth_folder == tmp_path
    assert set(tmp_path.rglob("[!.]*.txt")) <= set(files_behind(tmp_path))


def test_one_sequence_keeps_its_name_and_so_cannot_match_another(rng, tmp_path, monkeypatch):
    truth = seven_scenes(rng, tmp_path)
    monkeypatch.chdir(tmp_path / "seq-02")
    assert_holds(read_poses("."), {name: truth[name] for name in truth if "seq-02" in name})


@pytest.mark.parametrize(("zipped", "remedy"), [(True, "Unpack seq-11.zip"), (False, "Restore")])
def test_an_absent_test_sequence_is_an_error(rng, tmp_path, zipped, remedy):
    truth = seven_scenes(rng, tmp_path)
    shutil.rmtree(tmp_path / "seq-11")
    if zipped:
        put(tmp_path / "seq-11.zip")
    with pytest.raises(InputError, match=rf"TestSplit.txt, line 2: .*seq-11 .*{remedy}"):
        evaluate(tmp_path, truth)


@pytest.mark.parametrize(
    ("frame", "other_file"),
    [(0, None), (1, None), (2, "frame-000002.depth.png"), (2, "frame-000002.color.png")],
)
def test_an_absent_test_frame_is_an_error(rng, tmp_path, frame, other_file):
    truth = seven_scenes(rng, tmp_path)
    (tmp_path / "seq-02/frame-000001.pose.txt").unlink()
    assert evaluate(tmp_path, truth).counts["queries"] == 6
    (tmp_path / f"seq-11/frame-{frame:06}.pose.txt").unlink()
    if other_file:
        put(tmp_path / "seq-11" / other_file)
    with pytest.raises(InputError, match=rf"lacks 1 pose file.*seq-11/frame-{frame:06}"):
        evaluate(tmp_path, truth)


@pytest.mark.parametrize(
    ("scene", "lengths", "is_cut"),
    [
        ("stairs", [499, 500], True),
        ("own", [499, 500], False),
        ("own", [2, 3, 3, 3], True),
        ("stairs", [2, 3, 4, 4], False),
    ],
)
def test_a_sequence_that_is_cut_short(tmp_path, scene, lengths, is_cut):
    put(tmp_path / scene / "TestSplit.txt", "sequence1\n")
    for sequence, length in enumerate(lengths, 1):
        for frame in range(length):
            put(tmp_path / scene / f"seq-{sequence:02}/frame-{frame:06}.pose.txt", IDENTITY)
    absent = [name for fault in read_poses(tmp_path / scene).faults for name in fault.examples]
    assert absent == ([f"seq-01/frame-{lengths[0]:06}.pose.txt"] if is_cut else [])


@pytest.mark.parametrize("removed", ["poses/*2.*", "*/*000001.*"])
def test_an_absent_test_frame_in_the_layout_of_ace(rng, tmp_path, removed):
    stem = "seq-01-frame-{:06}"
    truth = write_frames(rng, tmp_path / "test/poses", stem + ".pose.txt", stem + ".color.png")
    for frame in range(3):
        put(tmp_path / "test/calibration" / f"{stem.format(frame)}.calibration.txt", "525")
    for path in list((tmp_path / "test").glob(removed)):
        path.unlink()
    with pytest.raises(InputError, match="lacks 1 pose file"):
        evaluate(tmp_path, truth)


def test_a_methods_own_folder_may_lack_frames(rng, tmp_path):
    seven_scenes(rng, tmp_path / "ref")
    shutil.copytree(tmp_path / "ref", tmp_path / "ours")
    (tmp_path / "ours/TestSplit.txt").unlink()
    (tmp_path / "ours/seq-01/frame-000001.pose.txt").unlink()
    assert evaluate(tmp_path / "ref", tmp_path / "ours").counts["missing"] == 1


def test_a_scene_whose_sequences_are_all_zipped(tmp_path):
    put(tmp_path / "TestSplit.txt", "sequence3\n")
    put(tmp_path / "seq-03.zip")
    with pytest.raises(InputError, match=r"Unpack seq-03\.zip"):
        read_poses(tmp_path)


def test_a_photo_without_a_pose_file_is_counted(rng, tmp_path):
    write_frames(rng, tmp_path)
    put(tmp_path / "frame-000000.color.jpeg")
    put(tmp_path / "frame-000007.color.png")
    poses = read_poses(tmp_path)
    assert poses.names[0] == "frame-000000.color.jpeg"
    assert [w.examples for w in poses.warnings] == [("frame-000007.color.png",)]


@pytest.mark.parametrize("given_folder", ["", "data"])
def test_twelve_scenes(rng, tmp_path, given_folder):
    truth = twelve_scenes(rng, tmp_path)
    assert_holds(read_poses(tmp_path / given_folder), truth)
    put(tmp_path / "data/frame-000001.pose.txt", "-1.#INF -1.#INF -1.#INF -1.#INF\n" * 4)
    poses = read_poses(tmp_path / given_folder)
    assert queries(poses) == {"test": [f"data/frame-00000{i}.color.jpg" for i in (0, 2)]}
    assert set(poses.cameras) == {Camera("PINHOLE", 1296, 968, (1158.3, 1153.53, 649, 483.5))}
    (tmp_path / "data/frame-000002.pose.txt").unlink()
    with pytest.raises(InputError, match=r"lacks 1 pose file.*frame-000002"):
        evaluate(tmp_path / given_folder, truth)


@pytest.mark.parametrize(
    "model", ["[756.0, 756.8, 270.4, 492.9]", "\n  - 756.0\n  - 756.8\n  - 270.4\n  - 492.9"]
)
def test_rio10(rng, tmp_path, model):
    mapping = write_frames(rng, tmp_path / "seq03_01", name="seq03_01/frame-{:06}.color.jpg")
    rescan = write_frames(rng, tmp_path / "seq03_02", name="seq03_02/frame-{:06}.color.jpg")
    put(tmp_path / "seq03_03/frame-000000.color.jpg")
    put(tmp_path / "seq03_02/frame-000000.rendered.depth.png")
    yaml = f"camera_intrinsics:\n  height: 960\n  model: {model}\n  width: 540\n"
    put(tmp_path / "seq03_02/camera.yaml", yaml)
    poses = read_poses(tmp_path)
    assert_holds(poses, mapping | rescan)
    assert queries(poses) == {"validation": list(rescan)}
    assert poses.cameras[2:4] == [None, Camera("PINHOLE", 540, 960, (756, 756.8, 270.4, 492.9))]
    assert (poses.depth_folder, poses.warnings) == (tmp_path, [])


@pytest.mark.parametrize("sequences", [["seq03_01"], ["walk_01", "walk_02"]])
def test_other_sequences_are_not_split_as_rio10_is(rng, tmp_path, sequences):
    for sequence in sequences:
        write_frames(rng, tmp_path / sequence)
    assert queries(read_poses(tmp_path)) == {}


@pytest.mark.parametrize("given_folder", ["", "pose"])
def test_scannet_and_its_lost_frames(rng, tmp_path, given_folder):
    truth = write_frames(rng, tmp_path / "pose", "{}.txt", "color/{}.jpg", count=12)
    intrinsics = "1169.6 0 646.3 0\n0 1167.1 489.9 0\n0 0 1 0\n0 0 0 1\n"
    put(tmp_path / "intrinsic/intrinsic_color.txt", intrinsics)
    put(tmp_path / "depth/0.png")
    folder = tmp_path / given_folder
    poses = read_poses(folder)
    assert_holds(poses, truth)
    assert poses.camera(0) == Camera("PINHOLE", 1296, 968, (1169.6, 1167.1, 646.3, 489.9))
    assert (poses.depth_folder, poses.query_lists) == (tmp_path / "depth", [])
    for lost in (2, 10):
        put(tmp_path / f"pose/{lost}.txt", "-inf -inf -inf -inf\n" * 4)
    as_reference, as_submission = evaluate(folder, truth), evaluate(truth, folder)
    assert len(as_reference.images) == 10
    assert "marks 2 frames as lost" in str(as_reference.warnings[0])
    assert np.isinf(as_submission.images["position_error"]).tolist().count(True) == 2
    assert "invalid" in support.codes(as_submission.warnings)


@pytest.mark.parametrize("given_folder", ["", "test", "test/poses"])
@pytest.mark.parametrize(
    ("pose", "calibration", "photo", "has_photos"),
    [
        ("s-{:06}.pose.txt", "s-{:06}.calibration.txt", "s-{:06}.color.png", False),
        ("seq1_frame{:05}.txt", "seq1_frame{:05}.txt", "seq1_frame{:05}.png", False),
        ("frame-{:06}.pose.txt", "frame-{:06}.calibration.txt", "frame-{:06}.color.jpg", True),
        ("pose_{:05}.txt", "calibration_{}.txt", "frame_{}.jpg", True),
    ],
)
def test_the_layout_of_ace(rng, tmp_path, given_folder, pose, calibration, photo, has_photos):
    write_frames(rng, tmp_path / "train/poses", pose)
    truth = write_frames(rng, tmp_path / "test/poses", pose, photo, count=11)
    for index, name in enumerate(truth):
        put(tmp_path / "test/calibration" / calibration.format(index), str(500.0 + index))
        if has_photos:
            put(tmp_path / "test/rgb" / name)
    poses = read_poses(tmp_path / given_folder)
    assert_holds(poses, truth)
    assert poses.focals_px.tolist() == list(range(500, 511))
    assert (poses.cameras, poses.warnings) == (None, [])


def test_a_calibration_may_be_a_matrix(tmp_path):
    put(tmp_path / "poses/a.txt", IDENTITY)
    put(tmp_path / "calibration/a.txt", "500 0 320\n0 510 240\n0 0 1\n")
    assert read_poses(tmp_path).camera(0) == Camera("PINHOLE", 0, 0, (500, 510, 320, 240))


def test_the_centre_of_an_inexact_matrix_is_kept(rng, tmp_path):
    matrix = np.vstack([Poses.from_rows(rng.normal(size=7)).matrices, [0, 0, 0, 1]])
    matrix[:3, :3] += rng.uniform(-4e-4, 4e-4, (3, 3))
    matrix[:3, 3] = [1000, -2000, 30]
    np.savetxt(tmp_path / "a.pose.txt", matrix)
    assert_allclose(read_poses(tmp_path).cam_from_world.centres, [[1000, -2000, 30]], atol=1e-11)


def test_the_convention_does_not_apply_twice_and_can_be_cancelled(rng, tmp_path):
    truth, poses = write_frames(rng, tmp_path), read_poses(tmp_path)
    cam_to_world = frozenset({"centre", "inverse-rotation"})
    for words in (cam_to_world, cam_to_world | {"xyzw", "position-first"}):
        assert_holds(poses.read_as(words), truth)
    inverses = {name: pose.inverse() for name, pose in truth.items()}
    assert_holds(poses.read_as(frozenset({"world-to-cam"})), inverses)


@pytest.mark.parametrize(
    "content",
    [
        IDENTITY.encode("utf-16"),
        IDENTITY.encode("utf-8-sig"),
        b"# camera to world\n" + IDENTITY.replace(" ", ", ").encode(),
        IDENTITY[:24].encode(),
    ],
)
def test_a_matrix_as_people_save_it(tmp_path, content):
    (tmp_path / "a.pose.txt").write_bytes(content)
    assert read_poses(tmp_path).cam_from_world.rows.tolist() == [support.IDENTITY]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "found 0"),
        (IDENTITY[:24], "found 12"),
        (IDENTITY * 2, "found 32"),
        (IDENTITY * 200, "too long"),
        (IDENTITY.replace("0 0 0 1", "4 5 6 1"), "transposed"),
        (IDENTITY.replace("0 0 0 1", "0 0 0 2"), "last row"),
        (IDENTITY.replace("1 0 0 0", "-1 0 0 0"), "mirrored"),
        (IDENTITY.replace("0 1 0 0", "0 one 0 0"), "line 2"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, cause):
    put(tmp_path / "a.pose.txt", IDENTITY)
    put(tmp_path / "b.pose.txt", content)
    with pytest.raises(InputError, match=rf"b\.pose\.txt.*{cause}"):
        read_poses(tmp_path)


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: path.symlink_to("gone")])
def test_what_is_no_file_is_neither_skipped_nor_waited_for(tmp_path, make):
    put(tmp_path / "a.pose.txt", IDENTITY)
    make(tmp_path / "b.pose.txt")
    with pytest.raises(InputError, match=r"b\.pose\.txt"):
        read_poses(tmp_path)


@fewer_examples
@given(st.data())
def test_damage_gives_a_result_or_one_error(tmp_path_factory, data):
    scene = tmp_path_factory.mktemp("scene")
    twelve_scenes(np.random.default_rng(0), scene)
    path = scene / data.draw(
        st.sampled_from(["info.txt", "split.txt", "data/frame-000000.pose.txt"])
    )
    path.write_bytes(data.draw(damaged(path.read_bytes())))
    result_or_one_error(lambda: read_poses(scene).cam_from_world, scene)


def test_a_model_among_pose_files_is_still_the_model(rng, tmp_path):
    seven_scenes(rng, tmp_path)
    model, truth = support.small_model(rng)
    support.saved(model, tmp_path / "sparse/0")
    assert_holds(read_poses(tmp_path), truth)


@pytest.mark.parametrize(
    ("make", "place"), [(seven_scenes, "chess"), (twelve_scenes, "apt1/kitchen")]
)
def test_a_whole_dataset_is_given_with_the_placeholder(rng, tmp_path, make, place):
    make(rng, tmp_path / place)
    for stray in ("chess.zip", "README", "__MACOSX/._chess"):
        put(tmp_path / stray)
    with pytest.raises(InputError, match=r"holds scenes.*\{scene\}"):
        read_poses(tmp_path)
    pattern = str(tmp_path / "{scene}")
    assert scenes.find(pattern, [], Settings()) == [place.replace("/", "_")]
    assert scenes.fill(pattern, place.replace("/", "_")) == str(tmp_path / place)


def test_real_stairs_moved_to_the_colour_camera_are_the_published_poses(real):
    colour_from_depth = Poses.from_rows(
        np.r_[0.99998297, 0.00408064, -0.00394659, -0.00135438, -0.02555894, 0.0001011, 0.00203183]
    )
    poses = read_poses(real / "7scenes/download/stairs")
    published = read_poses(real / "7scenes/download/stairs_calibrated.txt")
    assert queries(poses) == {"test": list(published.names)}
    moved = colour_from_depth @ poses.cam_from_world[list(map(poses.names.index, published.names))]
    expected = published.cam_from_world
    assert np.linalg.norm(moved.centres - expected.centres, axis=1).max() < 1e-4
    assert np.degrees(rotations.angle_between_rad(moved.wxyz, expected.wxyz)).max() < 1e-3
    assert poses.depth_folder == real / "7scenes/download/stairs"
