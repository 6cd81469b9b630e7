"""All that a scene offers to the sources of points."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.geometry.cameras import Camera
from posebench_cli.geometry.poses import Poses
from posebench_cli.records.structure import Structure

_Prepared = TypeVar("_Prepared")


@dataclass(frozen=True, kw_only=True)
class Sensor:
    """The depth camera whose maps may not have been registered to the photos."""

    camera: Camera
    colour_from_depth: tuple[float, ...]
    """qw qx qy qz tx ty tz."""
    is_posed: bool
    """Whether the reference's poses are the sensor's own, and not the colour camera's."""

    @cached_property
    def cam_from_sensor(self) -> Floats:
        """The 3x4 matrix into the frame that the reference's poses lead to."""
        if self.is_posed:
            return np.eye(3, 4)
        return Poses.from_rows(np.array(self.colour_from_depth)).matrices


@dataclass(frozen=True, eq=False, kw_only=True)
class Supply:
    """`names`, `cam_from_world`, `cameras` and `images` have one entry a query."""

    names: Sequence[str]
    cam_from_world: Poses
    cameras: Sequence[Camera | None]
    model: Structure
    """The reference's own points and observations."""
    images: Ints
    """Each query's row in the model."""
    cloud: Structure
    """What gives the visible points: a separate map, or else the model."""
    depth_folder: Path | None = None
    depth_scale: float = 1000.0
    """How many steps of a depth map of integers make one unit of length."""
    depth_range: tuple[float, float] | None = None
    sensor: Sensor | None = None
    projects_behind: bool = False
    """Whether a virtual point behind an estimate is projected all the same."""
    _prepared: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def once(self, prepare: Callable[[Supply], _Prepared]) -> _Prepared:
        """What a source works out for the whole scene, on its first image."""
        if prepare not in self._prepared:
            self._prepared[prepare] = prepare(self)
        return self._prepared[prepare]
