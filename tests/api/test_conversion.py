from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from posebench_cli import evaluate
from tests import oracle
from tests.support import document, posebench

pytestmark = pytest.mark.usefixtures("sample")
LISTED = ["query/day/a/1.jpg", "query/day/b/2.jpg"]
POSE = "0.5 0.5 0.5 0.5 1.0 2.0 3.0"
PLAIN = f"1.jpg {POSE}\n2.jpg {POSE}\n"


@pytest.fixture(autouse=True)
def day(sample):
    Path("day.txt").write_text(
        "".join(f"{name} SIMPLE_RADIAL 1600 1200 1469 800 600 0\n" for name in LISTED)
    )


def test_a_model_becomes_a_list_without_loss():
    done = posebench("convert ref poses.txt")
    assert (done.exit_code, done.output) == (0, "")
    assert evaluate("ref", "poses.txt").images["max_reproj_px"].max() < 1e-9


def test_tum_is_camera_to_world_in_the_order_of_the_names():
    assert "--queries" in posebench("convert rough.txt poses.tum").stderr
    rows, poses = np.loadtxt("poses.tum"), oracle.read_poses("rough.txt")
    assert rows[:, 0].tolist() == list(range(90))
    for row, name in zip(rows, sorted(poses), strict=True):
        matrix = np.c_[Rotation.from_quat(row[4:]).as_matrix(), row[1:4]]
        assert matrix == pytest.approx(poses[name].inverse().matrix())


def test_with_lists_a_missing_image_leaves_its_stamp_out():
    lists = "--queries ref/queries/day.txt --queries ref/queries/night.txt"
    for source in ("ref", "incomplete.txt"):
        posebench(f"convert {source} {source}.tum {lists}")
    by_name = evaluate("ref", "incomplete.txt").images.query("status != 'missing'")
    by_time = evaluate("ref.tum", "incomplete.txt.tum").images
    assert by_time["position_error"].tolist() == pytest.approx(by_name["position_error"].tolist())


def test_a_trajectory_keeps_its_stamps(real):
    source = real / "trajectories/V102.txt"
    written = posebench(f"convert {source} - --format tum").stdout.splitlines()
    assert np.loadtxt(written)[:, :4] == pytest.approx(np.loadtxt(source)[:, :4], abs=1e-9)


def test_the_file_for_aachens_server():
    rows = [f"{name};{POSE.replace(' ', ';')}" for name in ("db/9.jpg", *LISTED[::-1])]
    Path("mine.csv").write_text("\n".join(["name;qw;qx;qy;qz;tx;ty;tz", *rows]))
    posebench("convert mine.csv upload.txt --benchmark aachen --queries day.txt")
    assert Path("upload.txt").read_text() == PLAIN
    assert "needs its query lists" in posebench("convert mine.csv x.txt --benchmark aachen").stderr


@pytest.mark.parametrize(
    ("content", "rule", "anywhere", "for_aachen"),
    [
        (PLAIN, "base names", [], []),
        ("".join(f"{n} {POSE}\n" for n in LISTED), "the listed names in full", [], ["name_form"]),
        (
            f"a/1.jpg {POSE}\nb/2.jpg {POSE}\n",
            "base names with their last folder",
            [],
            ["name_form"],
        ),
        (PLAIN.replace("jpg", "png"), None, ["name_form"], ["name_form"]),
        (PLAIN.replace(" ", ";"), "base names", ["not_plain"], ["not_plain"]),
        ("# poses\n" + PLAIN, "base names", ["not_plain"], ["not_plain"]),
        (PLAIN.replace("\n", " 17\n"), "base names", ["not_plain"], ["not_plain"]),
    ],
)
def test_check_holds_an_upload_to_the_plain_form(content, rule, anywhere, for_aachen):
    Path("upload.txt").write_text(content)
    cases = [("", "warnings", anywhere), ("--benchmark aachen", "faults", for_aachen)]
    for option, kind, expected in cases:
        found = document(f"check upload.txt --queries day.txt {option}")
        assert [each["code"] for each in found[kind] if each["code"] != "loose_names"] == expected
        assert option or not found["faults"]
        assert found["name_rules"] == [rule] * bool(rule)
