"""A model's 3D points, and which images observe them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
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
    """Observations held in memory. Each argument has one entry an observation."""

    def __init__(self, images: Ints, point_rows: Ints, pixels: Floats | None = None) -> None:
        counts = np.bincount(images)
        # numpy sorts types of up to 16 bits in linear time.
        self._order = np.argsort(images.astype(np.min_scalar_type(len(counts))), kind="stable")
        self._bounds = np.append(0, np.cumsum(counts))
        self._point_rows = point_rows
        self._pixels = pixels

    def entries(self, image: int) -> Ints:
        """Where the image's observations stood in the arguments."""
        start, end = self._bounds.take([image, image + 1], mode="clip")
        return self._order[start:end]

    def point_rows(self, image: int) -> Ints:
        return self._point_rows.take(self.entries(image))

    def measured(self, image: int) -> tuple[Ints, Floats] | None:
        if self._pixels is None:
            return None
        return self.point_rows(image), self._pixels.take(self.entries(image), axis=0)


UNOBSERVED = ObservationTable(np.empty(0, int), np.empty(0, int))


@dataclass(frozen=True, eq=False)
class _Renumbered:
    inner: Observations
    images: Ints

    def point_rows(self, image: int) -> Ints:
        inner_image = int(self.images[image])
        return (self.inner if inner_image >= 0 else UNOBSERVED).point_rows(inner_image)

    def measured(self, image: int) -> tuple[Ints, Floats] | None:
        inner_image = int(self.images[image])
        return (self.inner if inner_image >= 0 else UNOBSERVED).measured(inner_image)


@dataclass(frozen=True, eq=False, kw_only=True)
class Structure:
    """A model's points and their observations. It is false if there are no points."""

    xyz: Floats
    """(points, 3), in the world frame."""
    track_lengths: Ints
    """How many images observe each point; 0 where that is not known."""
    observations: Observations = UNOBSERVED
    mounts: Ints | None = None
    """(images, 2), if there is a rig of several cameras: numbers for each image's frame, and for
    its place on a rig."""
    why_empty: str = ""
    warnings: Sequence[Finding] = ()

    @staticmethod
    def empty(why: str) -> "Structure":
        return Structure(xyz=np.empty((0, 3)), track_lengths=np.empty(0, int), why_empty=why)

    def __bool__(self) -> bool:
        return len(self.xyz) > 0


class LazyStructure:
    """A structure that is read on first use, since a submitted model rarely needs its points."""

    def __init__(self, read: Callable[..., Structure], *arguments: object) -> None:
        self._read = read
        self._arguments = arguments

    @cached_property
    def value(self) -> Structure:
        return self._read(*self._arguments)

    def for_images(self, images: Ints) -> "LazyStructure":
        """For a pose set whose row i is image `images[i]` here, or is absent where that is -1."""
        return LazyStructure(self._renumbered, images)

    def _renumbered(self, images: Ints) -> Structure:
        observations = _Renumbered(self.value.observations, images)
        mounts = None if self.value.mounts is None else self.value.mounts[images]
        return replace(self.value, observations=observations, mounts=mounts)
