"""`--times`: the stamps of trajectories that have none."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import InputError, counted
from posebench_cli.formats.lists import times_list
from posebench_cli.records.pose_set import PoseSet


def stamped(inputs: Sequence[PoseSet], path: Path) -> list[PoseSet]:
    """Line k of the file is the time of frame k, in each input that has frames but no times."""
    times_s = times_list.read(path)
    if not any(map(_lacks_times, inputs)):
        raise InputError(f"--times {path} has no effect: no input is a trajectory without stamps")
    return [_with_times(each, times_s, path) if _lacks_times(each) else each for each in inputs]


def _lacks_times(poses: PoseSet) -> bool:
    return poses.is_trajectory and poses.times_s is None and all(map(str.isdecimal, poses.names))


def _with_times(poses: PoseSet, times_s: Floats, path: Path) -> PoseSet:
    frames = list(map(int, poses.names))
    count = max(frames, default=-1) + 1
    fits = count <= len(times_s) if poses.named else count == len(times_s)
    if frames and not fits:
        raise InputError(
            f"{poses.source}: has {counted(count, 'frame')}, but {path} has "
            f"{counted(len(times_s), 'time')}. If frames are absent, start each line with its index"
        )
    return replace(poses, times_s=times_s[np.array(frames, int)], named=True)
