"""The leader or the baseline against each other method, image by image."""

from typing import NamedTuple

from posebench_cli.output.report import galleries
from posebench_cli.output.report.listing import Selection
from posebench_cli.results.drawings import Drawings
from posebench_cli.results.scores import Scores


class Side(NamedTuple):
    """The images that only this one of two methods solves."""

    method: str
    selection: Selection
    gallery: galleries.Gallery | None


class Duel(NamedTuple):
    pivot: Side
    rival: Side


def of_methods(result: Scores, drawings: Drawings) -> list[Duel]:
    def side(solver: str, other: str) -> Side:
        pair = drawings.outcomes[solver], drawings.outcomes[other]
        rows = pair[0].solves_alone(pair[1])
        gallery = None
        if len(rows) and {solver, other} <= set(drawings.charts.labels):
            gallery = galleries.side_by_side(result, drawings, *pair, rows)
        name = f"{solver} solves, {other} fails"
        return Side(solver, Selection(name, [solver, other], rows), gallery)

    rivals = [label for label in drawings.outcomes if label != result.pivot]
    return [Duel(side(result.pivot, rival), side(rival, result.pivot)) for rival in rivals]
