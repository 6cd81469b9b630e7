"""How a sample is laid out, and what that does to the variance of its mean."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.stats import dependence
from posebench_cli.stats.dependence import Dependence
from posebench_cli.stats.distributions import pooled_dof


@dataclass(frozen=True, eq=False)
class Design:
    """Three labels for each value. Sequences lie within strata, and strata within parts."""

    sequences: Ints
    """Neighbours in a sequence may be dependent."""
    strata: Ints
    """Fixed by the benchmark, so a difference between strata is not noise."""
    parts: Ints
    """A statistic is taken in each part, and then averaged."""

    def __getitem__(self, rows: Ints | Bools) -> Design:
        return Design(self.sequences[rows], self.strata[rows], self.parts[rows])

    @cached_property
    def stratum_rows(self) -> list[Ints]:
        return _rows_by_label(self.strata)

    @cached_property
    def part_rows(self) -> list[Ints]:
        return _rows_by_label(self.parts)

    @cached_property
    def weights(self) -> Floats:
        """Each value's share in the mean."""
        return 1 / (np.bincount(self.parts)[self.parts] * len(self.part_rows))

    def mean(self, values: Floats | Bools) -> float:
        return float(np.mean([values[rows].mean() for rows in self.part_rows]))

    def dependences(self, values: Floats | Bools) -> list[Dependence]:
        """One a stratum."""
        return [
            dependence.estimate(values[rows], self.sequences[rows]) for rows in self.stratum_rows
        ]

    def effective_size(
        self, values: Floats | Bools, dependences: Sequence[Dependence]
    ) -> tuple[float, float]:
        """How many independent values would fix the mean as well, and the degrees of freedom."""
        # A stratum of equal values is not known exactly, so each gets a sliver of variance.
        sliver = (float(values.max()) - float(values.min()) or 1.0) ** 2 / len(self.stratum_rows)
        within, terms = 0.0, []
        for rows, (tau, dof) in zip(self.stratum_rows, dependences, strict=True):
            weight, size = self.weights[rows[0]] * len(rows), len(rows) / tau
            variance = values[rows].var() + sliver / (size + 2)
            within += weight * variance
            terms.append((weight**2 * variance / size, dof))
        independent_size = 1 / (self.weights @ self.weights)
        size = float(within / sum(term for term, _ in terms))
        return round(min(size, float(independent_size), len(values)), 6), pooled_dof(terms)


def _rows_by_label(labels: Ints) -> list[Ints]:
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
