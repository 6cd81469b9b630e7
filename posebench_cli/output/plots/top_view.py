"""Positions in space, as a map shows them."""

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.geometry.poses import Poses


def from_above(cam_from_world: Poses) -> Floats:
    """(n, 2) camera centres on the ground. Photos are mostly upright, so their y axis is down."""
    if not len(cam_from_world.wxyz):
        return np.empty((0, 2))
    down = cam_from_world.matrices[:, 1, :3].mean(axis=0)
    return in_plane(cam_from_world.centres, down if np.linalg.norm(down) > 0.5 else None)


def in_plane(xyz: Floats, down: Floats | None = None) -> Floats:
    """(n, 2) coordinates across `down`, or else in the plane that fits best; the long way first."""
    centred = xyz - np.median(xyz, axis=0)
    if down is not None:
        centred = centred - np.outer(centred @ down, down) / (down @ down)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors.T
    down = axes[0] if down is None else down / np.linalg.norm(down)
    return centred @ np.stack([axes[2], np.cross(axes[2], down)]).T


def ground_axes(xyz: Floats) -> list[int]:
    """The two world axes along which a path spreads most, since its frame is mostly level.

    Seen from above, they are x and y where z points up, and x and z where y points down.
    """
    return sorted(np.argsort(xyz.std(axis=0), kind="stable")[1:].tolist())
