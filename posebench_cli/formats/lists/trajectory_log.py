"""The `.log` trajectories of Tanks and Temples, Redwood and Open3D.

Each frame has a line of three whole numbers, of which the first is its index, and then the four
lines of a camera-to-world matrix. Matrices without such lines follow no format, so their
direction is unknown.
"""

from pathlib import Path

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import Code, Finding, InputError, line_error
from posebench_cli.formats import files, matrices
from posebench_cli.formats.text import cells, lookalikes
from posebench_cli.records.conventions import CAM_TO_WORLD, EITHER_WAY
from posebench_cli.records.pose_set import PoseSet

_NOTE = "read as a .log trajectory of Tanks and Temples or Open3D, camera to world"


def recognises(path: Path, head: bytes) -> bool:
    lines = lookalikes.lines_of(head)
    return lookalikes.is_trajectory_log(lines) or lookalikes.stacked_rows(lines) > 0


def input_files(path: Path) -> list[Path]:
    return [path]


def read(path: Path) -> PoseSet:
    if height := lookalikes.stacked_rows(lookalikes.lines_of(files.head_of(path))):
        return _read_bare(path, height)
    lines, blocks = _blocks(path, [3, 4, 4, 4, 4])
    frames, seconds, thirds = blocks[:, :3].T
    world_from_cam = blocks[:, 3:].reshape(-1, 4, 4)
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


def _read_bare(path: Path, height: int) -> PoseSet:
    lines, blocks = _blocks(path, [4] * height)
    stacked = blocks.reshape(-1, height, 4)
    return PoseSet(
        source=str(path),
        names=list(map(str, range(len(lines)))),
        named=False,
        numbers=matrices.numbers(stacked, lambda row: f"{path}, line {lines[row]}"),
        layout=matrices.LAYOUT,
        unclear=f"holds {height}x4 matrices of {height} lines each, which {EITHER_WAY}",
        lines=lines,
        is_trajectory=True,
    )


def _blocks(path: Path, widths: list[int]) -> tuple[list[int], Floats]:
    """Each frame's first line, and its (n, sum(widths)) numbers, from lines of these widths."""
    starts: list[int] = []
    numbers: list[float] = []
    count = 0
    for number, line in files.list_lines(path):
        if not cells.is_content(line):
            continue
        row = lookalikes.numbers_of(line)
        if not count and not row:  # A title.
            continue
        width = widths[count % len(widths)]
        if width == 3 and not (len(row) == 3 and all(value.is_integer() for value in row)):
            raise line_error(path, number, "expected the three whole numbers before a matrix")
        if len(row) != width:
            raise line_error(path, number, "expected the four numbers of a matrix's row")
        if count % len(widths) == 0:
            starts.append(number)
        numbers += row
        count += 1
    if count % len(widths):
        raise line_error(path, starts[-1], "this frame's matrix is incomplete. The file is cut")
    return starts, np.reshape(numbers, (len(starts), -1))
