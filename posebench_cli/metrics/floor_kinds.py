"""The two floors, and the columns that each fills."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Floor:
    title: str
    case: str
    """What it is the right floor for."""
    pixels: str
    position: str
    rotation_deg: str

    @property
    def radii(self) -> list[str]:
        return [self.pixels, self.position, self.rotation_deg]


FIXED_MAP = Floor(
    title="fixed-map floor",
    case="a localiser that works in the reference's own map",
    pixels="floor_px",
    position="position_radius",
    rotation_deg="rotation_radius_deg",
)
BUNDLE = Floor(
    title="bundle floor",
    case="poses that were made without the reference's map",
    pixels="bundle_floor_px",
    position="bundle_floor_position",
    rotation_deg="bundle_floor_rotation_deg",
)
BUNDLE_STATUS = "bundle_status"
PAIR_FLOOR = "pair_floor_deg"
"""A column of the rows of `eval`, which is the same throughout a scene."""
BUNDLE_COLUMNS = [BUNDLE_STATUS, *BUNDLE.radii]
LEVEL = 0.95
SUBSAMPLE_PERCENTS = (50, 30, 10)
SUBSAMPLE_COLUMNS = {
    percent: [f"sub{percent}_position", f"sub{percent}_rotation_deg"]
    for percent in SUBSAMPLE_PERCENTS
}


def reasons_for_no_floor(statuses: Iterable[str]) -> str:
    """As in `2 degenerate, 1 no_observations`; empty if every image has a floor."""
    counts = Counter(status for status in statuses if status != "ok")
    return ", ".join(f"{counts[status]:,} {status}" for status in sorted(counts))
