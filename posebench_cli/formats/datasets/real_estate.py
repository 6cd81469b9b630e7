"""A clip of RealEstate10K: the video's address, and then a line for each frame.

A line holds a stamp in microseconds, four intrinsics, two zeros and a 3x4 world-to-camera matrix.
The intrinsics are shares of an image whose size is not stated, so they make no camera.
"""

import math
from pathlib import Path

import numpy as np

from posebench_cli.findings import Code, Finding, line_error
from posebench_cli.formats import files, matrices
from posebench_cli.formats.text import cells, lookalikes
from posebench_cli.records.pose_set import PoseSet

_SPELLED = "timestamp fx fy cx cy 0 0 r11 r12 r13 tx r21 r22 r23 ty r31 r32 r33 tz"
_NOTE = "read as a RealEstate10K clip, world to camera, in microseconds"
_STAMPS_PER_S = 1e6


def recognises(path: Path, head: bytes) -> bool:
    return lookalikes.is_real_estate(lookalikes.lines_of(head))


def input_files(path: Path) -> list[Path]:
    return [path]


def read(path: Path) -> PoseSet:
    rows: list[list[float]] = []
    lines: list[int] = []
    faults = []
    for number, line in files.list_lines(path):
        if not cells.is_content(line):
            continue
        row = lookalikes.numbers_of(line)
        if len(row) == lookalikes.REAL_ESTATE_NUMBERS and math.isfinite(row[0]):
            rows.append(row)
            lines.append(number)
        elif rows and lookalikes.URL.fullmatch(line):
            raise line_error(path, number, "a second clip starts here. Keep one clip in a file")
        elif rows or not _is_title(line):
            cause = f"expected RealEstate10K's `{_SPELLED}`. Mend it, or start the line with #"
            faults.append(Finding(Code.UNREADABLE, cause, str(path), (number,)))
    values = np.array(rows).reshape(-1, lookalikes.REAL_ESTATE_NUMBERS)
    stamps = values[:, 0]
    if len(backwards := np.flatnonzero(np.diff(stamps) < 0)):
        cause = "time runs backwards here. Keep one clip in a file, in the order of its frames"
        raise line_error(path, lines[backwards[0] + 1], cause)
    cam_from_world = values[:, 7:].reshape(-1, 3, 4)
    return PoseSet(
        source=str(path),
        names=[np.format_float_positional(stamp, trim="-") for stamp in stamps],
        numbers=matrices.numbers(cam_from_world, lambda row: f"{path}, line {lines[row]}"),
        layout=matrices.LAYOUT,
        lines=lines,
        is_trajectory=True,
        times_s=stamps / _STAMPS_PER_S,
        warnings=[Finding(Code.LAYOUT, _NOTE, str(path))],
        faults=faults,
    ).without_repeats()


def _is_title(line: str) -> bool:
    """Whether it is an address, a name or a header, and not a damaged frame."""
    words = line.replace(",", " ").replace(";", " ").split()
    return cells.kinds(words).count("n") <= len(words) / 2
