"""A writer for each format, by the format's own description. Each returns the path to give."""

import json
import shutil
from pathlib import Path

import numpy as np

from sample_data import simulation
from tests import support
from tests.laws import world
from tests.laws.world import spelled, square, write

_OPENGL_AXES = np.diag([1, -1, -1, 1])


def _kapture(poses, folder):
    tables = {
        "sensors": ["cam, , camera, " + world.CAMERA.replace(" ", ", ")],
        "records_camera": [f"{time}, cam, {name}" for time, name in enumerate(poses)],
        "trajectories": [
            spelled(time, "cam", row, separator=", ")
            for time, row in enumerate(world.rows_of(poses).values())
        ],
    }
    for name, lines in tables.items():
        write(folder / "sensors" / f"{name}.txt", ["# kapture format: 1.1", *lines])
    return folder


def _cambridge(poses, folder):
    title = ["Visual Landmark Dataset V1", "ImageFile, Camera Position [X Y Z W P Q R]", ""]
    lines = [
        spelled(name, pose.inverse().translation, simulation.pose_numbers(pose)[:4])
        for name, pose in poses.items()
    ]
    write(folder / "dataset_test.txt", [*title, *lines])
    return folder


def _nvm(poses, folder):
    lines = [
        spelled(name, 525, simulation.pose_numbers(pose)[:4], pose.inverse().translation, 0, 0)
        for name, pose in poses.items()
    ]
    return write(folder / "model.nvm", ["NVM_V3", "", len(poses), *lines, "", 0])


def _bundler(poses, folder):
    lines = ["# Bundle file v0.3", f"{len(poses)} 0"]
    for pose in poses.values():
        matrix = _OPENGL_AXES[:3, :3] @ pose.matrix()
        lines += ["525 0 0", *map(spelled, matrix[:, :3]), spelled(matrix[:, 3])]
    write(folder / "list.txt", poses)
    return write(folder / "bundle.out", lines)


def _llff(poses, folder):
    rows = []
    for pose in poses.values():
        right, down, forward, centre = pose.inverse().matrix().T
        block = np.column_stack([down, right, -forward, centre, [480, 640, 525]])
        rows.append([*block.ravel(), 0.1, 10])
    folder.mkdir(exist_ok=True)
    np.save(folder / "poses_bounds.npy", rows)
    return folder / "poses_bounds.npy"


def _transforms(poses, folder):
    frames = [
        {
            "file_path": name,
            "transform_matrix": (square(pose.inverse().matrix()) @ _OPENGL_AXES).tolist(),
        }
        for name, pose in poses.items()
    ]
    return write(folder / "transforms.json", [json.dumps({"frames": frames})])


def _colmap(poses, folder):
    cameras = [support.camera()] * len(poses)
    unseen = np.zeros((len(poses), 0), bool)
    return support.saved(
        simulation.build_model(poses, cameras, np.zeros((0, 3)), unseen, np.zeros), folder
    )


def _zipped_colmap(poses, folder):
    _colmap(poses, folder / "packed/sparse/0")
    return Path(shutil.make_archive(folder / "model", "zip", folder / "packed"))


def _real_estate(poses, folder):
    lines = [
        spelled(world.stamp(index, 10**6), [0.8, 1.1, 0.5, 0.5, 0, 0], pose.matrix())
        for index, pose in enumerate(poses.values())
    ]
    return write(folder / "clip.txt", ["https://example.com/watch?v=simulated", *lines])


def _log(poses, folder):
    lines = []
    for index, pose in enumerate(poses.values()):
        lines += [f"{index} {index} 0", *map(spelled, square(pose.inverse().matrix()))]
    return write(folder / "poses.log", lines)


def _matching_challenge(poses, folder):
    lines = ["image_path,dataset,scene,rotation_matrix,translation_vector"]
    for name, pose in poses.items():
        rotation = spelled(pose.rotation.matrix(), separator=";")
        translation = spelled(pose.translation, separator=";")
        lines.append(f"{name},simulated,room,{rotation},{translation}")
    return write(folder / "submission.csv", lines)


def _rio10(poses, folder):
    inverses = {name: pose.inverse() for name, pose in poses.items()}
    world.write_list(inverses, folder / "GT_RIO10.txt")
    sequences = {name.partition("/")[0] for name in poses}
    write(folder / "intrinsics.txt", (f"{name} 525 525 270 480" for name in sequences))
    return folder


def _map_free(poses, folder):
    world.write_list(poses, folder / "poses.txt")
    write(folder / "intrinsics.txt", (f"{name} 525 525 320 240 640 480" for name in poses))
    return folder


def plain(poses, folder):
    return world.write_list(poses, folder / "poses.txt")


def tum(poses, folder):
    return world.write_tum(poses, folder / "trajectory.txt")


def _euroc(poses, folder):
    header = "#timestamp [ns],p_RS_R_x [m],p_RS_R_y [m],p_RS_R_z [m],q_RS_w [],q_RS_x [],q_RS_y [],"
    lines = [header + "q_RS_z []"]
    for index, pose in enumerate(poses.values()):
        row = simulation.pose_numbers(pose.inverse())
        lines.append(spelled(world.stamp(index, 10**9), row[4:], row[:4], separator=","))
    return write(folder / "data.csv", lines)


def _kitti(poses, folder):
    return write(folder / "00.txt", (spelled(pose.inverse().matrix()) for pose in poses.values()))


WRITERS = {
    "kapture": {"kapture": _kapture},
    "cambridge_scene": {"cambridge": _cambridge},
    "nvm": {"nvm": _nvm},
    "bundler": {"bundler": _bundler},
    "llff": {"llff": _llff},
    "pose_json": {
        "transforms": _transforms,
        "splatting": lambda poses, folder: world.write_with_cameras(poses, folder / "cameras.json"),
    },
    "pose_files": {"pose_files": world.write_pose_files},
    "model": {"colmap": _colmap, "zipped_colmap": _zipped_colmap},
    "real_estate": {"real_estate": _real_estate},
    "trajectory_log": {"log": _log},
    "matching_challenge": {"challenge": _matching_challenge},
    "rio10": {"rio10": _rio10},
    "map_free": {"map_free": _map_free},
    "pose_list": {"list": plain, "tum": tum, "euroc": _euroc, "kitti": _kitti},
}
"""By the module that reads them, and then by form."""
FORMS = {form: writer for writers in WRITERS.values() for form, writer in writers.items()}


def partner_of(form):
    """The writer of the plainest file that this form can be matched with."""
    return tum if form in ("tum", "euroc", "real_estate") else plain
