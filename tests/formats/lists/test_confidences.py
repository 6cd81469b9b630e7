"""A confidence stays with its pose, however the list is written."""

import gzip
import zipfile

import numpy as np
import pytest

from posebench_cli import InputError, evaluate, read_submission
from tests.laws import world
from tests.support import posebench

POSES = world.estimates(1)
SURE = [100.5 + 7 * index % 11 for index in range(len(POSES))]
ROWS = list(zip(POSES, POSES.values(), world.rows_of(POSES).values(), SURE, strict=True))
TITLES = "name qw qx qy qz tx ty tz"


def plain(*further, separator=" "):
    return [world.spelled(n, x, *further, c, separator=separator) for n, _, x, c in ROWS]


def tum(of_pose):
    return [
        world.spelled(world.stamp(index), *of_pose(pose.inverse()), sure)
        for index, (_, pose, _, sure) in enumerate(ROWS)
    ]


TUM = tum(lambda pose: (pose.translation, pose.rotation.quat))
SQUARES = [world.spelled(name, world.square(pose.matrix()), c) for name, pose, _, c in ROWS]
FORMS = {
    "plain": (plain(), 9),
    "as ACE writes": (plain(0.3, 0.01), 11),
    "line by line": ([*plain()[:5], "# A remark", *plain()[5:]], 9),
    "names with spaces": ([f"my {line}" for line in plain(3)], 10),
    "a header": ([f"{TITLES} time Inliers", *plain(3)], "inliers"),
    "a header in a comment": ([f"# {TITLES} score", *plain()], "score"),
    "a spreadsheet": ([TITLES.replace(" ", ",") + ",How sure", *plain(separator=",")], "How sure"),
    "before the pose": (
        ["name score tx ty tz qw qx qy qz"]
        + [world.spelled(n, c, x[4:], x[:4]) for n, _, x, c in ROWS],
        2,
    ),
    "matrices": (SQUARES, 18),
    "KITTI": ([world.spelled(pose.inverse().matrix(), c) for _, pose, _, c in ROWS], 13),
    "TUM": (TUM, 9),
    "positions alone": (tum(lambda pose: [pose.translation]), 5),
}


def read(lines, column, folder):
    return read_submission(world.write(folder / "poses.txt", lines), confidence_column=column)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_confidences_and_the_same_poses(form, tmp_path):
    poses = read(*FORMS[form], tmp_path)
    assert (poses.confidences.tolist(), poses.faults, poses.focals_px) == (SURE, [], None)
    centres = [pose.inverse().translation for pose in POSES.values()]
    assert poses.cam_from_world.centres == pytest.approx(np.array(centres))


@pytest.mark.parametrize("form", [form for form in FORMS if form != "KITTI"])
def test_they_survive_convert(form, tmp_path):
    lines, column = FORMS[form]
    source = world.write(tmp_path / "in.txt", lines)
    direction = "--convention world-to-cam" if form == "matrices" else ""
    done = posebench(f"convert {source} - --confidence-column '{column}' {direction}")
    for column in (9, "confidence"):
        assert read(done.stdout.splitlines(), column, tmp_path).confidences.tolist() == SURE


def test_convert_refuses_to_drop_them(tmp_path):
    source = world.write(tmp_path / "in.txt", plain())
    done = posebench(f"convert {source} - --confidence-column 9 --format kitti")
    assert (done.exit_code, done.stdout) == (2, "")
    assert "no room for a confidence" in done.stderr


@pytest.mark.parametrize("form", ["KITTI", "TUM"])
def test_eval_warns_if_its_output_drops_them(form, tmp_path):
    lines, column = FORMS[form]
    source = world.write(tmp_path / "in.txt", lines)
    truth = world.write(tmp_path / "truth.txt", [line.rpartition(" ")[0] for line in lines])
    options = f"--confidence-column {column} --align rigid --no-intervals"
    done = posebench(f"eval {truth} {source} {options} --output {tmp_path / 'out.txt'}")
    assert done.exit_code == 0
    assert ("no room for a confidence" in done.stderr) == (form == "KITTI")


def test_archives(tmp_path):
    text = "\n".join(plain())
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(text.encode()))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.txt", text)
    for name in ("a.txt.gz", "a.zip", "a.zip/a.txt"):
        assert read_submission(tmp_path / name, confidence_column=9).confidences.tolist() == SURE


@pytest.mark.parametrize(
    ("lines", "column", "words"),
    [
        (plain(), 1, "holds the name"),
        (plain(), 8, "a part of the pose.*ends in column 8"),
        (SQUARES, 17, "a part of the pose.*ends in column 17"),
        ([f"{TITLES} score", *plain()], "tz", "a part of the pose"),
        (plain(), 10, "has no column 10"),
        (plain(), "score", "has no column 'score'"),
        (plain("nan"), 9, "no finite number in column 9"),
        ([f"{TITLES} score score", *plain(1)], "score", "two columns"),
        *((plain(), wrong, "counted from 1") for wrong in (0, -1, 2.5, "", True)),
    ],
)
def test_a_wrong_column_is_refused(lines, column, words, tmp_path):
    with pytest.raises(InputError, match=words):
        read(lines, column, tmp_path)


def test_a_word_is_a_fault_of_its_line(tmp_path):
    lines = plain()
    lines[3] = lines[3].rpartition(" ")[0] + " high"
    with pytest.raises(InputError, match=r"4: .*'high' is not a number"):
        evaluate(world.TRUTH, read(lines, 9, tmp_path))


@pytest.mark.parametrize("cell", ["nan", "inf", "-inf", ""])
def test_a_pose_without_a_finite_confidence_fails_with_a_warning(cell, tmp_path):
    lines = plain()
    lines[3] = f"{lines[3].rpartition(' ')[0]} {cell}"
    result = evaluate(world.TRUTH, read(lines, 9, tmp_path))
    assert np.flatnonzero(result.images["status"] == "invalid").tolist() == [3]
    (warning,) = (each for each in result.warnings if each.code == "invalid")
    assert "line 4: 1 invalid pose, with no finite confidence" in str(warning)


def test_a_repeat_must_have_the_same_confidence(tmp_path):
    assert read([plain()[0], *plain()], 9, tmp_path).confidences.tolist() == SURE
    (fault,) = read([*plain(), plain()[0] + "1"], 9, tmp_path).faults
    assert "different confidences" in fault.message


MATRICES = np.array([pose.matrix() for pose in POSES.values()])
IN_MEMORY = {
    "eight numbers": {name: [*numbers, sure] for name, _, numbers, sure in ROWS},
    "an array": (list(POSES), np.array([[*numbers, sure] for _, _, numbers, sure in ROWS])),
    "pairs": {name: (pose, sure) for name, pose, _, sure in ROWS},
    "nested pairs": {name: ((x[:4], x[4:]), sure) for name, _, x, sure in ROWS},
    "three sequences": (list(POSES), MATRICES, SURE),
}


@pytest.mark.parametrize("form", IN_MEMORY)
def test_poses_in_memory(form, tmp_path):
    expected = evaluate(world.TRUTH, read(plain(), 9, tmp_path)).value("pose_ap@0.25/2")
    poses = IN_MEMORY[form]
    for reference, given in [(world.TRUTH, poses), ({"a": world.TRUTH}, {"a": poses})]:
        result = evaluate(reference, given)
        assert result.images["confidence"].tolist() == SURE
        assert result.value("pose_ap@0.25/2") == expected


def test_in_memory_only_a_failure_may_lack_a_confidence():
    name = world.NAMES[0]
    assert evaluate(world.TRUTH, IN_MEMORY["pairs"] | {name: None}).counts["invalid"] == 1
    with pytest.raises(InputError, match="has none"):
        evaluate(world.TRUTH, IN_MEMORY["pairs"] | {name: POSES[name]})
    with pytest.raises(InputError, match="N confidences"):
        evaluate(world.TRUTH, (list(POSES), MATRICES, SURE[1:]))
