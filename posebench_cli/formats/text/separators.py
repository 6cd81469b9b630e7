"""The one place that chooses what divides a file's cells."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from posebench_cli.formats.text.cells import WHITESPACE

_BARE_COMMA = re.compile(r"(?<!\d),|,(?!\d)")


def choose(lines: Sequence[str], merit: Callable[[str], Any]) -> str:
    """The separator in these lines that has the highest `merit`, or else whitespace.

    `merit` says how much of what the reader looks for it finds under a separator.
    """
    present = [mark for mark in _by_preference(lines) if any(mark in line for line in lines)]
    if len(present) == 1:
        return present[0]
    return max(present, key=merit, default=WHITESPACE)


def _by_preference(lines: Sequence[str]) -> str:
    """Spaces may only pad another separator, so they come last, unless commas may be decimal."""
    with_bare_comma = [line for line in lines if "," in line and _BARE_COMMA.search(line)]
    has_line_without_spaces = any(len(line.split()) == 1 for line in with_bare_comma)
    if has_line_without_spaces or 2 * len(with_bare_comma) >= len(lines):
        return ";\t|," + WHITESPACE
    return ";\t|" + WHITESPACE + ","
