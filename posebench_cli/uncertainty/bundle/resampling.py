"""Replicates of the whole reconstruction, each one Gauss-Newton step from the stored model.

The step to the optimum is part of every replicate. It is the error that the data themselves
show: that of a principal point that was held, or of an adjustment that was stopped early. Each
replicate also has a warp of its own, which is the error that the data do not show.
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
FOCAL = 6
"""The row of a step that holds the log of the focal length."""
_SIMILARITY_FREEDOMS = 7
_MEDIAN_NORMAL = 0.6745


@dataclass(frozen=True, eq=False)
class Replicates:
    """Each is (images, 7, count): a turn and a shift in the camera's frame, and the log focal."""

    by_region: Floats
    """The wild cluster bootstrap, which gives each region's gradient one random weight."""
    independent: Floats
    """Under independent noise of the residuals' size."""


@dataclass(frozen=True, eq=False, kw_only=True)
class _Posterior:
    """The unknowns' errors, with the priors weighted in one way."""

    solver: Solver
    optimum: Floats
    """(unknowns, 1)."""
    warps: Floats
    """(unknowns, terms): how far each term of the warp moves the optimum."""
    prior_pulls: Floats
    """(unknowns, 1): the standard deviation of each prior's gradient."""

    def by_region(self, gradients: sparse.csr_array, size: int, rng: np.random.Generator) -> Floats:
        """(unknowns, size) deviations from the optimum, for (unknowns, regions) gradients."""
        pulls = gradients @ rng.standard_normal((gradients.shape[1], size))
        pulls += self.prior_pulls * rng.standard_normal(pulls.shape)
        return self.solver.solve(pulls)

    def independent(self, noise_px: float, size: int, rng: np.random.Generator) -> Floats:
        return noise_px * self.solver.draw(rng.standard_normal((len(self.optimum), size)))


def resample(
    network: Network, unknowns: Unknowns, count: int, rng: np.random.Generator, runner: Runner
) -> Replicates:
    num_images, width, _ = network.information.shape
    expand = unknowns.steps_from_unknowns
    information, pulls = _equations(network, expand, runner)

    def weigh_priors(noise_px: Floats | float) -> _Posterior:
        solver = Solver(information, (noise_px / unknowns.priors) ** 2)
        optimum, warps = np.hsplit(solver.solve(pulls), [1])
        prior_pulls = noise_px**2 / unknowns.priors
        return _Posterior(
            solver=solver, optimum=optimum, warps=warps, prior_pulls=prior_pulls[:, None]
        )

    posterior = weigh_priors(np.median(np.abs(network.residuals_px)) / _MEDIAN_NORMAL)
    steps = (expand @ posterior.optimum).reshape(num_images, width)
    gradients, noise_px = _region_gradients(network, steps, expand.shape[1], rng, runner)
    gradients = (gradients @ expand).T.tocsr()

    # Residuals that are alike say less than their number suggests. Where they are, the priors
    # must weigh more, or a lens's term that absorbs them would be believed at any size.
    squares = np.zeros((2, expand.shape[0]))
    for _ in runner.progress(range(0, count // 2 + 1, _BATCH), "weighing"):
        squares[0] += ((expand @ posterior.by_region(gradients, _BATCH, rng)) ** 2).sum(axis=1)
        squares[1] += ((expand @ posterior.independent(noise_px, _BATCH, rng)) ** 2).sum(axis=1)
    # An unknown is judged by the steps that it feeds, since the data see only those.
    of_regions, of_independent = squares @ abs(expand)
    inflations = np.sqrt(np.maximum(of_regions / of_independent, 1))
    del posterior  # Its factors are the largest thing in memory.
    posterior = weigh_priors(noise_px * inflations)

    kept = expand[np.arange(num_images * width) % width <= FOCAL]
    by_region = np.empty((kept.shape[0], count))
    independent = np.empty((kept.shape[0], count))
    for start in runner.progress(range(0, count, _BATCH), "solving"):
        batch = slice(start, min(start + _BATCH, count))
        size = batch.stop - start
        by_region[:, batch] = kept @ posterior.by_region(gradients, size, rng)
        independent[:, batch] = kept @ posterior.independent(noise_px, size, rng)
    warps = kept @ posterior.warps
    common = kept @ posterior.optimum + warps @ rng.standard_normal((warps.shape[1], count))
    shape = (num_images, FOCAL + 1, count)
    return Replicates((common + by_region).reshape(shape), (common + independent).reshape(shape))


def _equations(
    network: Network, expand: sparse.csr_array, runner: Runner
) -> tuple[sparse.csr_array, Floats]:
    """The unknowns' information, and their gradients, as in `equations.reduce`."""
    information, gradients = equations.reduce(network, runner)
    own_sizes = expand.power(2).T @ np.einsum("nii->ni", network.information).ravel()
    information = expand.T.tocsr() @ information @ expand
    return information + sparse.diags_array(_DAMPING * own_sizes), expand.T @ gradients


def _region_gradients(
    network: Network, steps: Floats, num_unknowns: int, rng: np.random.Generator, runner: Runner
) -> tuple[sparse.csr_array, float]:
    """The (regions, images * width) gradients after these steps, and the noise in pixels."""
    weights = regions.weights(network, rng)
    gradients = sparse.csr_array((weights.shape[0], steps.size))
    squares = 0.0
    dof = float(_SIMILARITY_FREEDOMS - num_unknowns)
    for tracks in equations.batches(network, runner, "grouping"):
        moved = np.einsum("nkj,nj->nk", tracks.jacobian, steps.take(tracks.observers, axis=0))
        residuals_px = tracks.refitted(tracks.residuals_px - moved)
        of_points = tracks.gradients(residuals_px, len(steps))
        gradients = gradients + weights[:, tracks.points].tocsr() @ of_points
        squares += np.vdot(residuals_px, residuals_px)
        dof += residuals_px.size - np.vdot(tracks.basis, tracks.basis)
    return gradients, float(np.sqrt(squares / max(dof, 1)))
