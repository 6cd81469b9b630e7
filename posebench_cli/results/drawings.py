"""What the plots and the report need beside the scores. It is made only when they are asked for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.geometry.poses import Poses
from posebench_cli.results.curves import Curves, PairCurves, PrecisionCurves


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
