"""7-Scenes' two cameras, on a simulated room."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy.spatial.transform import Rotation

from posebench_cli import Settings, evaluate
from posebench_cli.geometry.cameras import Camera
from posebench_cli.points.sources import view_of
from posebench_cli.points.supply import Sensor
from sample_data import simulation
from sample_data.simulation import pycolmap
from tests.points.scenes import ours, plain_distances_px, supply_of

NAME, POSE = next(iter(simulation.walk_round_the_table(1).items()))
MAP = "seq-01/frame-000000.depth.png"
TURN = Rotation.from_quat([0.00408064, -0.00394659, -0.00135438, 0.99998297])
COLOUR_FROM_DEPTH = pycolmap.Rigid3d(
    pycolmap.Rotation3d(TURN.as_quat()), [-0.02555894, 0.0001011, 0.00203183]
)
SENSOR_POSE = COLOUR_FROM_DEPTH.inverse() * POSE
ERRORS = ["max_reproj_px", "mean_reproj_px"]


def pinhole(focal_px):
    return pycolmap.Camera(
        model="SIMPLE_PINHOLE", width=640, height=480, params=[focal_px, 320, 240]
    )


@pytest.fixture(scope="module")
def raw():
    return simulation.render_room(pinhole(585), SENSOR_POSE, 640, 480)


@pytest.fixture(scope="module")
def rendered():
    return simulation.render_room(pinhole(525), POSE, 640, 480)


def save(path, depths):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.round(1000 * depths).astype(np.uint16)).save(path, compress_level=0)


def check(folder, reference, truth, xyz, remark, **options):
    estimate = simulation.disturbed(truth, np.random.default_rng(0), 0.1, 0.05)
    (folder / "estimate.txt").write_text(simulation.pose_list({NAME: estimate}))
    settings = Settings(points="depth", no_intervals=True, **options)
    result = evaluate(reference, folder / "estimate.txt", settings=settings)
    plain = plain_distances_px(xyz, pinhole(525), truth, estimate)
    assert_allclose(result.images.loc[0, ERRORS].tolist(), [plain.max(), plain.mean()], rtol=5e-4)
    assert remark in " ".join(result.first.remarks)


def colour_list(folder):
    (folder / "reference.txt").write_text(simulation.pose_list({NAME: POSE}))
    return folder / "reference.txt"


@pytest.mark.parametrize(
    ("benchmark", "truth", "owner"),
    [("7scenes", SENSOR_POSE, "the sensor's"), ("7scenes-calibrated", POSE, "the colour camera's")],
)
def test_a_download_gives_the_points_that_its_sensor_saw(benchmark, truth, owner, raw, tmp_path):
    save(tmp_path / "room" / MAP, raw[0])
    matrix = np.vstack([SENSOR_POSE.inverse().matrix(), [0, 0, 0, 1]])
    np.savetxt(tmp_path / "room/seq-01/frame-000000.pose.txt", matrix)
    (tmp_path / "room/TestSplit.txt").write_text("sequence1\n")
    check(tmp_path, tmp_path / "room", truth, raw[1], f"poses as {owner}", benchmark=benchmark)


def test_a_link_to_the_download_is_followed_and_known(raw, tmp_path):
    save(tmp_path / "download" / MAP, raw[0])
    (tmp_path / "depth").mkdir()
    (tmp_path / "depth/frame-000000.depth.png").symlink_to(tmp_path / "download" / MAP)
    options = {"benchmark": "7scenes", "depth": tmp_path / "depth"}
    check(tmp_path, colour_list(tmp_path), POSE, raw[1], "the depth sensor's own", **options)


def test_a_copy_is_known_by_the_kinects_blind_margin(raw, tmp_path):
    seen = np.broadcast_to(np.arange(640) < 632, (480, 640))
    save(tmp_path / "frame-000000.depth.png", raw[0] * seen)
    options = {"benchmark": "7scenes", "depth": tmp_path}
    check(tmp_path, colour_list(tmp_path), POSE, raw[1][seen.ravel()], "sensor's own", **options)


@pytest.mark.parametrize(
    ("file", "border"),
    [
        (f"depth/{MAP}", 20),
        (f"rendered/{MAP}", 0),
        ("depth/seq-01/frame-000000.rendered.depth.png", 0),
        ("depth/frame-000000.depth.png", 0),
    ],
)
def test_registered_and_rendered_maps_are_not_moved_again(file, border, rendered, tmp_path):
    seen = np.pad(np.ones((480 - 2 * border, 640 - 2 * border), bool), border)
    save(tmp_path / file, rendered[0] * seen)
    options = {"benchmark": "7scenes", "depth": tmp_path / file.partition("/")[0]}
    xyz = rendered[1][seen.ravel()]
    check(tmp_path, colour_list(tmp_path), POSE, xyz, "1 map taken as registered", **options)


def test_other_benchmarks_have_no_such_sensor(rendered, tmp_path):
    save(tmp_path / MAP, rendered[0])
    options = {"benchmark": "12scenes", "camera": "SIMPLE_PINHOLE 640 480 525 320 240"}
    check(tmp_path, colour_list(tmp_path), POSE, rendered[1], "depth", depth=tmp_path, **options)


@pytest.mark.parametrize("params", [[540, 310, 250, 0], [540, 310, 250, 0.05]])
def test_own_cameras_and_drawings_use_the_same_points(params, raw, rng, tmp_path):
    save(tmp_path / MAP, raw[0])
    sensor = Sensor(
        camera=Camera("SIMPLE_PINHOLE", 640, 480, (585, 320, 240)),
        colour_from_depth=tuple(simulation.pose_numbers(COLOUR_FROM_DEPTH)),
        is_posed=False,
    )
    supply = supply_of({NAME: POSE}, pinhole(525), depth_folder=tmp_path, sensor=sensor)
    view = view_of(supply, 0, "depth")
    own = pycolmap.Camera(model="SIMPLE_RADIAL", width=640, height=480, params=params)
    estimate = simulation.disturbed(POSE, rng, 0.5, 0.02)
    plain = plain_distances_px(raw[1], pinhole(525), POSE, estimate, own)
    assert_allclose(view.errors_px(estimate.matrix(), ours(own)), [plain.max(), plain.mean()], 5e-4)
    drawing = view.drawing(estimate.matrix(), ours(own))
    assert np.nanmax(drawing.heat) == pytest.approx(plain.max(), rel=0.01)
    assert view.median_depth == pytest.approx(np.median((POSE * raw[1])[:, 2]), rel=1e-3)
    past_the_wall = POSE.matrix() - np.outer([0, 0, 3], [0, 0, 0, 1])
    assert view.errors_px(past_the_wall, ours(own)) == (np.inf, np.inf)


@pytest.mark.parametrize("benchmark", ["7scenes", "7scenes-calibrated"])
def test_real_downloaded_maps_give_the_registered_errors(benchmark, real):
    kitchen = real / "kitchen"
    settings = Settings(benchmark=benchmark, depth=kitchen / "depth", no_intervals=True)
    result = evaluate(kitchen / "reference.txt", kitchen / "submission.txt", settings=settings)
    expected = pd.read_csv(kitchen / "expected_registered.csv").set_index("name")
    found = result.images.set_index("name").loc[expected.index, ERRORS]
    assert_allclose(found, expected, rtol=0.003)
