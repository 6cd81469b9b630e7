"""Assess an estimator from one data set, by resampling its whitened residuals."""

from dataclasses import dataclass

import numpy as np

from posebench_cli import rotations
from posebench_cli.alignment import estimators
from posebench_cli.alignment.pairs import Pairs, times
from posebench_cli.arrays import Floats, Ints
from posebench_cli.poses import Similarity
from posebench_cli.stats import dependence
from posebench_cli.stats.distributions import student_scales
from posebench_cli.stats.replicates import Resampling

MIN_PAIRS = 8
_BATCH_PAIRS = 20_000
_IDENTITY = Similarity.about(np.zeros(3), np.zeros(7))


@dataclass(frozen=True, eq=False)
class Replicates:
    errors: Similarity
    """(resamples,): what each replicate's fit adds to the true transform, in the ref frame."""
    point_covariances: Floats
    """(n, 3, 3), of the corrected points."""


def corrected_points(pairs: Pairs, fit: Similarity) -> Floats:
    """Both measurements of each point, merged by their covariances, in the ref frame."""
    return pairs.ref - times(_gains(*pairs.covariances_in_ref(fit)), pairs.residuals(fit))


def resample(
    pairs: Pairs,
    estimator: str,
    best_fit: Similarity,
    rigid: bool,
    sequences: Ints | None,
    resampling: Resampling,
) -> Replicates:
    """Replicates are the corrected points plus residuals, coloured by each point's covariance.

    They live in the ref frame, where the true transform is the identity.
    """
    n, rng, free = len(pairs), resampling.rng(), 6 if rigid else 7
    truth = corrected_points(pairs, best_fit)
    pivot = truth.mean(axis=0)
    truth = truth - pivot
    covariances = pairs.covariances_in_ref(best_fit)
    roots, gains = np.linalg.cholesky(covariances), _gains(*covariances)
    stacked = None if pairs.covariances is None else np.stack(covariances, axis=1)
    pool = _centred(pairs.whitened_residuals(best_fit)) * np.sqrt(3 * n / (3 * n - free))
    turns_rad = _centred(pairs.turn_residuals_rad(best_fit)) * np.sqrt(n / (n - 1))
    turn_pool = rotations.exp(turns_rad)

    steps, point_squares = [], np.zeros((n, 3, 3))
    batch = max(_BATCH_PAIRS // n, 1)
    for start in range(0, resampling.resamples, batch):
        drawn = rng.integers(n, size=(2, min(batch, resampling.resamples - start), n))
        ref_noise, source_noise = map(times, roots, pool.take(drawn, axis=0))
        turns = turn_pool.take(drawn[0], axis=0) if estimator == "pose" else None
        replicate = Pairs(truth + ref_noise, truth + source_noise, turns, stacked)
        fit = _refit(replicate, estimator, rigid)
        steps.append(np.column_stack([rotations.log(fit.wxyz), fit.translation, np.log(fit.scale)]))
        errors = (ref_noise - times(gains, replicate.residuals(fit))).swapaxes(0, 1)
        point_squares += errors.mT @ errors

    all_steps = np.concatenate(steps)
    tau, dof = _dependence(pool, turns_rad if estimator == "pose" else None, sequences)
    # Each axis of the noise is estimated from the same n residuals.
    dof = min(dof, n - free / 3)
    widening = np.sqrt(tau) * student_scales(dof, len(all_steps), rng)
    bias = all_steps.mean(axis=0)
    widened = Similarity.about(pivot, bias + (all_steps - bias) * widening[:, None])
    return Replicates(widened, point_squares / len(all_steps) * (n - free / 3) / (n - free / 3 - 2))


def _refit(replicate: Pairs, estimator: str, rigid: bool) -> Similarity:
    """Replicates start near their answer, and the more pairs the nearer."""
    many = len(replicate) > 100
    if estimator == "heiv":
        return estimators.heiv(replicate, rigid, _IDENTITY, steps=1 if many else 2)
    if estimator == "pose":
        return estimators.pose(replicate, rigid, rounds=2 if many else 6)
    return estimators.svd(replicate, rigid)


def _gains(ref_covariances: Floats, source_covariances: Floats) -> Floats:
    return ref_covariances @ np.linalg.inv(ref_covariances + source_covariances)


def _centred(residuals: Floats) -> Floats:
    return residuals - residuals.mean(axis=0)


def _dependence(pool: Floats, turns: Floats | None, sequences: Ints | None) -> tuple[float, float]:
    """A trajectory drifts, so neighbouring cameras share their errors."""
    if sequences is None:
        return dependence.Dependence()
    axes = [*pool.T, *(() if turns is None else turns.T)]
    found = [dependence.estimate(axis / (axis.std() or 1), sequences) for axis in axes]
    inverse_dof = np.mean([1 / dof for _, dof in found])
    # Below five degrees of freedom, Student's variance is too wild to estimate.
    return float(np.mean([tau for tau, _ in found])), max(
        1 / inverse_dof, 5
    ) if inverse_dof else np.inf
