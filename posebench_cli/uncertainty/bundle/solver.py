"""The factorised equations of the unknowns."""

import numpy as np
from scipy import linalg, sparse

from posebench_cli.arrays import Floats
from posebench_cli.uncertainty.bundle import limits

_DENSE_SHARE = 0.05
"""With this share of its entries filled, a matrix is faster to treat as dense."""


class Solver:
    """Solves with a positive definite matrix H, which is scaled to a unit diagonal."""

    def __init__(self, information: sparse.csr_array, prior_weights: Floats) -> None:
        """H is the information with the priors' weights added to its diagonal."""
        size = information.shape[0]
        scaled = information + sparse.diags_array(prior_weights)
        scales = 1 / np.sqrt(scaled.diagonal())
        scaled.data *= scales[scaled.indices]
        scaled.data *= np.repeat(scales, np.diff(scaled.indptr))
        self._scales = scales[:, None]
        fits = size**2 / 2 <= limits.MAX_FACTOR_ENTRIES
        self._is_dense = fits and scaled.nnz > _DENSE_SHARE * size**2
        if self._is_dense:
            self._root = linalg.cholesky(scaled.toarray(order="F"), lower=True, overwrite_a=True)
            return
        self._factors = limits.factorise(scaled.T)  # It is symmetric, and this needs no copy.
        pivots = self._factors.U.diagonal()
        if not pivots.min() > 0:
            raise linalg.LinAlgError("the matrix is not positive definite")
        self._root = self._factors.L @ sparse.diags_array(np.sqrt(pivots))

    def solve(self, gradients: Floats) -> Floats:
        """H^-1 g for each column g."""
        scaled = self._scales * gradients
        if self._is_dense:
            solved = linalg.cho_solve((self._root, True), scaled, check_finite=False)
        else:
            solved = self._factors.solve(scaled)
        return np.asarray(self._scales * solved)

    def draw(self, normals: Floats) -> Floats:
        """Turn columns of standard normal numbers into columns with the covariance H^-1."""
        if self._is_dense:
            drawn = linalg.solve_triangular(
                self._root, normals, trans="T", lower=True, check_finite=False
            )
        else:
            drawn = self._factors.solve((self._root @ normals)[self._factors.perm_r])
        return np.asarray(self._scales * drawn)
