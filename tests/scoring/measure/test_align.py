"""The plain fit and the sensor's offset, on simulated flights."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from posebench_cli import InputError, Settings, align, check, evaluate
from tests import drives, support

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
@pytest.mark.parametrize("mount", [MOUNT, Rotation.identity()], ids=["turned", "shifted"])
def test_the_calibration_removes_the_warning_and_the_error(model, mount):
    run = camera(model, mount)
    for wrong in (None, "0 1 0 0 0.5 0 0"):
        before, warnings, _ = score(run, align=model, sensor_offset=wrong)
        assert (before > 0.1, support.codes(warnings)) == (True, ["constant_offset"])
    calibration = [*np.roll(mount.as_quat(), 1), *LEVER]
    after, left, _ = score(run, align=model, sensor_offset=calibration)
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


def test_the_table_says_that_an_offset_was_given():
    assert "--sensor-offset" in score(camera(None), sensor_offset=OFFSET)[2].table()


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


def test_the_first_poses_coincide(rng):
    turns = TURNS * Rotation.from_rotvec(rng.normal(0, 0.05, (200, 3)))
    centres = rng.normal(PATH, 0.1)
    centres[0] = np.nan
    ate, _, result = score(write("run.tum", centres, turns, 1), align="first")
    onto = TURNS[1] * turns[1].inv()
    distances = np.linalg.norm(onto.apply(centres[1:] - centres[1]) + PATH[1] - PATH[1:], axis=1)
    angles_deg = np.degrees((onto * turns * TURNS.inv()).magnitude()[1:])
    assert ate == pytest.approx(np.sqrt(np.mean(distances**2)))
    assert result.value("ate_rotation_rmse_deg") == pytest.approx(np.sqrt(np.mean(angles_deg**2)))


def test_the_first_pose_needs_an_orientation():
    np.savetxt("places.txt", np.c_[1e9 + TIMES, PATH], "%.6f")
    with pytest.raises(InputError, match="needs orientations"):
        score("places.txt", align="first")


@pytest.fixture
def straight(rng):
    """Both files sway a little about one line, a quarter of a turn apart."""
    sway = rng.normal(0, 0.002, 200)
    write("ref.tum", np.c_[TIMES, sway, 0 * sway], TURNS)
    return write("run.tum", np.c_[TIMES, rng.normal(0, 0.01, 200), 3 * sway], TURNS, 1)


def test_a_line_that_leaves_the_roll_to_noise_is_refused(straight):
    with pytest.raises(InputError, match="--align first"):
        score(straight, align="rigid")
    with pytest.raises(InputError, match="--model first"):
        align("ref.tum", straight)


def test_its_ate_is_given_on_request_with_the_roll_of_the_orientations(straight):
    plain_ate, _, plain = score(straight, align="rigid", estimator="svd")
    ate, warnings, result = score(straight, align="rigid", metrics=["ate_rmse"])
    assert plain.value("ate_rotation_rmse_deg") > 45
    assert ate == plain_ate
    assert max(result.value("ate_rotation_rmse_deg"), result.value("median_rotation_error_deg")) < 1
    assert "--align first" in " ".join(map(str, warnings))


def test_a_run_that_is_lost_anyway_is_not_refused(straight):
    np.savetxt(straight, np.loadtxt(straight)[:30], "%.12f")
    assert score(straight, align="rigid")[0] == np.inf


def test_a_run_that_flies_off_is_scored_and_not_refused(rng):
    astray = np.cumsum(rng.normal(0, 1, PATH.shape), axis=0)
    assert score(write("run.tum", astray, TURNS, 1), align="sim3")[0] > 1


def test_a_reference_without_any_motion_fixes_no_scale(rng):
    write("ref.tum", 0 * PATH, TURNS)
    with pytest.raises(InputError, match="--align first"):
        score(write("run.tum", rng.normal(0, 0.01, PATH.shape), TURNS, 1), align="sim3")


@pytest.mark.parametrize("path", [PATH, np.outer(TIMES, [1, 0, 0])], ids=["flight", "line"])
@pytest.mark.parametrize("degrees", [0, 20, 90, 180])
def test_a_yaw_fit_tells_that_z_is_not_up(path, degrees, rng):
    write("ref.tum", path, TURNS)
    tilt = Rotation.from_euler("x", degrees, degrees=True)
    run = write("run.tum", tilt.apply(rng.normal(path, 0.01)), tilt * TURNS, 1)
    told = " ".join(map(str, score(run, align="yaw")[1]))
    assert ("z is not up in both" in told) == bool(degrees)


def test_a_long_paths_error_bars_match_the_scatter_of_its_fits(rng):
    frames = np.arange(1500)
    truth = drives.tum(Path("truth.txt"), frames)
    run = Path("noisy.txt")
    centres = drives.centres(frames)
    noisy = zip(drives.stamps(frames), rng.normal(centres, 0.1), strict=True)
    drives.write(run, ([stamp, *centre, 0, 0, 1, 0] for stamp, centre in noisy))
    fit = align(truth, run, settings=Settings(align="rigid")).favoured
    # Least squares turns with the covariance of the noise over the path's moments of inertia.
    centred = centres - centres.mean(axis=0)
    inertia = (centred**2).sum() * np.eye(3) - centred.T @ centred
    expected_deg = np.degrees(0.1 * np.sqrt(np.linalg.inv(inertia).trace()))
    # The bootstrap also allows for its doubt whether neighbours err alike.
    assert 0.9 < fit.rotation_rms_deg / expected_deg < 1.4
    assert fit.point_covariances.shape == (1500, 3, 3)


def test_a_camera_that_is_mounted_across_a_straight_path_is_not_refused(rng):
    level = Rotation.from_rotvec(np.outer(np.ones(200), [0, 0, 1]))
    line = np.c_[TIMES, np.sin(TIMES) / 10, 0 * TIMES]
    write("ref.tum", line, level)
    run = write("run.tum", rng.normal(line, 0.001), level * MOUNT, 1)
    assert score(run, align="rigid")[2].value("ate_rotation_rmse_deg") == pytest.approx(89, abs=0.1)


@pytest.mark.parametrize(
    ("model", "ate_m", "ate_deg"), [("first", 0.153679, 3.355549), ("rigid", 0.091727, 2.716771)]
)
def test_a_real_flight_has_the_errors_that_evo_gives(model, ate_m, ate_deg, real):
    """From evo 1.38, with `--align_origin` and `--align`."""
    files = real / "trajectories/V102_groundtruth.csv", real / "trajectories/V102.txt"
    result = evaluate(*files, settings=Settings(align=model, no_intervals=True))
    found = result.value("ate_rmse"), result.value("ate_rotation_rmse_deg")
    assert found == pytest.approx((ate_m, ate_deg), abs=1e-6)
