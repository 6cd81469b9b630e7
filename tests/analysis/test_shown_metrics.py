import pytest

from posebench_cli import Settings, evaluate
from posebench_cli.analysis import shown_metrics
from tests.support import SAMPLE

DRIVE = (SAMPLE / "drive/truth.txt", SAMPLE / "drive/run1.txt")
MODEL = (SAMPLE / "ref", SAMPLE / "own_frame.txt")


def shown(inputs, **settings):
    result = evaluate(*inputs, settings=Settings(no_intervals=True, **settings))
    names = [metric.name for metric in shown_metrics.shown(result)]
    assert names[0] == result.rank_by
    assert {m.name for m in result.metrics} == set(result.summary["metric"])
    return names


def test_a_localiser_shows_everything_once():
    assert shown(MODEL) == [
        *("auc@100", "reproj@10", "reproj@20", "reproj@50", "reproj@100"),
        *("pose@0.25/2", "pose@0.5/5", "pose@5/10"),
        *("median_reproj_px", "median_position_error", "median_rotation_error_deg"),
    ]


def test_a_trajectory_shows_its_own_metrics():
    assert {name.partition("_")[0] for name in shown(DRIVE)} == {"ate", "rpe", "drift", "coverage"}


def test_pairs_without_a_fit_show_no_absolute_error():
    kinds = {name.partition("@")[0] for name in shown(MODEL, pairs="vggt")}
    assert kinds == {"pair_auc", "rra", "rta", "coverage", "registered"}
    assert "ate_rmse" not in shown(DRIVE, pairs="vggt")


@pytest.mark.parametrize(
    ("inputs", "settings", "name"),
    [
        (DRIVE, {"pose_thresholds": [(1, 5)]}, "pose@1/5"),
        (DRIVE, {"metrics": ["median_position_error"]}, "median_position_error"),
        (DRIVE, {"benchmark": "7scenes"}, "pose@0.02/2"),
        (MODEL, {"pairs": "vggt", "align": "sim3"}, "pose@5/10"),
        (MODEL, {"pairs": "vggt", "thresholds": [5]}, "reproj@5"),
    ],
)
def test_what_is_asked_for_is_shown(inputs, settings, name):
    assert name in shown(inputs, **settings)
