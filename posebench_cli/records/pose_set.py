"""What every reader of poses returns. It serves as a reference or as a submission."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.findings import Code, Finding
from posebench_cli.geometry.cameras import Camera
from posebench_cli.geometry.poses import Poses
from posebench_cli.names import folder
from posebench_cli.records import conventions
from posebench_cli.records.lists import QueryList, lines_at
from posebench_cli.records.structure import LazyStructure, Structure

_WRITE_FOLDERS = "If they are images of different folders, write the folders too. Else keep one"
_ONLY_POSES = LazyStructure(Structure.empty, "the reference holds only poses")


@dataclass(frozen=True, eq=False, kw_only=True)
class PoseSet:
    source: str
    names: Sequence[str]
    """A trajectory's are its stamps as written. A file without any has its row numbers."""
    numbers: Floats
    """(n, 7), as the file has them, so that they can be read again under another convention."""
    layout: conventions.Layout = conventions.QUATERNION_FIRST
    declared: frozenset[str] = frozenset()
    """The words of `--convention` that the format or the header states."""
    presumed: frozenset[str] = frozenset()
    """Those that follow from the file's likeness to a format. The user's words can cancel them."""
    words: frozenset[str] = frozenset()
    """Those that the user gave."""
    columns: str = ""
    """The words of `--columns`, if the list was read by them."""
    sensor_from_written: Poses | None = None
    """One transform, in the file's unit of length, if the poses are wanted for another sensor on
    the same body. The numbers stay the file's, so that the checks can read them otherwise."""
    unclear: str = ""
    """What the file leaves open about its convention. It cannot be used without `words`."""
    matrix_residual: float = 0
    """For a list of matrices: how far their rounding left them from rotations."""
    lines: Sequence[int] = ()
    """Each pose's line, where the format has lines."""
    named: bool = True
    """False if the names are only row numbers."""
    is_trajectory: bool = False
    """Whether the format is one for a single camera in motion."""
    in_metres: bool = False
    """Whether the format says so of a reference. A monocular estimate has a scale of its own."""
    has_orientations: bool = True
    """False for a file of positions alone, whose rotations are placeholders."""
    is_download: bool = False
    """Whether it is a dataset's own folder with its test split, and so not a method's output."""
    benchmark: str = ""
    """The preset without which the scores of this layout are not the published ones."""
    times_s: Floats | None = None
    guessed_stamps_per_s: float | None = None
    """The unit that `times_s` assumes, where the file alone does not settle it."""
    sub_models: Ints | None = None
    """Of a split reconstruction: each pose's, from 0 for the largest. Each has its own frame."""
    rig_frames: Ints | None = None
    """(n,): equal for images that the model says one rig took at once. None without such a rig."""
    cameras: Sequence[Camera | None] | None = None
    """One a pose; None where it is not calibrated."""
    resize: str | None = None
    """How its cameras' images were made from the reference's, if the user has said so."""
    focals_px: Floats | None = None
    """Where the file gives, or may give, a focal length and no whole camera."""
    confidences: Floats | None = None
    """(n,): how sure the method is of each pose, where higher is surer. A valid pose has one."""
    line_width: int = 0
    """How many cells a usual line has, if the confidences were read from one of them."""
    why_no_confidences: str = ""
    """If a column of them was asked for, and is not there."""
    points: LazyStructure = _ONLY_POSES
    depth_folder: Path | None = None
    """Where a dataset keeps depth maps, which the names lead to."""
    query_lists: Sequence[QueryList] = ()
    """Those that come with the poses: a `queries` folder, or a dataset's test split."""
    warnings: Sequence[Finding] = ()
    faults: Sequence[Finding] = ()
    """Lines that could not be used. `check` lists them; every other command stops at the first."""

    @property
    def structure(self) -> Structure:
        return self.points.value

    @property
    def convention(self) -> frozenset[str]:
        """The words by which the numbers are read."""
        return self.convention_under(self.words)

    def convention_under(self, words: frozenset[str]) -> frozenset[str]:
        return self.declared | conventions.resolve(self.presumed, words)

    @cached_property
    def cam_from_world(self) -> Poses:
        return self.poses_at(slice(None))

    def poses_at(self, rows: Ints | slice) -> Poses:
        written = conventions.interpret(self.numbers[rows], self.layout, self.convention)
        return self._for_sensor(written)

    def by_effect(
        self, wordings: Iterable[frozenset[str]]
    ) -> dict[conventions.Effect, frozenset[str]]:
        """Of the wordings that give the same poses, the first."""
        found: dict[conventions.Effect, frozenset[str]] = {}
        for words in wordings:
            found.setdefault(conventions.effect(self.layout, self.convention_under(words)), words)
        return found

    def poses_under(self, wordings: Iterable[frozenset[str]], rows: Ints) -> Poses:
        """(wordings, rows): the poses if the user had given each of these sets of words."""
        meant = list(map(self.convention_under, wordings))
        return self._for_sensor(conventions.interpret_each(self.numbers[rows], self.layout, meant))

    def _for_sensor(self, written: Poses) -> Poses:
        if self.sensor_from_written is None:
            return written
        return self.sensor_from_written @ written

    def read_as(self, words: frozenset[str]) -> PoseSet:
        return self if words == self.words else replace(self, words=words)

    def moved_to(self, cam_from_world: Poses) -> PoseSet:
        """The same images with other poses, in the plain convention."""
        none = frozenset[str]()
        return replace(
            self,
            numbers=cam_from_world.rows,
            layout=conventions.QUATERNION_FIRST,
            declared=none,
            presumed=none,
            words=none,
            sensor_from_written=None,
            unclear="",
        )

    def only(self, rows: Ints) -> PoseSet:
        """These poses, without the points and the lists, which count on every row."""
        return replace(
            self.without_points(),
            names=[self.names[row] for row in rows.tolist()],
            numbers=self.numbers[rows],
            lines=self.lines_of(rows),
            times_s=None if self.times_s is None else self.times_s[rows],
            sub_models=None if self.sub_models is None else self.sub_models[rows],
            rig_frames=None if self.rig_frames is None else self.rig_frames[rows],
            cameras=None if self.cameras is None else [self.cameras[row] for row in rows.tolist()],
            focals_px=None if self.focals_px is None else self.focals_px[rows],
            confidences=None if self.confidences is None else self.confidences[rows],
            query_lists=(),
        )

    def with_confidences(self, confidences: Floats) -> PoseSet:
        """A pose whose confidence is not finite becomes invalid, as in map-free's scorer."""
        is_finite = np.isfinite(confidences)
        return replace(
            self,
            numbers=np.where(is_finite[:, None], self.numbers, np.nan),
            confidences=np.where(is_finite, confidences, np.nan),
        )

    def without_repeats(self) -> PoseSet:
        """Keep each name's first pose. A repeat with another pose is a fault."""
        if len(set(self.names)) == len(self.names):
            return self
        first: dict[str, int] = {}
        firsts = np.array([first.setdefault(name, row) for row, name in enumerate(self.names)])
        repeats = np.flatnonzero(firsts != np.arange(len(firsts)))
        same = self.poses_at(firsts[repeats]).equals(self.poses_at(repeats))
        faults = list(self.faults)
        warnings = list(self.warnings)
        for row in repeats[~same]:
            remedy = "Keep one" if folder(self.names[row]) else _WRITE_FOLDERS
            cause = f"{self.names[row]!r} is given twice, with different poses. {remedy}"
            lines = self.lines_of([firsts[row], row])
            faults.append(Finding(Code.DUPLICATE, cause, self.source, lines))
        if self.confidences is not None:
            is_rerated = self.confidences[firsts[repeats]] != self.confidences[repeats]
            for row in repeats[same & is_rerated & self.poses_at(repeats).valid]:
                cause = f"{self.names[row]!r} is given twice, with different confidences. Keep one"
                lines = self.lines_of([firsts[row], row])
                faults.append(Finding(Code.DUPLICATE, cause, self.source, lines))
        if same.any():
            cause = "an earlier name and its pose are repeated; each counts once"
            warnings.append(
                Finding(Code.REPEATED, cause, self.source, self.lines_of(repeats[same]))
            )
        return replace(self.only(np.unique(firsts)), faults=faults, warnings=warnings)

    def largest_model(self) -> PoseSet:
        if self.sub_models is None:
            return self
        return replace(self.only(np.flatnonzero(self.sub_models == 0)), sub_models=None)

    def without_points(self) -> PoseSet:
        """A light copy, which also leaves behind what was computed from the numbers."""
        return replace(self, points=_ONLY_POSES)

    def camera(self, image: int) -> Camera | None:
        return None if self.cameras is None else self.cameras[image]

    def lines_of(self, rows: Collection[int] | Ints) -> tuple[int, ...]:
        return lines_at(self.lines, rows)

    def finding(self, code: Code, message: str, rows: Ints) -> list[Finding]:
        """One finding that cites these rows, or none if there are none."""
        rows = np.sort(rows)
        names = tuple(self.names[row] for row in rows)
        return [Finding(code, message, self.source, self.lines_of(rows), names)] if names else []
