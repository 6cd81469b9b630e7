"""Array types, whose shapes the docstrings give, and the step that thins an array."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def stride(count: int, most: int) -> int:
    """The smallest step that thins `count` items to at most `most`. It is at least 1."""
    return max(1, math.ceil(count / most))
