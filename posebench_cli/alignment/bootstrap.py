"""Assess an estimator from one data set, by resampling its whitened residuals."""

from dataclasses import dataclass

import numpy as np

from posebench_cli.alignment import estimators
from posebench_cli.alignment.pairs import Pairs, times
from posebench_cli.arrays import Floats
from posebench_cli.geometry import rotations
from posebench_cli.geometry.poses import Similarity
from posebench_cli.stats.draws import correlation_time
from posebench_cli.stats.resampling import Resampling, student_scales

MIN_PAIRS = 8
# Below this, Student's variance is too wild to estimate.
_MIN_DOF = 5
_BATCH_PAIRS = 20_000
_IDENTITY = Similarity.about(np.zeros(3), np.zeros(7))


@dataclass(frozen=True, eq=False)
class Replicates:
    truth: Similarity
    """The transform that the replicates were made with."""
    errors: Similarity
    """(resamples,): what each replicate's fit adds to that, in the ref frame."""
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
    are_in_a_row: bool,
    resampling: Resampling,
    step: int = 1,
) -> Replicates:
    """Replicates are the corrected points plus residuals, coloured by each point's covariance.

    They live in the ref frame, where the true transform is the identity. Pairs without covariances
    may be thinned to every `step`-th, whose fits' scatter is then scaled to that of all.
    """
    n = len(pairs)
    rng = resampling.rng()
    num_unknowns = len(pairs.unknowns(rigid))
    truth = corrected_points(pairs, best_fit)
    pivot = truth.mean(axis=0)
    truth = (truth - pivot)[::step]
    size = len(truth)
    covariances = pairs.covariances_in_ref(best_fit)
    ref_root, source_root = np.linalg.cholesky(covariances)
    gains = _gains(*covariances)
    stacked = None if pairs.covariances is None else np.stack(covariances, axis=1)
    pool = _pool(pairs.whitened_residuals(best_fit), spent=num_unknowns / 3)
    turns_rad = _pool(pairs.turn_residuals_rad(best_fit), spent=1)
    turn_pool = rotations.exp(turns_rad)

    steps = []
    point_squares = np.zeros((size, 3, 3))
    batch = max(_BATCH_PAIRS // size, 1)
    for start in range(0, resampling.resamples, batch):
        count = min(batch, resampling.resamples - start)
        drawn = rng.integers(n, size=(2, count, size))
        ref_noise = times(ref_root, pool.take(drawn[0], axis=0))
        source_noise = times(source_root, pool.take(drawn[1], axis=0))
        turns = turn_pool.take(drawn[0], axis=0) if estimator == "pose" else None
        replicate = Pairs(truth + ref_noise, truth + source_noise, turns, stacked, pairs.share_z)
        fit = _refit(replicate, estimator, rigid)
        steps.append(np.column_stack([rotations.log(fit.wxyz), fit.translation, np.log(fit.scale)]))
        errors = (ref_noise - times(gains, replicate.residuals(fit))).swapaxes(0, 1)
        point_squares += errors.mT @ errors

    all_steps = np.concatenate(steps)
    tau, dof = 1.0, np.inf
    if are_in_a_row:
        tau, dof = _dependence(pool, turns_rad if estimator == "pose" else None, resampling)
    noise_dof = _noise_dof(np.broadcast_to(np.add(*covariances), (n, 3, 3)), num_unknowns)
    widening = np.sqrt(tau * (size / n)) * student_scales(min(dof, noise_dof), len(all_steps), rng)
    bias = all_steps.mean(axis=0)
    widened = Similarity.about(pivot, bias + (all_steps - bias) * widening[:, None])
    point_covariances = point_squares / len(all_steps) * noise_dof / (noise_dof - 2)
    return Replicates(best_fit, widened, np.repeat(point_covariances, step, axis=0)[:n])


def _noise_dof(covariances: Floats, num_unknowns: int) -> float:
    """How many residuals tell the size of the noise. Where it is uneven, a few decide it."""
    variances = np.trace(covariances, axis1=1, axis2=2)
    effective_count = float(variances.sum() ** 2 / (variances @ variances))
    return max(effective_count - num_unknowns, _MIN_DOF)


def _refit(replicate: Pairs, estimator: str, rigid: bool) -> Similarity:
    """A few iterations are enough: a replicate starts near its answer, nearer with more pairs."""
    many = len(replicate) > 100
    if estimator == "heiv":
        return estimators.heiv(replicate, rigid, _IDENTITY, steps=1 if many else 2)
    if estimator == "pose":
        return estimators.pose(replicate, rigid, rounds=2 if many else 6)
    return estimators.svd(replicate, rigid)


def _gains(ref_covariances: Floats, source_covariances: Floats) -> Floats:
    """(n, 3, 3): the part of each residual that is put down to the reference's measurement."""
    return ref_covariances @ np.linalg.inv(ref_covariances + source_covariances)


def _pool(residuals: Floats, spent: float) -> Floats:
    """The (n, 3) residuals to draw from: centred, and enlarged by what the fit took from them.

    The fit has used up the freedom of `spent` pairs. Chance makes a few residuals look uneven, so
    their covariance is shrunk to a rounder one (Ledoit and Wolf, J. Multivar. Anal. 88, 2004).
    For round Gaussian noise, n / 2 times the shape's squared distance from round is a chi-squared
    with 5 degrees of freedom (John, Biometrika 59, 1972). Only what exceeds 12.5, its 97th
    percentile, is kept.
    """
    n = len(residuals)
    centred = residuals - residuals.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    shape = (variances.clip(min=0) + 1e-200) / (variances.mean() + 1e-200)
    chi_squared = n / 2 * ((shape - 1) ** 2).sum()
    kept = 1 - 12.5 / max(chi_squared, 12.5)
    stretch = np.sqrt((1 + kept * (shape - 1)) / shape.clip(min=1e-12) * n / (n - spent))
    return centred @ (axes * stretch) @ axes.T


def _dependence(pool: Floats, turns: Floats | None, resampling: Resampling) -> tuple[float, float]:
    """The errors' correlation time and degrees of freedom. Drift makes neighbours err alike."""
    series = [pool.T] if turns is None else [pool.T, *turns.T]
    axes = np.vstack(series)
    axes /= axes.std(axis=1, keepdims=True) + 1e-300
    tau, dof = correlation_time(axes, resampling.confidence)
    return float(tau), float(dof)
