"""The reference between its stamps: straight lines in position, and slerp in rotation."""

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.geometry import rotations
from posebench_cli.geometry.poses import Poses
from posebench_cli.matching import covered_time

_DECIMALS = 6
"""A date in seconds keeps no finer digit, so stamps that agree to a microsecond are one."""


def rounded(times_s: Floats) -> Floats:
    return np.round(times_s, _DECIMALS)


def name_of(time_s: float) -> str:
    return f"{time_s:.{_DECIMALS}f}"


def within(times_s: Floats, wanted_s: Floats) -> Ints:
    """The rows of `wanted_s` that lie neither outside the sorted stamps nor in a gap of theirs."""
    is_bridged = np.r_[False, ~covered_time.gaps(times_s), False]
    times_s = rounded(times_s)
    wanted_s = rounded(wanted_s)
    is_between = is_bridged[np.searchsorted(times_s, wanted_s)]
    return np.flatnonzero(is_between | np.isin(wanted_s, times_s))


def poses_at(times_s: Floats, cam_from_world: Poses, wanted_s: Floats) -> Poses:
    """From a pose for each sorted stamp, one for each of the times, which lie `within` them."""
    times_s = rounded(times_s)
    wanted_s = rounded(wanted_s)
    later = np.searchsorted(times_s, wanted_s)
    earlier = np.where(times_s[later] == wanted_s, later, later - 1)
    steps_s = times_s[later] - times_s[earlier]
    shares = ((wanted_s - times_s[earlier]) / np.where(steps_s > 0, steps_s, 1))[:, None]
    start = cam_from_world[earlier]
    end = cam_from_world[later]
    turns_rad = rotations.log(rotations.multiply(end.wxyz, rotations.inverse(start.wxyz)))
    wxyz = rotations.normalise(rotations.multiply(rotations.exp(shares * turns_rad), start.wxyz))
    return Poses.from_centres(wxyz, start.centres + shares * (end.centres - start.centres))
