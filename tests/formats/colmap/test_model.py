import resource
import struct
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from posebench_cli import InputError, Settings, check, evaluate, read_reference, read_submission
from posebench_cli.formats import limits
from posebench_cli.formats.colmap import binary
from posebench_cli.formats.models.number_fields import Tokens
from sample_data.simulation import pycolmap
from tests import oracle, support
from tests.formats.damage import damaged, fewer_examples, result_or_one_error
from tests.formats.simulated_models import median_residuals_px
from tests.support import ERRORS, saved, small_model

FILES = ["cameras", "images", "points3D", "rigs", "frames"]
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"


@pytest.fixture
def scene(rng):
    model, poses = small_model(rng, images=3, points=12)
    return model, support.disturbed(poses, rng)


def assert_scores(path, model, estimates):
    images, expected = (
        evaluate(path, estimates).images.set_index("name"),
        oracle.errors(model, estimates),
    )
    np.testing.assert_allclose(
        images.loc[list(expected), ERRORS], list(expected.values()), rtol=1e-8
    )


@pytest.mark.parametrize("place", [".", "sparse", "sparse/0", "0"])
@pytest.mark.parametrize("text", [False, True])
def test_a_model_is_found_without_rigs(place, text, scene, tmp_path):
    saved(scene[0], tmp_path / place, text, rigs=False)
    assert_scores(tmp_path, *scene)


@pytest.mark.parametrize("text", [False, True])
def test_a_rig_of_several_cameras(text, rng, tmp_path):
    pycolmap.set_random_seed(0)
    options = pycolmap.SyntheticDatasetOptions(
        num_rigs=2, num_cameras_per_rig=3, num_frames_per_rig=2
    )
    model = pycolmap.synthesize_dataset(options)
    poses = {image.name: image.cam_from_world() for image in model.images.values()}
    assert_scores(saved(model, tmp_path, text), model, support.disturbed(poses, rng))


def test_models_that_are_not_numbered_parts_are_ambiguous(scene, tmp_path):
    for place in ("sparse", "sparse/0"):
        saved(scene[0], tmp_path / place)
    with pytest.raises(InputError, match="several models"):
        read_submission(tmp_path)


@pytest.mark.parametrize("parent", ["sparse", "."])
def test_a_split_reconstruction_is_one_pose_set(parent, rng, tmp_path):
    parts = {
        "0": (["a", "shared"], 300),
        "2": (["b", "c", "shared", "d"], 400),
        "10": (["e", "f", "a"], 500),
    }
    models = {}
    for folder, (names, focal) in parts.items():
        lens = support.camera("SIMPLE_PINHOLE", [focal, 500, 400])
        model = small_model(rng, lens, images=len(names), points=focal // 50, noise=0)[0]
        for image_id, name in zip(sorted(model.images), names, strict=True):
            model.images[image_id].name = name
        saved(model, tmp_path / parent / folder, text=folder == "10")
        models[focal] = model
    read = read_submission(tmp_path)
    expected = {"b": 0, "c": 0, "shared": 0, "d": 0, "e": 1, "f": 1, "a": 1}
    assert dict(zip(read.names, read.sub_models.tolist(), strict=True)) == expected
    for row, name in enumerate(read.names):
        focal = [400, 500][expected[name]]
        image = models[focal].find_image_with_name(name)
        assert read.cameras[row].focal_px == focal
        assert_allclose(
            read.cam_from_world.matrices[row], image.cam_from_world().matrix(), atol=1e-12
        )
        rows = read.structure.observations.point_rows(row)
        assert len(rows) == (0 if expected[name] else 8)
    assert_allclose(median_residuals_px(read), 0, atol=1e-9)
    assert read_submission(tmp_path / parent / "2").sub_models is None


@pytest.mark.parametrize("content", [b"", b"# Number of rigs: 0\n", bytes(8)])
def test_empty_rigs_and_frames_mean_no_rigs(content, scene, tmp_path):
    text = content != bytes(8)
    saved(scene[0], tmp_path, text)
    for stem in ("rigs", "frames"):
        (tmp_path / f"{stem}.{'txt' if text else 'bin'}").write_bytes(content)
    assert_scores(tmp_path, *scene)


@pytest.mark.parametrize("nan", ["nan", "-nan", "-nan(ind)"])
@pytest.mark.parametrize("with_frames", [False, True])
def test_a_pose_of_nan_matters_only_in_a_query(nan, with_frames, tmp_path):
    support.one_view(tmp_path, "PINHOLE 9 9 9 9 4 4", [(0, 0, 1)])
    unposed = " ".join([nan] * 7)
    with (tmp_path / "images.txt").open("a") as stream:
        stream.write(f"2 {unposed} 1 b.jpg\n\n")
    if with_frames:
        (tmp_path / "rigs.txt").write_text("1 1 CAMERA 1\n")
        frames = f"1 1 1 0 0 0 0 0 0 1 CAMERA 1 1\n2 1 {unposed} 1 CAMERA 1 2\n"
        (tmp_path / "frames.txt").write_text(frames)
    estimate = {"a.jpg": [1, 0, 0, 0, 2, 0, 0]}
    result = evaluate(tmp_path, estimate, queries={"q": ["a.jpg"]})
    # A step of 2 beside a point at depth 1 is 18 pixels at a focal length of 9.
    assert result.images[ERRORS].to_numpy().tolist() == [[18, 2, 0]]
    with pytest.raises(InputError, match=r"no valid reference pose.*b\.jpg"):
        evaluate(tmp_path, estimate)


@pytest.mark.parametrize(
    ("cameras", "warnings", "cause"),
    [("", [], "lacks camera 1"), ("1 PINHOLE 0 0 0 0 0 0\n", ["no_cameras"], "focal length")],
)
def test_only_points_need_cameras(cameras, warnings, cause, tmp_path):
    estimate = {"a.jpg": [1, 0, 0, 0, 2, 0, 0]}
    (support.one_view(tmp_path, "", []) / "cameras.txt").write_text(cameras)
    result = evaluate(tmp_path, estimate)
    assert result.images["position_error"].tolist() == [2]
    assert support.codes(result.warnings) == warnings
    (support.one_view(tmp_path, "", [(0, 0, 1)]) / "cameras.txt").write_text(cameras)
    assert read_submission(tmp_path).names == ["a.jpg"]
    with pytest.raises(InputError, match=rf"cameras\.txt.*{cause}"):
        evaluate(tmp_path, estimate)


def test_binary_wins_over_text(scene, rng, tmp_path):
    saved(small_model(rng)[0], tmp_path, text=True)
    assert_scores(saved(scene[0], tmp_path), *scene)


def test_frames_that_disagree_with_images_are_refused(scene, rng, tmp_path):
    other = saved(small_model(rng, images=3)[0], tmp_path / "other")
    (other / "frames.bin").replace(saved(scene[0], tmp_path) / "frames.bin")
    with pytest.raises(InputError, match=r"images\.bin and .*frames\.bin"):
        read_reference(tmp_path)


def test_text_as_other_tools_write_it(scene, tmp_path):
    saved(scene[0], tmp_path, text=True, rigs=False)
    for path in tmp_path.iterdir():
        path.write_bytes(
            b"\xef\xbb\xbf" + path.read_bytes().replace(b" ", b", ").replace(b"\n", b"\r\n")
        )
    assert_scores(tmp_path, *scene)


def test_spaces_in_names_and_absent_keypoint_lines(tmp_path):
    support.one_view(tmp_path, "PINHOLE 9 9 9 9 4 4", [])
    names = ["my photo 1.jpg", "é/b.jpg", "3"]
    (tmp_path / "images.txt").write_text(
        "".join(f"{i} 1 0 0 0 0 0 0 1 {n}\n" for i, n in enumerate(names)), "utf-8"
    )
    assert read_reference(tmp_path).names == names


def test_huge_point_ids(tmp_path):
    support.one_view(tmp_path, "PINHOLE 9 9 9 9 4 4", [])
    (tmp_path / "images.txt").write_text(
        f"1 1 0 0 0 0 0 0 1 a.jpg\n0 0 {2**63 + 5} 0 0 {2**64 - 1} 0 0 -1\n"
    )
    (tmp_path / "points3D.txt").write_text(f"7 0 0 1 0 0 0 0\n{2**63 + 5} 0 0 4 0 0 0 0 1 0\n")
    assert evaluate(tmp_path, tmp_path).images[
        ["num_points", "median_depth"]
    ].to_numpy().tolist() == [[1, 4]]


def test_points_across_blocks_with_tracks_of_any_length(rng, tmp_path):
    lengths = [*rng.integers(0, 9, 30_000), 300, 200_000, 2]
    records = (
        struct.pack("<Q3d3xdQ", i, i, 0, 0, 0, n) + bytes(8 * n) for i, n in enumerate(lengths)
    )
    (tmp_path / "points3D.bin").write_bytes(struct.pack("<Q", len(lengths)) + b"".join(records))
    points = binary.read_points(tmp_path / "points3D.bin")
    assert points.track_lengths.tolist() == lengths
    assert points.ids.tolist() == points.xyz[:, 0].tolist() == list(range(len(lengths)))


@given(st.lists(st.integers(-1, 2**64 - 1)), st.sampled_from([" ", ", ", "\t"]))
def test_integers_are_parsed_exactly(numbers, separator):
    parsed = Tokens(separator.join(map(str, numbers)).encode()).integers(np.arange(len(numbers)))
    assert [value % 2**64 for value in parsed.tolist()] == [number % 2**64 for number in numbers]


@given(
    st.lists(
        st.floats().map(repr)
        | st.from_regex(r"-?[0-9]{0,10}\.?[0-9]{1,10}", fullmatch=True)
        | st.sampled_from(["-0", "5.", "+1.5", "9007199254740993", "1e-005"])
    )
)
def test_floats_are_parsed_exactly(fields):
    parsed = Tokens(" ".join(fields).encode()).floats(np.arange(len(fields)), 1)
    assert [value.hex() for value in parsed.ravel().tolist()] == [float(x).hex() for x in fields]


@pytest.mark.parametrize("field", [b"-", b".", b"1.2.3", b"1-2", b"--1", b"1x", b"1.5\0"])
def test_what_is_no_float_is_refused(field):
    with pytest.raises(ValueError, match="float"):
        Tokens(b"1.25 " + field).floats(np.array([0]), 2)


def test_an_empty_points_file_is_a_model_of_poses(scene, tmp_path):
    (saved(scene[0], tmp_path) / "points3D.bin").write_bytes(b"")
    assert "points3D.bin is empty" in evaluate(tmp_path, scene[1]).notes[0]


def test_observations_of_absent_points_are_refused(scene, tmp_path):
    path = saved(scene[0], tmp_path, text=True) / "points3D.txt"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-3]))
    with pytest.raises(InputError, match=r"points3D\.txt.*--points visible"):
        evaluate(tmp_path, scene[1])
    assert set(
        evaluate(tmp_path, scene[1], settings=Settings(points="visible")).images["num_points"]
    ) == {9}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "harm",
    [
        lambda data: data[:-16],
        lambda data: data[: len(data) // 2],
        lambda data: data + bytes(7),
        lambda data: struct.pack("<Q", 2**60) + data[8:],
        lambda data: bytes([data[0] + 1]) + data[1:],
        lambda data: bytes([data[0] - 1]) + data[1:],
        lambda data: LFS,
    ],
    ids=["short", "halved", "padded", "huge count", "one more", "one fewer", "LFS"],
)
def test_a_damaged_binary_file_is_named(name, harm, scene, tmp_path):
    path = saved(scene[0], tmp_path) / f"{name}.bin"
    path.write_bytes(harm(path.read_bytes()))
    with pytest.raises(InputError, match=path.name):
        evaluate(tmp_path, scene[1])


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "harm",
    [
        lambda data: data[: -len(data.splitlines()[-1]) // 2],
        lambda data: data + bytes(64),
        lambda data: LFS,
    ],
    ids=["cut", "padded", "LFS"],
)
def test_a_damaged_text_file_is_named(name, harm, scene, tmp_path):
    path = saved(scene[0], tmp_path, text=True) / f"{name}.txt"
    path.write_bytes(harm(path.read_bytes()))
    with pytest.raises(InputError, match=path.name):
        evaluate(tmp_path, scene[1])


def test_images_removed_by_hand_are_told_from_a_cut(scene, tmp_path):
    path = saved(scene[0], tmp_path, text=True, rigs=False) / "images.txt"
    trimmed = "".join(path.read_text().splitlines(keepends=True)[:-2])
    path.write_text(trimmed)
    assert support.codes(evaluate(tmp_path, scene[1]).warnings) == ["maybe_cut"]
    path.write_text(trimmed.rstrip())
    with pytest.raises(InputError, match="cut short"):
        evaluate(tmp_path, scene[1])


def test_a_model_over_the_limit_is_refused(scene, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_POINTS", 5)
    for text in (False, True):
        with pytest.raises(InputError, match="limit of 5"):
            read_reference(saved(scene[0], tmp_path / str(text), text))


@pytest.mark.skipif(sys.platform != "linux", reason="needs an address-space limit")
def test_a_huge_count_is_refused_under_a_memory_cap(sample):
    path = sample / "ref/points3D.bin"
    path.write_bytes(struct.pack("<Q", 90_000_000) + path.read_bytes()[8:])
    done = subprocess.run(
        [*support.PROGRAM, "eval", "ref", "precise.txt"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)),
    )
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert "points3D.bin" in done.stderr


@pytest.mark.parametrize("text", [False, True])
@fewer_examples
@given(data=st.data())
def test_any_damage_gives_a_result_or_one_error(text, data, tmp_path):
    model, poses = small_model(
        np.random.default_rng(0), support.camera("OPENCV"), images=2, points=12
    )
    path = data.draw(st.sampled_from(sorted(saved(model, tmp_path, text).iterdir())))
    path.write_bytes(data.draw(damaged(path.read_bytes())))
    settings = Settings(uncertainty=True, resamples=20)
    result_or_one_error(lambda: evaluate(tmp_path, tmp_path, settings=settings), tmp_path)
    result_or_one_error(lambda: check(poses, reference=tmp_path), tmp_path)


@pytest.mark.parametrize("remains", [[], ["cameras.bin", "points3D.bin"], ["images.bin"]])
@pytest.mark.parametrize("given", [".", "sparse"])
def test_a_damaged_part_is_named(given, remains, scene, tmp_path):
    saved(scene[0], tmp_path / "sparse" / "0", False)
    (tmp_path / "sparse" / "1").mkdir()
    for name in remains:
        (tmp_path / "sparse" / "1" / name).touch()
    with pytest.raises(InputError, match=r"sparse.1"):
        read_submission(tmp_path / given)
