"""The summary follows from the rows of its CSV and its counts, under one alignment."""

import io
import itertools

import numpy as np
import pandas as pd
import pytest

from posebench_cli import Settings, evaluate
from posebench_cli.output import exports
from tests import drives
from tests.laws import world


def _pose(rows, pixels, threshold):
    if threshold.startswith("sub"):
        limits = rows[f"{threshold}_position"], rows[f"{threshold}_rotation_deg"]
    else:
        limits = [pd.Series(float(part), rows.index) for part in threshold.split("/")]
    within = (rows["position_error"] < limits[0]) & (rows["rotation_error_deg"] < limits[1])
    return 100 * within[limits[0].notna()].mean()


def _floors_px(rows):
    """Only rows that are judged against the bundle floor have its column."""
    return rows["bundle_floor_px" if "bundle_floor_px" in rows else "floor_px"]


def _reproj(rows, pixels, threshold):
    limit = float(threshold.removesuffix("x"))
    scaled = pixels / _floors_px(rows) if threshold.endswith("x") else pixels
    return 100 * (scaled.dropna() < limit).mean()


def _auc(rows, pixels, threshold):
    return 100 * (1 - pixels / float(threshold)).clip(lower=0).mean()


def _average_precision(rows, is_right):
    sure = rows["confidence"]
    return 100 * sum(is_right[sure >= least].mean() for least in sure.dropna()) / len(rows)


def _pose_ap(rows, pixels, threshold):
    position, degrees = map(float, threshold.split("/"))
    is_right = (rows["position_error"] < position) & (rows["rotation_error_deg"] < degrees)
    return _average_precision(rows, is_right)


def _reproj_ap(rows, pixels, threshold):
    return _average_precision(rows[pixels.notna()], pixels.dropna() < float(threshold))


def _undecided(rows, pixels, threshold):
    margins = (pixels - float(threshold)).abs() / _floors_px(rows)
    return 100 * (margins.dropna() < 1).mean()


def _pose_outliers(rows, pixels, threshold):
    return _posed(rows, pixels, threshold) - _pose(rows, pixels, threshold)


def _dcre(rows, pixels, threshold):
    return 100 * (rows["dcre"] < float(threshold)).mean()


def _dcre_outliers(rows, pixels, threshold):
    return _posed(rows, pixels, threshold) - _dcre(rows, pixels, threshold)


def _median_of(column):
    return lambda rows, pixels, threshold: rows[column].median()


def _posed(rows, pixels, threshold):
    return 100 * np.isfinite(rows["position_error"]).mean()


def _distances(rows):
    distances = rows.get("ate_error", rows["position_error"])
    return distances[np.isfinite(distances)]


def _ate_of_rotation(rows, *_):
    angles = rows.get("ate_rotation_error_deg", rows["rotation_error_deg"])
    return np.sqrt((angles[np.isfinite(angles)] ** 2).mean())


ATES = {
    "ate_rmse": lambda rows, *_: np.sqrt((_distances(rows) ** 2).mean()),
    "ate_mean": lambda rows, *_: _distances(rows).mean(),
    "ate_max": lambda rows, *_: _distances(rows).max(),
    "ate_rotation_rmse_deg": _ate_of_rotation,
}
FORMULAS = ATES | {
    "reproj": _reproj,
    "auc": _auc,
    "pose_ap": _pose_ap,
    "reproj_ap": _reproj_ap,
    "median_reproj_px": lambda rows, pixels, threshold: pixels.median(),
    "pose": _pose,
    "median_position_error": _median_of("position_error"),
    "median_rotation_error_deg": _median_of("rotation_error_deg"),
    "undecided": _undecided,
    "median_focal_error": _median_of("focal_error"),
    "registered": _posed,
    "coverage": _posed,
    "dcre": _dcre,
    "pose_outliers": _pose_outliers,
    "dcre_outliers": _dcre_outliers,
}
"""By the part of a metric's name before the `@`."""
OF_PAIRS = ("pair_auc", "rra", "rta")
"""No row of an image holds a pair's error. Only pairs of images with poses can count, though."""
OF_STEPS = ("rpe_rmse", "rpe_rotation_rmse_deg", "drift_percent", "drift_deg_per_100m")
"""Nor does a row hold the error of a step."""
OF_GROUPS = {
    "blur<2": "by_blur < 2",
    "2<=blur<4": "2 <= by_blur < 4",
    "blur>=4": "by_blur >= 4",
    "no blur": "by_blur.isna()",
}


ALIGNED_CASES = zip(world.CASES, itertools.cycle([None, "sim3", "rigid"]))


@pytest.mark.parametrize(
    ("name", "align"), list(dict.fromkeys([*ALIGNED_CASES, ("floor", None), ("floor", "sim3")]))
)
def test_the_summary_follows_from_the_rows(name, align, rng, tmp_path):
    lost, invalid = np.split(rng.choice(world.NAMES, 3, replace=False), [2])
    poses = world.spoiled(world.estimates(rng), list(lost), "lost", rng)
    poses = world.spoiled(poses, list(invalid), "nan", rng)
    result = world.CASES[name].score(poses, tmp_path, align=align, resamples=20)
    text = "".join(exports.to_csv(result.images))
    rows = pd.read_csv(io.StringIO(text))
    statuses = rows["status"].value_counts()
    assert (len(rows), statuses["missing"], statuses["invalid"]) == (len(world.NAMES), 2, 1)
    assert [result.counts[key] for key in ("queries", "missing", "invalid")] == [len(rows), 2, 1]
    assert ("bundle_floor_px" in rows) == bool(result.settings.uncertainty and align)

    pixels = rows[f"{result.settings.pixel_error}_reproj_px"]
    posed = len(rows) - 3
    for group, metric, value in result.summary[["group", "metric", "value"]].to_numpy():
        kind, _, threshold = metric.partition("@")
        own = rows.query(OF_GROUPS[group]) if group in OF_GROUPS else rows
        if kind in OF_PAIRS:
            assert value <= 100 * posed * (posed - 1) / (len(rows) * (len(rows) - 1)) + 1e-9
        elif kind not in OF_STEPS:
            assert value == pytest.approx(FORMULAS[kind](own, pixels[own.index], threshold)), metric


@pytest.mark.parametrize("align", [None, "rigid", "sim3"])
@pytest.mark.parametrize("matching", drives.MATCHINGS)
def test_the_summary_of_a_trajectory_follows_from_the_rows(matching, align, rng, tmp_path):
    frames = np.r_[:90, 130:180]
    errors = rng.normal(0, 0.3, len(frames))
    errors[:8] = 9  # A robust fit would drop these.
    errors[20] = np.nan
    reference, run, queries = drives.matched(matching, tmp_path, frames, errors)
    settings = Settings(align=align, no_intervals=True)
    result = evaluate(reference, run, queries=queries, settings=settings)
    rows = pd.read_csv(io.StringIO("".join(exports.to_csv(result.images))))
    assert len(rows) == result.counts["queries"]
    for status in ("missing", "invalid"):
        assert (rows["status"] == status).sum() == result.counts[status]

    weights = rows.get("duration_percent", pd.Series(100 / len(rows), rows.index))
    within = (rows["position_error"] < 0.5) & (rows["rotation_error_deg"] < 5)
    expected = {name: formula(rows) for name, formula in ATES.items()} | {
        "median_position_error": rows["position_error"].median(),
        "pose@0.5/5": weights[within].sum(),
        "coverage": weights[np.isfinite(rows["position_error"])].sum(),
    }
    assert {name: result.value(name) for name in expected} == pytest.approx(expected)
