"""Matrices that an input offers as poses, which must be rigid."""

from collections.abc import Callable

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import InputError
from posebench_cli.geometry.poses import Poses
from posebench_cli.records.conventions import Layout

# 7-Scenes is orthonormal to 4e-4, and half precision to 1e-3.
_TOLERANCE = 1e-2

LAYOUT: Layout = (6, 3, 4, 5, 0, 1, 2)
"""Of `numbers`. `xyzw` and `position-first` say nothing of a matrix, and leave this as it is."""


def numbers(matrices: Floats, place: Callable[[int], str]) -> Floats:
    return rigid_rows(matrices, place)[:, np.argsort(LAYOUT)]


def rigid_rows(matrices: Floats, place: Callable[[int], str]) -> Floats:
    """(n, 3 or 4, 4) matrices as (n, 7) rows of wxyz and the last column; NaN where not finite.

    `place` names the matrix of a row, for an error.
    """
    poses = Poses.from_matrices(matrices)
    finite = np.where(poses.valid[:, None, None], matrices, np.nan)
    causes = {}
    if matrices.shape[1] == 4:
        row, column = np.abs(finite[:, 3, :3]).max(axis=1), np.abs(finite[:, :3, 3]).max(axis=1)
        transposed = "is transposed: its translation is in the last row. Put it in the last column"
        causes[transposed] = row > 1e-6 + 1e3 * column
        causes["is not a pose: its last row must be 0 0 0 1"] = (
            np.abs(finite[:, 3] - [0, 0, 0, 1]).max(axis=1) > _TOLERANCE
        )
    causes["is not a pose: its left 3x3 block is scaled, mirrored or otherwise no rotation"] = (
        np.abs(poses.matrices - finite[:, :3]).max(axis=(1, 2)) > _TOLERANCE
    )
    for cause, wrong in causes.items():
        if wrong.any():
            raise InputError(f"{place(int(wrong.argmax()))}: the matrix {cause}")
    return poses.rows
