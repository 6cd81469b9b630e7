"""What a scene asks for, and how its images are drawn. It comes from the reference alone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posebench_cli.arrays import Floats, Ints
from posebench_cli.errors.words import ALL, MEAN


@dataclass(frozen=True, eq=False, kw_only=True)
class Layout:
    """The arrays have an entry for each place: a query, or a stamp of a timed reference."""

    name: str
    """It is empty if no path has `{scene}`."""
    digest: str
    """Of what was scored against."""
    origin: str
    """Where the queries come from, in words."""
    is_trajectory: bool = False
    is_timed: bool = False
    left_out: int = 0
    """How many queries `--only-submitted` has left out."""
    sequences: Ints
    """The folders, which the benchmark fixes."""
    shots: Ints
    """Equal for images that were taken at once. They rise along each sequence."""
    lists: Mapping[str, Ints] = field(default_factory=dict)
    """The places of each query list."""
    attributes: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """By title: words with None for no value, or numbers with NaN."""
    moments: Ints | None = None
    """Where poses are matched by time: the place of each of the reference's equal moments."""
    moment_s: float | None = None
    path: Floats | None = None
    """(n, 3): points along the reference, if a figure draws it."""

    def __len__(self) -> int:
        return len(self.sequences)

    @property
    def group(self) -> str:
        return f"{self.name} (scene)" if self.name in (ALL, MEAN) else self.name

    @cached_property
    def list_groups(self) -> dict[str, Ints]:
        """A scene's only list is the scene itself."""
        if not self.name:
            return dict(self.lists)
        if len(self.lists) < 2:
            return {}
        return {f"{self.group}/{label}": places for label, places in self.lists.items()}

    def labels(self, list_labels: Sequence[str]) -> list[str]:
        """The column `group`, from the label of each image's list."""
        if not self.name:
            return list(list_labels)
        if len(self.lists) < 2:
            return [self.group] * len(list_labels)
        return [f"{self.group}/{label}" for label in list_labels]

    @cached_property
    def series(self) -> Ints:
        """The cameras of a rig form one series, which goes by the first of their sequences."""
        _, firsts, shot_of_place = np.unique(self.shots, return_index=True, return_inverse=True)
        return self.sequences[firsts][shot_of_place]
