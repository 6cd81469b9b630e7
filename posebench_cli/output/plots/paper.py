"""The figures of `--plot`, each as wide as a paper's column."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from posebench_cli.output.plots import figures, panels
from posebench_cli.output.plots.figures import COLUMN_INCHES, Entries, Panel
from posebench_cli.output.plots.plans import in_plane
from posebench_cli.output.text import percent
from posebench_cli.results.alignment import Alignment
from posebench_cli.results.drawings import Charts
from posebench_cli.results.floors import ReferenceUncertainty
from posebench_cli.results.scores import Scores

MAX_TRAJECTORIES = 12
_MAX_GROUP_CURVES = 7


def scores(result: Scores, charts: Charts) -> Figure:
    scenes = charts.scenes if charts.has_trajectories else []
    drawn: list[Panel] = [partial(panels.paths, result, x) for x in scenes[:MAX_TRAJECTORIES]]
    if charts.pair_curves:
        drawn.append(partial(panels.pair_accuracy, result, charts))
    drawn += [partial(panels.accuracy, result, charts, curves) for curves in charts.curves]
    figure = figures.stacked(drawn, inches_each=2.2 if scenes else 1.6)
    if len(scenes) > MAX_TRAJECTORIES:
        figure.suptitle(f"The first {MAX_TRAJECTORIES} of {len(scenes)} scenes")
    return figure


def floors(result: ReferenceUncertainty) -> Figure:
    """How many images' floors lie below each threshold."""
    figure = Figure((COLUMN_INCHES, 2.2))
    axes = figure.subplots()
    axes.set(xlabel="Floor of the reference (px)", ylabel="Images below it (%)", ylim=(0, 101))
    known = result.images.dropna(subset="floor_px")
    if known.empty:
        axes.text(0.5, 0.5, "No image has a floor", ha="center", transform=axes.transAxes)
        return figure
    low, high = known["floor_px"].min() / 1.5, known["floor_px"].max() * 1.5
    if known["group"].nunique() > _MAX_GROUP_CURVES:
        known = known.assign(group="all")
    entries: Entries = []
    for index, (group, rows) in enumerate(known.groupby("group", sort=False)):
        thresholds = np.geomspace(low, high, 400)
        shares = np.searchsorted(np.sort(rows["floor_px"]), thresholds) / len(rows)
        (line,) = axes.plot(thresholds, 100 * shares, markevery=50, **figures.line_style(index))
        entries.append((line, f"{group} ({len(rows):,} images)"))
    figures.log_x(axes, low, high)
    axes.grid()
    figures.legend_below(figure, entries)
    return figure


def alignment(result: Alignment) -> Figure:
    """The pairs after the favoured fit and, below, each estimator's error bars."""
    best, pairs = result.favoured, result.pairs
    resampled = [fit for fit in result.fits if fit.intervals is not None]
    figure = Figure((COLUMN_INCHES, 2.6 + 1.3 * bool(resampled)))
    plan, *below = figure.subplots(
        1 + bool(resampled), squeeze=False, height_ratios=[2, 1][: 1 + bool(resampled)]
    ).flat
    gross = np.isin(result.names, list(best.outliers))
    moved = best.ref_from_source.apply(pairs.source)[~gross]
    ref, moved = np.split(in_plane(np.concatenate([pairs.ref, moved])), [len(pairs)])
    size = float(np.clip(40 / np.sqrt(len(pairs)), 1, 5))
    entries: Entries = [
        (
            plan.plot(*ref[~gross].T, "o", color="0.5", fillstyle="none", ms=size, mew=0.6)[0],
            "reference",
        ),
        (plan.plot(*moved.T, ".", color="black", ms=size * 0.7)[0], "aligned"),
    ]
    if gross.any():
        entries.append((plan.plot(*ref[gross].T, "x", color="#d55e00")[0], "outlier"))
    plan.set(xlabel="Best-fitting plane (reference units)")
    plan.set_aspect("equal", adjustable="datalim")
    for index, fit in enumerate(resampled):
        assert fit.intervals is not None
        margins, style = (
            np.degrees(np.ptp(fit.intervals[:3], axis=1)) / 2,
            figures.line_style(index),
        )
        places = np.arange(3) + (index - (len(resampled) - 1) / 2) / 4
        bars = below[0].bar(
            places,
            margins,
            0.22,
            facecolor=style["color"],
            edgecolor="white",
            hatch=("", "////", "....")[index],
        )
        entries.append((bars[0], fit.estimator))
        below[0].set_xticks(range(3), ["about x", "about y", "about z"])
        below[0].set_ylabel(f"Rotation, {percent(result.settings.confidence)}\nmargin (degrees)")
    figures.legend_below(figure, entries)
    return figure
