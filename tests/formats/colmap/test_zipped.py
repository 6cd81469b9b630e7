import zipfile

import pytest

from posebench_cli import InputError, Settings, evaluate
from tests import support
from tests.support import SAMPLE


def packed(archive, folders):
    """Each folder's files go under its name in the archive."""
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as opened:
        opened.writestr("__MACOSX/._images.bin", "")
        for place, folder in folders.items():
            for path in filter(lambda path: path.is_file(), folder.rglob("*")):
                opened.write(path, f"{place}{path.relative_to(folder).as_posix()}")
    return archive


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize(
    ("place", "within"),
    [("", ""), ("up/", ""), ("up/sparse/0/", ""), ("up/sparse/0/", "sparse"), ("up/", "images")],
)
def test_it_scores_as_its_folder_does_on_either_side(place, within, text, rng, tmp_path):
    model, poses = support.small_model(rng)
    folder = support.saved(model, tmp_path / "model", text=text)
    if within == "images":
        within += ".txt" if text else ".bin"
    path = packed(tmp_path / "model.zip", {place: folder}) / within
    other = support.disturbed(poses, rng)
    assert evaluate(path, other).images.equals(evaluate(folder, other).images)
    assert evaluate(other, path).images.equals(evaluate(other, folder).images)


def test_a_reference_keeps_its_query_lists(tmp_path):
    archive = packed(tmp_path / "ref.zip", {"ref/": SAMPLE / "ref"})
    zipped, plain = (evaluate(ref, SAMPLE / "rough.txt") for ref in (archive, SAMPLE / "ref"))
    assert (zipped.signature, list(zipped.titles)) == (plain.signature, ["day", "night", "all"])


def test_two_models_and_a_damaged_part_are_refused(rng, tmp_path):
    model, poses = support.small_model(rng)
    whole = support.saved(model, tmp_path / "whole")
    with pytest.raises(InputError, match="several models"):
        evaluate(poses, packed(tmp_path / "two.zip", {"a/": whole, "b/": whole}))
    part = support.saved(model, tmp_path / "part")
    (part / "images.bin").unlink()
    with pytest.raises(InputError, match=r"sparse/1: this part"):
        evaluate(poses, packed(tmp_path / "cut.zip", {"sparse/0/": whole, "sparse/1/": part}))


def test_a_list_that_is_called_images_stays_a_list(tmp_path):
    with zipfile.ZipFile(tmp_path / "up.zip", "w") as opened:
        opened.write(SAMPLE / "rough.txt", "images.txt")
    assert evaluate(SAMPLE / "rough.txt", tmp_path / "up.zip").value("pose@0.25/2") == 100


def test_it_may_be_the_map(tmp_path):
    maps = (packed(tmp_path / "map.zip", {"": SAMPLE / "ref"}), SAMPLE / "ref")
    settings = [Settings(map=path, camera="SIMPLE_PINHOLE 640 480 500 320 240") for path in maps]
    lists = (SAMPLE / "rival.txt", SAMPLE / "rough.txt")
    zipped, plain = (evaluate(*lists, settings=each) for each in settings)
    assert zipped.value("auc@100") == plain.value("auc@100")
