"""The denominator: which of the reference's images are scored, and in which groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from posebench_cli.arrays import Ints
from posebench_cli.findings import Code, Finding, counted
from posebench_cli.geometry.cameras import Camera
from posebench_cli.matching.by_name import Matcher
from posebench_cli.records.lists import QueryList
from posebench_cli.records.names import natural_order
from posebench_cli.records.pose_set import PoseSet

ALL, MEAN = "all", "mean"


@dataclass(frozen=True, eq=False, kw_only=True)
class Queries:
    """In the order of their times, or else in the natural order of their names."""

    images: Ints
    """Indices into the reference."""
    names: list[str]
    groups: Mapping[str, Ints]
    """Positions among the queries. Groups may overlap; without lists there are none."""
    origin: str
    cameras: Mapping[int, Camera] = field(default_factory=dict)
    """By index into the reference, where a list gives intrinsics."""
    warnings: Sequence[Finding] = ()
    faults: Sequence[Finding] = ()

    def __getitem__(self, positions: Ints) -> "Queries":
        groups = {
            label: np.flatnonzero(np.isin(positions, rows)) for label, rows in self.groups.items()
        }
        names = [self.names[position] for position in positions.tolist()]
        return replace(self, images=self.images[positions], names=names, groups=groups)

    @cached_property
    def labels(self) -> list[str]:
        """Each query's group; `a+b` where it is in both."""
        labels = [""] * len(self.names)
        for label, rows in self.groups.items():
            for row in rows.tolist():
                labels[row] = f"{labels[row]}+{label}" if labels[row] else label
        return [label or ALL for label in labels]


def select(reference: PoseSet, lists: Sequence[QueryList]) -> Queries:
    """The listed images or, without lists, every image."""
    warnings, faults = list[Finding](), list[Finding]()
    members, cameras = dict[str, Ints](), dict[int, Camera]()
    matcher = Matcher(reference.names if lists else ())
    for listed in lists:
        found = matcher.match(listed)
        members[listed.label] = np.unique(found.images[found.images >= 0])
        warnings += found.warnings
        faults += found.faults or _unknown_images(listed, found.images)
        image_of_name = zip(listed.names, found.images.tolist(), strict=True)
        cameras |= {i: listed.cameras[name] for name, i in image_of_name if name in listed.cameras}
    everything = np.arange(len(reference.names))
    images = in_order(
        reference, np.unique(np.concatenate([*members.values()])) if lists else everything
    )
    position = np.zeros_like(everything)
    position[images] = np.arange(len(images))
    groups = {
        f"{label} (list)" if label in (ALL, MEAN) else label: np.sort(position[listed_images])
        for label, listed_images in members.items()
        if label != ALL or len(listed_images) < len(images)
    }
    sources = [listed.source for listed in lists]
    origin = ", ".join(sources) if len(sources) < 4 else counted(len(sources), "list")
    return Queries(
        images=images,
        names=[reference.names[image] for image in images.tolist()],
        groups=groups,
        origin=origin or "every reference image",
        cameras=cameras,
        warnings=warnings,
        faults=faults,
    )


def in_order(poses: PoseSet, rows: Ints) -> Ints:
    """By time, or else by name with `9.png` before `10.png`."""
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
