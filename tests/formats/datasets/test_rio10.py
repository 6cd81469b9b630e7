"""`--benchmark rio10` on simulated data, against a plain loop over the definitions."""

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from posebench_cli import Settings, evaluate, read_result
from posebench_cli.findings import InputError
from tests.laws.world import spelled, write
from tests.support import posebench

RIO10 = Settings(benchmark="rio10", no_intervals=True)
CAMERAS = {
    "seq01_02": (756.026, 756.832, 270.418, 492.889),
    "seq08_02": (757.958, 759.273, 263.450, 490.819),
}
SHRINK = 30
# From almost exact to facing the other way, where the points lie behind the estimate.
ERRORS_DEG = [0.3, 1, 2.5, 4, 7, 11, 20, 40, 85, 175]


def line(name, rotation, centre):
    return spelled(name, np.roll(rotation.as_quat(), 1), centre)


def plain_dcre(depths_mm, camera, truth, estimate):
    fx, fy, cx, cy = np.divide(camera, SHRINK)
    shares = []
    for (row, column), depth_mm in np.ndenumerate(depths_mm):
        if depth_mm:
            xyz = np.array([(column - cx) / fx, (row - cy) / fy, 1]) * depth_mm / 1000
            x, y, z = estimate[0].inv().apply(truth[0].apply(xyz) + truth[1] - estimate[1])
            moved_px = np.hypot(fx * x / z + cx - column, fy * y / z + cy - row)
            shares.append(min(moved_px / np.hypot(*depths_mm.shape), 1))
    return np.mean(shares)


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    """The folder, and each frame's position error, rotation error and DCRE."""
    rng = np.random.default_rng(10)
    folder = tmp_path_factory.mktemp("rio10")
    truths, estimates, errors = [], [], []
    for (sequence, camera), degrees in zip(
        CAMERAS.items(), (ERRORS_DEG, [*ERRORS_DEG[:4], None]), strict=True
    ):
        maps = folder / "data" / sequence[:5] / sequence
        maps.mkdir(parents=True)
        for frame, angle_deg in enumerate(degrees):
            name = f"{sequence}/frame-{frame:06}"
            truth = Rotation.from_rotvec(rng.normal(size=3)), rng.normal(size=3)
            truths.append(line(name, *truth))
            shape = 960 // SHRINK, 540 // SHRINK
            depths_mm = rng.integers(800, 4000, shape) * (rng.random(shape) < 0.4)
            image = Image.fromarray(depths_mm.astype(np.uint16))
            image.save(maps / f"frame-{frame:06}.rendered.depth.png")
            if angle_deg is None:
                errors.append([np.inf] * 3)
                continue
            shift = rng.normal(0, angle_deg / 100, 3)
            turn = Rotation.from_euler("y", angle_deg, degrees=True)
            estimate = truth[0] * turn, truth[1] + shift
            estimates.append(line(name, *estimate))
            dcre = plain_dcre(depths_mm, camera, truth, estimate)
            errors.append([np.linalg.norm(shift), angle_deg, dcre])
    write(folder / "data/GT_RIO10.txt", truths)
    write(folder / "data/intrinsics.txt", (spelled(*entry) for entry in CAMERAS.items()))
    write(folder / "ours.txt", estimates)
    return folder, np.array(errors)


@pytest.mark.parametrize("is_list", [False, True], ids=["folder", "list with the preset's cameras"])
def test_every_figure(simulated, is_list):
    folder, errors = simulated
    reference = folder / "data/GT_RIO10.txt" if is_list else folder / "data"
    settings = Settings(benchmark="rio10", depth=folder / "data" if is_list else None)
    result = evaluate(reference, folder / "ours.txt", settings=settings)
    found = result.images[["position_error", "rotation_error_deg", "dcre"]]
    np.testing.assert_allclose(found, errors, rtol=2e-5)
    metres, degrees, dcre = errors.T
    has_pose = np.isfinite(metres)
    counted = {
        "pose@0.05/5": (metres < 0.05) & (degrees < 5),
        "dcre@0.05": dcre < 0.05,
        "dcre@0.15": dcre < 0.15,
        "coverage": has_pose,
        "pose_outliers@0.5/25": has_pose & ((metres >= 0.5) | (degrees >= 25)),
        "dcre_outliers@0.5": has_pose & (dcre >= 0.5),
    }
    for name, flags in counted.items():
        assert 0 < flags.mean() < 1
        assert result.value(name) == pytest.approx(100 * flags.mean()), name
    assert result.rank_by == "dcre@0.05"
    assert list(result.titles) == (["all"] if is_list else [*CAMERAS, "all"])


def test_without_depth_maps_the_poses_are_scored(simulated):
    folder, _ = simulated
    result = evaluate(folder / "data/GT_RIO10.txt", folder / "ours.txt", settings=RIO10)
    assert result.rank_by == "pose@0.05/5"
    assert "--depth" in result.notes[0]


def test_a_stored_result_has_the_failures_and_the_wide_table(simulated, tmp_path):
    folder, errors = simulated
    stored = tmp_path / "result.json"
    done = posebench(
        f"eval {folder}/data {folder}/ours.txt --benchmark rio10 --wide --json {stored}"
    )
    assert "0.05 DCRE" in done.stdout
    assert "seq08_02" not in done.stdout
    np.testing.assert_allclose(read_result(stored).images["dcre"], errors[:, 2], rtol=2e-5)


def test_a_cut_camera_is_refused(simulated, tmp_path):
    folder, _ = simulated
    write(tmp_path / "GT_RIO10.txt", (folder / "data/GT_RIO10.txt").read_text().splitlines())
    write(tmp_path / "intrinsics.txt", ["seq01_02 756 756 270"])
    with pytest.raises(InputError, match=r"intrinsics\.txt, line 1"):
        evaluate(tmp_path, folder / "ours.txt", settings=RIO10)


def test_the_verdict_cites_the_dcre(simulated):
    folder, _ = simulated
    result = evaluate(folder / "data", folder / "ours.txt", settings=RIO10)
    assert "Over all 15 queries, dcre@0.05 is" in repr(result)


def test_groups_that_are_asked_for_are_the_wide_tables_columns(simulated, tmp_path):
    folder, _ = simulated
    table = write(tmp_path / "stats.txt", ["frame\tlight", "seq01_02/frame-000001\tdim"])
    command = f"eval {folder}/data {folder}/ours.txt --benchmark rio10 --wide --by {table}:light"
    assert "dim" in posebench(command).stdout.splitlines()[0]
