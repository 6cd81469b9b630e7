"""Three estimators of `ref_from_source`, all batched over the pairs' leading axes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from posebench_cli.alignment.pairs import Pairs
from posebench_cli.arrays import Floats
from posebench_cli.geometry import rotations
from posebench_cli.geometry.poses import Similarity
from posebench_cli.settings import Estimator

_TINY = 1e-100
_SETTLED = 1e-13
_Z = np.array([0.0, 0.0, 1.0])


class _Moments(NamedTuple):
    """All that least squares needs of the positions."""

    ref_mean: Floats
    source_mean: Floats
    cross: Floats
    ref_squares: Floats
    source_squares: Floats

    @staticmethod
    def of(pairs: Pairs) -> "_Moments":
        averaging = np.full(len(pairs), 1 / len(pairs))
        ref_mean = averaging @ pairs.ref
        source_mean = averaging @ pairs.source
        ref = pairs.ref - ref_mean[..., None, :]
        source = pairs.source - source_mean[..., None, :]
        ref_squares = np.einsum("...ij,...ij->...", ref, ref) + _TINY
        source_squares = np.einsum("...ij,...ij->...", source, source) + _TINY
        return _Moments(ref_mean, source_mean, ref.mT @ source, ref_squares, source_squares)

    def agreement(self, wxyz: Floats) -> Floats:
        """The sum of ref . (R source) over the centred positions, which the best R maximises."""
        return (rotations.to_matrix(wxyz) * self.cross).sum(axis=(-2, -1))

    def complete(self, wxyz: Floats, rigid: bool) -> Similarity:
        """The best scale and translation for this rotation."""
        scale = np.ones(wxyz.shape[:-1]) if rigid else self.scale(self.agreement(wxyz))
        moved_mean = scale[..., None] * rotations.rotate(wxyz, self.source_mean)
        return Similarity(wxyz, self.ref_mean - moved_mean, scale)

    def scale(self, agreement: Floats) -> Floats:
        """Where the positions run against each other, least squares would shrink them to a point.

        They then get the reference's size, and so keep their errors.
        """
        least_squares = agreement / self.source_squares
        same_size = np.sqrt(self.ref_squares / self.source_squares)
        return np.where(least_squares > _TINY, least_squares, same_size)


def svd(pairs: Pairs, rigid: bool) -> Similarity:
    """Least squares on positions, in closed form."""
    moments = _Moments.of(pairs)
    return moments.complete(_best_rotation(pairs, moments.cross), rigid)


def first(pairs: Pairs) -> Similarity:
    """The rigid transform under which the first pair's poses coincide."""
    assert pairs.turns is not None
    wxyz = rotations.normalise(pairs.turns[0])
    return Similarity(wxyz, pairs.ref[0] - rotations.rotate(wxyz, pairs.source[0]), np.ones(()))


def rolled(pairs: Pairs, fit: Similarity, rigid: bool) -> Similarity:
    """Positions on a line fit as well at any roll about it. Take the one the orientations want."""
    assert pairs.turns is not None
    moments = _Moments.of(pairs)
    line = _Z if pairs.share_z else np.linalg.svd(moments.cross).U[:, 0]
    wanted = rotations.multiply(rotations.mean(pairs.turns), rotations.inverse(fit.wxyz))
    roll = _nearest_about(line, rotations.to_matrix(wanted))
    return moments.complete(rotations.normalise(rotations.multiply(roll, fit.wxyz)), rigid)


def pose(pairs: Pairs, rigid: bool, rounds: int = 12) -> Similarity:
    """Least squares on positions and orientations, each weighted by its own residual variance.

    Both sums of squares are linear in the rotation matrix, so each round is a closed form.
    """
    assert pairs.turns is not None
    moments = _Moments.of(pairs)
    n = len(pairs)
    mean_turn = rotations.mean(pairs.turns)
    mean_matrix = rotations.to_matrix(mean_turn)
    scatter = pairs.turns.mT @ pairs.turns
    wxyz = _nearest_about(_Z, mean_matrix) if pairs.share_z else mean_turn
    for _ in range(rounds):
        agreement = moments.agreement(wxyz)
        scale = 1.0 if rigid else moments.scale(agreement)
        explained = 2 * scale * agreement
        position_squares = moments.ref_squares - explained + scale**2 * moments.source_squares
        position_squares = np.maximum(position_squares, 1e-12 * moments.ref_squares)
        closeness = np.einsum("...i,...ij,...j->...", wxyz, scatter, wxyz)
        angle_squares = np.maximum(4 * (n - closeness), 1e-12 * n)
        # The ratio of the two variances; positions spend more of their freedom on the fit.
        weight = 2 * scale * angle_squares / position_squares * (3 * n - 4) / (3 * n)
        previous = wxyz
        wxyz = _best_rotation(pairs, weight[..., None, None] * moments.cross + n * mean_matrix)
        if np.abs(wxyz - previous).max() < _SETTLED:
            break
    return moments.complete(wxyz, rigid)


def heiv(
    pairs: Pairs, rigid: bool, start: Similarity | None = None, steps: int = 100
) -> Similarity:
    """Minimise the sum of e^T (C_ref + s^2 R C_source R^T)^-1 e over the residuals e.

    Each step linearises at the corrected points, not the measured ones (Gauss-Helmert), which
    is what makes the fixed point the minimum for errors in both sets.
    """
    fit = start or svd(pairs, rigid)
    pivot = pairs.ref.mean(axis=-2)
    size = np.abs(pairs.ref - pivot[..., None, :]).max()
    unknowns = pairs.unknowns(rigid)
    for _ in range(steps):
        ref_covariances, source_covariances = pairs.covariances_in_ref(fit)
        weights = np.linalg.inv(ref_covariances + source_covariances)
        moved = fit.apply(pairs.source)
        pulls = weights @ (pairs.ref - moved)[..., None]
        corrected = moved + (source_covariances @ pulls)[..., 0]
        jacobian = _jacobian((corrected - pivot[..., None, :]) / size)[..., unknowns]
        batch = jacobian.shape[:-3]
        free = jacobian.shape[-1]
        stacked = jacobian.reshape(*batch, -1, free).mT
        information = stacked @ (weights @ jacobian).reshape(*batch, -1, free)
        gradient = stacked @ pulls.reshape(*batch, -1, 1)
        step = (np.linalg.pinv(information, hermitian=True) @ gradient)[..., 0]
        # Far from the minimum, a full step can overshoot.
        step /= size * np.maximum(np.abs(step).max(axis=-1, keepdims=True) / size, 1)
        step_in_units = np.zeros((*batch, 7))
        step_in_units[..., unknowns] = step
        step_in_units[..., 3:6] *= size
        fit = Similarity.about(pivot, step_in_units) @ fit
        if np.abs(step).max() < 1e-12:
            break
    return fit


def _best_rotation(pairs: Pairs, matrix: Floats) -> Floats:
    return _nearest_about(_Z, matrix) if pairs.share_z else rotations.nearest(matrix)


def _nearest_about(axis: Floats, matrix: Floats) -> Floats:
    """The rotation R about a unit axis that maximises trace(R^T matrix); (..., 3, 3) in."""
    sine = (matrix - matrix.mT)[..., [2, 0, 1], [1, 2, 0]] @ axis
    cosine = np.trace(matrix, axis1=-2, axis2=-1) - axis @ matrix @ axis
    # Adding zero turns -0 into 0, which would otherwise be printed with its sign.
    return rotations.exp(np.arctan2(sine, cosine)[..., None] * axis) + 0.0


def _jacobian(xyz: Floats) -> Floats:
    """(..., 3, 7): how a point moves with (dtheta, translation, log scale)."""
    jacobian = np.zeros((*xyz.shape, 7))
    jacobian[..., [1, 2, 0], [2, 0, 1]] = xyz
    jacobian[..., [2, 0, 1], [1, 2, 0]] = -xyz
    jacobian[..., 3:6] = np.eye(3)
    jacobian[..., 6] = xyz
    return jacobian


BY_NAME: dict[Estimator, Callable[[Pairs, bool], Similarity]] = {
    "svd": svd,
    "heiv": heiv,
    "pose": pose,
}
