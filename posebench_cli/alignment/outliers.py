"""Find the pairs that are grossly wrong: least median of squares, then refits on the rest."""

import numpy as np

from posebench_cli.alignment import estimators
from posebench_cli.alignment.pairs import Pairs
from posebench_cli.arrays import Bools, Floats
from posebench_cli.geometry.poses import Similarity, spread

_HYPOTHESES, _JUDGES, _ROUNDS = 300, 500, 6
# A pair is gross if it stands out by the first factor and its error matters, or by the second.
_STANDS_OUT, _STANDS_FAR_OUT = 5, 30
_MATTERS = 0.01
"""In scene sizes, and in radians."""


def find_inliers(pairs: Pairs, rigid: bool, rng: np.random.Generator) -> Bools:
    n = len(pairs)
    if n < 4:
        return np.ones(n, dtype=bool)
    size = spread(pairs.ref) or float(np.ptp(pairs.ref)) or 1.0
    fit = _best_hypothesis(pairs, rigid, size, rng)
    inliers = np.zeros(n, dtype=bool)
    inliers[np.argsort(_misfits(pairs, fit, size))[: _majority(n)]] = True
    for _ in range(_ROUNDS):
        fit = _refit(pairs[inliers], rigid)
        distances = np.linalg.norm(pairs.residuals(fit), axis=-1) / size
        angles = np.linalg.norm(pairs.turn_residuals_rad(fit), axis=-1)
        whitened = np.linalg.norm(pairs.whitened_residuals(fit), axis=-1)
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
    return (
        estimators.svd(pairs, rigid) if pairs.covariances is None else estimators.heiv(pairs, rigid)
    )


def _best_hypothesis(
    pairs: Pairs, rigid: bool, size: float, rng: np.random.Generator
) -> Similarity:
    judges = pairs[rng.permutation(len(pairs))[:_JUDGES]]
    triples = judges[rng.random((_HYPOTHESES, len(judges))).argpartition(2)[:, :3]]
    fits = (
        estimators.svd(triples, rigid) if pairs.turns is None else estimators.pose(triples, rigid)
    )
    scores = np.sort(_misfits(judges, fits, size))[:, _majority(len(judges)) - 1]
    return fits[scores.argmin()]


def _misfits(pairs: Pairs, fit: Similarity, size: float) -> Floats:
    distances = np.linalg.norm(pairs.residuals(fit), axis=-1) / size
    return distances + np.linalg.norm(pairs.turn_residuals_rad(fit), axis=-1)


def _is_gross(scores: Floats, errors: Floats, inliers: Bools) -> Bools:
    # The residuals of a few pairs, chosen for fitting well, understate the noise.
    typical = np.median(scores[inliers]) * (1 + 6 / (inliers.sum() - 2))
    factor = np.where(errors > _MATTERS, _STANDS_OUT, _STANDS_FAR_OUT)
    return (scores > factor * typical) & (errors > 1e-6)
