"""The marks of formats whose lines a reader of plain lists would half understand."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, takewhile

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.formats.text import cells, separators

REAL_ESTATE_NUMBERS = 19
URL = re.compile(r"""\s*["']?(?i:https?://|www\.)\S+\s*""")
MARKED_LINES = 30
"""How far from the top of a file its marks are looked for."""

_CHALLENGE_TITLES = {"rotationmatrix", "translationvector"}
_CHALLENGE_ROW = re.compile(r'[^;]*,"?([^;,\s]+;){8}[^;,\s]+"?,"?([^;,\s]+;){2}[^;,\s]+\s*')
_MOST_MARKED_CHARACTERS = 2000
_ROTATION_TOLERANCE = 0.05


def lines_of(head: bytes) -> list[str]:
    text = head.decode(json.detect_encoding(head), "replace")
    return text.splitlines()[:MARKED_LINES]


def format_of(lines: Sequence[str]) -> str | None:
    """The name of the format that starts with these lines, if it is one of those here."""
    if is_real_estate(lines):
        return "a RealEstate10K clip"
    if is_trajectory_log(lines):
        return "a .log trajectory"
    if stacked_rows(lines):
        return "a file of matrices, one below the other"
    if is_matching_challenge(lines):
        return "the Image Matching Challenge's CSV"
    return None


def numbers_of(line: str) -> list[float]:
    """The numbers of a line that holds nothing else, under any separator. Else none."""
    is_short = len(line) <= _MOST_MARKED_CHARACTERS
    return list(_numbers_of(line.strip(" \t,;|"))) if is_short else []


@lru_cache(maxsize=8 * MARKED_LINES)  # Each format looks at the same first lines.
def _numbers_of(bare: str) -> list[float]:
    def under(separator: str) -> list[float]:
        return cells.numbers(cells.split(bare, separator)) or []

    return under(separators.choose([bare], lambda separator: len(under(separator))))


def _rows_of_numbers(lines: Sequence[str]) -> Iterator[list[float]]:
    """Those of the lines that hold numbers alone."""
    return filter(None, map(numbers_of, filter(cells.is_content, lines)))


def is_real_estate(lines: Sequence[str]) -> bool:
    """Whether a line holds a stamp, four intrinsics, two more numbers and a 3x4 pose."""
    for row in _rows_of_numbers(lines):
        if len(row) != REAL_ESTATE_NUMBERS:
            continue
        is_failure = row[5:7] == [0, 0] and np.isnan(row[7:]).all()
        if is_failure or (_is_pose(row[7:]) and (min(row[1:3]) > 0 or row[5:7] == [0, 0])):
            return True
    return False


def _is_pose(row: Sequence[float] | Floats) -> bool:
    rotation = np.reshape(row, (3, 4))[:, :3]
    if not (np.abs(rotation) < 2).all():
        return False
    return bool(np.abs(rotation @ rotation.T - np.eye(3)).max() < _ROTATION_TOLERANCE)


def is_trajectory_log(lines: Sequence[str]) -> bool:
    """Whether the first numbers are a line of three and then four lines of four."""
    return [len(row) for row in islice(_rows_of_numbers(lines), 5)] == [3, 4, 4, 4, 4]


def stacked_rows(lines: Sequence[str]) -> int:
    """How many lines each matrix takes, if the lines are rows of 4x4 or 3x4 poses. Else 0."""
    rows = list(takewhile(lambda row: len(row) == 4, _rows_of_numbers(lines)))
    height = 4 if [0, 0, 0, 1] in rows[3::4] else 3
    blocks = [np.array(rows[start : start + 3]) for start in range(0, len(rows) - 2, height)]
    return height if any(map(_is_pose, blocks)) else 0


def is_matching_challenge(lines: Sequence[str]) -> bool:
    """Whether it has the challenge's header, or a row with the challenge's two packed cells."""
    short = [line for line in lines if len(line) <= _MOST_MARKED_CHARACTERS]
    return any(challenge_header(line) or _CHALLENGE_ROW.fullmatch(line) for line in short)


def challenge_header(line: str) -> tuple[str, list[str]] | None:
    """The separator, and the titles in lower-case letters alone, if this line is the header."""
    if "vector" not in line.lower():
        return None
    is_comment = cells.comment_text(line) is not None
    if is_comment and "rotation_matrix" not in line:  # It describes the columns in words.
        return None

    def under(separator: str) -> list[str]:
        return [re.sub("[^a-z]", "", cell.lower()) for cell in cells.split(line, separator)]

    separator = separators.choose([line], lambda mark: _CHALLENGE_TITLES.issubset(under(mark)))
    titles = under(separator)
    return (separator, titles) if _CHALLENGE_TITLES.issubset(titles) else None
