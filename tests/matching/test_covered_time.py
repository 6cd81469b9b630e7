"""The reference's duration, or its listed stamps, are the denominator."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from posebench_cli import Settings, evaluate
from posebench_cli.geometry.poses import Poses
from posebench_cli.matching import covered_time
from tests import drives
from tests.drives import FRAMES

TIMES_S = np.arange(1000) / 10


def along_x(places):
    return Poses.from_centres(
        np.tile([0.0, 0, 0, 1], (len(places), 1)), np.outer(places, [1, 0, 0])
    )


def share(matched, times_s=TIMES_S, truth=None):
    """Unless `truth` says otherwise, the camera moves all the time."""
    rows = np.arange(len(matched))
    truth = truth or along_x(times_s)
    answers = covered_time.answers(
        times_s, truth, np.array(matched), rows, times_s[matched], rows >= 0
    )
    return np.mean(answers >= 0)


@pytest.mark.parametrize(
    ("matched", "expected"),
    [
        (np.r_[:1000], 1),
        (np.r_[300:550], 0.25),
        (np.r_[:400, 420:1000], 0.98),
        (np.r_[:1000:20], 0.981),
        (np.r_[:300:20, 700:1000:20], 0.58),
        (np.r_[:400:5, 600:1000:5], 0.796),
        (np.r_[np.cumsum(np.tile([4, 20, 9, 35], 4)), 900], 0.897),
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
        "0.5 Hz with a hole",
        "2 Hz with a hole",
        "uneven keyframes with a long pause",
        "every other frame with a hole",
        "dense keyframes",
        "three",
        "one",
    ],
)
def test_the_covered_share(matched, expected):
    assert share(matched) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("shift", "turn_rad", "expected"),
    [(0, 0, 0.981), (0.01, 0.001, 0.981), (5, 0, 0.58), (0, 1, 0.58)],
    ids=["stands still", "trembles", "leaves and returns", "looks round"],
)
def test_steady_keyframes_may_pause_only_while_the_view_does(shift, turn_rad, expected):
    is_paused = (TIMES_S > 28) & (TIMES_S <= 70)
    travelled = np.cumsum(~is_paused) / 10
    swing = is_paused * np.sin(np.pi * (TIMES_S - 28) / 42)
    turns = Rotation.from_rotvec(np.outer(travelled / 50 + turn_rad * swing, [0, 0, 1]))
    centres = np.c_[travelled, shift * swing, 0 * swing]
    truth = Poses.from_centres(np.roll(turns.as_quat(), 1, axis=1), centres)
    assert share(np.r_[:300:20, 700:1000:20], truth=truth) == pytest.approx(expected)


def test_time_counts_and_not_stamps():
    times_s = np.r_[np.arange(600) / 20, 30 + np.arange(300) / 10]
    assert share(np.arange(600), times_s) == pytest.approx(0.5, abs=0.002)


def test_a_hole_in_the_reference_is_not_held_against_a_run():
    assert share(np.arange(500), np.r_[TIMES_S[:500], 900 + TIMES_S[500:]]) == 0.5


def test_each_stamp_takes_the_nearest_keyframe():
    found = covered_time.nearest_poses(TIMES_S, np.array([2, 5, 10]))
    assert found[:12].tolist() == [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2]


def test_a_frame_is_dropped_from_a_run_that_poses_every_frame_even_at_a_standstill():
    matched = np.delete(np.r_[:1000:5], 10)
    still = along_x(0 * TIMES_S)
    dropped = covered_time.dropped_frames(TIMES_S / 10, still, matched)
    assert np.flatnonzero(dropped).tolist() == [*range(48, 53), 998, 999]
    assert not covered_time.dropped_frames(TIMES_S, still, matched)[:996].any()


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
    truth = {f"{i}.jpg": [0, 0, 0, 1, i, 0, 0] for i in range(10)}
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
        return drives.signature_without_steps(
            evaluate(truth, drives.tum(tmp_path / "run.txt", frames))
        )

    assert len({signature(0, frames) for frames in (FRAMES, FRAMES[::7], FRAMES[:1], [])}) == 1
    assert signature(0, FRAMES[:100]) != signature(1.0 * (FRAMES == 199), FRAMES[:100])


@pytest.mark.parametrize("matching", drives.MATCHINGS)
def test_invalid_poses_do_not_cover(matching, tmp_path):
    errors = np.where((FRAMES >= 50) & (FRAMES < 90), np.nan, 0)
    reference, run, queries = drives.matched(matching, tmp_path, FRAMES, errors)
    result = evaluate(reference, run, queries=queries)
    assert result.value("coverage") == pytest.approx(80, abs=0.2)
    assert result.value("pose@0.25/2") == pytest.approx(80, abs=0.2)


def test_invalid_poses_do_not_cover_a_group(tmp_path):
    run = drives.tum(tmp_path / "run.txt", errors=np.where(FRAMES < 40, np.nan, 0))
    halves = zip(drives.stamps(FRAMES), np.where(FRAMES < 100, "early", "late"), strict=True)
    table = drives.write(tmp_path / "halves.txt", [("name", "half"), *halves])
    result = evaluate(
        drives.tum(tmp_path / "truth.txt"), run, settings=Settings(by=f"{table}:half")
    )
    assert [result.value("coverage", f"half={x}") for x in ("early", "late")] == [60, 100]


def test_a_pose_that_matches_no_stamp_tells_whether_the_run_had_track(tmp_path):
    truth = drives.tum(tmp_path / "truth.txt")
    frames = np.arange(0, 199.2, 0.37)
    is_at_stamp = np.abs(frames - frames.round()) < 0.095

    def coverage(errors):
        return evaluate(truth, drives.tum(tmp_path / "run.txt", frames, errors)).value("coverage")

    assert coverage(0) > 99
    assert coverage(np.where(is_at_stamp, 0, np.nan)) == pytest.approx(is_at_stamp.sum() / 2)


def test_poses_that_stop_matching_cover_nothing(tmp_path):
    run = drives.tum(tmp_path / "run.txt", FRAMES + 0.3 * (FRAMES >= 120))
    assert evaluate(drives.tum(tmp_path / "truth.txt"), run).value("coverage") == 60


def test_a_run_need_not_have_poses_where_the_reference_has_none():
    times_s = np.delete(np.arange(1000) / 100, np.r_[103:197, 503:597])
    matched = np.flatnonzero(np.round(100 * times_s) % 10 == 5)
    assert share(matched, times_s) == pytest.approx(1, abs=0.003)


def test_a_slow_run_with_each_of_the_references_stamps_shows_its_gaps():
    assert share(np.r_[:400, 600:1000], 10 * TIMES_S) == 0.8


def test_a_frame_that_a_camera_skips_is_forgiven_only_against_a_faster_reference():
    frames = np.delete(np.arange(301), np.s_[10:300:20])
    assert share(10 * frames, np.arange(3001) / 300) == 1
    assert share(frames, np.arange(301) / 30) == 286 / 301


def test_a_moment_is_uncovered_if_the_pose_that_would_answer_for_it_is_invalid(tmp_path):
    """Every other stamp has a valid pose beside it, which is too far off to match."""
    frames = FRAMES + 0.15 * (FRAMES % 2)
    run = drives.tum(tmp_path / "run.txt", frames, np.where(FRAMES % 2, 0, np.nan))
    assert evaluate(drives.tum(tmp_path / "truth.txt"), run).value("coverage") == 0


def test_a_short_dropout_of_the_reference_is_in_no_denominator():
    times_s = np.delete(np.arange(1000) / 100, np.r_[100:150, 200:250, 300:350])
    assert covered_time.moments(times_s).tolist() == list(range(850))
