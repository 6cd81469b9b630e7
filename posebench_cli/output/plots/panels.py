"""Each function draws the methods on one pair of axes, and returns the entries of its legend."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from posebench_cli.arrays import Floats
from posebench_cli.errors.words import MEAN
from posebench_cli.metrics.floor import pair_floor_deg
from posebench_cli.metrics.floor_kinds import BUNDLE, FIXED_MAP, Floor
from posebench_cli.metrics.metric import length_unit
from posebench_cli.output.plots import figures, top_view
from posebench_cli.output.plots.figures import Entries
from posebench_cli.output.text import percent
from posebench_cli.results.curves import Curves
from posebench_cli.results.drawings import Charts, Scene, Track
from posebench_cli.results.scores import Scores

_PATH_POINTS = 5000
_SHADE: dict[str, Any] = {"edgecolor": "0.6", "linewidth": 0, "zorder": 0}


def accuracy(result: Scores, charts: Charts, curves: Curves, axes: Axes) -> Entries:
    shown = curves.quantity.unit.shown
    entries: Entries = []
    for label, shares in curves.percent.items():
        style = _marked(charts.labels.index(label))
        (line,) = axes.plot(shown * curves.thresholds, shares, **style)
        entries.append((line, label))
        if label in curves.bands:
            x = shown * curves.band_thresholds
            axes.fill_between(x, *curves.bands[label], fc=style["color"], alpha=0.16)
    if curves.bands:
        level = percent(result.settings.confidence)
        entries.append((Patch(fc="0.3", alpha=0.16), f"{level} interval"))
    low, high = curves.thresholds[[0, -1]]
    figures.log_x(axes, shown * low, shown * high)
    _percent_axis(axes, result, "accuracy")
    axes.set_xlabel(curves.quantity.axis_title)
    floor = BUNDLE if result.settings.judges_by_bundle else FIXED_MAP
    return entries + _shade_floor(axes, low, curves.floors_px, floor)


def pair_accuracy(result: Scores, charts: Charts, axes: Axes) -> Entries:
    curves = charts.pair_curves
    assert curves is not None
    entries: Entries = []
    for label, shares in curves.percent.items():
        (line,) = axes.plot(curves.degrees, shares, **_marked(charts.labels.index(label)))
        entries.append((line, label))
    figures.log_x(axes, curves.degrees[0], curves.degrees[-1])
    _percent_axis(axes, result, "pair accuracy")
    axes.set_xlabel("Error of the relative pose (deg)")
    floor_deg = pair_floor_deg(result.first.images)
    if floor_deg > curves.degrees[0]:
        shade = axes.axvspan(curves.degrees[0], floor_deg, facecolor="0.93", hatch="..", **_SHADE)
        entries.append((shade, "bundle floor of pairs"))
    return entries


def precision(result: Scores, charts: Charts, axes: Axes) -> Entries:
    curves = charts.precision_curves
    assert curves is not None
    entries: Entries = []
    for label, shares in curves.percent.items():
        (line,) = axes.plot(curves.recall_percent, shares, **_marked(charts.labels.index(label)))
        entries.append((line, label))
    _percent_axis(axes, result, "precision")
    axes.set(xlim=(0, 100), xlabel="Recall: queries accepted, the surest first (%)")
    axes.set_title(f"Right within {curves.threshold}")
    return entries


def paths(result: Scores, scene: Scene, axes: Axes) -> Entries:
    """A trajectory from above, after the fit that its ATE has."""
    ground = top_view.ground_axes(scene.path)
    unit = "m" if result.settings.length_unit else "model units"
    (reference,) = axes.plot(*_thinned(scene.path)[:, ground].T, color="0.72", linewidth=2.4)
    lines = {}
    for label, style, track in _styled_tracks(scene):
        centres = _thinned(track.centres[track.is_counted])
        (lines[label],) = axes.plot(*centres[:, ground].T, **style)
    x, y = (f"{'xyz'[axis]} ({unit})" for axis in ground)
    axes.set(xlabel=x, ylabel=y, title=figures.wrapped(scene.title))
    axes.set_aspect("equal", adjustable="datalim")
    axes.grid()
    return [(reference, "reference"), *((line, label) for label, line in lines.items())]


def path_errors(result: Scores, scene: Scene, axes: Axes) -> Entries:
    """The distances whose root mean square is the ATE."""
    unit = length_unit(result.settings)
    x = scene.frames if scene.elapsed_s is None else scene.elapsed_s
    lines = {}
    for label, style, track in _styled_tracks(scene):
        distances = unit.shown * np.linalg.norm(track.centres - scene.truth.centres, axis=1)
        (lines[label],) = axes.plot(x[track.is_counted], distances[track.is_counted], **style)
    axes.set(
        xlabel="Pose" if scene.elapsed_s is None else "Time (s)",
        ylabel=f"Distance ({unit.words})",
        title=figures.wrapped(scene.title),
    )
    axes.set_ylim(bottom=0)
    axes.grid()
    return [(line, label) for label, line in lines.items()]


def _styled_tracks(scene: Scene) -> Iterator[tuple[str, dict[str, Any], Track]]:
    for index, (label, tracks) in enumerate(scene.tracks.items()):
        style = figures.line_style(index) | {"marker": "", "linewidth": 0.8}
        for track in tracks:
            yield label, style, track


def _thinned(path: Floats) -> Floats:
    return path[np.linspace(0, len(path) - 1, min(len(path), _PATH_POINTS)).round().astype(int)]


def _marked(index: int) -> dict[str, Any]:
    """A line's style, with markers staggered so that equal curves do not hide each other."""
    return figures.line_style(index) | {"markevery": (20 + 13 * index % 50, 50)}


def _percent_axis(axes: Axes, result: Scores, what: str) -> None:
    title = f"mean {what}" if result.headline_group == MEAN else what
    axes.set(ylabel=f"{title.capitalize()} (%)", ylim=(0, 101))
    axes.grid()


def _shade_floor(axes: Axes, left: float, floors_px: tuple[float, ...], floor: Floor) -> Entries:
    if not floors_px:
        return []
    most = axes.axvspan(left, floors_px[1], facecolor="0.93", hatch="..", **_SHADE)
    half = axes.axvspan(left, floors_px[0], facecolor="0.8", hatch="////", **_SHADE)
    return [(half, f"median {floor.title}"), (most, "95 % of floors")]
