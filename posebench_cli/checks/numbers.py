"""Faults that a file's numbers show by themselves."""

import math

import numpy as np

from posebench_cli.arrays import Bools, Floats, Ints, lengths, median
from posebench_cli.findings import Code, Finding, counted
from posebench_cli.formats.text.rotation_evidence import are_roughly_unit
from posebench_cli.geometry.poses import spread
from posebench_cli.records import conventions
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import Settings

_UNIT_TOLERANCE = 0.01
# Rounding to one decimal changes a quaternion's length by this much at most.
_COARSEST_ROUNDING = 0.1
_MAX_DECIMALS = 12
_NO_DIGITS = -7
"""Stands for the decimals of a zero. Other numbers are tried down to -6, or whole millions."""
_SAMPLE_SIZE = 2000
_POSITION_FIRST = (
    "Give {} the word position-first, and those of xyzw and cam-to-world or centre that apply"
)


def unclear_header(poses: PoseSet, option: str) -> list[Finding]:
    is_settled = bool(poses.words)
    words = "any of xyzw, centre and cam-to-world, or world-to-cam for qw qx qy qz and t"
    if poses.unclear.endswith(conventions.EITHER_WAY):
        is_settled = not poses.words.isdisjoint({"world-to-cam", *conventions.CAM_TO_WORLD})
        words = "world-to-cam or cam-to-world"
    if is_settled or not poses.unclear:
        return []
    remedy = f"Say what it is with {option}: {words}"
    return [
        Finding(Code.UNCLEAR_CONVENTION, f"{poses.unclear.rstrip('.')}. {remedy}", poses.source)
    ]


def misplaced_quaternions(poses: PoseSet, option: str, remedy: str = "") -> list[Finding]:
    """A fault if most are far from unit length: those columns then hold something else.

    `remedy` is for a caller that knows better than the numbers alone can tell.
    """
    if has_usable_quaternions(poses):
        return []
    remedy = remedy or _quaternion_remedy(poses, option)
    message = f"most quaternions are far from unit length. {remedy}"
    return [Finding(Code.QUATERNION_LENGTH, message, poses.source)]


def _quaternion_remedy(poses: PoseSet, option: str) -> str:
    numbers = poses.numbers[_sampled_rows(poses)]
    if are_mostly_unit(numbers[:, 3:]):
        return f"The last four numbers have it. {_POSITION_FIRST.format(option)}"
    if "position-first" in poses.words and are_mostly_unit(numbers[:, :4]):
        return f"The first four numbers have it. Take position-first out of {option}"
    return (
        "Look for a column too many or too few. If the columns are right, give "
        f"{option} world-to-cam or cam-to-world to normalise them"
    )


def _is_declared(poses: PoseSet) -> bool:
    """Whether the user has said where the quaternions stand, so that any length will do.

    The words of a convention may leave the order open, so they do not count if the quaternions
    plainly stand at the line's other end.
    """
    if poses.columns or not poses.words:
        return bool(poses.columns)
    rows = _sampled_rows(poses)
    if are_roughly_unit(_in_order(poses, rows)[:, :4]):
        return True
    ends = poses.numbers[rows, :4], poses.numbers[rows, 3:]
    return not any(map(are_roughly_unit, ends))


def declared_lengths(poses: PoseSet) -> list[Finding]:
    """A note if declared quaternions are not of unit length, or a warning if they are far off."""
    if not _is_declared(poses) or not len(_off_unit_rows(poses)):
        return []
    message = "its quaternions are not of unit length, and were normalised"
    if are_roughly_unit(_in_order(poses, _sampled_rows(poses))[:, :4]):
        return [Finding(Code.LAYOUT, message, poses.source)]
    message += ". Many are far off, so make sure that these columns hold them"
    return [Finding(Code.QUATERNION_LENGTH, message, poses.source)]


def has_placeholder_orientations(poses: PoseSet) -> bool:
    """Whether the poses all have the identity as their rotation, yet move.

    Calibrated cameras may truly all face one way, and two poses may be a rectified stereo pair.
    """
    if poses.cameras is not None or not poses.has_orientations:
        return False
    qx_qy_qz = conventions.reorder(poses.layout, poses.convention)[1:4]
    if any((np.abs(poses.numbers[:, column]) > 0).any() for column in qx_qy_qz):
        return False
    return len(np.unique(_in_order(poses, _sampled_rows(poses))[:, 4:], axis=0)) > 2


def quaternion_lengths(poses: PoseSet) -> list[Finding]:
    """The few that are far from unit length, in a file where most have it."""
    if not has_unit_quaternions(poses) or _is_declared(poses):
        return []
    rows = _off_unit_rows(poses)
    message = (
        f"{counted(len(rows), 'quaternion')} far from unit length. "
        "Scoring normalises them, but a column may be misplaced"
    )
    return poses.finding(Code.QUATERNION_LENGTH, message, rows)


def _off_unit_rows(poses: PoseSet) -> Ints:
    tolerance = _length_tolerance(_in_order(poses, _sampled_rows(poses))[:, :4])
    off = _is_off_unit(_in_order(poses)[:, :4], tolerance)
    return np.flatnonzero(off & poses.cam_from_world.valid & poses.has_orientations)


def digits(poses: PoseSet, settings: Settings) -> list[Finding]:
    """Rounding a quaternion swings the camera about the origin, however far away that is."""
    rows = _sampled_rows(poses)
    if not len(rows):
        return []
    numbers = _in_order(poses, rows)
    words = poses.convention
    steps = _rounding_steps(numbers)
    position_step = steps[4:].max()
    # A quaternion of exactly unit length was not rounded, however short it is.
    sizes = np.hypot.reduce(numbers[:, :4], axis=1)
    exact = median(np.abs(sizes - 1)) < 1e-13
    turn_rad = poses.matrix_residual if exact else steps[:4].max()
    lever = 0 if "centre" in words else median(lengths(numbers[:, 4:]))
    # Whole numbers, or round positions beside exact rotations, are a grid unless they are large.
    on_grid = (exact or position_step >= 1) and np.abs(numbers[:, 4:]).max() < 1e4
    shift = turn_rad * lever + (0 if on_grid else position_step / 2)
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


def has_usable_quaternions(poses: PoseSet) -> bool:
    return has_unit_quaternions(poses) or _is_declared(poses)


def has_unit_quaternions(poses: PoseSet) -> bool:
    """Whether at least half of the quaternions have unit length. A file without any passes."""
    quaternions = _in_order(poses, _sampled_rows(poses))[:, :4]
    return not poses.has_orientations or are_mostly_unit(quaternions)


def _sampled_rows(poses: PoseSet) -> Ints:
    """Valid rows from all over the file."""
    rows = np.flatnonzero(poses.cam_from_world.valid)
    return rows[:: 1 + len(rows) // _SAMPLE_SIZE]


def are_mostly_unit(quaternions: Floats) -> bool:
    off = _is_off_unit(quaternions, _length_tolerance(quaternions))
    return bool(2 * off.sum() <= len(quaternions))


def _length_tolerance(quaternions: Floats) -> float:
    """How far from 1 a length may be. Coarse rounding widens this, and `digits` warns of that."""
    with np.errstate(all="ignore"):
        is_coarse = (np.abs(np.round(quaternions, 1) - quaternions) <= 1e-12).all()
    return _COARSEST_ROUNDING if is_coarse else _UNIT_TOLERANCE


def _is_off_unit(quaternions: Floats, tolerance: float) -> Bools:
    with np.errstate(over="ignore"):
        return np.abs(np.hypot.reduce(quaternions, axis=1) - 1) > tolerance


def _rounding_steps(numbers: Floats) -> Floats:
    """For each column, the last place that most values use; 0 for a column of one short value."""
    places = np.full(numbers.shape, _MAX_DECIMALS + 4)
    with np.errstate(all="ignore"):
        for decimals in range(_MAX_DECIMALS, _NO_DIGITS, -1):
            places[numbers.round(decimals) == numbers] = decimals
    places[numbers == 0] = _NO_DIGITS
    used = np.sort(places, axis=0)[math.ceil(0.75 * (len(places) - 1))]
    constant = (np.abs(numbers) == np.abs(numbers[0])).all(axis=0) & (used < 3)
    return np.where(constant | (used == _NO_DIGITS), 0, 10.0**-used)
