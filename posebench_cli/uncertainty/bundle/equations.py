"""The normal equations of the images' steps, with the points eliminated (the Schur complement)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from posebench_cli.arrays import Floats, Ints
from posebench_cli.running import Runner
from posebench_cli.uncertainty.bundle import warp
from posebench_cli.uncertainty.bundle.network import Network

_BATCH_OBSERVATIONS = 50_000
_MAX_BATCHES = 32
# A direction that a point's rays fix this much less well than the others has no baseline.
_NO_BASELINE = 1e-7


@dataclass(frozen=True, eq=False, kw_only=True)
class Tracks:
    """Some points' observations, in the order of the points."""

    points: slice
    rows: Ints
    """The observations' rows in the network."""
    bounds: Ints
    """Where each point's observations start, and where the last one's end."""
    observers: Ints
    jacobian: Floats
    """(n, 2, width)."""
    residuals_px: Floats
    """(n, 2)."""
    basis: Floats
    """(3, n, 2): for each point, an orthonormal basis of what moving it does to its pixels."""

    def refitted(self, residuals_px: Floats) -> Floats:
        """What is left of (n, 2) residuals once each point has moved to its best position."""
        return _without(residuals_px, self.basis, self.bounds)

    def gradients(self, residuals_px: Floats, num_images: int) -> sparse.csr_array:
        """(points, images * width): J^T r for each point."""
        blocks = np.einsum("nk,nkj->nj", residuals_px, self.jacobian)
        return self.by_point(blocks[:, None], num_images).tocsr()

    def pulls(self, offsets_px: Floats, absorbed: sparse.bsr_array) -> Floats:
        """(images * width, k): J^T r of (n, 2, k) offsets r, once the points are refitted."""
        count = len(self.rows)
        columns = offsets_px.reshape(2 * count, -1)
        own_rows = (self.jacobian, self.observers, np.arange(count + 1))
        jacobian = sparse.bsr_array(own_rows, shape=(2 * count, absorbed.shape[1]))
        basis = sparse.bsr_array((self.basis.transpose(1, 0, 2), np.arange(count), self.bounds))
        return np.asarray(jacobian.T @ columns - absorbed.T @ (basis @ columns))

    def by_point(self, blocks: Floats, num_images: int) -> sparse.bsr_array:
        """A matrix with each observation's block at its point's rows and its image's columns."""
        _, height, width = blocks.shape
        shape = (height * (len(self.bounds) - 1), width * num_images)
        return sparse.bsr_array((blocks, self.observers, self.bounds), shape=shape)


def batches(network: Network, runner: Runner, description: str) -> Iterator[Tracks]:
    order = np.argsort(network.points, kind="stable")
    bounds = np.append(0, np.cumsum(np.bincount(network.points))).astype(np.int32)
    count = min(math.ceil(len(order) / _BATCH_OBSERVATIONS), _MAX_BATCHES)
    firsts = np.unique(np.searchsorted(bounds, np.linspace(0, len(order), count + 1)))
    for batch in runner.progress(range(len(firsts) - 1), description):
        first, end = firsts[batch : batch + 2]
        rows = order[bounds[first] : bounds[end]]
        own_bounds = bounds[first : end + 1] - bounds[first]
        observers = network.observers[rows]
        jacobian = network.jacobian.take(rows, axis=0)
        # Moving a point does the opposite of moving the camera's centre.
        point_jacobian = jacobian[:, :, 3:6] @ network.rotations.take(observers, axis=0)
        yield Tracks(
            points=slice(first, end),
            rows=rows,
            bounds=own_bounds,
            observers=observers,
            jacobian=jacobian,
            residuals_px=network.residuals_px.take(rows, axis=0),
            basis=_orthonormal(point_jacobian.transpose(2, 0, 1).copy(), own_bounds),
        )


def reduce(network: Network, runner: Runner) -> tuple[sparse.csr_array, Floats]:
    """The information of the images' steps, and their (images * width, 1 + terms) gradients.

    The first gradient is that of the residuals. The others are those of the warp's terms.
    """
    count = len(network.images)
    information = sparse.bsr_array((network.information, np.arange(count), np.arange(count + 1)))
    gradients = []
    for tracks in batches(network, runner, "eliminating"):
        absorbed = tracks.by_point(tracks.basis.transpose(1, 0, 2) @ tracks.jacobian, count)
        information = information - absorbed.T @ absorbed
        warps_px = warp.motions_px(network.places[tracks.rows], network.radii_px[tracks.rows])
        gradients.append(tracks.pulls(np.dstack([tracks.residuals_px, warps_px]), absorbed))
    return information.tocsr(), np.sum(gradients, axis=0)


def _orthonormal(columns: Floats, bounds: Ints) -> Floats:
    """Gram-Schmidt within each track. Inverting J^T J would lose the points of short baseline."""
    squares = sum(_track_dots(column, column, bounds) for column in columns)
    for axis in range(3):
        # The second pass removes what rounding left of the first.
        column = _without(columns[axis], columns[:axis], bounds)
        column = _without(column, columns[:axis], bounds)
        left = _track_dots(column, column, bounds)
        scales = np.where(left > _NO_BASELINE**2 * squares, 1 / np.sqrt(left), 0)
        columns[axis] = column * np.repeat(scales, 2 * np.diff(bounds)).reshape(-1, 2)
    return columns


def _without(pixels: Floats, basis: Floats, bounds: Ints) -> Floats:
    for column in basis:
        along = np.repeat(_track_dots(column, pixels, bounds), 2 * np.diff(bounds))
        pixels = pixels - column * along.reshape(-1, 2)
    return pixels


def _track_dots(a: Floats, b: Floats, bounds: Ints) -> Floats:
    return np.add.reduceat((a * b).ravel(), 2 * bounds[:-1])
