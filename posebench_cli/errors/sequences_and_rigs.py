"""Which images follow each other, and which were taken at once. Their errors have no say."""

import re
from collections.abc import Sequence

import numpy as np

from posebench_cli.arrays import Bools, Ints
from posebench_cli.names import folder, numbered
from posebench_cli.stats.draws import COSINES

_LEAST_LONG_FOLDER = 100
_SEQUENCE_FOLDER = re.compile(r"(?i)(^|/)seq[^/]*$")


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
