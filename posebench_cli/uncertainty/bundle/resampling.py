"""Replicates of the whole reconstruction, each one Gauss-Newton step from the stored model.

The step to the optimum is part of every replicate. It is the error that the data themselves
show: that of a principal point that was held, or of an adjustment that was stopped early.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from posebench_cli.arrays import Floats
from posebench_cli.running import Runner
from posebench_cli.uncertainty.bundle import equations, regions
from posebench_cli.uncertainty.bundle.network import Network
from posebench_cli.uncertainty.bundle.solver import Solver
from posebench_cli.uncertainty.bundle.unknowns import Unknowns

# This holds what no data can, such as the world's frame, and is too weak to hold anything else.
_DAMPING = 1e-12
_BATCH = 64
_FOCAL = 6


@dataclass(frozen=True, eq=False)
class Replicates:
    """Each is (images, 7, count): a turn and a shift in the camera's frame, and the log focal."""

    by_region: Floats
    """The wild cluster bootstrap, which gives each region's gradient one random weight."""
    independent: Floats
    """Under independent noise of the residuals' size."""


def resample(
    network: Network, unknowns: Unknowns, count: int, rng: np.random.Generator, runner: Runner
) -> Replicates:
    num_images, width, _ = network.information.shape
    expand = unknowns.steps_from_unknowns
    # The weight of the priors needs only a rough size of the noise.
    rough_noise_px = np.median(np.abs(network.residuals_px)) / 0.6745
    prior_roots = rough_noise_px / unknowns.priors
    solver, optimum = _adjusted(network, expand, prior_roots, runner)
    steps = (expand @ optimum).reshape(num_images, width)
    gradients, noise_px = _region_gradients(network, steps, expand.shape[1], rng, runner)
    gradients = (gradients @ expand).T.tocsr()

    kept = expand[np.arange(num_images * width) % width <= _FOCAL]
    by_region = np.empty((kept.shape[0], count))
    independent = np.empty((kept.shape[0], count))
    for start in runner.progress(range(0, count, _BATCH), "solving"):
        batch = slice(start, min(start + _BATCH, count))
        size = batch.stop - start
        normals = rng.standard_normal((len(optimum), size))
        pulls = gradients @ rng.standard_normal((gradients.shape[1], size))
        pulls += rough_noise_px * prior_roots[:, None] * normals
        by_region[:, batch] = kept @ (optimum + solver.solve(pulls))
        independent[:, batch] = kept @ (optimum + noise_px * solver.draw(normals))
    shape = (num_images, _FOCAL + 1, count)
    return Replicates(by_region.reshape(shape), independent.reshape(shape))


def _adjusted(
    network: Network, expand: sparse.csr_array, prior_roots: Floats, runner: Runner
) -> tuple[Solver, Floats]:
    """The factorised equations, and the (unknowns, 1) step to the optimum."""
    information, gradient = equations.reduce(network, runner)
    own_sizes = expand.power(2).T @ np.einsum("nii->ni", network.information).ravel()
    information = expand.T.tocsr() @ information @ expand
    information = information + sparse.diags_array(prior_roots**2 + _DAMPING * own_sizes)
    solver = Solver(information)
    return solver, solver.solve(expand.T @ gradient[:, None])


def _region_gradients(
    network: Network, steps: Floats, num_unknowns: int, rng: np.random.Generator, runner: Runner
) -> tuple[sparse.csr_array, float]:
    """The (regions, images * width) gradients after these steps, and the noise in pixels."""
    weights = regions.weights(network, rng)
    gradients = sparse.csr_array((weights.shape[0], steps.size))
    squares = 0.0
    dof = 7.0 - num_unknowns
    for tracks in equations.batches(network, runner, "grouping"):
        moved = np.einsum("nkj,nj->nk", tracks.jacobian, steps.take(tracks.observers, axis=0))
        residuals_px = tracks.refitted(tracks.residuals_px - moved)
        of_points = tracks.gradients(residuals_px, len(steps))
        gradients = gradients + weights[:, tracks.points].tocsr() @ of_points
        squares += np.vdot(residuals_px, residuals_px)
        dof += residuals_px.size - np.vdot(tracks.basis, tracks.basis)
    return gradients, float(np.sqrt(squares / max(dof, 1)))
