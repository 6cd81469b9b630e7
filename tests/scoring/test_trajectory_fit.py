"""The plain fit and the sensor's offset, on simulated flights."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from posebench_cli import Settings, align, check, evaluate
from tests import support

TIMES = np.arange(200) / 10
PATH = np.c_[3 * np.sin(TIMES / 2), 2 * np.cos(TIMES / 3), np.sin(TIMES)]
TURNS = Rotation.from_euler("ZYX", np.c_[TIMES, np.sin(2 * TIMES) / 2, np.cos(1.3 * TIMES) / 2])
MOUNT, LEVER = Rotation.from_euler("z", 89, degrees=True), np.array([0.2, -0.3, 0.1])
OFFSET = " ".join(map(str, [*np.roll(MOUNT.as_quat(), 1), *LEVER]))
SCALES = {None: 1, "rigid": 1, "yaw": 1, "sim3": 0.01}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("ref.tum", PATH, TURNS)


def write(name, centres, turns, scale=None):
    """With a scale, in another frame."""
    if scale:
        frame = Rotation.from_euler("z", 1)
        centres, turns = scale * (frame.apply(centres) + 3), frame * turns
    np.savetxt(name, np.c_[1e9 + TIMES, centres, turns.as_quat()], "%.12f")
    return name


def camera(model, mount=MOUNT, lever=LEVER, path=PATH, turns=TURNS):
    return write("run.tum", path + turns.apply(lever), turns * mount, model and SCALES[model])


def score(run, **given):
    result = evaluate("ref.tum", run, settings=Settings(no_intervals=True, **given))
    warnings = [warning for warning in result.warnings if warning.code != "layout"]
    return support.summary_row(result, "ate_rmse")["value"], warnings, result


@pytest.mark.parametrize("model", SCALES)
@pytest.mark.parametrize("given", [None, "0 1 0 0 0.5 0 0"])
@pytest.mark.parametrize("mount", [MOUNT, Rotation.identity()], ids=["turned", "shifted"])
def test_the_advised_offset_removes_the_warning_and_the_error(model, given, mount):
    run = camera(model, mount)
    before, warnings, _ = score(run, align=model, sensor_offset=given)
    calibration = [*mount.as_quat(scalar_first=True), *LEVER]
    after, left, _ = score(run, align=model, sensor_offset=calibration)
    assert (before > 0.1, support.codes(warnings)) == (True, ["constant_offset"])
    assert (after, left) == (pytest.approx(0, abs=1e-4), [])


def test_a_right_angle_is_not_taken_for_a_convention():
    level = Rotation.from_euler("ZYX", np.c_[TIMES, np.sin(TIMES) / 20 - 1.2, 0 * TIMES + 3])
    write("ref.tum", PATH, level)
    _, warnings, _ = score(camera("rigid", turns=level), align="rigid")
    assert support.codes(warnings) == ["constant_offset"]


def test_a_shift_that_the_fit_mostly_absorbs_is_found():
    swaying = Rotation.from_rotvec(0.4 * np.sin(np.outer(TIMES, [2, 3, 5])))
    write("ref.tum", PATH, swaying)
    _, warnings, _ = score(camera("rigid", Rotation.identity(), turns=swaying), align="rigid")
    assert support.codes(warnings) == ["constant_offset"]


@pytest.mark.parametrize("size", [1, 0.05])
def test_scale_and_offset_are_solved_together(size, rng):
    """The small path is shorter than the lever."""
    write("ref.tum", size * PATH, TURNS)
    noisy = size * rng.normal(PATH, 0.02)
    ate, _, result = score(camera("sim3", path=noisy), align="sim3", sensor_offset=OFFSET)
    scale = result.first.fits[0]["scale"]
    centres = SCALES["sim3"] * (noisy + TURNS.apply(LEVER)) - TURNS.apply(LEVER) / scale
    by_hand, _, plain = score(write("body.tum", centres, TURNS), align="sim3")
    assert ate == pytest.approx(by_hand)
    assert scale == pytest.approx(plain.first.fits[0]["scale"])
    assert scale == pytest.approx(100, rel=0.02)


@pytest.mark.parametrize("command", ["eval --align", "align --model"])
def test_the_output_is_of_the_references_sensor(command):
    flags = f"--sensor-offset '{OFFSET}' --output out.tum --resamples 20"
    support.posebench(f"{command} sim3 ref.tum {camera('sim3')} {flags}")
    assert score("out.tum")[:2] == (pytest.approx(0, abs=1e-6), [])


def test_check_takes_the_offset():
    run = camera("sim3")
    faults = check(run, "ref.tum", settings=Settings(align="sim3")).faults
    assert support.codes(faults) == ["constant_offset"]
    assert not check(run, "ref.tum", settings=Settings(align="sim3", sensor_offset=OFFSET)).faults


def test_a_secret_reference_keeps_the_offset_back():
    line = f"eval ref.tum {camera(None)} --json -"
    assert "constant offset" in support.posebench(line).output
    assert "constant offset" not in support.posebench(f"{line} --summary-only").output


@pytest.mark.parametrize("model", ["rigid", "sim3", "yaw"])
@pytest.mark.parametrize("direction", [[0.6, 0.8, 0], [0, 0, 1]])
@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_straight_path_has_an_ate(model, direction, noise, rng):
    line = np.outer(TIMES, direction)
    write("ref.tum", line, TURNS)
    errors = rng.normal(0, noise, line.shape)
    ate, _, result = score(write("run.tum", line + errors, TURNS, SCALES[model]), align=model)
    assert ate == pytest.approx(np.sqrt((errors**2).sum(axis=1).mean()), rel=0.03, abs=1e-8)
    assert result.images["rotation_error_deg"].max() < 1


def test_align_and_eval_share_one_fit_without_outliers(rng):
    centres = rng.normal(PATH, 0.01)
    centres[:5] += 2
    run = write("run.tum", centres, TURNS, 1)
    _, warnings, result = score(run, align="rigid")
    alone = align("ref.tum", run, settings=Settings(align="rigid", no_intervals=True))
    fit = result.first.fits[0]
    assert alone.favoured.ref_from_source.translation == pytest.approx(fit["translation"])
    assert "outliers" not in support.codes([*warnings, *alone.warnings])


def test_the_ate_is_after_the_fit_of_align_on():
    jumped = PATH + np.outer(np.arange(200) >= 150, [0, 0, 2])
    np.savetxt("first.txt", 1e9 + TIMES[:100], "%.12f")
    ate, *_ = score(write("run.tum", jumped, TURNS, 1), align="rigid", align_on="first.txt")
    assert ate == pytest.approx(1)
