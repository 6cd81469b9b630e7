"""Is a submission written in another convention, or in another frame?"""

from itertools import combinations

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import Finding
from posebench_cli.geometry import rotations
from posebench_cli.geometry.poses import Poses, Similarity, spread
from posebench_cli.matching.estimates import Estimates
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import CONVENTION_WORDS, Settings, convention_words, spell_convention

# Fewest words first, so that a tie goes to the simplest reading.
_READINGS = [
    frozenset(words)
    for count in range(len(CONVENTION_WORDS) + 1)
    for words in combinations(CONVENTION_WORDS, count)
]
_SAMPLE_SIZE = 64
# A misfit is two medians: of the angle in radians plus the distance in scene sizes, and of the
# angle alone.
_NEGLIGIBLE_MISFIT, _PLAUSIBLE_MISFIT, _PLAUSIBLE_ANGLE = 0.02, 0.5, 0.35


def diagnose(
    submission: PoseSet, found: Estimates, truth: Poses, settings: Settings
) -> list[Finding]:
    """A warning with the exact flags, if they fit far better. `truth` has a pose a query."""
    usable = np.flatnonzero(found.cam_from_world.valid & truth.valid)
    if not len(usable):
        return []
    size = spread(truth.centres[truth.valid]) or 1.0
    sample = usable[np.linspace(0, len(usable) - 1, min(len(usable), _SAMPLE_SIZE)).astype(int)]
    truth = truth[sample]
    rows = np.stack(
        [submission.read_as(words).poses_at(found.rows[sample]).rows for words in _READINGS]
    )
    readings = Poses(rows[..., :4], rows[..., 4:])
    given = _READINGS.index(convention_words(settings.convention))
    with np.errstate(all="ignore"):
        plain = _misfits(readings, truth, size)
        aligned = _misfits(_aligned(readings, truth), truth, size) if len(sample) > 2 else plain
    if settings.align:
        plain = aligned

    best, best_aligned = (_simplest_best(m, given, len(sample)) for m in (plain, aligned))
    if plain[best, 0] > _NEGLIGIBLE_MISFIT and _far_better(
        aligned[best_aligned], plain[best], len(sample)
    ):
        best, needs_frame = best_aligned, True
    elif best != given:
        needs_frame = False
    else:
        return []
    return [_advice(submission.source, _READINGS[best] if best != given else None, needs_frame)]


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


def _simplest_best(misfits: Floats, given: int, sample_size: int) -> int:
    """The given reading, unless another is far better."""
    best = int(np.argmax(misfits[:, 0] <= misfits[:, 0].min() * 1.001 + 1e-9))
    matters = misfits[given, 0] > 1e-5
    return best if matters and _far_better(misfits[best], misfits[given], sample_size) else given


def _far_better(misfit: Floats, than: Floats, sample_size: int) -> bool:
    # Among a few images, some reading fits a bad method several times better by chance.
    if misfit[0] < _PLAUSIBLE_MISFIT and misfit[0] * (4 if sample_size >= 8 else 10) < than[0]:
        return True
    # A method with poor positions still shows its convention in its rotations.
    turned = than[1] > max(4 * misfit[1], _PLAUSIBLE_ANGLE)
    return bool(sample_size >= 4 and misfit[1] < _PLAUSIBLE_ANGLE and turned)


def _advice(source: str, words: frozenset[str] | None, needs_frame: bool) -> Finding:
    flags = [f"--convention {spell_convention(words)}"] if words else []
    flags += ["--align sim3"] if needs_frame else []
    remedies = [f"with {' '.join(flags)}"] if flags else []
    remedies += ["without --convention"] if words == frozenset() else []
    causes = ["convention"] * (words is not None) + ["frame"] * needs_frame
    message = (
        f"the poses seem to be in another {' and '.join(causes)}, and were read as given. "
        f"They fit far better {' and '.join(remedies)}"
    )
    return Finding(causes[0], message, source)
