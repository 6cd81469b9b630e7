"""The presets, against what was published. Tests without `real` use simulated poses."""

import re

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from posebench_cli import Settings, evaluate
from tests.formats.pose_folders.test_pose_files import put, seven_scenes
from tests.support import codes, posebench

# From NeRFMatch's Table 2 and STDLoc's Table 3: medians in cm/deg, then recall at 5 cm and 2 cm.
PUBLISHED = {
    "dsac_rgb": ("0.5/0.2 0.8/0.3 0.5/0.3 1.2/0.3 1.2/0.3 0.7/0.2 2.7/0.8", [97.8, 80.7]),
    "hloc": ("0.8/0.1 0.9/0.2 0.6/0.3 1.2/0.2 1.4/0.2 1.1/0.1 2.9/0.8", [95.7, 84.5]),
    "r2d2_rgb": ("0.4/0.1 0.5/0.2 0.4/0.2 0.7/0.2 0.6/0.1 0.4/0.1 2.4/0.7", [95.7]),
}


def test_the_published_seven_scenes_table_comes_out_cell_for_cell(real, monkeypatch):
    monkeypatch.chdir(real / "7scenes")
    methods = " ".join(f"{method}=estimates/{{scene}}_{method}.txt" for method in PUBLISHED)
    done = posebench(f"compare reference/{{scene}}_test.txt {methods} --benchmark 7scenes --wide")
    head, *rows = (
        re.split(" {2,}", re.sub("[*~]", "", line)) for line in done.stdout.splitlines()[:4]
    )
    assert (
        " ".join(head)
        == "Method Chess Fire Heads Office Pumpkin Kitchen Stairs Average 5 cm/5° 2 cm/2°"
    )
    for row, (method, (medians, recalls)) in zip(rows, PUBLISHED.items(), strict=True):
        found, published = (
            np.array([cell.split("/") for cell in cells], float)
            for cells in (row[1:8], medians.split())
        )
        assert (row[0], found[:, 0].tolist()) == (method, published[:, 0].tolist())
        assert found[:, 1] == pytest.approx(
            published[:, 1], abs=0.0501
        )  # The papers print one decimal.
        assert list(map(float, row[9:]))[: len(recalls)] == recalls
    assert done.stderr == ""


@pytest.mark.parametrize("lost", [0, 1])
def test_only_the_download_is_calibrated_whatever_a_method_lost(lost, rng, tmp_path):
    colour_from_depth = np.eye(4)
    xyzw = [0.00408064, -0.00394659, -0.00135438, 0.99998297]
    colour_from_depth[:3, :3] = Rotation.from_quat(xyzw).as_matrix()
    colour_from_depth[:3, 3] = [-0.02555894, 0.0001011, 0.00203183]
    for name, pose in seven_scenes(rng, tmp_path / "chess").items():
        colour_from_world = colour_from_depth @ np.vstack([pose.matrix(), [0, 0, 0, 1]])
        path = tmp_path / "ours" / name.replace("color.png", "pose.txt")
        np.savetxt(put(path), np.linalg.inv(colour_from_world))
    if lost:
        put(tmp_path / "ours/seq-01/frame-000000.pose.txt", "-inf -inf -inf -inf\n" * 4)
    for preset, metres, degrees in [("7scenes-calibrated", 0, 0), ("7scenes", 0.02564, 0.669)]:
        result = evaluate(
            tmp_path / "chess", tmp_path / "ours", settings=Settings(benchmark=preset)
        )
        assert result.counts["invalid"] == lost
        assert result.images["position_error"][lost:].tolist() == pytest.approx(
            [metres] * (6 - lost), abs=1e-6
        )
        assert result.images["rotation_error_deg"].median() == pytest.approx(degrees, abs=1e-3)


@pytest.mark.parametrize(
    ("preset", "camera"),
    [
        ("7scenes", "PINHOLE 640 480 525 525 320 240"),
        ("7scenes-calibrated", "PINHOLE 640 480 525 525 320 240"),
        ("12scenes", "PINHOLE 1296 968 1155.915 1155.915 648 484"),
    ],
)
def test_a_presets_camera_is_the_published_one(preset, camera):
    truth, estimate = {"a.png": [1, 0, 0, 0, 0, 0, 0]}, {"a.png": [1, 0, 0, 0, 0.01, 0, 0]}
    own, published = (
        evaluate(truth, estimate, settings=Settings(benchmark=preset, points="virtual", camera=c))
        for c in (None, camera)
    )
    assert 0 < published.images["mean_reproj_px"].item() < np.inf
    assert own.images["mean_reproj_px"].item() == pytest.approx(
        published.images["mean_reproj_px"].item(), rel=1e-7
    )


def test_the_download_is_moved_to_the_colour_camera(real):
    folder, published = (
        real / "7scenes/download/stairs",
        real / "7scenes/download/stairs_calibrated.txt",
    )
    moved, raw = (
        evaluate(folder, published, settings=Settings(benchmark=b))
        for b in ("7scenes-calibrated", "7scenes")
    )
    assert moved.counts == {"queries": 6, "missing": 0, "invalid": 0, "extra": 0}
    assert moved.images["position_error"].max() < 2e-4
    assert moved.images["rotation_error_deg"].max() < 2e-3
    assert (codes(moved.warnings), codes(raw.warnings)) == ([], ["constant_offset"])
    assert raw.warnings[0].message.endswith("goes away with --benchmark 7scenes-calibrated")
    assert raw.images["position_error"].median() == pytest.approx(0.026, abs=5e-4)
    assert raw.images["rotation_error_deg"].median() == pytest.approx(0.67, abs=5e-3)


@pytest.mark.parametrize(
    ("reference", "words"), [("ShopFacade", ""), ("ShopFacade_test.csv", "centre")]
)
def test_aces_own_errors_on_cambridge(reference, words, real):
    path = real / "cambridge/ShopFacade_ace.txt"
    result = evaluate(
        real / "cambridge" / reference,
        path,
        settings=Settings(benchmark="cambridge", reference_convention=words),
    )
    own = np.array([line.split()[8:10] for line in sorted(path.read_text().splitlines())], float)
    assert result.images["rotation_error_deg"].tolist() == pytest.approx(own[:, 0], abs=2e-3)
    assert result.images["position_error"].tolist() == pytest.approx(own[:, 1], abs=1e-4)
    assert result.ranking.name == "median_position_error"


def test_the_camera_has_the_focal_length_of_the_reference(real):
    settings = Settings(benchmark="7scenes", points="virtual")
    result = evaluate(
        real / "kitchen/reference.txt", real / "kitchen/submission.txt", settings=settings
    )
    expected = np.genfromtxt(real / "kitchen/expected.csv", delimiter=",", names=True)
    column = next(name for name in expected.dtype.names if "virtual" in name)
    assert result.images["mean_reproj_px"].tolist() == pytest.approx(expected[column], abs=1e-5)
    assert "|benchmark:7scenes|" in result.signature
