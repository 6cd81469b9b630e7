"""The figure of `uncertainty`: where the model is weak, and how the floors are distributed."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D

from posebench_cli.arrays import Floats
from posebench_cli.findings import counted
from posebench_cli.metrics.floor_kinds import BUNDLE
from posebench_cli.output.plots import figures, top_view
from posebench_cli.output.plots.figures import COLUMN_INCHES, Entries, Entry
from posebench_cli.results.floors import Distribution, ReferenceUncertainty

_MAX_PLANS = 6
_CURVE_INCHES = 1.2
_PLAN_INCHES = 1.7
_LABEL_INCHES = 0.5
_MOST_VECTOR_DOTS = 2000


def figure(result: ReferenceUncertainty) -> Figure:
    if not result.distributions:
        empty = Figure((COLUMN_INCHES, 2.2))
        empty.text(0.5, 0.5, "No image has a floor", ha="center")
        return empty
    num_floors = len({each.floor for each in result.distributions})
    curves_inches = _LABEL_INCHES + _CURVE_INCHES * num_floors
    by_scene = _bundle_floors_by_scene(result)
    if by_scene:
        plans_inches = _LABEL_INCHES + _PLAN_INCHES * math.ceil(min(len(by_scene), _MAX_PLANS) / 2)
        whole = Figure((COLUMN_INCHES, plans_inches + curves_inches))
        rows = whole.add_gridspec(2, height_ratios=[plans_inches, curves_inches])
        above = whole.add_subfigure(rows[0])
        below = whole.add_subfigure(rows[1])
        _plans(result, by_scene, above)
        entries = _curves(result.distributions, below) + _marks(by_scene)
    else:
        whole = Figure((COLUMN_INCHES, curves_inches))
        entries = _curves(result.distributions, whole)
    figures.legend_below(whole, entries)
    return whole


def _bundle_floors_by_scene(result: ReferenceUncertainty) -> dict[str, Floats]:
    """Of the scenes that have any, the one with the highest floor first."""
    if BUNDLE.pixels not in result.images:
        return {}
    ends = np.cumsum([len(poses.wxyz) for poses in result.cam_from_world.values()])
    parts = np.split(result.images[BUNDLE.pixels].to_numpy(float), ends[:-1])
    having = [
        (scene, floors_px)
        for scene, floors_px in zip(result.cam_from_world, parts, strict=True)
        if (floors_px > 0).any()
    ]
    return dict(sorted(having, key=lambda entry: -np.nanmax(entry[1])))


def _plans(result: ReferenceUncertainty, by_scene: dict[str, Floats], area: SubFigure) -> None:
    """Each scene's cameras from above, on one scale of colours."""
    scenes = list(by_scene)[:_MAX_PLANS]
    every_px = np.concatenate([by_scene[scene] for scene in scenes])
    every_px = every_px[every_px > 0]
    # The margin keeps nearly equal floors from spanning all the colours.
    low = every_px.min() / 1.2
    high = every_px.max() * 1.2
    norm = LogNorm(low, high)
    num_rows = math.ceil(len(scenes) / 2)
    every_axes = []
    for number, scene in enumerate(scenes, 1):
        axes = area.add_subplot(num_rows, min(len(scenes), 2), number)
        _plan(top_view.from_above(result.cam_from_world[scene]), by_scene[scene], norm, axes)
        axes.set_title(figures.wrapped(scene))
        every_axes.append(axes)
    bar = area.colorbar(every_axes[0].collections[0], ax=every_axes, label="Bundle floor (px)")
    figures.plain_log_ticks(bar.ax.yaxis, low, high)
    title = "Cameras from above (model units)"
    if len(by_scene) > _MAX_PLANS:
        title += f"\nin the weakest {_MAX_PLANS} of {len(by_scene)} scenes"
    area.suptitle(title, fontsize="medium")


def _plan(centres: Floats, floors_px: Floats, norm: LogNorm, axes: Axes) -> None:
    has_floor = ~np.isnan(floors_px)
    # The weakest cameras are drawn last, so that others do not hide them.
    order = np.argsort(floors_px)[: has_floor.sum()]
    area = float(np.clip(1500 / len(centres), 2, 25))
    is_dense = len(centres) > _MOST_VECTOR_DOTS
    x, y = centres[order].T
    axes.scatter(
        x, y, area, floors_px[order], cmap="viridis_r", norm=norm, linewidths=0, rasterized=is_dense
    )
    axes.plot(*centres[~has_floor].T, "x", color="#d55e00", mew=0.6, rasterized=is_dense)
    axes.set_aspect("equal", adjustable="datalim")


def _marks(by_scene: dict[str, Floats]) -> Entries:
    if not any(np.isnan(floors_px).any() for floors_px in by_scene.values()):
        return []
    cross = Line2D([], [], linestyle="", marker="x", color="#d55e00", mew=0.6)
    return [Entry(cross, "no bundle floor")]


def _curves(distributions: Sequence[Distribution], area: Figure | SubFigure) -> Entries:
    """A panel a floor, over the same thresholds, and a curve a group."""
    floors = list(dict.fromkeys(each.floor for each in distributions))
    groups = list(dict.fromkeys(each.group for each in distributions))
    panels = dict(zip(floors, area.subplots(len(floors), squeeze=False).flat, strict=True))
    entries = {}
    for each in distributions:
        style = figures.line_style(groups.index(each.group))
        (line,) = panels[each.floor].plot(each.thresholds_px, each.percent, markevery=50, **style)
        entries[each.group] = Entry(line, f"{each.group} ({counted(each.num_images, 'image')})")
    low, high = distributions[0].thresholds_px[[0, -1]]
    for floor, axes in panels.items():
        axes.set(xlabel=f"{floor.title.capitalize()} (px)", ylabel="Images\nbelow it (%)")
        axes.set_ylim(0, 101)
        figures.log_x(axes, low, high)
        axes.grid()
    return list(entries.values())
