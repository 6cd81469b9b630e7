"""What the figures with axes draw: trajectories and curves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from posebench_cli.arrays import Floats
from posebench_cli.metrics.metric import Unit, length_unit
from posebench_cli.results.curves import GroupCurves


@dataclass(frozen=True, eq=False, kw_only=True)
class Track:
    """One run in one scene, in the order of time. A row of NaN stands where its line breaks."""

    name: str
    """As much of its file's path as tells it from the method's other runs."""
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
    """Of `--plot`, or of the report."""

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
