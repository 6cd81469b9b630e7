"""The refusal of a table whose columns are unknown. It proposes some, for the user to check."""

import re

import numpy as np

from posebench_cli import names
from posebench_cli.arrays import Floats
from posebench_cli.findings import InputError, line_error, shorten
from posebench_cli.formats.lists import columns_by_header
from posebench_cli.formats.lists.reading import UnknownColumnsError
from posebench_cli.formats.text import cells, dialect, headers, rotation_evidence
from posebench_cli.formats.text.dialect import Survey
from posebench_cli.settings.column_words import (
    MATRIX,
    POSITION,
    QUATERNION,
    ROTATION,
    SKIP,
    SPLIT_TIME,
)

_XYZW = ("qx", "qy", "qz", "qw")


def refusal(survey: Survey, error: UnknownColumnsError, option: str) -> InputError:
    cause = str(error)
    message = f"{cause}{'' if cause.endswith('?') else '.'} {_advice(survey, option)}"
    if error.line:
        return line_error(survey.source, error.line, message)
    return InputError(f"{survey.source}: {message}")


def _advice(survey: Survey, option: str) -> str:
    request = f"Say what the columns hold with {option}"
    rows = [cells.split_with_name(line, survey.separator) for line in survey.sample]
    width = cells.usual_width(rows)
    rows = [row for row in rows if len(row) >= width]
    values = rotation_evidence.as_numbers(rows)
    titles = next((own for _, own, _ in dialect.header_lines(survey) if len(own) == width), [])
    pose = _pose_words(values, titles)
    if not pose:
        return request
    before_pose = range(min(pose))
    after_pose = range(max(pose) + 1, values.shape[1])
    keys = _key_words(rows, values, titles, before_pose or after_pose)
    labels = [column for column in before_pose if np.isnan(values[:, column]).all()]
    if tuple(keys.values()) == SPLIT_TIME and _differ(rows, labels):
        return "These are ROS messages about several frames. Keep the lines of one child frame"
    named = pose | keys
    words = [named.get(column, SKIP) for column in range(max(named) + 1)]
    line = " ".join(
        f"{word}={shorten(cell, 24)}" for word, cell in zip(words, rows[0], strict=False)
    )
    return f"{request}. If it is {option} '{' '.join(words)}', the first line reads: {line}"


def _differ(rows: list[list[str]], columns: list[int]) -> bool:
    return len({tuple(row[column] for column in columns) for row in rows}) > 1


def _pose_words(values: Floats, titles: list[str]) -> dict[int, str]:
    """By column, the likeliest words for the pose, or none."""
    if columns := columns_by_header.columns_of(titles):
        return dict(zip(columns, QUATERNION + POSITION, strict=True))
    is_number = np.count_nonzero(np.isfinite(values), axis=0) > 0

    def are_numbers(start: int) -> bool:
        return start >= 0 and int(is_number[start : start + 3].sum()) == 3

    if matrix := rotation_evidence.find_matrix(values):
        _, grid = matrix
        if grid.size > len(ROTATION):
            return dict(zip(grid[:3].ravel().tolist(), MATRIX, strict=True))
        start = int(grid.min())
        if are_numbers(start + len(ROTATION)):
            return dict(enumerate(ROTATION + POSITION, start))
        return dict(enumerate(POSITION + ROTATION, start - 3)) if are_numbers(start - 3) else {}
    scores = rotation_evidence.unit_scores(values, first=0)
    if any(scores.values()):
        start = max(scores, key=scores.__getitem__)
        before = values[:, max(start - 3, 0) : start]
        if start > 3 and are_numbers(start - 3) and (before % 1 > 0).any(axis=0).sum() > 1:
            return dict(enumerate(POSITION + _XYZW, start - 3))
        if are_numbers(start + 4):
            return dict(enumerate(QUATERNION + POSITION, start))
        if are_numbers(start - 3):
            return dict(enumerate(POSITION + _XYZW, start - 3))
    for axes in headers.vectors(titles).values():
        if columns := headers.along(axes, "xyz"):
            return dict(zip(columns, POSITION, strict=True))
    return dict(enumerate(POSITION, 1)) if values.shape[1] == 4 else {}


def _key_words(
    rows: list[list[str]], values: Floats, titles: list[str], columns: range
) -> dict[int, str]:
    """The likeliest of these columns for the name or the time, or none."""
    for column in columns:
        if names.has_extension(rows[0][column]):
            return {column: "name"}
    if 0 in columns and len(columns) > 2 and _is_ros_stamp(rows, values):
        return dict(enumerate(SPLIT_TIME))
    with np.errstate(all="ignore"):
        steps = np.diff(values, axis=0)
    rising = [column for column in columns if (steps[:, column] > 0).all() and len(steps)]
    # A clock takes larger steps than a count of the lines does, or has decimals.
    clocks = [column for column in rising if not (values[:, column] % 1 == 0).all()]
    clocks += [column for column in rising if np.median(steps[:, column]) >= 1000]
    if clocks:
        unit = re.search(r"_([mun]?s)$", titles[clocks[0]]) if titles else None
        return {clocks[0]: f"time[{unit[1]}]" if unit else "time"}
    unique = [column for column in columns if len({row[column] for row in rows}) == len(rows)]
    words = [column for column in unique if np.isnan(values[:, column]).all()]
    return dict.fromkeys([*words, *unique][:1], "name")


def _is_ros_stamp(rows: list[list[str]], values: Floats) -> bool:
    """Whether lines start as `ros2 topic echo --csv` writes a header: sec, nanosec, frame_id."""
    are_whole = all(row[0].isdecimal() and row[1].isdecimal() for row in rows)
    return are_whole and values[:, 1].max() < 1e9 and bool(np.isnan(values[:, 2]).all())
