"""Numbers, aligned columns and users' text, for a terminal."""

import math
import textwrap
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

WIDTH = 80
_Item = TypeVar("_Item")


def printable(text: str) -> str:
    """Control characters are spelled out, so that a name cannot drive the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def significant(value: float, digits: int = 3) -> str:
    if not value or not math.isfinite(value) or not 1e-4 <= abs(value) < 1e7:
        return f"{value:.{digits}g}"
    power = int(f"{value:.{digits - 1}e}".partition("e")[2])  # After rounding: 0.09999 is 0.100.
    return f"{value:.{max(digits - 1 - power, 0)}f}"


def percent(fraction: float) -> str:
    return f"{100 * fraction:.10g} %"


def columns(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """Lines of aligned cells: the first `left` columns to the left, the rest to the right."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        padded = []
        for index, (cell, most) in enumerate(zip(row, widths, strict=True)):
            gap = " " * (most - width(cell))
            padded.append(cell + gap if index < left else gap + cell)
        lines.append("  ".join(padded).rstrip())
    return lines


def width(text: str) -> int:
    """How many columns of a terminal the text takes."""
    if text.isascii():
        return len(text)
    visible = (c for c in text if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else items[0]


def wrapped(sentences: Iterable[str], most: int | None) -> list[str]:
    """Wrap at `most` columns. A pipe has no width, so a sentence stays one line for `grep`."""
    if most is None:
        return list(sentences)
    wrapper = textwrap.TextWrapper(
        most, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False
    )
    return [line for sentence in sentences for line in wrapper.wrap(printable(sentence))]


def blocks(items: Sequence[_Item], fits: Callable[[list[_Item]], bool]) -> list[list[_Item]]:
    """Cut the items into consecutive blocks, each of as many as fit, and of at least one."""
    found: list[list[_Item]] = []
    for item in items:
        if found and fits([*found[-1], item]):
            found[-1].append(item)
        else:
            found.append([item])
    return found


def paragraphs(*blocks: Iterable[str]) -> str:
    joined = ("\n".join(map(printable, block)) for block in blocks)
    return "\n\n".join(filter(None, joined)) + "\n"
