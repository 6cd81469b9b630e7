"""The leader or the baseline against each other method, image by image."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from posebench_cli.api.comparison import Comparison
from posebench_cli.output.report import galleries
from posebench_cli.output.report.listing import Selection
from posebench_cli.output.report.outcomes import Outcome


class Side(NamedTuple):
    """The images that only this one of two methods solves."""

    method: str
    selection: Selection
    gallery: galleries.Gallery | None


class Duel(NamedTuple):
    pivot: Side
    rival: Side


def of_methods(result: Comparison, drawn: Sequence[Outcome], photos: Path | None) -> list[Duel]:
    methods, alone = {outcome.label: outcome for outcome in drawn}, {}
    for pair in result.disagreements:
        alone[pair.a, pair.b], alone[pair.b, pair.a] = pair.only_a, pair.only_b

    def side(solver: str, other: str) -> Side:
        rows, gallery = np.array(alone[solver, other], int), None
        if len(rows) and solver in methods and other in methods:
            gallery = galleries.side_by_side(methods[solver], methods[other], rows, photos)
        name = f"{solver} solves, {other} fails"
        return Side(solver, Selection(name, [solver, other], rows), gallery)

    rivals = [label for label in result.evaluations if label != result.pivot]
    return [Duel(side(result.pivot, rival), side(rival, result.pivot)) for rival in rivals]
