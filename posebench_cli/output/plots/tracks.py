"""The two panels of a trajectory: the paths from above, and their distances from the reference."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from posebench_cli.arrays import Floats
from posebench_cli.output.plots import figures, top_view
from posebench_cli.output.plots.figures import Entries, Entry, Places
from posebench_cli.results.charts import Track, Trajectory

_MARGIN = 0.25
"""How far the view follows a run beyond the reference, as a share of the reference's size."""
_WIDEST_LINEAR_RANGE = 30
_KEY_CHARACTERS = 28
_KEY_LETTERS_PER_INCH = 24
_KEY_HANDLE_LETTERS = 5


def paths(
    places: Places,
    trajectory: Trajectory,
    axes: Axes,
    *,
    has_key: bool = False,
    with_other_runs: bool = False,
) -> Entries:
    ground = top_view.ground_axes(trajectory.path)
    path = trajectory.path[:, ground]
    (reference,) = axes.plot(*path.T, color="0.75", linewidth=2.2)
    lines = _lines(places, trajectory, axes, lambda x: x.centres[:, ground], with_other_runs)
    _keep_in_view(axes, path)
    unit = "m" if trajectory.unit.symbol else trajectory.unit.words
    x, y = (f"{'xyz'[axis]} ({unit})" for axis in ground)
    axes.set(title=trajectory.title, xlabel=x, ylabel=y)
    axes.set_aspect("equal", adjustable="datalim")
    axes.grid()
    return [Entry(reference, "reference", -1), *_entries(places, trajectory, lines, has_key)]


def distances(
    places: Places,
    trajectory: Trajectory,
    axes: Axes,
    *,
    has_key: bool = False,
    with_other_runs: bool = False,
) -> Entries:
    """With `has_key`, the runs are named above the axes and not in the legend."""
    unit = trajectory.unit

    def points(track: Track) -> Floats:
        return np.column_stack([track.clock, unit.shown * track.distances])

    lines = _lines(places, trajectory, axes, points, with_other_runs)
    axes.set(
        title=trajectory.title,
        xlabel="Time (s)" if trajectory.is_timed else "Frame",
        ylabel=f"Position error ({unit.words})",
    )
    if trajectory.duration_s:  # So that a late start and an early end show.
        axes.update_datalim([(0, 0), (trajectory.duration_s, 0)], updatey=False)
    axes.margins(x=0)
    _scale_errors(axes)
    axes.grid()
    if has_key:
        _key(trajectory, axes, lines)
    return _entries(places, trajectory, lines, has_key)


def _lines(
    places: Places,
    trajectory: Trajectory,
    axes: Axes,
    points: Callable[[Track], Floats],
    with_other_runs: bool,
) -> dict[str, Line2D]:
    """The line of each method's median run, by label."""
    lines = {}
    for label, runs in trajectory.tracks.items():
        style: dict[str, Any] = figures.line_style(places[label]) | {"marker": ""}
        median = trajectory.median_run(label)
        (lines[label],) = axes.plot(*points(median).T, linewidth=0.8, **style)
        for other in runs:
            if with_other_runs and other is not median:
                axes.plot(*points(other).T, linewidth=0.4, alpha=0.35, zorder=1.9, **style)
    return lines


def _keep_in_view(axes: Axes, path: Floats) -> None:
    """A run that diverges would shrink the reference to a dot."""
    margin = _MARGIN * np.ptp(path, axis=0).max()
    corners = axes.dataLim.get_points().clip(path.min(axis=0) - margin, path.max(axis=0) + margin)
    if margin > 0:
        axes.dataLim.set_points(corners)


def _scale_errors(axes: Axes) -> None:
    """The scale is logarithmic if one run's errors would flatten another's."""
    errors = [np.asarray(line.get_ydata()) for line in axes.lines]
    positive = [own[own > 0] for own in errors if (own > 0).any()]
    peaks = [own.max() for own in positive]
    if not peaks or max(peaks) < _WIDEST_LINEAR_RANGE * min(peaks):
        axes.set_ylim(bottom=0)
        return
    low = min(np.quantile(own, 0.02) for own in positive) / 1.5
    high = 1.5 * max(peaks)
    axes.set(yscale="log", ylim=(low, high))
    figures.plain_log_ticks(axes.yaxis, low, high)


def _entries(
    places: Places, trajectory: Trajectory, lines: dict[str, Line2D], has_key: bool
) -> Entries:
    entries = []
    for label, line in lines.items():
        count = len(trajectory.tracks[label])
        words = [label]
        if count > 1:
            words.append("median run" if has_key else f"median of {count} runs")
        text = ", ".join(words)
        if not has_key and (name := _run_name(trajectory, label)):
            text += f": {name}"
        entries.append(Entry(line, text, places[label]))
    return entries


def _key(trajectory: Trajectory, axes: Axes, lines: dict[str, Line2D]) -> None:
    names = {label: name for label in lines if (name := _run_name(trajectory, label))}
    if not names:
        return
    texts = [figures.wrapped(name, _KEY_CHARACTERS) for name in names.values()]
    room = _KEY_LETTERS_PER_INCH * axes.bbox.width / axes.figure.dpi
    widest = _KEY_HANDLE_LETTERS + max(map(len, texts))
    key = axes.legend(
        [lines[label] for label in names],
        [" "] * len(names),
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=max(1, int(room / widest)),
        fontsize=6,
        columnspacing=0.6,
        borderpad=0,
        borderaxespad=0.2,
        labelspacing=0.15,
        handlelength=1.8,
        handletextpad=0.4,
    )
    figures.name_entries(key, texts)


def _run_name(trajectory: Trajectory, label: str) -> str:
    """Of the median run. An only run needs none."""
    median = trajectory.median_run(label)
    if len(trajectory.tracks[label]) == 1:
        return "lost" if median.is_lost else ""
    return f"{median.name} (lost)" if median.is_lost else median.name
