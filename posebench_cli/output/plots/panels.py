"""Each function draws the methods on one pair of axes, and returns the entries of its legend."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from posebench_cli.api.evaluation import Evaluation
from posebench_cli.arrays import Bools, Floats
from posebench_cli.matching.queries import MEAN
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics.metric import PIXELS, length_unit
from posebench_cli.output.plots import curves, figures, plans
from posebench_cli.output.plots.figures import Entries
from posebench_cli.output.plots.quantities import Quantity
from posebench_cli.output.text import percent

Methods: TypeAlias = Mapping[str, Evaluation]

MAX_BANDS = 8
_BAND_POINTS, _LINE_POINTS, _PATH_POINTS = 40, 400, 5000


def has_pairs(result: Evaluation) -> bool:
    return any(metric.name.startswith("pair_auc@") for metric in result.metrics)


def has_trajectory(result: Evaluation) -> bool:
    return any(metric.name == "ate_rmse" for metric in result.metrics)


def accuracy(methods: Methods, quantity: Quantity, axes: Axes) -> Entries:
    first, shown = _first(methods), quantity.unit.shown
    floors = first.floor_quantiles_px if quantity.unit is PIXELS else ()
    marks = [*quantity.thresholds, *filter(None, floors)]
    low, high = curves.span(methods.values(), quantity.column, marks)
    fine, coarse = (
        np.union1d(np.geomspace(low, high, count), quantity.thresholds)
        for count in (_LINE_POINTS, _BAND_POINTS)
    )
    has_bands = not first.settings.no_intervals and len(methods) <= MAX_BANDS
    entries: Entries = []
    for index, (label, result) in enumerate(methods.items()):
        if quantity.metric_in(result):
            style, shares = _marked(index), curves.accuracy(result, quantity, fine)
            entries.append((axes.plot(shown * fine, shares, **style)[0], label))
            if has_bands:
                lows, highs = curves.band(result, quantity, coarse)
                axes.fill_between(shown * coarse, lows, highs, fc=style["color"], alpha=0.16)
    if has_bands:
        entries.append(
            (Patch(fc="0.3", alpha=0.16), f"{percent(first.settings.confidence)} interval")
        )
    figures.log_x(axes, shown * low, shown * high)
    _percent_axis(axes, first, "accuracy")
    axes.set_xlabel(quantity.axis_title)
    return entries + _shade_floor(axes, low, floors)


def pair_accuracy(methods: Methods, axes: Axes) -> Entries:
    first = _first(methods)
    marks = first.settings.pair_thresholds
    degrees = np.union1d(np.geomspace(min(marks) / 100, max(marks), _LINE_POINTS), marks)
    entries: Entries = [
        (axes.plot(degrees, curves.pair_accuracy(result, degrees), **_marked(index))[0], label)
        for index, (label, result) in enumerate(methods.items())
        if has_pairs(result)
    ]
    figures.log_x(axes, degrees[0], degrees[-1])
    _percent_axis(axes, first, "pair accuracy")
    axes.set_xlabel("Error of the relative pose (deg)")
    return entries


def paths(methods: Methods, scene: MatchedScene, axes: Axes) -> Entries:
    """A trajectory from above, after the fit that its ATE has."""
    first, known = _first(methods), scene.reference.cam_from_world
    # The whole of a trajectory, so that a part which no method covers is seen to be missing.
    truth = known.centres[known.valid] if scene.is_trajectory else scene.truth.centres
    if scene.reference.times_s is not None and scene.is_trajectory:
        truth = truth[np.argsort(scene.reference.times_s[known.valid], kind="stable")]
    ground, unit = plans.ground_axes(truth), "m" if first.settings.length_unit else "model units"
    (reference,) = axes.plot(*_thinned(truth)[:, ground].T, color="0.72", linewidth=2.4)
    entries = {}
    for label, style, centres, counted in _fitted_runs(methods, scene):
        entries[label] = axes.plot(*_thinned(centres[counted])[:, ground].T, **style)[0]
    x, y = (f"{'xyz'[axis]} ({unit})" for axis in ground)
    axes.set(xlabel=x, ylabel=y, title=figures.wrapped(scene_title(first, scene)))
    axes.set_aspect("equal", adjustable="datalim")
    axes.grid()
    return [(reference, "reference"), *((line, label) for label, line in entries.items())]


def path_errors(methods: Methods, scene: MatchedScene, axes: Axes) -> Entries:
    """The distances whose root mean square is the ATE."""
    first, times, entries = _first(methods), scene.reference.times_s, {}
    unit = length_unit(first.settings)
    x = scene.queries.images if times is None else times[scene.queries.images] - times.min()
    for label, style, centres, counted in _fitted_runs(methods, scene):
        distances = unit.shown * np.linalg.norm(centres - scene.truth.centres, axis=1)
        entries[label] = axes.plot(x[counted], distances[counted], **style)[0]
    axes.set(
        xlabel="Pose" if times is None else "Time (s)",
        ylabel=f"Distance ({unit.words})",
        title=figures.wrapped(scene_title(first, scene)),
    )
    axes.set_ylim(bottom=0)
    axes.grid()
    return [(line, label) for label, line in entries.items()]


def scene_title(result: Evaluation, scene: MatchedScene) -> str:
    return result.groups.titles.get(scene.name, scene.name)


def _fitted_runs(
    methods: Methods, scene: MatchedScene
) -> Iterator[tuple[str, dict[str, Any], Floats, Bools]]:
    """Each run's label, style, (queries, 3) centres, and the queries that it is scored on."""
    for index, (label, result) in enumerate(methods.items()):
        style = figures.line_style(index) | {"marker": "", "linewidth": 0.8}
        for run in result.runs:
            estimates = scene.runs[run.index]
            yield label, style, estimates.cam_from_world.centres, estimates.counted


def _thinned(path: Floats) -> Floats:
    return path[np.linspace(0, len(path) - 1, min(len(path), _PATH_POINTS)).round().astype(int)]


def _first(methods: Methods) -> Evaluation:
    return next(iter(methods.values()))


def _marked(index: int) -> dict[str, Any]:
    """Staggered, so that the markers of equal curves do not hide each other."""
    return figures.line_style(index) | {"markevery": (20 + 13 * index % 50, 50)}


def _percent_axis(axes: Axes, result: Evaluation, what: str) -> None:
    title = f"mean {what}" if result.groups.headline == MEAN else what
    axes.set(ylabel=f"{title.capitalize()} (%)", ylim=(0, 101))
    axes.grid()


def _shade_floor(axes: Axes, left: float, floors_px: tuple[float, ...]) -> Entries:
    if not floors_px:
        return []
    hatched: dict[str, Any] = {"edgecolor": "0.6", "linewidth": 0, "zorder": 0}
    most = axes.axvspan(left, floors_px[1], facecolor="0.93", hatch="..", **hatched)
    half = axes.axvspan(left, floors_px[0], facecolor="0.8", hatch="////", **hatched)
    return [(half, "median floor"), (most, "95 % of floors")]
