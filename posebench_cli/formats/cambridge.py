"""Cambridge Landmarks' `dataset_*.txt`: the camera centre, then world-to-camera wxyz."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from posebench_cli.conventions import POSITION_FIRST
from posebench_cli.formats import pose_list
from posebench_cli.scene import Submission

_COLUMNS = re.compile(r"(?i)\bX\W+Y\W+Z\W+W\W+P\W+Q\W+R\b")


def recognises(first_lines: Sequence[tuple[int, str]]) -> bool:
    return any(_COLUMNS.search(line) for _, line in first_lines)


def read(source: str, lines: Iterable[tuple[int, str]]) -> Submission:
    # The title is repeated where the training and test lists were joined.
    data = (
        (number, line)
        for number, line in lines
        if not (_COLUMNS.search(line) or line.startswith("Visual Landmark Dataset"))
    )
    poses = pose_list.read(source, data)
    return replace(poses, layout=POSITION_FIRST, convention=frozenset({"centre"}))
