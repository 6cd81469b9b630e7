"""A scene's sequences, and the numbers by which a reader knows their frames."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from posebench_cli.arrays import Bools, Floats
from posebench_cli.names import folder, sequence_ids, without_extension
from posebench_cli.output.report import round_numbers
from posebench_cli.results.single_images import Scene

_LEAST_MEAN_LENGTH = 3
_LETTER_PERCENT = 2.4
"""How much of a phone's axis a letter takes."""
_LAST_NUMBER = re.compile(r"(?<![0-9])([0-9]{1,15})[^0-9/]*\Z")


class Clock(NamedTuple):
    noun: Literal["second", "frame", "image"]
    counts: Floats


@dataclass(frozen=True, eq=False)
class ImageSequence:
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
    def clock(self) -> Clock:
        """The frames are counted by their times, by their numbers, or else by their places."""
        if self.scene.is_trajectory and self.scene.elapsed_s is not None:
            return Clock("second", self.scene.elapsed_s[self.queries])
        names = self.scene.names[self.queries]
        found = (_LAST_NUMBER.search(without_extension(name)) for name in names)
        numbers = np.array([int(number[1]) for number in found if number], float)
        if len(numbers) == len(names) and (np.diff(numbers) > 0).all():
            return Clock("frame", numbers)
        return Clock("image", np.arange(1.0, len(names) + 1))

    def milestones(self, least: float) -> list[int]:
        """The first place, and at least about so many others, at round counts."""
        counts = self.clock.counts
        extent = counts[-1] - counts[0]
        if not extent > 0:
            return [0]
        step = max(round_numbers.round_down(extent / least), 1)
        round_counts = step * np.arange(np.ceil(counts[0] / step + 0.5), counts[-1] / step)
        return np.unique([0, *np.searchsorted(counts, round_counts)]).tolist()

    def ticks(self) -> list[tuple[float, str]]:
        """A few frames whose labels have room: the percent along the sequence, and the label."""
        opening = self.span(0, 0)
        found = [(0.0, opening)]
        free_from = _LETTER_PERCENT * (len(opening) + 1)
        for place in self.milestones(2.5):
            percent = round(100 * (place + 0.5) / len(self.clock.counts), 2)
            label = self.signpost(place)
            end = percent + _LETTER_PERCENT * (len(label) + 1)
            if free_from <= percent and end <= 100:
                found.append((percent, label))
                free_from = end
        return found

    def span(self, first: int, last: int) -> str:
        """As in `frames 120 to 185`, from places in the sequence."""
        if first == last:
            return f"{self.clock.noun} {self.spell(first)}"
        return f"{self.clock.noun}s {self.spell(first)} to {self.spell(last)}"

    def spell(self, place: int) -> str:
        return f"{self.clock.counts[place]:.{self._decimals}f}"

    @property
    def spelled_counts(self) -> list[str]:
        return [self.spell(place) for place in range(len(self.clock.counts))]

    def signpost(self, place: int) -> str:
        """A milestone's label, as in `200` or `40 s`."""
        noun, counts = self.clock
        return f"{counts[place]:.0f} s" if noun == "second" else self.spell(place)

    @cached_property
    def _decimals(self) -> int:
        """As many as tell most neighbours apart."""
        noun, counts = self.clock
        if noun != "second":
            return 0
        step_s = np.median(np.diff(counts)) if len(counts) > 1 else 1
        return int(np.clip(np.ceil(-np.log10(max(1.01 * step_s, 1e-3))), 1, 3))


def of_scene(scene: Scene) -> list[ImageSequence]:
    """A folder each. Where folders hold hardly more than an image, the scene is one sequence."""
    names = scene.names
    edges = [0, *(np.flatnonzero(np.diff(sequence_ids(names))) + 1).tolist(), len(names)]
    if len(edges) > 2 and len(names) < _LEAST_MEAN_LENGTH * (len(edges) - 1):
        return [ImageSequence(scene, "All folders", slice(0, len(names)))]
    return [ImageSequence(scene, folder(names[a]), slice(a, b)) for a, b in pairwise(edges)]


def stretches(fails: Bools, longest_gap: int) -> list[tuple[int, int]]:
    """The first and the last place of each run of failures, which goes on over short gaps."""
    places = np.flatnonzero(fails)
    if not len(places):
        return []
    breaks = np.flatnonzero(np.diff(places) > longest_gap + 1)
    firsts = places[np.r_[0, breaks + 1]]
    lasts = places[np.r_[breaks, -1]]
    return list(zip(firsts.tolist(), lasts.tolist(), strict=True))
