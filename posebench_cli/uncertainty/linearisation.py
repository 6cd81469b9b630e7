"""An image's pose problem, linearised at the reference pose.

A step is (dtheta, dc): R' = Exp(dtheta) R in the camera's frame, in radians, and the centre
moves by dc in the world's frame.
"""

from dataclasses import dataclass

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.geometry.cameras import Camera
from posebench_cli.geometry.poses import to_camera
from posebench_cli.records.pose_set import PoseSet

MIN_POINTS = 10
_LEAST_DOF = 4
# Beyond this many median residuals an observation is a false match, not noise.
_OUTLIER_FACTOR = 12
# No detector is this good: such observations were written from the projections.
_EXACT_PX = 0.01
INCONSISTENT_PX = 4.0


class NoFloorError(Exception):
    """An image has no floor. The argument is the image's status, which says why."""


@dataclass(frozen=True, eq=False)
class Problem:
    """The unknowns are whitened steps, which make the inliers' Jacobian orthonormal."""

    jacobian: Floats
    """(6, 2, points): how each observed point's pixel moves."""
    inlier_jacobian: Floats
    """(6, 2, inliers)."""
    residuals_px: Floats
    """(2, inliers), at the best pose."""
    step_from_whitened: Floats
    """(6, 6)."""
    dof: float
    """What the fits of the points and of the pose leave of the residuals' freedom."""

    @property
    def noise_px(self) -> float:
        return float(np.sqrt((self.residuals_px**2).sum() / self.dof))

    @property
    def residual_scale(self) -> float:
        """Undoes the shrinking of the residuals by those fits."""
        return float(np.sqrt(self.residuals_px.size / self.dof))


def linearise(reference: PoseSet, image: int, fixed_points: bool) -> Problem:
    structure = reference.structure
    camera = reference.camera(image)
    measured = structure.observations.measured(image) if structure else None
    if not structure or camera is None or measured is None or not len(measured[0]):
        raise NoFloorError("no_observations")
    rows, keypoints = measured
    cam_from_world = reference.cam_from_world.matrices[image]
    xyz_cam = to_camera(cam_from_world, structure.xyz.take(rows, axis=0))
    pixels = camera.project(xyz_cam)
    jacobian = pose_jacobian(camera, xyz_cam, pixels, cam_from_world[:, :3])
    residuals = np.ascontiguousarray(camera.offsets_px(keypoints, pixels).T)
    usable = np.isfinite(jacobian.sum(axis=(0, 1)) + residuals.sum(axis=0))
    if not usable.all():
        rows = rows[usable]
        jacobian = jacobian[..., usable]
        residuals = residuals[:, usable]

    lengths = np.hypot(*residuals)
    if len(rows) < MIN_POINTS:
        raise NoFloorError("too_few_observations")
    typical = np.median(lengths)
    if typical < _EXACT_PX:
        raise NoFloorError("exact_observations")
    inliers = lengths <= _OUTLIER_FACTOR * typical
    # A point seen L times spent 3 / L of each observation's two numbers on its own position.
    tracks = structure.track_lengths[rows[inliers]]
    spent = 0 if fixed_points else (3 / tracks[tracks > 1]).sum()
    dof = float(2 * len(tracks) - spent - 6)
    # A point that is observed twice counts once.
    num_points = np.count_nonzero(np.diff(np.sort(rows[inliers]), prepend=-1))
    if dof < _LEAST_DOF or num_points < MIN_POINTS:
        raise NoFloorError("too_few_observations")

    step_from_whitened = _whitening(jacobian.compress(inliers, axis=-1).reshape(6, -1))
    jacobian = (step_from_whitened.T @ jacobian.reshape(6, -1)).reshape(jacobian.shape)
    basis = jacobian.compress(inliers, axis=-1).reshape(6, -1)
    residuals = residuals.compress(inliers, axis=-1).ravel()
    # Taking away the residuals' part along the basis refits the pose.
    residuals = (residuals - (basis @ residuals) @ basis).reshape(2, -1)
    refitted = np.median(np.hypot(*residuals))
    if refitted < _EXACT_PX or typical > max(INCONSISTENT_PX, 3 * refitted):
        raise NoFloorError("inconsistent_pose" if typical > 0.5 else "exact_observations")
    return Problem(jacobian, basis.reshape(6, 2, -1), residuals, step_from_whitened, dof)


def pose_jacobian(camera: Camera, xyz_cam: Floats, pixels: Floats, rotation: Floats) -> Floats:
    """(6, 2, n). pycolmap has no derivatives, so the projection's come from differences."""
    x, y, z = xyz_cam.T
    step = 1e-7 * np.sqrt(x * x + y * y + z * z)
    slopes = np.empty((3, 2, len(step)))
    for axis in range(3):
        moved = xyz_cam.copy(order="K")
        moved[:, axis] += step
        slopes[axis] = camera.offsets_px(camera.project(moved), pixels).T / step
    dx, dy, dz = slopes
    turns = [y * dz - z * dy, z * dx - x * dz, x * dy - y * dx]
    return np.concatenate([turns, -np.tensordot(rotation.T, slopes, 1)])


def _whitening(jacobian: Floats) -> Floats:
    """W with W^T (J J^T) W = I, for a (6, m) Jacobian."""
    information = jacobian @ jacobian.T
    # Rotation and position have different units, so each gets its own scale.
    units = np.repeat(np.sqrt(np.diag(information).reshape(2, 3).sum(axis=1)), 3)
    scaled = information / np.outer(units, units)
    if not np.isfinite(scaled).all() or np.linalg.eigvalsh(scaled)[0] < 1e-12:
        raise NoFloorError("degenerate")
    return np.linalg.inv(np.linalg.cholesky(scaled)).T / units[:, None]
