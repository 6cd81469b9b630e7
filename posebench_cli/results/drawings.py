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
from posebench_cli.metrics.metric import Metric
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

    def solves_alone(self, other: Outcome) -> Ints:
        """The queries that most of its runs solve, and half or more of the other's fail."""
        return np.flatnonzero(self.solves & other.fails)

    @cached_property
    def solves(self) -> Bools:
        return np.asarray((self.run_scores < 1).mean(axis=0) > 0.5)

    @cached_property
    def fails(self) -> Bools:
        return np.asarray((self.run_scores >= 1).mean(axis=0) >= 0.5)
