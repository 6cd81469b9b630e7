"""Cambridge Landmarks' `dataset_*.txt`: the camera centre, then world-to-camera wxyz."""

import re
from collections.abc import Iterable, Iterator, Sequence

_COLUMNS = re.compile(r"(?i)\bX\W+Y\W+Z\W+W\W+P\W+Q\W+R\b")


def recognises(first_lines: Sequence[tuple[int, str]]) -> bool:
    return any(_COLUMNS.search(line) for _, line in first_lines)


def data_lines(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """The title is repeated where the training and test lists were joined."""
    return (
        (number, line)
        for number, line in lines
        if not (_COLUMNS.search(line) or line.startswith("Visual Landmark Dataset"))
    )
