"""The two floors, and the columns that each fills."""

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
