"""`check` accepts exactly what `eval` accepts."""

import gzip
import json
import shutil
import zipfile

import pytest

from tests.laws import forms, world
from tests.support import posebench

STOPPING = {
    "unreadable",
    "duplicate",
    "unclear_convention",
    "no_match",
    "ambiguous_name",
    "unknown_query",
    "reference_invalid",
}
"""The faults at which `eval` stops. Of the others that `check` lists, it only warns."""


def as_it_is(path):
    return path


def zipped(path):
    archive = path.parent / "upload.zip"
    with zipfile.ZipFile(archive, "w") as opened:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            opened.write(file, file.relative_to(path.parent))
    return archive


def gzipped(path):
    file = largest_file(path)
    packed = file.with_name(f"{file.name}.gz")
    packed.write_bytes(gzip.compress(file.read_bytes()))
    file.unlink()
    return packed if file == path else path


def cut(path):
    file = largest_file(path)
    content = file.read_bytes()
    file.write_bytes(content[: len(content) * 2 // 5])
    return path


def emptied(path):
    largest_file(path).write_bytes(b"")
    return path


def cut_and_zipped(path):
    return zipped(cut(path))


def largest_file(path):
    files = sorted(file for file in path.rglob("*") if file.is_file()) or [path]
    return max(files, key=lambda file: file.stat().st_size)


def eval_accepts(inputs):
    done = posebench(f"eval {inputs} --no-intervals --metrics median_position_error")
    assert done.exit_code in (0, 2), done.output
    return done.exit_code == 0


def faults(inputs):
    """The codes that `check` lists. Where it stops at once, that counts as `unreadable`."""
    done = posebench(f"check {inputs} --json -")
    if done.exit_code == 2:
        return {"unreadable"}
    return {fault["code"] for fault in json.loads(done.stdout)["faults"]}


def written(form, folder):
    """A submission in this form, and a plain reference with a list of its names."""
    poses = world.TRUTH
    if form in ("rio10", "map_free"):
        name = "seq01_02/frame-{:06}" if form == "rio10" else "seq1/frame_{:05}.jpg"
        poses = {name.format(5 * index): pose for index, pose in enumerate(poses.values())}
    path = forms.FORMS[form](poses, folder / "upload")
    writer = forms.partner_of(form)
    names = list(poses) if writer is forms.plain else map(world.stamp, range(len(poses)))
    partner = writer(
        {n: p.inverse() for n, p in poses.items()} if form == "rio10" else poses, folder
    )
    return path, partner, world.write(folder / "names.txt", names)


@pytest.mark.parametrize("change", [as_it_is, zipped, gzipped, cut, emptied, cut_and_zipped])
@pytest.mark.parametrize("form", forms.FORMS)
def test_as_a_submission_and_as_a_reference(form, change, tmp_path):
    path, partner, names = written(form, tmp_path)
    path = change(path)
    is_accepted = eval_accepts(f"{partner} {path}")
    assert is_accepted == faults(f"{partner} {path}").isdisjoint(STOPPING)
    assert is_accepted or change is not as_it_is
    assert eval_accepts(f"{path} {partner}") == faults(f"{path} {partner}").isdisjoint(STOPPING)

    # Those who enter a competition have the names, but not the reference.
    without_reference = faults(f"{path} --queries {names}")
    # Only the reference tells that an empty file is a lost run.
    assert (is_accepted and change is not emptied) == without_reference.isdisjoint(STOPPING)
    if is_accepted and change in (as_it_is, zipped):
        assert not without_reference


@pytest.mark.parametrize("change", [as_it_is, zipped])
@pytest.mark.parametrize("damaged", [None, "cameras.bin", "images.bin", "points3D.bin"])
def test_a_model_with_points(damaged, change, tmp_path):
    model = shutil.copytree("model", tmp_path / "model")
    if damaged:
        cut(model / damaged)
    model = change(model)
    for inputs in (f"ref.txt {model}", f"{model} a.txt"):
        assert eval_accepts(inputs) == faults(inputs).isdisjoint(STOPPING), inputs


@pytest.mark.parametrize(
    "declaration", ["", "--convention world-to-cam", "--columns 'name qw qx qy qz tx ty tz'"]
)
def test_quaternions_of_another_length(declaration, tmp_path):
    rows = world.rows_of(world.TRUTH).items()
    lines = (world.spelled(name, [2 * part for part in row[:4]], row[4:]) for name, row in rows)
    inputs = f"ref.txt {world.write(tmp_path / 'long.txt', lines)} {declaration}"
    assert eval_accepts(inputs) == (not faults(inputs)) == bool(declaration)
