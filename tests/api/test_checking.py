from pathlib import Path

import pytest

from posebench_cli import check
from sample_data import simulation
from sample_data.simulation import pycolmap
from tests import support
from tests.support import codes, saved, small_model


def test_every_fault_is_listed_in_one_pass_with_its_line(sample):
    lines = Path("precise.txt").read_text().splitlines()
    lines[1] = "day/002.jpg 1 0 0 zero 0 0 0"
    lines[2] = "day/001.jpg 1 0 0 0 0 0 0"
    lines[3] = "day/004.jpg nan 0 0 0 0 0 0"
    lines[4] = "day/005.jpg 2 0 0 0 0 0 0"
    lines[5] = "dusk/006.jpg 1 0 0 0 0 0 0"
    Path("faulty.txt").write_text("\n".join(lines[:-1]))
    expected = [
        ("unreadable", (2,)), ("duplicate", (1, 3)), ("invalid", (4,)), ("quaternion_length", (5,)),
        ("unmatched", (6,)), ("missing", ()), ("missing", ()),
    ]  # fmt: skip
    for known in ({"reference": "ref"}, {"queries": list(Path("ref/queries").iterdir())}):
        faults = check("faulty.txt", **known).faults
        assert [(fault.code, fault.lines) for fault in faults] == expected
        assert [fault.message for fault in faults[-2:]] == [
            "3 of 60 queries in day/ missing",
            "1 of 30 queries in night/ missing",
        ]
    assert len(check("faulty.txt").faults) == 4


def test_clean_files_have_no_faults(sample):
    assert not check("precise.txt", reference="ref").faults
    assert not check({f"{i}.jpg": [1, 0, 0, 0, i, 0.5 * i, 0] for i in range(9)}).faults


def test_real_files_have_no_faults(real):
    for path in real.glob("colmap/*/submission.txt"):
        assert not check(path, reference=path.with_name("ref")).faults
    for path in real.glob("7scenes/estimates/*.txt"):
        assert not check(
            path, reference=real / f"7scenes/reference/{path.stem.split('_')[0]}_test.txt"
        ).faults


@pytest.mark.parametrize(
    ("origin", "digits", "enough"), [(0, 6, True), (0, 2, False), (4e6, 6, False), (4e6, 17, True)]
)
def test_digits_must_suit_the_coordinates(origin, digits, enough, rng, tmp_path):
    shift = pycolmap.Rigid3d(pycolmap.Rotation3d(), [origin, origin / 7, 0])
    poses = {name: pose * shift for name, pose in support.random_poses(rng, 20).items()}
    (tmp_path / "poses.txt").write_text(simulation.pose_list(poses, digits))
    assert ("digits" not in codes(check(tmp_path / "poses.txt").faults)) == enough


def test_a_misplaced_quaternion_shows_without_a_reference(rng):
    numbers = map(simulation.pose_numbers, support.random_poses(rng, 9).values())
    (fault,) = check({f"{i}.jpg": row[4:] + row[:4] for i, row in enumerate(numbers)}).faults
    assert "--convention the word position-first" in fault.message


def test_another_frame(sample):
    assert codes(check("own_frame.txt", reference="ref").faults) == ["frame"]


def test_an_absurd_reference_pose(rng):
    poses = support.random_poses(rng, 20) | {"lost.png": [1, 0, 0, 0, 3e9, 0, 0]}
    (fault,) = check(poses, reference=poses).faults
    assert (fault.code, fault.examples) == ("far_pose", ("lost.png",))


def test_reference_poses_against_their_observations(rng, tmp_path):
    model, poses = small_model(rng)
    model.frames[2].rig_from_world = simulation.disturbed(poses["seq/1.jpg"], rng, 3, 0)
    for keypoint in range(35):
        model.delete_observation(4, keypoint)
    faults = check(poses, reference=saved(model, tmp_path)).faults
    assert {fault.code: fault.examples for fault in faults} == {
        "few_points": ("seq/3.jpg",),
        "inconsistent_pose": ("seq/1.jpg",),
    }
