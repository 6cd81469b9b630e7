"""Points and their measurements, as NVM and Bundler files both write them.

Neither format stores an image's size or its principal point, so these are inferred here.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeAlias, overload

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.findings import Code, InputError, counted
from posebench_cli.formats.models.nvm_bundler_lines import Block, read_points
from posebench_cli.geometry.cameras import Camera
from posebench_cli.geometry.poses import MAX_COORDINATE, to_camera
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.records.structure import LazyStructure, ObservationTable, Structure

_MAX_PIXEL = 2**29
_MAX_SCATTER_RAD = 0.02
_LIKE_FOCALS = 1.25
"""Photos whose focal lengths lie within this factor are alike. One camera's vary nearly so much."""

Pair: TypeAlias = tuple[float, float]


class ImagePlane(NamedTuple):
    """An image's size and principal point in pixels, and how the file measures in it."""

    size: tuple[int, int]
    principal_point: Pair
    from_centre: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Tracks:
    """A file's cameras and points. The points are slow to parse, so they wait until needed."""

    poses: PoseSet
    """One for each of the file's cameras."""
    intrinsics: Floats
    """(cameras, 3): f, k1 and k2, for the radial factor 1 + k1 r^2 + k2 r^4."""
    make_camera: Callable[[Floats, ImagePlane], Camera]
    """Makes the format's camera from a row of `intrinsics`."""
    blocks: Sequence[Block]
    lines_a_point: int = 1
    y_is_up: bool = False
    principal_point: Pair | None = None
    """The principal point of all cameras, if the file states one."""
    size: tuple[int, int] | None = None
    """The size of all photos in a known dataset. It is used where the measurements fit into it."""

    def attach(self, poses: PoseSet, images: Ints) -> PoseSet:
        """Give cameras and points to poses whose row i is the file's camera `images[i]`, or -1."""
        focals = np.where(images >= 0, self.intrinsics[images, 0], np.nan)
        return replace(
            poses,
            cameras=_LazyCameras(self, images),
            focals_px=np.where((focals > 0) & (focals < _MAX_PIXEL), focals, np.nan),
            points=LazyStructure(self.structure).for_images(images),
        )

    def structure(self) -> Structure:
        return self._model[0]

    def camera(self, image: int) -> Camera | None:
        return self._cameras[image]

    @cached_property
    def _cameras(self) -> list[Camera | None]:
        """Each image's camera, or None for all if the points are damaged.

        Poses need no cameras, so the damage is an error only to whoever asks for the structure.
        """
        try:
            return self._model[1]
        except InputError:
            return [None] * len(self.intrinsics)

    @cached_property
    def _model(self) -> tuple[Structure, list[Camera | None]]:
        xyz, lengths, images, pixels = self._parse()
        table = ObservationTable(images, np.repeat(np.arange(len(xyz)), lengths), pixels)
        # VisualSFM and Bundler measure from the centre. COLMAP's NVM and Aachen's files do not.
        from_centre = bool(np.count_nonzero(pixels < 0) >= 0.05 * pixels.size)
        with np.errstate(all="ignore"):
            sizes, principal_points = self._sizes_and_principal_points(
                xyz, table, pixels, from_centre
            )
        if from_centre:
            pixels += np.nan_to_num(principal_points).take(images, axis=0)
        cameras = [
            self._usable_camera(*row, from_centre)
            for row in zip(self.intrinsics, sizes, principal_points, strict=True)
        ]
        if not len(xyz):
            return Structure.empty("the file has no points"), cameras
        measured = np.flatnonzero(np.bincount(images))
        unusable = np.array([image for image in measured if cameras[image] is None], int)
        message = f"no pixel errors for {counted(len(unusable), 'image')} with an absurd camera"
        warnings = self.poses.finding(Code.NO_CAMERAS, message, unusable)
        structure = Structure(xyz=xyz, track_lengths=lengths, observations=table, warnings=warnings)
        return structure, cameras

    def _usable_camera(
        self, intrinsics: Floats, size: Floats, principal_point: Floats, from_centre: bool
    ) -> Camera | None:
        if not size.min() > 0:
            return None
        plane = ImagePlane(
            (int(size[0]), int(size[1])), tuple(principal_point.tolist()), from_centre
        )
        try:
            with np.errstate(all="ignore"):
                return self.make_camera(intrinsics, plane)
        except ValueError:
            return None

    def _sizes_and_principal_points(
        self, xyz: Floats, table: ObservationTable, pixels: Floats, from_centre: bool
    ) -> tuple[Floats, Floats]:
        """Each image's size and principal point, both (cameras, 2); NaN where nothing tells."""
        count = len(self.intrinsics)
        if (stated := self._stated_principal_point(pixels)) is not None:
            farthest = pixels.max(axis=0, initial=0) + (stated if from_centre else 0)
            size = np.maximum(np.round(2 * stated), np.ceil(farthest))
            return np.tile(size, (count, 1)), np.tile(stated, (count, 1))
        extents, centres = np.full((2, count, 2), np.nan)
        for image in range(count):
            if len(measured := pixels.take(table.entries(image), axis=0)):
                reach = np.ceil([np.abs(column).max(initial=1) for column in measured.T])
                extents[image] = 2 * reach if from_centre else reach
                if not from_centre:
                    centres[image] = self._fitted_principal_point(
                        image, xyz[table.point_rows(image)], measured
                    )
        own = np.fmax(extents, 2 * centres)
        sizes = np.where(np.isnan(centres), _sizes_of_like_photos(self.intrinsics[:, 0], own), own)
        if self.size and from_centre:
            sizes[~(extents > np.add(self.size, 2)).any(axis=1)] = self.size
        return sizes, np.where(np.isnan(centres), sizes / 2, centres)

    def _stated_principal_point(self, pixels: Floats) -> Floats | None:
        """The file's principal point, unless it is just a small offset from the image's centre."""
        if self.principal_point is None:
            return None
        stated = np.array(self.principal_point)
        least = np.median(np.abs(pixels), axis=0) / 2 if len(pixels) else 0
        return stated if ((least < stated) & (stated < _MAX_PIXEL)).all() else None

    def _fitted_principal_point(self, image: int, xyz: Floats, measured: Floats) -> Floats:
        """An image's principal point: the offset of its measurements from their projected points.

        It is NaN if the offsets disagree.
        """
        focal, k1, k2 = self.intrinsics[image]
        xyz_cam = to_camera(self.poses.cam_from_world.matrices[image], xyz)
        ideal = xyz_cam[:, :2] / xyz_cam[:, 2:]
        squared = (ideal**2).sum(axis=1, keepdims=True)
        offsets = measured - focal * ideal * (1 + k1 * squared + k2 * squared**2)
        # COLMAP keeps the principal point at the centre of a whole number of pixels.
        centre = np.round(2 * np.median(offsets, axis=0)) / 2
        agree = np.median(np.abs(offsets - centre)) < _MAX_SCATTER_RAD * focal
        is_plausible = ((centre > 0) & (centre < _MAX_PIXEL)).all()
        return centre if agree and is_plausible else np.full(2, np.nan)

    def _parse(self) -> tuple[Floats, Ints, Ints, Floats]:
        """(points, 3) positions, track lengths, and each measurement's image and (x, y)."""
        path = Path(self.poses.source)
        xyz, lengths, images, pixels = read_points(path, self.blocks, self.lines_a_point)
        if not (_within(xyz, MAX_COORDINATE) and _within(pixels, _MAX_PIXEL)):
            raise InputError(f"{path}: a point or a measurement is not a plausible number")
        if not 0 <= images.min(initial=0) <= images.max(initial=0) < len(self.intrinsics):
            raise InputError(f"{path}: a measurement names a camera that the file lacks")
        if self.y_is_up:
            pixels[:, 1] *= -1
        return xyz, lengths, images, pixels


def _within(values: Floats, bound: float) -> bool:
    return bool(-bound < values.min(initial=0) and values.max(initial=0) < bound)


def _sizes_of_like_photos(focals: Floats, sizes: Floats) -> Floats:
    """(n, 2): for each photo, the largest size among those of a like focal length, or NaN.

    A photo's own measurements seldom reach its edges, but those of many photos together do.
    Long and short sides are pooled apart, since some photos may be upright.
    """
    pooled = np.full_like(sizes, np.nan)
    # In tenths of the factor, so that there are few distinct values however many photos.
    steps = np.round(10 * np.log(focals.clip(1, _MAX_PIXEL)) / np.log(_LIKE_FOCALS))
    known = ~np.isnan(sizes[:, 0])
    for step in np.unique(steps[np.isfinite(steps)]):
        like = sizes[known & (np.abs(steps - step) <= 10)]
        own = steps == step
        if len(like):
            long = like.max()
            short = like.min(axis=1).max()
            # Only a side longer than the short one tells how a photo is turned.
            wide, tall = (like > short).sum(axis=0)
            is_wide, is_tall = (sizes[own] > short).T
            upright = is_tall | (~is_wide & (tall > wide))
            pooled[own] = np.where(upright[:, None], [short, long], [long, short])
    return pooled


class _LazyCameras(Sequence[Camera | None]):
    def __init__(self, tracks: Tracks, images: Ints) -> None:
        self._tracks = tracks
        self._images = images

    def __len__(self) -> int:
        return len(self._images)

    @overload
    def __getitem__(self, row: int) -> Camera | None: ...
    @overload
    def __getitem__(self, row: slice) -> "_LazyCameras": ...
    def __getitem__(self, row: int | slice) -> "Camera | _LazyCameras | None":
        if isinstance(row, slice):
            return _LazyCameras(self._tracks, self._images[row])
        return self._tracks.camera(self._images[row]) if self._images[row] >= 0 else None
