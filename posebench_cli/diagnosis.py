"""Is a submission written in another convention, or in another frame?"""

from itertools import combinations

import numpy as np

from posebench_cli import rotations
from posebench_cli.arrays import Floats
from posebench_cli.estimates import Estimates
from posebench_cli.findings import Finding
from posebench_cli.poses import Poses, Similarity, spread
from posebench_cli.scene import Submission
from posebench_cli.settings import CONVENTION_WORDS, Settings, convention_words, spell_convention

# Fewest words first, so that a tie goes to the simplest reading.
_READINGS = [
    frozenset(words)
    for count in range(len(CONVENTION_WORDS) + 1)
    for words in combinations(CONVENTION_WORDS, count)
]
_SAMPLE_SIZE = 64
# A misfit is the median of the angle in radians plus the distance in scene sizes.
_NEGLIGIBLE_MISFIT, _PLAUSIBLE_MISFIT = 0.02, 0.5


def diagnose(
    submission: Submission, found: Estimates, truth: Poses, settings: Settings
) -> list[Finding]:
    """A warning with the exact flags, if they fit far better. `truth` has a pose a query."""
    usable = np.flatnonzero(found.cam_from_world.valid & truth.valid)
    if not len(usable):
        return []
    size = spread(truth.centres[truth.valid]) or 1.0
    sample = usable[np.linspace(0, len(usable) - 1, min(len(usable), _SAMPLE_SIZE)).astype(int)]
    truth = truth[sample]
    if _misfits(found.cam_from_world[sample], truth, size) < _NEGLIGIBLE_MISFIT * 1e-3:
        return []
    rows = np.stack([submission.poses(words, found.rows[sample]).rows for words in _READINGS])
    readings = Poses(rows[..., :4], rows[..., 4:])
    given = _READINGS.index(convention_words(settings.convention))
    plain = _misfits(readings, truth, size)
    aligned = _misfits(_aligned(readings, truth), truth, size) if len(sample) > 2 else plain
    if settings.align:
        plain = aligned

    best, needs_frame = _simplest_best(plain, given), False
    if plain[best] > _NEGLIGIBLE_MISFIT and _far_better(aligned.min(), plain[best], len(sample)):
        best, needs_frame = _simplest_best(aligned, given), True
        if not _far_better(aligned[best], aligned[given], len(sample)):
            best = given
    elif not _far_better(plain[best], plain[given], len(sample)):
        return []
    return [_advice(submission.source, _READINGS[best] if best != given else None, needs_frame)]


def _misfits(estimates: Poses, truth: Poses, size: float) -> Floats:
    distance = np.linalg.norm(estimates.centres - truth.centres, axis=-1) / size
    misfits = distance + rotations.angle_between_rad(estimates.wxyz, truth.wxyz)
    return np.median(np.where(np.isnan(misfits), np.inf, misfits), axis=-1)


def _aligned(readings: Poses, truth: Poses) -> Poses:
    """Each reading after a rough similarity made of medians."""
    wxyz = rotations.medoid(rotations.multiply(rotations.inverse(truth.wxyz), readings.wxyz))
    centred = readings.centres - np.median(readings.centres, axis=-2, keepdims=True)
    sizes = np.median(np.linalg.norm(centred, axis=-1), axis=-1)
    scale = spread(truth.centres) / np.where(sizes > 1e-50, sizes, np.nan)
    turned = Similarity(wxyz, np.zeros(3), scale).apply(readings.centres)
    return Similarity(wxyz, np.median(truth.centres - turned, axis=-2), scale).move(readings)


def _simplest_best(misfits: Floats, given: int) -> int:
    nearly_best = misfits <= misfits.min() * 1.001 + 1e-9
    return given if nearly_best[given] else int(nearly_best.argmax())


def _far_better(misfit: float, than: float, sample_size: int) -> bool:
    """Among a few images, some reading fits a bad method four times better by chance."""
    needed = 4 if misfit < _PLAUSIBLE_MISFIT and sample_size >= 8 else 20
    return bool(needed * misfit < than)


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
