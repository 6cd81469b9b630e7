"""Array types, whose shapes the docstrings give, and small operations on them."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def stride(count: int, most: int) -> int:
    """The smallest step that thins `count` items to at most `most`. It is at least 1."""
    return max(1, math.ceil(count / most))


def median(values: ArrayLike, axis: int = -1) -> Floats:
    """As `np.median`, which takes several times as long on short rows."""
    ordered = np.sort(values, axis)
    count = ordered.shape[axis]
    if not count:
        return np.full_like(ordered.sum(axis), np.nan, float)
    middle = (ordered.take((count - 1) // 2, axis) + ordered.take(count // 2, axis)) / 2
    # NaN sorts last.
    return np.where(np.isnan(ordered.take(-1, axis)), np.nan, middle)


def lengths(vectors: Floats) -> Floats:
    """Of (..., k) vectors. `np.linalg.norm` takes several times as long where k is small."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
