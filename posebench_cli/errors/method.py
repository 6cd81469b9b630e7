"""One method's errors, with all that an analysis needs and nothing of another method."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.errors.layout import Layout
from posebench_cli.errors.table import Table, is_exported
from posebench_cli.findings import Finding
from posebench_cli.settings import Settings


@dataclass(frozen=True, eq=False, kw_only=True)
class RunInScene:
    source: str
    places: Ints
    """Of its rows in the scene's layout, in rising order. Two poses may take one stamp."""
    answers: Ints | None = None
    """For each moment of the layout, the row whose pose answers for it, or -1."""
    covered: Bools
    """Whether each moment, or else each row, counts towards the coverage."""
    extra: int = 0
    """How many of its poses no query uses."""
    is_lost: bool = False
    is_absent: bool = False
    fit: Mapping[str, Any] | None = None
    pair_recall: Floats | None = None
    """The share of its pairs within each of `pair_curve_deg`."""
    warnings: Sequence[Finding] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Run:
    source: str
    table: Table
    """Its rows, scene after scene. A failure is infinite, and what cannot be measured is NaN."""
    scenes: Sequence[RunInScene]

    @cached_property
    def starts(self) -> Ints:
        """(scenes + 1,): where each scene's rows start, and where the last one's end."""
        return np.cumsum([0, *(len(scene.places) for scene in self.scenes)])

    @property
    def statuses(self) -> NDArray[np.object_]:
        return self.table["status"]

    def rows(self, scene: int) -> Ints:
        return np.arange(self.starts[scene], self.starts[scene + 1])

    def in_scenes(self, chosen: Sequence[int]) -> Run:
        table = self.table.at(np.concatenate([self.rows(scene) for scene in chosen]))

        def is_kept(name: str) -> bool:
            """A hidden column goes if only the other scenes had it."""
            return is_exported(name) or table.has_values(name) or not self.table.has_values(name)

        kept = table.only(filter(is_kept, table))
        return replace(self, table=kept, scenes=[self.scenes[scene] for scene in chosen])


class Wording(NamedTuple):
    notes: Sequence[str]
    remarks: Sequence[str]


@dataclass(frozen=True, eq=False, kw_only=True)
class Errors:
    layouts: Sequence[Layout]
    runs: Sequence[Run]
    settings: Settings
    """Those with which it was scored."""
    edges: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """By title, for each attribute: the edges of its bins, if the user gave any."""
    wording: Wording | None = None
    """Of errors that were rebuilt from an earlier version's rows, which cannot tell it again."""

    @property
    def is_trajectory(self) -> bool:
        return any(layout.is_trajectory for layout in self.layouts)

    def in_scenes(self, names: Sequence[str]) -> Errors:
        """In those of these scenes that it has, in this order."""
        index_of = {layout.name: index for index, layout in enumerate(self.layouts)}
        chosen = [index_of[name] for name in names if name in index_of]
        if chosen == list(index_of.values()):
            return self
        return replace(
            self,
            layouts=[self.layouts[scene] for scene in chosen],
            runs=[run.in_scenes(chosen) for run in self.runs],
        )


def pair_curve_deg(settings: Settings) -> Floats:
    """The thresholds at which the share of right pairs is kept, for a figure."""
    marks = settings.pair_thresholds
    return np.union1d(np.geomspace(min(marks) / 100, max(marks), 60), marks)
