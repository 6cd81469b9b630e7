"""Simulated inputs that once got a wrong answer. `faults/` has a folder for each."""

from pathlib import Path

import pytest

from posebench_cli import InputError, Settings, compare, evaluate
from tests.support import codes, summary_row


@pytest.fixture
def enter(monkeypatch):
    return lambda name: monkeypatch.chdir(Path(__file__).parent / "faults" / name)


def values(result, metric, group="all"):
    return {label: own.value(metric, group) for label, own in result.evaluations.items()}


def test_keyframes_that_pause_with_the_camera_are_not_lost(enter):
    enter("keyframes-standstill-lost")
    result = evaluate("gt.txt", "keyframes.txt", settings=Settings(align="rigid"))
    assert result.value("ate_rmse") == pytest.approx(0.01035, abs=1e-5)
    assert result.value("coverage") == result.value("pose@0.25/2") == 100


def test_the_references_dropouts_count_against_nobody(enter):
    enter("reference-dropouts")
    result = evaluate("gt.txt", "perfect.txt")
    assert result.value("coverage") == result.value("pose@5/10") >= 99


def test_a_perfect_run_between_the_stamps_wins_once_interpolated(enter):
    enter("between-stamps")
    inputs = "ref.txt", ["perfect.txt", "noisy.txt"]
    nearest = compare(*inputs, settings=Settings(align="rigid", max_time_diff=0.05))
    (warning,) = (each for each in nearest.warnings if each.code == "between_stamps")
    assert warning.file == "perfect.txt"
    assert "--interpolate" in warning.message
    result = compare(*inputs, settings=Settings(align="rigid", interpolate=True))
    expected = {"perfect": 0.0168, "noisy": 0.0339}
    assert values(result, "ate_rmse") == pytest.approx(expected, abs=1e-4)
    assert "between_stamps" not in codes(result.warnings)


@pytest.mark.parametrize("model", ["sim3", "rigid"])
def test_a_still_camera_is_aligned_on_its_first_pose(model, enter):
    enter("still-camera")
    with pytest.raises(InputError, match=r"cannot fix the rotation\. --align first"):
        evaluate("ref.txt", "est.txt", settings=Settings(align=model))
    result = evaluate("ref.txt", "est.txt", settings=Settings(align="first"))
    assert result.value("ate_rotation_rmse_deg") < 0.001


def test_asking_for_the_ate_leaves_the_robust_fit(enter):
    enter("ate-moves-the-fit")
    plain = evaluate("ref.txt", "est.txt", settings=Settings(align="sim3"))
    asked = evaluate("ref.txt", "est.txt", settings=Settings(align="sim3", metrics=["ate_rmse"]))
    assert plain.value("pose@0.25/2") == asked.value("pose@0.25/2") == 92.5
    assert asked.value("ate_rmse") == pytest.approx(0.694, abs=5e-4)
    assert asked.images[plain.images.columns].equals(plain.images)


def test_the_same_poses_tie_where_one_method_has_more(enter):
    enter("same-poses-fewer")
    settings = Settings(align="rigid", only_submitted=True, metrics=["ate_rmse"])
    result = compare("ref.txt", ["all.txt", "half.txt"], settings=settings)
    for metric in ("median_position_error", "ate_rmse"):
        assert len(set(values(result, metric).values())) == 1


def test_keyframes_are_compared_run_by_run(enter):
    enter("only-submitted-one-pose")
    methods = {name: f"{name}/{{scene}}/*.txt" for name in ("kf", "fr")}
    settings = Settings(align="rigid", over_runs="median", only_submitted=True)
    result = compare("gt/{scene}.txt", methods, settings=settings)
    assert values(result, "ate_rmse", "a") == pytest.approx({"kf": 0.0951, "fr": 0.0556}, abs=1e-4)
    assert summary_row(result.evaluations["fr"], "ate_rmse", "b")["n"] == 40


def test_the_overall_drift_is_over_all_segments_of_all_sequences(enter):
    enter("kitti-all-pooling")
    result = evaluate("gt/{scene}.txt", "est/{scene}.txt")
    assert result.value("drift_percent", "all") == pytest.approx(1.145, abs=5e-4)
