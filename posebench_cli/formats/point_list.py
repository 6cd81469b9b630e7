"""Point lists: `name x y z`, perhaps followed by `cxx cxy cxz cyy cyz czz`."""

from pathlib import Path

import numpy as np

from posebench_cli.findings import InputError, line_error
from posebench_cli.formats import files
from posebench_cli.formats.text import rows, table
from posebench_cli.geometry.poses import MAX_COORDINATE
from posebench_cli.records.lists import PointSet

_XYZ = [(f"(p|pos|position|t)?{axis}",) for axis in "xyz"]
_ENTRIES = ("xx", "xy", "xz", "yy", "yz", "zz")
_ROWS, _COLUMNS = np.triu_indices(3)
_PLAIN = rows.Form("name x y z", _XYZ)
_WITH_COVARIANCE = rows.Form(
    "name x y z cxx cxy cxz cyy cyz czz", [*_XYZ, *((f"(c|cov)?{entry}",) for entry in _ENTRIES)]
)


def read(path: Path) -> PointSet:
    source, lines = files.source_name(path), list(files.list_lines(path))
    found = table.read(source, lines, _PLAIN)
    if not found.faults and _has_covariances(lines, found):
        found = table.read(source, lines, _WITH_COVARIANCE)
    if found.faults:
        raise InputError(str(found.faults[0]))
    if not found.names:
        raise InputError(f"{source}: holds no points. Each line should be `{_PLAIN.spelled}`")
    numbers = np.array(found.numbers)[:, found.layout]
    first: dict[str, int] = {}
    for row, name in enumerate(found.names):
        if not (np.abs(numbers[row]) < MAX_COORDINATE).all():
            raise line_error(source, found.lines[row], "a number is missing, NaN or infinite")
        if (numbers[first.setdefault(name, row)] != numbers[row]).any():
            cause = f"{name!r} is also on line {found.lines[first[name]]}, with other numbers"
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


def _has_covariances(lines: list[tuple[int, str]], plain: table.Table) -> bool:
    """True if the header names them or, without one, if any line has numbers enough."""
    if plain.header:
        starts = (line for _, line in lines[: plain.lines[0]]) if plain.lines else ()
        return any(rows.names_columns(line, _WITH_COVARIANCE) for line in starts)
    numbered = set(plain.lines)
    return any(rows.fits(line, _WITH_COVARIANCE) for number, line in lines if number in numbered)


def write(points: PointSet) -> str:
    numbers = points.xyz
    if points.covariances is not None:
        numbers = np.column_stack([numbers, points.covariances[:, _ROWS, _COLUMNS]])
    return rows.write(points.names, numbers)
