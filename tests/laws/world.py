"""The simulated room of the sample data, and a case for each source, family and preset."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from posebench_cli import Settings, evaluate
from posebench_cli.benchmarks import BENCHMARKS
from posebench_cli.metrics.families import FAMILIES
from posebench_cli.points.sources import SOURCES
from sample_data import simulation
from sample_data.simulation import pycolmap
from tests import support

CAMERA = "SIMPLE_PINHOLE 640 480 525 320 240"
FIRST_STAMP_S = 1_400_000_000
_ROOM = support.SAMPLE / "room"
_ROWS = [line.split() for line in (_ROOM / "reference.txt").read_text().splitlines()]


def _pose(numbers):
    w, x, y, z, *translation = map(float, numbers)
    xyzw = np.array([x, y, z, w])
    return pycolmap.Rigid3d(pycolmap.Rotation3d(xyzw / np.linalg.norm(xyzw)), translation)


TRUTH = {name: _pose(numbers) for name, *numbers in _ROWS}
NAMES = list(TRUTH)


def estimates(seed):
    """Their errors straddle the default thresholds, and those of the presets."""
    rng = np.random.default_rng(seed)
    sizes = rng.permutation(np.geomspace(0.05, 12, len(TRUTH)))
    return {
        name: simulation.disturbed(pose, rng, size, size / 30)
        for (name, pose), size in zip(TRUTH.items(), sizes, strict=True)
    }


def rows_of(poses):
    return {name: simulation.pose_numbers(pose) for name, pose in poses.items()}


def write(path, lines):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def spelled(*values, separator=" "):
    return separator.join(str(part) for value in values for part in np.ravel(value))


def write_list(poses, path):
    return write(path, simulation.pose_list(poses).splitlines())


def write_rated(poses, path):
    """With a ninth column that depends on the name alone, and has ties."""
    lines = simulation.pose_list(poses).splitlines()
    rated = zip(poses, lines, strict=True)
    return write(path, (f"{line} {7 * NAMES.index(name) % 11}" for name, line in rated))


def stamp(index, per_second=1):
    """Of a camera that takes eight frames a second."""
    if per_second == 1:
        return FIRST_STAMP_S + index / 8
    return FIRST_STAMP_S * per_second + index * per_second // 8


def write_tum(poses, path, per_second=1):
    inverses = [pose.inverse() for pose in poses.values()]
    lines = (
        spelled(stamp(index, per_second), pose.translation, pose.rotation.quat)
        for index, pose in enumerate(inverses)
    )
    return write(path, lines)


def write_with_cameras(poses, path, focal_px=540):
    """As Gaussian splatting's cameras.json."""
    camera = {"width": 640, "height": 480, "fx": focal_px, "fy": focal_px}
    entries = []
    for name, pose in poses.items():
        matrix = pose.inverse().matrix()
        placed = {"rotation": matrix[:, :3].tolist(), "position": matrix[:, 3].tolist()}
        entries.append({"img_name": name, **placed, **camera})
    return write(path, [json.dumps(entries)])


def square(matrix):
    return np.vstack([matrix, [0, 0, 0, 1]])


def write_pose_files(poses, folder):
    for name, pose in poses.items():
        rows = square(pose.inverse().matrix())
        write(Path(folder, name.replace(".color.png", ".pose.txt")), map(spelled, rows))
    return Path(folder)


def _write_model(folder):
    rng = np.random.default_rng(0)
    camera = pycolmap.Camera.create_from_model_name(1, "SIMPLE_PINHOLE", 525, 640, 480)
    lines = (_ROOM / "map.ply").read_bytes().split(b"end_header\n")
    xyz = np.frombuffer(lines[1], "<f4").reshape(-1, 3).astype(float)
    in_cameras = np.array([pose * xyz for pose in TRUTH.values()])
    in_view = (np.abs(in_cameras[..., :2]) < 0.45 * in_cameras[..., 2:]).all(axis=-1)
    seen = in_view & (rng.random(in_view.shape) < 0.7)
    kept = seen.sum(axis=0) > 1
    cameras = [camera] * len(TRUTH)
    model = simulation.build_model(
        TRUTH, cameras, xyz[kept], seen[:, kept], lambda shape: rng.normal(0, 0.5, shape)
    )
    support.saved(model, folder)


def build(folder):
    _write_model(folder / "model")
    shutil.copytree(_ROOM / "depth", folder / "depth")
    shutil.copy(_ROOM / "map.ply", folder)
    first, second = estimates(1), estimates(2)
    lists = {
        "ref.txt": TRUTH,
        "a.txt": first,
        "b.txt": second,
        "lacking.txt": dict(list(first.items())[3:]),
        "astray.txt": first | {NAMES[0]: first[NAMES[9]]},
        "elsewhere.txt": support.in_another_frame(first)[0],
        "refs/one.txt": TRUTH,
        "refs/two.txt": TRUTH,
        "runs/one.txt": first,
        "runs/two.txt": second,
    }
    for name, poses in lists.items():
        write_list(poses, folder / name)
    write(folder / "rounded.txt", simulation.pose_list(first, digits=5).splitlines())
    write(folder / "sheet.csv", ["method,Size", "a,4 MB"])
    write_rated(first, folder / "rated.txt")
    write(folder / "some.txt", NAMES[:14])
    write(folder / "blur.csv", ["name,blur", *(f"{x},{i % 7}" for i, x in enumerate(NAMES[2:]))])
    write_with_cameras(first, folder / "cameras.json")
    write_tum(TRUTH, folder / "truth.tum")
    write_tum(first, folder / "run.tum")
    for name in NAMES:
        photo = folder / "photos" / name
        photo.parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (8, 6), "teal").save(photo)


class Case(NamedTuple):
    reference: str
    settings: dict
    has_cameras: bool = False
    """Whether the submission brings its own."""

    def write(self, poses, path):
        writer = write_with_cameras if self.has_cameras else write_list
        if "confidence_column" in self.settings:
            writer = write_rated
        return writer(poses, path)

    def score(self, poses, folder, **more):
        submission = self.write(poses, folder / "submission")
        settings = Settings(**{"no_intervals": True, **self.settings, **more})
        return evaluate(self.reference, submission, settings=settings)


BY_SOURCE = {
    "observed": Case("model", {"points": "observed"}),
    "visible": Case("ref.txt", {"points": "visible", "camera": CAMERA, "map": "map.ply"}),
    "depth": Case("ref.txt", {"points": "depth", "camera": CAMERA, "depth": "depth"}),
    "virtual": Case("ref.txt", {"points": "virtual", "camera": CAMERA}),
}
BY_FAMILY = {
    "reprojection": Case("model", {"pixel_error": "mean", "own_cameras": True}, has_cameras=True),
    "pose": Case("ref.txt", {}),
    "floor": Case("model", {"uncertainty": True, "resamples": 20, "thresholds": [2, 10]}),
    "focal": Case("model", {}, has_cameras=True),
    "trajectory": Case("ref.txt", {"metrics": ["ate_rmse"]}),
    "coverage": Case("ref.txt", {"metrics": ["coverage"]}),
    "pairs": Case("ref.txt", {"pairs": "vggt"}),
    "confidence": Case("model", {"confidence_column": 9}),
    "outliers": Case("ref.txt", {"benchmark": "rio10", "camera": CAMERA, "depth": "depth"}),
}
BY_PRESET = {
    name: Case("ref.txt", {"benchmark": name, "points": "virtual", "camera": CAMERA})
    for name in BENCHMARKS
}
BY_ATTRIBUTE = {"attribute": Case("ref.txt", {"by": "blur.csv:blur:2,4", "metrics": ["coverage"]})}
CASES = BY_SOURCE | BY_FAMILY | BY_PRESET | BY_ATTRIBUTE
SOURCE_NAMES = [source.NAME for source in SOURCES]
FAMILY_BY_NAME = {family.metrics.__module__.rpartition(".")[2]: family for family in FAMILIES}


def spoiled(poses, names, how, rng):
    """These images' poses are `lost`, `nan` or `far` off."""
    if how == "lost":
        return {name: pose for name, pose in poses.items() if name not in names}
    if how == "nan":
        return poses | dict.fromkeys(names, _pose([1, 0, 0, 0, np.nan, np.nan, np.nan]))
    return poses | {name: simulation.disturbed(poses[name], rng, 90, 50) for name in names}
