"""A cloud in small clusters of neighbours, so that a camera can pass over most of it at once."""

import math

import numpy as np

from posebench_cli import digest
from posebench_cli.arrays import Floats, Ints

_CLUSTER = 128
_BLOCK = 2**15


class Cloud:
    """The points' order follows from their coordinates alone, whatever order the file had."""

    def __init__(self, xyz_world: Floats) -> None:
        self.fingerprint = str(digest.of_cloud(xyz_world))
        self._count = len(xyz_world)
        padding = -self._count % _CLUSTER  # Copies of the last point fill the last cluster.
        order = np.pad(_z_order(xyz_world), (0, padding), "edge")
        self.xyz_world = xyz_world.take(order, axis=0)
        # Single precision is faster, and enough for choosing points near a local origin.
        self._origin = self.xyz_world[self._count // 2]
        local = np.empty((3, len(order)), np.float32)
        np.subtract(self.xyz_world.T, self._origin[:, None], out=local)
        self._clusters = local.reshape(3, -1, _CLUSTER)
        low = self._clusters.min(axis=2)
        high = self._clusters.max(axis=2)
        self._centres = (low + high) / 2
        self._radii = np.linalg.norm(high - low, axis=0) / 2

    def around(self, cam_from_world: Floats, field_rad: float) -> tuple[Ints, Floats]:
        """The clusters that touch a camera's cone, and their (3, n) points in its frame."""
        rotation = cam_from_world[:, :3].astype(np.float32)
        shift = (cam_from_world @ [*self._origin, 1]).astype(np.float32)[:, None]
        x, y, z = rotation @ self._centres + shift
        distances_from_cone = np.sqrt(x * x + y * y) * math.cos(field_rad) - z * math.sin(field_rad)
        clusters = np.flatnonzero(~(distances_from_cone > self._radii))
        xyz_cam = rotation @ self._clusters.take(clusters, axis=1).reshape(3, -1)
        xyz_cam += shift
        padding = max(0, (clusters.max(initial=-1) + 1) * _CLUSTER - self._count)
        return clusters, xyz_cam[:, : xyz_cam.shape[1] - padding]

    def points(self, clusters: Ints, chosen: Ints) -> Floats:
        """(n, 3) exact world coordinates for some of the points that `around` gave."""
        cluster, place = np.divmod(chosen, _CLUSTER)
        return self.xyz_world.take(clusters.take(cluster) * _CLUSTER + place, axis=0)


def _z_order(xyz: Floats) -> Ints:
    """The order along Morton's curve, which interleaves 20 bits of each coordinate."""
    # This table puts two zeros between the bits of each ten-bit number.
    spaced = sum(((np.arange(1024) >> bit) & 1) << (3 * bit) for bit in range(10))
    low = np.array([axis.min() for axis in xyz.T])
    extent = max(axis.max() - least for axis, least in zip(xyz.T, low, strict=True)) or 1
    codes = np.zeros(len(xyz), np.int64)
    for start in range(0, len(xyz), _BLOCK):
        block = slice(start, start + _BLOCK)
        for axis in range(3):
            steps = ((xyz[block, axis] - low[axis]) / extent * (2**20 - 1)).astype(np.int64)
            high_bits = np.take(spaced, steps >> 10)
            low_bits = np.take(spaced, steps & 1023)
            codes[block] |= ((high_bits << 30) | low_bits) << axis
    return np.argsort(codes)
