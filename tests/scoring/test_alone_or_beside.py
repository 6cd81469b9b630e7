"""A method's rows depend on its own poses alone, but for the RPE and `--only-submitted`."""

import numpy as np
import pandas as pd
import pytest

from posebench_cli import InputError, Settings, compare, evaluate
from tests import drives, support
from tests.drives import FRAMES


@pytest.fixture
def truth(tmp_path):
    return drives.tum(tmp_path / "truth.txt")


@pytest.fixture
def methods(rng, tmp_path):
    def run(name, frames, writer=drives.tum):
        return writer(tmp_path / f"{name}.txt", frames, rng.normal(0, 0.2, len(frames)))

    return {
        "dense": run("dense", FRAMES),
        "keyframes": [run(f"keyframes{start}", FRAMES[start::5]) for start in (1, 2)],
        "holed": run("holed", np.r_[:60, 100:200]),
        "once empty": [run("half", FRAMES[::2]), run("nothing", FRAMES[:0])],
        "empty": run("empty", FRAMES[:0]),
        "early": run("early", np.arange(-9, -4)),
        "untimed": run("untimed", FRAMES, drives.kitti),
    }


@pytest.mark.parametrize(
    "given",
    [{}, {"align": "sim3"}, {"align": "first", "interpolate": True, "time_offset": 0.03}],
    ids=str,
)
def test_a_method_has_the_same_rows_beside_any_others(given, truth, methods):
    settings = Settings(no_intervals=True, **given)
    if settings.interpolate:
        del methods["untimed"]
    together = compare(truth, methods, settings=settings)
    for label, runs in methods.items():
        alone = evaluate(truth, runs, settings=settings)
        beside = together.evaluations[label]
        pd.testing.assert_frame_equal(beside.images, alone.images, obj=label)
        assert beside.counts == alone.counts, label
        assert drives.signature_without_steps(beside) == drives.signature_without_steps(alone), (
            label
        )
        for metric in ("ate_rmse", "coverage", "pose@0.25/2", "median_position_error"):
            assert beside.value(metric) == pytest.approx(alone.value(metric)), (label, metric)


def test_a_run_too_short_for_the_ate_keeps_its_other_numbers(rng):
    truth = support.random_poses(rng, 40)
    run = dict(list(support.disturbed(truth, rng).items())[:10])
    plain = evaluate(truth, run, settings=Settings(align="rigid"))
    asked = evaluate(truth, run, settings=Settings(align="rigid", metrics=["ate_rmse"]))
    assert asked.value("ate_rmse") == np.inf
    assert asked.counts == plain.counts
    assert asked.images[plain.images.columns].equals(plain.images)
    assert "--min-coverage 25" in " ".join(map(str, asked.warnings))


def test_a_whole_run_on_another_clock_is_an_error_and_not_lost(truth, tmp_path):
    for frames in (FRAMES + 250, FRAMES[:5] + 10_000):
        with pytest.raises(InputError, match="--time-offset"):
            compare(truth, [truth, drives.tum(tmp_path / "late.txt", frames)])


@pytest.mark.parametrize("only_submitted", [False, True])
def test_the_order_of_the_runs_does_not_pair_them(only_submitted, truth, rng, tmp_path):
    def run(name, frames):
        return drives.tum(tmp_path / f"{name}.txt", frames, rng.normal(0, 0.2, len(frames)))

    dense = [run(f"dense{turn}", FRAMES) for turn in range(3)]
    sparse = [run(f"sparse{step}", FRAMES[::step]) for step in (3, 4, 5)]
    settings = Settings(no_intervals=True, only_submitted=only_submitted)
    summaries = [
        compare(truth, {"dense": own, "sparse": other}, settings=settings).summary["value"].tolist()
        for own, other in [(dense, sparse), (dense[::-1], sparse), (dense, sparse[::-1])]
    ]
    assert summaries[1:] == [pytest.approx(summaries[0])] * 2


@pytest.mark.parametrize("shared", [0, 1, 9])
def test_only_submitted_refuses_to_rank_on_a_few_poses(shared, truth, tmp_path):
    first = drives.tum(tmp_path / "first.txt", FRAMES[: 100 + shared])
    second = drives.tum(tmp_path / "second.txt", FRAMES[100:])
    with pytest.raises(InputError, match=f"share {shared} pose"):
        compare(truth, [first, second], settings=Settings(only_submitted=True))


def test_only_submitted_names_a_scene_that_it_leaves_out(rng):
    truth = {scene: support.random_poses(rng, 12) for scene in ("hall", "yard")}
    methods = {"both": truth, "one": {"hall": truth["hall"]}}
    result = compare(truth, methods, settings=Settings(only_submitted=True))
    assert "leaves out the scene yard" in " ".join(map(str, result.warnings))


def test_a_lost_run_fails_the_shared_poses_and_takes_none_away(truth, methods):
    chosen = {label: methods[label] for label in ("dense", "holed", "empty")}
    result = compare(truth, chosen, settings=Settings(only_submitted=True, align="rigid"))
    assert [own.counts["queries"] for own in result.evaluations.values()] == [160] * 3
    assert result.evaluations["empty"].value("pose@5/10") == 0


def test_the_doubt_of_a_fit_is_over_the_methods_own_poses(truth, methods):
    settings = Settings(
        align="rigid", resamples=20, points="virtual", camera="SIMPLE_PINHOLE 640 480 300 320 240"
    )
    chosen = {label: methods[label] for label in ("holed", "dense")}
    (beside,) = compare(truth, chosen, settings=settings).methods["holed"].fits
    (alone,) = evaluate(truth, chosen["holed"], settings=settings).first.fits
    assert beside["uncertainty_px"] == alone["uncertainty_px"] > 0


def test_no_method_decides_the_references_unit_of_time_for_another(tmp_path):
    rows = [[100 * frame, *drives.centres([frame])[0], 0, 0, 1, 0] for frame in FRAMES]
    truth = drives.write(tmp_path / "truth.txt", rows)
    runs = [
        drives.write(
            tmp_path / f"{unit}.txt", [[f"# timestamp[{unit}] tx ty tz qx qy qz qw"], *rows]
        )
        for unit in ("ms", "s")
    ]
    assert [evaluate(truth, run).value("coverage") for run in runs] == [100, 100]
    with pytest.raises(InputError, match="another unit of time"):
        compare(truth, runs)
