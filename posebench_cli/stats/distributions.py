"""Student's and the chi distribution. SciPy's take longer to import than a model to score."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from posebench_cli.arrays import Floats


def student_bound(confidence: float, dof: float = math.inf) -> float:
    """The t with P(|T| < t) = confidence, for dof >= 1."""
    if dof > 1e6:
        return NormalDist().inv_cdf((1 + confidence) / 2)
    # With t = sqrt(dof) tan(angle), the angle's density is cos^(dof - 1).
    angles = np.linspace(0, min(math.pi / 2, 8 / math.sqrt(dof)), 2000)
    return math.sqrt(dof) * math.tan(_quantile(angles, np.cos(angles) ** (dof - 1), confidence))


def gaussian_radius(confidence: float, dimensions: int) -> float:
    """The radius of the ball that holds this much of a standard Gaussian."""
    radii = np.linspace(0, 8 + math.sqrt(dimensions), 4000)
    return _quantile(radii, radii ** (dimensions - 1) * np.exp(-(radii**2) / 2), confidence)


def student_scales(dof: float, count: int, rng: np.random.Generator) -> Floats:
    """Factors that turn Gaussian replicates into Student's: the variance is an estimate too."""
    return np.ones(count) if math.isinf(dof) else np.sqrt(dof / rng.chisquare(dof, count))


def pooled_dof(terms: Sequence[tuple[float, float]]) -> float:
    """Satterthwaite's degrees of freedom for a sum of (variance, dof) estimates."""
    noise = sum(variance**2 / dof for variance, dof in terms)
    return float(sum(variance for variance, _ in terms) ** 2 / noise) if noise else math.inf


def _quantile(grid: Floats, density: Floats, level: float) -> float:
    mass = np.concatenate([[0], np.cumsum(density[1:] + density[:-1])])
    return float(np.interp(level * mass[-1], mass, grid))
