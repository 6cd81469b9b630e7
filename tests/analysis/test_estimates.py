"""What counts as one draw: an image, a run or a scene."""

import math

import numpy as np
import pytest

from posebench_cli import Settings, compare, evaluate, read_reference
from posebench_cli.output.verdicts import verdict
from tests.simulations.reconstructions import scenes_with_noise
from tests.support import shifted, summary_row

WHOLES = {
    "pair_auc@30": Settings(pairs="vggt", pair_thresholds=[30]),
    "ate_rmse": Settings(metrics=["ate_rmse"]),
    "median_position_error": Settings(align="rigid", estimator="svd", resamples=20),
}


def pair_row(result, metric, group):
    (row,) = result.pairs.query("metric == @metric and group == @group").to_dict("records")
    return row


def one_bad_scene(rng):
    """Of four scenes, `b` has a little more noise than `a` in three, and far more in one."""
    centres = rng.normal(0, 3, (60, 3))

    def scene(noise):
        moved = centres + rng.normal(0, noise, centres.shape)
        return {f"{i}.jpg": [0, 0, 0, 1, *centre] for i, centre in enumerate(moved)}

    noises = {"truth": [0] * 4, "a": [0.1] * 4, "b": [0.09, 0.11, 0.12, 1]}
    methods = {x: dict(zip("pqrs", map(scene, own), strict=True)) for x, own in noises.items()}
    return read_reference(methods.pop("truth")), methods


@pytest.mark.parametrize("metric", WHOLES)
def test_one_bad_scene_of_a_reconstruction_decides_nothing(metric, rng):
    result = compare(*one_bad_scene(rng), settings=WHOLES[metric], rank_by=metric)
    for group in ("mean", "all"):
        assert summary_row(result.evaluations["b"], metric, group)["effective_n"] == 4
        assert not pair_row(result, metric, group)["significant"]
    assert " over 4 scenes, " in verdict(result)


def test_a_localisers_scenes_stay_fixed(rng):
    result = compare(*one_bad_scene(rng), rank_by="median_position_error")
    assert pair_row(result, "median_position_error", "mean")["significant"]
    assert " over 240 images of these 4 scenes, " in verdict(result)
    assert verdict(result).endswith("a is ahead of b in 3 of 4 scenes.")


@pytest.mark.simulation
def test_five_times_the_noise_loses_on_twenty_scenes(rng):
    reference, methods = scenes_with_noise(rng, 20, ratio=5)
    result = compare(read_reference(reference), methods, settings=WHOLES["pair_auc@30"])
    assert (result.leader, pair_row(result, "pair_auc@30", "mean")["significant"]) == ("a", True)


def test_a_pooled_error_is_as_uncertain_as_the_scene_that_dominates_it():
    truth = {f"s{index}": shifted([0] * 5) for index in range(20)}
    poses = {scene: shifted([100 if scene == "s0" else 1] * 5) for scene in truth}
    result = evaluate(read_reference(truth), poses, settings=WHOLES["ate_rmse"])
    for metric in ("ate_rmse", "ate_max"):
        row = summary_row(result, metric)
        assert row["low"] < row["value"] / 4


def test_a_failed_scene_leaves_the_mean_without_an_interval_or_a_test(rng):
    reference, methods = one_bad_scene(rng)
    methods["b"]["s"] = dict(list(methods["b"]["s"].items())[:5])
    result = compare(reference, methods, settings=WHOLES["ate_rmse"], rank_by="ate_rmse")
    row = summary_row(result.evaluations["b"], "ate_rmse", "mean")
    assert (row["value"], math.isnan(row["low"])) == (math.inf, True)
    assert math.isnan(pair_row(result, "ate_rmse", "mean")["p_value"])


def test_a_lost_run_spoils_the_mean_but_not_the_median_over_runs(rng):
    reference, methods = scenes_with_noise(rng, 3, runs=3, timed=True)
    runs = methods["a"]
    runs[0]["scene000"] = dict(list(runs[0]["scene000"].items())[:3])
    for over_runs, has_interval in {"mean": False, "median": True}.items():
        settings = Settings(metrics=["ate_rmse"], over_runs=over_runs)
        result = evaluate(read_reference(reference), runs, settings=settings)
        for group in ("mean", "all"):
            assert np.isfinite(summary_row(result, "ate_rmse", group)["high"]) == has_interval


def test_trajectories_are_paired_at_the_moments_that_they_share(rng, tmp_path):
    def written(name, errors, first=0):
        lines = [f"{t / 10} {error} {t} 0 0 0 0 1\n" for t, error in enumerate(errors)]
        (tmp_path / f"{name}.tum").write_text("".join(lines[first:]))
        return tmp_path / f"{name}.tum"

    errors = 1 + rng.random(400)
    rivals = {"same": written("same", errors + 0.03), "late": written("late", errors + 0.03, 1)}
    methods = {"a": written("a", errors), **rivals}
    result = compare(written("truth", 0 * errors), methods, baseline="a")
    tests = result.pairs.query("metric == 'median_position_error'")
    assert tests["significant"].tolist() == [True, True]
