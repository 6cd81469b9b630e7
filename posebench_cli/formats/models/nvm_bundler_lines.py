"""The lines of NVM and Bundler files: counts, and points with their measurements."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.findings import InputError, line_error
from posebench_cli.formats import files
from posebench_cli.formats.models.number_fields import Tokens, repeated_fields

_POINT = "x y z r g b n, then n times: image feature x y"
_POINTS_A_BLOCK = 2048


class Block(NamedTuple):
    """Where some whole points lie in the file."""

    first_line: int
    offset: int
    size: int


class Lines:
    """The lines of a file that are neither blank nor comments, taken in order."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines = (
            line for line in files.model_lines(path) if line[2].lstrip()[:1] not in (b"", b"#")
        )

    def take(self, count: int, what: str) -> list[tuple[int, bytes]]:
        return [(number, line.strip()) for number, _, line in self._take(count, what)]

    def count(self, what: str, most: int) -> int:
        """The number on the next line; 0 at the end of the file."""
        number, _, line = next(self._lines, (0, 0, b"0"))
        return parse_count(self.path, number, line.strip(), what, most)

    def skip_points(self, count: int, lines_a_point: int) -> list[Block]:
        """Step over the points, and return where they lie, so that they can be parsed later."""
        blocks = []
        for done in range(0, count, _POINTS_A_BLOCK):
            lines = self._take(min(count - done, _POINTS_A_BLOCK) * lines_a_point, "points")
            number, start, _ = lines[0]
            _, last_start, last = lines[-1]
            blocks.append(Block(number, start, last_start + len(last) - start))
        return blocks

    def _take(self, count: int, what: str) -> list[tuple[int, int, bytes]]:
        lines = list(islice(self._lines, count))
        if len(lines) < count:
            raise InputError(f"{self.path}: ends before the last of its {what}. It is cut")
        return lines


def parse_count(path: Path, line: int, field: bytes, what: str, most: int) -> int:
    if not field.isdigit() or len(field) > 18:
        raise files.unreadable_line(path, line, f"the number of {what}")
    if int(field) > most:
        raise line_error(path, line, f"over the limit of {most:,} {what}")
    return int(field)


def read_points(
    path: Path, blocks: Sequence[Block], lines_a_point: int
) -> tuple[Floats, Ints, Ints, Floats]:
    """The (points, 3) positions, the track lengths, and each measurement's image and (x, y)."""
    parsed = [_parse_points(b"", 1)]  # An empty block gives a file without points its shapes.
    with files.opened(path) as stream:
        for block in blocks:
            stream.seek(block.offset)
            text = stream.read(block.size)
            try:
                parsed.append(_parse_points(text, lines_a_point))
            except ValueError:
                line = block.first_line + _first_bad_point(text, lines_a_point)
                raise files.unreadable_line(path, line, _POINT) from None
    xyz, lengths, images, pixels = map(np.concatenate, zip(*parsed, strict=True))
    return xyz, lengths, images, pixels


def _parse_points(text: bytes, lines_a_point: int) -> tuple[Floats, Ints, Ints, Floats]:
    tokens = Tokens(text)
    firsts, sizes = (column.reshape(-1, lines_a_point) for column in tokens.data_lines())
    # The position, the colour and the track lie on one line, or on three.
    positions = firsts[:, 0]
    counts = positions + 6 if lines_a_point == 1 else firsts[:, -1]
    sizes = sizes.sum(axis=1)
    if (sizes < 7).any() or (counts != positions + 6).any():
        raise ValueError
    lengths = tokens.integers(counts)
    if (sizes % 4 != 3).any() or (lengths != sizes // 4 - 1).any():
        raise ValueError
    entries = repeated_fields(counts + 1, lengths, 4)
    xyz = tokens.floats(positions, 3)
    return xyz, lengths, tokens.integers(entries), tokens.floats(entries + 2, 2)


def _first_bad_point(text: bytes, lines_a_point: int) -> int:
    """How many lines of the text come before the first point that cannot be parsed."""
    lines = text.split(b"\n")
    rows = [row for row, line in enumerate(lines) if line.lstrip()[:1] not in (b"", b"#")]
    for start in range(0, len(rows), lines_a_point):
        point = b"\n".join(lines[row] for row in rows[start : start + lines_a_point])
        try:
            _parse_points(point, lines_a_point)
        except ValueError:
            return rows[start]
    return 0
