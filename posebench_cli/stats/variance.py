"""An estimated variance with its degrees of freedom."""

from __future__ import annotations

import math
from collections.abc import Iterable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats


class Variance(NamedTuple):
    value: Floats
    dof: Floats | float

    @staticmethod
    def total(terms: Iterable[Variance]) -> Variance:
        """Of a sum of independent terms (Satterthwaite, Biometrics Bulletin 2, 1946)."""
        terms = list(terms)
        value = np.asarray(sum(term.value for term in terms))
        with np.errstate(all="ignore"):
            noise = sum(np.fmax(term.value / value, 0) ** 2 / term.dof for term in terms)
            return Variance(value, 1 / np.asarray(noise))

    @staticmethod
    def over_runs(values: Floats) -> Variance:
        """Of the mean of (..., runs). One run shows none."""
        dof = max(values.shape[-1] - 1, 1)
        return Variance(values.var(axis=-1) / dof, dof)

    def quantile(self, confidence: Floats | float) -> Floats:
        """Student's t with P(|T| < t) = confidence."""
        if np.isinf(self.dof).all() and isinstance(confidence, float):
            # Most intervals need no more, and SciPy is slow to import.
            return np.asarray(NormalDist().inv_cdf((1 + confidence) / 2))
        from scipy import special

        return np.asarray(special.stdtrit(self.dof, (1 + confidence) / 2))

    def margin(self, confidence: Floats | float) -> Floats:
        return self.quantile(confidence) * np.sqrt(self.value)

    def p_value(self, gap: Floats) -> Floats:
        from scipy import special

        return np.asarray(2 * special.stdtr(self.dof, -np.abs(gap) / np.sqrt(self.value + 1e-300)))


GAUSSIAN = Variance(np.array(1.0), math.inf)
"""A variance of 1 that is known exactly, so that its quantiles are the Gaussian's."""
