"""The confidence level, and the random stream of whatever is resampled."""

import math
from dataclasses import dataclass

import numpy as np

from posebench_cli.arrays import Floats


@dataclass(frozen=True)
class Resampling:
    confidence: float = 0.95
    resamples: int = 1000
    seed: int = 0

    def rng(self) -> np.random.Generator:
        """A fresh stream, so that no result depends on what was computed before it."""
        return np.random.default_rng(self.seed)

    def bounds(self, replicates: Floats) -> tuple[float, float]:
        tail = (1 - self.confidence) / 2
        ordered = np.sort(replicates)
        outside = max(int(tail * (len(ordered) + 1) + 1e-9) - 1, 0)
        return float(ordered[outside]), float(ordered[-1 - outside])


def student_scales(dof: float, count: int, rng: np.random.Generator) -> Floats:
    """Factors that turn Gaussian replicates into Student's: the variance is an estimate too."""
    return np.ones(count) if math.isinf(dof) else np.sqrt(dof / rng.chisquare(dof, count))


def gaussian_radius(confidence: float, dimensions: int) -> float:
    """The radius of the ball that holds this much of a standard Gaussian."""
    from scipy import special

    return math.sqrt(special.chdtri(dimensions, 1 - confidence))
