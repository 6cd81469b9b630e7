"""The page's figures with axes. Each is a column wide, so that it can be read on a phone."""

from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from posebench_cli.arrays import Floats, stride
from posebench_cli.metrics.metric import length_unit
from posebench_cli.output.plots import figures, grids, panels, top_view, tracks
from posebench_cli.output.plots.figures import Entries, Panel, Places
from posebench_cli.output.report import pictures, sequences
from posebench_cli.results import quantities
from posebench_cli.results.charts import Charts, Trajectory
from posebench_cli.results.scores import Scores
from posebench_cli.results.single_images import Outcome, Scene, SingleImages
from posebench_cli.settings import Settings

MAX_TRAJECTORIES = 30
MAX_DOTS = 20_000


class Chart(NamedTuple):
    description: str
    source: str


def curves(charts: Charts) -> tuple[list[Chart], list[Chart]]:
    """Those of accuracy, and any of precision."""
    (group,) = charts.groups
    drawn = [_vector(*each) for each in panels.of_group(charts.places, group).items()]
    of_precision = [chart for chart in drawn if chart.description == panels.PRECISION]
    return [chart for chart in drawn if chart not in of_precision], of_precision


def trajectories(charts: Charts, images: SingleImages) -> list[Chart]:
    scenes = {scene.name: scene for scene in images.scenes}
    found = []
    for each in charts.trajectories[:MAX_TRAJECTORIES]:
        above = partial(timed_paths, charts.places, each, scenes[each.scene])
        errors = partial(tracks.distances, charts.places, each, with_other_runs=True)
        name = f"The trajectory {each.title}"
        found.append(_raster(f"{name} from above", above))
        found.append(_raster(f"{name} with its distance from the reference", errors))
    return found


def timed_paths(places: Places, trajectory: Trajectory, scene: Scene, axes: Axes) -> Entries:
    """The paths, with the start and a few moments marked on the reference."""
    entries = tracks.paths(places, trajectory, axes, with_other_runs=True)
    ground = scene.truth.centres[:, top_view.ground_axes(scene.path)]
    for sequence in sequences.of_scene(scene)[:1]:
        for place in sequence.milestones(3):
            label = sequence.signpost(place) if place else f"start, {sequence.span(0, 0)}"
            axes.plot(*ground[place], "o" if place else "s", color="black", markersize=2.5)
            axes.annotate(
                label,
                tuple(ground[place]),
                xytext=(3, 3),
                textcoords="offset points",
                bbox={"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5},
            )
    return entries


def against_depth(result: Scores, images: SingleImages) -> list[Chart]:
    """Nothing where all images have one depth, as with virtual points."""
    drawn = images.drawn
    depths = drawn[0].runs[0].table.numbers("median_depth")
    known = depths[depths > 0]
    if not len(known) or known.max() < 1.001 * known.min():
        return []
    quantity = quantities.pixels(result.settings)
    errors = np.concatenate([method.errors[quantity.column] for method in drawn])
    errors = errors[np.isfinite(errors)]
    tightest = quantity.thresholds[0]
    ends = [errors.min(initial=tightest) / 1.5, errors.max(initial=tightest) * 1.5]
    limits = np.clip(ends, tightest / 1e3, tightest * 1e3)
    panel = partial(dots, result.settings, images.threshold_px, depths, limits)
    return [_raster(f"The errors of {x.label} against depth", partial(panel, x)) for x in drawn]


def dots(
    settings: Settings,
    threshold_px: float,
    depths: Floats,
    limits_px: Floats,
    method: Outcome,
    axes: Axes,
) -> Entries:
    """Each image's pixel error against its median depth. Those beyond the limits lie on them."""
    quantity = quantities.pixels(settings)
    unit = length_unit(settings)
    x = unit.shown * depths
    errors = method.errors[quantity.column]
    figures.log_x(axes, x[x > 0].min() / 1.2, np.nanmax(x) * 1.2)
    step = stride(len(x), MAX_DOTS)
    x = x[::step]
    errors = errors[::step]
    y = errors.clip(*limits_px)
    is_infinite = np.isinf(errors)
    size = float(np.clip(120 / np.sqrt(len(x)), 1.5, 12))
    axes.scatter(x[~is_infinite], y[~is_infinite], size, "#0072b2", linewidths=0)
    axes.scatter(x[is_infinite], y[is_infinite], 14, "black", marker="x", linewidths=0.8)
    axes.axhline(threshold_px, color="0.2", linewidth=0.7)
    axes.set(yscale="log", ylim=limits_px * [1 / 1.2, 1.2], title=figures.wrapped(method.label))
    axes.set(xlabel=f"Median depth ({unit.words})", ylabel="Pixel error (px)")
    figures.plain_log_ticks(axes.yaxis, *limits_px)
    axes.grid(axis="y")
    return []


def _vector(description: str, panel: Panel) -> Chart:
    return Chart(description, pictures.data_uri("image/svg+xml", _drawn(panel, "svg")))


def _raster(description: str, panel: Panel) -> Chart:
    return Chart(description, pictures.data_uri("image/png", _drawn(panel, "png")))


def _drawn(panel: Panel, file_format: str) -> bytes:
    return figures.to_bytes(partial(grids.single, panel), file_format, dpi=240)
