"""Point lists: `name x y z`, perhaps followed by `cxx cxy cxz cyy cyz czz`."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from posebench_cli.findings import InputError, line_error
from posebench_cli.formats.text import cells, headers, table
from posebench_cli.formats.text.table import Layout, Survey
from posebench_cli.geometry.poses import MAX_COORDINATE
from posebench_cli.records.lists import PointSet

_PLAIN = "name x y z"
_WITH_COVARIANCE = f"{_PLAIN} cxx cxy cxz cyy cyz czz"
_ENTRIES = ("xx", "xy", "xz", "yy", "yz", "zz")
_SURVEYORS_AXES = ("e|east(ing)?", "n|north(ing)?", "h|u|z|up|height|elev(ation)?|alt(itude)?")
_ROWS, _COLUMNS = np.triu_indices(3)


def read(path: Path) -> PointSet:
    survey = table.survey(path, 3, _PLAIN)
    source, layout = survey.source, _layout(survey)
    spelled = _PLAIN if len(layout.numbers) == 3 else _WITH_COVARIANCE
    found = table.read(survey, layout, spelled, _columns_of)
    if found.faults:
        raise InputError(str(found.faults[0]))
    if not found.names:
        raise InputError(f"{source}: holds no points. Each line should be `{_PLAIN}`")
    numbers = found.numbers
    for row in np.flatnonzero(~(np.abs(numbers) < MAX_COORDINATE).all(axis=1))[:1]:
        raise line_error(source, found.lines[row], "a number is missing, NaN or infinite")
    first: dict[str, int] = {}
    firsts = [first.setdefault(name, row) for row, name in enumerate(found.names)]
    for row in np.flatnonzero((numbers[firsts] != numbers).any(axis=1))[:1]:
        name, line = found.names[row], found.lines[firsts[row]]
        cause = f"{name!r} is also on line {line}, with other numbers"
        raise line_error(source, found.lines[row], cause)
    kept = list(first.values())
    if numbers.shape[1] == 3:
        return PointSet(source, list(first), numbers[kept])
    covariances = numbers[:, [[3, 4, 5], [4, 6, 7], [5, 7, 8]]]
    variances = np.linalg.eigvalsh(covariances)
    for row in np.flatnonzero(variances[:, 0] <= 1e-14 * np.abs(variances[:, 2]))[:1]:
        cause = (
            f"the covariance of {found.names[row]!r} is not positive definite. "
            "Its order is cxx cxy cxz cyy cyz czz; write it with all its digits"
        )
        raise line_error(source, found.lines[row], cause)
    return PointSet(source, list(first), numbers[kept, :3], covariances[kept])


def _layout(survey: Survey) -> Layout:
    for number, titles, in_comment in table.header_lines(survey):
        for layout in table.titled_layouts(titles, _columns_of(titles)):
            if table.has_numbers(survey, layout):
                return _with_extent_of_names(survey, layout)
        if not in_comment:
            cause = (
                f"the header must name one set of `{_PLAIN}` or `{_WITH_COVARIANCE}`. "
                "If it is a title, start it with #"
            )
            raise line_error(survey.source, number, cause)
    rows = Layout().sample(survey)
    name, start, *_ = filled if len(filled := table.filled_columns(rows)) > 1 else (0, 1)
    count = 9 if any(cells.kinds(row[start:]).startswith("n" * 9) for row in rows) else 3
    layout = Layout(names=(name,), numbers=tuple(range(start, start + count)))
    return _with_extent_of_names(survey, layout)


def _columns_of(titles: list[str]) -> tuple[int, ...]:
    """Those of x, y and z, then of any covariance. None unless the titles name just one set."""
    sets = {
        stem: columns
        for stem, axes in headers.vectors(titles).items()
        if (columns := headers.along(axes, "xyz")) and not re.fullmatch("(c|cov)?_?x", stem)
    }
    known = [sets[stem] for stem in sets if re.fullmatch("(p|pos|position|t)?(_2)?", stem)]
    surveyed = tuple(c for axis in _SURVEYORS_AXES if (c := headers.find(titles, axis)) is not None)
    rivals = known or list(sets.values()) or [surveyed]
    entries = (headers.find(titles, f"(c|cov)?{entry}") for entry in _ENTRIES)
    columns = (*rivals[0], *(column for column in entries if column is not None))
    # Variances alone are further columns, but most of a covariance is a mistake.
    columns = columns[:3] if len(columns) <= 6 else columns
    return columns if len(rivals) == 1 and len(rivals[0]) == 3 and len(columns) in (3, 9) else ()


def _with_extent_of_names(survey: Survey, layout: Layout) -> Layout:
    """No geometry tells whether the 7 of `mark 7 1.5 2.5 3.5` is x, but repeated names do."""
    start, end = min(layout.numbers), max(layout.numbers) + 1
    width = max(layout.titled, end)
    spare = [row for row in layout.sample(survey) if cells.kinds(row[width : width + 1]) == "n"]
    if not all(row[start].isdecimal() for row in spare) or not any(
        table.has_decimals(row[end : end + 1]) and table.has_decimals(row[start:end])
        for row in spare
    ):
        return layout
    labels = [row[layout.names[0]] for row in spare]
    if survey.separator == cells.WHITESPACE and len(set(labels)) < len(labels):
        return replace(layout, numbered=True)
    raise InputError(
        f"{survey.source}: the whole number after {labels[0][:40]!r} may be x, an id or part of "
        "the name. Add a header that names each column"
    )


def write(points: PointSet) -> str:
    numbers = points.xyz
    if points.covariances is not None:
        numbers = np.column_stack([numbers, points.covariances[:, _ROWS, _COLUMNS]])
    return table.write(points.names, numbers)
