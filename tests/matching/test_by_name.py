import itertools
import unicodedata

import numpy as np
import pytest

from posebench_cli import InputError, evaluate
from posebench_cli.matching.by_name import Matcher
from posebench_cli.records.lists import QueryList
from posebench_cli.records.pose_set import PoseSet
from tests.support import IDENTITY, codes

IMAGES = ["seq-01/a.png", "seq-01/é.png", "seq-01/same.png", "seq-03/same.png", "top.png"]


def matched(*names, images=IMAGES):
    return Matcher(images).match(QueryList("", "file", names, range(1, len(names) + 1)))


@pytest.mark.parametrize(
    ("name", "image", "rule"),
    [
        ("seq-01\\a.png", 0, "\\ for /"),
        ("seq-01-a.png", 0, "- for /"),
        ("seq-01_a.png", 0, "_ for /"),
        ("a.png", 0, "leading folders left off"),
        ("./seq-01/a.png", 0, "leading folders left off"),
        ("/data/top.png", 4, "leading folders left off"),
        ("seq-01/a.jpg", 0, "another extension"),
        ("seq-01/a", 0, "another extension"),
        ("SEQ-01/A.PNG", 0, "another letter case"),
        (unicodedata.normalize("NFD", "seq-01/é.png"), 1, "Unicode normalisation"),
    ],
)
def test_each_rule_matches_and_is_named(name, image, rule):
    found = matched(name)
    assert found.images.tolist() == [image]
    assert [note.message for note in found.warnings] == [f"1 name matched with {rule}"]


FRAME = ["frame-000000" + end for end in (".pose.txt", ".color.png", ".color.jpg", "")]


@pytest.mark.parametrize(("name", "image"), list(itertools.permutations(FRAME, 2)))
def test_the_files_of_one_frame_are_one_image(name, image):
    found = matched(name, "frame-000000.depth.png", images=[image])
    assert found.images.tolist() == [0, -1]
    assert [note.message for note in found.warnings] == ["1 name matched with another extension"]


@pytest.mark.parametrize(("x", "faults"), [(0, []), (1, [(1, 2)])])
def test_two_spellings_of_one_name_must_agree(x, faults):
    numbers = np.array([[1.0, 0, 0, 0, 0, 0, 0], [1, 0, 0, 0, x, 0, 0]])
    given = PoseSet(source="", names=["day/1.jpg", "day\\1.jpg"], numbers=numbers, lines=[1, 2])
    assert [fault.lines for fault in Matcher(["day/1.jpg"]).match(given).faults] == faults


@pytest.mark.parametrize(
    "name", ["seq-02/a.png", "seq-02-a.png", "01/a.png", "1-a.png", "seq_01/a.png", "a.depth.png"]
)
def test_another_image_never_matches(name):
    assert matched(name, "top.png").images.tolist() == [-1, 4]


def test_an_ambiguous_name_lists_its_candidates():
    assert "seq-01/same.png, seq-03/same.png" in matched("same.png").faults[0].message


def test_two_names_for_one_image_cite_both_lines():
    assert matched("x/top.png", "y/top.png").faults[0].lines == (1, 2)


def test_exact_names_win():
    found = matched("A.png", "a.png", "x/a.png", images=["a.png", "A.png"])
    assert (found.images.tolist(), found.faults) == ([1, 0, -1], [])


def test_no_match_at_all_shows_both_sides():
    with pytest.raises(InputError, match=r"other\.png.*seq-01/a\.png"):
        evaluate(dict.fromkeys(IMAGES, IDENTITY), {"other.png": IDENTITY})


def test_only_queries_compete_for_a_loose_name():
    reference = dict.fromkeys(["db/1.jpg", "query/1.jpg", "2.jpg", "db/2.jpg"], IDENTITY)
    result = evaluate(
        reference,
        dict.fromkeys(["1.jpg", "db\\2.jpg"], IDENTITY),
        queries={"q": ["query/1.jpg", "2.jpg"]},
    )
    assert (result.counts["missing"], result.counts["extra"]) == (1, 1)


def test_twenty_thousand_names_with_one_basename():
    images = [f"{index}/frame.png" for index in range(20_000)]
    found = matched(*(f"data\\{index}\\FRAME.jpg" for index in range(20_000)), images=images)
    assert found.images.tolist() == list(range(20_000))
    assert codes(found.warnings) == ["loose_names"]


def test_the_basenames_of_a_real_rig_are_ambiguous(real):
    names = evaluate(real / "colmap/t265/ref", real / "kapture/t265").images["name"]
    with pytest.raises(InputError, match="ambiguous"):
        evaluate(real / "colmap/t265/ref", {name.split("/")[-1]: IDENTITY for name in names})
