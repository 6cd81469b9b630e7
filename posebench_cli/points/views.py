"""What a source of points returns for one image, and the errors that it measures."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np

from posebench_cli import digest
from posebench_cli.arrays import Floats, Ints, stride
from posebench_cli.geometry.cameras import Camera
from posebench_cli.geometry.poses import to_camera


class Drawing(NamedTuple):
    """A sample of an image's points, and where an estimate moves them."""

    pixels: Floats
    """(n, 2), under the reference pose."""
    offsets_px: Floats
    """(n, 2), to the estimate's projection; not finite where it has none."""
    deciding: int
    """The row of the point that gives the maximum."""
    runner_up_px: float
    """The maximum without that point; NaN if there is no other."""
    heat: Floats | None = None
    """Of a depth map: (rows, columns) errors in pixels over the frame, NaN without depth."""


class View(Protocol):
    """The points by which an image is scored, as the reference pose sees them.

    `cam_from_world` is an estimate's 3x4 matrix. It is projected through `camera` where that is
    given, which must have the size of the view's own.
    """

    @property
    def source(self) -> str: ...

    @property
    def camera(self) -> Camera: ...

    @property
    def assumption(self) -> str:
        """What a depth map was taken to be, where that was in doubt."""

    @property
    def num_points(self) -> int: ...

    @property
    def median_depth(self) -> float: ...

    @property
    def fingerprint(self) -> str:
        """A text that changes whenever the camera or the points do."""

    def errors_px(
        self, cam_from_world: Floats, camera: Camera | None = None
    ) -> tuple[float, float]:
        """The maximum and the mean reprojection difference; infinite if a point has none."""

    def thinned(self, most: int) -> PointView: ...

    def drawing(
        self, cam_from_world: Floats, camera: Camera | None = None, most: int = 120
    ) -> Drawing: ...


def median(values: Floats, skipped: int = 0) -> float:
    """The median of (n,) values without the `skipped` smallest. It is faster than np.median."""
    middle, is_odd = divmod(len(values) + skipped, 2)
    parted = np.partition(values, middle)
    upper = float(parted[middle])
    lower = float(parted[: middle + is_odd].max())
    return (upper + lower) / 2


@lru_cache(maxsize=16)
def _scattered(count: int, most: int) -> Ints:
    """Some of `count` rows, by a seeded draw, since every nth point of a grid makes stripes."""
    return np.random.default_rng(0).choice(count, min(count, most), replace=False)


@dataclass(frozen=True, eq=False, kw_only=True)
class PointView:
    """A view of (n, 3) points, with their (n, 2) pixels and (n,) depths."""

    source: str
    camera: Camera
    xyz_world: Floats
    pixels: Floats
    depths: Floats
    origin: str = ""
    """Stands for the points in the fingerprint, where rounding may affect them or their choice."""
    assumption: str = ""

    @classmethod
    def of(
        cls,
        source: str,
        camera: Camera,
        cam_from_world: Floats,
        xyz_world: Floats,
        origin: str = "",
    ) -> PointView | None:
        """A view of the points that the reference pose can project; None if there are none."""
        if not len(xyz_world):
            return None
        xyz_cam = to_camera(cam_from_world, xyz_world)
        pixels = cls._project(camera, xyz_cam)
        if not math.isfinite(pixels.sum()):
            # Transformed again, so that rounding is the same as for an estimate of the same pose.
            kept = np.isfinite(pixels).all(axis=1)
            if not kept.all():
                return cls.of(source, camera, cam_from_world, xyz_world[kept], origin)
        depths = camera.depths(xyz_cam)
        return cls(
            source=source,
            camera=camera,
            xyz_world=xyz_world,
            pixels=pixels,
            depths=depths,
            origin=origin,
        )

    @property
    def num_points(self) -> int:
        return len(self.pixels)

    @property
    def median_depth(self) -> float:
        return median(self.depths)

    @property
    def fingerprint(self) -> str:
        return f"{self.camera.fingerprint} {self.origin or digest.of_points(self.xyz_world)}"

    def offsets_px(self, cam_from_world: Floats, camera: Camera | None = None) -> Floats:
        """(n, 2): where each point moves; not finite if it is unprojectable."""
        pixels = self._project(camera or self.camera, to_camera(cam_from_world, self.xyz_world))
        return self.camera.offsets_px(pixels, self.pixels)

    def distances_px(self, cam_from_world: Floats, camera: Camera | None = None) -> Floats:
        x, y = self.offsets_px(cam_from_world, camera).T
        return np.sqrt(x * x + y * y)

    def errors_px(
        self, cam_from_world: Floats, camera: Camera | None = None
    ) -> tuple[float, float]:
        distances = self.distances_px(cam_from_world, camera)
        total = float(distances.sum())
        if not math.isfinite(total):
            return math.inf, math.inf
        return float(distances.max()), total / len(distances)

    def thinned(self, most: int) -> PointView:
        kept = slice(None, None, stride(self.num_points, most))
        return replace(
            self, xyz_world=self.xyz_world[kept], pixels=self.pixels[kept], depths=self.depths[kept]
        )

    def drawing(
        self, cam_from_world: Floats, camera: Camera | None = None, most: int = 120
    ) -> Drawing:
        offsets = self.offsets_px(cam_from_world, camera)
        distances = np.hypot(offsets[:, 0], offsets[:, 1])
        distances[np.isnan(distances)] = np.inf
        worst = int(distances.argmax())
        distances[worst] = -1
        runner_up = float(distances.max()) if len(offsets) > 1 else math.nan
        others = _scattered(len(offsets), most)
        shown = np.append(worst, others[others != worst][: most - 1])
        return Drawing(self.pixels[shown], offsets[shown], 0, runner_up)

    @staticmethod
    def _project(camera: Camera, xyz_cam: Floats) -> Floats:
        return camera.project(xyz_cam)
