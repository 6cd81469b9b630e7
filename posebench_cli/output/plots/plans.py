"""What is kept of a scene, so that it can be drawn after its model is gone."""

from dataclasses import dataclass

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.geometry.poses import Poses
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.queries import Queries
from posebench_cli.points.sources import view_of
from posebench_cli.points.supply import Supply
from posebench_cli.settings import Settings

WORST_IMAGES = 12
_ARROWS = 120


@dataclass(frozen=True, eq=False)
class Arrows:
    name: str
    max_reproj_px: float
    width: int
    height: int
    pixels: Floats
    """(n, 2), under the reference pose."""
    offsets_px: Floats
    """(n, 2), to the estimate's projection; not finite where it has none."""
    row: int
    """In the per-image table."""
    scene: str = ""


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


def worst_images(
    supply: Supply, queries: Queries, found: Estimates, errors_px: Floats, settings: Settings
) -> list[Arrows]:
    drawable = np.flatnonzero(found.cam_from_world.valid & ~np.isnan(errors_px))
    worst = []
    for row in drawable[np.argsort(-errors_px[drawable], kind="stable")[:WORST_IMAGES]].tolist():
        with np.errstate(all="ignore"):
            view = view_of(supply, row, settings.points)
            assert view is not None
            drawing = view.drawing(found.cam_from_world.matrices[row], most=_ARROWS)
        size = view.camera.width, view.camera.height
        name, error = queries.names[row], float(errors_px[row])
        worst.append(Arrows(name, error, *size, drawing.pixels, drawing.offsets_px, row))
    return worst
