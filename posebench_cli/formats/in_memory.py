"""Poses that a program already holds: a mapping from names, or a `(names, poses)` pair.

A confidence is a pose's eighth number, the second of `(pose, confidence)`, or in the third of
`(names, poses, confidences)`.
"""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import InputError, counted, shorten
from posebench_cli.formats import matrices
from posebench_cli.records.conventions import QUATERNION_FIRST
from posebench_cli.records.pose_set import PoseSet

_SOURCE = "poses in memory"
_FAILED = np.full(7, np.nan)


def read(source: object) -> PoseSet:
    names, poses = _names_and_poses(source)
    if len(names) != len(poses):
        raise InputError(
            f"{_SOURCE}: {counted(len(names), 'name')} for {counted(len(poses), 'pose')}"
        )
    if not names:
        raise InputError(f"{_SOURCE}: the input is empty")
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{_SOURCE}: {name!r} is given twice. Keep one")
    rated = [_split_confidence(pose) for pose in poses]
    values = [_values(name, pose) for name, (pose, _) in zip(names, rated, strict=True)]
    numbers = np.array([each if each.ndim == 1 else _FAILED for each in values])
    rows = [row for row, each in enumerate(values) if each.ndim == 2]
    square = np.tile(np.eye(4), (len(rows), 1, 1))
    for matrix, row in zip(square, rows, strict=True):
        matrix[: len(values[row])] = values[row]
    # Only seven numbers can be in another order.
    layout = matrices.LAYOUT if np.isnan(numbers).all() else QUATERNION_FIRST
    found = matrices.numbers(square, lambda i: f"{_SOURCE}, {names[rows[i]]!r}")
    numbers[np.ix_(rows, layout)] = found[:, matrices.LAYOUT]
    read = PoseSet(source=_SOURCE, names=names, numbers=numbers, layout=layout)
    return _with_confidences(read, [confidence for _, confidence in rated])


def _split_confidence(pose: Any) -> tuple[Any, float | None]:
    """The pose alone, and its confidence if it brings one. What is no pose is refused later."""
    with suppress(Exception):  # The caller's objects may raise anything.
        if isinstance(pose, list | tuple) and len(pose) == 2:
            return pose[0], _array(pose[1]).item()
        if (numbers := _array(pose).squeeze()).shape == (8,):
            return numbers[:7], numbers[7]
        if pose is not None:
            return numbers, None
    return pose, None


def _with_confidences(poses: PoseSet, confidences: list[float | None]) -> PoseSet:
    is_absent = np.array([confidence is None for confidence in confidences])
    if is_absent.all():
        return poses
    unrated = np.flatnonzero(is_absent & poses.cam_from_world.valid)
    if len(unrated):
        name = poses.names[unrated[0]]
        raise InputError(f"{_SOURCE}: other poses have a confidence, but that of {name!r} has none")
    return poses.with_confidences(np.array(confidences, dtype=float))


def _names_and_poses(source: Any) -> tuple[list[str], list[Any]]:
    with suppress(Exception):  # The caller's objects may raise anything.
        if isinstance(source, Mapping):
            return list(map(str, source)), list(source.values())
        if isinstance(source, list | tuple) and not isinstance(source[0], str | bytes | set):
            names, poses = source[:2] if len(source) == 3 else source
            poses = poses if isinstance(poses, list | tuple) else _array(poses)
            if len(source) == 3:
                poses = list(zip(poses, _array(source[2]), strict=True))
            return list(map(str, names)), list(poses)
    raise InputError(
        "poses must be a path, a mapping from names to poses, or a pair of a list of names and "
        "an N x 4 x 4, N x 3 x 4 or N x 7 array, which N confidences may follow; "
        f"this {type(source).__name__} is none of them"
    )


def _values(name: str, pose: Any) -> Floats:
    """A pose as an array of shape (7,), (3, 4) or (4, 4). None gives seven NaNs."""
    if pose is None:
        return _FAILED
    try:
        is_pair = isinstance(pose, list | tuple) and len(pose) == 2
        # Squeezing drops the batch of one that a data loader adds.
        values = _joined(*map(_array, pose)) if is_pair else _array(pose).squeeze()
    except Exception as error:
        found = shorten(f"{type(error).__name__}: {error}", 120)
    else:
        if values.shape in ((7,), (3, 4), (4, 4)):
            return values
        found = "it is transposed" if values.shape == (4, 3) else f"its shape is {values.shape}"
    raise InputError(
        f"{_SOURCE}: the pose of {name!r} must be 7 numbers, a (wxyz, t) or (R, t) pair, a 3x4 or "
        f"4x4 rigid matrix, a pycolmap.Rigid3d or None ({found})"
    )


def _joined(rotation: Floats, translation: Floats) -> Floats:
    if rotation.squeeze().shape == (3, 3):
        return np.column_stack([rotation.squeeze(), translation.reshape(3)])
    return np.concatenate([rotation.reshape(4), translation.reshape(3)])


def _array(value: Any) -> Floats:
    if hasattr(value, "matrix"):
        value = value.matrix()
    # A tensor gives no array while it has a gradient or is on a GPU.
    for step in ("detach", "cpu"):
        if hasattr(value, step):
            value = getattr(value, step)()
    array = np.asarray(value)
    if np.iscomplexobj(array):
        raise TypeError("the numbers are complex")
    return array.astype(float)
