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
_GRID_M = _STEP_M * (np.indices((7, 4, 7)).reshape(3, -1).T - [3, 1.5, 0]) + [0, 0, 1.8]


class _ClampedView(PointView):
    @staticmethod
    def _project(camera: Camera, xyz_cam: Floats) -> Floats:
        return camera.project(xyz_cam).clip(0, [camera.width, camera.height])


def view(supply: Supply, query: int) -> View | None:
    camera, cam_from_world = supply.cameras[query], supply.cam_from_world.matrices[query]
    if camera is None or not camera.has_size:
        return None
    xyz_world = (_GRID_M - cam_from_world[:, 3]) @ cam_from_world[:, :3]
    return _ClampedView.of(NAME, camera, cam_from_world, xyz_world, origin=NAME)
