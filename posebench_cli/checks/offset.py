"""Do two inputs describe different sensors on one body?"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from posebench_cli.alignment import degeneracy, estimators, outliers
from posebench_cli.alignment.pairs import Pairs
from posebench_cli.arrays import Floats, Ints, lengths, median
from posebench_cli.findings import Code, Finding
from posebench_cli.geometry import rotations
from posebench_cli.geometry.poses import Poses, spread
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.records import conventions
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import Settings

_SIGNIFICANT_Z = 3.1
_MIN_IMAGES = 10
"""With fewer, not even a gain on every image would be significant."""
_MIN_IMAGES_FOR_PRESET = 5
_MAX_IMAGES = 10_000
# An offset is most of the error if it takes away half of its square.
_MOSTLY = 0.5**0.5
# A slightly wrong focal length also moves every camera along its optical axis, but less evenly.
# So does the drift that an alignment leaves, as a camera faces along its path. In those cases an
# offset may leave only this share of the error.
_NEARLY_ALL = 1 / 3
# An alignment that weighs orientations is thrown off by a turn of more than this.
_LARGE_TURN_RAD = np.radians(10)
# A large turn is a sensor's only if the poses then agree this well, in scene sizes plus radians.
_PLAUSIBLE_MISFIT = 0.5
_REFIT_IMAGES = 200
_REFIT_EFFORT = 0.1
_REFIT_ROUNDS = 30
_SETTLED = 1e-4
_READ_IMAGES = 64
# With fewer images, three more unknowns explain much by chance.
_MIN_IMAGES_IF_HIDDEN = 20
# Along an axis that the cameras swing by less than this, in radians, a shift cannot be told.
_LEAST_SWING = 0.1


class SensorOffset(NamedTuple):
    true_from_estimated: Poses
    """One transform, from the submission's sensor to the reference's, in the reference's unit.

    `true_from_estimated @ cam_from_world` is close to the truth, after any alignment is redone.
    """
    misfit: float
    """The typical error that is then left, in scene sizes plus radians."""


def constant_offset(scene: MatchedScene, run: Estimates, settings: Settings) -> list[Finding]:
    """The warning has no numbers, since to apply those would be to tune on the test set.

    It is thus also the same for every scene, and is told once.
    """
    other = _preset_without_offset(scene, run, settings)
    if not other and estimate_offset(scene, run, settings) is None:
        return []
    message = (
        "the errors are mostly one constant offset in the camera's frame. The two inputs may "
        "describe different sensors, such as a depth and a colour camera, or a body and a camera"
    )
    if other:
        message += f". The offset goes away with --benchmark {other}"
    elif settings.sensor_offset:
        message += ". Compare --sensor-offset with the rig's calibration, and mind its direction"
    else:
        message += ". If so, take the transform from the rig's calibration, as --sensor-offset"
    return [Finding(Code.CONSTANT_OFFSET, message, run.submission.source)]


def estimate_offset(scene: MatchedScene, run: Estimates, settings: Settings) -> SensorOffset | None:
    """The offset between the two sensors, or None if no offset explains the errors."""
    rows = _usable_rows(scene, run)
    if len(rows) < _MIN_IMAGES:
        return None
    truth = scene.truth[rows]
    unaligned = run.unaligned[rows]
    estimated = run.cam_from_world[rows]
    if settings.align and not run.ref_from_submission:
        estimated = _aligned(truth, estimated, settings)
    is_evident = _is_offset(truth, estimated, settings)
    may_hide = bool(settings.align) and _follows_orientation(truth, estimated)
    # A large turn spoils an alignment that weighs orientations, and is then no longer evident.
    if not (is_evident or may_hide) and _misfit(truth, estimated) < _LARGE_TURN_RAD / 2:
        return None
    distance_before = _distance(truth, estimated)
    offset, estimated = _fitted(truth, unaligned, settings)
    misfit = _misfit(truth, offset @ estimated)
    if rotations.angle_rad(offset.wxyz) > _LARGE_TURN_RAD:
        explains = misfit < _PLAUSIBLE_MISFIT and _is_turn(truth, estimated, settings)
    elif may_hide and not is_evident:
        is_gone = _distance(truth, offset @ estimated) < _NEARLY_ALL * distance_before
        explains = is_gone and _is_shift(truth, estimated, settings)
    else:
        explains = is_evident
    if explains and _is_confirmed(truth, unaligned, settings):
        return SensorOffset(offset, misfit)
    return None


def _fitted(truth: Poses, unaligned: Poses, settings: Settings) -> tuple[Poses, Poses]:
    """The offset that fits these poses best, and the estimates as they are aligned for it."""
    estimated = unaligned
    if settings.align:
        despite_offset = _aligned_despite_offset(truth, unaligned, settings)
        estimated = despite_offset or _aligned(truth, unaligned, settings)
    return _typical(truth @ estimated.inverse()), estimated


def _is_confirmed(truth: Poses, unaligned: Poses, settings: Settings) -> bool:
    """Whether the offset of each half of the poses mends the other half, beyond chance.

    Neighbours share their errors, so a half is two of the four quarters, not every other pose.
    """
    count = len(truth.wxyz)
    is_odd_quarter = (4 * np.arange(count) // count) % 2 == 1
    # (2, count): each pose's distance and angle.
    before = np.empty((2, count))
    after = np.empty((2, count))
    for held_out in (is_odd_quarter, ~is_odd_quarter):
        offset, _ = _fitted(truth[~held_out], unaligned[~held_out], settings)
        before[:, held_out] = _errors(truth[held_out], unaligned[held_out], settings)
        moved = offset.inverse() @ truth[held_out]
        after[:, held_out] = _errors(moved, unaligned[held_out], settings)
    is_mostly_gone = median(after, axis=1) < _MOSTLY * median(before, axis=1)
    # This is a sign test, by the normal approximation.
    lead = 2 * np.count_nonzero(after < before, axis=1) - count
    return bool((is_mostly_gone & (lead > _SIGNIFICANT_Z * np.sqrt(count))).any())


def _errors(truth: Poses, unaligned: Poses, settings: Settings) -> tuple[Floats, Floats]:
    return truth.apart_from(_placed(truth, unaligned, settings))


def _placed(truth: Poses, unaligned: Poses, settings: Settings) -> Poses:
    return _aligned(truth, unaligned, settings) if settings.align else unaligned


def beats_every_convention(scene: MatchedScene, run: Estimates, settings: Settings) -> bool:
    """Whether an offset fits far better than any reading of either file.

    Some misreadings turn every camera by a right angle, as the mount of a sensor often does.
    """
    found = estimate_offset(scene, run, settings)
    if found is None or found.misfit > _PLAUSIBLE_MISFIT / 3:
        return False
    rows = _usable_rows(scene, run)
    rows = rows[:: 1 + len(rows) // _READ_IMAGES]
    truths = _readings(scene.reference, scene.queries.images[rows])
    estimates = _readings(run.submission, run.rows[rows])
    rivals = [(scene.truth[rows], each) for each in estimates]
    rivals += [(each, run.unaligned[rows]) for each in truths]
    for truth, estimated in rivals:
        if not (truth.valid.all() and estimated.valid.all()):
            continue
        fitted = _roughly_aligned(truth, estimated)
        if min(_misfit(truth, estimated), _misfit(truth, fitted)) < 3 * found.misfit + 1e-6:
            return False
    return True


def _readings(poses: PoseSet, rows: Ints) -> list[Poses]:
    """The poses at these rows, under every combination of convention words."""
    by_effect = poses.by_effect(conventions.WORDINGS)
    readings = poses.poses_under(by_effect.values(), rows)
    return [readings[index] for index in range(len(by_effect))]


def _roughly_aligned(truth: Poses, estimated: Poses) -> Poses:
    """Each reading is fitted without its worst half, so that gross outliers do not spoil it."""
    pairs = Pairs.of_cameras(truth, estimated)
    assert pairs.turns is not None
    angles_rad = rotations.angle_between_rad(pairs.turns, rotations.medoid(pairs.turns))
    better_half = pairs[angles_rad <= median(angles_rad)]
    return estimators.pose(better_half, rigid=False, rounds=1).move(estimated)


def has_own_calibration(poses: PoseSet) -> bool:
    """Poses that come with a focal length are the colour camera's, so no preset moves them."""
    return poses.cameras is not None or poses.focals_px is not None


def _preset_without_offset(scene: MatchedScene, run: Estimates, settings: Settings) -> str | None:
    """The other 7-Scenes preset, if it moves the reference alone and the offset is then gone.

    Its calibration was not fitted to these poses, so a few of them can confirm it.
    """
    dataset = settings.dataset
    if not (dataset.other_camera and dataset.depth_sensor):
        return None
    if has_own_calibration(scene.reference) or run.submission.is_download:
        return None
    colour_from_depth = Poses.from_rows(np.array(dataset.depth_sensor.colour_from_depth))
    rows = _usable_rows(scene, run)
    if len(rows) < _MIN_IMAGES_FOR_PRESET:
        return None
    truth = scene.truth[rows]
    unaligned = run.unaligned[rows]
    if dataset.colour_from_depth:
        moved = colour_from_depth.inverse() @ truth
    else:
        moved = colour_from_depth @ truth
    before = _placed(truth, unaligned, settings)
    after = _placed(moved, unaligned, settings)
    is_gone = _is_offset(truth, before, settings) and not _is_offset(moved, after, settings)
    is_closer = _distance(moved, after) < _distance(truth, before)
    return dataset.other_camera if is_gone and is_closer else None


def _usable_rows(scene: MatchedScene, run: Estimates) -> Ints:
    """Queries with a whole pose on both sides."""
    has_orientations = scene.reference.has_orientations and run.submission.has_orientations
    rows = np.flatnonzero(run.cam_from_world.valid & scene.truth.valid & has_orientations)
    return rows[:: 1 + len(rows) // _MAX_IMAGES]


def _misfit(truth: Poses, estimated: Poses) -> float:
    """The median distance in scene sizes, plus the median angle in radians."""
    distance, angle_rad = median(truth.apart_from(estimated), axis=1)
    return float(distance / (spread(truth.centres) or 1) + angle_rad)


def _distance(truth: Poses, estimated: Poses) -> float:
    return float(median(lengths(truth.centres - estimated.centres)))


def _follows_orientation(truth: Poses, estimated: Poses) -> bool:
    """Whether the position errors mostly swing with the cameras, as a shift of the sensor would.

    An alignment absorbs such a shift's mean in the world, so only the swinging part is left.
    """
    if len(truth.wxyz) < _MIN_IMAGES_IF_HIDDEN:
        return False
    world_from_cam = truth.matrices[:, :, :3].mT
    swings = (world_from_cam - world_from_cam.mean(axis=0)).reshape(-1, 3)
    gaps = estimated.centres - truth.centres
    gaps = (gaps - gaps.mean(axis=0)).ravel()
    left = gaps - swings @ np.linalg.lstsq(swings, gaps)[0]
    return bool(np.linalg.norm(left) < _MOSTLY * np.linalg.norm(gaps))


def _typical(transforms: Poses) -> Poses:
    """The median, taken around a central rotation so that half a turn has one too."""
    central = rotations.medoid(transforms.wxyz)
    steps_rad = rotations.log(rotations.multiply(transforms.wxyz, rotations.inverse(central)))
    wxyz = rotations.multiply(rotations.exp(median(steps_rad, axis=0)), central)
    return Poses(rotations.normalise(wxyz), median(transforms.translation, axis=0))


def _aligned(truth: Poses, estimated: Poses, settings: Settings) -> Poses:
    """The estimated poses, aligned as a score would align them, but by a fit on a sample."""
    rigid = settings.align != "sim3"
    step = 1 + len(truth.wxyz) // _REFIT_IMAGES
    pairs = Pairs.of_cameras(truth[::step], estimated[::step])
    pairs = replace(pairs, share_z=settings.align == "yaw")
    kept = outliers.find_inliers(pairs, rigid, np.random.default_rng(0), _REFIT_EFFORT)
    return estimators.pose(pairs[kept], rigid).move(estimated)


def _aligned_despite_offset(truth: Poses, estimated: Poses, settings: Settings) -> Poses | None:
    """Fit the positions together with the sensor's shift, so that the fit absorbs no offset.

    Returns None for positions along a line, which fix no alignment by themselves.
    """
    rigid = settings.align != "sim3"
    step = 1 + len(truth.wxyz) // _REFIT_IMAGES
    pairs = Pairs(truth.centres[::step], estimated.centres[::step], share_z=settings.align == "yaw")
    if degeneracy.is_nearly_collinear(pairs):
        return None
    kept = outliers.find_inliers(pairs, rigid, np.random.default_rng(0), _REFIT_EFFORT)
    pairs = pairs[kept]
    world_from_cam = truth.matrices[::step][kept, :, :3].mT
    swings = (world_from_cam - world_from_cam.mean(axis=0)).reshape(-1, 3)
    # This is the pseudo-inverse of the swings, along the axes on which a shift can be told.
    left, sizes, axes = np.linalg.svd(swings, full_matrices=False)
    known = sizes > _LEAST_SWING * np.sqrt(len(pairs))
    shift_from_gaps = (axes[known].T / sizes[known]) @ left[:, known].T
    fit = estimators.svd(pairs, rigid)
    shift = np.zeros(3)
    for _ in range(_REFIT_ROUNDS):
        previous = shift
        shift = shift_from_gaps @ -pairs.residuals(fit).ravel()
        if np.linalg.norm(shift - previous) <= _SETTLED * np.linalg.norm(shift):
            break
        fit = estimators.svd(replace(pairs, ref=pairs.ref + world_from_cam @ shift), rigid)
    return fit.move(estimated)


def _is_offset(truth: Poses, estimated: Poses, settings: Settings) -> bool:
    return _is_shift(truth, estimated, settings) or _is_turn(truth, estimated, settings)


def _is_shift(truth: Poses, estimated: Poses, settings: Settings) -> bool:
    shifts = (truth @ estimated.inverse()).translation
    tightest = min(position for position, _ in settings.pose_thresholds)
    is_felt = np.linalg.norm(median(shifts, axis=0)) > tightest / 20
    return bool(is_felt) and _is_constant(shifts, truth, bool(settings.align))


def _is_turn(truth: Poses, estimated: Poses, settings: Settings) -> bool:
    true_from_estimated = truth @ estimated.inverse()
    typical_rad = rotations.log(_typical(true_from_estimated).wxyz)
    turns_rad = rotations.log(true_from_estimated.wxyz)
    # Near half a turn, noise flips a rotation vector. This is the same rotation, flipped back.
    angles_rad = np.linalg.norm(turns_rad, axis=1, keepdims=True)
    is_flipped = (turns_rad @ typical_rad < 0) & (angles_rad[:, 0] > 0.9 * np.pi)
    turns_rad[is_flipped] *= 1 - 2 * np.pi / angles_rad[is_flipped]
    tightest_deg = min(degrees for _, degrees in settings.pose_thresholds)
    is_felt = np.degrees(np.linalg.norm(typical_rad)) > tightest_deg / 20
    return bool(is_felt) and _is_constant(turns_rad, truth, bool(settings.align))


def _is_constant(in_camera: Floats, truth: Poses, aligned: bool) -> bool:
    """Whether (n, 3) errors are mostly one vector in the camera's frame.

    That must explain more than one vector in the world's frame does, since the two look the same
    where the cameras all face one way.
    """
    in_world = rotations.rotate(rotations.inverse(truth.wxyz), in_camera)
    offset = median(in_camera, axis=0)
    is_along_axis = abs(offset[2]) > 0.9 * np.linalg.norm(offset)
    share = _NEARLY_ALL if aligned or is_along_axis else _MOSTLY
    typical_error = float(median(lengths(in_camera)))
    return bool(spread(in_camera) < min(share * typical_error, 0.9 * spread(in_world)))
