"""The points that an image observes in the reference's own model."""

from posebench_cli.points.supply import Supply
from posebench_cli.points.views import PointView, View

NAME = "observed"


def view(supply: Supply, query: int) -> View | None:
    camera = supply.cameras[query]
    if camera is None or not supply.model:
        return None
    rows = supply.model.observations.point_rows(int(supply.images[query]))
    xyz_world = supply.model.xyz.take(rows, axis=0)
    return PointView.of(NAME, camera, supply.cam_from_world.matrices[query], xyz_world)
