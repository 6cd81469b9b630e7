"""Supplies of points for tests, and the plain pycolmap errors that they are checked against."""

import numpy as np
import pandas as pd

from posebench_cli.formats.inputs import read_poses
from posebench_cli.geometry.cameras import Camera
from posebench_cli.geometry.poses import Poses
from posebench_cli.points.sources import view_of
from posebench_cli.points.supply import Supply
from posebench_cli.records.structure import Structure
from sample_data.simulation import pose_numbers, pycolmap

AT_ORIGIN = {"a.jpg": pycolmap.Rigid3d()}
NO_POINTS = Structure.empty("")


def ours(camera):
    return Camera(camera.model.name, camera.width, camera.height, tuple(camera.params.tolist()))


def cloud_of(xyz):
    return Structure(xyz=np.array(xyz, float), track_lengths=np.zeros(len(xyz), int))


def supply_of(poses, camera, cloud=NO_POINTS, **depth):
    """`poses` are pycolmap's, by name, and so is the camera."""
    return Supply(
        names=list(poses),
        cam_from_world=Poses.from_rows(np.array([pose_numbers(pose) for pose in poses.values()])),
        cameras=[ours(camera)] * len(poses),
        model=NO_POINTS,
        images=np.arange(len(poses)),
        cloud=cloud,
        **depth,
    )


def plain_distances_px(xyz, camera, truth, estimate, own_camera=None):
    offsets = (own_camera or camera).img_from_cam(estimate * xyz) - camera.img_from_cam(truth * xyz)
    if camera.model.name == "EQUIRECTANGULAR":
        offsets[:, 0] = (offsets[:, 0] + camera.width / 2) % camera.width - camera.width / 2
    return np.linalg.norm(offsets, axis=1)


def kitchen(real, **parts):
    reference = read_poses(real / "kitchen/reference.txt")
    return Supply(
        names=reference.names,
        cam_from_world=reference.cam_from_world,
        cameras=[Camera("SIMPLE_PINHOLE", 640, 480, (525.505, 320, 240))] * 50,
        model=NO_POINTS,
        images=np.arange(50),
        **{"cloud": NO_POINTS, "depth_folder": real / "kitchen/depth"} | parts,
    )


def kitchen_errors(real, source, **parts):
    """(50, 2) maximum and mean errors of the real localiser, and the expected table."""
    supply, submission = kitchen(real, **parts), read_poses(real / "kitchen/submission.txt")
    estimates = dict(zip(submission.names, submission.cam_from_world.matrices, strict=True))
    errors = [
        view_of(supply, query, source).errors_px(estimates[name])
        for query, name in enumerate(supply.names)
    ]
    expected = pd.read_csv(real / "kitchen/expected.csv").set_index("name")
    return np.array(errors), expected.loc[list(supply.names)]
