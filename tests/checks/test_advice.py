"""On simulated poses: each flag that a message recommends can be given, and removes the message."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from posebench_cli.benchmarks import BENCHMARKS
from posebench_cli.cli.main import cli
from sample_data import simulation
from sample_data.simulation import pycolmap
from tests import support
from tests.support import posebench

FLAG = r"(?<![\w-])--[a-z]+(?:-[a-z]+)*"
NERFSTUDIOS_FLAGS = {"--skip-image-processing"}


def write(path, poses, order=range(7), suffix=""):
    Path(path).parent.mkdir(exist_ok=True)
    rows = {name: np.array(simulation.pose_numbers(pose)) for name, pose in poses.items()}
    lines = (
        f"{name} {' '.join(map(str, row[list(order)]))}{suffix}\n" for name, row in rows.items()
    )
    Path(path).write_text("".join(lines))


def write_path(path, scale=1, start_s=1.5e9, body_from_cam=(0, 0, 0)):
    """A TUM file of a camera that circles and nods. The turn is a rotation vector in degrees."""
    angles = np.arange(40) * 0.15
    centres = scale * np.c_[4 * np.cos(angles), 4 * np.sin(angles), np.sin(3 * angles)]
    turns = Rotation.from_euler("xz", np.c_[0.6 * np.cos(2 * angles), angles])
    turns = turns * Rotation.from_rotvec(body_from_cam, degrees=True)
    np.savetxt(path, np.c_[start_s + np.arange(40) / 20, centres, turns.as_quat()], fmt="%.9f")


def as_other_sensor(poses, other_from_cam):
    return {name: other_from_cam * pose for name, pose in poses.items()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("advice")
    truth = support.random_poses(rng, 20, "day/{}.png") | support.random_poses(
        rng, 9, "night/{}.png"
    )
    good = support.disturbed(truth, rng, 0.05, 0.001)
    w, x, y, z, *shift = BENCHMARKS["7scenes-calibrated"].colour_from_depth
    colour_from_depth = pycolmap.Rigid3d(pycolmap.Rotation3d(np.array([x, y, z, w])), shift)
    elsewhere = pycolmap.Rigid3d(pycolmap.Rotation3d(), [0, 0.04, 0])
    write(folder / "ref.txt", truth)
    write(folder / "with_focal.txt", truth, suffix=" 525")
    write(folder / "good.txt", good)
    write(folder / "xyzw.txt", good, [1, 2, 3, 0, 4, 5, 6])
    write(folder / "position_first.txt", good, [4, 5, 6, 0, 1, 2, 3])
    write(folder / "inverted.txt", {name: pose.inverse() for name, pose in good.items()})
    write(folder / "own_frame.txt", support.in_another_frame(good)[0])
    write(folder / "colour.txt", as_other_sensor(good, colour_from_depth))
    write(folder / "elsewhere.txt", as_other_sensor(good, elsewhere))
    write(folder / "day.txt", dict(list(good.items())[:20]))
    write(folder / "dusk.txt", {name.replace("night/", "dusk/x"): x for name, x in good.items()})
    (folder / "day_names.txt").write_text("\n".join(list(truth)[:20]))
    for scene in range(12):
        write(folder / f"refs/s{scene}.txt", truth)
        renamed = [name.replace("/", "-") if i <= scene else name for i, name in enumerate(good)]
        write(folder / f"loose/s{scene}.txt", dict(zip(renamed, good.values(), strict=True)))
        write(folder / f"xyzw/s{scene}.txt", good, [1, 2, 3, 0, 4, 5, 6])
        lost = dict.fromkeys(list(good)[: 1 + scene % 2], elsewhere)
        write(folder / f"lost/s{scene}.txt", good | lost)
    write(folder / "one/s0.txt", good)
    write_path(folder / "path.txt")
    write_path(folder / "small.txt", scale=0.4)
    write_path(folder / "nearly_metric.txt", scale=1.03)
    write_path(folder / "late.txt", start_s=1.5e9 + 100)
    write_path(folder / "body.txt", body_from_cam=np.full(3, 120 / 3**0.5))
    return folder


@pytest.fixture(autouse=True)
def in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


def quickly(command):
    """No advice depends on the intervals, which take most of a command's time."""
    if command.startswith("eval"):
        return posebench(f"{command} --no-intervals")
    if command.startswith("align"):
        return posebench(f"{command} --resamples 100")
    return posebench(command)


def said(command, start=""):
    """The lines of both streams that begin so."""
    done = quickly(command)
    return [line for line in (done.stderr + done.stdout).splitlines() if line.startswith(start)]


# The command, words of its message, and the value where the message leaves that to the user.
CASES = [
    *(
        (f"{command} ref.txt {file}.txt", "fit far better", None)
        for command in ("eval", "check", "align")
        for file in ("xyzw", "inverted", "position_first")
    ),
    ("eval ref.txt own_frame.txt", "another frame", None),
    ("check ref.txt own_frame.txt", "another frame", None),
    ("eval ref.txt own_frame.txt --summary-only", "another frame", None),
    ("eval ref.txt position_first.txt --summary-only", "unit length", None),
    ("eval position_first.txt good.txt", "unit length", "position-first"),
    ("convert position_first.txt -", "unit length", "position-first"),
    ("eval path.txt small.txt --align rigid", "scale", None),
    ("check path.txt small.txt --align rigid", "scale", None),
    ("align path.txt small.txt --model rigid", "scale", None),
    ("eval ref.txt colour.txt --benchmark 7scenes", "constant offset", None),
    ("eval ref.txt good.txt --benchmark 7scenes-calibrated", "constant offset", None),
    ("eval ref.txt day.txt", "no line for any image", "day_names.txt"),
    ("check ref.txt day.txt", "night/ missing", "day_names.txt"),
    ("eval refs/{scene}.txt one/{scene}.txt --scenes s0,s1", "does not exist", "s0"),
    ("eval path.txt late.txt", "clocks differ", "-100"),
]


@pytest.mark.parametrize(("command", "words", "value"), CASES)
def test_following_a_message_leaves_nothing_to_warn_of(command, words, value):
    (message,) = (line for line in said(command) if words in line and re.search(FLAG, line))
    first_way = message.partition(" if the reference was read rightly")[0]
    advised = re.findall(rf"({FLAG}) ?([\w,-]*\w)?", first_way)
    flags = " ".join(f"{flag}={value or named}" for flag, named in advised)
    done = quickly(f"{command} {flags}")
    assert done.exit_code == 0, done.output
    assert "warning" not in done.stderr
    assert message not in done.output


def test_every_flag_in_the_source_is_an_option():
    context = cli.make_context("posebench", ["eval"])
    commands = [cli, *(cli.get_command(context, name) for name in cli.list_commands(context))]
    options = {
        flag for each in commands for param in each.get_params(context) for flag in param.opts
    }
    for path in (support.ROOT / "posebench_cli").rglob("*.py"):
        nodes = ast.walk(ast.parse(path.read_text()))
        texts = [str(node.value) for node in nodes if isinstance(node, ast.Constant)]
        assert set(re.findall(FLAG, " ".join(texts))) <= options | NERFSTUDIOS_FLAGS, path


@pytest.mark.parametrize("preset", ["7scenes", "7scenes-calibrated"])
@pytest.mark.parametrize("files", ["with_focal.txt colour.txt", "ref.txt elsewhere.txt"])
def test_a_preset_that_would_not_help_is_not_named(files, preset):
    (warning,) = said(f"eval {files} --benchmark {preset}", "warning")
    assert "constant offset" in warning
    assert "--benchmark" not in warning


ONE_CAUSE = [
    ("path.txt small.txt", "at 0.4 times the reference's scale"),
    ("path.txt body.txt", "constant offset"),
    ("ref.txt xyzw.txt", "--convention xyzw"),
    ("ref.txt inverted.txt", "--convention cam-to-world"),
]


@pytest.mark.parametrize(("files", "words"), ONE_CAUSE)
@pytest.mark.parametrize("command", ["align {} --model rigid", "eval {} --align rigid"])
def test_one_cause_gets_one_warning(command, files, words):
    (warning,) = said(command.format(files), "warning")
    assert words in warning


@pytest.mark.parametrize(("files", "words"), [*ONE_CAUSE, ("ref.txt position_first.txt", "unit")])
def test_one_cause_is_one_fault(files, words):
    (fault,) = support.document(f"check {files} --align rigid")["faults"]
    assert words in fault["message"]


def test_misspelt_names_are_not_also_a_missing_folder():
    (warning,) = said("eval ref.txt dusk.txt", "warning")
    assert "no image matches 9 names" in warning


def test_a_small_error_of_scale_is_the_methods_own():
    assert not said("eval path.txt nearly_metric.txt --align rigid", "warning")


def test_a_secret_reference_keeps_its_scale():
    assert not said("eval path.txt small.txt --align rigid --summary-only", "warning")


def test_twelve_scenes_print_one_note_with_their_total():
    (note,) = said("eval refs/{scene}.txt loose/{scene}.txt", "note")
    assert f"and 10 more: {sum(range(1, 13))} names matched" in note


def test_twelve_scenes_add_up_their_outliers():
    command = "eval refs/{scene}.txt lost/{scene}.txt --align rigid"
    (warning,) = said(command, "warning")
    assert "18 gross outliers left out" in warning


def test_twelve_scenes_print_one_warning_that_names_each_file():
    (warning,) = said("eval refs/{scene}.txt xyzw/{scene}.txt", "warning")
    assert warning.count(".txt") == 12


@pytest.mark.parametrize("preset", ["", "--benchmark 7scenes", "--benchmark cambridge"])
def test_the_advice_on_points_names_all_that_they_need(preset):
    command = f"eval ref.txt ref.txt {preset}"
    (note,) = said(command, "No pixel metrics")
    assert "--points virtual" in note
    assert ("--camera" in note) == ("7scenes" not in preset)
    camera = "--camera 'SIMPLE_PINHOLE 640 480 525 320 240'" if "--camera" in note else ""
    done = quickly(f"{command} --points virtual {camera}")
    assert done.exit_code == 0, done.output
    assert "No pixel metrics" not in done.output
