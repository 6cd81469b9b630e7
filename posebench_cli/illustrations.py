"""What is kept of the worst images, so that they can be drawn after the model is gone."""

from dataclasses import dataclass

import numpy as np

from posebench_cli import metrics
from posebench_cli.arrays import Floats
from posebench_cli.estimates import Estimates
from posebench_cli.queries import Queries
from posebench_cli.scene import Reference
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


def worst_images(
    reference: Reference, queries: Queries, found: Estimates, errors_px: Floats, settings: Settings
) -> list[Arrows]:
    drawable = np.flatnonzero(found.cam_from_world.valid & ~np.isnan(errors_px))
    worst = []
    for row in drawable[np.argsort(-errors_px[drawable], kind="stable")[:WORST_IMAGES]].tolist():
        with np.errstate(all="ignore"):
            view = metrics.view_of(reference, int(queries.images[row]), settings.points)
            assert view is not None
            offsets = view.offsets_px(found.cam_from_world.matrices[row])
            deciding = np.nan_to_num(np.hypot(*offsets.T), nan=np.inf).argmax()
        shown = np.union1d(np.arange(0, len(offsets), -(-len(offsets) // _ARROWS)), [deciding])
        size = view.camera.width, view.camera.height
        name, error = queries.names[row], float(errors_px[row])
        worst.append(Arrows(name, error, *size, view.pixels[shown], offsets[shown], row))
    return worst
