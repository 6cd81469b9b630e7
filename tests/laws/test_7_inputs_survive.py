"""No output replaces a file that the run reads."""

import os
import shutil
import sys
from pathlib import Path

import click
import numpy as np
import pytest
from PIL import Image

from posebench_cli.cli.main import cli
from tests.laws import forms, world
from tests.support import posebench

_listeners = []


def _tell_listeners(event, arguments):
    if _listeners and event == "open" and isinstance(arguments[0], str | os.PathLike):
        _listeners[-1].add(Path(arguments[0]).absolute())


@pytest.fixture(autouse=True, scope="session")
def listening():
    """Python itself says what is opened, so a file that a reader fails to declare is tried too."""
    sys.addaudithook(_tell_listeners)


@pytest.fixture(autouse=True)
def own_copy(in_the_room, room, tmp_path, monkeypatch):
    shutil.copytree(room, tmp_path / "room")
    monkeypatch.chdir(tmp_path / "room")


def files_read_by(line):
    present = {path.absolute() for path in Path().rglob("*") if path.is_file()}
    _listeners.append(set())
    try:
        done = posebench(line)
    finally:
        opened = _listeners.pop()
    assert done.exit_code == 0, done.stderr
    return sorted(opened & present)


def outputs_of(command):
    options = [o for o in cli.commands[command].params if isinstance(o, click.Option)]
    inputs = ("align_on", "sheet", "times")
    return [o.opts[0] for o in options if o.metavar == "FILE" and o.name not in inputs]


def assert_spared(line, option, victim):
    """Through a link, since a plot's name must end in a picture's suffix."""
    link = Path("link.png")
    link.unlink(missing_ok=True)
    link.symlink_to(victim)
    before = victim.read_bytes()
    done = posebench(f"{line} {option} {link}")
    assert (done.exit_code, victim.read_bytes()) == (2, before), victim
    assert "would overwrite" in done.stderr


def assert_all_spared(line, rng):
    """Of files that differ only in their numbers, one stands for all."""
    read = files_read_by(line)
    shuffled = [read[index] for index in rng.permutation(len(read))]
    kinds = {str(path).translate(dict.fromkeys(b"0123456789")): path for path in shuffled}
    assert kinds
    options = [o for o in outputs_of(line.split()[0]) if o not in (*line.split(), "--output")]
    for victim in kinds.values():
        assert_spared(line, rng.choice(options), victim)


@pytest.mark.parametrize("form", forms.FORMS)
def test_the_files_of_each_format(form, rng):
    path = forms.FORMS[form](world.TRUTH, Path("input"))
    assert_all_spared(f"eval {path} {path} --no-intervals", rng)


@pytest.mark.parametrize("source", world.SOURCE_NAMES)
def test_the_files_of_each_source(source, rng):
    case = world.BY_SOURCE[source]
    options = " ".join(f"--{name} '{value}'" for name, value in case.settings.items())
    assert_all_spared(f"eval {case.reference} a.txt --no-intervals {options}", rng)


@pytest.mark.parametrize(
    ("suffix", "option"), [(".png", "--points depth"), (".npy", "--depth depth")]
)
def test_depth_maps_beside_the_poses(suffix, option, rng):
    world.write_pose_files(world.TRUTH, "depth")
    for path in Path("depth").rglob("*.png") if suffix == ".npy" else ():
        with Image.open(path) as image:
            np.save(path.with_suffix(suffix), np.asarray(image))
        path.unlink()
    line = f"eval depth a.txt {option} --camera '{world.CAMERA}' --no-intervals"
    assert any(path.suffix == suffix for path in files_read_by(line))
    assert_all_spared(line, rng)


def test_photos_and_the_lists_that_options_name(rng):
    world.write("camera.txt", [f"{name} {world.CAMERA}" for name in world.NAMES])
    shutil.copy("some.txt", "fitted.txt")
    lists = "--queries some.txt --camera camera.txt --align rigid --align-on fitted.txt"
    assert_all_spared(
        f"eval model a.txt {lists} --no-intervals --report out.html --images photos", rng
    )


@pytest.mark.parametrize("table", ["one.csv", "{scene}.csv"])
def test_the_tables_of_attributes(table, rng):
    for scene in ("one", "two"):
        world.write(f"{scene}.csv", (f"{scene}/{name},sun" for name in world.NAMES))
    line = f"eval refs/{{scene}}.txt runs/{{scene}}.txt --by {table}:2 --no-intervals"
    assert Path("one.csv").absolute() in files_read_by(line)
    assert_all_spared(line, rng)


def test_the_times_of_a_kitti_trajectory(rng):
    path = forms.FORMS["kitti"](world.TRUTH, Path("input"))
    world.write("stamps.txt", map(world.stamp, range(len(world.TRUTH))))
    line = f"eval {path} run.tum --times stamps.txt --no-intervals"
    assert Path("stamps.txt").absolute() in files_read_by(line)
    assert_all_spared(line, rng)


@pytest.mark.parametrize("command", ["eval ref.txt a.txt", "table stored.json"])
def test_the_sheet_and_stored_results(command, rng):
    posebench("eval ref.txt a.txt --json stored.json")
    assert_all_spared(f"{command} --sheet sheet.csv", rng)


def test_an_earlier_output_among_the_inputs_is_still_replaced():
    Image.new("RGBA", (8, 6)).save("depth/earlier.png")
    line = "eval model a.txt --depth depth --no-intervals --csv depth/earlier.png"
    assert posebench(line).exit_code == 0


LINES = {
    "eval": "eval ref.txt a.txt --align rigid",
    "compare": "compare ref.txt b.txt a.txt",
    "table": "table a.txt",
    "check": "check ref.txt a.txt",
    "convert": "convert a.txt",
    "uncertainty": "uncertainty a.txt",
    "align": "align ref.txt a.txt",
}


@pytest.mark.parametrize("command", cli.commands)
def test_every_output_of_every_command(command):
    for option in outputs_of(command) or [""]:
        assert_spared(LINES[command], option, Path("a.txt"))
