"""What the plots and the report need beside the scores. It is made only when they are asked for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.geometry.poses import Poses
from posebench_cli.metrics.metric import Metric, column
from posebench_cli.points.views import Drawing
from posebench_cli.results.quantities import Quantity


class Track(NamedTuple):
    """One run's cameras in one scene, after its alignment."""

    centres: Floats
    """(queries, 3); NaN without a pose."""
    is_counted: Bools
    """False for a query that only another run's trajectory has."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Scene:
    """One scene's reference. The arrays have an entry for each query, unless they say otherwise."""

    name: str
    title: str
    rows: slice
    """Where its queries lie in the per-image table, which spans all the scenes."""
    names: Sequence[str]
    sequences: Ints
    """An id that neighbouring queries share if they lie in one folder."""
    truth: Poses
    frames: Ints
    """Each query's place in the reference."""
    elapsed_s: Floats | None
    """The time since the reference's first stamp, if it has stamps."""
    is_trajectory: bool
    path: Floats
    """(n, 3): the whole of a trajectory, also where no method has a pose."""
    tracks: Mapping[str, Sequence[Track]]
    """Each method's runs, by label. It is empty without trajectory metrics."""
    photo_folder: Path | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Curves:
    """Accuracy against threshold in the headline group. Thresholds are in the error's own unit."""

    quantity: Quantity
    thresholds: Floats
    percent: Mapping[str, Floats]
    """By label, for the methods that have this error."""
    band_thresholds: Floats
    bands: Mapping[str, Floats]
    """(2, band thresholds), by label: the ends of the interval that the table would give."""
    floors_px: tuple[float, ...] = ()
    """The median and the 95th percentile of the reference's floors."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PairCurves:
    degrees: Floats
    percent: Mapping[str, Floats]


@dataclass(frozen=True, eq=False, kw_only=True)
class PrecisionCurves:
    """Precision against recall in the headline group. The area under each is the table's AP."""

    threshold: str
    """Within which a pose is right, as in `10 px`."""
    recall_percent: Floats
    percent: Mapping[str, Floats]
    """By label, for the methods that have confidences."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Charts:
    """What the figures with axes draw, in `--plot` and in the report."""

    labels: Sequence[str]
    """The methods that are drawn, in the order that gives them their colours."""
    scenes: Sequence[Scene]
    curves: Sequence[Curves]
    pair_curves: PairCurves | None
    precision_curves: PrecisionCurves | None

    @property
    def has_trajectories(self) -> bool:
        return any(scene.tracks for scene in self.scenes)


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome:
    """Which images one method solves. A score is an error in multiples of the threshold."""

    label: str
    criterion: Metric
    tables: Sequence[pd.DataFrame]
    """Each run's table, which has a row for each query."""
    run_scores: Floats
    """(runs, queries); NaN where a run is not scored."""

    @cached_property
    def middle_runs(self) -> Ints:
        """For each image, the run that solves it exactly if most of the runs do."""
        middle = (~np.isnan(self.run_scores)).sum(axis=0) // 2
        order = np.argsort(self.run_scores, axis=0, kind="stable")
        return np.take_along_axis(order, middle[None], axis=0)[0]

    @cached_property
    def scores(self) -> Floats:
        return self._in_middle_runs(self.run_scores)

    def errors(self, name: str) -> Floats:
        """(queries,): a column of the per-image table, from each image's middle run."""
        return self._where_scored([column(name, table) for table in self.tables])

    def scores_of(self, name: str) -> Floats:
        """(queries,): the scores that the images would have if their other errors were zero."""
        others = {other: 0.0 for other in self.criterion.errors if other != name}
        by_run = [self.criterion.scores(table.assign(**others)) for table in self.tables]
        return self._where_scored(by_run)

    def solves_alone(self, other: Outcome) -> Ints:
        """The queries that most of its runs solve, and half or more of the other's fail."""
        return np.flatnonzero(self.solves & other.fails)

    @cached_property
    def solves(self) -> Bools:
        return np.asarray((self.run_scores < 1).mean(axis=0) > 0.5)

    @cached_property
    def fails(self) -> Bools:
        return np.asarray((self.run_scores >= 1).mean(axis=0) >= 0.5)

    def _where_scored(self, by_run: Sequence[Floats]) -> Floats:
        return np.where(np.isnan(self.scores), np.nan, self._in_middle_runs(np.array(by_run)))

    def _in_middle_runs(self, values: Floats) -> Floats:
        return np.take_along_axis(values, self.middle_runs[None], axis=0)[0]


class Moves(NamedTuple):
    """How one run's estimates differ from the reference, in the reference camera's axes.

    A point at x in that camera's frame is at `exp(turn) (x - offset)` in the estimate's.
    """

    offsets: Floats
    """(queries, 3), in the reference's unit; NaN without a pose."""
    turns_rad: Floats
    """(queries, 3) rotation vectors; NaN also where either side has no orientations."""
    points: Mapping[int, Drawing]
    """By query, for those that are listed and have points."""
    is_lost: Bools
    """(queries,): whether the run is lost in the query's scene."""


class Gallery(NamedTuple):
    """The queries that stand for one method's errors, the worst first."""

    worst: list[int]
    near_misses: list[int]


@dataclass(frozen=True, eq=False, kw_only=True)
class Drawings:
    """What the report draws."""

    charts: Charts
    outcomes: Mapping[str, Outcome]
    """Every method has one, even a method that has no curves or maps."""
    has_own_threshold: bool
    """Whether the outcomes' threshold was chosen to suit a trajectory's errors."""
    threshold_px: float
    """The criterion's threshold if it is in pixels, and else the tightest that is."""
    listed: Ints
    """The queries that the page holds: all, or as many as fit."""
    detailed: Sequence[int]
    """The few of them that have more points, and their heat maps and photos."""
    galleries: Mapping[str, Gallery]
    """By label, for the methods that are drawn."""
    frames_px: Floats
    """(queries, 3): each camera's width, height and focal length; NaN where one is unknown."""
    moves: Mapping[str, Sequence[Moves]]
    """Each method's runs, by label."""

    @property
    def drawn(self) -> list[Outcome]:
        return [self.outcomes[label] for label in self.charts.labels]

    def scene_of(self, row: int) -> Scene:
        return next(scene for scene in self.charts.scenes if row < scene.rows.stop)
