"""Small scenes and shortcuts that many tests share."""

import json
import shlex
import sys
from pathlib import Path

import numpy as np
from click.testing import CliRunner
from scipy.spatial.transform import Rotation

from posebench_cli.cli.main import cli
from sample_data import simulation
from sample_data.simulation import pycolmap

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "sample_data"
PROGRAM = [sys.executable, "-m", "posebench_cli"]
CAMERA_MODELS = [name for name in pycolmap.CameraModelId.__members__ if name != "INVALID"]
ERRORS = ["max_reproj_px", "position_error", "rotation_error_deg"]
IDENTITY = [1, 0, 0, 0, 0, 0, 0]


def posebench(command, stdin=None):
    return CliRunner().invoke(cli, shlex.split(command), input=stdin, catch_exceptions=False)


def document(command):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(posebench(f"{command} --json -").stdout, parse_constant=refuse)


def camera(model="PINHOLE", params=None):
    """1000 x 800, f = 500, and a little of every kind of distortion that the model has."""
    made = pycolmap.Camera.create_from_model_name(1, model, 500, 1000, 800)
    if params is None:
        params = made.params.copy()
        if model != "EQUIRECTANGULAR":
            params[list(made.extra_params_idxs())] += 0.01
    made.params = params
    return made


def small_model(rng, lens=None, images=4, points=40, noise=0.5):
    """Every image sees every point. Returns the model and its poses by name."""
    poses = {
        f"seq/{index}.jpg": simulation.looking_at(rng.normal([0, 0, -8], 1), rng.normal(0, 0.2, 3))
        for index in range(images)
    }
    xyz, seen = rng.uniform(-2, 2, (points, 3)), np.ones((images, points), dtype=bool)
    cameras = [lens or camera()] * images
    return simulation.build_model(
        poses, cameras, xyz, seen, lambda shape: rng.normal(0, noise, shape)
    ), poses


def saved(model, folder, text=False, rigs=True):
    folder.mkdir(parents=True, exist_ok=True)
    (model.write_text if text else model.write_binary)(folder)
    for path in () if rigs else (*folder.glob("rigs.*"), *folder.glob("frames.*")):
        path.unlink()
    return folder


def one_view(folder, camera_line, points, observed=True):
    """A text model of the image `a.jpg` at the origin."""
    folder.mkdir(exist_ok=True)
    keypoints = " ".join(f"0 0 {index}" for index in range(len(points)) if observed)
    (folder / "cameras.txt").write_text(f"1 {camera_line}\n")
    (folder / "images.txt").write_text(f"1 1 0 0 0 0 0 0 1 a.jpg\n{keypoints}\n")
    lines = (f"{i} {x} {y} {z} 0 0 0 0 1 {i}\n" for i, (x, y, z) in enumerate(points))
    (folder / "points3D.txt").write_text("".join(lines))
    return folder


def turned(axis, degrees):
    """The seven numbers of a camera at the origin."""
    return [*np.roll(Rotation.from_euler(axis, degrees, degrees=True).as_quat(), 1), 0, 0, 0]


def random_poses(rng, count, name="seq/{:05}.png"):
    return {
        name.format(index): simulation.rigid(
            Rotation.from_quat(rng.normal(size=4)), rng.normal(2, 3, 3)
        )
        for index in range(count)
    }


def disturbed(poses, rng, degrees=0.3, distance=0.02):
    return {
        name: simulation.disturbed(pose, rng, degrees, distance) for name, pose in poses.items()
    }


def in_another_frame(poses, scale=2.5):
    """The poses, and the similarity that moved them."""
    new_from_old = pycolmap.Sim3d(
        scale, pycolmap.Rotation3d(np.array([0.4, -1.2, 0.7])), [5, -3, 2]
    )
    return {
        name: new_from_old.transform_camera_world(pose) for name, pose in poses.items()
    }, new_from_old


def codes(findings):
    return [finding.code for finding in findings]


def shifted(distances):
    """Cameras in a row, each this far off along x. Without a turn they would be mere positions."""
    return {f"{i}/{i}.jpg": [0, 0, 0, 1, distance, i, 0] for i, distance in enumerate(distances)}


def summary_row(result, metric, group="all"):
    (row,) = result.summary.query("metric == @metric and group == @group").to_dict("records")
    return row
