"""Panels in rows and columns. One column is as wide as a paper's, and several fill its page."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator, MaxNLocator

from posebench_cli.output.plots import figures
from posebench_cli.output.plots.figures import COLUMN_INCHES, PAGE_INCHES, Entries, Panel

_USUAL_COLUMNS = 4
_MOST_ROWS_OF_A_BLOCK = 3
_PAGE_HEIGHT_INCHES = 8.2
_LABEL_INCHES = 0.4
_ROW_INCHES = {1: 1.6, 2: 1.8, 3: 1.5}
_NARROW_ROW_INCHES = 1.25
_LETTERS_PER_INCH = 15
_LONGEST_WORD = 12
_MOST_TICKS = 5


class Block(NamedTuple):
    """Cells of one kind. Each is a few panels, one above the other."""

    cells: Sequence[Sequence[Panel]]
    heights: Sequence[float] = (1,)
    """Of a cell's panels, as shares of the usual height."""


def single(panel: Panel) -> Figure:
    figure, entries = drawn([Block([[panel]], heights=(1.2,))])
    if entries:
        figures.legend_below(figure, entries)
    return figure


def drawn(blocks: Sequence[Block]) -> tuple[Figure, Entries]:
    """The blocks, one above the other, and the entries of all their panels."""
    columns = _column_count(max(len(block.cells) for block in blocks))
    rows: list[Sequence[Panel]] = []
    heights: list[float] = []
    for block in blocks:
        for start in range(0, len(block.cells), columns):
            rows += zip(*block.cells[start : start + columns], strict=True)
            heights += block.heights
    usual_inches = _ROW_INCHES.get(columns, _NARROW_ROW_INCHES)
    height = min(_LABEL_INCHES * len(blocks) + usual_inches * sum(heights), _PAGE_HEIGHT_INCHES)
    figure = Figure((COLUMN_INCHES if columns == 1 else PAGE_INCHES, height))
    places = figure.add_gridspec(len(rows), columns, height_ratios=heights)
    grid = {}
    entries: Entries = []
    for row, panels in enumerate(rows):
        for column, draw in enumerate(panels):
            grid[row, column] = figure.add_subplot(places[row, column])
            entries += draw(grid[row, column])
    _drop_repeats(grid)
    for (row, _), axes in grid.items():
        _wrap_labels(axes, figure.get_figwidth() / columns, height * heights[row] / sum(heights))
        if columns > 2:
            _thin_out(axes)
    return figure, entries


def _column_count(cells: int) -> int:
    rows = min(math.ceil(cells / _USUAL_COLUMNS), _MOST_ROWS_OF_A_BLOCK)
    return math.ceil(cells / rows)


def _drop_repeats(grid: dict[tuple[int, int], Axes]) -> None:
    """A title, a label or a scale that a panel shares with its neighbour is printed once."""
    titles = {place: axes.get_title() for place, axes in grid.items()}
    x_labels = {place: axes.get_xlabel() for place, axes in grid.items()}
    y_labels = {place: axes.get_ylabel() for place, axes in grid.items()}
    for (row, column), axes in grid.items():
        above, below, left = (row - 1, column), (row + 1, column), (row, column - 1)
        if titles.get(above) == axes.get_title():
            axes.set_title("")
        if x_labels.get(below) == axes.get_xlabel():
            axes.set_xlabel("")
        if y_labels.get(left) == axes.get_ylabel():
            axes.set_ylabel("")
            if axes.get_aspect() == "auto" and grid[left].get_ylim() == axes.get_ylim():
                axes.tick_params(labelleft=False)


def _wrap_labels(axes: Axes, width_inches: float, height_inches: float) -> None:
    across = round(_LETTERS_PER_INCH * width_inches)
    axes.set_title(figures.wrapped(axes.get_title(), across), pad=4)
    axes.set_xlabel(figures.wrapped(axes.get_xlabel(), across), labelpad=2)
    upright = max(round(_LETTERS_PER_INCH * (height_inches - _LABEL_INCHES / 2)), _LONGEST_WORD)
    axes.set_ylabel(figures.wrapped(axes.get_ylabel(), upright), labelpad=2)


def _thin_out(axes: Axes) -> None:
    """A small panel has room for fewer ticks, and for finer lines."""
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":
            figures.plain_log_ticks(axis, *axis.get_view_interval(), most=_MOST_TICKS)
        elif isinstance(axis.get_major_locator(), AutoLocator):
            axis.set_major_locator(MaxNLocator(_MOST_TICKS, steps=figures.ROUND_STEPS))
    axes.tick_params(length=2.5, pad=2)
    axes.tick_params(which="minor", length=1.5, width=0.5)
    for line in axes.lines:
        line.set(linewidth=0.75 * line.get_linewidth(), markersize=2.5)
