"""The denominator: which of the reference's images are scored, and in which groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.findings import Code, Finding, counted
from posebench_cli.geometry.cameras import Camera
from posebench_cli.geometry.poses import Poses
from posebench_cli.matching import by_time, clocks
from posebench_cli.matching.by_name import Match, Matcher
from posebench_cli.names import natural_order
from posebench_cli.records.lists import QueryList
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import Settings


@dataclass(frozen=True, eq=False, kw_only=True)
class Queries:
    """In the order of their times, or else in the natural order of their names."""

    images: Ints
    """Indices into the reference."""
    names: list[str]
    groups: Mapping[str, Ints]
    """Positions among the queries. Groups may overlap; without lists there are none."""
    origin: str
    is_listed: bool = False
    times_s: Floats | None = None
    """One a query, where the reference has times or is matched by them."""
    chosen_from: "Queries | None" = None
    """Where the queries are the poses matched by time: all the reference's poses."""
    interpolated: Poses | None = None
    """Under `--interpolate`, the reference's `cam_from_world` at each query's time. `images` are
    then only the nearest."""
    cameras: Mapping[int, Camera] = field(default_factory=dict)
    """By index into the reference, where a list gives intrinsics."""
    warnings: Sequence[Finding] = ()
    faults: Sequence[Finding] = ()

    def __getitem__(self, positions: Ints) -> "Queries":
        groups = {
            label: np.flatnonzero(np.isin(positions, rows)) for label, rows in self.groups.items()
        }
        names = [self.names[position] for position in positions.tolist()]
        return replace(
            self,
            images=self.images[positions],
            names=names,
            groups=groups,
            times_s=None if self.times_s is None else self.times_s[positions],
            interpolated=None if self.interpolated is None else self.interpolated[positions],
            chosen_from=None,
        )

    @cached_property
    def labels(self) -> list[str]:
        """Each query's group; `a+b` where it is in both."""
        labels = [""] * len(self.names)
        for label, rows in self.groups.items():
            for row in rows.tolist():
                labels[row] = f"{labels[row]}+{label}" if labels[row] else label
        return [label or ALL for label in labels]


def select(reference: PoseSet, lists: Sequence[QueryList], settings: Settings) -> Queries:
    """The listed images or, without lists, every image."""
    warnings: list[Finding] = []
    faults: list[Finding] = []
    members: dict[str, Ints] = {}
    cameras: dict[int, Camera] = {}
    matcher = Matcher(reference.names if lists else ())
    for listed in lists:
        found = _by_stamp(reference, listed, settings) or matcher.match(listed)
        members[listed.label] = np.unique(found.images[found.images >= 0])
        warnings += found.warnings
        faults += found.faults or _unknown_images(listed, found.images)
        for name, image in zip(listed.names, found.images.tolist(), strict=True):
            if name in listed.cameras:
                cameras[image] = listed.cameras[name]
    everything = np.arange(len(reference.names))
    chosen = np.unique(np.concatenate([*members.values()])) if lists else everything
    images = in_order(reference, chosen)
    position = np.zeros_like(everything)
    position[images] = np.arange(len(images))
    groups = {}
    for label, listed_images in members.items():
        if label == ALL and len(listed_images) == len(images):
            continue  # The summary has this row anyway.
        title = f"{label} (list)" if label in (ALL, MEAN) else label
        groups[title] = np.sort(position[listed_images])
    sources = [listed.source for listed in lists]
    origin = ", ".join(sources) if len(sources) < 4 else counted(len(sources), "list")
    return Queries(
        images=images,
        names=[reference.names[image] for image in images.tolist()],
        groups=groups,
        origin=origin or "every reference image",
        is_listed=bool(lists),
        cameras=cameras,
        warnings=warnings,
        faults=faults,
    )


def _by_stamp(reference: PoseSet, listed: QueryList, settings: Settings) -> Match | None:
    """A list of times need not spell them as the reference does, nor hit its stamps exactly."""
    clock = clocks.of_list(reference, listed, settings)
    if clock is None:
        return None
    rows, images = by_time.nearest(clock.own_s, clock.reference_s, settings.max_time_diff)
    found = np.full(len(listed.names), -1)
    found[rows] = images
    return Match(found)


def in_order(poses: PoseSet, rows: Ints) -> Ints:
    """The rows sorted by time, or else by name with `9.png` before `10.png`."""
    if poses.times_s is not None:
        return rows[np.argsort(poses.times_s[rows], kind="stable")]
    return rows[natural_order([poses.names[row] for row in rows.tolist()])]


def _unknown_images(listed: QueryList, images: Ints) -> list[Finding]:
    if not listed.names:
        return [Finding(Code.UNKNOWN_QUERY, "lists no images", listed.source)]
    unknown = np.flatnonzero(images < 0)
    if not len(unknown):
        return []
    cause = f"the reference lacks {counted(len(unknown), 'listed image')}. Remove or rename them"
    examples = tuple(listed.names[row] for row in unknown.tolist())
    return [Finding(Code.UNKNOWN_QUERY, cause, listed.source, listed.lines_of(unknown), examples)]
