"""The `.log` trajectories of Tanks and Temples, Redwood and Open3D.

Each frame has a line of three whole numbers, of which the first is its index, and then the four
lines of a camera-to-world matrix.
"""

from pathlib import Path

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import Code, Finding, InputError, line_error
from posebench_cli.formats import files, matrices
from posebench_cli.formats.text import cells, marks
from posebench_cli.records.conventions import CAM_TO_WORLD
from posebench_cli.records.pose_set import PoseSet

_NOTE = "read as a .log trajectory of Tanks and Temples or Open3D, camera to world"
_LINES_A_FRAME = 5


def recognises(path: Path, head: bytes) -> bool:
    return marks.is_trajectory_log(marks.lines_of(head))


def input_files(path: Path) -> list[Path]:
    return [path]


def read(path: Path) -> PoseSet:
    lines, indices, world_from_cam = _frames(path)
    frames, seconds, thirds = indices.T
    # A file of pairs starts each matrix with two fragments and the number of all fragments.
    if ((frames < seconds) & (seconds < thirds)).all() and len(frames) > 1 and not np.ptp(thirds):
        raise InputError(
            f"{path}: this .log file holds transforms between pairs of fragments, not a "
            "trajectory. Give the file with a pose for each frame"
        )
    # An image that was not registered is written as the identity, with -1 as its second number.
    is_identity = (world_from_cam == np.eye(4)).all(axis=(1, 2))
    world_from_cam[is_identity & (seconds < 0) & (frames >= 0)] = np.nan
    return PoseSet(
        source=str(path),
        names=[str(int(frame)) for frame in frames],
        named=not np.array_equal(frames, np.arange(len(frames))),
        numbers=matrices.numbers(world_from_cam, lambda row: f"{path}, line {lines[row]}"),
        layout=matrices.LAYOUT,
        presumed=CAM_TO_WORLD,
        lines=lines,
        is_trajectory=True,
        warnings=[Finding(Code.LAYOUT, _NOTE, str(path))],
    ).without_repeats()


def _frames(path: Path) -> tuple[list[int], Floats, Floats]:
    """Each frame's first line, the (n, 3) numbers on it, and the (n, 4, 4) matrices."""
    lines: list[int] = []
    rows: list[list[float]] = []
    for number, line in files.list_lines(path):
        if not cells.is_content(line):
            continue
        row = marks.numbers_of(line)
        if not rows and not row:  # A title.
            continue
        if len(rows) % _LINES_A_FRAME == 0:
            if len(row) != 3 or not all(value.is_integer() for value in row):
                raise line_error(path, number, "expected the three whole numbers before a matrix")
            lines.append(number)
        elif len(row) != 4:
            raise line_error(path, number, "expected the four numbers of a matrix's row")
        rows.append(row)
    if len(rows) % _LINES_A_FRAME:
        raise line_error(path, lines[-1], "this frame's matrix is incomplete. The file is cut")
    blocks = [
        rows[start + 1 : start + _LINES_A_FRAME] for start in range(0, len(rows), _LINES_A_FRAME)
    ]
    return lines, np.array(rows[::_LINES_A_FRAME]), np.array(blocks)
