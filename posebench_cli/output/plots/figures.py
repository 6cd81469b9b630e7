"""The look that all figures share, and their way into bytes. No display is needed."""

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator, FuncFormatter, LogLocator, NullFormatter

from posebench_cli.output.text import printable

Entries: TypeAlias = list[tuple[Artist, str]]
Panel: TypeAlias = Callable[[Axes], Entries]

COLUMN_INCHES = 3.35
_LINE_CHARACTERS = 40
# Okabe and Ito's colours, with wine for their yellow. Dashes and markers differ too, for print.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#000000", "#e69f00", "#56b4e9", "#882255")
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_MARKERS = "os^Dv<>PX"
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "figure.constrained_layout.use": True,
    "text.parse_math": False,  # A `$` in a label is a dollar.
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.hashsalt": "posebench",
}
_UNDATED: dict[str, dict[str, Any]] = {
    "png": {},
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
}


def to_bytes(draw: Callable[[], Figure], file_format: str, dpi: int = 300) -> bytes:
    """The same drawing gives the same bytes, whatever the user's matplotlibrc says."""
    stream = io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        draw().savefig(stream, format=file_format, dpi=dpi, metadata=_UNDATED[file_format])
    return stream.getvalue()


def line_style(index: int) -> dict[str, Any]:
    return {
        "color": _COLOURS[index % len(_COLOURS)],
        "linestyle": _DASHES[index % len(_DASHES)],
        "marker": _MARKERS[index % len(_MARKERS)],
    }


def wrapped(text: str) -> str:
    """A long label is wrapped and never cut short, since two labels may differ anywhere."""
    return textwrap.fill(printable(text), _LINE_CHARACTERS)


def stacked(panels: Sequence[Panel], inches_each: float = 1.6) -> Figure:
    """A figure of these panels, one above the other, with the legend of the first."""
    figure = Figure((COLUMN_INCHES, 0.6 + inches_each * len(panels)))
    every = figure.subplots(len(panels), squeeze=False).flat
    legends = [draw(axes) for draw, axes in zip(panels, every, strict=True)]
    if legends[0]:
        legend_below(figure, legends[0])
    return figure


def plain_log_ticks(axis: Axis, low: float, high: float) -> None:
    """Label a logarithmic axis with plain numbers. The wider its span, the fewer a decade."""
    if high < 5 * low:
        axis.set_major_locator(AutoLocator())
    elif high < 200 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=8))
    elif high < 3000 * low:
        axis.set_major_locator(LogLocator(subs=(1, 3), numticks=8))
    else:
        axis.set_major_locator(LogLocator(subs=(1,), numticks=8))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def log_x(axes: Axes, low: float, high: float) -> None:
    axes.set(xscale="log", xlim=(low, high))
    plain_log_ticks(axes.xaxis, low, high)


def legend_below(figure: Figure, entries: Entries) -> None:
    """Put the legend outside the axes, where it hides no curve. The figure grows to make room."""
    labels = [wrapped(text) for _, text in entries]
    lines = [line for label in labels for line in label.split("\n")]
    entry_inches = 0.5 + 0.055 * max(map(len, lines))
    columns = max(1, min(int(figure.get_figwidth() / entry_inches), 4))
    rows = math.ceil(len(lines) / columns)
    figure.set_figheight(figure.get_figheight() + 0.16 * rows)
    handles = [handle for handle, _ in entries]
    blanks = [" "] * len(labels)
    legend = figure.legend(
        handles, blanks, loc="outside lower center", ncols=columns, handlelength=3, columnspacing=1
    )
    # Set afterwards, since matplotlib drops labels that start with an underscore.
    for entry, text in zip(legend.get_texts(), labels, strict=True):
        entry.set_text(text)
