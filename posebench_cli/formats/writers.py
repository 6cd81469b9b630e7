"""Poses as text, with all their digits, so that they read back as they were."""

from typing import Literal, TypeAlias

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import InputError
from posebench_cli.formats.lists import list_kinds
from posebench_cli.formats.lists.confidence_column import TITLE
from posebench_cli.formats.lists.reading import SPELLED
from posebench_cli.formats.text import list_rows
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.records.stamps import Stamps
from posebench_cli.settings.column_words import STAMPS_PER_S

Style: TypeAlias = Literal["list", "tum", "kitti"]


def style_of(poses: PoseSet) -> Style:
    """The style that poses are written in by default, so that a trajectory stays one."""
    if poses.times_s is not None:
        return "tum"
    return "kitti" if poses.is_trajectory else "list"


def write(poses: PoseSet, style: Style | None = None) -> str:
    style = style or style_of(poses)
    if style != "tum" and not poses.has_orientations:
        raise InputError(f"{poses.source}: has positions alone, which only TUM's format can hold")
    return {"list": _as_list, "tum": _as_tum, "kitti": _as_kitti}[style](poses)


def _as_list(poses: PoseSet) -> str:
    """`name qw qx qy qz tx ty tz`, world to camera."""
    numbers = _with_confidences(poses, poses.cam_from_world.rows)
    if not poses.is_trajectory:
        # Without a title, a ninth column may be taken for focal lengths.
        header = "" if poses.confidences is None else _header(poses, SPELLED)
        if list_kinds.are_rio10_names(poses.names):
            # Such a list is read as RIO10's, which is camera to world.
            inverses = _with_confidences(poses, poses.cam_from_world.inverse().rows)
            return list_rows.write(poses.names, inverses)
        rows = header + list_rows.write(poses.names, numbers)
        is_doubtful = list_kinds.count_rio10_names(poses.names) > 0
        return f"{list_kinds.DIRECTION_MARK}\n{rows}" if is_doubtful else rows
    if poses.times_s is None:
        return f"{list_kinds.TRAJECTORY_MARK}\n{list_rows.write(poses.names, numbers)}"
    rows = list_rows.write(list(map(list_kinds.without_repeat, poses.names)), numbers)
    stamps = list_kinds.stamps_in(poses.names)
    unit = _unit_of(stamps, poses)
    if list_kinds.are_times(stamps) and poses.confidences is None and not unit:
        return rows
    return _header(poses, f"timestamp{unit} qw qx qy qz tx ty tz") + rows


def _unit_of(stamps: Floats, poses: PoseSet) -> str:
    """`[ms]` or the like, if a header or the user has said so and the stamps do not show it."""
    assert poses.times_s is not None
    if poses.guessed_stamps_per_s or not np.isfinite(stamps).all() or Stamps(stamps).are_dates:
        return ""
    for unit, per_s in STAMPS_PER_S.items():
        if np.array_equal(stamps / per_s, poses.times_s):
            return "" if per_s == 1 else f"[{unit}]"
    return ""


def _with_confidences(poses: PoseSet, numbers: Floats) -> Floats:
    return numbers if poses.confidences is None else np.column_stack([numbers, poses.confidences])


def _header(poses: PoseSet, titles: str) -> str:
    return f"# {titles}\n" if poses.confidences is None else f"# {titles} {TITLE}\n"


def _as_tum(poses: PoseSet) -> str:
    """`timestamp tx ty tz qx qy qz qw`, camera to world."""
    assert poses.times_s is not None
    times = poses.times_s
    if poses.guessed_stamps_per_s:
        # Only the other side can settle the unit, so the stamps stay as they were.
        times = list_kinds.stamps_in(poses.names)
    stamps = [np.format_float_positional(time, trim="0") for time in times]
    world_from_cam = poses.cam_from_world.inverse()
    xyzw = np.roll(world_from_cam.wxyz, -1, axis=-1)
    if not poses.has_orientations:
        xyzw = np.zeros_like(xyzw)
    numbers = _with_confidences(poses, np.column_stack([world_from_cam.translation, xyzw]))
    return _header(poses, list_kinds.TUM.spelled) + list_rows.write(stamps, numbers)


def _as_kitti(poses: PoseSet) -> str:
    """The rows of each camera-to-world [R | t], after its frame's index unless all are there."""
    numbers = poses.cam_from_world.inverse().matrices.reshape(-1, 12)
    counting = list(map(str, range(len(numbers))))
    are_indices = poses.times_s is None and all(map(str.isdecimal, poses.names))
    if are_indices and (poses.named or list(poses.names) != counting):
        return list_rows.write(poses.names, numbers)
    return "".join(" ".join(map(repr, row)) + "\n" for row in numbers.tolist())
