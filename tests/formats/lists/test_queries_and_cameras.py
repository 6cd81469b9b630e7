import pytest

from posebench_cli import InputError
from posebench_cli.formats.lists import camera_list, query_list
from posebench_cli.geometry.cameras import Camera

CAMERA = Camera("SIMPLE_RADIAL", 1600, 1200, (1199.5, 800, 600, -0.03))
WORDS = ["SIMPLE_RADIAL", "1600", "1200", "1199.5", "800", "600", "-0.03"]
SPELLED = " ".join(WORDS)


@pytest.mark.parametrize(
    "names",
    [
        ["kitchen", "hall", "image left", "bed"],
        ["image left", "bed"],
        ["kitchen", "image", "bed"],
        ["kitchen", "a.jpg"],
        ["day/001", "a.jpg"],
        ["a.jpg", "living room", "b.jpg"],
        ["1", "2", "frame", "3"],
        ["old fisheye 2.jpg", "b.jpg"],
    ],
)
def test_no_query_vanishes(names, file):
    assert query_list.read(file("\n".join(names)), "").names == names


@pytest.mark.parametrize("separator", [" ", ",", "\t", "; "])
def test_many_names_on_one_line_are_refused(separator, file):
    with pytest.raises(InputError, match="line 1: holds several names"):
        query_list.read(file(separator.join(f"day/{i}.jpg" for i in range(30))), "")


def test_many_bare_names_on_one_line_are_refused(file):
    with pytest.raises(InputError, match="several names"):
        query_list.read(file("kitchen, hall, bed"), "")


def test_retrieved_pairs_list_their_queries(file):
    listed = query_list.read(file("a.jpg db/1.jpg\na.jpg db/2.jpg\nb.jpg db/1.jpg"), "")
    assert listed.names == ["a.jpg", "b.jpg"]


def test_quotes_tell_a_name_from_a_comment(file):
    listed = query_list.read(file('"#1.jpg"\n#2.jpg\n"# a remark, quoted"\n"#3"\n"# 4.jpg"'), "")
    assert listed.names == ["#1.jpg", "#3", "# 4.jpg"]


@pytest.mark.parametrize("read", [camera_list.read, lambda path: query_list.read(path, "")])
@pytest.mark.parametrize(
    "content",
    [
        f"my a.jpg {SPELLED}",
        f"my a.jpg\t{SPELLED.lower()}\r\n",
        f"my a.jpg,{','.join(WORDS)},,",
        f"my a.jpg, {', '.join(WORDS)}",
        f"my a.jpg {SPELLED.replace('.', ',')}",
        f"name;model;width;height;params\nmy a.jpg;{';'.join(WORDS).replace('.', ',')}",
        ",".join(f'"{word}"' for word in ["my a.jpg", *WORDS]),
    ],
)
def test_intrinsics_as_people_save_them(content, read, file):
    listed = read(file(content))
    assert (listed.names, listed.cameras) == (["my a.jpg"], {"my a.jpg": CAMERA})


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("PINHOLE 640 480 500", "takes 4 parameters"),
        ("PINHOLE 640 480 500 5x0 320 240", "'5x0' is not a number"),
        ("PINHOLE 640.5 480 500 500 320 240", "whole numbers"),
        ("PINHOL 640 480 500 500 320 240", "a model of COLMAP's"),
        ("", "expected"),
    ],
)
def test_damaged_intrinsics_keep_their_query_but_are_no_camera(rest, cause, file):
    path = file(f"a.jpg {rest}\nb.jpg {SPELLED}")
    listed = query_list.read(path, "")
    assert (listed.names, listed.cameras) == (["a.jpg", "b.jpg"], {"b.jpg": CAMERA})
    with pytest.raises(InputError, match=f"line 1: .*{cause}"):
        camera_list.read(path)


def test_an_image_with_two_cameras(file):
    path = file(f"a.jpg {SPELLED}\na.jpg {SPELLED}1")
    with pytest.raises(InputError, match=r"line 2: .*another camera"):
        camera_list.read(path)
    assert query_list.read(path, "").cameras == {}


@pytest.mark.parametrize(
    "text", [SPELLED, f" 7 {SPELLED.title()} ", "SIMPLE_RADIAL 1600 1200 1199.5,800,600,-0.03"]
)
def test_one_camera(text):
    assert camera_list.parse(text) == CAMERA


@pytest.mark.parametrize("text", ["", "7", "PINHOLE", "SIMPLE_PINHOLE inf 1 1 1 1", "FOO 1 1 1"])
def test_a_bad_camera(text):
    with pytest.raises(InputError, match="MODEL width height"):
        camera_list.parse(text)
