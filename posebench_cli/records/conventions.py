"""The ways in which seven numbers can spell a pose."""

from collections.abc import Callable, Collection, Sequence
from itertools import combinations
from typing import TypeAlias

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.geometry import rotations
from posebench_cli.geometry.poses import Poses
from posebench_cli.settings import CONVENTION_WORDS

Layout: TypeAlias = tuple[int, ...]
"""Where qw, qx, qy, qz, tx, ty and tz stand among a line's seven numbers."""

QUATERNION_FIRST: Layout = (0, 1, 2, 3, 4, 5, 6)
POSITION_FIRST: Layout = (3, 4, 5, 6, 0, 1, 2)

# Half a turn about x flips y and z.
_COLMAP_FROM_OPENGL = Poses(np.array([0.0, 1.0, 0.0, 0.0]), np.zeros(3))
# Forward, right and down become z, x and y.
_COLMAP_FROM_NED = Poses(np.array([0.5, -0.5, -0.5, -0.5]), np.zeros(3))

CAM_TO_WORLD = frozenset({"centre", "inverse-rotation"})
EITHER_WAY = "may be world to camera or camera to world"
"""Ends `PoseSet.unclear` where only the direction is open."""
NED = "ned"
"""TartanAir's camera axes. Only its format presumes them, so this is no word of `--convention`."""

WORDINGS = [
    frozenset(words)
    for count in range(len(CONVENTION_WORDS) + 1)
    for words in combinations(CONVENTION_WORDS[::-1], count)
]
"""The fewest words come first, so that a tie goes to the simplest. `position-first` is last."""

Effect: TypeAlias = tuple[Layout, frozenset[str]]

_STEPS: dict[str, Callable[[Poses], Poses]] = {
    "inverse-rotation": lambda poses: Poses(rotations.inverse(poses.wxyz), poses.translation),
    "centre": lambda poses: Poses.from_centres(poses.wxyz, poses.translation),
    NED: lambda poses: _COLMAP_FROM_NED @ poses,
    "opengl": lambda poses: _COLMAP_FROM_OPENGL @ poses,
}
"""What the words do to the poses, in this order."""


def resolve(presumed: frozenset[str], words: frozenset[str]) -> frozenset[str]:
    """The convention in force: what a file's format suggests, and what the user's words say."""
    if "position-first" in words:  # They spell out the whole line.
        return words
    if "world-to-cam" in words:
        presumed -= CAM_TO_WORLD
    if words & {"world-to-cam", "opengl"}:  # Then the file is not TartanAir's.
        presumed -= {NED}
    return words | presumed


def effect(layout: Layout, words: frozenset[str]) -> Effect:
    """Words with the same effect give the same poses."""
    return reorder(layout, words), words.intersection(_STEPS)


def reorder(layout: Layout, words: Collection[str]) -> Layout:
    """The layout once the user's words `position-first` and `xyzw` are applied to it.

    The words describe the file from left to right, so those that repeat its header change nothing.
    """
    if "position-first" in words and max(layout[4:]) > 2:
        layout = POSITION_FIRST
    if "xyzw" in words:
        x, y, z, w = sorted(layout[:4])
        layout = (w, x, y, z, *layout[4:])
    return layout


def interpret(numbers: Floats, layout: Layout, words: Collection[str]) -> Poses:
    """`cam_from_world` from (n, 7) numbers in the order of the file."""
    poses = Poses.from_rows(numbers[:, reorder(layout, words)])
    for word, step in _STEPS.items():
        if word in words:
            poses = step(poses)
    return poses


def interpret_each(numbers: Floats, layout: Layout, wordings: Sequence[Collection[str]]) -> Poses:
    """The same under each of k wordings at once, as (k, n) poses."""
    orders = [reorder(layout, words) for words in wordings]
    poses = Poses.from_rows(numbers[:, orders].swapaxes(0, 1))
    for word, step in _STEPS.items():
        has_word = np.array([word in words for words in wordings])
        if has_word.any():
            stepped = step(poses[has_word])
            poses.wxyz[has_word] = stepped.wxyz
            poses.translation[has_word] = stepped.translation
    return poses
