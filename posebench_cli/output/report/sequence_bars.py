"""One method's errors along one sequence, with the stretches in which it fails."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from posebench_cli.analysis import solved
from posebench_cli.arrays import Floats
from posebench_cli.output.numbers import spell_tick
from posebench_cli.output.report import palette, sequences
from posebench_cli.output.report.image_table import Selection
from posebench_cli.output.report.sequences import ImageSequence
from posebench_cli.results import quantities
from posebench_cli.results.scores import Scores
from posebench_cli.results.single_images import Outcome

HALF_HEIGHT = 50
_MAX_BARS = 250
_MAX_STRETCHES = 4
_WORST = 3
_GAP_SHARE = 0.01


class Axis(NamedTuple):
    title: str
    tick_labels: list[str]


class Chart(NamedTuple):
    """The bars are SVG paths, one unit wide each, from the threshold at y = 0."""

    width: int
    solved: str
    failed: str
    infinite: str


class Stretch(NamedTuple):
    span: str
    scored: int
    failures: int
    selection: Selection
    rows: slice
    """From its first frame to its last, in the per-image table."""


class Strip(NamedTuple):
    method: str
    scored: int
    failures: int
    charts: list[Chart]
    """One for each error that the criterion judges."""
    stretches: list[Stretch]
    """The few with the most failures, and those with the worst, in their order."""


def axes(result: Scores, outcomes: Sequence[Outcome]) -> list[Axis]:
    """In the errors' own units, unless each image has a threshold of its own."""
    known = {each.column: each for each in quantities.measured(result, outcomes[0].label)}
    found = []
    for name in outcomes[0].scores_by_error:
        with np.errstate(all="ignore"):
            thresholds = np.hstack([o.errors[name] / o.scores_by_error[name] for o in outcomes])
        thresholds = thresholds[np.isfinite(thresholds)]
        if name in known and len(thresholds) and np.allclose(thresholds, thresholds[0], atol=0):
            labels = [spell_tick(known[name], tick * thresholds[0]) for tick in palette.TICKS]
        else:
            labels = [f"{tick:g} x" for tick in palette.TICKS]
        found.append(Axis(known[name].title if name in known else name, labels))
    return found


def draw(sequence: ImageSequence, outcome: Outcome) -> Strip:
    scores = outcome.scores[sequence.rows]
    return Strip(
        method=outcome.label,
        scored=int((~np.isnan(scores)).sum()),
        failures=int(solved.fails(scores).sum()),
        charts=[_chart(each[sequence.rows]) for each in outcome.scores_by_error.values()],
        stretches=[_stretch(sequence, outcome, *ends) for ends in _worth_naming(scores)],
    )


def _worth_naming(scores: Floats) -> list[tuple[int, int]]:
    """The ends of the stretches with the most failures, and of those with the largest errors."""
    fails = solved.fails(scores)
    every = sequences.stretches(fails, int(_GAP_SHARE * len(fails)))
    fullest = sorted(every, key=lambda ends: -fails[ends[0] : ends[1] + 1].sum())
    worst = largest_failures(scores)
    gravest = [ends for ends in every if any(ends[0] <= place <= ends[1] for place in worst)]
    return sorted({*fullest[:_MAX_STRETCHES], *gravest})


def largest_failures(scores: Floats) -> list[int]:
    """The places of the few largest finite scores that fail, the largest first."""
    failing = np.flatnonzero(solved.fails(scores) & np.isfinite(scores))
    return failing[np.argsort(-scores[failing], kind="stable")][:_WORST].tolist()


def _stretch(sequence: ImageSequence, outcome: Outcome, first: int, last: int) -> Stretch:
    span = sequence.span(first, last)
    rows = slice(sequence.rows.start + first, sequence.rows.start + last + 1)
    scores = outcome.scores[rows]
    failing = rows.start + np.flatnonzero(solved.fails(scores))
    name = f"{outcome.label} fails in {span}"
    if place := " ".join(filter(None, [sequence.scene.title, sequence.title])):
        name += f" of {place}"
    selection = Selection(name, outcome.label, failing)
    return Stretch(span, int((~np.isnan(scores)).sum()), len(failing), selection, rows)


def _chart(scores: Floats) -> Chart:
    """Where frames share a bar, it shows the worst on each side of the threshold."""
    width = min(len(scores), _MAX_BARS)
    starts = np.arange(width) * len(scores) // width
    is_infinite = np.isinf(scores)
    heights = np.where(is_infinite, np.nan, HALF_HEIGHT * palette.heights(scores))
    # Even an error at the threshold itself gets a bar that can be seen.
    down = np.fmax.reduceat(np.where(heights < 0, np.minimum(heights, -2), np.nan), starts)
    up = np.fmax.reduceat(np.where(heights >= 0, np.maximum(heights, 8), np.nan), starts)
    whole = HALF_HEIGHT * np.logical_or.reduceat(is_infinite, starts)
    return Chart(width, _bars(np.nan_to_num(down)), _bars(np.nan_to_num(up)), _bars(whole))


def _bars(heights: Floats) -> str:
    if not heights.any():
        return ""
    tops = -np.rint(heights).astype(int)
    starts = np.flatnonzero(np.diff(tops, prepend=tops[0] + 1))
    ends = [*starts[1:], len(tops)]
    return "M0 0" + "".join(f"V{tops[a]}H{b}" for a, b in zip(starts, ends, strict=True)) + "V0z"
