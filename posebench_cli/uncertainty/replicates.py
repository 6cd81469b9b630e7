"""Replicates of a pose, each one Gauss-Newton step. All return whitened steps, (count, 6)."""

import math

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.uncertainty.linearisation import Problem

_MIN_SUBSAMPLE = 4
_BATCH_ELEMENTS = 2**18
_ROW, _COLUMN = np.triu_indices(6)


def bootstrap(problem: Problem, count: int, rng: np.random.Generator) -> Floats:
    residuals = problem.residual_scale * problem.residuals_px
    drawn = rng.integers(residuals.shape[1], size=residuals.shape[1] + count)
    return _steps_under_noise(problem, residuals[:, drawn], count, rng)


def monte_carlo(problem: Problem, count: int, rng: np.random.Generator) -> Floats:
    noise = rng.normal(0, problem.noise_px, (2, problem.residuals_px.shape[1] + count))
    return _steps_under_noise(problem, noise, count, rng)


def first_order(problem: Problem, count: int, rng: np.random.Generator) -> Floats:
    return rng.normal(0, problem.noise_px, (count, 6))


def half_samples(problem: Problem, count: int, rng: np.random.Generator) -> Floats:
    """A refit on half differs from the fit on all as much as that differs from the truth."""
    return problem.residual_scale * subsample(problem, 50, count, rng)


def subsample(problem: Problem, percent: int, count: int, rng: np.random.Generator) -> Floats:
    """Refits on a random share of the observations; NaN if that is too few for a pose."""
    n = problem.residuals_px.shape[1]
    size = round(n * percent / 100)
    if size < _MIN_SUBSAMPLE:
        return np.full((count, 6), np.nan)
    gradients = (problem.inlier_jacobian * problem.residuals_px).sum(axis=1)
    terms = np.concatenate([_outer_products(problem.inlier_jacobian), gradients]).T
    sums = []
    for batch in _batches(count, n):
        keys = rng.random((batch.stop - batch.start, n), dtype=np.float32)
        largest_kept = np.partition(keys, size - 1)[:, size - 1 : size]
        is_kept = keys <= largest_kept
        sums.append(is_kept @ terms)
    totals = np.concatenate(sums)
    information = np.empty((count, 6, 6))
    information[:, _ROW, _COLUMN] = information[:, _COLUMN, _ROW] = totals[:, :21]
    return np.linalg.solve(information + 1e-12 * np.eye(6), totals[:, 21:, None])[..., 0]


def shifts_px(problem: Problem, steps: Floats, pixel_error: str) -> Floats:
    """Each step's reprojection difference: the `max` or the `mean` over the observed points.

    A squared shift is a quadratic form in the step, so all of them are one matrix product.
    """
    forms = _outer_products(problem.jacobian.astype(np.float32))
    multiplicity = np.where(_ROW == _COLUMN, 1, 2)  # The triangle stands for a symmetric matrix.
    squares = (steps[:, _ROW] * steps[:, _COLUMN] * multiplicity).astype(np.float32)
    batches = _batches(len(steps), forms.shape[1])
    squared_px = (squares[batch] @ forms for batch in batches)
    if pixel_error == "mean":
        means = [np.sqrt(each.clip(min=0)).mean(axis=1, dtype=float) for each in squared_px]
        return np.concatenate(means)
    largest = np.concatenate([each.max(axis=1) for each in squared_px])
    return np.sqrt(largest.clip(min=0), dtype=float)


def _steps_under_noise(
    problem: Problem, noise: Floats, count: int, rng: np.random.Generator
) -> Floats:
    """Replicate r takes draws r to r + n of the (2, n + count) noise, so one FFT makes them all.

    A random sign on each observation keeps neighbouring replicates uncorrelated.
    """
    n = problem.residuals_px.shape[1]
    length = 512 * math.ceil(noise.shape[1] / 512)  # The FFT is fast at such lengths.
    signs = rng.choice([-1.0, 1.0], n)
    gains = np.fft.rfft(problem.inlier_jacobian * signs, length)
    spectra = (gains.conj() * np.fft.rfft(noise, length)).sum(axis=1)
    return np.fft.irfft(spectra)[:, :count].T


def _outer_products(jacobian: Floats) -> Floats:
    """(21, n): the upper triangle of each point's J^T J."""
    return np.concatenate([(jacobian[i] * jacobian[i:]).sum(axis=1) for i in range(6)])


def _batches(count: int, width: int) -> list[slice]:
    size = max(_BATCH_ELEMENTS // width, 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
