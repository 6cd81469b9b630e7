"""The rows of a summary: query lists, scenes, the bins of attributes, `mean` and `all`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from posebench_cli import digest
from posebench_cli.analysis import bins
from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.errors.layout import Layout
from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.results.scores import DepthBand
from posebench_cli.settings import Settings
from posebench_cli.stats.draws import Draws

_UNLIKE_RATES = 1.01


@dataclass(frozen=True, eq=False, kw_only=True)
class Groups:
    """Places are numbered through all the scenes of an analysis, even those that a method lacks."""

    layouts: Sequence[Layout]
    starts: Ints
    """Each layout's first place."""
    size: int
    places: Mapping[str, Ints]
    """Of each group, in the order of display."""
    are_independent: bool
    of_attributes: Sequence[str] = ()
    """The groups that `--by` adds."""
    attribute_digests: Sequence[str] = ()
    depth_bands: Sequence[DepthBand] = ()
    _draws: dict[bytes, Draws] = field(default_factory=dict, init=False)

    @cached_property
    def scenes(self) -> list[str]:
        """The groups of which `mean` is the mean."""
        return [each.group for each in self.layouts if each.name and each.group in self.places]

    @cached_property
    def scene_of_place(self) -> Ints:
        """An id for each place's scene, on which all methods agree."""
        return self.of_places(np.zeros(len(each), int) for each in self.layouts)

    @cached_property
    def moments(self) -> Ints | None:
        """The place of each moment, if poses are matched by time. Other scenes have one a place."""
        if all(layout.moments is None for layout in self.layouts):
            return None
        return np.concatenate(list(map(np.add, self.starts, map(moments_of, self.layouts))))

    @cached_property
    def moments_at_one_rate(self) -> Ints:
        """Indices of the moments, thinned to the slowest rate, so that seconds weigh alike."""
        slowest_s = max(filter(None, (layout.moment_s for layout in self.layouts)), default=1.0)
        kept = []
        start = 0
        for layout in self.layouts:
            count = len(moments_of(layout))
            stride = slowest_s / layout.moment_s if layout.moment_s else 1
            if stride < _UNLIKE_RATES:
                stride = 1
            kept.append(start + np.arange(0, count - 0.5, stride).astype(int))
            start += count
        return np.concatenate(kept)

    def holds(self, group: str, places: Ints) -> Bools:
        is_member = np.zeros(self.size, bool)
        is_member[self.places[group]] = True
        return is_member[places]

    def of_places(self, ids: Iterable[Ints]) -> Ints:
        """From ids within each layout to ids that differ between scenes."""
        found = np.zeros(self.size, int)
        for start, own in zip(self.starts, ids, strict=True):
            found[start : start + len(own)] = start + own
        return found

    def draws(self, places: Ints) -> Draws:
        """Of these distinct places. Methods share them, and what they have computed."""
        key = places.tobytes()
        if key not in self._draws:
            sequences, shots, series = (ids[places] for ids in self._ids)
            self._draws[key] = Draws(
                ids=places,
                shots=shots,
                sequences=sequences,
                series=series,
                scenes=self.scene_of_place[places],
                are_independent=self.are_independent,
            )
        return self._draws[key]

    @cached_property
    def _ids(self) -> list[Ints]:
        kinds = zip(*((x.sequences, x.shots, x.series) for x in self.layouts), strict=True)
        return list(map(self.of_places, kinds))


def moments_of(layout: Layout) -> Ints:
    return np.arange(len(layout)) if layout.moments is None else layout.moments


def of_layouts(
    layouts: Sequence[Layout],
    sizes: Mapping[str, int],
    edges: Mapping[str, Sequence[float]],
    settings: Settings,
) -> Groups:
    """`sizes` has all the scenes. Whoever lacks one has no group that spans several."""
    start_of = dict(zip(sizes, np.cumsum([0, *sizes.values()]).tolist(), strict=False))
    starts = np.array([start_of[layout.name] for layout in layouts], int)
    places: dict[str, Ints] = {}
    of_scenes = []
    for layout, start in zip(layouts, starts, strict=True):
        of_scenes.append(start + np.arange(len(layout)))
        if layout.name:
            places[layout.group] = of_scenes[-1]
        places |= {group: start + own for group, own in layout.list_groups.items()}
    if len(layouts) == len(sizes):
        totals = (MEAN, ALL) if any(sizes) else (ALL,)
        places |= dict.fromkeys(totals, np.concatenate(of_scenes))
    groups = Groups(
        layouts=layouts,
        starts=starts,
        size=sum(sizes.values()),
        places={group: own for group, own in places.items() if len(own)},
        are_independent=settings.independent,
    )
    if ALL in groups.places:
        for title, own_edges in edges.items():
            groups = _with_attribute(groups, title, own_edges)
    return groups


def with_depth_bands(groups: Groups, places: Ints, depths: Floats, focals_px: Floats) -> Groups:
    """Add the nearest, the middle and the farthest third of the images at these rising places."""
    known_count = np.count_nonzero(~np.isnan(depths))
    nearest_first = np.argsort(depths, kind="stable")[:known_count]
    labels = _unused(["near", "middle", "far"], groups, "depth:")
    bands = []
    thirds = np.full(len(depths), -1)
    for index, third in enumerate(np.array_split(nearest_first, 3)):
        if len(third):
            own = depths[third]
            position_per_px = float(np.median(own / focals_px[third]))
            bands.append(DepthBand(labels[index], float(own[0]), float(own[-1]), position_per_px))
            thirds[third] = index
    # Between a trajectory's poses, a stamp has the depth of the next one.
    nearby = np.searchsorted(places, groups.places[ALL]).clip(max=len(places) - 1)
    return replace(_with_bins(groups, labels, thirds[nearby]), depth_bands=bands)


def titles(groups: Iterable[str], settings: Settings) -> dict[str, str]:
    """The printed name of each group. They are the groups' own if two would share one."""
    dataset = settings.dataset
    found = {}
    for group in groups:
        words = [word.title() for word in dataset.lists if group.lower().startswith(word)]
        found[group] = dataset.scenes.get(group, words[0] if words else group)
    are_distinct = len(set(found.values())) == len(found)
    return found if are_distinct else {group: group for group in found}


def _with_attribute(groups: Groups, title: str, edges: Sequence[float]) -> Groups:
    values = np.concatenate([layout.attributes[title] for layout in groups.layouts])
    labels, bin_of_place = bins.of_values(title, values, edges)
    free = _unused(labels, groups, "by:")
    return replace(
        _with_bins(groups, free, bin_of_place),
        of_attributes=[*groups.of_attributes, *free],
        attribute_digests=[*groups.attribute_digests, digest.of(*labels, bin_of_place * 1.0)],
    )


def _with_bins(groups: Groups, labels: Sequence[str], bin_of_place: Ints) -> Groups:
    """Add a group for each bin that is not empty, before the totals. -1 is no bin."""
    every = groups.places[ALL]
    filled = np.unique(bin_of_place[bin_of_place >= 0])
    added = {labels[index]: every[bin_of_place == index] for index in filled}
    totals = {group: own for group, own in groups.places.items() if group in (MEAN, ALL)}
    others = {group: own for group, own in groups.places.items() if group not in totals}
    return replace(groups, places=others | added | totals)


def _unused(labels: Sequence[str], groups: Groups, prefix: str) -> Sequence[str]:
    """The labels, all with the prefix if a group has one of them already."""
    while any(label in groups.places for label in labels):
        labels = [prefix + label for label in labels]
    return labels
