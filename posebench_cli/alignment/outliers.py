"""Find the pairs that are grossly wrong: a robust start, then refits on the rest.

The start is the least median of squares (Rousseeuw, JASA 1984). Where no majority agrees, it is
the largest consensus (Fischler and Bolles, CACM 1981) at the noise of the best-fitting minority.
"""

import numpy as np

from posebench_cli.alignment import estimators
from posebench_cli.alignment.pairs import Pairs
from posebench_cli.arrays import Bools, Floats, lengths, median
from posebench_cli.geometry.poses import Similarity, spread

_HYPOTHESES = 300
_JUDGES = 500
_ROUNDS = 6
_MINORITY = 0.15
_MINORITY_HYPOTHESES = 2000
_NO_MAJORITY = 0.1
"""A median misfit, in scene sizes plus radians, beyond which a minority may do better."""
# A pair is gross if it stands out by the first factor and its error matters, or by the second.
_STANDS_OUT = 5
_STANDS_FAR_OUT = 30
_MATTERS = 0.01
"""An error matters above this, in scene sizes or in radians."""


def find_inliers(pairs: Pairs, rigid: bool, rng: np.random.Generator, effort: float = 1) -> Bools:
    """`effort` scales the number of random starts. A tenth still finds a majority."""
    n = len(pairs)
    if n < 4:
        return np.ones(n, dtype=bool)
    size = spread(pairs.ref) or float(np.ptp(pairs.ref)) or 1.0
    inliers = _consistent(pairs, rigid, size, rng, effort)
    for _ in range(_ROUNDS):
        fit = _refit(pairs[inliers], rigid)
        distances = lengths(pairs.residuals(fit)) / size
        angles = lengths(pairs.turn_residuals_rad(fit))
        whitened = lengths(pairs.whitened_residuals(fit))
        kept = ~(_is_gross(whitened, distances, inliers) | _is_gross(angles, angles, inliers))
        if (kept == inliers).all() or kept.sum() < 3:
            break
        inliers = kept
    return inliers


def _majority(n: int) -> int:
    return min((n + 4) // 2, n - 1)


def _refit(pairs: Pairs, rigid: bool) -> Similarity:
    if pairs.turns is not None:
        return estimators.pose(pairs, rigid)
    if pairs.covariances is not None:
        return estimators.heiv(pairs, rigid)
    return estimators.svd(pairs, rigid)


def _consistent(
    pairs: Pairs, rigid: bool, size: float, rng: np.random.Generator, effort: float
) -> Bools:
    """Which pairs agree with the best of many fits on triples, as judged by a sample of pairs."""
    estimator = estimators.svd if pairs.turns is None else estimators.pose
    judges = pairs[rng.permutation(len(pairs))[:_JUDGES]]

    def tried(count: int) -> tuple[Similarity, Floats]:
        """Fits on random triples, and each one's misfits in rising order."""
        triples = rng.random((round(effort * count), len(judges))).argpartition(2)[:, :3]
        fits = estimator(judges[triples], rigid)
        return fits, np.sort(_misfits(judges, fits, size))

    fits, misfits = tried(_HYPOTHESES)
    medians = misfits[:, _majority(len(judges)) - 1]
    minority = max(round(_MINORITY * len(judges)), 5)
    if medians.min() > _NO_MAJORITY and minority < _majority(len(judges)):
        others, misfits = tried(_MINORITY_HYPOTHESES)
        tolerance = max(_STANDS_OUT * misfits[:, minority - 1].min(), 1e-6)
        if 2 * tolerance < medians.min():
            consensus = (misfits < tolerance).sum(axis=1)
            return _misfits(pairs, others[consensus.argmax()], size) < tolerance
    best_misfits = _misfits(pairs, fits[medians.argmin()], size)
    ranks = np.argsort(np.argsort(best_misfits))
    return ranks < _majority(len(pairs))


def _misfits(pairs: Pairs, fit: Similarity, size: float) -> Floats:
    distances = lengths(pairs.residuals(fit)) / size
    return distances + lengths(pairs.turn_residuals_rad(fit))


def _is_gross(scores: Floats, errors: Floats, inliers: Bools) -> Bools:
    # The residuals of a few pairs, chosen for fitting well, understate the noise.
    typical = median(scores[inliers]) * (1 + 6 / (inliers.sum() - 2))
    factor = np.where(errors > _MATTERS, _STANDS_OUT, _STANDS_FAR_OUT)
    return (scores > factor * typical) & (errors > 1e-6)
