"""The rows of a summary: query lists, scenes, the bins of attributes, `mean` and `all`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.matching.queries import Queries
from posebench_cli.matching.timeline import usual_step_s
from posebench_cli.names import numbered, sequence_ids
from posebench_cli.results.scores import DepthBand
from posebench_cli.scoring.load.attributes import Attribute
from posebench_cli.settings import Settings
from posebench_cli.stats.design import Design

_UNLIKE_RATES = 1.01


@dataclass(frozen=True, eq=False, kw_only=True)
class Groups:
    rows: dict[str, Ints]
    """Of the per-image table, in the order of display."""
    labels: list[str]
    """Each image's `group` column."""
    titles: Mapping[str, str]
    """A benchmark's printed names, for the groups that have one."""
    design: Design
    """Its parts are the scenes."""
    scenes: Sequence[str] = ()
    """The groups of which `mean` is the mean."""
    is_pooled: bool = False
    """Whether the benchmark's figures are those of `all`, even where there is a `mean`."""
    depth_bands: Sequence[DepthBand] = ()
    of_attributes: Sequence[str] = ()
    """The groups that `--by` adds."""
    timeline: "Groups | None" = None
    """The same groups over the reference's moments, where poses are matched by time."""
    query_rows: Ints | None = None
    """Of such a timeline: a nearby row of the per-image table for each moment."""
    _designs: dict[object, Design] = field(default_factory=dict, init=False)

    @property
    def headline(self) -> str:
        """What papers print."""
        return MEAN if MEAN in self.rows and not self.is_pooled else ALL

    def scored_rows(self, group: str, scores: Floats) -> Ints:
        """The group's rows that have all of the (k, queries) scores."""
        rows = self.rows[group]
        return rows[~np.isnan(scores[:, rows]).any(axis=0)]

    def pools_scenes(self, group: str) -> bool:
        return group == ALL and MEAN in self.rows

    def design_of(self, group: str, rows: Ints, pools_pairs: bool = False) -> Design:
        """`mean` and pooled pairs keep the scenes apart. Methods share a design, and its caches."""
        key = (group, hash(rows.tobytes()), pools_pairs)
        if key not in self._designs:
            design = self.design if len(rows) == len(self.labels) else self.design[rows]
            if pools_pairs:
                design = replace(design, pools_pairs=True)
            elif group != MEAN:
                design = replace(design, parts=np.zeros_like(rows))
            self._designs[key] = design
        return self._designs[key]


def of_scenes(scenes: Mapping[str, Queries], settings: Settings) -> Groups:
    """A run without `{scene}` has one scene with an empty name."""
    rows: dict[str, Ints] = {}
    labels = []
    numberings = []
    start = 0
    for index, (scene, queries) in enumerate(scenes.items()):
        count = len(queries.names)
        title = _scene_group(scene)
        prefix = f"{title}/" if scene else ""
        if scene:
            rows[title] = start + np.arange(count)
        if not scene or len(queries.groups) > 1:
            rows |= {prefix + label: start + members for label, members in queries.groups.items()}
            labels += [prefix + label for label in queries.labels]
        else:
            labels += [title] * count
        numberings.append(_numbering(queries, index, start))
        start += count
    if any(scenes):
        rows[MEAN] = np.arange(start)
    rows[ALL] = np.arange(start)
    filled = {label: members for label, members in rows.items() if len(members)}
    sequences, strata, parts, moments = np.concatenate(numberings, axis=1)
    design = Design(sequences=sequences, strata=strata, parts=parts, moments=moments)
    return Groups(
        rows=filled,
        labels=labels,
        titles=_titles(filled, settings),
        design=design,
        scenes=[title for title in map(_scene_group, scenes) if title in filled],
        is_pooled=settings.dataset.is_pooled,
    )


def _numbering(queries: Queries, scene_index: int, start: int) -> list[Ints]:
    """Each query's sequence, stratum, scene and moment.

    Counting from `start`, the scene's first row, keeps its numbers apart from other scenes'.
    """
    count = len(queries.names)
    sequences = sequence_ids(queries.names)
    has_several_sequences = sequences.any()
    moments = numbered(map(_moment, queries.names)) if has_several_sequences else np.arange(count)
    strata = _strata(queries.labels, sequences)
    return [start + sequences, start + strata, np.full(count, scene_index), start + moments]


def with_timeline(groups: Groups, scenes: Sequence[Queries]) -> Groups:
    """A scene that is not matched by time has a moment for each query."""
    nearby = []
    is_timed = []
    start = 0
    for queries in scenes:
        own = np.arange(len(queries.names)) if queries.timeline is None else queries.timeline
        nearby.append(start + own)
        is_timed.append(np.full(len(own), queries.timeline is not None))
        start += len(queries.names)
    query_rows = np.concatenate(nearby)
    timed = np.concatenate(is_timed)
    if not timed.any():
        return groups
    design = groups.design[query_rows]
    # Moments that share a pose follow each other. They are not the cameras of a rig.
    design = replace(design, moments=np.where(timed, start + np.arange(len(timed)), design.moments))
    rows: dict[str, Ints] = {
        label: np.flatnonzero(np.isin(query_rows, own)) for label, own in groups.rows.items()
    }
    rows[ALL] = _at_one_rate(scenes, [len(own) for own in nearby])
    timeline = replace(
        groups,
        rows=rows,
        labels=[groups.labels[row] for row in query_rows.tolist()],
        design=design,
        query_rows=query_rows,
    )
    return replace(groups, timeline=timeline)


def _at_one_rate(scenes: Sequence[Queries], moment_counts: Sequence[int]) -> Ints:
    """All the moments, thinned to the slowest reference's rate, so that seconds weigh alike."""
    steps_s = [_step_s(queries) for queries in scenes]
    slowest_s = max((step_s for step_s in steps_s if step_s), default=1.0)
    kept = []
    start = 0
    for step_s, count in zip(steps_s, moment_counts, strict=True):
        stride = slowest_s / step_s if step_s else 1
        if stride < _UNLIKE_RATES:
            stride = 1
        kept.append(start + np.arange(0, count - 0.5, stride).astype(int))
        start += count
    return np.concatenate(kept)


def _step_s(queries: Queries) -> float | None:
    """How long a moment lasts, where the scene has a timeline."""
    if queries.chosen_from is None or queries.chosen_from.times_s is None:
        return None
    return usual_step_s(queries.chosen_from.times_s)


def _scene_group(scene: str) -> str:
    return f"{scene} (scene)" if scene in (ALL, MEAN) else scene


def _with_bins(
    groups: Groups, labels: Sequence[str], bins: Ints, bins_of_moments: Ints | None = None
) -> Groups:
    """Add a group for each bin that is not empty, before the totals.

    `bins` has an index into `labels` for each image, or -1. Unless the timeline's moments have bins
    of their own, each takes that of a nearby image.
    """
    timeline = groups.timeline
    if timeline is None or bins_of_moments is None:
        bins_of_moments = bins if timeline is None else bins[timeline.query_rows]
    # A stretch of time in which no run has a pose is still a group, and it fails.
    filled = np.union1d(bins, bins_of_moments)

    def added(own: Groups, own_bins: Ints) -> Groups:
        rows = {labels[index]: np.flatnonzero(own_bins == index) for index in filled[filled >= 0]}
        totals = {label: own.rows[label] for label in (MEAN, ALL) if label in own.rows}
        others = {label: members for label, members in own.rows.items() if label not in totals}
        return replace(own, rows=others | rows | totals)

    if timeline is not None:
        groups = replace(groups, timeline=added(timeline, bins_of_moments))
    return added(groups, bins)


def _unused(labels: Sequence[str], groups: Groups, prefix: str) -> Sequence[str]:
    """The labels, all with the prefix if a group has one of them already."""
    while any(label in groups.rows for label in labels):
        labels = [prefix + label for label in labels]
    return labels


def with_attribute(groups: Groups, attribute: Attribute) -> Groups:
    labels = _unused(attribute.labels, groups, "by:")
    named = [*groups.of_attributes, *labels]
    timeline = groups.timeline and replace(groups.timeline, of_attributes=named)
    groups = replace(groups, of_attributes=named, timeline=timeline)
    return _with_bins(groups, labels, attribute.bins, attribute.bins_of_moments)


def with_depth_bands(groups: Groups, depths: Floats, focals_px: Floats) -> Groups:
    """Add the nearest, the middle and the farthest third of the images that have a depth."""
    known_count = np.count_nonzero(~np.isnan(depths))
    nearest_first = np.argsort(depths, kind="stable")[:known_count]
    labels = _unused(["near", "middle", "far"], groups, "depth:")
    bands = []
    bins = np.full(len(depths), -1)
    for index, third in enumerate(np.array_split(nearest_first, 3)):
        if len(third):
            own = depths[third]
            position_per_px = float(np.median(own / focals_px[third]))
            bands.append(DepthBand(labels[index], float(own[0]), float(own[-1]), position_per_px))
            bins[third] = index
    return replace(_with_bins(groups, labels, bins), depth_bands=bands)


def _titles(groups: Iterable[str], settings: Settings) -> dict[str, str]:
    """The printed name of each group. There are none if two groups would share one."""
    dataset = settings.dataset
    if not (dataset.scenes or dataset.lists):
        return {}
    titles = {}
    for group in groups:
        words = [word.title() for word in dataset.lists if group.lower().startswith(word)]
        titles[group] = dataset.scenes.get(group, words[0] if words else group)
    are_distinct = len(set(titles.values())) == len(titles)
    return titles if are_distinct else {}


def _moment(name: str) -> str:
    """The cameras of a rig give their images of one moment one name, in a folder each."""
    return name.replace("\\", "/").rpartition("/")[2]


def _strata(labels: list[str], sequences: Ints) -> Ints:
    """Query lists are strata, unless they divide a folder, whose images may be dependent."""
    strata = numbered(labels)
    divides_folder = (np.diff(strata) != 0) & (np.diff(sequences) == 0)
    return np.zeros_like(strata) if divides_folder.any() else strata
