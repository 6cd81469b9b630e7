"""The errors of a depth map's pixels, in blocks of rows that stay in the cache."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from posebench_cli.arrays import Bools, Floats, Ints, stride
from posebench_cli.geometry.cameras import Camera
from posebench_cli.points.views import Drawing, PointView, median

_BLOCK_PIXELS = 2**15
_HEAT_CELLS = 64
"""A heat map has at most this many cells along the frame's longer side."""


@dataclass(frozen=True, eq=False, kw_only=True)
class DepthView:
    """Every valid pixel of a depth map that is registered to its photo."""

    source: str
    camera: Camera
    cam_from_world: Floats
    depths: Floats
    """(height, width) in single precision, over the camera's whole image; 0 where there is none."""
    assumption: str = ""

    @cached_property
    def num_points(self) -> int:
        return int(np.count_nonzero(self.depths > 0))

    @property
    def median_depth(self) -> float:
        return median(self.depths.ravel(), skipped=self.depths.size - self.num_points)

    @property
    def fingerprint(self) -> str:
        return f"{self.camera.fingerprint} {self.depths.shape} {zlib.crc32(self.depths.data)}"

    @np.errstate(all="ignore")
    def errors_px(
        self, cam_from_world: Floats, camera: Camera | None = None
    ) -> tuple[float, float]:
        largest = total = 0.0
        for distances in self._distances_px(cam_from_world, camera or self.camera):
            largest = max(largest, float(distances.max()))
            total = total + float(distances.sum())
        if not math.isfinite(total):
            return math.inf, math.inf
        return largest, total / self.num_points

    @np.errstate(all="ignore")
    def dcre(self, cam_from_world: Floats, camera: Camera | None = None) -> float:
        """The mean error in diagonals of the image, as RIO10's scorer has it.

        No pixel counts for more than one diagonal. Through a pinhole, a point behind the estimate
        is projected all the same, and the first pixel is at (0, 0).
        """
        camera = camera or self.camera
        diagonal_px = math.hypot(self.camera.width, self.camera.height)
        turn, shift = change_of(self.cam_from_world, cam_from_world)
        blocks: Iterator[Floats]
        if self.camera.is_pinhole and camera.is_pinhole:
            u, v = _pixel_centres(self.camera, self.depths.shape)
            moves = self._pinhole_moves(turn, shift, camera, u - u[0], v - v[0])
            blocks = (np.where(valid, lengths / np.abs(z), 0) for lengths, z, valid in moves)
        else:
            blocks = self._through_a_lens(turn, shift, camera)
        total_px = sum(float(np.fmin(distances, diagonal_px).sum()) for distances in blocks)
        return total_px / diagonal_px / self.num_points

    def thinned(self, most: int) -> PointView:
        return self._points(self._sample(most))

    @np.errstate(all="ignore")
    def drawing(
        self, cam_from_world: Floats, camera: Camera | None = None, most: int = 120
    ) -> Drawing:
        distances = np.concatenate([*self._distances_px(cam_from_world, camera or self.camera)])
        distances[np.isnan(distances)] = np.inf
        distances[self.depths == 0] = np.nan
        worst = int(np.argmax(np.where(self.depths > 0, distances, -1)))
        others = self._sample(most)
        others = others[others != worst][: most - 1]
        shown = self._points(np.array([worst, *others]))
        runner_up = float(np.fmax.reduce(np.delete(distances, worst), initial=np.nan))
        offsets = shown.offsets_px(cam_from_world, camera)
        return Drawing(shown.pixels, offsets, 0, runner_up, _heat_map(distances))

    def depths_at(self, pixels: Floats) -> Floats:
        """The map's depths at (n, 2) pixels of the camera's image; 0 outside it."""
        inside = self.camera.contains(pixels)
        height, width = self.depths.shape
        scale = [width / self.camera.width, height / self.camera.height]
        places = np.where(inside[:, None], pixels, 0) * scale
        columns, rows = places.astype(int).T
        return self.depths[rows.clip(max=height - 1), columns.clip(max=width - 1)] * inside

    def _sample(self, most: int) -> Ints:
        """Flat indices of valid pixels: on a square grid, unless that misses most of them."""
        step = math.ceil(math.sqrt(self.num_points / most))
        on_grid = np.zeros(self.depths.shape, bool)
        on_grid[step // 2 :: step, step // 2 :: step] = True
        valid = np.flatnonzero(on_grid & (self.depths > 0))
        if len(valid) < most / 4:
            valid = np.flatnonzero(self.depths)
        return valid[np.linspace(0, len(valid) - 1, min(most, len(valid)), dtype=int)]

    def _points(self, indices: Ints) -> PointView:
        rows, columns = np.unravel_index(indices, self.depths.shape)
        across, down = _pixel_centres(self.camera, self.depths.shape)
        depths = self.depths[rows, columns].astype(float)
        rays = self.camera.unproject(np.column_stack([across[columns], down[rows]]))
        rotation = self.cam_from_world[:, :3]
        translation = self.cam_from_world[:, 3]
        return PointView(
            source=self.source,
            camera=self.camera,
            xyz_world=(rays * depths[:, None] - translation) @ rotation,
            pixels=self.camera.project(rays),
            depths=depths,
        )

    def _distances_px(self, cam_from_world: Floats, camera: Camera) -> Iterator[Floats]:
        """A block of rows at a time: 0 without depth, and not finite for a point with no pixel."""
        turn, shift = change_of(self.cam_from_world, cam_from_world)
        if self.camera.is_pinhole and camera.is_pinhole:
            return self._through_a_pinhole(turn, shift, camera)
        return self._through_a_lens(turn, shift, camera)

    def _through_a_lens(self, turn: Floats, shift: Floats, camera: Camera) -> Iterator[Floats]:
        """Single precision serves the blocks that it can, and double precision the others."""
        shape = self.depths.shape
        rotation = turn + np.eye(3)
        for index, rows in enumerate(blocks_of(shape)):
            depths = self.depths[rows]
            distances = self._quickly_through_a_lens(index, rotation, shift, camera)
            if distances is None:
                rays, pixels = rays_of(self.camera, shape)[index]
                xyz_cam = rotation @ rays * depths.ravel() + shift[:, None]
                x, y = self.camera.offsets_px(camera.project(xyz_cam.T), pixels).T
                distances = np.where(depths.ravel() > 0, np.sqrt(x * x + y * y), 0)
            yield distances.reshape(depths.shape)

    def _quickly_through_a_lens(
        self, index: int, rotation: Floats, shift: Floats, camera: Camera
    ) -> Floats | None:
        """The (n,) errors of one block; None if either lens needs double precision there."""
        rays, origins = _single_rays_of(self.camera, self.depths.shape)[index]
        valid, inverse = self._inverses[index]
        # Each point is divided by its depth, which leaves its pixel where it is.
        xyz_cam = rotation.astype(np.float32) @ rays
        xyz_cam += shift.astype(np.float32)[:, None] * inverse.ravel()
        distances = quick_distances_px(xyz_cam, camera, origins, self.camera)
        if distances is not None:
            distances *= valid.ravel()
        return distances

    def _through_a_pinhole(self, turn: Floats, shift: Floats, camera: Camera) -> Iterator[Floats]:
        u, v = _pixel_centres(self.camera, self.depths.shape)
        for lengths, z, valid in self._pinhole_moves(turn, shift, camera, u, v):
            if not z.min() > 0:
                z[z <= 0] = np.nan  # A point behind the camera has no pixel.
                z[valid == 0] = 1
            lengths /= z
            lengths *= valid
            yield lengths

    def _pinhole_moves(
        self, turn: Floats, shift: Floats, camera: Camera, u: Floats, v: Floats
    ) -> Iterator[tuple[Floats, Floats, Floats]]:
        """For each block: a length and a z, whose ratio is the error, and 1 where there is depth.

        The pixel p = (u, v, 1) at the depth d goes to p + q, with q = E p + e / d.
        So it moves by (qx - u qz, qy - v qz) / (1 + qz). No large terms cancel in that, which
        makes single precision enough. The terms without d are polynomials in v.
        """
        own = self.camera.calibration
        theirs = camera.calibration
        ex, ey, ez = (theirs @ turn + (theirs - own)) @ np.linalg.inv(own)
        tx, ty, tz = theirs @ shift
        qx, qy, qz = (e[0] * u + e[2] for e in (ex, ey, ez))
        zero = 0 * u
        terms = [
            [qx - u * qz, ex[1] - u * ez[1], zero],
            [qy, ey[1] - qz, zero - ez[1]],
            [1 + qz, zero + ez[1], zero],
        ]
        coefficients = np.array(terms, np.float32)
        powers = np.vander(v, 3, increasing=True).astype(np.float32)
        by_column = (tx - u * tz).astype(np.float32)
        by_row = (ty - v * tz).astype(np.float32)
        blocks = blocks_of(self.depths.shape)
        for rows, (valid, inverse) in zip(blocks, self._inverses, strict=True):
            x, y, z = powers[rows] @ coefficients
            x += inverse * by_column
            y += inverse * by_row[rows, None]
            z += inverse * np.float32(tz)
            x *= x
            y *= y
            x += y
            yield np.sqrt(x, out=x), z, valid

    @cached_property
    def _inverses(self) -> list[tuple[Floats, Floats]]:
        """For each block: 1 where there is depth, and 1 / depth; both 0 elsewhere."""
        # One large allocation is reused from map to map, where many small ones are paged in anew.
        valid, inverse = np.empty((2, *self.depths.shape), np.float32)
        np.greater(self.depths, 0, out=valid)
        np.subtract(1, valid, out=inverse)
        inverse += self.depths
        np.divide(valid, inverse, out=inverse)
        return [(valid[rows], inverse[rows]) for rows in blocks_of(self.depths.shape)]


def quick_distances_px(
    xyz_cam: Floats, camera: Camera, origins: Floats | None, true_camera: Camera
) -> Floats | None:
    """How far (3, n) points land from `origins`, a quick projection through `true_camera`.

    None if either of the projections cannot be made quickly.
    """
    if origins is None or (offsets := camera.project_quickly(xyz_cam)) is None:
        return None
    offsets -= origins
    if camera != true_camera:
        offsets += (camera.calibration - true_camera.calibration)[:2, 2:].astype(np.float32)
    offsets *= offsets
    x, y = offsets
    x += y
    return np.sqrt(x, out=x)


def _heat_map(distances_px: Floats) -> Floats:
    """The largest of the (height, width) errors in each cell of a coarse grid, ignoring NaN."""
    step = stride(max(distances_px.shape), _HEAT_CELLS)
    heat = distances_px
    for axis, size in enumerate(distances_px.shape):
        cells = math.ceil(size / step)
        starts = np.arange(cells) * size // cells
        heat = np.fmax.reduceat(heat, starts, axis)
    return heat.astype(float)


def change_of(truth: Floats, estimate: Floats) -> tuple[Floats, Floats]:
    """The 3x3 `turn` and the (3,) `shift` between two 3x4 matrices `cam_from_world`.

    A point at x in the true camera's frame is at x + turn x + shift in the estimated camera's.
    """
    change = estimate - truth
    turn = change[:, :3] @ truth[:, :3].T
    return turn, change[:, 3] - turn @ truth[:, 3]


@lru_cache(maxsize=2)
def rays_of(camera: Camera, shape: tuple[int, ...]) -> list[tuple[Floats, Floats]]:
    """For each block of a map: its (3, n) rays, and their (n, 2) pixels; NaN where it has none."""
    across, down = _pixel_centres(camera, shape)
    blocks = []
    for rows in blocks_of(shape):
        centres_px = np.reshape(np.meshgrid(across, down[rows]), (2, -1)).T
        rays = camera.unproject(centres_px)
        blocks.append((rays.T, camera.project(rays)))
    return blocks


@lru_cache(maxsize=2)
def _single_rays_of(camera: Camera, shape: tuple[int, ...]) -> list[tuple[Floats, Floats | None]]:
    """For each block: its (3, n) rays in single precision, and their quick projection."""
    blocks = [np.nan_to_num(rays).astype(np.float32) for rays, _ in rays_of(camera, shape)]
    for rays in blocks:
        rays[2] = 1  # A pixel without a ray has no depth either, so the axis may stand in.
    return [(rays, camera.project_quickly(rays)) for rays in blocks]


@lru_cache(maxsize=2)
def has_ray(camera: Camera, shape: tuple[int, ...]) -> Bools:
    """Which of a map's (height, width) pixels the camera can look through."""
    blocks = [np.isfinite(rays[0]) for rays, _ in rays_of(camera, shape)]
    return np.concatenate(blocks).reshape(shape)


def _pixel_centres(camera: Camera, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """Where a map's columns and rows lie in the camera's image."""
    height, width = shape
    across = (np.arange(width) + 0.5) * (camera.width / width)
    down = (np.arange(height) + 0.5) * (camera.height / height)
    return across, down


def blocks_of(shape: tuple[int, ...]) -> list[slice]:
    """The rows of a (height, width) map, in blocks of about `_BLOCK_PIXELS` pixels."""
    height, width = shape
    step = math.ceil(_BLOCK_PIXELS / width)
    return [slice(start, start + step) for start in range(0, height, step)]
