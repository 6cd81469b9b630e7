"""Where a list's poses stand: as its header says, or else as its geometry proves."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import InputError, line_error
from posebench_cli.formats.text import cells, headers, table
from posebench_cli.formats.text.table import Layout, Survey
from posebench_cli.records import conventions, names

SPELLED = "name qw qx qy qz tx ty tz"
TOLERANCE = 0.02
"""On a quaternion's length and a matrix's products. Two decimals stay within it."""

_CAMBRIDGE = re.compile(r"(?i)\bX\W+Y\W+Z\W+W\W+P\W+Q\W+R\b")
_QUATERNION = r"r|(.*_)?q(vec)?(_.*)?|.*(quat|rot|ori).*"
_CENTRE = r"c|(cam|camera)_?c|.*cent(er|re).*"
_EULER_ANGLES = ("roll(deg|rad)?", "pitch(deg|rad)?", "(yaw|heading)(deg|rad)?")
# In order of preference, for a header that has several.
_POSITIONS = (
    "t|tvec|trans|translation",
    "",
    f"p|pos|position|{_CENTRE}",
    r"(.*_)?(t|tvec|p)(_.*)?|.*(tran|pos|loc).*",
    "gt|est|pred|cam|camera",
    ".*",
)
# Where a matrix's [R | t] and its last row stand among its numbers.
_GRID = np.arange(16).reshape(4, 4)
_MATRICES = {
    "4x4 matrix": _GRID,
    "4x4 matrix by columns": _GRID.T,
    "3x4 matrix": _GRID[:3],
    "3x3 matrix": np.arange(9).reshape(3, 3),
}
_MATRIX_STARTS = 8
"""A matrix that starts later is a further column, after a whole pose."""
_ADD_HEADER = f"Add a header that names each column, such as `{SPELLED}`"


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The layout's numbers are qw qx qy qz tx ty tz, or the rows of [R | t]."""

    layout: Layout
    titles: Sequence[str] = ()
    matrix: str = ""
    position_first: bool = False
    """Without a header: whether the last four of the seven numbers are the unit ones."""
    declared: frozenset[str] = frozenset()
    unclear: str = ""
    note: str = ""

    @property
    def has_position_first(self) -> bool:
        """By the header or by the geometry."""
        return self.position_first or self.order[4:] == (0, 1, 2)

    @property
    def order(self) -> conventions.Layout:
        return tuple(map(sorted(self.layout.numbers).index, self.layout.numbers))


def decide(survey: Survey) -> Reading:
    if any(_CAMBRIDGE.search(line) for _, line in survey.top):
        layout = Layout(numbers=(4, 5, 6, 7, 1, 2, 3), titled=8)
        return Reading(layout=layout, titles=["name"], declared=frozenset({"centre"}))
    _refuse_angles(survey)
    for number, titles, in_comment in table.header_lines(survey):
        try:
            reading = _by_header(survey, titles)
        except InputError as error:
            raise line_error(survey.source, number, str(error)) from None
        # A comment may be about another file, so the numbers can overrule it.
        if reading and (not in_comment or not _is_disproved(survey, reading)):
            return reading
        if in_comment and not reading and _titles_each_column(survey, titles):
            cause = f"the header names a quaternion, but not its position as `{SPELLED}` does"
            raise line_error(survey.source, number, cause)
        if not in_comment:
            if matrix := _matrix(survey, Layout()):
                return matrix
            cause = f"the header must name all of `{SPELLED}`. If it is a title, start it with #"
            raise line_error(survey.source, number, cause)
    return _by_geometry(survey)


def _refuse_angles(survey: Survey) -> None:
    """Their order, axes and unit differ from one writer to the next."""
    width = table.usual_width(Layout().sample(survey))
    for number, line in survey.top:
        if "pitch" not in line.lower():
            continue
        titles = headers.titles(cells.comment_text(line) or line)
        if not all(headers.find(titles, angle) is not None for angle in _EULER_ANGLES):
            continue
        is_header = bool(headers.vectors(titles)) and width in (0, len(titles))
        if is_header and not _quaternions(titles) and not _matrix(survey, Layout()):
            cause = (
                "the header names roll, pitch and yaw, which are not read, since their order and "
                f"axes differ between programs. Write a quaternion: `{SPELLED}`"
            )
            raise line_error(survey.source, number, cause)


def _titles_each_column(survey: Survey, titles: list[str]) -> bool:
    """Whether a comment is this file's header, and has the four parts of a quaternion."""
    fits = len(titles) == table.usual_width(Layout().sample(survey))
    return fits and bool(_quaternions(titles))


def columns_of(titles: list[str]) -> tuple[int, ...]:
    """Those of qw qx qy qz tx ty tz, if the titles name them once."""
    try:
        return _titled(titles)[0]
    except InputError:
        return ()


def _quaternions(titles: list[str]) -> dict[str, tuple[int, ...]]:
    """The columns of w, x, y and z, by the stem of their titles."""
    vectors = headers.vectors(titles)
    bare_w = {"w": titles.index("w")} if "w" in titles else {}
    quaternions = {
        stem: columns
        for stem, axes in vectors.items()
        if re.fullmatch(_QUATERNION, stem)
        and (columns := headers.along(bare_w | axes, "wxyz", "0123", "1234"))
    }
    if not quaternions and (columns := headers.along(vectors.get("", {}), "wxyz")):
        return {"": columns}
    return quaternions


def _titled(titles: list[str]) -> tuple[tuple[int, ...], str]:
    """The pose's columns, and the stem of its position's titles."""
    vectors = headers.vectors(titles)
    quaternions = _quaternions(titles)
    positions: dict[str, tuple[int, ...]] = {}
    for pattern in _POSITIONS:
        positions = positions or {
            stem: columns
            for stem, axes in vectors.items()
            if stem not in quaternions
            and re.fullmatch(pattern, stem)
            and (columns := headers.along(axes, "xyz", "012", "123"))
        }
    if not quaternions or not positions:
        return (), ""
    for rivals in (quaternions, positions):
        if len(rivals) > 1:
            a, b, *_ = (titles[columns[0]][:40] for columns in rivals.values())
            raise InputError(
                f"the header has two sets of pose columns, with {a} and with {b}, "
                "so it is unclear which to read. Keep one set in each file"
            )
    [quaternion], [(stem, position)] = quaternions.values(), positions.items()
    return quaternion + position, stem


def _by_header(survey: Survey, titles: list[str]) -> Reading | None:
    numbers, position = _titled(titles)
    layouts = [
        replace(layout, numbered=numbered)
        for layout in table.titled_layouts(titles, numbers)
        for numbered in (False, True)
    ]
    if numbers and len(titles) == 7 and _has_only_poses(survey):
        layouts = [Layout(names=(), numbers=numbers, titled=7)]
    layout = max(layouts, key=lambda layout: _fit(survey, layout), default=None)
    if layout is None:
        return None
    shift, unclear = layout.numbers[0] - numbers[0], ""
    if titles[numbers[0]][-1:].isdigit() and "w" not in titles[numbers[0]]:
        first, last = titles[numbers[0]], titles[numbers[3]]
        unclear = (
            f"the header's {first} to {last} do not say where qw stands, nor whether the poses "
            "are world to camera"
        )
        in_order = (*sorted(layout.numbers[:4]), *layout.numbers[4:])
        layout = replace(layout, numbers=in_order)
    return Reading(
        layout=layout,
        titles=[""] * shift + titles[max(-shift, 0) :],
        declared=frozenset({"centre"} if re.fullmatch(_CENTRE, position) else ()),
        unclear=unclear,
        note="read in the order of the columns that the text at its top names" * (shift < 0),
    )


def _has_only_poses(survey: Survey) -> bool:
    """Whether a usual line has seven cells, and so no room for a name."""
    return table.usual_width(Layout(names=()).sample(survey)) == 7


def _fit(survey: Survey, layout: Layout) -> tuple[bool, float]:
    """Whether most lines have numbers in the layout's columns, and how near to unit quaternions."""
    score = _unit_score(table.sampled_numbers(survey, layout)[:, :4])
    return table.has_numbers(survey, layout), score


def _is_disproved(survey: Survey, reading: Reading) -> bool:
    has_numbers, score = _fit(survey, reading.layout)
    others = _unit_scores(_values(Layout().sample(survey)))
    return not has_numbers or (not score and any(others.values()))


def _values(rows: list[list[str]]) -> Floats:
    """(n, usual width), with NaN for text."""
    width = min(table.usual_width(rows), table.SAMPLED_CELLS)
    found = [[cells.number(cell) for cell in (row + [""] * width)[:width]] for row in rows]
    return np.array(found, dtype=float).reshape(len(rows), width)


def _informative(values: Floats) -> Floats:
    """Failed lines prove nothing, and a stand-in for failure counts once."""
    usable = (np.abs(values) < 1e50).all(axis=1) & values.any(axis=1)
    return np.unique(values[usable], axis=0)


def _unit_score(quaternions: Floats) -> float:
    """0 unless most are near unit length; the nearer, the closer to 1."""
    off = np.abs(np.linalg.norm(_informative(quaternions), axis=1) - 1)
    near, exact = (off < TOLERANCE).sum(), (off < 1e-4).sum()
    return float(near + exact) / (2 * len(off)) if 2 * near > len(off) else 0


def _unit_scores(values: Floats, first: int = 1) -> dict[int, float]:
    """For each column from `first` on, as the start of a quaternion."""
    return {i: _unit_score(values[:, i : i + 4]) for i in range(first, values.shape[1] - 3)}


def _name_column(rows: list[list[str]], start: int) -> tuple[int, ...]:
    """Among the cells before the pose: that with images' names, or else the first."""
    before = [column for column in table.filled_columns(rows) if column < start]
    images = [
        column
        for column in before
        if any(names.has_extension(row[column]) for row in rows if column < len(row))
    ]
    return tuple(images or before)[:1]


def _matrix(survey: Survey, layout: Layout) -> Reading | None:
    """A matrix shows by its orthogonal rows. Whether each is a rotation is checked later."""
    rows = layout.sample(survey)
    values = _values(rows)
    for (kind, grid), start in itertools.product(_MATRICES.items(), range(_MATRIX_STARTS)):
        if start + grid.size > values.shape[1] or not _are_matrices(values[:, start + grid]):
            continue
        if grid.size == 9:
            raise InputError(
                f"{survey.source}: the lines hold nine numbers of a rotation, which may run by "
                f"rows or by columns. Write the three rows of [R | t], or `{SPELLED}`"
            )
        numbers = tuple((start + grid[:3]).ravel().tolist())
        layout = replace(layout, names=_name_column(rows, start), numbers=numbers)
        return Reading(layout=layout, matrix=kind)
    return None


def _are_matrices(matrices: Floats) -> bool:
    """Whether most have three orthogonal rows, and any fourth row is 0 0 0 1."""
    flat = matrices.reshape(len(matrices), -1)
    flat = _informative(flat[matrices[:, :3, :3].any(axis=(1, 2))])
    matrices = flat.reshape(-1, *matrices.shape[1:])
    products = matrices[:, :3, :3] @ matrices[:, :3, :3].mT
    scale = np.trace(products, axis1=1, axis2=2)[:, None, None] / 3
    fits = (np.abs(products - scale * np.eye(3)) < TOLERANCE * scale).all(axis=(1, 2))
    if matrices.shape[1] == 4:
        fits &= np.abs(matrices[:, 3] - [0, 0, 0, 1]).max(axis=1) < 1e-5
    return bool(2 * fits.sum() > len(fits))


def _by_geometry(survey: Survey) -> Reading:
    layout = Layout(numbered=_has_numbered_names(survey))
    note = "the names were read with the number that ends them" * layout.numbered
    if matrix := _matrix(survey, layout):
        return matrix
    if nameless := _without_names(survey):
        return nameless
    rows = layout.sample(survey)
    filled, values = table.filled_columns(rows), _values(rows)
    if _has_positions_alone(values):
        return Reading(layout=Layout(numbers=tuple(range(1, 8))), position_first=True)
    plain, end = (filled[1], filled[-1] + 1) if len(filled) > 1 else (1, 0)
    scores = _unit_scores(values, plain)
    best = max(scores.values(), default=0)
    proved = [column for column, score in scores.items() if score and score >= 0.9 * best]
    if plain + 1 in proved and end > plain + 7 and all(row[plain:][:1] == ["0"] for row in rows):
        proved = [column for column in proved if column != plain]  # A camera's id is not qw.
    # Each rival is where the seven numbers start, and whether the quaternion is their end.
    rivals = [(column, False) for column in proved if column + 7 <= end]
    rivals += [(column - 3, True) for column in proved if column - 3 >= plain]
    rivals = [rival for rival in rivals if rival[0] == plain][:1] or rivals
    if len(rivals) > 1:
        a, b = sorted(start + 1 for start, _ in rivals)[:2]
        cause = f"the pose may start in column {a} or in column {b}"
        raise InputError(f"{survey.source}: {cause}. {_ADD_HEADER}")
    if not rivals:
        _refuse_without_evidence(survey, rows, values[:, plain - 1 : end])
    start, position_first = rivals[0] if rivals else (plain, False)
    name = _name_column(rows, start) or (0,)
    if start > plain:
        note = f"the pose was read from column {start + 1} on, and the name from {name[0] + 1}"
    layout = replace(layout, names=name, numbers=tuple(range(start, start + 7)))
    return Reading(layout=layout, position_first=position_first, note=note)


def _without_names(survey: Survey) -> Reading | None:
    """Seven numbers a line, of which the first four or the last four are a unit quaternion."""
    if not _has_only_poses(survey):
        return None
    layout = Layout(names=(), numbers=tuple(range(7)))
    scores = _unit_scores(_values(layout.sample(survey)), first=0)
    if not (scores[0] or scores[3]):
        return None
    return Reading(layout=layout, position_first=scores[3] >= scores[0])


def _has_positions_alone(values: Floats) -> bool:
    """Whether the lines are TUM's, with a stamp and a position but no quaternion."""
    if values.shape[1] != 8 or not np.isfinite(values[:, 0]).all():
        return False
    filled = np.nan_to_num(values) != 0
    # A plain list of turns about the origin is zero only in its last three columns.
    is_quaternion = _unit_score(values[:, 1:5]) > 0
    return bool(filled[:, 1:4].any() and not filled[:, 4:].any() and not is_quaternion)


def _has_numbered_names(survey: Survey) -> bool:
    """As in `frame 12`. In `frame12 340`, which is a name without it, the number is a count."""
    if survey.separator != cells.WHITESPACE:
        return False
    plain, numbered = Layout().sample(survey), Layout(numbered=True).sample(survey)
    labels = [a[0] for a, b in zip(plain, numbered, strict=True) if a != b]
    if not labels or "n" in cells.kinds(labels):
        return False
    if len(set(labels)) == len(plain) and all(re.search(r"\d", label) for label in labels):
        return False
    scores = [_unit_scores(_values(rows)) for rows in (plain, numbered)]
    before, after = (max(found.get(1, 0), found.get(4, 0)) for found in scores)
    repeated = len(set(labels)) < len(labels)
    zeros = all(row[1:2] == ["0"] for row in plain)
    return after > before or (after == before and (repeated or (zeros and after > 0)))


def _refuse_without_evidence(survey: Survey, rows: list[list[str]], values: Floats) -> None:
    """A regressor's quaternions may have any length, but a mere table of numbers is no list."""
    numbers = _informative(values[:, 1:8])
    if numbers.shape[1] < 7 or not len(numbers):
        return
    if survey.separator == "," and values.shape[1] > 8 and not any(map(table.has_decimals, rows)):
        raise InputError(f"{survey.source}: {table.DECIMAL_COMMAS}")
    near_unit = 0.5 < np.median(np.linalg.norm(numbers[:, :4], axis=1)) < 2
    if np.isfinite(values).sum(axis=1).max() >= 12 or (
        np.isfinite(values[:, 0]).all() and not near_unit
    ):
        cause = "no columns hold unit quaternions or rotation matrices. Is it a list of poses?"
        raise InputError(f"{survey.source}: {cause} If so: {_ADD_HEADER}")
