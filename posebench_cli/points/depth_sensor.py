"""Depth maps as a sensor beside the photo's camera recorded them, without registration."""

from __future__ import annotations

import math
import re
import zlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from posebench_cli.arrays import Bools, Floats
from posebench_cli.geometry.cameras import Camera
from posebench_cli.points.depth_view import (
    DepthView,
    blocks_of,
    change_of,
    quick_distances_px,
    rays_of,
)
from posebench_cli.points.supply import Sensor
from posebench_cli.points.views import Drawing, PointView, median

REGISTERED = "registered to the photos already"
_DOWNLOADED_NAME = re.compile(r"seq-\d+/frame-\d+\.depth\.png")
_BORDER = 0.03
"""Registration leaves at least this share of the frame empty above, below and on the right."""
_BLIND_MARGIN = 1 / 80
"""A Kinect leaves its last 8 of 640 columns empty."""


def recorded(sensor: Sensor, path: Path, has_depth: Bools) -> bool:
    """Whether a map is as the sensor wrote it, by its empty borders or else by its name."""
    height, width = has_depth.shape
    rows = math.ceil(_BORDER * height)
    columns = math.ceil(_BORDER * width)
    borders = has_depth[:rows], has_depth[-rows:], has_depth[:, -columns:]
    has_empty_borders = not any(border.any() for border in borders)
    if has_empty_borders or path.name.endswith(".rendered.depth.png"):
        return False
    # Resizing may have blurred a column on either side of the margin's edge.
    blind = int(_BLIND_MARGIN * width)
    if blind > 1:
        is_margin_empty = not has_depth[:, 1 - blind :].any()
        if is_margin_empty and has_depth[:, -blind - 2].mean() > 0.2:
            return True
    target = path.resolve()
    is_full_size = (width, height) == (sensor.camera.width, sensor.camera.height)
    is_rendered = "render" in target.parent.parent.name.lower()
    has_the_name = _DOWNLOADED_NAME.fullmatch(f"{target.parent.name}/{target.name}")
    return is_full_size and not is_rendered and bool(has_the_name)


@dataclass(frozen=True, eq=False, kw_only=True)
class SensorView:
    """Every valid pixel of the sensor's map, as a point in front of the photo's camera."""

    source: str
    camera: Camera
    cam_from_world: Floats
    sensor: Sensor
    depths: Floats
    """(height, width) in single precision, over the sensor's whole image; 0 where there is none."""

    @property
    def assumption(self) -> str:
        owner = "the sensor's" if self.sensor.is_posed else "the colour camera's"
        return f"the depth sensor's own, with the reference's poses as {owner}"

    @cached_property
    def num_points(self) -> int:
        return sum(block.shape[1] for block in self._blocks)

    @property
    def median_depth(self) -> float:
        return 1 / median(np.concatenate([block[3] for block in self._blocks]))

    @property
    def fingerprint(self) -> str:
        depths = f"{self.depths.shape} {zlib.crc32(self.depths.data)}"
        return f"{self.camera.fingerprint} {depths} sensor {self.sensor.is_posed}"

    @np.errstate(all="ignore")
    def errors_px(
        self, cam_from_world: Floats, camera: Camera | None = None
    ) -> tuple[float, float]:
        camera = camera or self.camera
        if not (self.camera.is_pinhole and camera.is_pinhole):
            return self._through_a_lens(cam_from_world, camera)
        # The point (x, y, 1) / w goes to ((x, y, 1) + q) / w in the reference camera's frame.
        # Only the small q is computed, which makes single precision enough.
        turn, shift = change_of(self.cam_from_world, cam_from_world)
        own_from_theirs = np.linalg.solve(self.camera.calibration, camera.calibration)
        change = own_from_theirs @ np.column_stack([turn + np.eye(3), shift]) - np.eye(3, 4)
        focals_px = self.camera.calibration.diagonal()[:2, None].astype(np.float32)
        largest = total = 0.0
        for block in self._blocks:
            q = change.astype(np.float32) @ block
            if not q[2].min() > -1:
                return math.inf, math.inf
            offsets = q[:2] - block[:2] * q[2]
            offsets *= focals_px
            offsets *= offsets
            distances = np.sqrt(offsets[0] + offsets[1])
            distances /= 1 + q[2]
            largest = max(largest, float(distances.max()))
            total += float(distances.sum())
        if not math.isfinite(total):
            return math.inf, math.inf
        return largest, total / self.num_points

    def thinned(self, most: int) -> PointView:
        return self._points.thinned(most)

    def drawing(
        self, cam_from_world: Floats, camera: Camera | None = None, most: int = 120
    ) -> Drawing:
        return self.registered.drawing(cam_from_world, camera, most)

    @cached_property
    def registered(self) -> DepthView:
        """The map that the photo's camera would have recorded, to the nearest pixel."""
        height, width = self.depths.shape
        inside = self.camera.contains(self._points.pixels)
        scale = [width / self.camera.width, height / self.camera.height]
        places = (self._points.pixels[inside] * scale).astype(int)
        columns, rows = places.clip(max=[width - 1, height - 1]).T
        depths = np.full(self.depths.shape, np.inf, np.float32)
        np.minimum.at(depths, (rows, columns), self._points.depths[inside].astype(np.float32))
        depths[np.isinf(depths)] = 0
        return DepthView(
            source=self.source,
            camera=self.camera,
            cam_from_world=self.cam_from_world,
            depths=depths,
        )

    def _through_a_lens(self, cam_from_world: Floats, camera: Camera) -> tuple[float, float]:
        """Single precision serves if it can for every block, and double precision otherwise."""
        turn, shift = change_of(self.cam_from_world, cam_from_world)
        estimate_from_truth = np.column_stack([turn + np.eye(3), shift]).astype(np.float32)
        largest = total = 0.0
        for block in self._blocks:
            origins = self.camera.project_quickly(block[:3])
            xyz_cam = estimate_from_truth @ block
            distances = quick_distances_px(xyz_cam, camera, origins, self.camera)
            if distances is None:
                return self._points.errors_px(cam_from_world, camera)
            largest = max(largest, float(distances.max()))
            total += float(distances.sum())
        if not math.isfinite(total):
            return math.inf, math.inf
        return largest, total / self.num_points

    @cached_property
    def _blocks(self) -> list[Floats]:
        """(4, n) for each block of rows with points: x / z, y / z, 1 and 1 / z in the camera."""
        shift = self.sensor.cam_from_sensor[:, 3:].astype(np.float32)
        blocks = []
        rays_by_block = _rays(self.sensor, self.depths.shape)
        for rows, rays in zip(blocks_of(self.depths.shape), rays_by_block, strict=True):
            depths = self.depths[rows].ravel()
            valid = np.flatnonzero(depths > 0)
            if not len(valid):
                continue
            block = np.empty((4, len(valid)), np.float32)
            rays.take(valid, axis=1, out=block[:3], mode="clip")
            block[:3] *= depths.take(valid)
            block[:3] += shift
            np.divide(1, block[2], out=block[3])
            block[:2] *= block[3]
            block[2] = 1
            blocks.append(block)
        return blocks

    @cached_property
    def _points(self) -> PointView:
        points = np.concatenate(self._blocks, axis=1, dtype=float)
        xyz_cam = (points[:3] / points[3]).T
        xyz_world = (xyz_cam - self.cam_from_world[:, 3]) @ self.cam_from_world[:, :3]
        return PointView(
            source=self.source,
            camera=self.camera,
            xyz_world=xyz_world,
            pixels=self.camera.project(xyz_cam),
            depths=xyz_cam[:, 2],
        )


@lru_cache(maxsize=2)
def _rays(sensor: Sensor, shape: tuple[int, ...]) -> list[Floats]:
    """For each block of a map: its (3, n) rays, turned into the camera's frame."""
    rotation = sensor.cam_from_sensor[:, :3]
    return [(rotation @ rays).astype(np.float32) for rays, _ in rays_of(sensor.camera, shape)]
