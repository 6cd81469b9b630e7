"""Simulated trajectories in the forms that SLAM systems and datasets write."""

import numpy as np
import pytest

from posebench_cli import InputError, Settings, evaluate
from posebench_cli.formats import writers
from posebench_cli.formats.lists import pose_list
from tests.formats.lists.test_layouts import PLAIN, ROWS, TUM, assert_poses, simulate, spell, text

EUROC = "p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m]", "q_RS_w [], q_RS_x [], q_RS_y [], q_RS_z []"
# The header, the columns, and whether they hold the camera in the world.
FORMS = {
    "TUM": ("", f"timestamp {TUM}", True),
    "TUM reordered": ("timestamp,qx,qy,qz,qw,tx,ty,tz", "timestamp qx qy qz qw tx ty tz", True),
    "TUM reversed": ("qw,qz,qy,qx,tz,ty,tx,timestamp", "qw qz qy qx tz ty tx timestamp", True),
    "EuRoC reordered": (f"#timestamp, {EUROC[1]}, {EUROC[0]}", f"timestamp {PLAIN}", True),
    "OpenVINS": ("# timestamp(s) q p v bg ba", "timestamp qx qy qz qw tx ty tz zero one", True),
    "plain with stamps": ("", f"timestamp {PLAIN}", False),
    "TartanAir": ("", TUM, True),
    "TartanAir with a header": ("tx,ty,tz,qx,qy,qz,qw", TUM, True),
    "KITTI": ("", ROWS, True),
    "KITTI with indices": ("", f"id {ROWS}", True),
}


def written(form, truth):
    header, columns, inverted = FORMS[form]
    if form == "TartanAir":
        truth = truth[:, [2, 0, 1, 3]]  # Its x is forwards, its y to the right and its z down.
    return f"{header}\n" + text(spell(truth, columns, inverted), "," if "," in header else " ")


@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_a_trajectory_and_says_how_it_was_read(form, file, rng):
    truth = simulate(rng, 6)
    poses = pose_list.read(file(written(form, truth)))
    assert_poses(poses, truth)
    assert (poses.is_trajectory, poses.unclear, len(poses.warnings)) == (True, "", 1)
    assert (poses.times_s is not None) == ("timestamp" in FORMS[form][1])


@pytest.mark.parametrize("style", [None, "list"])
@pytest.mark.parametrize("form", FORMS)
def test_a_written_trajectory_stays_one(form, style, file, rng):
    truth = simulate(rng, 6)
    poses = pose_list.read(file(written(form, truth)))
    again = pose_list.read(file(writers.write(poses, style)))
    assert_poses(again, truth)
    assert again.is_trajectory
    np.testing.assert_array_equal(again.times_s, poses.times_s)


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("# timestamp q p", f"timestamp {PLAIN}"),
        ("", PLAIN),
        ("frame x y z qw qx qy qz", "id tx ty tz qw qx qy qz"),
    ],
)
def test_a_trajectory_of_no_known_format_is_unclear(header, columns, file, rng):
    content = f"{header}\n" + text(spell(simulate(rng, 6), columns))
    assert pose_list.read(file(content)).unclear


def test_a_commented_header_is_understood_or_refused(file, rng):
    rows = text(spell(simulate(rng, 3), "name qx qy qz qw tx ty tz"))
    with pytest.raises(InputError, match="line 1: the header names a quaternion"):
        pose_list.read(file(f"# name qx qy qz qw east north up\n{rows}"))


def test_rio10s_list_is_camera_to_world_also_when_it_is_written(file, rng):
    truth = simulate(rng, 3)
    rows = ([f"seq01_02/frame-{i:06}", *row] for i, row in enumerate(spell(truth, PLAIN, True)))
    poses = pose_list.read(file(text(rows)))
    assert_poses(poses, truth)
    assert "RIO10" in poses.warnings[0].message
    assert_poses(pose_list.read(file(writers.write(poses))), truth)


def lines(times):
    return "".join(f"{t:.2f} {t} 1 2 0 0 0.6 0.8\n" for t in times)


def test_appended_runs_are_refused_and_unsorted_lines_are_not(file, rng):
    times = np.arange(40) / 20
    (fault,) = pose_list.read(file(lines([*times, *times[5:] + 0.01]))).faults
    assert (fault.lines, "several runs" in fault.message) == ((41,), True)
    one_late = np.insert(np.delete(times, 10), 30, times[10])
    for order in (rng.permutation(times), times[::-1], np.roll(times, 15), one_late):
        assert not pose_list.read(file(lines(order))).faults


@pytest.mark.parametrize("ending", ["", " 0 0 0 0", " nan nan nan nan"])
@pytest.mark.parametrize("align", [None, "rigid"])
def test_positions_alone_give_the_ate_and_no_rotation(ending, align, tmp_path, rng):
    xyz, misses = rng.normal(size=(2, 30, 3))
    for name, positions, end in (("a", xyz, ending), ("b", xyz + misses / 100, " 0 0 0.6 0.8")):
        rows = (f"{i / 4} {x} {y} {z}{end}\n" for i, (x, y, z) in enumerate(positions))
        (tmp_path / name).write_text("".join(rows))
    result = evaluate(tmp_path / "a", tmp_path / "b", settings=Settings(align=align))
    unaligned = np.sqrt((misses**2).sum(axis=1).mean()) / 100
    assert result.value("ate_rmse") == pytest.approx(unaligned, rel=0.15 if align else 1e-9)
    assert result.images["rotation_error_deg"].isna().all()
    assert not result.summary["metric"].str.contains("pose@|rpe|rotation").any()
    swapped = evaluate(tmp_path / "b", tmp_path / "a", settings=Settings(align=align))
    assert swapped.value("pose@5/10") == 0


@pytest.mark.parametrize("slash", ["/", "\\"])
def test_a_misspelt_name_does_not_turn_rio10s_other_poses_round(slash, file, rng):
    truth = simulate(rng, 5)
    names = ["seq01_02/frame-0", *(f"seq01_02{slash}frame-{i:06}" for i in range(1, 5))]
    rows = ([name, *row] for name, row in zip(names, spell(truth, PLAIN, True), strict=True))
    poses = pose_list.read(file(text(rows)))
    assert_poses(poses, truth)
    assert_poses(pose_list.read(file(writers.write(poses))), truth)


ROS_POSE = ",".join(
    [f"pose.position.{axis}" for axis in "xyz"] + [f"pose.orientation.{axis}" for axis in "xyzw"]
)


@pytest.mark.parametrize(
    ("titles", "cells"),
    [
        ("%time,field.header.seq,field.header.stamp,field.header.frame_id", "{late},7,{ns},map"),
        ("%time,field.header.seq,field.header.stamp,field.header.frame_id", "{ns},7,0,map"),
        ("Time,header.stamp.secs,header.stamp.nsecs,header.frame_id", "{late},{sec},{nsec},map"),
        ("header.stamp.sec,header.stamp.nanosec,header.frame_id", "{sec},{nsec},map"),
        ("#counter,sec,nsec", "7,{sec},{nsec}"),
    ],
)
def test_a_ros_message_has_the_time_of_its_own_stamp(titles, cells, file, rng):
    truth = simulate(rng, 30)
    stamps_ns = [1_403_715_273_000_000_000 + 50_000_000 * row for row in range(30)]
    rows = (
        [cells.format(ns=ns, late=ns + 48_000_000, sec=ns // 10**9, nsec=ns % 10**9), *row]
        for ns, row in zip(stamps_ns, spell(truth, TUM, True), strict=True)
    )
    poses = pose_list.read(file(f"{titles},{ROS_POSE}\n{text(rows, ',')}"))
    assert_poses(poses, truth)
    np.testing.assert_allclose(poses.times_s, np.array(stamps_ns) / 1e9, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    "content",
    [
        "timestamp,x,y,z,roll,pitch,yaw\n0.5,1,2,3,0.1,0.2,0.3\n",
        "# name x y z roll pitch yaw\na.png 1 2 3 0.1 0.2 0.3\n",
        "# time x y z roll[deg] pitch[deg] yaw[deg] score\n0.5 1 2 3 0 0 0 1\n",
    ],
)
def test_euler_angles_are_refused_by_name(content, file):
    with pytest.raises(InputError, match="line 1: the header names roll, pitch and yaw"):
        pose_list.read(file(content))


@pytest.mark.parametrize(
    ("header", "further"),
    [
        ("# Made from x y z roll pitch yaw and a name", ""),
        (f"name {PLAIN} roll pitch yaw", " 1 2 3"),
    ],
)
def test_euler_angles_beside_a_quaternion_do_no_harm(header, further, file):
    poses = pose_list.read(file(f"{header}\na.png 0.8 0 0.6 0 1 2 3{further}\n"))
    assert poses.numbers.tolist() == [[0.8, 0, 0.6, 0, 1, 2, 3]]
