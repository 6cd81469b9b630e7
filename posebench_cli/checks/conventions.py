"""Are two inputs written in different conventions, or in different frames?

Two files also agree when both are misread alike. So geometry gives one side's words only if the
other side was read rightly, and the advice says so.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from posebench_cli.alignment import estimators
from posebench_cli.alignment.pairs import Pairs
from posebench_cli.arrays import Floats, Ints, lengths, median
from posebench_cli.checks.numbers import are_mostly_unit, has_unit_quaternions
from posebench_cli.checks.offset import estimate_offset
from posebench_cli.findings import Code, Finding
from posebench_cli.geometry import rotations
from posebench_cli.geometry.poses import Poses, Similarity, spread
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.records import conventions
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import Settings, spell_convention

_Words: TypeAlias = frozenset[str]
_SAMPLE_SIZE = 64
_LEAST_FOR_PATH = 8
_NEGLIGIBLE_MISFIT = 0.02
_PLAUSIBLE_MISFIT = 0.5
_PLAUSIBLE_ANGLE_RAD = 0.35
_TOTAL = 0
"""The column of a misfit that has the median of angle in radians plus distance in scene sizes."""
_ANGLE = 1
"""The column of a misfit that has the median angle alone."""
_NEITHER = (
    "the poses and the reference seem to be in two other conventions, and were read as given. "
    "Their numbers cannot tell which. Say how each is written, with --convention and "
    "--reference-convention"
)
_WORDINGS = [
    words for words in conventions.WORDINGS if not {"world-to-cam", "inverse-rotation"} <= words
]


class _Readings(NamedTuple):
    """A sample of one side's poses under several wordings. The first is the given one."""

    wordings: Sequence[_Words]
    poses: Poses
    """(wordings, sample)."""

    @property
    def given(self) -> Poses:
        return self.poses[0]

    def as_given(self) -> "_Readings":
        return _Readings(self.wordings[:1], self.poses[:1])


class _Remedy(NamedTuple):
    words: _Words | None
    """The words for the side that the remedy changes; None if it only adds an alignment."""
    needs_frame: bool
    misfit: Floats

    def drawbacks(self, rival: "_Remedy") -> tuple[bool, ...]:
        """What speaks against this remedy beside a rival, the gravest first."""
        is_implausible = bool(self.misfit[_TOTAL] >= _PLAUSIBLE_MISFIT)
        turns_worse = bool(self.misfit[_ANGLE] > 2 * rival.misfit[_ANGLE] + 1e-6)
        changes_words = self.words is not None
        return is_implausible, self.needs_frame, turns_worse, changes_words


def diagnose(scene: MatchedScene, run: Estimates, settings: Settings) -> list[Finding]:
    """A warning with the exact flags, if they fit far better."""
    sample = _sample(scene, run)
    if not len(sample):
        return []
    submission = run.submission
    reference = scene.reference
    estimates = _readings(submission, run.rows[sample], reference.words)
    truths = _readings(reference, scene.queries.images[sample], submission.words)
    if reference.cameras and not reference.words:  # A model is what its format says.
        truths = truths.as_given()
    size = _scene_size(scene)
    aligning = bool(settings.align)
    own = _search(estimates, truths.given, size, aligning)
    other = _search(truths, estimates.given, spread(estimates.given.centres), aligning)
    if other and other.words is None:
        other = None  # An alignment alone is a remedy for the submission.
    if own and _spoils_positions(own, estimates, truths.given):
        own = None
    if other and _spoils_positions(other, truths, estimates.given):
        other = None
    own, other = _likelier(own, other)
    explained = any(way and way.misfit[_TOTAL] < _PLAUSIBLE_MISFIT for way in (own, other))
    joint_misfit = None if explained else _misfit_if_both_change(estimates, truths, aligning)
    if joint_misfit is not None:
        # Two misreadings can mimic a turn between two sensors, which is the simpler cause.
        offset = estimate_offset(scene, run, settings)
        if offset and offset.misfit < 1.5 * joint_misfit + 1e-6:
            return []
        return [Finding(Code.CONVENTION, _NEITHER, submission.source)]
    # Undoing what a user or a format says would make two files agree that are both misread.
    if own and other and _is_vouched_for(submission) != _is_vouched_for(reference):
        if _is_vouched_for(submission):
            own = None
        else:
            other = None
    frame = _frame_flag(scene, run, sample)
    return [_advice(submission, own, other, frame)] if own or other else []


def reordering(scene: MatchedScene, run: Estimates, settings: Settings) -> str:
    """For a submission whose quaternions are misplaced: the advice that fits best, if any does."""
    sample = _sample(scene, run)
    submission = run.submission
    if not (len(sample) and has_unit_quaternions(scene.reference)):
        return ""
    readings = _readings(submission, run.rows[sample], scene.reference.words)
    best = _search(readings, scene.truth[sample], _scene_size(scene), bool(settings.align))
    if not best or best.words is None or not has_unit_quaternions(submission.read_as(best.words)):
        return ""
    flags = _spelled("--convention", best, _frame_flag(scene, run, sample))
    return f"The poses fit far better {flags}"


def _sample(scene: MatchedScene, run: Estimates) -> Ints:
    """Queries with a whole pose on both sides, evenly spread."""
    usable = np.flatnonzero(run.unaligned.valid & scene.truth.valid)
    if not (scene.reference.has_orientations and run.submission.has_orientations):
        return usable[:0]
    count = min(len(usable), _SAMPLE_SIZE)
    return usable[np.linspace(0, len(usable) - 1, count).astype(int)]


def _scene_size(scene: MatchedScene) -> float:
    """The spread of all queries, since the submitted ones may lie close together."""
    centres = scene.truth.centres[scene.truth.valid]
    return spread(centres[:: 1 + len(centres) // 10_000])


def _is_vouched_for(poses: PoseSet) -> bool:
    return bool(poses.words or poses.cameras)


def _readings(poses: PoseSet, rows: Ints, hint: _Words) -> _Readings:
    """Each way to read these rows, under the `hint` or else its simplest words."""
    by_effect = poses.by_effect([poses.words, hint, *_WORDINGS])
    _, *others = by_effect
    numbers = poses.numbers[rows]
    # Only the order of the columns decides a quaternion's length.
    orders = {order for order, _ in others}
    unit_orders = {order for order in orders if _are_unit(numbers[:, order])} or orders
    wordings = [by_effect[order, steps] for order, steps in others if order in unit_orders]
    wordings.insert(0, poses.words)
    return _Readings(wordings, poses.poses_under(wordings, rows))


def _are_unit(rows: Floats) -> bool:
    return are_mostly_unit(rows[Poses.from_rows(rows).valid, :4])


def _search(readings: _Readings, other: Poses, size: float, aligning: bool) -> _Remedy | None:
    """The simplest reading that fits `other` far better than the first does."""
    plain = _misfits_of(readings, other, size, aligning)
    count = len(other.wxyz)
    best = _simplest_best(plain, count)
    if not aligning and plain[best, _TOTAL] > _NEGLIGIBLE_MISFIT:
        aligned = _misfits_of(readings, other, size, aligning=True)
        best_aligned = _simplest_best(aligned, count)
        if _far_better(aligned[best_aligned], plain[best], count):
            words = readings.wordings[best_aligned] if best_aligned else None
            return _Remedy(words, True, aligned[best_aligned])
    return _Remedy(readings.wordings[best], False, plain[best]) if best else None


def _spoils_positions(remedy: _Remedy, readings: _Readings, other: Poses) -> bool:
    """Other words may undo the turn between two sensors by chance, but they then bend the path."""

    def misfit(poses: Poses) -> float:
        pairs = Pairs(other.centres, poses.centres)[poses.valid]
        distance, _ = pairs.median_errors(estimators.svd(pairs, rigid=False))
        return distance

    if remedy.words is None:
        return False
    changed = readings.poses[readings.wordings.index(remedy.words)]
    if changed.valid.sum() < _LEAST_FOR_PATH:
        return False
    slack = _NEGLIGIBLE_MISFIT * spread(other.centres)
    return misfit(changed) > 2 * misfit(readings.given) + slack


def _likelier(own: _Remedy | None, other: _Remedy | None) -> tuple[_Remedy | None, _Remedy | None]:
    """The remedies for the submission and the reference, with None in place of a less likely one.

    Both stay on a tie, which is common: a reading of one side and the opposite reading of the
    other leave the same angles.
    """
    if not (own and other):
        return own, other
    if own.drawbacks(other) < other.drawbacks(own):
        return own, None
    if other.drawbacks(own) < own.drawbacks(other):
        return None, other
    return own, other


def _misfit_if_both_change(estimates: _Readings, truths: _Readings, aligning: bool) -> float | None:
    """The least misfit under other words for both sides, if it is far below the present one."""
    truth = truths.given
    (present,) = _misfits_of(estimates.as_given(), truth, 1, aligning)
    most = min(float(present[_ANGLE]) / 3, _PLAUSIBLE_MISFIT / 2)
    if most < _NEGLIGIBLE_MISFIT or len(truth.wxyz) < 8:
        return None
    least = most
    for index in range(1, len(truths.wordings)):
        poses = truths.poses[index]
        size = spread(poses.centres)
        for is_aligned in (False, True):
            misfits = _misfits_of(estimates, poses, size, is_aligned)
            least = min(least, float(misfits[:, _TOTAL].min()))
    return least if least < most else None


@np.errstate(all="ignore")
def _misfits_of(readings: _Readings, other: Poses, size: float, aligning: bool) -> Floats:
    """(readings, 2): the columns `_TOTAL` and `_ANGLE`, after a similarity if `aligning`."""
    poses = readings.poses
    if aligning and len(other.wxyz) > 2:
        poses = _aligned(poses, other)
    distances = lengths(poses.centres - other.centres) / (size or 1)
    angles = rotations.angle_between_rad(poses.wxyz, other.wxyz)
    return median(np.fmin([distances + angles, angles], np.inf)).T


def _aligned(readings: Poses, truth: Poses) -> Poses:
    """Each reading after a rough similarity made of medians."""
    wxyz = rotations.medoid(rotations.multiply(rotations.inverse(truth.wxyz), readings.wxyz))
    centred = readings.centres - median(readings.centres, axis=-2)[..., None, :]
    sizes = median(lengths(centred), axis=-1)
    scale = spread(truth.centres) / np.where(sizes > 1e-50, sizes, np.nan)
    turned = Similarity(wxyz, np.zeros(3), scale).apply(readings.centres)
    return Similarity(wxyz, median(truth.centres - turned, axis=-2), scale).move(readings)


def _simplest_best(misfits: Floats, sample_size: int) -> int:
    """The first reading, which is the given one, unless another is far better."""
    totals = misfits[:, _TOTAL]
    is_nearly_least = totals <= totals.min() * 1.001 + 1e-9
    best = int(np.argmax(is_nearly_least))
    if totals[0] > 1e-5 and _far_better(misfits[best], misfits[0], sample_size):
        return best
    return 0


def _far_better(misfit: Floats, than: Floats, sample_size: int) -> bool:
    # Among a few images, some reading fits a bad method several times better by chance.
    factor = 4 if sample_size >= 8 else 10
    if misfit[_TOTAL] < _PLAUSIBLE_MISFIT and misfit[_TOTAL] * factor < than[_TOTAL]:
        return True
    # A method with poor positions still shows its convention in its rotations.
    was_turned = than[_ANGLE] > max(4 * misfit[_ANGLE], _PLAUSIBLE_ANGLE_RAD)
    return bool(sample_size >= 4 and misfit[_ANGLE] < _PLAUSIBLE_ANGLE_RAD and was_turned)


def _frame_flag(scene: MatchedScene, run: Estimates, sample: Ints) -> str:
    """The alignment to advise. Papers fit no scale to a trajectory that has the right one."""
    true_size = spread(scene.truth.centres[sample])
    estimated_size = spread(run.unaligned.centres[sample])
    is_metric = scene.is_trajectory and abs(true_size - estimated_size) < 0.1 * true_size
    return "--align rigid" if is_metric else "--align sim3"


def _spelled(option: str, remedy: _Remedy, frame: str) -> str:
    flags = []
    if remedy.words:
        flags.append(f"{option} {spell_convention(remedy.words)}")
    if remedy.needs_frame:
        flags.append(frame)
    parts = [f"with {' '.join(flags)}"] if flags else []
    if remedy.words == frozenset():
        parts.append(f"without {option}")
    return " and ".join(parts)


def _advice(submission: PoseSet, own: _Remedy | None, other: _Remedy | None, frame: str) -> Finding:
    first = own or other
    assert first is not None
    causes = []
    if first.words is not None:
        causes.append("convention")
    if first.needs_frame:
        causes.append("frame")
    way = _spelled("--convention" if own else "--reference-convention", first, frame)
    if own and other:
        other_way = _spelled("--reference-convention", other, frame)
        way += f" if the reference was read rightly, or {other_way} if the poses were"
    elif other and other.words and other.words == submission.words:
        way += ", since the two files agree as they are written"
    whose = "the poses" if own else "the reference's poses"
    message = (
        f"{whose} seem to be in another {' and '.join(causes)}, and were read as given. "
        f"They fit far better {way}"
    )
    code = Code.FRAME if first.words is None else Code.CONVENTION
    return Finding(code, message, submission.source)
