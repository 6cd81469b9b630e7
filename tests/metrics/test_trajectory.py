import numpy as np
import pytest
from scipy import stats
from scipy.spatial.transform import Rotation

from posebench_cli import Settings, compare, evaluate
from tests.support import summary_row

RELATIVE = ["ate_rmse", "rpe_rmse", "rpe_rotation_rmse_deg"]


def drive(steps):
    """(n, 4, 4) world_from_cam, from each step's turn and move."""
    poses = [np.eye(4)]
    for step in steps:
        motion = np.eye(4)
        motion[:3, :3], motion[:3, 3] = Rotation.from_rotvec(step[:3]).as_matrix(), step[3:]
        poses.append(poses[-1] @ motion)
    return np.array(poses)


def kitti(path, poses):
    np.savetxt(path, poses[:, :3].reshape(-1, 12))
    return path


def relative_error(truth, estimate, i, j):
    error = np.linalg.solve(
        np.linalg.solve(truth[i], truth[j]), np.linalg.solve(estimate[i], estimate[j])
    )
    return np.linalg.norm(error[:3, 3]), np.degrees(Rotation.from_matrix(error[:3, :3]).magnitude())


@pytest.fixture
def steps(rng):
    return rng.normal([0, 0.01, 0, 0, 0, 2], [0.01, 0.02, 0.01, 0.1, 0.1, 0.5], (230, 6))


@pytest.mark.parametrize("delta", [1, 7])
def test_against_a_plain_loop(delta, steps, rng, tmp_path):
    truth, estimate = drive(steps), drive(steps + rng.normal(0, 0.002, steps.shape))
    result = evaluate(
        kitti(tmp_path / "a", truth),
        kitti(tmp_path / "b", estimate),
        settings=Settings(delta=delta),
    )
    ate = np.sqrt(np.mean(np.sum((truth - estimate)[:, :3, 3] ** 2, axis=1)))
    errors = [
        relative_error(truth, estimate, i, i + delta) for i in range(0, len(truth) - delta, delta)
    ]
    expected = [ate, *np.sqrt(np.mean(np.square(errors), axis=0))]
    assert [result.value(name) for name in RELATIVE] == pytest.approx(expected)

    travelled, drifts = np.cumsum(np.r_[0, np.linalg.norm(steps[:, 3:], axis=1)]), []
    for i in range(0, len(truth), 10):
        for length in range(100, 801, 100):
            for j in np.flatnonzero(travelled > travelled[i] + length)[:1]:
                drifts.append(100 * np.array(relative_error(truth, estimate, i, j)) / length)
    found = [result.value("drift_percent"), result.value("drift_deg_per_100m")]
    assert found == pytest.approx(np.mean(drifts, axis=0))


def test_the_fit_is_plain_least_squares_and_its_scale_serves_the_rpe(steps, tmp_path):
    truth, halved = drive(steps), drive(steps * [1, 1, 1, 0.5, 0.5, 0.5])
    reference = kitti(tmp_path / "a", truth)
    result = evaluate(
        reference, kitti(tmp_path / "b", truth[50] @ halved), settings=Settings(align="sim3")
    )
    assert [result.value(name) for name in RELATIVE] == pytest.approx([0, 0, 0], abs=1e-6)

    stray = truth.copy()
    stray[:10, :3, 3] += 300
    centred = [poses[:, :3, 3] - poses[:, :3, 3].mean(axis=0) for poses in (truth, stray)]
    result = evaluate(reference, kitti(tmp_path / "c", stray), settings=Settings(align="rigid"))
    assert result.value("ate_rmse") == pytest.approx(
        Rotation.align_vectors(*centred)[1] / len(truth) ** 0.5
    )
    # The same plain fit serves every metric, so the strays move the median too.
    turn = Rotation.align_vectors(*centred)[0]
    distances = np.linalg.norm(centred[0] - turn.apply(centred[1]), axis=1)
    assert result.value("median_position_error") == pytest.approx(np.median(distances))


def test_the_ate_has_an_interval_and_a_test_only_over_runs(steps, rng, tmp_path):
    reference = kitti(tmp_path / "a", drive(steps))
    methods = {
        label: [
            kitti(tmp_path / f"{label}{run}", drive(steps + rng.normal(0, noise, steps.shape)))
            for run in range(4)
        ]
        for label, noise in {"good": 0.001, "bad": 0.003}.items()
    }
    alone = {label: [evaluate(reference, run) for run in runs] for label, runs in methods.items()}
    good, bad = ([result.value("ate_rmse") for result in results] for results in alone.values())
    assert np.isnan(summary_row(alone["good"][0], "ate_rmse")["low"])
    assert any("ate_rmse has no interval" in note for note in alone["good"][0].notes)
    result = compare(reference, methods)
    row = summary_row(result.evaluations["good"], "ate_rmse")
    assert (result.rank_by, row["value"]) == ("ate_rmse", pytest.approx(np.mean(good)))
    assert row["low"] < row["value"] < row["high"]
    p_value = result.pairs.query("metric == 'ate_rmse'")["p_value"].item()
    assert p_value == pytest.approx(stats.ttest_ind(good, bad, equal_var=False).pvalue, abs=0.05)


def test_other_inputs_get_them_on_request_and_folders_are_separate_sequences():
    truth = {f"{folder}/{i}.jpg": [0, 0, 0, 1, i, 0, 0] for folder in "ab" for i in range(5)}
    apart = {name: [*row[:5], 2.0 * ("b" in name), 0] for name, row in truth.items()}
    assert "ate_rmse" not in set(evaluate(truth, apart).summary["metric"])
    result = evaluate(truth, apart, settings=Settings(metrics=["ate_rmse"]))
    assert [result.value(name) for name in RELATIVE] == pytest.approx([2**0.5, 0, 0])


@pytest.mark.parametrize(
    ("reference", "estimate", "matched", "figures"),
    [
        (
            "freiburg1_xyz-groundtruth.txt",
            "freiburg1_xyz-rgbdslam.txt",
            785,
            [0.013470089, 0.005764371, 0.353613161],
        ),
        ("V102_groundtruth.csv", "V102.txt", 798, [0.091727115, 0.015076710, 0.357615595]),
    ],
)
def test_evos_figures(reference, estimate, matched, figures, real):
    folder = real / "trajectories"
    result = evaluate(folder / reference, folder / estimate, settings=Settings(align="rigid"))
    assert result.counts["queries"] == matched
    assert {warning.code for warning in result.warnings} <= {"layout", "outliers"}
    assert [round(result.value(name), 9) for name in RELATIVE] == figures


def test_kittis_figures(real):
    folder = real / "trajectories"
    result = evaluate(
        folder / "kitti_09_groundtruth.txt",
        folder / "kitti_09.txt",
        settings=Settings(align="rigid"),
    )
    names = ("ate_rmse", "drift_percent", "drift_deg_per_100m")
    assert [round(result.value(name), 3) for name in names] == [10.880, 2.607, 0.288]
