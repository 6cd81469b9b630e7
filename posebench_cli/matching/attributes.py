"""Which row of a table of attributes is about which image."""

from collections.abc import Mapping, Sequence

import numpy as np

from posebench_cli.arrays import Ints
from posebench_cli.findings import Code, Finding, InputError, raise_first, shorten
from posebench_cli.matching import by_time, clocks, covered_time
from posebench_cli.matching.by_name import Match, Matcher
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.records.lists import AttributeTable, QueryList
from posebench_cli.settings import Settings


def rows_by_scene(
    table: AttributeTable, scenes: Sequence[str], settings: Settings
) -> Mapping[str, Sequence[int]]:
    """The rows that may be about each scene, by the scene column or else by the names' folders."""
    everything = range(len(table.names))
    if not any(scenes):
        return dict.fromkeys(scenes, everything)
    titles = {settings.dataset.scenes.get(scene, scene).casefold(): scene for scene in scenes}
    meant = titles | {scene.casefold(): scene for scene in scenes} | {x: x for x in scenes}
    own: dict[str, list[int]] = {scene: [] for scene in scenes}
    others = []
    for row in everything:
        if table.scenes is None:
            words = table.names[row].replace("\\", "/").split("/")[:-1]
        else:
            words = [table.scenes[row].replace("/", "_")]
        found = (meant.get(word) or meant.get(word.casefold()) for word in words)
        if scene := next(filter(None, found), None):
            own[scene].append(row)
        elif table.scenes is None:
            others.append(row)
    return {scene: rows or others for scene, rows in own.items()}


def match(
    table: AttributeTable, rows: Sequence[int], scene: MatchedScene, settings: Settings
) -> tuple[Ints, Sequence[Finding]]:
    """For each of the reference's images, one of these rows or -1; and the warnings."""
    row_of_image = np.full(len(scene.reference.names), -1)
    row_of_name: dict[str, int] = {}
    for row in rows:
        _require_agreement(table, row_of_name.setdefault(table.names[row], row), row)
    if not row_of_name:
        return row_of_image, []
    lines = [table.lines[row] for row in row_of_name.values()]
    listed = QueryList(table.title, table.source, list(row_of_name), lines)
    queries = scene.queries.chosen_from or scene.queries
    found = _by_stamp(listed, scene, settings)
    found = found or Matcher(scene.reference.names, queries.images).match(listed)
    # The table may be about another scene.
    raise_first([fault for fault in found.faults if fault.code != Code.NO_MATCH])
    for row, image in zip(row_of_name.values(), found.images.tolist(), strict=True):
        if image >= 0:
            if row_of_image[image] >= 0:
                _require_agreement(table, row_of_image[image], row)
            row_of_image[image] = row
    if scene.queries.chosen_from and queries.times_s is not None:
        # As with a pose, a row answers for the stamps around it: the reference may be much faster.
        own = row_of_image[queries.images]
        stamps = np.flatnonzero(own >= 0)
        answers = covered_time.nearest_poses(queries.times_s, stamps)
        truth = scene.reference.cam_from_world[queries.images]
        answers[covered_time.dropped_frames(queries.times_s, truth, stamps)] = -1
        answered = answers >= 0
        row_of_image[queries.images[answered]] = own[stamps[answers[answered]]]
    return row_of_image, found.warnings


def _by_stamp(listed: QueryList, scene: MatchedScene, settings: Settings) -> Match | None:
    """None unless the names are times. Of the rows near one stamp, only the nearest count."""
    clock = clocks.of_list(scene.reference, listed, settings)
    if clock is None:
        return None
    own_s = clock.own_s
    rows, images = by_time.nearest(own_s, clock.reference_s, settings.max_time_diff)
    _, nearest_rows = by_time.nearest(clock.reference_s[images], own_s, np.inf)
    is_nearest = own_s[rows] == own_s[nearest_rows]
    found = np.full(len(listed.names), -1)
    found[rows[is_nearest]] = images[is_nearest]
    return Match(found)


def _require_agreement(table: AttributeTable, first: int, second: int) -> None:
    a = table.cells[first]
    b = table.cells[second]
    if a.casefold() != b.casefold():
        cause = (
            f"{table.names[second]!r} has two values, {shorten(a)!r} and {shorten(b)!r}. "
            "Keep one row for each image"
        )
        lines = (table.lines[first], table.lines[second])
        raise InputError(str(Finding(Code.DUPLICATE, cause, table.source, lines)))
