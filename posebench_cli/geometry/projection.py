"""The errors of one image."""

import math
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.geometry import rotations
from posebench_cli.geometry.cameras import Camera
from posebench_cli.geometry.poses import Poses, to_camera
from posebench_cli.records.pose_set import PoseSet

_BATCH_POINTS = 16_384


class View(NamedTuple):
    """The points by which an image is scored, as the reference pose sees them."""

    camera: Camera
    xyz_world: Floats
    pixels: Floats
    depths: Floats
    source: str

    def offsets_px(self, cam_from_world: Floats) -> Floats:
        """(n, 2): where each point moves under this 3x4 pose; not finite if it is unprojectable."""
        pixels = self.camera.project(to_camera(cam_from_world, self.xyz_world))
        return self.camera.offsets_px(pixels, self.pixels)

    def errors_px(self, cam_from_world: Floats) -> tuple[float, float]:
        """The maximum and the mean reprojection difference."""
        x, y = self.offsets_px(cam_from_world).T
        distances = np.sqrt(x * x + y * y)
        total = float(distances.sum())
        if not math.isfinite(total):
            return math.inf, math.inf
        return float(distances.max()), total / len(distances)

    def thinned(self, most: int) -> "View":
        kept = slice(None, None, -(-len(self.pixels) // most))
        return View(
            self.camera, self.xyz_world[kept], self.pixels[kept], self.depths[kept], self.source
        )

    @property
    def median_depth(self) -> float:
        # At this size, sorting is several times faster than np.median.
        ordered = np.sort(self.depths)
        return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def view_of(reference: PoseSet, image: int, points: str) -> View | None:
    """None if the image has no projectable points."""
    structure = reference.structure
    camera = reference.camera(image)
    if not structure or camera is None:
        return None
    cam_from_world = reference.cam_from_world.matrices[image]
    rows = structure.observations.point_rows(image) if points == "observed" else ()
    source = "observed" if len(rows) else "visible"
    if source == "visible":
        rows = _visible_rows(camera, cam_from_world, structure.xyz)
    xyz = structure.xyz.take(rows, axis=0)
    xyz_cam = to_camera(cam_from_world, xyz)
    pixels = camera.project(xyz_cam)
    if not math.isfinite(pixels.sum()):
        # Transformed again, so that rounding is the same as for an estimate of the same pose.
        xyz = xyz[np.isfinite(pixels).all(axis=1)]
        xyz_cam = to_camera(cam_from_world, xyz)
        pixels = camera.project(xyz_cam)
    return View(camera, xyz, pixels, camera.depths(xyz_cam), source) if len(xyz) else None


def _visible_rows(camera: Camera, cam_from_world: Floats, xyz_world: Floats) -> Ints:
    """In batches that stay in the cache; a cheap cone spares most points their projection."""
    found = []
    for start in range(0, len(xyz_world), _BATCH_POINTS):
        xyz_cam = to_camera(cam_from_world, xyz_world[start : start + _BATCH_POINTS])
        near = np.flatnonzero(camera.may_contain(xyz_cam))
        found.append(start + near[camera.contains(camera.project(xyz_cam[near]))])
    return np.concatenate(found)


def pose_errors(estimate: Poses, truth: Poses) -> tuple[Floats, Floats]:
    """The distance between the centres, and the angle in degrees; infinite for an invalid pose."""
    position = np.linalg.norm(estimate.centres - truth.centres, axis=-1)
    rotation_deg = np.degrees(rotations.angle_between_rad(estimate.wxyz, truth.wxyz))
    return np.where(estimate.valid, position, np.inf), np.where(
        estimate.valid, rotation_deg, np.inf
    )
