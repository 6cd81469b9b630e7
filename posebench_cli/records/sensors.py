"""The poses of one sensor, from a file that holds those of another on the same body."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from posebench_cli.arrays import Ints
from posebench_cli.geometry.poses import Poses
from posebench_cli.records.pose_set import PoseSet


@dataclass(frozen=True, eq=False, kw_only=True)
class OffsetPoses(PoseSet):
    """The numbers stay the file's, so that the checks can judge them and read them otherwise."""

    sensor_from_written: Poses
    """One transform, in the file's unit of length."""

    def poses_at(self, rows: Ints | slice) -> Poses:
        return self.sensor_from_written @ super().poses_at(rows)

    def moved_to(self, cam_from_world: Poses) -> PoseSet:
        return as_written(self).moved_to(cam_from_world)


def with_offset(poses: PoseSet, offset: Sequence[float]) -> OffsetPoses:
    """`offset` is qw qx qy qz tx ty tz, from the sensor of `poses` to the wanted one."""
    if isinstance(poses, OffsetPoses):
        poses = poses.moved_to(poses.cam_from_world)
    shared = {field.name: getattr(poses, field.name) for field in fields(PoseSet)}
    return OffsetPoses(**shared, sensor_from_written=Poses.from_rows(np.array(offset)))


def at_scale(poses: PoseSet, offset: Sequence[float], scale: float) -> PoseSet:
    """Restate the offset of `poses`, whose unit is `scale` times that of the offset's shift."""
    if not isinstance(poses, OffsetPoses):
        return poses
    given = Poses.from_rows(np.array(offset))
    return replace(poses, sensor_from_written=Poses(given.wxyz, given.translation / scale))


def as_written(poses: PoseSet) -> PoseSet:
    if not isinstance(poses, OffsetPoses):
        return poses
    return PoseSet(**{field.name: getattr(poses, field.name) for field in fields(PoseSet)})
