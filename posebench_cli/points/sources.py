"""The list of sources of points."""

from typing import Protocol

import numpy as np

from posebench_cli.findings import Code, Finding
from posebench_cli.points import depth, observed, virtual, visible
from posebench_cli.points.supply import Supply
from posebench_cli.points.views import View


class Source(Protocol):
    """A module."""

    NAME: str

    def view(self, supply: Supply, query: int, /) -> View | None:
        """None if the query has no camera, or no points."""


SOURCES: tuple[Source, ...] = (observed, visible, depth, virtual)
_BY_NAME = {source.NAME: source for source in SOURCES}


def view_of(supply: Supply, query: int, name: str) -> View | None:
    """An image that observes nothing falls back to the visible points."""
    view = _BY_NAME[name].view(supply, query)
    if view is None and name == observed.NAME:
        return visible.view(supply, query)
    return view


def unit_doubts(supply: Supply, name: str) -> list[Finding]:
    """Whether depth maps or a separate map give depths that suit neither metres nor the poses."""
    is_brought = name == depth.NAME or (name != virtual.NAME and supply.cloud is not supply.model)
    count = len(supply.names)
    sample = range(0, count, -(-count // 5)) if is_brought and count else ()
    depths = [view.median_depth for query in sample if (view := view_of(supply, query, name))]
    if not depths:
        return []
    typical = float(np.median(depths))
    extent = float(np.ptp(supply.cam_from_world.centres, axis=0).max())
    if 0.02 < typical < 300 or extent / 100 < typical < 100 * extent:
        return []
    remedy = "--depth-scale, which divides integers only" if name == depth.NAME else "--map"
    message = (
        f"a typical point lies at a depth of {typical:.4g}, while the cameras span {extent:.3g}. "
        f"The points may be in another unit than the reference: check {remedy}"
    )
    return [Finding(Code.DEPTH_UNIT, message)]
