"""The figure of scores. It is as wide as a paper's column, or as its page for a grid."""

from collections.abc import Sequence
from functools import partial

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from posebench_cli.output.plots import figures, grids, panels, tracks
from posebench_cli.output.plots.figures import Entry, Panel
from posebench_cli.output.plots.grids import Block
from posebench_cli.results.charts import Charts


def scores(charts: Charts) -> Figure:
    """A block for the trajectories, and one for each kind of curve."""
    figure, entries = grids.drawn([*_trajectories(charts), *_curves(charts)])
    drawn = {entry.place for entry in entries}
    for label, place in charts.places.items():
        if place not in drawn:
            entries.append(Entry(Line2D([], [], linestyle=""), f"{label}: no result here", place))
    figures.legend_below(figure, entries)
    if charts.omission:
        figure.suptitle(charts.omission, fontsize="medium")
    return figure


def _trajectories(charts: Charts) -> list[Block]:
    """One legend cannot name the runs of several scenes, so each of those has a key."""
    if not charts.trajectories:
        return []
    has_keys = len(charts.trajectories) > 1
    cells: list[Sequence[Panel]] = [
        [
            partial(tracks.paths, charts.places, each, has_key=has_keys),
            partial(tracks.distances, charts.places, each, has_key=has_keys),
        ]
        for each in charts.trajectories
    ]
    return [Block(cells, heights=(1.35, 0.8))]


def _curves(charts: Charts) -> list[Block]:
    by_kind: dict[str, list[Panel]] = {}
    for group in charts.groups:
        for kind, panel in panels.of_group(charts.places, group).items():
            by_kind.setdefault(kind, []).append(panel)
    return [Block([[panel] for panel in own]) for own in by_kind.values()]
