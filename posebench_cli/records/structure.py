"""A model's 3D points, and which images observe them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.findings import Finding


class Observations(Protocol):
    """Which points each image observes. A reader may leave them on disk until asked."""

    def point_rows(self, image: int) -> Ints:
        """(n,) rows of `Structure.xyz`."""

    def measured(self, image: int) -> tuple[Ints, Floats] | None:
        """The same rows with their (n, 2) keypoints, or None if the model has no keypoints."""


class ObservationTable:
    """Observations held in memory, from one entry an observation."""

    def __init__(self, images: Ints, point_rows: Ints, pixels: Floats | None = None) -> None:
        order = np.argsort(images, kind="stable")
        self._images, self._point_rows = images[order], point_rows[order]
        self._pixels = None if pixels is None else pixels[order]

    def point_rows(self, image: int) -> Ints:
        return self._point_rows[self._span(image)]

    def measured(self, image: int) -> tuple[Ints, Floats] | None:
        if self._pixels is None:
            return None
        return self.point_rows(image), self._pixels[self._span(image)]

    def _span(self, image: int) -> slice:
        return slice(*np.searchsorted(self._images, [image, image + 1]))


UNOBSERVED = ObservationTable(np.empty(0, int), np.empty(0, int))


@dataclass(frozen=True, eq=False, kw_only=True)
class Structure:
    """False if it has no points."""

    xyz: Floats
    """(points, 3), in the world frame."""
    track_lengths: Ints
    """How many images observe each point; 0 where that is not known."""
    observations: Observations = UNOBSERVED
    why_empty: str = ""
    warnings: Sequence[Finding] = ()

    @staticmethod
    def empty(why: str) -> "Structure":
        return Structure(xyz=np.empty((0, 3)), track_lengths=np.empty(0, int), why_empty=why)

    def __bool__(self) -> bool:
        return len(self.xyz) > 0


class LazyStructure:
    """Read when first asked for, since a submitted model rarely needs its points."""

    def __init__(self, read: Callable[..., Structure], *arguments: object) -> None:
        self._read, self._arguments = read, arguments

    @cached_property
    def value(self) -> Structure:
        return self._read(*self._arguments)
