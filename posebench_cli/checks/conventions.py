"""Are two inputs written in different conventions, or in different frames?"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.findings import Code, Finding
from posebench_cli.geometry import rotations
from posebench_cli.geometry.poses import Poses, Similarity, spread
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.records import conventions
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import CONVENTION_WORDS, Settings, spell_convention

# Fewest words first, so that a tie goes to the simplest reading.
_WORDINGS = [
    frozenset(words)
    for count in range(len(CONVENTION_WORDS) + 1)
    for words in combinations(CONVENTION_WORDS, count)
    if not {"world-to-cam", "inverse-rotation"} <= set(words)
]
_SAMPLE_SIZE = 64
# A misfit is two medians: of the angle in radians plus the distance in scene sizes, and of the
# angle alone.
_NEGLIGIBLE_MISFIT, _PLAUSIBLE_MISFIT, _PLAUSIBLE_ANGLE = 0.02, 0.5, 0.35


class _Remedy(NamedTuple):
    words: frozenset[str] | None
    """None if the reading is right as it is."""
    needs_frame: bool


def diagnose(scene: MatchedScene, run: Estimates, settings: Settings) -> list[Finding]:
    """A warning with the exact flags, if they fit far better."""
    usable = np.flatnonzero(run.unaligned.valid & scene.truth.valid)
    if not len(usable):
        return []
    sample = usable[np.linspace(0, len(usable) - 1, min(len(usable), _SAMPLE_SIZE)).astype(int)]
    submission, reference, truth = run.submission, scene.reference, scene.truth
    size = spread(truth.centres[truth.valid][:: -(-len(usable) // 10_000)])
    own = _search(submission, run.rows[sample], truth[sample], size, settings)
    other = None
    if (own is None or own.words is not None) and _may_be_misread(reference):
        estimate = run.unaligned[sample]
        rows, hint = scene.queries.images[sample], submission.words
        other = _search(reference, rows, estimate, spread(estimate.centres), settings, hint)
    if other is None or other.words is None:
        frame = _frame_flag(scene, run, sample)
        return [_advice(submission.source, own, None, frame)] if own else []
    # Dropping the user's words would make two files agree that are both read wrongly.
    if own and (own.words == frozenset() or _states_its_convention(submission)):
        own = None
    return [_advice(submission.source, own, other, _frame_flag(scene, run, sample))]


def _states_its_convention(poses: PoseSet) -> bool:
    return bool(poses.declared or poses.presumed or poses.cameras)


def _may_be_misread(reference: PoseSet) -> bool:
    return bool(reference.words) or not _states_its_convention(reference)


def _search(
    poses: PoseSet,
    rows: Ints,
    other: Poses,
    size: float,
    settings: Settings,
    hint: frozenset[str] = frozenset(),
) -> _Remedy | None:
    """The simplest way to read these rows that fits `other` far better than the given way."""
    by_reading: dict[object, frozenset[str]] = {}
    for words in (poses.words, hint, *_WORDINGS):
        meant = poses.read_as(words).convention
        reading = (
            conventions.reorder(poses.layout, meant),
            meant - set(CONVENTION_WORDS[:2]) - {"world-to-cam"},
        )
        by_reading.setdefault(reading, words)
    wordings, count = list(by_reading.values()), len(rows)
    numbers = np.stack([poses.read_as(words).poses_at(rows).rows for words in wordings])
    readings = Poses(numbers[..., :4], numbers[..., 4:])
    with np.errstate(all="ignore"):
        plain = _misfits(readings, other, size or 1.0)
        aligned = _misfits(_aligned(readings, other), other, size or 1.0) if count > 2 else plain
    if settings.align:
        plain = aligned
    best, best_aligned = (_simplest_best(misfits, count) for misfits in (plain, aligned))
    if plain[best, 0] > _NEGLIGIBLE_MISFIT and _far_better(
        aligned[best_aligned], plain[best], count
    ):
        return _Remedy(wordings[best_aligned] if best_aligned else None, True)
    return _Remedy(wordings[best], False) if best else None


def _misfits(readings: Poses, truth: Poses, size: float) -> Floats:
    """(readings, 2)."""
    distances = np.linalg.norm(readings.centres - truth.centres, axis=-1) / size
    angles = rotations.angle_between_rad(readings.wxyz, truth.wxyz)
    return np.median(np.nan_to_num([distances + angles, angles], nan=np.inf), axis=-1).T


def _aligned(readings: Poses, truth: Poses) -> Poses:
    """Each reading after a rough similarity made of medians."""
    wxyz = rotations.medoid(rotations.multiply(rotations.inverse(truth.wxyz), readings.wxyz))
    centred = readings.centres - np.median(readings.centres, axis=-2, keepdims=True)
    sizes = np.median(np.linalg.norm(centred, axis=-1), axis=-1)
    scale = spread(truth.centres) / np.where(sizes > 1e-50, sizes, np.nan)
    turned = Similarity(wxyz, np.zeros(3), scale).apply(readings.centres)
    return Similarity(wxyz, np.median(truth.centres - turned, axis=-2), scale).move(readings)


def _simplest_best(misfits: Floats, sample_size: int) -> int:
    """The first reading, which is the given one, unless another is far better."""
    best = int(np.argmax(misfits[:, 0] <= misfits[:, 0].min() * 1.001 + 1e-9))
    return (
        best if misfits[0, 0] > 1e-5 and _far_better(misfits[best], misfits[0], sample_size) else 0
    )


def _far_better(misfit: Floats, than: Floats, sample_size: int) -> bool:
    # Among a few images, some reading fits a bad method several times better by chance.
    if misfit[0] < _PLAUSIBLE_MISFIT and misfit[0] * (4 if sample_size >= 8 else 10) < than[0]:
        return True
    # A method with poor positions still shows its convention in its rotations.
    turned = than[1] > max(4 * misfit[1], _PLAUSIBLE_ANGLE)
    return bool(sample_size >= 4 and misfit[1] < _PLAUSIBLE_ANGLE and turned)


def _frame_flag(scene: MatchedScene, run: Estimates, sample: Ints) -> str:
    """Papers give a trajectory that has the right scale no other."""
    sizes = [spread(poses.centres[sample]) for poses in (scene.truth, run.unaligned)]
    is_metric = scene.is_trajectory and abs(sizes[0] - sizes[1]) < 0.1 * sizes[0]
    return "--align rigid" if is_metric else "--align sim3"


def _advice(source: str, own: _Remedy | None, other: _Remedy | None, frame: str) -> Finding:
    def spelled(option: str, remedy: _Remedy) -> str:
        flags = [f"{option} {spell_convention(remedy.words)}"] if remedy.words else []
        flags += [frame] if remedy.needs_frame else []
        parts = [f"with {' '.join(flags)}"] if flags else []
        return " and ".join(parts + [f"without {option}"] * (remedy.words == frozenset()))

    first = own or other
    assert first is not None
    causes = " and ".join(
        ["convention"] * (first.words is not None) + ["frame"] * first.needs_frame
    )
    whose = "the poses seem" if own else "the reference's poses seem"
    ways = [spelled("--convention", own)] if own else []
    ways += [spelled("--reference-convention", other)] if other else []
    message = (
        f"{whose} to be in another {causes}, and were read as given. They fit far better "
        + " or, if it is the reference that is written so, ".join(ways)
    )
    return Finding(Code.FRAME if first.words is None else Code.CONVENTION, message, source)
