"""Which pose answers for which moment of a trajectory.

A reference at 200 Hz cannot ask for a pose at each of its stamps. But its duration is still the
denominator: it is cut into equal moments, and each takes the run's nearest pose, or else none.
"""

import numpy as np

from posebench_cli.arrays import Floats, Ints

UNTIMED_STEP_S = 0.1
"""Frames without stamps are taken to come at KITTI's rate."""

_HOLE_STEPS = 5
_LEAST_HOLE_S = 1.0
_LARGEST_BRIDGED_SHARE = 1 / 20
_JITTER = 0.25
_FULL_RATE_SHARE = 2 / 3


def moments(times_s: Floats) -> Ints:
    """Indices of the sorted stamps, each as often as it lasts a usual step. Holes do not count."""
    steps_s = np.diff(times_s)
    if not (steps_s > 0).any():
        return np.arange(len(times_s))
    usual_s = float(np.median(steps_s[steps_s > 0]))
    lengths = np.append(steps_s / usual_s, 1)
    is_hole = np.append(steps_s > max(_HOLE_STEPS * usual_s, _LEAST_HOLE_S), False)
    lengths[is_hole | (np.abs(lengths - 1) < _JITTER)] = 1
    ends = np.cumsum(lengths)
    return np.searchsorted(ends, np.arange(round(ends[-1])) + 0.5).clip(max=len(ends) - 1)


def nearest_poses(times_s: Floats, matched: Ints) -> Ints:
    """For each sorted stamp, which of the `matched` stamps answers for it; -1 in a hole.

    Keyframes come seconds apart, so a hole is a gap of five usual ones and over a second, or of a
    twentieth of the whole. The time before the first pose and after the last is a hole too.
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


def keeps_full_rate(matched: Ints) -> bool:
    """Whether the run mostly has a pose at each stamp, so that a stamp without one is a failure."""
    gaps = np.diff(np.unique(matched))
    return bool(len(gaps)) and bool(np.mean(gaps == 1) >= _FULL_RATE_SHARE)


def covered_share(times_s: Floats, matched: Ints, valid: Ints) -> float:
    """The share of the moments that a valid pose answers for. `valid` indexes `matched`."""
    answering = nearest_poses(times_s, matched)[moments(times_s)]
    return float(np.isin(answering, valid).mean()) if len(answering) else 0.0
