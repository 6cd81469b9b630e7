"""Matrices that an input offers as poses, which must be rigid."""

from collections.abc import Callable

import numpy as np

from posebench_cli.arrays import Bools, Floats
from posebench_cli.findings import InputError
from posebench_cli.geometry.poses import Poses
from posebench_cli.records.conventions import Layout

# 7-Scenes is orthonormal to 4e-4, and two decimals are good to 5e-3.
TOLERANCE = 1e-2

LAYOUT: Layout = (6, 3, 4, 5, 0, 1, 2)
"""The seven numbers made here are tx ty tz qx qy qz qw.

The words `xyzw` and `position-first` leave this layout as it is, so they cannot spoil a matrix.
"""


def fitted(matrices: Floats) -> tuple[Floats, Floats]:
    """The (n, 7) numbers of (n, 3 or 4, 4) matrices, and how far each is from a rotation.

    A matrix that is not finite, or whose rotation is all zeros, marks a failure and gives NaN.
    """
    given = matrices[:, :3, :3].any(axis=(1, 2), keepdims=True)
    poses = Poses.from_matrices(np.where(given, matrices, np.nan))
    residuals = np.abs(poses.matrices - matrices[:, :3]).max(axis=(1, 2))
    return poses.rows[:, np.argsort(LAYOUT)], residuals


def numbers(matrices: Floats, place: Callable[[int], str]) -> Floats:
    """The (n, 7) numbers of matrices that must be rigid. `place` names a row, for an error."""

    def refuse(wrong: Bools, cause: str) -> None:
        if wrong.any():
            raise InputError(f"{place(int(wrong.argmax()))}: the matrix {cause}")

    found, residuals = fitted(matrices)
    if matrices.shape[1] == 4:
        is_failure = np.isnan(residuals)
        given = np.where(is_failure[:, None, None], np.nan, matrices)
        in_last_row = np.abs(given[:, 3, :3]).max(axis=1)
        in_last_column = np.abs(given[:, :3, 3]).max(axis=1)
        refuse(
            in_last_row > 1e-6 + 1e3 * in_last_column,
            "is transposed: its translation is in the last row. Put it in the last column",
        )
        last_row_error = np.abs(given[:, 3] - [0, 0, 0, 1]).max(axis=1)
        refuse(last_row_error > TOLERANCE, "is not a pose: its last row must be 0 0 0 1")
    refuse(
        residuals > TOLERANCE,
        "is not a pose: its left 3x3 block is scaled, mirrored or otherwise no rotation",
    )
    return found
