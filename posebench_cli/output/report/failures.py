"""Where the methods fail: each scene's maps and sequences, as many as a page can hold."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from posebench_cli.analysis import solved
from posebench_cli.findings import counted
from posebench_cli.output.report import maps, sequence_bars, sequences
from posebench_cli.output.report.image_table import Selection
from posebench_cli.output.report.sequences import ImageSequence
from posebench_cli.output.text import printable
from posebench_cli.results.scores import Scores
from posebench_cli.results.single_images import Scene, SingleImages

MAX_SCENES = 40
MAX_STRIPS = 500
_Item = TypeVar("_Item")


class Place(NamedTuple):
    scene: Scene
    is_hardest: bool
    maps: maps.Maps
    sequences: list[tuple[ImageSequence, list[sequence_bars.Strip]]]


class Places(NamedTuple):
    axes: list[sequence_bars.Axis]
    each: list[Place]
    sequences: list[ImageSequence]
    left_out: list[str]
    """As in `3 scenes`."""

    @property
    def selections(self) -> list[Selection]:
        every = (strip for place in self.each for _, own in place.sequences for strip in own)
        return [stretch.selection for strip in every for stretch in strip.stretches]


def draw(result: Scores, images: SingleImages) -> Places:
    methods = images.drawn
    fails = np.sum([solved.fails(method.scores) for method in methods], axis=0)
    all_scenes = list(images.scenes)
    scenes = _greatest(all_scenes, MAX_SCENES, lambda scene: fails[scene.rows].mean())
    hardest = max(scenes, key=lambda scene: fails[scene.rows].mean())
    all_sequences = [each for scene in scenes for each in sequences.of_scene(scene)]
    shown = _greatest(all_sequences, MAX_STRIPS // len(methods), lambda s: fails[s.rows].sum())
    places = []
    for scene in scenes:
        own = [sequence for sequence in all_sequences if sequence.scene is scene]
        drawn = [
            (
                sequence,
                [sequence_bars.draw(sequence, method) for method in methods],
            )
            for sequence in own
            if sequence in shown
        ]
        from_above = maps.draw(result, own, methods)
        places.append(Place(scene, scene is hardest, from_above, drawn))
    rest = {"scene": len(all_scenes) - len(scenes), "sequence": len(all_sequences) - len(shown)}
    left_out = [counted(count, noun) for noun, count in rest.items() if count]
    return Places(sequence_bars.axes(result, methods), places, all_sequences, left_out)


def data(places: Places) -> dict[str, Any]:
    """What `pointing.js` needs to find an image on its map and to name its moment."""
    return {
        "cells": {
            place.scene.rows.start: place.maps.cells.ravel().tolist() for place in places.each
        },
        "sequences": [
            {
                "first": sequence.rows.start,
                "title": printable(f"{sequence.scene.title} {sequence.title}".strip()),
                "noun": sequence.clock.noun,
                "counts": " ".join(sequence.spelled_counts),
            }
            for sequence in places.sequences
        ],
    }


def _greatest(items: list[_Item], most: int, size: Callable[[_Item], float]) -> list[_Item]:
    """In the order that they had."""
    kept = np.argsort([-size(item) for item in items], kind="stable")[:most]
    return [items[index] for index in sorted(kept)]
