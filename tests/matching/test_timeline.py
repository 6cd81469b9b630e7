"""The reference's duration, or its listed stamps, are the denominator."""

import numpy as np
import pytest

from posebench_cli import Settings, evaluate
from posebench_cli.matching import timeline
from tests import drives
from tests.drives import FRAMES

TIMES_S = np.arange(1000) / 10


def share(matched, times_s=TIMES_S):
    rows = np.arange(len(matched))
    answers = timeline.answers(times_s, np.array(matched), rows, times_s[matched], rows >= 0)
    return np.mean(answers >= 0)


@pytest.mark.parametrize(
    ("matched", "expected"),
    [
        (np.r_[:1000], 1),
        (np.r_[300:550], 0.25),
        (np.r_[:400, 420:1000], 0.98),
        (np.r_[:1000:20], 0.981),
        (np.r_[:300:20, 700:1000:20], 0.981),
        (np.r_[:400:2, 600:1000:2], 0.798),
        (np.cumsum(np.tile([1, 3, 2, 1, 7], 50)), 0.7),
        ([0, 500, 999], 0.003),
        ([7], 0.001),
    ],
    ids=[
        "all",
        "a part",
        "a hole",
        "keyframes",
        "keyframes with a pause",
        "every other frame with a hole",
        "dense keyframes",
        "three",
        "one",
    ],
)
def test_the_covered_share(matched, expected):
    assert share(matched) == pytest.approx(expected)


def test_time_counts_and_not_stamps():
    times_s = np.r_[np.arange(600) / 20, 30 + np.arange(300) / 10]
    assert share(np.arange(600), times_s) == pytest.approx(0.5, abs=0.002)


def test_a_hole_in_the_reference_is_not_held_against_a_run():
    assert share(np.arange(500), np.r_[TIMES_S[:500], 900 + TIMES_S[500:]]) == 0.5


def test_each_stamp_takes_the_nearest_keyframe():
    found = timeline.nearest_poses(TIMES_S, np.array([2, 5, 10]))
    assert found[:12].tolist() == [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2]


def test_a_frame_is_dropped_only_from_a_run_that_poses_every_frame():
    matched = np.delete(np.r_[:1000:5], 10)
    assert np.flatnonzero(timeline.dropped_frames(TIMES_S / 10, matched)).tolist() == [
        *range(48, 53),
        998,
        999,
    ]
    assert not timeline.dropped_frames(TIMES_S, matched)[:996].any()


@pytest.mark.parametrize("matching", drives.MATCHINGS)
def test_uncovered_time_fails_however_the_poses_are_matched(matching, tmp_path):
    reference, run, queries = drives.matched(matching, tmp_path, FRAMES[:120])
    result = evaluate(reference, run, queries=queries)
    assert result.value("coverage") == pytest.approx(60, abs=0.2)
    assert result.value("pose@0.25/2") == pytest.approx(60, abs=0.2)
    chosen = evaluate(reference, run, queries=queries, settings=Settings(only_submitted=True))
    assert chosen.value("pose@0.25/2") == 100


def test_poses_in_order_cover_only_where_they_are_valid(tmp_path):
    run = drives.kitti(tmp_path / "run.txt", errors=np.where(FRAMES < 150, 0, np.nan))
    assert evaluate(drives.kitti(tmp_path / "truth.txt"), run).value("coverage") == 75


def test_a_reconstruction_covers_its_share_of_the_queries():
    truth = {f"{i}.jpg": [1, 0, 0, 0, i, 0, 0] for i in range(10)}
    part = dict(list(truth.items())[::2])
    assert evaluate(truth, part, settings=Settings(metrics=["coverage"])).value("coverage") == 50


@pytest.mark.parametrize("late_s", [0, 0.004])
def test_a_listed_stamp_without_a_pose_is_missing(late_s, tmp_path):
    listed = [f"{drives.FIRST_STAMP_S + frame / 10 + late_s:.6f}" for frame in range(0, 200, 2)]
    result = evaluate(
        drives.tum(tmp_path / "truth.txt"),
        drives.tum(tmp_path / "run.txt", np.delete(FRAMES, [10, 50, 51, 90])),
        queries=drives.write(tmp_path / "list.txt", zip(listed)),
    )
    assert (result.counts["queries"], result.counts["missing"]) == (100, 3)
    assert result.value("pose@0.25/2") == result.value("coverage") == 97


def test_the_digest_is_of_the_reference_alone(tmp_path):
    def signature(truth_error, frames):
        truth = drives.tum(tmp_path / "truth.txt", errors=truth_error)
        return evaluate(truth, drives.tum(tmp_path / "run.txt", frames)).signature

    assert len({signature(0, frames) for frames in (FRAMES, FRAMES[::7], FRAMES[:1], [])}) == 1
    assert signature(0, FRAMES[:100]) != signature(1.0 * (FRAMES == 199), FRAMES[:100])
