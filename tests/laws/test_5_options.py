"""An option is obeyed or refused. It has no effect only if the run does not take its step."""

import functools
import json
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

import click
import pytest

from posebench_cli.cli.main import cli
from tests.laws import world
from tests.support import SAMPLE, posebench

CAMERA = f"--camera '{world.CAMERA}'"
SCENES = "refs/{scene}.txt runs/{scene}.txt"
TIMED = "truth.tum run.tum"
FLOORS = "model a.txt --uncertainty --resamples 20"
DEPTH = f"ref.txt a.txt {CAMERA} --depth depth"
STEREO = SAMPLE / "stereo"
POINT_PAIRS = f"--point-pairs {STEREO}_before.txt {STEREO}_after.txt"


@pytest.fixture(scope="module", autouse=True)
def kitti_files(room):
    matrices = (world.spelled(pose.inverse().matrix()) for pose in world.TRUTH.values())
    world.write(room / "truth.kitti", matrices)
    world.write(room / "times.txt", map(world.stamp, range(len(world.TRUTH))))


@pytest.fixture(scope="module", autouse=True)
def square_images(room):
    cameras = json.loads((room / "cameras.json").read_text())
    world.write(room / "square.json", [json.dumps([own | {"height": 640} for own in cameras])])


@pytest.fixture(scope="module", autouse=True)
def results_and_sheets(room):
    world.write(room / "published.csv", ["method,0.25/2°", "Old,1.5"])
    for name in ("a", "elsewhere"):
        posebench(f"eval {room}/ref.txt {room}/{name}.txt --json {room}/{name}.json")
    posebench(f"eval {room}/model {room}/a.txt --json {room}/pixels.json")
    posebench(f"eval {room}/ref.txt {room}/a.txt --no-intervals --json {room}/bare.json")
    runs = " ".join(f"m={room}/{name}.txt" for name in ("a", "b", "elsewhere"))
    posebench(f"eval {room}/ref.txt {runs} --json {room}/runs.json")
    scenes = " ".join(f"{room}/{path}" for path in SCENES.split())
    posebench(f"eval {scenes} --json {room}/scenes.json")


class Example(NamedTuple):
    value: str
    inputs: str = "ref.txt a.txt"
    """With these, and the options among them, it must have an effect. OUT is an empty folder."""


OF_SCORES = {
    "--benchmark": Example("7scenes"),
    "--queries": Example("some.txt"),
    "--scenes": Example("two", SCENES),
    "--convention": Example("xyzw"),
    "--reference-convention": Example("xyzw"),
    "--columns": Example("'name qx qy qz qw tx ty tz'"),
    "--reference-columns": Example("'name qx qy qz qw tx ty tz'"),
    "--resize": Example("pad", "model square.json"),
    "--sensor-offset": Example("'1 0 0 0 0.5 0 0'"),
    "--thresholds": Example("3", "model a.txt"),
    "--pose-thresholds": Example("0.00001/0.0001", "ref.txt rounded.txt"),
    "--pixel-error": Example("mean", "model a.txt"),
    "--own-cameras": Example("", "model cameras.json"),
    "--only-submitted": Example("", "ref.txt lacking.txt"),
    "--by-depth": Example("", "model a.txt"),
    "--by": Example("blur.csv:blur"),
    "--points": Example("virtual", "model a.txt"),
    "--camera": Example("'SIMPLE_PINHOLE 640 480 300 320 240'", "model a.txt"),
    "--map": Example("map.ply", "ref.txt a.txt --benchmark 7scenes"),
    "--depth": Example("depth", "model a.txt"),
    "--depth-scale": Example("1050", DEPTH),
    "--depth-range": Example("0.1,2.5", DEPTH),
    "--max-time-diff": Example("0.05", f"{TIMED} --time-offset 0.03"),
    "--time-offset": Example("0.25", TIMED),
    "--interpolate": Example("", f"{TIMED} --time-offset 0.03"),
    "--delta": Example("3", TIMED),
    "--min-coverage": Example("95", "ref.txt lacking.txt --metrics ate_rmse"),
    "--over-runs": Example("median", "ref.txt m=a.txt m=b.txt m=astray.txt"),
    "--times": Example("times.txt", "truth.kitti run.tum"),
    "--pairs": Example("colmap"),
    "--pair-thresholds": Example("7"),
    "--align": Example("sim3", "ref.txt elsewhere.txt"),
    "--align-on": Example("some.txt", "ref.txt a.txt --align rigid --resamples 20"),
    "--estimator": Example("svd", "ref.txt a.txt --align rigid --resamples 20"),
    "--keep-outliers": Example("", "ref.txt astray.txt --align rigid --resamples 20"),
    "--confidence": Example("0.8"),
    "--confidence-column": Example("9", "ref.txt rated.txt"),
    "--independent": Example(""),
    "--no-intervals": Example(""),
    "--uncertainty": Example("", "model a.txt --resamples 20"),
    "--method": Example("first-order", FLOORS),
    "--fixed-points": Example("", FLOORS),
    "--no-bundle": Example("", f"{FLOORS} --pairs vggt"),
    "--resamples": Example("20", "model a.txt --uncertainty --method first-order"),
    "--seed": Example("1", FLOORS),
    "--format": Example("latex"),
    "--wide": Example(""),
    "--sheet": Example("sheet.csv"),
    "--marks": Example("second", "ref.txt a.txt --sheet published.csv"),
    "--digits": Example("4", "ref.txt a.txt --wide"),
    "--metrics": Example("pose@0.25/2"),
    "--csv": Example("OUT/rows.csv"),
    "--summary-csv": Example("OUT/summary.csv"),
    "--json": Example("OUT/all.json"),
    "--plot": Example("OUT/plot.svg"),
    "--report": Example("OUT/report.html"),
    "--images": Example("photos", "model a.txt --no-intervals --report OUT/report.html"),
    "--summary-only": Example(""),
    "--fail-under": Example("pose@0.25/2=100"),
    "--fail-over": Example("median_position_error=0"),
    "--fail-if-worse": Example("", "ref.txt a.txt elsewhere.txt --baseline a"),
    "--fail-if-worse-by": Example("5", "ref.txt a.txt elsewhere.txt --baseline a"),
    "--output": Example("OUT/poses.txt", "ref.txt a.txt --align rigid --resamples 20"),
    "--rank-by": Example("median_position_error", "ref.txt a.txt b.txt"),
    "--baseline": Example("b", "ref.txt a.txt b.txt"),
}
"""Those of `eval` and `compare`. Another command shares them, unless it has its own below."""
OWN = {
    "table": {
        name: Example(OF_SCORES[name].value, "a.json elsewhere.json")
        for name in (
            *("--format", "--metrics", "--sheet", "--marks", "--digits", "--summary-only"),
            *("--pose-thresholds", "--fail-under", "--fail-over"),
        )
    }
    | {
        "--thresholds": Example("3", "pixels.json"),
        "--scenes": Example("two", "scenes.json"),
        "--over-runs": Example("median", "runs.json"),
        "--confidence": Example("0.8", "a.json elsewhere.json"),
        "--independent": Example("", "a.json --summary-csv -"),
        "--baseline": Example("elsewhere", "a.json elsewhere.json"),
        "--fail-if-worse": Example("", "a.json elsewhere.json --baseline a"),
        "--fail-if-worse-by": Example("5", "a.json elsewhere.json --baseline a"),
        "--caption": Example("Poses", "a.json"),
        "--label": Example("tab:main", "a.json --format latex"),
        "--groups": Example("all", "a.json"),
        "--unit": Example("cm", "a.json --metrics median_position_error"),
        "--sort": Example("", "a.json elsewhere.json"),
        "--rank-by": Example("median_position_error", "a.json elsewhere.json --sort"),
        "--summary-csv": Example("OUT/summary.csv", "a.json"),
        "--json": Example("OUT/all.json", "a.json"),
        "--plot": Example("OUT/plot.svg", "a.json"),
    },
    "check": {
        "--benchmark": Example("aachen"),
        "--points": Example("virtual", "ref.txt a.txt --benchmark 7scenes"),
        "--depth": Example("depth", "ref.txt a.txt --benchmark 7scenes"),
        "--depth-scale": Example("5", DEPTH),
        "--depth-range": Example("0.1,0.2", DEPTH),
    },
    "convert": {
        "--benchmark": Example("aachen", "a.txt - --queries some.txt"),
        "--queries": Example("some.txt", "a.txt -"),
        "--convention": Example("xyzw", "a.txt -"),
        "--columns": Example("'name qx qy qz qw tx ty tz'", "a.txt -"),
        "--confidence-column": Example("9", "rated.txt -"),
        "--format": Example("kitti", "a.txt -"),
    },
    "uncertainty": {
        name: Example(OF_SCORES[name].value, "model --resamples 20 --no-bundle")
        for name in (
            *("--queries", "--method", "--fixed-points", "--seed", "--summary-only"),
            *("--csv", "--summary-csv", "--json", "--plot"),
        )
    }
    | {
        "--resamples": Example("20", "model --no-bundle"),
        "--scenes": Example("two", "refs/{scene}.txt"),
        "--no-bundle": Example("", "model --resamples 20"),
    },
    "align": {
        "--benchmark": Example("7scenes-calibrated"),
        "--point-pairs": Example("", POINT_PAIRS.removeprefix("--point-pairs")),
        "--model": Example("rigid"),
        "--estimator": Example("svd"),
        "--keep-outliers": Example("", "ref.txt astray.txt"),
        "--resamples": Example("20"),
        "--seed": Example("1"),
        "--output": Example("OUT/poses.txt"),
    },
}
BAREST = {
    "eval": ["ref.txt a.txt --no-intervals --summary-csv -", "ref.txt a.txt --summary-only"],
    "compare": [],
    "table": ["a.json"],
    "check": ["a.txt"],
    "convert": ["a.txt -"],
    "uncertainty": ["ref.txt"],
    "align": [f"{POINT_PAIRS} --resamples 20"],
}
"""Command lines that give an option the least to act on."""
STEPS_OF_EVERY_RUN = {
    "eval": {
        "choosing the queries": ["--only-submitted"],
        "summing up the runs": ["--over-runs"],
        "seeding the random numbers": ["--seed", "--resamples"],
        "the table": ["--format", "--wide", "--metrics", "--sheet"],
    },
    "table": {
        "the table": ["--marks"],
        "ranking": ["--rank-by"],
        "summing up the runs": ["--over-runs"],
        "the intervals, which decide the marks": ["--confidence", "--independent"],
    },
    "check": {
        "reading": ["--convention", "--columns"],
        "judging the digits": ["--pose-thresholds"],
    },
    "align": {"the fit": ["--keep-outliers"]},
    "uncertainty": {"seeding the random numbers": ["--seed", "--resamples"]},
}
"""With their options, which are obeyed even where the output stays the same."""
ALWAYS_OBEYED = [
    (command, option)
    for command, steps in STEPS_OF_EVERY_RUN.items()
    for options in steps.values()
    for option in options
]


def options_of(command):
    return [o.opts[0] for o in cli.commands[command].params if isinstance(o, click.Option)]


def example(command, option):
    value, inputs = OWN.get(command, {}).get(option) or OF_SCORES[option]
    is_aligning = command == "align" or (command, option) == ("eval", "--align")
    if is_aligning and option != "--resamples":
        inputs += " --resamples 20"  # The default's thousand fits would take most of the time.
    return Example(value, inputs)


class Outcome(NamedTuple):
    status: int
    messages: str
    outputs: list


@functools.cache
def outcome(line):
    """All that a user gets, but for the signature, which repeats the options."""
    with tempfile.TemporaryDirectory() as folder:
        done = posebench(line.replace("OUT", folder))
        texts = [done.stdout, *(path.read_text() for path in sorted(Path(folder).iterdir()))]
    outputs = [re.sub(r"ref:\S+posebench:", "", text) for text in texts]
    return Outcome(done.exit_code, done.stderr, outputs)


EVERY = [(command, option) for command in cli.commands for option in options_of(command)]
# `compare` runs the code of `eval` for the options that they share.
DISTINCT = [pair for pair in EVERY if pair[0] != "compare" or ("eval", pair[1]) not in EVERY]
# Drawing is slow, and an output is always written. `--uncertainty` has its own test below.
CONDITIONAL = [
    pair
    for pair in DISTINCT
    if pair not in ALWAYS_OBEYED and pair[1] not in ("--plot", "--report", "--uncertainty")
]


def test_every_command_and_option_has_an_example():
    assert BAREST.keys() == cli.commands.keys()
    assert all(example(*pair) for pair in EVERY)


@pytest.mark.parametrize(("command", "option"), DISTINCT)
def test_it_has_an_effect_where_it_applies(command, option):
    value, inputs = example(command, option)
    given = outcome(f"{command} {inputs} {option} {value}")
    assert given.status != 2, given.messages
    assert given != outcome(f"{command} {inputs}")


@pytest.mark.parametrize(("command", "option"), CONDITIONAL)
def test_it_has_an_effect_or_is_refused_where_little_applies(command, option):
    value, _ = example(command, option)
    for inputs in BAREST[command]:
        if option not in inputs.split():
            without = outcome(f"{command} {inputs}")
            assert without.status != 2, without.messages
            assert outcome(f"{command} {inputs} {option} {value}") != without, inputs


@pytest.mark.parametrize(("command", "option"), ALWAYS_OBEYED)
def test_it_always_applies_if_every_run_takes_its_step(command, option):
    value, _ = example(command, option)
    for inputs in BAREST[command]:
        assert "no effect" not in outcome(f"{command} {inputs} {option} {value}").messages


def test_the_median_of_one_run_is_that_run():
    line = "eval ref.txt a.txt --summary-csv -"
    assert outcome(f"{line} --over-runs median") == outcome(line)


@pytest.mark.parametrize("secrecy", ["", "--summary-only"])
def test_uncertainty_without_any_floor_says_so_beneath_the_table(secrecy):
    (table,) = outcome(f"eval ref.txt a.txt --uncertainty {secrecy}").outputs
    assert "leave out images without a floor" in table


@pytest.mark.parametrize(
    ("line", "refused"),
    [
        ("eval model a.txt", "--delta 1"),
        ("eval model a.txt", "--map map.ply"),
        ("eval model a.txt", "--camera ''"),
        ("eval model a.txt --report OUT/report.html", "--images depth"),
        ("eval ref.txt a.txt --report OUT/report.html", "--images photos"),
        ("eval ref.txt cameras.json", "--own-cameras"),
        ("eval ref.txt cameras.json", "--convention world-to-cam"),
        ("eval ref.txt a.txt --csv OUT/a.csv", "--csv OUT/b.csv"),
        ("compare ref.txt a.txt b.txt --csv OUT/a.csv", "--thresholds 10"),
        ("compare ref.txt a.txt b.txt --no-intervals", "--confidence 0.95"),
        ("compare ref.txt a.txt b.txt --no-intervals", "--independent"),
        ("table bare.json", "--confidence 0.8"),
        ("check ref.txt a.txt", CAMERA),
        ("eval model a.txt --uncertainty", "--no-bundle"),
        ("eval model a.txt --pairs vggt", "--no-bundle"),
        ("eval ref.txt a.txt --uncertainty --pairs vggt", "--no-bundle"),
    ],
)
def test_a_refusal_names_the_option_and_writes_nothing(line, refused):
    status, messages, outputs = outcome(f"{line} {refused}")
    assert (status, outputs) == (2, [""])
    assert refused.split()[0] in messages.splitlines()[-1]
