"""`--columns` reads simulated tables that no format describes, and a refusal proposes it."""

import re

import numpy as np
import pytest

from posebench_cli import InputError, Settings, evaluate, read_reference, read_submission
from posebench_cli.formats import writers
from tests.formats.lists.test_layouts import (
    BY_COLUMNS,
    PLAIN,
    ROTATION,
    ROWS,
    TUM,
    assert_poses,
    simulate,
    spell,
    text,
)
from tests.support import posebench

# What the lines hold, and whether that is the camera in the world.
UNKNOWN = {
    "a count": (f"name inliers {PLAIN}", False),
    "a row's number": (f"id name {PLAIN}", False),
    "by columns": (f"name {BY_COLUMNS}", False),
    "a rotation and a translation": (f"name {ROTATION} tx ty tz", False),
    "a counter and a clock": (f"id timestamp {TUM}", True),
    "a clock and a device": (f"timestamp device_id {TUM}", True),
    "the name last": (f"{PLAIN} name", False),
    "the time last": (f"{TUM} timestamp", True),
    "a time and a count last": (f"{TUM} timestamp inliers", True),
    "numbers before a matrix": (f"timestamp inliers zero {ROWS}", True),
}
MOMENTS_NS = 1_403_715_273_000_000_000 + 50_000_000 * np.arange(30)


def proposal(path):
    with pytest.raises(InputError, match="the first line reads") as raised:
        read_submission(path)
    return re.search("--columns '(.*?)'", str(raised.value))[1]


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("layout", UNKNOWN)
def test_the_proposed_columns_read_the_file(layout, separator, file, rng):
    truth = simulate(rng, 12)
    path = file(text(spell(truth, *UNKNOWN[layout]), separator))
    assert_poses(read_submission(path, columns=proposal(path)), truth)


def test_a_name_may_have_spaces(file, rng):
    path = file(text(spell(simulate(rng, 2), f"name inliers {PLAIN}")))
    assert read_submission(path, columns=proposal(path)).names == ["day 0/0.jpg", "day 1/1.jpg"]


@pytest.mark.parametrize("separator", [" ", ",", ";"])
@pytest.mark.parametrize("header", ["", f"name {PLAIN}", "a b c d e f g h i"])
def test_they_override_a_header_and_may_stand_in_any_order(header, separator, file, rng):
    truth = simulate(rng, 5)
    rows = spell(truth, "qz tx inliers qw id ty qx qy tz zero")
    path = file(text([header.split(), *rows], separator))
    poses = read_submission(path, columns="qz tx confidence qw name ty qx qy tz")
    assert_poses(poses, truth)
    assert (poses.names, poses.confidences.tolist()) == (list("34567"), [0, 37, 74, 111, 148])


@pytest.mark.parametrize(
    ("key", "convention", "inverted"),
    [
        ("name", "", False),
        ("name", "cam-to-world", True),
        ("time", "", True),
        ("time", "world-to-cam", False),
        ("_", "", True),
    ],
)
def test_the_direction_is_that_of_the_kind_or_the_convention(key, convention, inverted, file, rng):
    truth = simulate(rng, 4)
    path = file(text(spell(truth, f"timestamp {PLAIN}", inverted)))
    flags = f"--columns '{key} {PLAIN}' --convention '{convention}'"
    assert_poses(read_submission(file(posebench(f"convert {path} - {flags}").stdout)), truth)


@pytest.mark.parametrize("style", ["list", "tum"])
@pytest.mark.parametrize(("unit", "step_s"), [("s", 2000), ("ms", 2), ("us", 2e-3), ("ns", 2e-6)])
def test_a_declared_unit_is_believed(unit, step_s, style, file):
    path = file("".join(f"{2000 * row} {row} 2 3 0 0 0.6 0.8\n" for row in range(5)))
    poses = read_submission(path, columns=f"time[{unit}] {TUM}")
    assert poses.times_s == pytest.approx(step_s * np.arange(5))
    if unit in ("ms", "us"):
        again = read_submission(file(writers.write(poses, style)))
        assert again.times_s == pytest.approx(poses.times_s)


def ros2_echo(truth, frames, further=()):
    rows = zip(MOMENTS_NS, frames, spell(truth, TUM, True), strict=True)
    return text(
        ([str(ns // 10**9), str(ns % 10**9), *own, *pose, *further] for ns, own, pose in rows), ","
    )


@pytest.mark.parametrize(
    ("frames", "further"), [(["map"], []), (["odom", "base_link"], ["0.0"] * 78)]
)
def test_what_ros2_echoes_for_a_pose_and_for_odometry(frames, further, file, rng):
    truth = simulate(rng, 30)
    path = file(ros2_echo(truth, [frames] * 30, further))
    poses = read_submission(path, columns=proposal(path))
    assert_poses(poses, truth)
    np.testing.assert_allclose(poses.times_s, MOMENTS_NS / 1e9, rtol=0, atol=1e-6)


def test_no_columns_are_proposed_for_the_messages_of_several_frames(file, rng):
    path = file(ros2_echo(simulate(rng, 30), [["map", "odom"], ["odom", "base_link"]] * 15))
    with pytest.raises(InputError, match="several frames"):
        read_submission(path)


def test_plotjuggler_leaves_the_cells_of_other_topics_empty(file, rng):
    truth = simulate(rng, 6)
    titles = [f"/pose/orientation/{axis}" for axis in "wxyz"]
    titles += [f"/pose/position/{axis}" for axis in "xyz"]
    rows = [["__time", "/battery/voltage", *titles]]
    for row, pose in enumerate(spell(truth, PLAIN, True)):
        rows += [[f"{row}.5", "", *pose], [f"{row}.7", "11.9", *[""] * 7]]
    for columns in ("", f"time _ {PLAIN}"):
        assert_poses(read_submission(file(text(rows, ",")), columns=columns), truth)


@pytest.mark.parametrize(
    "titles", ["time,stamp", "frame,device_clock", "a_header_stamp,b_header_stamp"]
)
def test_a_header_with_two_candidates_for_the_clock_is_refused(titles, file, rng):
    rows = spell(simulate(rng, 5), f"id timestamp {TUM}", True)
    assert proposal(file(f"{titles},x,y,z,qx,qy,qz,qw\n{text(rows, ',')}")) == f"_ time {TUM}"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("time,north,east,up\n0.5,1,2,3\n1.5,2,3,4\n", "the header is not"),
        ("time,z,y,x\n0.5,1,2,3\n1.5,2,3,4\n", "'time tz ty tx'"),
        ("0.5 1 2 3\n0.1 2 3 4\n0.7 2 3 4\n0.2 2 3 4\n", "may be no time"),
        ("time,speed,x,y,z\n0.5,9,1,2,3\n1.5,9,2,3,4\n", "'time _ tx ty tz'"),
        ("name,x,y,z\na.jpg,1,2,3\nb.jpg,2,3,4\n", "no orientation.*'name tx ty tz'"),
    ],
)
def test_four_numbers_are_not_always_a_time_and_a_position(content, cause, file):
    with pytest.raises(InputError, match=cause):
        read_submission(file(content))


def test_named_positions_give_position_errors_alone(file):
    path = file("p,3,2,1\nq,6,5,4\n")
    run = {"p": [1, 0, 0, 0, -1, -2, -3.5], "q": [1, 0, 0, 0, -4, -5, -6.5]}
    result = evaluate(path, run, settings=Settings(reference_columns="name tz ty tx"))
    assert result.images["position_error"].tolist() == [0.5, 0.5]
    assert result.images["rotation_error_deg"].isna().all()


@pytest.mark.parametrize(
    ("key", "pose", "given", "most_off"),
    [
        ("id", PLAIN, {"columns": f"name {PLAIN}"}, 30),
        ("name", PLAIN, {"convention": "world-to-cam"}, 30),
        ("timestamp", TUM, {"convention": "cam-to-world"}, 0.1),
    ],
)
def test_declared_quaternions_may_have_any_length(key, pose, given, most_off, tmp_path, rng):
    rows = list(spell(simulate(rng, 20), f"{key} {pose}"))
    (tmp_path / "ref").write_text(text(rows, ","))
    for row, factor in zip(rows, 1 + most_off * rng.uniform(0.3, 1, 20), strict=True):
        for column in (1 + pose.split().index(word) for word in PLAIN.split()[:4]):
            row[column] = str(factor * float(row[column]))
    (tmp_path / "run").write_text(text(rows, ","))
    result = evaluate(tmp_path / "ref", tmp_path / "run", settings=Settings(**given))
    assert result.images[["position_error", "rotation_error_deg"]].max().max() < 1e-9
    with pytest.raises(InputError, match="unit"):
        evaluate(tmp_path / "ref", tmp_path / "run")


def test_a_direction_alone_does_not_excuse_quaternions_at_the_other_end(file, rng):
    path = file(text(spell(simulate(rng, 9), f"name {TUM}")))
    assert "position-first" in posebench(f"convert {path} - --convention cam-to-world").stderr


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("name x y z", "no word 'x'"),
        ("name tx ty tz tx", "tx twice"),
        ("name tx ty tz qx qy qz", "all of qw qx qy qz"),
        (f"name {PLAIN} {ROTATION}", "or neither"),
        (f"name time {PLAIN}", "one name or one time"),
        (f"name _ _ {PLAIN}", "names 10 columns, but the lines have 8"),
    ],
)
def test_wrong_words_are_one_error(columns, cause, file):
    with pytest.raises(InputError, match=f"--columns .*{cause}"):
        read_submission(file("a.jpg 1 0 0 0 1 2 3\n"), columns=columns)


def test_they_are_never_ignored(sample):
    settings = Settings(columns=f"name {PLAIN}")
    with pytest.raises(InputError, match="--reference-columns cannot apply"):
        read_reference("ref", columns=settings.columns)
    with pytest.raises(InputError, match="was read without these columns"):
        evaluate("ref", read_submission("precise.txt"), settings=settings)
    poses = read_submission("precise.txt", columns=settings.columns)
    assert "|columns:name,qw," in evaluate("ref", poses, settings=settings).signature


def test_matrices_of_no_known_format_need_a_direction(file, rng):
    truth = simulate(rng, 3)
    stacked = [text(row.astype(str) for row in truth[:, :rows].reshape(-1, 4)) for rows in (3, 4)]
    for content in (text(spell(truth, f"name {ROWS}")), *stacked):
        line = f"convert {file(content)} - --format list --convention"
        assert "world-to-cam or cam-to-world" in posebench(f"{line} opengl").stderr
        assert_poses(read_submission(file(posebench(f"{line} world-to-cam").stdout)), truth)


def test_results_that_were_read_by_other_columns_make_one_table(sample):
    posebench("eval ref precise.txt --json a.json")
    posebench(f"eval ref rough.txt --json b.json --columns 'name {PLAIN}'")
    assert posebench("table a.json b.json").exit_code == 0


def test_a_secret_reference_keeps_its_first_line(file, rng, tmp_path):
    rows = list(spell(simulate(rng, 9), f"name inliers {PLAIN}"))
    (tmp_path / "run.txt").write_text("a.jpg 1 0 0 0 1 2 3\n")
    line = f"eval {file(text(rows, ','))} {tmp_path / 'run.txt'}"
    assert rows[0][-1][:8] in posebench(line).stderr
    assert rows[0][-1][:8] not in posebench(f"{line} --summary-only").output
