"""The list of sources of points."""

from typing import Protocol

import numpy as np

from posebench_cli.arrays import Floats, stride
from posebench_cli.findings import Code, Finding
from posebench_cli.points import depth, observed, virtual, visible
from posebench_cli.points.supply import Supply
from posebench_cli.points.views import View


class Source(Protocol):
    """What each module in `SOURCES` provides."""

    NAME: str

    def view(self, supply: Supply, query: int, /) -> View | None:
        """None if the query has no camera, or no points."""


SOURCES: tuple[Source, ...] = (observed, visible, depth, virtual)
_BY_NAME = {source.NAME: source for source in SOURCES}
_PER_METRE = {"centimetres": 100, "millimetres": 1000}


def view_of(supply: Supply, query: int, name: str) -> View | None:
    """An image that observes nothing falls back to the visible points."""
    view = _BY_NAME[name].view(supply, query)
    if view is None and name == observed.NAME:
        return visible.view(supply, query)
    return view


def doubts(supply: Supply, name: str, reference_centres: Floats) -> list[Finding]:
    """What looks wrong with depth maps or a separate map. The centres are (n, 3)."""
    found = unit_doubts(supply, name, reference_centres)
    if found:
        return found
    if name == depth.NAME:
        return depth.edge_doubts(supply, _sample(supply))
    if _uses_a_map(supply, name):
        return visible.axis_doubts(supply)
    return []


def unit_doubts(supply: Supply, name: str, centres: Floats | None = None) -> list[Finding]:
    """Whether depth maps or a separate map give depths that suit neither metres nor the poses."""
    is_map = _uses_a_map(supply, name)
    if not is_map and name != depth.NAME:
        return []
    views = (view_of(supply, query, name) for query in _sample(supply))
    depths = [view.median_depth for view in views if view]
    if not depths:
        return []
    typical = float(np.median(depths))
    centres = supply.cam_from_world.centres if centres is None else centres
    extent = float(np.ptp(centres, axis=0).max())
    # A room in centimetres has depths that would suit a landscape, but its cameras move too little.
    has_moved = extent > typical / 3000
    farthest_m = 50 if is_map and has_moved else 300
    most_extents = 20 if is_map else 100
    suits_metres = 0.02 < typical < farthest_m
    suits_the_poses = extent / 100 < typical < most_extents * extent
    if suits_metres or suits_the_poses:
        return []
    remedy = "--map" if is_map else "--depth-scale, which divides integers only"
    message = (
        f"a typical point lies at a depth of {typical:.4g}, while the cameras span {extent:.3g}. "
        f"The points may be in another unit than the reference{_likely_unit(typical, extent)}: "
        f"check {remedy}"
    )
    return [Finding(Code.DEPTH_UNIT, message)]


def _likely_unit(depth: float, extent_m: float) -> str:
    """The unit that brings a depth nearest to the size of the cameras' path, or of a room."""
    if depth < extent_m or depth < 1:
        return ""
    expected_m = np.clip(extent_m, 1.5, 30)
    unit = min(_PER_METRE, key=lambda unit: abs(np.log(depth / _PER_METRE[unit] / expected_m)))
    return f", such as {unit} for metres, which makes them {_PER_METRE[unit]} times too large"


def _uses_a_map(supply: Supply, name: str) -> bool:
    return name in (observed.NAME, visible.NAME) and supply.cloud is not supply.model


def _sample(supply: Supply) -> range:
    count = len(supply.names)
    return range(0, count, stride(count, 5))
