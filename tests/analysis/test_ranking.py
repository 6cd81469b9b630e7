"""Which metric ranks by default, and who may lead."""

import numpy as np
import pytest

from posebench_cli import Settings, compare
from posebench_cli.analysis import ranking
from tests.support import SAMPLE, shifted

BARE = Settings(no_intervals=True)
MODEL = SAMPLE / "ref"
POSES = SAMPLE / "precise.txt"
ROUGH = SAMPLE / "rough.txt"
DRIVE = SAMPLE / "drive"


def write_track(path, frames, offset_m=0.0, has_orientations=True):
    """A simulated camera that moves along x, at ten frames a second."""
    rows = [[1e9 + frame / 10, frame / 10, offset_m, 0, 0, 0, 0, 1] for frame in frames]
    np.savetxt(path, np.array(rows)[:, : 8 if has_orientations else 4], fmt="%.4f")
    return path


@pytest.mark.parametrize(
    ("reference", "submission", "settings", "expected"),
    [
        (MODEL, ROUGH, {"pairs": "vggt", "pair_thresholds": [5, 20]}, "pair_auc@20"),
        (MODEL, ROUGH, {"thresholds": [5, 40]}, "auc@40"),
        (MODEL, ROUGH, {"thresholds": [5, 40], "summary_only": True}, "reproj@5"),
        (DRIVE / "truth.txt", DRIVE / "run1.txt", {}, "ate_rmse"),
        (DRIVE / "truth.txt", DRIVE / "run1.txt", {"summary_only": True}, "pose@0.25/2"),
        (POSES, ROUGH, {"pose_thresholds": [(1, 3), (2, 6)]}, "pose@1/3"),
        (POSES, ROUGH, {"metrics": ["ate_rmse", "pair_auc@30"]}, "pose@0.25/2"),
        (MODEL, ROUGH, {"benchmark": "cambridge"}, "median_position_error"),
    ],
)
def test_the_default(reference, submission, settings, expected):
    result = compare(reference, [submission], settings=Settings(no_intervals=True, **settings))
    assert result.rank_by == expected


def test_a_secret_reference_of_positions_ranks_by_the_first_position_threshold(tmp_path):
    reference = write_track(tmp_path / "truth.txt", range(50), has_orientations=False)
    run = write_track(tmp_path / "run.txt", range(50))
    result = compare(reference, [run], settings=Settings(summary_only=True))
    assert result.rank_by == "position@0.25"


def test_the_wanted_metric_orders_the_methods_whichever_way_is_better():
    truth = shifted([0] * 10)
    methods = {"steady": shifted([0.2] * 10), "sharp": shifted([0.01] * 7 + [9] * 3)}
    by_accuracy = compare(truth, methods, settings=BARE)
    by_error = compare(truth, methods, settings=BARE, rank_by="median_position_error")
    assert by_accuracy.ranked == ["steady", "sharp"]
    assert by_error.ranked == ["sharp", "steady"]
    assert ranking.criterion(by_error).name == "pose@0.25/2"


@pytest.mark.parametrize(("frames", "leader"), [(70, "whole"), (80, "part")])
def test_under_three_quarters_of_the_fullest_coverage_cannot_lead(frames, leader, tmp_path):
    reference = write_track(tmp_path / "truth.txt", range(100))
    part = write_track(tmp_path / "part.txt", range(frames), offset_m=0.01)
    whole = write_track(tmp_path / "whole.txt", range(100), offset_m=0.1)
    assert compare(reference, [part, whole], settings=BARE).ranked[0] == leader
