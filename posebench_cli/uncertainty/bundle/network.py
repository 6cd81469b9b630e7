"""The images that hold each other in place, and their linearised observations."""

from dataclasses import dataclass
from functools import partial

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
from posebench_cli.uncertainty.linearisation import NoFloorError, linearise, pose_jacobian

# At this many of an image's median residuals, an observation has half the weight.
_DOUBTFUL_FACTOR = 8
_LEAST_SHARED_POINTS = 3
# In median residuals. Below it, the noise explains the whole baseline.
_LEAST_PARALLAX = 3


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
    places: Floats
    """(observations, 2): where the keypoint lies, from -1 to 1 across its image."""
    radii_px: Floats
    """The radius of each observation's image, weighted."""
    information: Floats
    """(images, width, width): each image's own J^T J."""


def read(reference: PoseSet, runner: Runner) -> tuple[Network | None, list[str]]:
    """The network, or None if there is none, and a status for each image of the reference."""
    by_name = sorted(range(len(reference.names)), key=reference.names.__getitem__)
    observations = reference.structure.observations
    seen = {image: each for image in by_name if (each := observations.measured(image))}
    images = np.array(list(seen), int)
    shared = _shared_points([rows for rows, _ in seen.values()], len(reference.structure.xyz))
    limits.require_solvable(shared, _width(_cameras(reference, images)))

    statuses = runner.map(partial(_own_status, reference), len(by_name), "screening")
    sound = np.flatnonzero([statuses[image] == "ok" for image in seen])
    images = images[sound]
    connected = _largest_part(shared[sound][:, sound], _mounts(reference, images))
    for image in images[~connected]:
        statuses[image] = "disconnected"
    if not connected.any():
        return None, statuses
    images = images[connected]
    return _linearised(reference, images, [seen[image] for image in images], runner), statuses


def require_parallax(network: Network) -> None:
    """A camera that only turns fixes no depth, so its model has no scale and no baselines."""
    middle = network.centres.mean(axis=0)
    baseline = 2 * np.linalg.norm(network.centres - middle, axis=1).max()
    distance = np.median(np.linalg.norm(network.xyz - middle, axis=1))
    focal_px = np.median([camera.focal_px for camera in network.cameras])
    residual_px = np.median(np.hypot(*network.residuals_px.T))
    if focal_px * baseline < _LEAST_PARALLAX * residual_px * distance:
        raise limits.LeftOutError("the cameras stand in one place, so they fix no point's depth")


def _own_status(reference: PoseSet, image: int) -> str:
    """An image that has no floor in a fixed map would only bend the bundle."""
    try:
        linearise(reference, image, fixed_points=False)
    except NoFloorError as reason:
        return str(reason)
    return "ok"


def _shared_points(point_rows: list[Ints], num_points: int) -> sparse.csr_array:
    """(images, images): how many points each two images both observe."""
    starts = np.cumsum([0, *map(len, point_rows)])
    columns = np.concatenate([np.empty(0, np.int32), *point_rows])
    layout = (np.ones(len(columns), np.float32), columns, starts)
    sees = sparse.csr_array(layout, shape=(len(point_rows), num_points))
    return sees @ sees.T


def _largest_part(shared_points: sparse.csr_array, mounts: Ints | None) -> Bools:
    """Images are connected by the points that they share, or by being one frame of a rig."""
    links = shared_points >= _LEAST_SHARED_POINTS
    count = links.shape[0]
    if not count:
        return np.empty(0, bool)
    if mounts is not None:
        frames = pd.factorize(mounts[:, 0])[0]
        belongs = sparse.csr_array((np.ones(count), (np.arange(count), frames)))
        links = links + belongs @ belongs.T
    _, parts = csgraph.connected_components(links, directed=False)
    sizes = np.bincount(parts)
    return (parts == sizes.argmax()) & (sizes.max() >= limits.MIN_IMAGES)


def _mounts(reference: PoseSet, images: Ints) -> Ints | None:
    mounts = reference.structure.mounts
    return None if mounts is None else mounts[images]


def _cameras(reference: PoseSet, images: Ints) -> list[Camera]:
    return [camera for image in images.tolist() if (camera := reference.camera(image))]


def _width(cameras: list[Camera]) -> int:
    """The length of a step. It has room for a focal length even if no camera has one."""
    return 6 + max([1, *(len(lenses.terms(camera)) for camera in cameras)])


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
    places = np.empty((starts[-1], 2))
    radii_px = np.empty(starts[-1])
    information = np.empty((len(images), width, width))
    for index in runner.progress(range(len(images)), "linearising"):
        camera = cameras[index]
        rows, keypoints = measured[index]
        own = slice(starts[index], starts[index + 1])
        xyz_cam = to_camera(poses.matrices[index], structure.xyz.take(rows, axis=0))
        slopes, residuals, root_weights = _observed(camera, xyz_cam, keypoints)
        jacobian[own, :, : len(slopes)] = (root_weights * slopes).T
        residuals_px[own] = (root_weights * residuals).T
        places[own] = np.nan_to_num(lenses.places(camera, keypoints))
        radii_px[own] = root_weights * lenses.radius_px(camera)
        stacked = jacobian[own].reshape(-1, width)
        information[index] = stacked.T @ stacked
    points, point_rows = pd.factorize(np.concatenate([rows for rows, _ in measured]))
    return Network(
        images=images,
        cameras=cameras,
        rotations=poses.matrices[:, :, :3],
        centres=poses.centres,
        mounts=_mounts(reference, images),
        xyz=structure.xyz[point_rows],
        observers=np.repeat(np.arange(len(images), dtype=np.int32), counts),
        points=points.astype(np.int32),
        jacobian=jacobian,
        residuals_px=residuals_px,
        places=places,
        radii_px=radii_px,
        information=information,
    )


def _observed(camera: Camera, xyz_cam: Floats, keypoints: Floats) -> tuple[Floats, Floats, Floats]:
    """An image's (terms, 2, n) Jacobian, (2, n) residuals, and the roots of their weights.

    False matches weigh nothing.
    """
    pixels = camera.project(xyz_cam)
    slopes = np.concatenate(
        [pose_jacobian(camera, xyz_cam, pixels, np.eye(3)), lenses.jacobian(camera, pixels)]
    )
    # Moving along a ray moves no pixel. Unless that holds exactly, the scale seems to be known.
    rays = (xyz_cam.T / np.linalg.norm(xyz_cam, axis=1))[:, None]
    slopes[3:6] -= rays * (slopes[3:6] * rays).sum(axis=0)
    residuals = camera.offsets_px(keypoints, pixels).T
    lengths = np.hypot(*residuals)
    usable = np.isfinite(slopes.sum(axis=(0, 1)) + lengths)
    slopes[..., ~usable] = 0
    residuals[:, ~usable] = 0
    doubts = lengths / (_DOUBTFUL_FACTOR * np.median(lengths[usable]))
    return slopes, residuals, np.where(usable, 1 / np.sqrt(1 + doubts**8), 0)
