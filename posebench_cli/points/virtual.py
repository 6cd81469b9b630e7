"""A grid of points in front of the reference camera, which needs no scene.

Their mean error is the VCRE of Arnold et al., "Map-free Visual Relocalization", ECCV 2022.
"""

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.geometry.cameras import Camera
from posebench_cli.points.supply import Supply
from posebench_cli.points.views import PointView, View

NAME = "virtual"

_STEP_M = 0.3
_NEAREST_M = 1.8
_GRID_STEPS = np.indices((7, 4, 7)).reshape(3, -1).T - [3, 1.5, 0]
_GRID_M = _STEP_M * _GRID_STEPS + [0, 0, _NEAREST_M]
"""(196, 3) points in the camera's frame, centred on its optical axis."""


class _ClampedView(PointView):
    """Pixels outside the image are moved to its border, as the VCRE defines."""

    @staticmethod
    def _project(camera: Camera, xyz_cam: Floats) -> Floats:
        return camera.project(xyz_cam).clip(0, [camera.width, camera.height])


class _TwoSidedView(_ClampedView):
    """A point behind the camera has the pixel of its line of sight, as in map-free's scorer."""

    @staticmethod
    def _project(camera: Camera, xyz_cam: Floats) -> Floats:
        return _ClampedView._project(camera, xyz_cam * np.sign(xyz_cam[:, 2:]))


def view(supply: Supply, query: int) -> View | None:
    camera = supply.cameras[query]
    cam_from_world = supply.cam_from_world.matrices[query]
    if camera is None or not camera.has_size:
        return None
    xyz_world = (_GRID_M - cam_from_world[:, 3]) @ cam_from_world[:, :3]
    kind = _TwoSidedView if supply.projects_behind else _ClampedView
    return kind.of(NAME, camera, cam_from_world, xyz_world, origin=NAME)
