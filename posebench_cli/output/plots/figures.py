"""The look that all figures share, and their way into bytes. No display is needed."""

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.legend import Legend
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter, NullLocator

from posebench_cli.output.text import printable


class Entry(NamedTuple):
    """Of a legend."""

    handle: Artist
    text: str
    place: float = math.inf
    """Where it stands. Entries without a place come last, in the order in which they are drawn."""


Entries: TypeAlias = list[Entry]
Panel: TypeAlias = Callable[[Axes], Entries]
Places: TypeAlias = Mapping[str, int]
"""By label: the index of each method's `line_style`."""

COLUMN_INCHES = 3.35
PAGE_INCHES = 6.875
ROUND_STEPS = (1, 2, 5, 10)
_LINE_CHARACTERS = 40
_HANDLE_INCHES = 0.5
_LETTER_INCHES = 0.058
# Okabe and Ito's colours, with wine for their yellow. Dashes and markers differ too, for print.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#000000", "#e69f00", "#56b4e9", "#882255")
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_MARKERS = "os^Dv<>PX"
# matplotlib's font has no Chinese, Japanese or Korean. These come with Linux, macOS and Windows.
_WIDER_FONTS = (
    "Noto Sans CJK JP",
    "WenQuanYi Micro Hei",
    "Droid Sans Fallback",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
)
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 7,
    "legend.title_fontsize": 7,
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
    installed = fontManager.get_font_names()
    fonts = {"font.family": ["DejaVu Sans", *(x for x in _WIDER_FONTS if x in installed)]}
    with matplotlib.style.context(["default", _STYLE, fonts]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        draw().savefig(stream, format=file_format, dpi=dpi, metadata=_UNDATED[file_format])
    return stream.getvalue()


def line_style(index: int) -> dict[str, Any]:
    return {
        "color": _COLOURS[index % len(_COLOURS)],
        "linestyle": _DASHES[index % len(_DASHES)],
        "marker": _MARKERS[index % len(_MARKERS)],
    }


def wrapped(text: str, characters: int = _LINE_CHARACTERS) -> str:
    """A long label is wrapped and never cut short, since two labels may differ anywhere."""
    return textwrap.fill(printable(text), characters)


def plain_log_ticks(axis: Axis, low: float, high: float, most: int = 8) -> None:
    """Label a logarithmic axis with plain numbers, as many a decade as there is room for."""
    decades = math.log10(high / low)
    steps = next((each for each in [(1, 2, 5), (1, 3)] if len(each) * decades < most), (1,))
    if high < 5 * low:
        axis.set_major_locator(MaxNLocator(most - 1, steps=ROUND_STEPS))
    else:
        axis.set_major_locator(LogLocator(subs=steps, numticks=most + 1))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())
    axis.set_minor_locator(NullLocator() if len(steps) > 1 else LogLocator(subs=(2, 5)))


def log_x(axes: Axes, low: float, high: float) -> None:
    axes.set(xscale="log", xlim=(low, high))
    plain_log_ticks(axes.xaxis, low, high)


def legend_below(figure: Figure, entries: Entries) -> None:
    """Put the legend outside the axes, where it hides no curve. The figure grows to make room."""
    distinct: dict[tuple[float, str], Entry] = {}
    for entry in sorted(entries, key=lambda entry: entry.place):
        distinct.setdefault((entry.place, entry.text), entry)
    handles = [entry.handle for entry in distinct.values()]
    labels = [wrapped(entry.text) for entry in distinct.values()]
    columns = _legend_columns(labels, figure.get_figwidth())
    lines = max("\n".join(column).count("\n") + 1 for column in columns)
    figure.set_figheight(figure.get_figheight() + 0.16 * lines)
    blanks = [" "] * len(labels)
    legend = figure.legend(
        handles,
        blanks,
        loc="outside lower center",
        ncols=len(columns),
        handlelength=3,
        columnspacing=1,
    )
    name_entries(legend, labels)


def name_entries(legend: Legend, labels: Sequence[str]) -> None:
    """They are named afterwards, since matplotlib drops labels that start with an underscore."""
    for entry, text in zip(legend.get_texts(), labels, strict=True):
        entry.set_text(text)


def _legend_columns(labels: Sequence[str], inches: float) -> list[list[str]]:
    """The fewest rows that fit the width. The columns are filled as matplotlib fills them."""
    for rows in range(1, len(labels)):
        split = np.array_split(np.array(labels, object), math.ceil(len(labels) / rows))
        columns = [list(column) for column in split]
        longest = [max(map(len, "\n".join(column).split("\n"))) for column in columns]
        if sum(_HANDLE_INCHES + _LETTER_INCHES * letters for letters in longest) <= inches:
            return columns
    return [list(labels)]
