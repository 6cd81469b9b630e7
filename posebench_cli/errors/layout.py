"""What a scene asks for, and how its images are drawn. It comes from the reference alone."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.names import folder, numbered
from posebench_cli.stats.draws import COSINES

_LEAST_LONG_FOLDER = 100
_SEQUENCE_FOLDER = re.compile(r"(?i)(^|/)seq[^/]*$")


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


def arranged(
    names: Sequence[str], labels: Sequence[str], rig_frames: Ints | None = None
) -> tuple[Ints, Ints]:
    """The `sequences` and `shots` of named images in their order, each with its list's label."""
    folders = list(map(folder, names))
    sequences = _with_lists(numbered(folders), numbered(labels))
    sizes = np.bincount(sequences)
    is_short = sizes < _LEAST_LONG_FOLDER
    is_joined = np.zeros(len(names), bool)
    if np.count_nonzero(is_short) > COSINES:
        # Many short clips are too short to show their own dependence. In a row they do.
        is_joined = is_short[sequences]
        sequences = np.where(is_joined, is_short.argmax(), sequences)
    if rig_frames is None:
        rig_frames = _by_file_name(names, folders, is_joined)
    return sequences, _shots(sequences, rig_frames)


def _with_lists(folders: Ints, lists: Ints) -> Ints:
    """Lists divide a folder, unless they interleave its images, which may be dependent."""
    if not lists.any():
        return folders
    both = folders * (lists.max() + 1) + lists
    distinct, numbers = np.unique(both, return_inverse=True)
    are_stretches = np.count_nonzero(np.diff(both)) < len(distinct)
    return numbers if are_stretches else folders


def _by_file_name(names: Sequence[str], folders: Sequence[str], is_joined: Bools) -> Ints:
    """A rig's cameras give one moment one file name, in a folder each. A sequence is no camera."""
    may_be_camera = {each: not _SEQUENCE_FOLDER.search(each) for each in set(folders)}
    if sum(may_be_camera.values()) < 2:
        return np.arange(len(names))
    rows = zip(names, folders, is_joined.tolist(), strict=True)
    return numbered(
        name[len(own) :] if may_be_camera[own] and not joined else name
        for name, own, joined in rows
    )


def _shots(sequences: Ints, rig_frames: Ints) -> Ints:
    """The frames, numbered anew by the sequence and the place of their first image."""
    _, firsts, frame_of_image = np.unique(rig_frames, return_index=True, return_inverse=True)
    numbers = np.empty(len(firsts), int)
    numbers[np.lexsort((firsts, sequences[firsts]))] = np.arange(len(firsts))
    return numbers[frame_of_image]
