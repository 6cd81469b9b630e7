"""The figures of `--plot`, each as wide as a paper's column."""

from collections.abc import Mapping

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from posebench_cli.api.evaluation import Evaluation
from posebench_cli.api.uncertainty import ReferenceUncertainty
from posebench_cli.matching.queries import MEAN
from posebench_cli.output.plots import curves, figures
from posebench_cli.output.plots.figures import COLUMN_INCHES
from posebench_cli.output.plots.plans import in_plane
from posebench_cli.output.text import percent
from posebench_cli.pipeline.align import Alignment

_Entries = list[tuple[Artist, str]]
_MAX_GROUP_CURVES = 7


def scores(results: Mapping[str, Evaluation], width_inches: float = COLUMN_INCHES) -> Figure:
    """Accuracy against the pixel threshold or, without points, against each pose threshold."""
    first = next(iter(results.values()))
    positions, degrees = zip(*first.settings.pose_thresholds, strict=True)
    panels = [("max_reproj_px", "Maximum reprojection difference (px)", first.settings.thresholds)]
    if first.images["max_reproj_px"].isna().all():
        panels = [
            ("position_error", "Position error (model units)", positions),
            ("rotation_error_deg", "Rotation error (degrees)", degrees),
        ]
    figure = Figure(
        (width_inches, (0.6 + 1.6 * len(panels)) * (width_inches / COLUMN_INCHES) ** 0.5)
    )
    what = "Mean accuracy" if first.groups.headline == MEAN else "Accuracy"
    entries: _Entries = []
    for axes, (column, title, marks) in zip(
        figure.subplots(len(panels), squeeze=False).flat, panels, strict=True
    ):
        floors = first.floor_quantiles_px
        span = curves.threshold_range(list(results.values()), column, [*marks, *floors])
        entries = []
        for index, (label, result) in enumerate(results.items()):
            curve, style = curves.accuracy_curve(result, column, span), figures.line_style(index)
            axes.fill_between(*curve.band, color=style["color"], alpha=0.16, linewidth=0)
            (line,) = axes.plot(*curve.line, markevery=(20 + 13 * index % 50, 50), **style)
            entries.append((line, label))
        band = Patch(color="0.3", alpha=0.16, linewidth=0)
        entries.append((band, f"{percent(first.settings.confidence)} interval"))
        entries += _shade_floor(axes, span[0], floors)
        figures.log_x(axes, *span)
        axes.set(xlabel=title, ylabel=f"{what} (%)", ylim=(0, 101))
        axes.grid()
    figures.legend_below(figure, entries)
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
    entries: _Entries = []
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
    entries: _Entries = [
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


def _shade_floor(axes: Axes, left: float, floors_px: tuple[float, ...]) -> _Entries:
    if not floors_px:
        return []
    most = axes.axvspan(
        left, floors_px[1], facecolor="0.93", edgecolor="0.6", hatch="..", linewidth=0, zorder=0
    )
    half = axes.axvspan(
        left, floors_px[0], facecolor="0.8", edgecolor="0.6", hatch="////", linewidth=0, zorder=0
    )
    return [(half, "median floor"), (most, "95 % of floors")]
