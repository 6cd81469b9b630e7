"""Faults that a file's numbers show by themselves."""

import numpy as np

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.findings import Code, Finding, counted
from posebench_cli.geometry.poses import spread
from posebench_cli.records import conventions
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import Settings

_UNIT_TOLERANCE = 0.01
_MAX_DECIMALS = 12
_SAMPLE_SIZE = 2000
_POSITION_FIRST = (
    "Give {} the word position-first, and those of xyzw and cam-to-world or centre that apply"
)


def unclear_header(poses: PoseSet, option: str) -> list[Finding]:
    if not poses.unclear or poses.words:
        return []
    remedy = (
        f"Say what it is with {option}: any of xyzw, centre and cam-to-world, or world-to-cam "
        "for qw qx qy qz and t"
    )
    return [
        Finding(Code.UNCLEAR_CONVENTION, f"{poses.unclear.rstrip('.')}. {remedy}", poses.source)
    ]


def position_first(reference: PoseSet, option: str) -> list[Finding]:
    """Its geometry shows where the quaternion stands, but not how to read it."""
    if not _has_quaternions_last(reference):
        return []
    message = (
        "the last four numbers of a line are the unit quaternion, but nothing tells the rest of "
        f"the convention. {_POSITION_FIRST.format(option)}"
    )
    return [Finding(Code.UNCLEAR_CONVENTION, message, reference.source)]


def quaternion_lengths(poses: PoseSet, option: str) -> list[Finding]:
    off = _is_off_unit(_in_order(poses)[:, :4]) & poses.cam_from_world.valid
    message = f"{counted(int(off.sum()), 'quaternion')} far from unit length. "
    if off.any() and _has_quaternions_last(poses):
        message += f"The last four numbers have it. {_POSITION_FIRST.format(option)}"
    else:
        message += "Scoring normalises them, but a column may be misplaced"
    return poses.finding(Code.QUATERNION_LENGTH, message, np.flatnonzero(off))


def digits(poses: PoseSet, settings: Settings) -> list[Finding]:
    """Rounding a quaternion swings the camera about the origin, however far away that is."""
    rows = np.flatnonzero(poses.cam_from_world.valid)
    if not len(rows):
        return []
    rows = rows[:: -(-len(rows) // _SAMPLE_SIZE)]
    numbers, words = _in_order(poses, rows), poses.convention
    steps = _rounding_steps(numbers)
    # A quaternion of exactly unit length was not rounded, however short it is.
    exact = np.median(np.abs(np.hypot.reduce(numbers[:, :4], axis=1) - 1)) < 1e-13
    turn_rad = poses.matrix_residual if exact else steps[:4].max()
    lever = 0 if "centre" in words else np.median(np.linalg.norm(numbers[:, 4:], axis=1))
    # Whole numbers, or round positions beside exact rotations, are a grid unless they are large.
    on_grid = (exact or steps[4:].max() >= 1) and np.abs(numbers[:, 4:]).max() < 1e4
    shift = turn_rad * lever + (0 if on_grid else steps[4:].max() / 2)
    position, degrees = np.min(settings.pose_thresholds, axis=0)
    size = spread(poses.poses_at(rows).centres) or np.inf
    if shift < min(position / 10, size / 100) and np.degrees(turn_rad) < degrees / 10:
        return []
    message = (
        f"too few digits for these coordinates: rounding alone moves a camera by about {shift:.1g} "
        f"and turns it by {np.degrees(turn_rad):.1g} degrees. Write 17 digits, as repr() does"
    )
    return [Finding(Code.DIGITS, message, poses.source)]


def _in_order(poses: PoseSet, rows: Ints | slice = slice(None)) -> Floats:
    """The numbers as `qw qx qy qz tx ty tz`, not normalised."""
    return poses.numbers[rows][:, conventions.reorder(poses.layout, poses.convention)]


def has_unit_quaternions(poses: PoseSet) -> bool:
    """Whether most do, as they are read."""
    rows = np.flatnonzero(poses.cam_from_world.valid)[:_SAMPLE_SIZE]
    return bool(2 * _is_off_unit(_in_order(poses, rows)[:, :4]).sum() <= len(rows))


def _has_quaternions_last(poses: PoseSet) -> bool:
    last = poses.numbers[np.flatnonzero(poses.cam_from_world.valid)[:_SAMPLE_SIZE], 3:]
    return not has_unit_quaternions(poses) and 2 * _is_off_unit(last).sum() < len(last)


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
