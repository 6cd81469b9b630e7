"""The result of judging a reference by its own observations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from posebench_cli.arrays import Floats
from posebench_cli.findings import Finding, counted
from posebench_cli.geometry.poses import Poses
from posebench_cli.metrics.floor_kinds import BUNDLE, FIXED_MAP, Floor
from posebench_cli.settings import Settings

QUANTILES = {"min": 0.0, "median": 0.5, "q75": 0.75, "q95": 0.95, "max": 1.0}
COUNT_WITHOUT = {FIXED_MAP: "no_floor", BUNDLE: "no_bundle_floor"}
CAMERA_COLUMNS = ["scene", "camera", "images", "focal_px", "focal_margin_px"]


def _no_covariances() -> Floats:
    return np.empty((0, 6, 6))


@dataclass(frozen=True, eq=False, kw_only=True)
class Distribution:
    """How many of a group's images have a floor below each threshold."""

    floor: Floor
    group: str
    num_images: int
    """Of the group, with a floor or without."""
    thresholds_px: Floats
    percent: Floats
    """Of the images that have this floor."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ReferenceUncertainty:
    """If the reference is secret, the fields that have a default are empty."""

    summary: pd.DataFrame
    """Quantiles of each radius, by group."""
    counts: Mapping[str, int]
    reasons: Mapping[Floor, str]
    """For each floor that was asked for, why images lack it, as in `2 degenerate`."""
    distributions: Sequence[Distribution]
    pair_floors_deg: Mapping[str, float]
    """The tightest threshold for the pair metrics, by scene, where it is known."""
    signature: str
    settings: Settings
    query_origin: str
    warnings: Sequence[Finding]
    images: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A row an image. A floor's radii are NaN where its status is not `ok`."""
    covariances: Floats = field(default_factory=_no_covariances)
    """(images, 6, 6) in the fixed map, over (dtheta in the camera's frame, dcentre in the
    world's)."""
    bundle_covariances: Floats = field(default_factory=_no_covariances)
    """The same in the bundle. It is empty with `no_bundle`."""
    cameras: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=CAMERA_COLUMNS))
    """A row a camera of the bundle: its focal length, and half of its 95 % interval."""
    cam_from_world: Mapping[str, Poses] = field(default_factory=dict)
    """By scene, in the order of `images`."""

    @property
    def pair_floor_deg(self) -> float | None:
        """The tightest threshold for the pair metrics that every scene supports."""
        return max(self.pair_floors_deg.values(), default=None)

    def num_without(self, floor: Floor) -> int:
        return self.counts[COUNT_WITHOUT[floor]]

    def __repr__(self) -> str:
        queries = counted(self.counts["queries"], "query", "queries")
        lacking = (f"{self.num_without(floor):,} without a {floor.title}" for floor in self.reasons)
        return f"<ReferenceUncertainty: {queries}, {', '.join(lacking)}>"
