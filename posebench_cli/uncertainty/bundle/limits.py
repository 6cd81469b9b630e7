"""The sizes past which the bundle floor is left out, since it would take too long."""

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from posebench_cli.records.pose_set import PoseSet

MIN_IMAGES = 3
MAX_IMAGES = 10_000
MAX_OBSERVATIONS = 15_000_000
MAX_TRACK_PAIRS = 500_000_000
"""The pairs of observations of one point, over all points."""
MAX_FACTOR_ENTRIES = 60_000_000
"""In one triangular factor of the images' equations."""


class LeftOutError(Exception):
    """The model has no bundle floor. The argument is a clause that says why."""


def require_small_enough(reference: PoseSet) -> None:
    """Judge by the counts alone, before any observation is read."""
    lengths = reference.structure.track_lengths.astype(float)
    sizes = [
        ("images", len(reference.names), MAX_IMAGES),
        ("observations", lengths.sum(), MAX_OBSERVATIONS),
        ("pairs of observations of a point", lengths @ (lengths - 1) / 2, MAX_TRACK_PAIRS),
    ]
    for what, size, limit in sizes:
        if size > limit:
            raise LeftOutError(f"the model has {size:,.0f} {what}, and the limit is {limit:,}")


def require_solvable(shared_points: sparse.csr_array, width: int) -> None:
    """Judge by the images' links, whose factor fills in as that of the whole equations will."""
    count = shared_points.shape[0]
    if (count * width) ** 2 / 2 <= MAX_FACTOR_ENTRIES:
        return
    entries = shared_points.nnz / 2 * width**2
    if entries <= MAX_FACTOR_ENTRIES:
        dominant = shared_points + sparse.diags_array(np.asarray(shared_points.sum(axis=1)))
        entries = factorise(dominant).nnz / 2 * width**2
    if entries > MAX_FACTOR_ENTRIES:
        raise LeftOutError(
            f"the model's images are linked so densely that solving needs {entries:,.0f} "
            f"numbers, and the limit is {MAX_FACTOR_ENTRIES:,}"
        )


def factorise(symmetric: sparse.sparray) -> linalg.SuperLU:
    """Without pivoting, the factors of a positive definite matrix are those of Cholesky."""
    options = {"SymmetricMode": True, "Equil": False}
    return linalg.splu(symmetric.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options)
