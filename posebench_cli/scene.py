"""What the readers return, whatever the format."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from posebench_cli import conventions
from posebench_cli.arrays import Floats, Ints
from posebench_cli.cameras import Camera
from posebench_cli.findings import Finding
from posebench_cli.poses import Poses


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


@dataclass(frozen=True, eq=False)
class Structure:
    """The part of a model that pixel errors need."""

    cameras: Sequence[Camera | None]
    """One an image; None where it is not calibrated."""
    xyz: Floats
    """(points, 3), in the world frame."""
    track_lengths: Ints
    observations: Observations


@dataclass(frozen=True, eq=False)
class Reference:
    source: str
    names: Sequence[str]
    cam_from_world: Poses
    structure: Structure | None = None
    why_no_points: str = "the reference holds only poses"
    query_lists: Sequence[QueryList] = ()
    """Those that come with the reference, in its `queries` folder."""
    warnings: Sequence[Finding] = ()
    faults: Sequence[Finding] = ()


@dataclass(frozen=True, eq=False)
class Submission:
    source: str
    names: Sequence[str]
    numbers: Floats
    """(n, 7), as the file has them, so that they can be read again under another convention."""
    lines: Sequence[int] = ()
    """Each pose's line, where the format has lines."""
    layout: conventions.Layout = conventions.QUATERNION_FIRST
    convention: frozenset[str] = field(default_factory=frozenset)
    """What the format itself declares."""
    warnings: Sequence[Finding] = ()
    faults: Sequence[Finding] = ()
    """Lines that could not be used. `check` lists them; every other command stops at the first."""

    def poses(self, words: Collection[str] = (), rows: Ints | slice = slice(None)) -> Poses:
        return conventions.interpret(self.numbers[rows], self.layout, self.convention | set(words))

    def lines_of(self, rows: Collection[int] | Ints) -> tuple[int, ...]:
        return _lines_of(self.lines, rows)

    def finding(self, code: str, message: str, rows: Ints) -> list[Finding]:
        """One finding that cites these rows, or none if there are none."""
        rows = np.sort(rows)
        names = tuple(self.names[row] for row in rows)
        return [Finding(code, message, self.source, self.lines_of(rows), names)] if names else []

    def as_reference(self) -> Reference:
        return Reference(self.source, self.names, self.poses(), faults=self.faults)


@dataclass(frozen=True)
class QueryList:
    label: str
    source: str
    names: Sequence[str]
    lines: Sequence[int] = ()

    def lines_of(self, rows: Collection[int] | Ints) -> tuple[int, ...]:
        return _lines_of(self.lines, rows)


@dataclass(frozen=True, eq=False)
class PointSet:
    source: str
    names: Sequence[str]
    xyz: Floats
    covariances: Floats | None = None
    """(n, 3, 3)."""


def _lines_of(lines: Sequence[int], rows: Collection[int] | Ints) -> tuple[int, ...]:
    return tuple(lines[row] for row in rows) if lines else ()
