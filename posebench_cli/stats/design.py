"""How a sample is laid out."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from posebench_cli.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False, kw_only=True)
class Stratum:
    """A series of moments, each of one value or of a rig's several."""

    rows: Ints
    starts: Ints
    """Where in `rows` each moment begins."""
    weight: float
    """Its share in the mean."""

    def totals(self, values: Floats) -> Floats:
        """(..., moments): each moment's sum of (..., rows) values."""
        if len(self.starts) == len(self.rows):
            return values
        return np.add.reduceat(values, self.starts, axis=-1)


@dataclass(frozen=True, kw_only=True)
class Arrangement:
    """The strata, once the rigs are known. Two arrangements of a design compare by their rigs."""

    leaders: bytes
    strata: list[Stratum] = field(compare=False)


@dataclass(frozen=True, eq=False, kw_only=True)
class Design:
    """Four labels for each value. Sequences lie within strata, and strata within parts."""

    sequences: Ints
    """Neighbours in a sequence may be dependent."""
    strata: Ints
    """Fixed by the benchmark, so a difference between strata is not noise."""
    parts: Ints
    """A statistic is taken in each part, and then averaged."""
    moments: Ints
    """Equal for values that may have been taken at once. The errors tell whether they were."""
    pools_pairs: bool = False
    """Whether each part counts by its number of pairs of values. Otherwise all count alike."""

    @classmethod
    def independent(cls, count: int) -> Design:
        """One sequence, in one stratum."""
        same = np.zeros(count, int)
        return cls(sequences=same, strata=same, parts=same, moments=np.arange(count))

    def __getitem__(self, rows: Ints | Bools) -> Design:
        labels = ("sequences", "strata", "parts", "moments")
        return replace(self, **{name: getattr(self, name)[rows] for name in labels})

    @cached_property
    def part_rows(self) -> list[Ints]:
        return _rows_by_label(self.parts)

    @cached_property
    def part_weights(self) -> Floats:
        """(parts,): how much each counts, in proportion to the others."""
        sizes = np.array([len(rows) for rows in self.part_rows], float)
        pairs = sizes * (sizes - 1)
        return pairs if self.pools_pairs and pairs.any() else np.ones(len(sizes))

    @cached_property
    def weights(self) -> Floats:
        """Each value's share in the mean."""
        weights = np.empty(len(self.parts))
        for rows, weight in zip(self.part_rows, self.part_weights, strict=True):
            weights[rows] = weight / (len(rows) * self.part_weights.sum())
        return weights

    @cached_property
    def without_rigs(self) -> Arrangement:
        return self.arrangement(np.arange(len(self.parts)))

    def arrangement(self, leaders: Ints) -> Arrangement:
        """Each value joins the row that `leaders` gives it, in whichever stratum that is."""
        strata = []
        for members in _rows_by_label(self.strata[leaders]):
            rows = members[np.argsort(leaders[members], kind="stable")]
            starts = np.flatnonzero(np.diff(leaders[rows], prepend=-1))
            strata.append(Stratum(rows=rows, starts=starts, weight=self.weights[rows].sum()))
        return Arrangement(leaders=leaders.tobytes(), strata=strata)


def _rows_by_label(labels: Ints) -> list[Ints]:
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
