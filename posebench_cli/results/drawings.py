"""What the plots and the report need beside the scores. It is made only when they are asked for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from posebench_cli.arrays import Floats
from posebench_cli.geometry.poses import Poses
from posebench_cli.metrics.metric import Unit, length_unit
from posebench_cli.results.curves import GroupCurves


@dataclass(frozen=True, eq=False, kw_only=True)
class Track:
    """One run in one scene, in the order of time. A row of NaN stands where its line breaks."""

    source: str
    centres: Floats
    """(n, 3), after the fit that its ATE has."""
    clock: Floats
    """Seconds since the reference's first stamp, or else places in the reference."""
    distances: Floats
    """Their root mean square is the ATE."""
    is_lost: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Trajectory:
    """One scene's reference, with the methods' runs."""

    scene: str
    title: str
    path: Floats
    """(n, 3): the whole reference, also where no method has a pose."""
    is_timed: bool
    duration_s: float | None
    """For how long the reference asks for poses, if they are matched by time."""
    unit: Unit
    tracks: Mapping[str, Sequence[Track]]
    """By label: each method's runs, from the least ATE to the largest."""

    def median_run(self, label: str) -> Track:
        """Of two in the middle it is the worse, so that a figure never flatters."""
        runs = self.tracks[label]
        return runs[len(runs) // 2]


@dataclass(frozen=True, eq=False, kw_only=True)
class Charts:
    """What the figures with axes draw, in `--plot` and in the report."""

    places: Mapping[str, int]
    """Of each method that is drawn, by label. The place gives it its colour and its line."""
    trajectories: Sequence[Trajectory]
    groups: Sequence[GroupCurves]
    omission: str = ""
    """Says what had no room."""

    @property
    def has_lengths(self) -> bool:
        return bool(self.trajectories) or any(
            curves.quantity.unit == length_unit(group.settings)
            for group in self.groups
            for curves in group.of_images
        )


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
