"""A scene's sequences, and the numbers by which a reader knows their frames."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from posebench_cli.arrays import Bools, Floats
from posebench_cli.output.report import rulers
from posebench_cli.records.names import folder, without_extension
from posebench_cli.results.drawings import Scene

_LEAST_MEAN_LENGTH = 3
_LABEL_PERCENT = 11
_LAST_NUMBER = re.compile(r"(?<![0-9])([0-9]{1,15})[^0-9/]*\Z")


@dataclass(frozen=True, eq=False)
class Sequence:
    scene: Scene
    title: str
    queries: slice
    """Among the scene's."""

    @property
    def rows(self) -> slice:
        """Of the per-image table."""
        first = self.scene.rows.start
        return slice(first + self.queries.start, first + self.queries.stop)

    @cached_property
    def clock(self) -> tuple[str, Floats]:
        """What counts the frames, and each one's count: its time, its number, or else its place."""
        if self.scene.is_trajectory and self.scene.elapsed_s is not None:
            return "second", self.scene.elapsed_s[self.queries]
        names = self.scene.names[self.queries]
        found = (_LAST_NUMBER.search(without_extension(name)) for name in names)
        numbers = np.array([int(number[1]) for number in found if number], float)
        if len(numbers) == len(names) and (np.diff(numbers) > 0).all():
            return "frame", numbers
        return "image", np.arange(1.0, len(names) + 1)

    def milestones(self, least: float) -> list[int]:
        """The first place, and at least about so many others, at round counts."""
        counts = self.clock[1]
        extent = counts[-1] - counts[0]
        if not extent > 0:
            return [0]
        step = max(rulers.round_down(extent / least), 1)
        round_counts = step * np.arange(np.ceil(counts[0] / step + 0.5), counts[-1] / step)
        return np.unique([0, *np.searchsorted(counts, round_counts)]).tolist()

    def ticks(self) -> list[tuple[float, str]]:
        """A few frames whose labels have room: the percent along the sequence, and the label."""
        found = [(0.0, self.span(0, 0))]
        free_from = 2.0 * _LABEL_PERCENT
        for place in self.milestones(2.5):
            percent = round(100 * (place + 0.5) / len(self.clock[1]), 2)
            if place and free_from <= percent <= 100 - _LABEL_PERCENT:
                found.append((percent, self.spell(place)))
                free_from = percent + _LABEL_PERCENT
        return found

    def span(self, first: int, last: int) -> str:
        """As in `frames 120 to 185`, from places in the sequence."""
        if first == last:
            return f"{self.clock[0]} {self.spell(first)}"
        return f"{self.clock[0]}s {self.spell(first)} to {self.spell(last)}"

    def spell(self, place: int) -> str:
        noun, counts = self.clock
        return f"{counts[place]:.{1 if noun == 'second' else 0}f}"


def of_scene(scene: Scene) -> list[Sequence]:
    """A folder each. Where folders hold hardly more than an image, the scene is one sequence."""
    names = scene.names
    edges = [0, *(np.flatnonzero(np.diff(scene.sequences)) + 1).tolist(), len(names)]
    if len(edges) > 2 and len(names) < _LEAST_MEAN_LENGTH * (len(edges) - 1):
        return [Sequence(scene, "All folders", slice(0, len(names)))]
    return [Sequence(scene, folder(names[a]), slice(a, b)) for a, b in pairwise(edges)]


def stretches(fails: Bools, longest_gap: int) -> list[tuple[int, int]]:
    """The first and the last place of each run of failures, which goes on over short gaps."""
    places = np.flatnonzero(fails)
    if not len(places):
        return []
    breaks = np.flatnonzero(np.diff(places) > longest_gap + 1)
    firsts = places[np.r_[0, breaks + 1]]
    lasts = places[np.r_[breaks, -1]]
    return list(zip(firsts.tolist(), lasts.tolist(), strict=True))
