"""Which pose answers for which moment of a trajectory.

A reference at 200 Hz cannot ask for a pose at each of its stamps. But its duration is still the
denominator: it is cut into equal moments, and each takes the run's nearest pose, or else none.
"""

import numpy as np

from posebench_cli.arrays import Bools, Floats, Ints, median
from posebench_cli.geometry.poses import Poses
from posebench_cli.matching import by_time

UNTIMED_STEP_S = 0.1
"""Frames without stamps are taken to come at KITTI's rate."""

_GAP_STEPS = 1.6
"""A step that is this many times the usual one has left out a sample."""
_LEAST_GAP_S = 0.15
"""Shorter dropouts of a reference are no worse than a slow reference."""
_JITTER = 0.3
_STEADY_SHARE = 2 / 3
_LONGEST_FRAME_S = 0.25
"""A slower run may be keyframes, even if they come steadily while the camera moves."""
_ROUNDING = 1e-9
_CAMERAS_SKIP_S = 0.08
"""A camera at 30 Hz skips a frame now and then, as those of TUM RGB-D do."""
_LEAST_KEYFRAMES = 8
"""Fewer poses than this tell nothing of the time between them."""
_OWN_FRAMES = 0.49
"""Just under a half, so that rounding does not decide who has the stamp between two frames."""


def usual_step_s(times_s: Floats) -> float | None:
    """The median time between the sorted stamps; None if they are all the same."""
    steps_s = np.diff(times_s)
    return float(median(steps_s[steps_s > 0])) if (steps_s > 0).any() else None


def gaps(times_s: Floats) -> Bools:
    """For each step between a reference's sorted stamps, whether it has dropped out there."""
    usual_s = usual_step_s(times_s) or 0.0
    return np.diff(times_s) > max(_GAP_STEPS * usual_s, _LEAST_GAP_S)


def moments(times_s: Floats) -> Ints:
    """Indices of the sorted stamps, each as often as it lasts a usual step. Gaps do not count."""
    usual_s = usual_step_s(times_s)
    if usual_s is None:
        return np.arange(len(times_s))
    lengths = np.diff(times_s) / usual_s
    lengths[gaps(times_s) | (np.abs(lengths - 1) < _JITTER)] = 1
    ends = np.cumsum(np.append(lengths, 1))
    return np.searchsorted(ends, np.arange(round(ends[-1])) + 0.5).clip(max=len(ends) - 1)


def answers(
    times_s: Floats, truth: Poses, matched: Ints, rows: Ints, own_s: Floats, valid: Bools
) -> Ints:
    """For each moment, which of a run's matches answers for it; -1 where none covers it.

    `truth` has a pose for each sorted stamp. The run's pose `rows[k]` matches the stamp
    `matched[k]`. `own_s` and `valid` are of all its poses, since one that matches no stamp still
    shows whether the run had track.
    """
    if not len(matched):
        return np.full(len(moments(times_s)), -1)
    nearest = nearest_poses(times_s, matched)
    _, nearest_rows = by_time.nearest(times_s, own_s, np.inf)
    is_covered = valid[rows[nearest]] & valid[nearest_rows]
    is_covered &= ~dropped_frames(times_s, truth, matched, own_s)
    return np.where(is_covered, nearest, -1)[moments(times_s)]


def nearest_poses(times_s: Floats, matched: Ints) -> Ints:
    """For each sorted stamp, which of the `matched` stamps is the nearest; -1 if there are none."""
    if not len(matched):
        return np.full(len(times_s), -1)
    _, found = by_time.nearest(times_s, times_s[matched], np.inf)
    posed, firsts = np.unique(matched, return_index=True)
    found[posed] = firsts  # A reference may repeat a stamp.
    return found


def dropped_frames(
    times_s: Floats, truth: Poses, matched: Ints, own_s: Floats | None = None
) -> Bools:
    """For each sorted stamp, whether it lies outside the run or in one of the run's own gaps.

    `own_s` has the times of all the run's poses, if some match no stamp. Keyframes come when the
    view changes, so only a run at a steady rate has gaps.
    """
    posed = np.unique(matched)
    dropped = np.ones(len(times_s), bool)
    dropped[posed] = False
    if len(posed) < 2:
        return dropped
    own_s = np.unique(times_s[posed] if own_s is None else own_s)
    frame_s = _steady_step_s(own_s)
    if frame_s and frame_s <= _LONGEST_FRAME_S:
        to_matches_s = np.maximum(times_s[posed[0]] - times_s, times_s - times_s[posed[-1]])
        is_within = to_matches_s <= _OWN_FRAMES * frame_s
        return dropped & ~(is_within & _is_tracked(times_s, own_s, frame_s))
    follows_reference = np.mean(np.diff(posed) == 1) >= _STEADY_SHARE
    if len(posed) < _LEAST_KEYFRAMES or follows_reference:
        return dropped
    is_covered = np.zeros(len(times_s), bool)
    is_covered[posed[0] : posed[-1]] = True
    if frame_s:
        is_covered &= _is_tracked(times_s, own_s, frame_s) | _is_pause(times_s, truth, own_s)
    return dropped & ~is_covered


def _steady_step_s(own_s: Floats) -> float | None:
    """The time between a run's poses, if its sorted stamps come at a steady rate."""
    usual_s = usual_step_s(own_s)
    if usual_s is None:
        return None
    is_usual = np.abs(np.diff(own_s) / usual_s - 1) < _JITTER
    return usual_s if is_usual.mean() >= _STEADY_SHARE else None


def _is_tracked(times_s: Floats, own_s: Floats, frame_s: float) -> Bools:
    """For each sorted stamp, whether it is at one of a steady run's poses, or in no gap of it."""
    _, nearest = by_time.nearest(times_s, own_s, np.inf)
    is_at_frame = np.abs(times_s - own_s[nearest]) <= _OWN_FRAMES * frame_s
    return is_at_frame | _is_between_frames(times_s, own_s, frame_s)


def _is_pause(times_s: Floats, truth: Poses, own_s: Floats) -> Bools:
    """For each sorted stamp, whether the view stays put between the run's two poses around it.

    It may change as much as it ever does in one of the run's usual steps.
    """
    steps = np.searchsorted(own_s, times_s)
    _, starts = by_time.nearest(own_s, times_s, np.inf)
    # (2, stamps): the distance and the angle since the run's last pose.
    changes = np.array(truth.apart_from(truth[starts[(steps - 1).clip(min=0)]]))
    is_usual = np.r_[False, ~gaps(own_s), False][steps]
    most = changes[:, is_usual].max(axis=1, initial=0, keepdims=True)
    has_changed = (changes > most + _ROUNDING).any(axis=0)
    return ~np.isin(steps, steps[has_changed])


def _is_between_frames(times_s: Floats, own_s: Floats, frame_s: float) -> Bools:
    """For each sorted stamp, whether the run's poses before and after it follow each other.

    The clock stands still in the reference's gaps, where a run need not have poses.
    """
    steps_s = np.diff(times_s)
    gap_time_s = np.cumsum(np.append(0, np.where(gaps(times_s), steps_s, 0)))
    own_steps_s = np.diff(own_s - np.interp(own_s, times_s, gap_time_s))
    longest_s = _GAP_STEPS * frame_s
    if _GAP_STEPS * (usual_step_s(times_s) or 0) < frame_s:
        # A faster reference is another sensor's, and cannot tell which frames the camera took.
        longest_s = max(longest_s, _CAMERAS_SKIP_S)
    is_one_frame = np.r_[False, own_steps_s <= longest_s, False]
    return is_one_frame[np.searchsorted(own_s, times_s)]
