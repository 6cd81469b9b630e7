"""Camera poses and similarity transforms, immutable and batched."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from posebench_cli.arrays import Bools, Floats, Ints, lengths, median
from posebench_cli.geometry import rotations

# Beyond this a coordinate is garbage, and its square would overflow in later sums.
MAX_COORDINATE = 1e100


@dataclass(frozen=True, eq=False)
class Poses:
    """`cam_from_world`: x_cam = R(wxyz) x_world + translation. An invalid pose is all NaN."""

    wxyz: Floats
    translation: Floats

    @staticmethod
    def from_rows(rows: Floats) -> Poses:
        """From (..., 7) rows of `qw qx qy qz tx ty tz`, with quaternions of any length."""
        wxyz = rotations.normalise(rows[..., :4])
        translation = rows[..., 4:]
        has_rotation = np.isfinite(wxyz).all(axis=-1)
        has_translation = (np.abs(translation) < MAX_COORDINATE).all(axis=-1)
        valid = np.asarray(has_rotation & has_translation)[..., None]
        return Poses(np.where(valid, wxyz, np.nan), np.where(valid, translation, np.nan))

    @staticmethod
    def from_centres(wxyz: Floats, centres: Floats) -> Poses:
        return Poses(wxyz, -rotations.rotate(wxyz, centres))

    @staticmethod
    def from_matrices(matrices: Floats) -> Poses:
        """From (..., 3 or 4, 4) matrices [R | t]: the nearest rotation to R, and t as it is.

        Of camera-to-world matrices, `from_matrices(...).inverse()` therefore keeps the centres.
        """
        valid = np.expand_dims((np.abs(matrices) < MAX_COORDINATE).all(axis=(-2, -1)), -1)
        wxyz = rotations.nearest(np.where(valid[..., None], matrices[..., :3, :3], 0.0))
        return Poses(np.where(valid, wxyz, np.nan), np.where(valid, matrices[..., :3, 3], np.nan))

    def inverse(self) -> Poses:
        """`a_from_b` from `b_from_a`."""
        return Poses(rotations.inverse(self.wxyz), self.centres)

    def __getitem__(self, index: Any) -> Poses:
        return Poses(self.wxyz[index], self.translation[index])

    def take(self, rows: Ints) -> Poses:
        """The poses at these rows; -1 gives an invalid one. All rows in order need no copy."""
        if np.array_equal(rows, np.arange(len(self.wxyz))):
            return self
        numbers = np.full((len(rows), 7), np.nan)
        known = rows >= 0
        numbers[known, :4] = self.wxyz[rows[known]]
        numbers[known, 4:] = self.translation[rows[known]]
        return Poses(numbers[:, :4], numbers[:, 4:])

    def __matmul__(self, first: Poses) -> Poses:
        """`c_from_b @ b_from_a` is `c_from_a`."""
        translation = rotations.rotate(self.wxyz, first.translation) + self.translation
        return Poses(rotations.multiply(self.wxyz, first.wxyz), translation)

    def apart_from(self, other: Poses) -> tuple[Floats, Floats]:
        """The distances between the centres, and the angles between the rotations in radians."""
        distances = np.linalg.norm(self.centres - other.centres, axis=-1)
        return distances, rotations.angle_between_rad(self.wxyz, other.wxyz)

    def equals(self, other: Poses) -> Bools:
        """Which are equal, up to a quaternion's rounding. Two invalid poses count as equal."""
        same = rotations.angle_between_rad(self.wxyz, other.wxyz) < 1e-12
        same &= (self.translation == other.translation).all(axis=-1)
        return same | ~(self.valid | other.valid)

    @property
    def rows(self) -> Floats:
        return np.concatenate([self.wxyz, self.translation], axis=-1)

    @property
    def valid(self) -> Bools:
        return ~np.isnan(self.wxyz[..., 0])

    @cached_property
    def centres(self) -> Floats:
        return -rotations.rotate(rotations.inverse(self.wxyz), self.translation)

    @cached_property
    def matrices(self) -> Floats:
        """(..., 3, 4): [R | t]."""
        return np.concatenate([rotations.to_matrix(self.wxyz), self.translation[..., None]], -1)


def to_camera(cam_from_world: Floats, xyz_world: Floats) -> Floats:
    """Apply (..., 3, 4) matrices to (n, 3) points. Each column of the result is contiguous."""
    xyz_cam = cam_from_world[..., :3] @ xyz_world.T
    xyz_cam += cam_from_world[..., 3:]
    return xyz_cam.mT


def spread(xyz: Floats) -> float:
    """A size for (n, 3) positions that outliers cannot move: the median distance to the middle."""
    return float(median(lengths(xyz - median(xyz, axis=0))))


@dataclass(frozen=True, eq=False)
class Similarity:
    """x_new = scale R(wxyz) x + translation; shapes (..., 4), (..., 3) and (...)."""

    wxyz: Floats
    translation: Floats
    scale: Floats

    @staticmethod
    def about(pivot: Floats, step: Floats) -> Similarity:
        """From (..., 7) steps: a turn about the pivot, its shift, and perhaps a log scale."""
        wxyz = rotations.exp(step[..., :3])
        log_scale = step[..., 6:].sum(axis=-1)  # A step of six numbers gives 0.
        scale = np.asarray(np.exp(log_scale))
        moved_pivot = scale[..., None] * rotations.rotate(wxyz, pivot)
        return Similarity(wxyz, pivot + step[..., 3:6] - moved_pivot, scale)

    def __getitem__(self, index: Any) -> Similarity:
        return Similarity(self.wxyz[index], self.translation[index], self.scale[index])

    def __matmul__(self, first: Similarity) -> Similarity:
        translation = self.apply(first.translation[..., None, :])[..., 0, :]
        wxyz = rotations.multiply(self.wxyz, first.wxyz)
        return Similarity(wxyz, translation, np.asarray(self.scale * first.scale))

    @property
    def linear(self) -> Floats:
        """(..., 3, 3): scale R."""
        return self.scale[..., None, None] * rotations.to_matrix(self.wxyz)

    def apply(self, xyz: Floats) -> Floats:
        """Move (..., n, 3) points."""
        return xyz @ self.linear.mT + self.translation[..., None, :]

    def move(self, cam_from_old: Poses) -> Poses:
        """The same (..., n) cameras, posed in the new frame."""
        wxyz = rotations.multiply(cam_from_old.wxyz, rotations.inverse(self.wxyz)[..., None, :])
        return Poses.from_centres(wxyz, self.apply(cam_from_old.centres))
