"""Point lists: `name x y z`, perhaps followed by `cxx cxy cxz cyy cyz czz`."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from posebench_cli.findings import InputError, line_error
from posebench_cli.formats.text import cells, dialect, headers, list_rows
from posebench_cli.formats.text.columns import Columns, columns_under_header
from posebench_cli.formats.text.dialect import Survey
from posebench_cli.geometry.poses import MAX_COORDINATE
from posebench_cli.records.lists import PointSet

_PLAIN = "name x y z"
_WITH_COVARIANCE = f"{_PLAIN} cxx cxy cxz cyy cyz czz"
_ENTRIES = ("xx", "xy", "xz", "yy", "yz", "zz")
_SURVEYORS_AXES = ("e|east(ing)?", "n|north(ing)?", "h|u|z|up|height|elev(ation)?|alt(itude)?")
_ROWS, _COLUMNS = np.triu_indices(3)


def read(path: Path) -> PointSet:
    survey = dialect.survey(path, 3, _PLAIN)
    dialect.refuse_marked_formats(survey, _PLAIN)
    source = survey.source
    columns = _find_columns(survey)
    spelled = _PLAIN if len(columns.numbers) == 3 else _WITH_COVARIANCE
    found = list_rows.read(survey, columns, spelled, _columns_of)
    if found.faults:
        raise InputError(str(found.faults[0]))
    if not found.names:
        raise InputError(f"{source}: holds no points. Each line should be `{_PLAIN}`")
    numbers = found.numbers
    implausible = ~(np.abs(numbers) < MAX_COORDINATE).all(axis=1)
    if implausible.any():
        line = found.lines[int(implausible.argmax())]
        raise line_error(source, line, "a number is missing, NaN or infinite")
    first_row_of_name: dict[str, int] = {}
    first_rows = [first_row_of_name.setdefault(name, row) for row, name in enumerate(found.names)]
    conflicting = (numbers[first_rows] != numbers).any(axis=1)
    if conflicting.any():
        row = int(conflicting.argmax())
        first_line = found.lines[first_rows[row]]
        cause = f"{found.names[row]!r} is also on line {first_line}, with other numbers"
        raise line_error(source, found.lines[row], cause)
    names = list(first_row_of_name)
    kept = list(first_row_of_name.values())
    if numbers.shape[1] == 3:
        return PointSet(source, names, numbers[kept])
    covariances = numbers[:, [[3, 4, 5], [4, 6, 7], [5, 7, 8]]]
    variances = np.linalg.eigvalsh(covariances)
    singular = variances[:, 0] <= 1e-14 * np.abs(variances[:, 2])
    if singular.any():
        row = int(singular.argmax())
        cause = (
            f"the covariance of {found.names[row]!r} is not positive definite. "
            "Its order is cxx cxy cxz cyy cyz czz; write it with all its digits"
        )
        raise line_error(source, found.lines[row], cause)
    return PointSet(source, names, numbers[kept, :3], covariances[kept])


def _find_columns(survey: Survey) -> Columns:
    for number, titles, in_comment in dialect.header_lines(survey):
        candidates = list(columns_under_header(titles, _columns_of(titles)))
        for columns in candidates:
            if columns.has_numbers(survey):
                return _with_extent_of_names(survey, columns)
        if candidates and not in_comment:
            return candidates[0]  # The header is sound, so the error must be about a line.
        if not in_comment:
            cause = (
                f"the header must name one set of `{_PLAIN}` or `{_WITH_COVARIANCE}`. "
                "If it is a title, start it with #"
            )
            raise line_error(survey.source, number, cause)
    rows = Columns().sample(survey)
    filled = cells.filled_columns(rows)
    name, start = filled[:2] if len(filled) > 1 else (0, 1)
    count = 9 if any(cells.kinds(row[start:]).startswith("n" * 9) for row in rows) else 3
    columns = Columns(names=(name,), numbers=tuple(range(start, start + count)))
    return _with_extent_of_names(survey, columns)


def _columns_of(titles: list[str]) -> tuple[int, ...]:
    """The columns of x, y and z, then of any covariance. Empty unless one position is named."""
    position = _position_columns(titles)
    if len(position) != 3:
        return ()
    covariance = _columns_titled(titles, [f"(c|cov)?{entry}" for entry in _ENTRIES])
    if len(covariance) == 6:
        return position + covariance
    # Variances alone are further columns, but most of a covariance is a mistake.
    return position if len(covariance) <= 3 else ()


def _position_columns(titles: list[str]) -> tuple[int, ...]:
    """The columns of the vector that is the position, or none if several might be."""
    vectors = {}
    for stem, axes in headers.vectors(titles).items():
        xyz = headers.along(axes, "xyz")
        is_covariance_row = re.fullmatch("(c|cov)?_?x", stem)
        if xyz and not is_covariance_row:
            vectors[stem] = xyz
    if not vectors:
        return _columns_titled(titles, _SURVEYORS_AXES)
    known = [xyz for stem, xyz in vectors.items() if re.fullmatch("(p|pos|position|t)?(_2)?", stem)]
    candidates = known or list(vectors.values())
    return candidates[0] if len(candidates) == 1 else ()


def _columns_titled(titles: list[str], patterns: Iterable[str]) -> tuple[int, ...]:
    """A column for each pattern that some title fits."""
    found = (headers.find(titles, pattern) for pattern in patterns)
    return tuple(column for column in found if column is not None)


def _with_extent_of_names(survey: Survey, columns: Columns) -> Columns:
    """Decide whether the 7 of `mark 7 1.5 2.5 3.5` is x or a part of the name.

    No geometry tells, but names that would otherwise repeat do.
    """
    start = min(columns.numbers)
    end = max(columns.numbers) + 1
    width = max(columns.header_width, end)
    spare = [row for row in columns.sample(survey) if cells.kinds(row[width : width + 1]) == "n"]
    x_is_whole = all(row[start].isdecimal() for row in spare)
    decimals_run_on = any(
        cells.has_decimals(row[end : end + 1]) and cells.has_decimals(row[start:end])
        for row in spare
    )
    if not (x_is_whole and decimals_run_on):
        return columns
    labels = [row[columns.names[0]] for row in spare]
    if survey.separator == cells.WHITESPACE and len(set(labels)) < len(labels):
        return replace(columns, numbered=True)
    raise InputError(
        f"{survey.source}: the whole number after {labels[0][:40]!r} may be x, an id or part of "
        "the name. Add a header that names each column"
    )


def write(points: PointSet) -> str:
    numbers = points.xyz
    if points.covariances is not None:
        numbers = np.column_stack([numbers, points.covariances[:, _ROWS, _COLUMNS]])
    return list_rows.write(points.names, numbers)
