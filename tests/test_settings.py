import dataclasses
import json

import numpy as np
import pytest

from posebench_cli import InputError, Settings, evaluate
from tests.support import posebench

CAMERA = "SIMPLE_PINHOLE 640 480 525 320 240"


def test_every_setting_that_moves_a_number_shows_in_the_signature(sample):
    changes = {
        "thresholds": [5], "pose_thresholds": [(1, 1)], "points": "virtual", "only_submitted": True,
        "by_depth": True, "convention": "xyzw", "seed": 1, "resamples": 30, "confidence": 0.9,
        "align": "sim3", "estimator": "svd", "keep_outliers": True, "uncertainty": True,
        "method": "subsample", "fixed_points": True, "reference_convention": "world-to-cam",
        "no_intervals": False, "benchmark": "aachen", "camera": CAMERA.replace("525", "530"),
        "depth_scale": 1001, "depth_range": (0.1, 3), "pixel_error": "mean", "delta": 2,
        "pairs": "colmap", "pair_thresholds": [7], "align_on": "first.txt", "min_coverage": 50,
        "over_runs": "median", "sensor_offset": "1 0 0 0 0.1 0 0", "no_bundle": True,
        "independent": True,
    }  # fmt: skip
    (sample / "first.txt").write_text("\n".join(f"seq-01/frame-{i:06}.color.png" for i in range(9)))
    base = Settings(
        camera=CAMERA, depth="room/depth", align="rigid", resamples=20, no_intervals=True,
        metrics=["ate_rmse"], pairs="vggt",
    )  # fmt: skip
    variants = [base, dataclasses.replace(base, uncertainty=True)]
    variants += [
        dataclasses.replace(variants[1], **{k: v}) for k, v in changes.items() if k != "uncertainty"
    ]
    signatures = {
        evaluate("room/reference.txt", "room/rough.txt", settings=s).signature for s in variants
    }
    assert len(signatures) == len(variants)
    tested_elsewhere = {
        "by",
        "summary_only",
        "metrics",
        "scenes",
        "map",
        "depth",
        "own_cameras",
        "max_time_diff",
        "time_offset",
        "times",
        "interpolate",
        "confidence_column",
        "columns",
        "reference_columns",
        "resize",
        "length_unit",
    }
    assert {field.name for field in dataclasses.fields(Settings)} == {*changes, *tested_elsewhere}


def test_a_benchmark_fills_only_what_was_left_unset():
    assert Settings(benchmark="7scenes").pose_thresholds == ((0.05, 5), (0.02, 2))
    given = Settings(benchmark="7scenes", pose_thresholds=list(Settings().pose_thresholds))
    assert given.pose_thresholds == ((0.25, 2), (0.5, 5), (5, 10))
    assert dataclasses.replace(Settings(), benchmark="7scenes").depth_range == (0.3, 10)


@pytest.mark.parametrize("text", ["5cm/5deg", "50 mm / 5°", "0.05m/5", "0.05/5", "5CM/5DEG"])
def test_pose_thresholds_take_units(text):
    assert Settings(pose_thresholds=[text]).pose_thresholds == ((0.05, 5),)


@pytest.mark.parametrize(
    "field",
    [
        {"thresholds": "15"}, {"thresholds": 15}, {"thresholds": None}, {"pose_thresholds": [1, 2]},
        {"pose_thresholds": ["5ft/5"]}, {"seed": 1.5}, {"confidence": "0.9"}, {"resamples": None},
        {"convention": 3}, {"depth_range": (3, 1)}, {"camera": 7}, {"benchmark": "8scenes"},
        {"pair_thresholds": [0.5]}, {"points": ["depth"]}, {"scenes": "chess"},
        {"only_submitted": "no"}, {"by_depth": 1}, {"own_cameras": None}, {"seed": True},
        {"seed": np.True_}, {"thresholds": [True]}, {"time_offset": False}, {"map": b"model"},
        {"convention": False}, {"scenes": [b"chess"]}, {"pairs": True},
        {"summary_only": True, "only_submitted": True},
    ],
)  # fmt: skip
def test_a_bad_value_is_an_input_error_that_names_its_option(field):
    with pytest.raises(InputError, match="--" + next(iter(field)).replace("_", "-")):
        Settings(**field)


def test_numpy_scalars_become_plain_values():
    given = Settings(seed=np.int64(3), by_depth=np.True_, thresholds=np.array([5], np.float32))
    plain = Settings(seed=3, by_depth=True, thresholds=[5])
    assert json.dumps(dataclasses.asdict(given)) == json.dumps(dataclasses.asdict(plain))


def test_giving_the_usual_pair_thresholds_asks_for_pairs():
    usual = (3, 5, 30)
    others = {"thresholds": [5], "pose_thresholds": [(1, 1)], "points": "depth", "depth_range": ()}
    assert Settings().pairs is None
    assert Settings(pair_thresholds=usual) == Settings(pairs="vggt")
    assert Settings(pair_thresholds=usual, **others).pairs == "vggt"
    assert dataclasses.replace(Settings(), pair_thresholds=usual) == Settings(pairs="vggt")
    assert dataclasses.replace(Settings(pairs="colmap"), pairs=None) == Settings()


def test_another_benchmark_replaces_what_the_first_filled():
    first = Settings(benchmark="7scenes")
    assert dataclasses.replace(first, benchmark="aachen") == Settings(benchmark="aachen")
    assert dataclasses.replace(first, benchmark=None) == Settings()


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--benchmark 7scenes",
        "--pair-thresholds 3,5,30",
        "--pairs colmap --align sim3",
        "--benchmark 12scenes --depth room/depth --depth-range 0.3,inf",
    ],
)
def test_exported_settings_give_the_same_result(options, sample):
    inputs = ("room/reference.txt", "room/rough.txt")
    done = posebench(f"eval {' '.join(inputs)} --no-intervals --json out.json {options}")
    assert (sample / "out.json").exists(), done.stderr
    exported = json.loads((sample / "out.json").read_text())
    result = evaluate(*inputs, settings=Settings(**exported["settings"]))
    assert result.signature == exported["signature"]
    assert list(result.summary["metric"]) == [row["metric"] for row in exported["summary"]]


def test_the_defaults_that_an_earlier_version_exported_ask_for_no_pairs():
    exported = {
        "thresholds": [10.0, 20.0, 50.0, 100.0], "points": "observed", "depth_range": [],
        "pose_thresholds": [[0.25, 2.0], [0.5, 5.0], [5.0, 10.0]], "pairs": None,
        "pair_thresholds": [3.0, 5.0, 30.0],
    }  # fmt: skip
    assert Settings(**exported) == Settings()
    assert Settings(**exported | {"pair_thresholds": [7.0]}).pairs == "vggt"
