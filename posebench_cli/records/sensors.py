"""The poses of one sensor, from a file that holds those of another on the same body."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from posebench_cli.geometry.poses import Poses
from posebench_cli.records.pose_set import PoseSet


def with_offset(poses: PoseSet, offset: Sequence[float]) -> PoseSet:
    """`offset` is qw qx qy qz tx ty tz, from the sensor of `poses` to the wanted one."""
    if poses.sensor_from_written is not None:
        # The earlier offset goes into the numbers, so that only the new one is rescaled.
        poses = poses.moved_to(poses.cam_from_world)
    return replace(poses, sensor_from_written=Poses.from_rows(np.array(offset)))


def at_scale(poses: PoseSet, offset: Sequence[float], scale: float) -> PoseSet:
    """Restate the offset of `poses`, whose unit is `scale` times that of the offset's shift."""
    if poses.sensor_from_written is None:
        return poses
    given = Poses.from_rows(np.array(offset))
    return replace(poses, sensor_from_written=Poses(given.wxyz, given.translation / scale))


def as_written(poses: PoseSet) -> PoseSet:
    if poses.sensor_from_written is None:
        return poses
    return replace(poses, sensor_from_written=None)
