"""An estimated variance with its degrees of freedom."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats


class Variance(NamedTuple):
    value: Floats | float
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
    def of_mean(values: Floats) -> Variance:
        """Of the mean of (n,) independent values. One value shows none."""
        count = len(values)
        dof = max(count - 1, 1)
        deviations = values - values.sum() / count
        return Variance(float(deviations @ deviations) / count / dof, dof)

    def margin(self, confidence: Floats | float) -> Floats:
        """Half of Student's interval."""
        from scipy import special  # It is slow to import, and bare values do without it.

        return np.asarray(special.stdtrit(self.dof, (1 + confidence) / 2) * np.sqrt(self.value))

    def p_value(self, gap: Floats) -> Floats:
        from scipy import special

        return np.asarray(2 * special.stdtr(self.dof, -np.abs(gap) / np.sqrt(self.value + 1e-300)))


NO_VARIANCE = Variance(0.0, np.inf)
