"""Poses that a program already holds."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import InputError
from posebench_cli.geometry import rotations
from posebench_cli.records.pose_set import PoseSet


def read(poses: Mapping[str, Any]) -> PoseSet:
    if not poses:
        raise InputError("poses in memory: the mapping is empty")
    rows = []
    for name, pose in poses.items():
        try:
            rows.append(_row(pose))
        except (TypeError, ValueError):
            raise InputError(
                f"poses in memory: the pose of {name!r} must be 7 numbers, a (wxyz, translation) "
                "pair, a 3x4 or 4x4 rigid matrix, a pycolmap.Rigid3d or None"
            ) from None
    return PoseSet(source="poses in memory", names=list(map(str, poses)), numbers=np.array(rows))


def _row(pose: Any) -> Floats:
    if pose is None:
        return np.full(7, np.nan)
    if hasattr(pose, "matrix"):
        pose = pose.matrix()
    if len(pose) == 2:
        pose = np.concatenate([np.reshape(pose[0], 4), np.reshape(pose[1], 3)])
    numbers = np.asarray(pose, dtype=float)
    if numbers.shape == (7,):
        return numbers
    if numbers.shape not in ((3, 4), (4, 4)):
        raise ValueError
    if not np.isfinite(numbers).all():
        return np.full(7, np.nan)
    wxyz = rotations.nearest(numbers[:3, :3])
    if not np.allclose(rotations.to_matrix(wxyz), numbers[:3, :3], atol=1e-2):
        raise ValueError
    return np.concatenate([wxyz, numbers[:3, 3]])
