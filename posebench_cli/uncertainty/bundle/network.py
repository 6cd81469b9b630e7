"""The images that hold each other in place, and their linearised observations."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.geometry.cameras import Camera
from posebench_cli.geometry.poses import to_camera
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.running import Runner
from posebench_cli.uncertainty.bundle import lenses, limits
from posebench_cli.uncertainty.linearisation import (
    NoFloorError,
    _pose_jacobian,
    linearise,
)

# At this many of an image's median residuals, an observation has half the weight.
_DOUBTFUL_FACTOR = 8
_LEAST_SHARED_POINTS = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class Network:
    """The largest connected part of a model. The observations are in the order of the images.

    An image's step is its turn and the shift of its centre, both in the camera's frame, and then
    its lens's terms. With the images sorted by name, nothing depends on the world's frame.
    """

    images: Ints
    """Rows of the reference."""
    cameras: list[Camera]
    rotations: Floats
    """(images, 3, 3), from the world to each camera."""
    centres: Floats
    mounts: Ints | None
    """(images, 2), as in `Structure`."""
    xyz: Floats
    """(points, 3)."""
    observers: Ints
    """Each observation's index into `images`."""
    points: Ints
    """Each observation's row of `xyz`."""
    jacobian: Floats
    """(observations, 2, width): how the pixel moves with its image's step, weighted."""
    residuals_px: Floats
    """(observations, 2), weighted."""
    information: Floats
    """(images, width, width): each image's own J^T J."""


def read(reference: PoseSet, runner: Runner) -> tuple[Network | None, list[str]]:
    """The network, or None if there is none, and a status for each image of the reference."""
    statuses = ["disconnected"] * len(reference.names)
    by_name = sorted(range(len(statuses)), key=reference.names.__getitem__)
    seen: dict[int, tuple[Ints, Floats]] = {}
    for position in runner.progress(range(len(by_name)), "connecting"):
        image = by_name[position]
        try:
            linearise(reference, image, fixed_points=False)
        except NoFloorError as reason:
            statuses[image] = str(reason)
            continue
        measured = reference.structure.observations.measured(image)
        assert measured is not None
        seen[image] = measured
    images = np.array(list(seen), int)
    if len(images) < limits.MIN_IMAGES:
        return None, statuses
    images = images[_largest_part(reference, images, [rows for rows, _ in seen.values()])]
    if len(images) < limits.MIN_IMAGES:
        return None, statuses
    for image in images:
        statuses[image] = "ok"
    return _linearised(reference, images, [seen[image] for image in images], runner), statuses


def _largest_part(reference: PoseSet, images: Ints, point_rows: list[Ints]) -> Bools:
    """Images are connected by the points that they share, or by being one frame of a rig."""
    starts = np.cumsum([0, *map(len, point_rows)])
    sees = sparse.csr_array((np.ones(starts[-1], np.float32), np.concatenate(point_rows), starts))
    shared = sees @ sees.T
    limits.require_solvable(shared, _width(_cameras(reference, images)))
    links = shared >= _LEAST_SHARED_POINTS
    if reference.structure.mounts is not None:
        frames = pd.factorize(reference.structure.mounts[images, 0])[0]
        belongs = sparse.csr_array((np.ones(len(images)), (np.arange(len(images)), frames)))
        links = links + belongs @ belongs.T
    _, parts = csgraph.connected_components(links, directed=False)
    return np.asarray(parts == np.bincount(parts).argmax())


def _cameras(reference: PoseSet, images: Ints) -> list[Camera]:
    return [camera for image in images.tolist() if (camera := reference.camera(image))]


def _width(cameras: list[Camera]) -> int:
    return 6 + max(1, *(len(lenses.terms(camera)) for camera in cameras))


def _linearised(
    reference: PoseSet, images: Ints, measured: list[tuple[Ints, Floats]], runner: Runner
) -> Network:
    structure = reference.structure
    cameras = _cameras(reference, images)
    poses = reference.cam_from_world[images]
    counts = [len(rows) for rows, _ in measured]
    starts = np.cumsum([0, *counts])
    width = _width(cameras)
    jacobian = np.zeros((starts[-1], 2, width))
    residuals_px = np.empty((starts[-1], 2))
    information = np.empty((len(images), width, width))
    for index in runner.progress(range(len(images)), "linearising"):
        rows, keypoints = measured[index]
        own = slice(starts[index], starts[index + 1])
        xyz_cam = to_camera(poses.matrices[index], structure.xyz.take(rows, axis=0))
        slopes, residuals = _weighted(cameras[index], xyz_cam, keypoints)
        jacobian[own, :, : len(slopes)] = slopes.T
        residuals_px[own] = residuals.T
        stacked = jacobian[own].reshape(-1, width)
        information[index] = stacked.T @ stacked
    points, point_rows = pd.factorize(np.concatenate([rows for rows, _ in measured]))
    return Network(
        images=images,
        cameras=cameras,
        rotations=poses.matrices[:, :, :3],
        centres=poses.centres,
        mounts=None if structure.mounts is None else structure.mounts[images],
        xyz=structure.xyz[point_rows],
        observers=np.repeat(np.arange(len(images), dtype=np.int32), counts),
        points=points.astype(np.int32),
        jacobian=jacobian,
        residuals_px=residuals_px,
        information=information,
    )


def _weighted(camera: Camera, xyz_cam: Floats, keypoints: Floats) -> tuple[Floats, Floats]:
    """An image's (terms, 2, n) Jacobian and (2, n) residuals. False matches weigh nothing."""
    pixels = camera.project(xyz_cam)
    shifts = _pose_jacobian(camera, xyz_cam, pixels, np.eye(3))[3:]
    # Moving along a ray moves no pixel. Unless that holds exactly, the scale seems to be known.
    rays = (xyz_cam.T / np.linalg.norm(xyz_cam, axis=1))[:, None]
    shifts -= rays * (shifts * rays).sum(axis=0)
    x, y, z = xyz_cam.T
    dx, dy, dz = shifts
    turns = np.array([z * dy - y * dz, x * dz - z * dx, y * dx - x * dy])
    slopes = np.concatenate([turns, shifts, lenses.jacobian(camera, pixels)])
    residuals = camera.offsets_px(keypoints, pixels).T
    lengths = np.hypot(*residuals)
    usable = np.isfinite(slopes.sum(axis=(0, 1)) + lengths)
    slopes[..., ~usable] = 0
    residuals[:, ~usable] = 0
    doubts = np.hypot(*residuals) / (_DOUBTFUL_FACTOR * np.median(lengths[usable]))
    root_weights = 1 / np.sqrt(1 + doubts**8)
    return slopes * root_weights, residuals * root_weights
