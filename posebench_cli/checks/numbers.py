"""Faults that a submission's numbers show by themselves."""

import numpy as np

from posebench_cli.arrays import Bools, Floats
from posebench_cli.findings import Finding, counted
from posebench_cli.geometry.poses import spread
from posebench_cli.records import conventions
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import Settings, convention_words

_UNIT_TOLERANCE = 0.01
_MAX_DECIMALS = 12


def quaternion_lengths(submission: PoseSet, settings: Settings) -> list[Finding]:
    numbers, valid = _in_order(submission, settings)
    off = _is_off_unit(numbers[:, :4]) & valid
    message = f"{counted(int(off.sum()), 'quaternion')} far from unit length. "
    if 2 * off.sum() > valid.sum() > 2 * _is_off_unit(submission.numbers[valid, 3:]).sum():
        message += "The last four numbers have it: try --convention position-first"
    else:
        message += "Scoring normalises them, but a column may be misplaced"
    return submission.finding("quaternion_length", message, np.flatnonzero(off))


def digits(submission: PoseSet, settings: Settings) -> list[Finding]:
    """Rounding a quaternion swings the camera about the origin, however far away that is."""
    numbers, valid = _in_order(submission, settings)
    numbers = numbers[valid]
    if not len(numbers):
        return []
    words = submission.convention | convention_words(settings.convention)
    steps = _rounding_steps(numbers)
    # A quaternion of exactly unit length was not rounded, however short it is.
    exact = np.median(np.abs(np.hypot.reduce(numbers[:, :4], axis=1) - 1)) < 1e-13
    turn_rad = 0 if exact else steps[:4].max()
    lever = 0 if "centre" in words else np.median(np.linalg.norm(numbers[:, 4:], axis=1))
    # Round positions beside exact rotations are a grid, unless they are large enough to be cut.
    on_grid = exact and np.abs(numbers[:, 4:]).max() < 1e4
    shift = turn_rad * lever + (0 if on_grid else steps[4:].max() / 2)
    position, degrees = np.min(settings.pose_thresholds, axis=0)
    size = (
        spread(
            submission.read_as(convention_words(settings.convention))
            .poses_at(np.flatnonzero(valid))
            .centres
        )
        or np.inf
    )
    if shift < min(position / 10, size / 100) and np.degrees(turn_rad) < degrees / 10:
        return []
    message = (
        f"too few digits for these coordinates: rounding alone moves a camera by about {shift:.1g} "
        f"and turns it by {np.degrees(turn_rad):.1g} degrees. Write 17 digits, as repr() does"
    )
    return [Finding("digits", message, submission.source)]


def _in_order(submission: PoseSet, settings: Settings) -> tuple[Floats, Bools]:
    """The numbers as `qw qx qy qz tx ty tz`, not normalised, and which rows are valid."""
    words = convention_words(settings.convention)
    layout = conventions.reorder(submission.layout, submission.convention | words)
    return submission.numbers[:, layout], submission.read_as(words).cam_from_world.valid


def _is_off_unit(quaternions: Floats) -> Bools:
    with np.errstate(over="ignore"):
        return np.abs(np.hypot.reduce(quaternions, axis=1) - 1) > _UNIT_TOLERANCE


def _rounding_steps(numbers: Floats) -> Floats:
    """For each column, the last place that most values use; 0 for a column of one short value."""
    places = np.full(numbers.shape, _MAX_DECIMALS + 4)
    for decimals in range(_MAX_DECIMALS, -7, -1):
        with np.errstate(all="ignore"):
            places[np.round(numbers, decimals) == numbers] = decimals
    places[numbers == 0] = -7
    used = np.quantile(places, 0.75, axis=0, method="higher")
    constant = (np.abs(numbers) == np.abs(numbers[0])).all(axis=0) & (used < 3)
    return np.where(constant | (used == -7), 0, 10.0**-used)
