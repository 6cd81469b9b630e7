import io
import os
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image

from posebench_cli.findings import InputError
from posebench_cli.formats.images import depth_maps
from tests.support import pycolmap

STEPS = np.random.default_rng(0).integers(300, 60_000, (6, 8)).astype(np.uint16)


def png(array):
    Image.fromarray(array).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def colmap(array, channels=1):
    return f"{array.shape[1]}&{array.shape[0]}&{channels}&".encode() + array.astype("<f4").tobytes()


def read(folder, data):
    (folder / "map").write_bytes(data)
    return depth_maps.read(folder / "map")


def touched(folder, *paths):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).touch()
    return folder


FILES = [png(STEPS), npy(STEPS), npy(np.asfortranarray(STEPS, ">f8")[..., None]), colmap(STEPS)]
every_format = pytest.mark.parametrize("data", FILES, ids=["png", "npy", "odd npy", "colmap"])


@every_format
def test_every_format_gives_the_same_values(data, tmp_path):
    assert_array_equal(read(tmp_path, data), STEPS)


def test_colmaps_own_writer(tmp_path):
    pycolmap.DepthMap.from_array(STEPS.astype(np.float32), 0, 1e5).write(tmp_path / "a.bin")
    assert_array_equal(depth_maps.read(tmp_path / "a.bin"), STEPS)


@every_format
def test_a_cut_file_is_refused_by_name(data, tmp_path):
    for length in range(len(data) - 30):
        with pytest.raises(InputError, match="map: "):
            read(tmp_path, data[:length])


@every_format
@given(place=st.integers(0, 130), noise=st.binary(min_size=1, max_size=4))
def test_damage_raises_nothing_but_an_input_error(data, place, noise, tmp_path):
    with suppress(InputError):
        assert read(tmp_path, data[:place] + noise + data[place + len(noise) :]).ndim == 2


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (png(STEPS.astype(np.uint8)), "8-bit"),
        (png(np.zeros((4, 4, 3), np.uint8)), "colour"),
        (npy(STEPS.astype(np.uint8)), "16 bits"),
        (npy(np.zeros((4, 4, 3))), "2D"),
        (npy(np.array([[{}]], object)), "damaged"),
        (colmap(STEPS, channels=3), "normal map"),
        (b"99999&99999&1&", "99999 x 99999"),
        (b"version https://git-lfs", "Git LFS"),
        (b"\xff\xd8\xff", "not a 16-bit PNG"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_depth_map_is_refused(data, message, tmp_path):
    with pytest.raises(InputError, match=f"map: .*{message}"):
        read(tmp_path, data)


@pytest.mark.parametrize(
    ("name", "file", "others"),
    [
        ("s/f-1.color.png", "s/f-1.depth.png", ["s/f-1.color.png", "f-1.depth.png"]),
        ("s/f-1.color.jpg", "s/f-1.rendered.depth.png", []),
        ("s\\a.JPG", "s/a.png", []),
        ("a.png", "a.npy", ["a.png"]),
        ("1305031.175", "1305031.175.png", ["1305031.png"]),
        ("s/a.jpg", "s/a.jpg.geometric.bin", ["s/a.jpg.photometric.bin"]),
        ("s/a.jpg", "s/a.jpg.photometric.bin", []),
        ("rgb/a.jpg", "a.png", []),
        ("/photos/a.jpg", "a.png", []),
    ],
)
def test_the_file_follows_from_the_name(name, file, others, tmp_path):
    assert depth_maps.find(touched(tmp_path, file, *others), [name]) == {name: tmp_path / file}


@pytest.mark.parametrize(
    "names", [["s/a.jpg", "t/a.jpg"], ["a.jpg", "s/a.jpg"], ["a.jpg", "a.tif"]]
)
def test_two_images_never_share_a_file(names, tmp_path):
    with pytest.raises(InputError, match=r"a\.png: would be the depth map of both"):
        depth_maps.find(touched(tmp_path, "a.png"), names)


@pytest.mark.parametrize(
    "name", ["../a.jpg", "s/../../a.jpg", "{}/a.jpg", "a\0.jpg", "a" * 999, ""]
)
def test_no_name_leads_out_of_the_folder(name, tmp_path):
    touched(tmp_path, "a.png", "depth/s/b.png", "depth.png")
    with pytest.raises(InputError, match="has no depth map for"):
        depth_maps.find(tmp_path / "depth", [name.format(tmp_path)])


def test_links_are_followed_wherever_they_lead(tmp_path):
    folder = touched(tmp_path, "out/a.png", "depth/b.png") / "depth"
    (folder / "c.png").symlink_to(folder / "b.png")
    (folder / "s").symlink_to(tmp_path / "out")
    (tmp_path / "alias").symlink_to(folder)
    assert len(depth_maps.find(tmp_path / "alias", ["b.jpg", "c.jpg"])) == 2
    assert depth_maps.find(folder, ["s/a.jpg"]) == {"s/a.jpg": folder / "s/a.png"}


def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.png")
    with pytest.raises(InputError, match="has no depth map for"):
        depth_maps.find(tmp_path, ["a.jpg"])
