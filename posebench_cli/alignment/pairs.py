"""The input of every estimator."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.geometry import rotations
from posebench_cli.geometry.poses import Poses, Similarity


@dataclass(frozen=True, eq=False)
class Pairs:
    """The same n things in two frames. Positions and `turns` may have leading batch axes."""

    ref: Floats
    """(..., n, 3)."""
    source: Floats
    turns: Floats | None = None
    """(..., n, 4): the rotation `ref_from_source` that each camera's orientation implies."""
    covariances: Floats | None = None
    """(n, 2, 3, 3): of the position in `ref`, and of that in `source`."""
    share_z: bool = False
    """Whether the frames are known to have the same z axis, so that a fit turns only about it."""

    @staticmethod
    def of_cameras(cam_from_ref: Poses, cam_from_source: Poses) -> Pairs:
        turns = rotations.multiply(rotations.inverse(cam_from_ref.wxyz), cam_from_source.wxyz)
        return Pairs(cam_from_ref.centres, cam_from_source.centres, turns)

    def unknowns(self, rigid: bool) -> list[int]:
        """Which of (dtheta, translation, log scale) a fit is free to choose."""
        turns = [2] if self.share_z else [0, 1, 2]
        shifts = [3, 4, 5]
        scale = [] if rigid else [6]
        return turns + shifts + scale

    def __len__(self) -> int:
        return self.ref.shape[-2]

    def __getitem__(self, rows: Ints | Bools) -> Pairs:
        turns = None if self.turns is None else self.turns[rows]
        covariances = None if self.covariances is None else self.covariances[rows]
        return replace(
            self, ref=self.ref[rows], source=self.source[rows], turns=turns, covariances=covariances
        )

    def residuals(self, ref_from_source: Similarity) -> Floats:
        return self.ref - ref_from_source.apply(self.source)

    def turn_residuals_rad(self, ref_from_source: Similarity) -> Floats:
        """(..., n, 3), in the reference's frame; zero without orientations."""
        if self.turns is None:
            return np.zeros_like(self.ref)
        undone = rotations.inverse(ref_from_source.wxyz)[..., None, :]
        return rotations.log(rotations.multiply(self.turns, undone))

    def median_errors(self, ref_from_source: Similarity) -> tuple[float, float]:
        """The distance, and the angle in degrees."""
        distances = np.linalg.norm(self.residuals(ref_from_source), axis=-1)
        angles_rad = np.linalg.norm(self.turn_residuals_rad(ref_from_source), axis=-1)
        return float(np.median(distances)), float(np.degrees(np.median(angles_rad)))

    def covariances_in_ref(self, ref_from_source: Similarity) -> tuple[Floats, Floats]:
        """The (n, 3, 3) covariances of `ref` and of `source`, both in the reference's frame.

        Pairs without covariances get the same round one on both sides, as a single (1, 3, 3).
        """
        if self.covariances is None:
            return np.eye(3)[None] / 2, np.eye(3)[None] / 2
        linear = ref_from_source.linear[..., None, :, :]
        return self.covariances[:, 0], linear @ self.covariances[:, 1] @ linear.mT

    def whitened_residuals(self, ref_from_source: Similarity) -> Floats:
        root = np.linalg.cholesky(np.add(*self.covariances_in_ref(ref_from_source)))
        return times(np.linalg.inv(root), self.residuals(ref_from_source))


def times(matrices: Floats, vectors: Floats) -> Floats:
    """(n, 3, 3) or (1, 3, 3) matrices, applied to (..., n, 3) vectors."""
    if len(matrices) == 1:
        return vectors @ matrices[0].T
    return np.einsum("nij,...nj->...ni", matrices, vectors)
