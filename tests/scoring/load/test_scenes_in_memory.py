"""Several scenes in memory, against the same simulated poses in files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from posebench_cli import (
    InputError,
    Settings,
    check,
    compare,
    evaluate,
    read_reference,
    read_submission,
)
from tests.formats.pose_folders.test_pose_files import put
from tests.support import codes

SCENES = ("room_10", "room_2", "stairs")
QUICK = Settings(resamples=20)
REFERENCE = "truth/{scene}.txt"


def poses(shift):
    return {f"{i}.png": [0, 0, 0, 1, shift * i, i, i * i] for i in range(6)}


def written(pattern, shift, scenes=SCENES):
    """The poses by scene, which are also written to files."""
    by_scene = {scene: poses(shift * (1 + SCENES.index(scene))) for scene in scenes}
    for scene, own in by_scene.items():
        lines = [" ".join(map(str, [name, *pose])) + "\n" for name, pose in own.items()]
        put(Path(pattern.format(scene=scene)), "".join(lines))
    return by_scene


def assert_same(result, expected):
    pd.testing.assert_frame_equal(result.summary, expected.summary)
    assert result.signature == expected.signature
    assert codes(result.warnings) == codes(expected.warnings)


@pytest.fixture(autouse=True)
def truth(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return written(REFERENCE, 0)


@pytest.mark.parametrize("benchmark_name", [None, "7scenes"])
@pytest.mark.parametrize("submitted", [SCENES, SCENES[1:]])
def test_every_form_scores_as_the_files_do(submitted, benchmark_name, truth):
    settings = Settings(resamples=20, benchmark=benchmark_name)
    ours = written("ours/{scene}.txt", 0.03, submitted)
    expected = evaluate(REFERENCE, "ours/{scene}.txt", settings=settings)
    read = read_reference(REFERENCE)
    arrays = {scene: (list(own), np.array(list(own.values()))) for scene, own in ours.items()}
    for reference, submission in [
        (read, ours),
        (read, "ours/{scene}.txt"),
        (read, read_submission("ours/{scene}.txt")),
        (REFERENCE, arrays),
        (truth, dict.fromkeys(SCENES) | ours),
        ({scene: f"truth/{scene}.txt" for scene in SCENES}, ours),
    ]:
        assert_same(evaluate(reference, submission, settings=settings), expected)


def test_a_reference_that_moves_and_never_turns_is_positions_alone_in_either_form():
    surveyed = {name: [1, 0, 0, 0, *pose[4:]] for name, pose in poses(0).items()}
    lines = [" ".join(map(str, [name, *pose])) + "\n" for name, pose in surveyed.items()]
    put(Path("surveyed.txt"), "".join(lines))
    in_memory = evaluate(surveyed, poses(0), settings=QUICK)
    assert not in_memory.summary["metric"].str.contains("pose@|rotation").any()
    assert_same(in_memory, evaluate("surveyed.txt", poses(0), settings=QUICK))


def test_runs_compare_and_check():
    runs = [written("a/{scene}_1.txt", 0.03), written("a/{scene}_2.txt", 0.05, SCENES[:2])]
    other = written("b/{scene}.txt", 0.1)
    read = read_reference(REFERENCE)
    files = {"a": "a/{scene}_*.txt", "b": "b/{scene}.txt"}
    expected = compare(REFERENCE, files, settings=QUICK)
    assert_same(compare(read, {"a": runs, "b": other}, settings=QUICK), expected)
    assert_same(compare(read, files, settings=QUICK), expected)
    assert check(read, runs[1]).counts == check(REFERENCE, "a/{scene}_2.txt").counts


def test_a_run_that_one_scene_lacks_is_lost():
    runs = [written("a/{scene}.txt", 0.03), written("b/{scene}.txt", 0.03, SCENES[:2])]
    result = evaluate(REFERENCE, runs, settings=Settings(resamples=20, only_submitted=True))
    assert codes(result.warnings) == ["lost_run"]
    assert (result.counts["lost"], result.counts["queries"]) == (1, 18)


@pytest.mark.parametrize(
    ("submission", "cause"),
    [
        (poses(0), "each submission must be a mapping from scenes"),
        ("truth/stairs.txt", "each submission must be a mapping from scenes"),
        ({"cellar": poses(0)}, "none of the scenes room_2, room_10, stairs; it has cellar"),
        ({1: poses(0)}, "a scene's name must be a word, not 1"),
        ({"stairs": [poses(0), poses(1)]}, "a list of mappings, one a run"),
        ({"stairs": {"0.png": [1, 2]}}, "scene stairs: .* the pose of '0.png'"),
    ],
)
def test_a_submission_that_does_not_fit_is_refused(submission, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(read_reference(REFERENCE), submission)


def test_scenes_need_a_reference_with_scenes(truth):
    with pytest.raises(InputError, match="the reference must be one too"):
        evaluate("truth/stairs.txt", truth)


def test_a_mapping_cannot_pass_off_the_secret_reference():
    submission = {"stairs": "truth/stairs.txt"}
    with pytest.raises(InputError, match=r"^submission \(scene stairs\): is, or links to"):
        evaluate(REFERENCE, submission, settings=Settings(summary_only=True))


def test_a_dataset_of_a_challenge_is_told_to_name_a_scene():
    rows = [f"town,{scene},{scene}.png,1;0;0;0;1;0;0;0;1,0;0;1\n" for scene in ("mill", "well")]
    put(Path("all.csv"), "dataset,scene,image,rotation_matrix,translation_vector\n" + "".join(rows))
    with pytest.raises(InputError, match=r"Name a scene \(mill, well\)"):
        read_reference("all.csv/town")
    assert list(read_reference("all.csv/{scene}")) == ["mill", "well"]
