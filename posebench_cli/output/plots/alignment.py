"""The figure of `align`."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from posebench_cli.output.plots import figures
from posebench_cli.output.plots.figures import COLUMN_INCHES, Entries, Entry
from posebench_cli.output.plots.top_view import in_plane
from posebench_cli.output.text import percent
from posebench_cli.results.alignment import Alignment

_HATCHES = ("", "////", "....")


def figure(result: Alignment) -> Figure:
    """The pairs after the favoured fit and, below, each estimator's error bars."""
    if any(fit.intervals is not None for fit in result.fits):
        whole = Figure((COLUMN_INCHES, 3.9))
        above, below = whole.subplots(2, height_ratios=[2, 1])
        entries = _aligned_pairs(result, above) + _rotation_margins(result, below)
    else:
        whole = Figure((COLUMN_INCHES, 2.6))
        entries = _aligned_pairs(result, whole.subplots())
    figures.legend_below(whole, entries)
    return whole


def _aligned_pairs(result: Alignment, axes: Axes) -> Entries:
    best = result.favoured
    pairs = result.pairs
    is_outlier = np.isin(result.names, list(best.outliers))
    aligned_xyz = best.ref_from_source.apply(pairs.source)[~is_outlier]
    together = in_plane(np.concatenate([pairs.ref, aligned_xyz]))
    ref, aligned = np.split(together, [len(pairs)])
    size = float(np.clip(40 / np.sqrt(len(pairs)), 1, 5))
    (rings,) = axes.plot(*ref[~is_outlier].T, "o", color="0.5", fillstyle="none", ms=size, mew=0.6)
    (dots,) = axes.plot(*aligned.T, ".", color="black", ms=size * 0.7)
    entries: Entries = [Entry(rings, "reference"), Entry(dots, "aligned")]
    if is_outlier.any():
        (crosses,) = axes.plot(*ref[is_outlier].T, "x", color="#d55e00")
        entries.append(Entry(crosses, "outlier"))
    axes.set(xlabel="Best-fitting plane (reference units)")
    axes.set_aspect("equal", adjustable="datalim")
    return entries


def _rotation_margins(result: Alignment, axes: Axes) -> Entries:
    """For each axis of rotation, a bar for each estimator that has error bars."""
    intervals = {fit.estimator: fit.intervals for fit in result.fits if fit.intervals is not None}
    entries: Entries = []
    for index, (estimator, ends) in enumerate(intervals.items()):
        margins_deg = np.degrees(np.ptp(ends[:3], axis=1)) / 2
        offset = (index - (len(intervals) - 1) / 2) / 4
        bars = axes.bar(
            np.arange(3) + offset,
            margins_deg,
            width=0.22,
            facecolor=figures.line_style(index)["color"],
            edgecolor="white",
            hatch=_HATCHES[index],
        )
        entries.append(Entry(bars[0], estimator))
    axes.set_xticks(range(3), ["about x", "about y", "about z"])
    axes.set_ylabel(f"Rotation, {percent(result.settings.confidence)}\nmargin (degrees)")
    return entries
