"""A group's curves. Each panel draws on one pair of axes, and returns its legend's entries."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Patch

from posebench_cli.arrays import Floats
from posebench_cli.metrics.floor_kinds import BUNDLE, FIXED_MAP, Floor
from posebench_cli.output.plots import figures
from posebench_cli.output.plots.figures import Entries, Entry, Panel, Places
from posebench_cli.output.text import percent
from posebench_cli.results.curves import Curves, GroupCurves

PRECISION = "Precision against recall"
_SHADE: dict[str, Any] = {"edgecolor": "0.6", "linewidth": 0, "zorder": 0}
_MARKERS_OF_A_LINE = 5


def of_group(places: Places, group: GroupCurves) -> dict[str, Panel]:
    """By what each shows."""
    found: dict[str, Panel] = {}
    if group.of_pairs:
        found["Accuracy of the pairs"] = partial(_pair_accuracy, places, group)
    for curves in group.of_images:
        description = f"Accuracy against the {curves.quantity.title.lower()}"
        found[description] = partial(_accuracy, places, group, curves)
    if group.of_confidences:
        found[PRECISION] = partial(_precision, places, group)
    return found


def _accuracy(places: Places, group: GroupCurves, curves: Curves, axes: Axes) -> Entries:
    shown = curves.quantity.unit.shown
    entries = _lines(places, axes, shown * curves.thresholds, curves.percent)
    for label, band in curves.bands.items():
        colour = figures.line_style(places[label])["color"]
        axes.fill_between(shown * curves.band_thresholds, *band, fc=colour, alpha=0.16)
    if curves.bands:
        level = percent(group.settings.confidence)
        entries.append(Entry(Patch(fc="0.3", alpha=0.16), f"{level} interval"))
    low, high = curves.thresholds[[0, -1]]
    figures.log_x(axes, shown * low, shown * high)
    axes.set(title=group.title, xlabel=curves.quantity.axis_title, ylabel="Accuracy (%)")
    floor = BUNDLE if group.settings.judges_by_bundle else FIXED_MAP
    return entries + _shade_floor(axes, low, curves.floors_px, floor)


def _pair_accuracy(places: Places, group: GroupCurves, axes: Axes) -> Entries:
    curves = group.of_pairs
    assert curves is not None
    entries = _lines(places, axes, curves.degrees, curves.percent)
    low, high = curves.degrees[[0, -1]]
    figures.log_x(axes, low, high)
    axes.set(title=group.title, xlabel="Relative pose error (deg)", ylabel="Pair accuracy (%)")
    if curves.floor_deg > low:
        shade = axes.axvspan(low, curves.floor_deg, facecolor="0.93", hatch="..", **_SHADE)
        entries.append(Entry(shade, "bundle floor of pairs"))
    return entries


def _precision(places: Places, group: GroupCurves, axes: Axes) -> Entries:
    curves = group.of_confidences
    assert curves is not None
    axes.set(
        title=group.title,
        xlim=(0, 100),
        xlabel="Recall: queries accepted, the surest first (%)",
        ylabel=f"Precision at {curves.threshold} (%)",
    )
    return _lines(places, axes, curves.recall_percent, curves.percent)


def _lines(places: Places, axes: Axes, x: Floats, percents: Mapping[str, Floats]) -> Entries:
    """The markers are staggered, so that equal curves do not hide each other."""
    spacing = len(x) // _MARKERS_OF_A_LINE
    entries = []
    for label, shares in percents.items():
        place = places[label]
        first = round(spacing * (0.4 + 0.382 * place)) % spacing
        (line,) = axes.plot(x, shares, markevery=(first, spacing), **figures.line_style(place))
        entries.append(Entry(line, label, place))
    axes.set(ylim=(0, 102), yticks=range(0, 101, 25))
    axes.grid()
    return entries


def _shade_floor(axes: Axes, left: float, floors_px: tuple[float, ...], floor: Floor) -> Entries:
    if not floors_px:
        return []
    most = axes.axvspan(left, floors_px[1], facecolor="0.93", hatch="..", **_SHADE)
    half = axes.axvspan(left, floors_px[0], facecolor="0.8", hatch="////", **_SHADE)
    return [Entry(half, f"median {floor.title}"), Entry(most, "95 % of floors")]
