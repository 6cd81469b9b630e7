"""The report's figures of single images: by depth, along the sequences, and from above."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from posebench_cli.api.evaluation import Evaluation
from posebench_cli.arrays import Bools, Floats
from posebench_cli.matching.queries import MEAN
from posebench_cli.output.plots import figures, plans
from posebench_cli.records.names import folder

_WIDTH_INCHES = 9.5
_MAX_SEQUENCE_LABELS, _MAX_PLANS = 40, 24
_FAILED = {"marker": "x", "color": "#d55e00", "linewidths": 0.8}


class _Errors(NamedTuple):
    """Pixel errors or else position errors, clipped to a range that a log axis can show."""

    values: Floats
    failed: Bools
    low: float
    high: float
    title: str
    dot_size: float

    @staticmethod
    def of(result: Evaluation) -> "_Errors":
        values, title = (
            result.runs[0].table["max_reproj_px"].to_numpy(float),
            "Max. reprojection (px)",
        )
        if np.isnan(values).all():
            values, title = result.runs[0].table["position_error"].to_numpy(float), "Position error"
        shown = values[np.isfinite(values) & (values > 0)]
        middle = np.median(shown) if len(shown) else 1.0
        low = max(shown.min(initial=middle), middle / 1e3) / 1.5
        high = min(shown.max(initial=middle), middle * 1e4) * 1.5
        dot_size = float(np.clip(150 / np.sqrt(len(values)), 1.5, 16))
        return _Errors(values.clip(low, high), np.isinf(values), low, high, title, dot_size)

    def scatter(self, axes: Axes, x: Floats) -> None:
        axes.scatter(
            x[~self.failed], self.values[~self.failed], self.dot_size, "#0072b2", linewidths=0
        )
        if self.failed.any():
            axes.scatter(x[self.failed], self.values[self.failed], 14, **_FAILED)  # type: ignore[arg-type]
        axes.set(yscale="log", ylim=(self.low / 1.2, self.high * 1.2), ylabel=self.title)
        figures.plain_log_ticks(axes.yaxis, self.low, self.high)
        axes.grid(axis="y")


def by_depth(result: Evaluation) -> Figure:
    figure = Figure((_WIDTH_INCHES, 2.6))
    axes, depths = figure.subplots(), result.runs[0].table["median_depth"].to_numpy(float)
    _Errors.of(result).scatter(axes, depths)
    figures.log_x(axes, np.nanmin(depths) / 1.2, np.nanmax(depths) * 1.2)
    axes.set_xlabel("Median depth (model units)")
    return figure


def along_sequences(result: Evaluation) -> Figure:
    figure = Figure((_WIDTH_INCHES, 3.0))
    axes, images = figure.subplots(), result.runs[0].table
    _Errors.of(result).scatter(axes, np.arange(len(images), dtype=float))
    edges = np.flatnonzero(np.diff(result.groups.design.sequences, prepend=-1, append=-1))
    if 2 < len(edges) <= _MAX_SEQUENCE_LABELS + 1:
        scenes = images["group"] + " " if MEAN in result.groups.rows else [""] * len(images)
        labels = [
            figures.label(scenes[row] + folder(images["name"][row]), 24) for row in edges[:-1]
        ]
        tilt = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if len(labels) > 6 else {}
        axes.set_xticks((edges[:-1] + edges[1:] - 1) / 2, labels, **tilt)  # type: ignore[arg-type]
        for edge in edges[1:-1]:
            axes.axvline(edge - 0.5, color="0.6", linewidth=0.6)
    axes.set(xlabel="Images in the order of their names", xlim=(-1, len(images)))
    return figure


def from_above(result: Evaluation) -> Figure:
    errors, scenes = _Errors.of(result), result.groups.design.part_rows[:_MAX_PLANS]
    plan = np.concatenate([plans.from_above(scene.truth) for scene in result.scenes])
    columns = min(len(scenes), 4)
    lines = -(-len(scenes) // columns)
    figure = Figure((_WIDTH_INCHES, 3.6 if len(scenes) == 1 else 2.3 * lines))
    shown = errors.values[np.isfinite(errors.values) & ~errors.failed]
    low, high = np.quantile(shown, [0.02, 0.98]) * [0.9, 1.1] if len(shown) else (0.1, 10)
    norm = LogNorm(low, high)
    for index, rows in enumerate(scenes, 1):
        axes = figure.add_subplot(lines, columns, index)
        rows = rows[np.argsort(errors.values[rows])]  # The worst on top.
        scored, failed = rows[~errors.failed[rows]], rows[errors.failed[rows]]
        x, y = plan[scored].T
        dots = axes.scatter(
            x,
            y,
            2 * errors.dot_size,
            errors.values[scored],
            norm=norm,
            cmap="viridis_r",
            linewidths=0,
        )
        axes.scatter(plan[failed, 0], plan[failed, 1], 18, **_FAILED)  # type: ignore[arg-type]
        axes.set_aspect("equal", adjustable="datalim")
        if len(scenes) > 1:
            axes.set_title(figures.label(result.runs[0].table["group"][rows[0]].partition("/")[0]))
    bar = figure.colorbar(dots, ax=figure.axes, label=errors.title, aspect=30, extend="both")
    figures.plain_log_ticks(bar.ax.yaxis, low, high)
    return figure
