"""Matrices that an input offers as poses, which must be rigid."""

from collections.abc import Callable

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import InputError
from posebench_cli.geometry.poses import Poses
from posebench_cli.records.conventions import Layout

# 7-Scenes is orthonormal to 4e-4, and two decimals are good to 5e-3.
TOLERANCE = 1e-2

LAYOUT: Layout = (6, 3, 4, 5, 0, 1, 2)
"""Of the numbers made here. `xyzw` and `position-first` say nothing of a matrix, and leave it."""


def fitted(matrices: Floats) -> tuple[Floats, Floats]:
    """The (n, 7) numbers of (n, 3 or 4, 4) matrices, and how far each is from a rotation.

    A matrix that is not finite, or whose rotation is all zeros, marks a failure and gives NaN.
    """
    given = matrices[:, :3, :3].any(axis=(1, 2), keepdims=True)
    poses = Poses.from_matrices(np.where(given, matrices, np.nan))
    residuals = np.abs(poses.matrices - matrices[:, :3]).max(axis=(1, 2))
    return poses.rows[:, np.argsort(LAYOUT)], residuals


def numbers(matrices: Floats, place: Callable[[int], str]) -> Floats:
    """Those of `fitted`, if all are rigid. `place` names the matrix of a row, for an error."""
    found, residuals = fitted(matrices)
    causes = {}
    if matrices.shape[1] == 4:
        given = np.where(np.isnan(residuals)[:, None, None], np.nan, matrices)
        row, column = np.abs(given[:, 3, :3]).max(axis=1), np.abs(given[:, :3, 3]).max(axis=1)
        transposed = "is transposed: its translation is in the last row. Put it in the last column"
        causes[transposed] = row > 1e-6 + 1e3 * column
        causes["is not a pose: its last row must be 0 0 0 1"] = (
            np.abs(given[:, 3] - [0, 0, 0, 1]).max(axis=1) > TOLERANCE
        )
    causes["is not a pose: its left 3x3 block is scaled, mirrored or otherwise no rotation"] = (
        residuals > TOLERANCE
    )
    for cause, wrong in causes.items():
        if wrong.any():
            raise InputError(f"{place(int(wrong.argmax()))}: the matrix {cause}")
    return found
