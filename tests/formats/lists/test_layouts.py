"""Simulated poses, spelled by SciPy in each layout, come back as they were or are refused."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from posebench_cli import InputError
from posebench_cli.formats import writers
from posebench_cli.formats.lists import pose_list
from tests.support import codes

PLAIN = "qw qx qy qz tx ty tz"
TUM = "tx ty tz qx qy qz qw"
ROWS = "r11 r12 r13 tx r21 r22 r23 ty r31 r32 r33 tz"
ROTATION = "r11 r12 r13 r21 r22 r23 r31 r32 r33"
SQUARE = f"{ROWS} zero zero zero one"
BY_COLUMNS = " ".join(np.reshape(SQUARE.split(), (4, 4)).T.ravel())

# The columns, whether they hold the camera in the world, and whether they read without a header.
LAYOUTS = {
    "plain": (f"name {PLAIN}", False, True),
    "further columns": (f"name {PLAIN} inliers seconds", False, True),
    "numeric names": (f"id {PLAIN}", False, True),
    "numbered names": (f"label {PLAIN}", False, True),
    "count": (f"name inliers {PLAIN}", False, False),
    "camera and time": (f"name zero seconds {PLAIN}", False, False),
    "3x4": (f"name {ROWS}", False, False),
    "4x4": (f"name {SQUARE}", False, False),
    "4x4 by columns": (f"name {BY_COLUMNS}", False, False),
    "rotation, then translation": (f"name {ROTATION} tx ty tz", False, False),
    "TUM": (f"timestamp {TUM}", True, True),
    "KITTI": (ROWS, True, True),
    "KITTI with indices": (f"id {ROWS}", True, True),
    "Replica": (SQUARE, True, True),
    "LaMAR": (f"ts device_id {PLAIN}", True, True),
    "xyzw": ("name qx qy qz qw tx ty tz", False, False),
    "position first": ("name tx ty tz qw qx qy qz", False, False),
    "name last": (f"{PLAIN} name", False, False),
    "name inside": ("qx qy qz qw name inliers tx ty tz", False, False),
    "centres": ("name center_x center_y center_z qw qx qy qz", False, False),
}


def simulate(rng, count, turn_rad=2.0, reach=10.0):
    """(count, 4, 4) `cam_from_world`."""
    poses = np.tile(np.eye(4), (count, 1, 1))
    poses[:, :3, :3] = Rotation.from_rotvec(rng.normal(size=(count, 3)) * turn_rad).as_matrix()
    poses[:, :3, 3] = rng.normal(size=(count, 3)) * reach
    return poses


def spell(cam_from_world, columns, inverted=False, digits=".17g"):
    """The cells of each line."""
    for row, pose in enumerate(cam_from_world):
        centre, pose = np.linalg.inv(pose)[:3, 3], np.linalg.inv(pose) if inverted else pose
        quaternion = Rotation.from_matrix(pose[:3, :3]).as_quat()
        values = dict(zip(["qx", "qy", "qz", "qw"], quaternion, strict=True))
        values |= dict(zip(ROWS.split(), pose[:3].ravel(), strict=True))
        values |= {f"center_{axis}": x for axis, x in zip("xyz", centre, strict=True)}
        yield [
            {
                **{title: format(value, digits) for title, value in values.items()},
                "name": f"day {row % 2}/{row}.jpg",
                "label": f"frame {row}",
                "id": str(row + 3),
                "timestamp": f"{1305031102 + row / 30:.6f}",
                "ts": str(5000 + row // 2),
                "device_id": f"cam{row % 2}",
                "inliers": str(37 * row % 500),
                "seconds": f"{0.25 + row / 7:.3f}",
                "zero": "0",
                "one": "1",
            }[title]
            for title in columns.split()
        ]


def text(rows, separator=" "):
    return "".join(separator.join(row) + "\n" for row in rows)


def assert_poses(poses, cam_from_world, atol=1e-9):
    assert not poses.faults
    np.testing.assert_allclose(poses.cam_from_world.matrices, cam_from_world[:, :3], atol=atol)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_separator_and_header(layout, file, rng):
    columns, inverted, is_evident = LAYOUTS[layout]
    marks = ["# ", "", *([None] if is_evident else [])]
    for separator, mark in itertools.product([" ", "\t", ",", ", ", ";", "|"], marks):
        if (layout, separator, mark) == ("LaMAR", " ", None):
            continue  # That is a plain list with names like `5000 cam0`.
        count = rng.choice([2, 3, 30])
        digits = rng.choice([".17g", ".6f", ".8e"])
        truth = simulate(rng, count, rng.choice([0.003, 2]), reach := rng.choice([0.01, 1, 1000]))
        rows = list(spell(truth, columns, inverted, digits))
        if separator == ";":
            rows = [
                [cell if "/" in cell else cell.replace(".", ",") for cell in row] for row in rows
            ]
        header = "" if mark is None else mark + text([columns.split()], separator)
        content = rng.choice(["", "Our results\n", "# A comment\n\n"]) + header
        content += text(rows, separator)
        poses = pose_list.read(file(content))
        assert not poses.unclear, content
        assert_poses(poses, truth, 1e-4 * max(reach, 1))
        assert len(set(poses.names)) == count


@pytest.mark.parametrize("layout", [name for name, entry in LAYOUTS.items() if entry[2]])
@pytest.mark.parametrize("stand_in", ["nan", "0"])
def test_failed_lines_do_not_change_the_reading(layout, stand_in, file, rng):
    columns, inverted, _ = LAYOUTS[layout]
    truth, failed = simulate(rng, 20), np.arange(20) < 14
    rows = np.array(list(spell(truth, columns, inverted)))
    rows[np.ix_(failed, np.isin(columns.split(), f"{PLAIN} {ROWS}".split()))] = stand_in
    poses = pose_list.read(file(text(rows, "\t")))
    assert poses.cam_from_world.valid.tolist() == (~failed).tolist()
    np.testing.assert_allclose(poses.cam_from_world.matrices[14:], truth[14:, :3], atol=1e-9)


@pytest.mark.parametrize("layout", [name for name, entry in LAYOUTS.items() if entry[2]])
def test_every_other_reading_is_stated(layout, file, rng):
    columns, inverted, _ = LAYOUTS[layout]
    poses = pose_list.read(file(text(spell(simulate(rng, 5), columns, inverted), "\t")))
    is_plain = columns.split()[1] == "qw"
    assert codes(poses.warnings) == ([] if is_plain else ["layout"])


def test_identity_for_failure_does_not_hide_a_count(file, rng):
    truth = np.concatenate([np.tile(np.eye(4), (40, 1, 1)), simulate(rng, 3)])
    with pytest.raises(InputError, match=f"--columns 'name _ {PLAIN}'"):
        pose_list.read(file(text(spell(truth, f"name zero {PLAIN}"))))


@pytest.mark.parametrize(
    "names", [["frame 0"], ["frame 0", "frame 1"], ["hall", "bed", "IMG 12", "a.jpg", "b 2.jpg"]]
)
def test_names_that_end_in_a_number(names, file):
    poses = pose_list.read(file("".join(f"{name} 0.8 0 0.6 0 1 2 3\n" for name in names)))
    assert (poses.names, poses.numbers[-1].tolist()) == (names, [0.8, 0, 0.6, 0, 1, 2, 3])


def test_a_count_after_a_name_without_an_extension(file):
    with pytest.raises(InputError, match=r"name=img1 _=40 qw=0\.8"):
        pose_list.read(file("img1 40 0.8 0 0.6 0 1 2 3\nimg2 50 0.6 0 0.8 0 1 2 3"))


@pytest.mark.parametrize("numbers", ["5 6 7 0.5 0.5 0.5 0.5", "2 3 4 5 6 7 8", "9 9 9 9 1 2 3 0.7"])
def test_a_name_and_seven_numbers_are_read_as_they_stand(numbers, file):
    poses = pose_list.read(file(f"a.jpg {numbers}"))
    assert poses.numbers.tolist() == [list(map(float, numbers.split()[:7]))]
    assert (poses.layout, poses.convention, poses.warnings) == (tuple(range(7)), frozenset(), [])


def test_rival_readings_ask_for_the_columns(file, rng):
    rows = spell(simulate(rng, 4), f"name inliers {PLAIN} qw qx qy qz")
    with pytest.raises(InputError, match=r"no known format .* with --columns"):
        pose_list.read(file(text(rows)))


@pytest.mark.parametrize("factor", [[1.1, 1.1, 1.1], [1, 1, -1], [500, 500, 1]])
@pytest.mark.parametrize("spoiled", [1, 5])
def test_a_matrix_that_is_no_rotation_is_never_a_pose(factor, spoiled, file, rng):
    matrices = simulate(rng, 5, turn_rad=0.01, reach=0.001)[:, :3]
    matrices[:spoiled, :, :3] *= factor
    content = text([f"{i}.jpg", *map(str, matrix.ravel())] for i, matrix in enumerate(matrices))
    try:
        poses = pose_list.read(file(content))
    except InputError:
        assert spoiled == 5
    else:
        assert poses.faults[0].lines == tuple(range(1, spoiled + 1))


def test_a_rotation_before_its_translation_is_refused(file, rng):
    columns = "name r11 r12 r13 r21 r22 r23 r31 r32 r33 tx ty tz"
    with pytest.raises(InputError, match=f"3x3 matrix .* --columns '{columns}'"):
        pose_list.read(file(text(spell(simulate(rng, 5, turn_rad=0.001), columns))))


@pytest.mark.parametrize("header", ["", f"# timestamp {TUM}\n"])
@pytest.mark.parametrize("words", ["", "cam-to-world", "position-first xyzw cam-to-world"])
def test_words_that_repeat_tums_convention_change_nothing(header, words, file, rng):
    truth = simulate(rng, 4)
    poses = pose_list.read(file(header + text(spell(truth, f"timestamp {TUM}", True))))
    spelled = words.replace("cam-to-world", "centre inverse-rotation")
    assert_poses(poses.read_as(frozenset(spelled.split())), truth)


def test_repeated_stamps_are_kept(file):
    poses = pose_list.read(file("1.50 5 6 7 0 0 0 1\n1.50 5 6 8 0 0 0 1\n2 5 6 9 0 0 0 1"))
    assert (poses.names, poses.times_s.tolist()) == (["1.50", "1.50#2", "2"], [1.5, 1.5, 2])
    assert (poses.is_trajectory, poses.faults) == (True, [])


@pytest.mark.parametrize(
    ("line", "time_s", "w"),
    [
        ("1403636584500000000.000000 5 6 7 0.6 0 0 0.8", 1403636584.5, 0.8),  # ORB-SLAM3
        ("1403636584500000000,5,6,7,0.6,0,0,0.8,0.1,0.2,0.3,", 1403636584.5, 0.6),  # VINS-Mono
        ("1403636584.5,5,6,7,0.6,0,0,0.8", 1403636584.5, 0.8),
    ],
)
def test_trajectories_without_a_header(line, time_s, w, file):
    poses = pose_list.read(file(line))
    assert (poses.times_s[0], poses.cam_from_world.wxyz[0, 0]) == pytest.approx((time_s, w), 1e-15)


def test_a_trajectory_between_tum_and_euroc_is_unclear(file):
    assert "EuRoC" in pose_list.read(file("1403636584500000000,5,6,7,0.6,0,0,0.8")).unclear


def test_kitti_names(file, rng):
    truth = simulate(rng, 2)
    bare = pose_list.read(file(text(spell(truth, ROWS))))
    assert (bare.names, bare.named, bare.times_s) == (["0", "1"], False, None)
    rows = ([f"{i:e}", *row] for i, row in zip((7, 9), spell(truth, ROWS), strict=True))
    indexed = pose_list.read(file(text(rows)))
    assert (indexed.names, indexed.named, indexed.is_trajectory) == (["7", "9"], True, True)


def test_kaptures_first_line_tells_it_from_lamar(file):
    content = "# timestamp, device_id, qw, qx, qy, qz, tx, ty, tz\n100, cam0, 1, 0, 0, 0, 5, 0, 0"
    for top, x in [("", 5), ("# kapture format: 1.1\n", -5)]:
        poses = pose_list.read(file(top + content))
        assert (poses.names, poses.cam_from_world.centres[0, 0]) == (["cam0/100"], x)


@pytest.mark.parametrize(
    "top",
    [
        "# converted from name qw qx qy qz tx ty tz\nname qx qy qz qw tx ty tz",
        "name qx qy qz qw tx ty tz\n# was: name qw qx qy qz tx ty tz",
        "# name qx qy qz qw tx ty tz\n# unlike the usual name qw qx qy qz tx ty tz",
        "# Each line is: name, qx, qy, qz, qw, tx, ty, tz",
        "Image Q.x Q.y Q.z Q.w X(m) Y(m) Z(m)",
        "name est_qx est_qy est_qz est_qw est_tx est_ty est_tz",
    ],
)
def test_the_real_header_decides(top, file, rng):
    truth = simulate(rng, 3)
    rows = spell(truth, "name qx qy qz qw tx ty tz")
    assert_poses(pose_list.read(file(f"{top}\n{text(rows)}")), truth)


def test_a_comment_about_another_file_is_overruled(file, rng):
    truth = simulate(rng, 3)
    content = f"# made from timestamp {TUM}\n" + text(spell(truth, f"name {PLAIN}"))
    assert_poses(pose_list.read(file(content)), truth)


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (
            " ".join(["name", *(f"{s}_{t}" for s in ("gt", "est") for t in PLAIN.split())]),
            "two sets",
        ),
        (f"name {PLAIN} {PLAIN}", "two sets"),
        ("name qw qx qy qz tx ty", "must name all"),
        ("name a b c d e f g h i j k l m n", "must name all"),
    ],
)
def test_an_unclear_header_is_never_dropped(header, cause, file):
    with pytest.raises(InputError, match=f"line 1: .*{cause}"):
        pose_list.read(file(f"{header}\na.jpg{' 1 0 0 0 4 5 6.5' * 2}"))


def test_a_later_header_may_not_change_the_order(file):
    with pytest.raises(InputError, match="line 2: this header changes"):
        pose_list.read(file("a 1 0 0 0 1 2 3\n# name qx qy qz qw tx ty tz\nb 0 0 0 1 1 2 3"))


def test_numbered_titles_fix_the_columns_alone(real):
    listed = pose_list.read(real / "cambridge/ShopFacade/dataset_test.txt")
    poses = pose_list.read(real / "cambridge/ShopFacade_test.csv")
    assert "q1 to q4" in poses.unclear
    told = poses.read_as(frozenset({"position-first", "centre"}))
    np.testing.assert_allclose(told.cam_from_world.rows, listed.cam_from_world.rows, atol=1e-9)


@pytest.mark.parametrize(
    ("ends", "focals"),
    [(("525.5", "530"), [525.5, 530]), (("525", "0.3"), None), (("525 1", "525 1"), None)],
)
def test_a_ninth_column_may_be_the_focal_length(ends, focals, file):
    for comment in ("", "\n# read line by line"):
        lines = (f"{i}.jpg 1 0 0 0 0 0 0 {end}" for i, end in enumerate(ends))
        found = pose_list.read(file("\n".join(lines) + comment)).focals_px
        assert (found if found is None else found.tolist()) == focals


def test_writing_tum(file, rng):
    truth = simulate(rng, 2)
    poses = pose_list.read(file(text(spell(truth, f"name {PLAIN}"))))
    times_s = [1403715529.1121435, 1e-7]
    written = writers.write(replace(poses, times_s=np.array(times_s)))
    columns = np.loadtxt(written.splitlines())
    assert columns[:, 0].tolist() == times_s
    np.testing.assert_allclose(columns[:, 1:4], np.linalg.inv(truth)[:, :3, 3])
    assert_poses(pose_list.read(file(written)), truth)


@pytest.mark.parametrize(
    ("name", "separator", "stamps_per_s"),
    [
        ("V102.txt", None, 1),
        ("freiburg1_xyz-groundtruth.txt", None, 1),
        ("V102_groundtruth.csv", ",", 1e9),
    ],
)
def test_real_trajectories(name, separator, stamps_per_s, real):
    poses = pose_list.read(real / "trajectories" / name)
    columns = np.loadtxt(real / "trajectories" / name, delimiter=separator)
    xyzw = columns[:, [5, 6, 7, 4]] if separator == "," else columns[:, 4:8]
    world_from_cam = Rotation.from_quat(xyzw).as_matrix()
    assert poses.times_s.tolist() == (columns[:, 0] / stamps_per_s).tolist()
    np.testing.assert_allclose(poses.cam_from_world.centres, columns[:, 1:4], atol=1e-12)
    np.testing.assert_allclose(
        poses.cam_from_world.matrices[..., :3].mT, world_from_cam, atol=1e-12
    )


@pytest.mark.parametrize("stem", ["tran", "gnss"])
def test_a_commented_header_with_unusual_titles_still_places_qw(stem, file):
    header = f"# timestamp_ns, {stem}_x, {stem}_y, {stem}_z, quat_x, quat_y, quat_z, quat_w, scale"
    poses = pose_list.read(file(f"{header}\n1602074877390449152,1.5,2,3,0.6,0,0,0.8,0.96\n"))
    assert poses.cam_from_world.wxyz[0] == pytest.approx([0.8, -0.6, 0, 0])
    assert poses.cam_from_world.centres[0] == pytest.approx([1.5, 2, 3])
