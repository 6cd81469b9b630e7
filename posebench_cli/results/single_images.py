"""What the report shows of single images. An image is known by its row in the per-image table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.errors.table import Table
from posebench_cli.geometry.poses import Poses
from posebench_cli.metrics.metric import Metric
from posebench_cli.points.views import Drawing
from posebench_cli.results.charts import Charts


@dataclass(frozen=True, eq=False, kw_only=True)
class Scene:
    """One scene's reference in the report. The arrays have an entry for each query."""

    name: str
    title: str
    rows: slice
    """Where its queries lie in the per-image table, which spans all the scenes."""
    names: Sequence[str]
    truth: Poses
    elapsed_s: Floats | None
    """The time since the reference's first stamp, if it has stamps."""
    is_trajectory: bool
    path: Floats
    """(n, 3): points along the whole reference, also where no query lies."""
    photo_folder: Path | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class RunOutcome:
    """One run's part of an `Outcome`. The table and the arrays have an entry for each image."""

    table: Table
    scores: Floats
    names: NDArray[np.object_]
    """What the run is called in the image's scene, where it has a file of its own."""
    is_lost: Bools
    """Whether the run is lost in the image's scene."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome:
    """Which images one method solves. The arrays have an entry for each image.

    A score is an error in multiples of the threshold, and is NaN where there is none.
    """

    label: str
    runs: Sequence[RunOutcome]
    middle_runs: Ints
    """The run that stands for the method. The scores and the errors below are this run's."""
    scores: Floats
    errors: Mapping[str, Floats]
    """By column: the pixel error, the pose's and the criterion's. A lost run's are infinite."""
    scores_by_error: Mapping[str, Floats]
    """For each of the criterion's errors, the scores if the other errors were zero."""


class Moves(NamedTuple):
    """How one run's estimates differ from the reference, in the reference camera's axes.

    A point at x in that camera's frame is at `exp(turn) (x - offset)` in the estimate's.
    """

    offsets: Floats
    """(images, 3), in the reference's unit; NaN without a pose."""
    turns_rad: Floats
    """(images, 3) rotation vectors; NaN also where either side has no orientations."""
    points: Mapping[int, Drawing]
    """By image, for those that are listed and have points."""


class Gallery(NamedTuple):
    """The images that stand for one method's errors, the worst first."""

    worst: list[int]
    near_misses: list[int]


@dataclass(frozen=True, eq=False, kw_only=True)
class SingleImages:
    scenes: Sequence[Scene]
    criterion: Metric
    """Its threshold tells solved from failed."""
    has_own_threshold: bool
    """Whether that was chosen to suit a trajectory's errors."""
    threshold_px: float
    """The criterion's threshold if it is in pixels, and else the tightest that is."""
    outcomes: Mapping[str, Outcome]
    """Of every method, by label."""
    drawn: Sequence[Outcome]
    """Of the methods that have maps and galleries."""
    galleries: Mapping[str, Gallery]
    listed: Ints
    """The images that the page holds: all, or as many as fit."""
    detailed: Sequence[int]
    """The few of them that have more points, and their heat maps and photos."""
    frames_px: Floats
    """(images, 3): each camera's width, height and focal length; NaN where one is unknown."""
    moves: Mapping[str, Sequence[Moves]]
    """Each method's runs, by label."""

    @property
    def has_arrows(self) -> bool:
        """They need points, or a focal length with which to project virtual ones."""
        has_points = any(run.points for runs in self.moves.values() for run in runs)
        return has_points or bool(np.isfinite(self.frames_px[:, 2]).any())


class Drawings(NamedTuple):
    """What the report draws."""

    charts: Charts
    images: SingleImages | None
    """None if no score rests on the errors of single images."""
