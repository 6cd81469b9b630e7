"""The denominator: which of the reference's images are scored, and in which groups."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np

from posebench_cli.arrays import Bools, Ints
from posebench_cli.findings import Finding, InputError, counted
from posebench_cli.formats import query_list
from posebench_cli.formats.inputs import PathLike
from posebench_cli.matching.by_name import Matcher
from posebench_cli.records.lists import QueryList
from posebench_cli.records.names import natural_key
from posebench_cli.records.pose_set import PoseSet

QueriesLike: TypeAlias = (
    PathLike | Sequence[PathLike] | Mapping[str, PathLike | Iterable[str]] | None
)
"""Query list files, or a mapping from a group's label to a file or to image names."""

ALL, MEAN = "all", "mean"


@dataclass(frozen=True, eq=False)
class Queries:
    """In the natural order of their names."""

    images: Ints
    """Indices into the reference."""
    names: list[str]
    groups: Mapping[str, Ints]
    """Positions among the queries. Groups may overlap; without lists there are none."""
    origin: str
    warnings: Sequence[Finding] = ()
    faults: Sequence[Finding] = ()

    def only(self, kept: Bools) -> "Queries":
        position = np.cumsum(kept) - 1
        groups = {label: position[rows[kept[rows]]] for label, rows in self.groups.items()}
        names = [name for name, keep in zip(self.names, kept, strict=True) if keep]
        return replace(self, images=self.images[kept], names=names, groups=groups)

    @cached_property
    def labels(self) -> list[str]:
        """Each query's group; `a+b` where it is in both."""
        labels = [""] * len(self.names)
        for label, rows in self.groups.items():
            for row in rows.tolist():
                labels[row] = f"{labels[row]}+{label}" if labels[row] else label
        return [label or ALL for label in labels]


def labelled_lists(queries: QueriesLike) -> dict[str, PathLike | Iterable[str]]:
    if queries is None or isinstance(queries, Mapping):
        return dict(queries or {})
    paths = [queries] if isinstance(queries, str | os.PathLike) else queries
    return dict(by_label([("", path) for path in paths]))


def by_label(entries: Sequence[tuple[str, PathLike]]) -> dict[str, PathLike]:
    """Paths without a label take their stem, or their whole path where stems collide."""
    stems = [label or _stem(Path(path)) for label, path in entries]
    uses = Counter(stems)
    labels = [
        stem if label or uses[stem] == 1 else str(path)
        for stem, (label, path) in zip(stems, entries, strict=True)
    ]
    for label, count in Counter(labels).items():
        if count > 1:
            raise InputError(f"two files have the label {label!r}. Name each, as in LABEL=FILE")
    return {label: path for label, (_, path) in zip(labels, entries, strict=True)}


def _stem(path: Path) -> str:
    stems = (part.replace("{scene}", "").strip("_-. ") for part in (path.stem, path.parent.name))
    return "stdin" if str(path) == "-" else next(filter(None, stems), str(path))


def read_lists(queries: QueriesLike) -> list[QueryList]:
    return [
        query_list.read(Path(entry), label)
        if isinstance(entry, str | os.PathLike)
        else QueryList(label, f"the queries {label!r}", list(dict.fromkeys(entry)))
        for label, entry in labelled_lists(queries).items()
    ]


def select(reference: PoseSet, lists: Sequence[QueryList]) -> Queries:
    """The given lists, else those in the reference's `queries` folder, else every image."""
    lists = lists or reference.query_lists
    warnings, faults, members = list[Finding](), list[Finding](), {}
    matcher = Matcher(reference.names)
    for listed in lists:
        found = matcher.match(listed)
        members[listed.label] = found.images[found.images >= 0]
        warnings += found.warnings
        faults += found.faults or _unknown_images(listed, found.images)
    chosen = np.concatenate(list(members.values())) if lists else np.arange(len(reference.names))
    order = sorted(set(chosen.tolist()), key=lambda image: natural_key(reference.names[image]))
    images = np.array(order, dtype=int)
    position = np.zeros(len(reference.names), dtype=int)
    position[images] = np.arange(len(images))
    groups = {
        f"{label} (list)" if label in (ALL, MEAN) else label: np.sort(position[listed_images])
        for label, listed_images in members.items()
        if label != ALL or len(listed_images) < len(images)
    }
    if len(unposed := images[~reference.cam_from_world.valid[images]]):
        cause = (
            f"no valid reference pose for {counted(len(unposed), 'image')}. Remove or unlist them"
        )
        examples = tuple(reference.names[image] for image in unposed.tolist())
        faults.append(Finding("reference_invalid", cause, reference.source, examples=examples))
    sources = [listed.source for listed in lists]
    origin = ", ".join(sources) if len(sources) < 4 else counted(len(sources), "list")
    names = [reference.names[image] for image in order]
    return Queries(images, names, groups, origin or "every reference image", warnings, faults)


def _unknown_images(listed: QueryList, images: Ints) -> list[Finding]:
    if not listed.names:
        return [Finding("unknown_query", "lists no images", listed.source)]
    unknown = np.flatnonzero(images < 0)
    if not len(unknown):
        return []
    cause = f"the reference lacks {counted(len(unknown), 'listed image')}. Remove or rename them"
    examples = tuple(listed.names[row] for row in unknown.tolist())
    return [Finding("unknown_query", cause, listed.source, listed.lines_of(unknown), examples)]
