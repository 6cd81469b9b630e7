"""KITTI's `times.txt`: the time of each frame, one a line."""

import math
from pathlib import Path

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import InputError, line_error
from posebench_cli.formats import files
from posebench_cli.formats.text import cells
from posebench_cli.records.stamps import Stamps


def read(path: Path) -> Floats:
    """(frames,), in seconds."""
    source = files.source_name(path)
    values: list[float] = []
    for number, line in files.list_lines(path):
        if not cells.is_content(line):
            continue
        text = cells.unquote(line.strip(" \t,;|"))
        value = cells.number(text)
        if value is None and not values and text.lstrip('"')[:1].isalpha():
            continue  # A title, or a header.
        if value is None or not math.isfinite(value):
            raise line_error(source, number, "expected one time a line, as in KITTI's times.txt")
        if values and value < values[-1]:
            raise line_error(source, number, "time runs backwards here")
        values.append(value)
    if not values:
        raise InputError(f"{source}: holds no times. Write one a line")
    stamps = Stamps(np.array(values))
    return stamps.values / stamps.units[0]
