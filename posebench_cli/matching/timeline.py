"""Which pose answers for which moment of a trajectory.

A reference at 200 Hz cannot ask for a pose at each of its stamps. But its duration is still the
denominator: it is cut into equal moments, and each takes the run's nearest pose, or else none.
"""

import numpy as np

from posebench_cli.arrays import Bools, Floats, Ints

UNTIMED_STEP_S = 0.1
"""Frames without stamps are taken to come at KITTI's rate."""

_HOLE_STEPS = 5
_LEAST_HOLE_S = 1.0
_LARGEST_BRIDGED_SHARE = 1 / 10
_JITTER = 0.25
_STEADY_SHARE = 2 / 3
_LONGEST_FRAME_S = 0.15
"""Poses that come more slowly are keyframes, unless the reference is as slow."""
_SKIP_FRAMES = 1.6
_OWN_FRAMES = 0.49
"""Just under a half, so that rounding does not decide who has the stamp between two frames."""


def usual_step_s(times_s: Floats) -> float | None:
    """The median time between the sorted stamps; None if they are all the same."""
    steps_s = np.diff(times_s)
    return float(np.median(steps_s[steps_s > 0])) if (steps_s > 0).any() else None


def moments(times_s: Floats) -> Ints:
    """Indices of the sorted stamps, each as often as it lasts a usual step. Holes do not count."""
    usual_s = usual_step_s(times_s)
    if usual_s is None:
        return np.arange(len(times_s))
    steps_s = np.diff(times_s)
    lengths = np.append(steps_s / usual_s, 1)
    is_hole = np.append(steps_s > max(_HOLE_STEPS * usual_s, _LEAST_HOLE_S), False)
    lengths[is_hole | (np.abs(lengths - 1) < _JITTER)] = 1
    ends = np.cumsum(lengths)
    return np.searchsorted(ends, np.arange(round(ends[-1])) + 0.5).clip(max=len(ends) - 1)


def nearest_poses(times_s: Floats, matched: Ints) -> Ints:
    """For each sorted stamp, which of the `matched` stamps answers for it; -1 in a hole.

    Keyframes come seconds apart, so a hole is a gap of five usual ones and over a second, or of a
    tenth of the whole. The time before the first pose and after the last is a hole too.
    """
    found = np.full(len(times_s), -1)
    posed, firsts = np.unique(matched, return_index=True)
    if len(posed) > 1:
        posed_s = times_s[posed]
        gaps_s = np.diff(posed_s)
        longest_s = max(_HOLE_STEPS * float(np.median(gaps_s)), _LEAST_HOLE_S)
        longest_s = min(longest_s, _LARGEST_BRIDGED_SHARE * float(times_s[-1] - times_s[0]))
        between = np.arange(posed[0], posed[-1])
        before = np.searchsorted(posed, between, "right") - 1
        is_past_middle = times_s[between] - posed_s[before] > gaps_s[before] / 2
        found[between] = np.where(gaps_s[before] <= longest_s, firsts[before + is_past_middle], -1)
    found[posed] = firsts
    return found


def dropped_frames(times_s: Floats, matched: Ints) -> Bools:
    """For each sorted stamp, whether a run that poses every frame has left out the frame there.

    Its neighbours must not answer for such a frame, or withholding a bad pose would pay.
    """
    posed = np.unique(matched)
    dropped = np.zeros(len(times_s), bool)
    if len(posed) < 2:
        return dropped
    if np.mean(np.diff(posed) == 1) >= _STEADY_SHARE:
        return ~np.isin(np.arange(len(times_s)), posed)
    gaps_s = np.diff(times_s[posed])
    frame_s = float(np.median(gaps_s))
    is_skip = gaps_s > _SKIP_FRAMES * frame_s
    if frame_s > _LONGEST_FRAME_S or np.mean(~is_skip) < _STEADY_SHARE:
        return dropped
    between = np.arange(posed[0], posed[-1])
    before = np.searchsorted(posed, between, "right") - 1
    since_s = times_s[between] - times_s[posed[before]]
    to_nearest_s = np.minimum(since_s, gaps_s[before] - since_s)
    dropped[between] = is_skip[before] & (to_nearest_s > _OWN_FRAMES * frame_s)
    return dropped


def covered_share(times_s: Floats, matched: Ints, valid: Ints) -> float:
    """The share of the moments that a valid pose answers for. `valid` indexes `matched`."""
    answering = nearest_poses(times_s, matched)[moments(times_s)]
    return float(np.isin(answering, valid).mean()) if len(answering) else 0.0
