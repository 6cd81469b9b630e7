"""Where a list's poses stand: as its header says, or else as its geometry proves."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from posebench_cli import names
from posebench_cli.arrays import Floats
from posebench_cli.findings import InputError, line_error
from posebench_cli.formats.text import cells, dialect, evidence, headers, table
from posebench_cli.formats.text.columns import Columns, columns_under_header
from posebench_cli.formats.text.dialect import Survey
from posebench_cli.records import conventions

SPELLED = "name qw qx qy qz tx ty tz"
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
    """How a list is read. `columns.numbers` are qw qx qy qz tx ty tz, or the rows of [R | t]."""

    columns: Columns
    titles: Sequence[str] = ()
    matrix: str = ""
    """The kind of matrix that each line holds, if it holds one."""
    position_first: bool = False
    """Without a header: whether the last four of the seven numbers are the unit ones."""
    declared: frozenset[str] = frozenset()
    unclear: str = ""
    """Why the convention cannot be told, if it cannot."""
    note: str = ""

    @property
    def has_position_first(self) -> bool:
        """Whether the header or the geometry puts the position before the quaternion."""
        return self.position_first or self.order[4:] == (0, 1, 2)

    @property
    def order(self) -> conventions.Layout:
        left_to_right = sorted(self.columns.numbers)
        return tuple(left_to_right.index(column) for column in self.columns.numbers)


def decide(survey: Survey) -> Reading:
    if any(_CAMBRIDGE.search(line) for _, line in survey.top):
        columns = Columns(numbers=(4, 5, 6, 7, 1, 2, 3), header_width=8)
        return Reading(columns=columns, titles=["name"], declared=frozenset({"centre"}))
    _refuse_angles(survey)
    for number, titles, in_comment in dialect.header_lines(survey):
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
            if matrix := _matrix(survey, Columns()):
                return matrix
            cause = f"the header must name all of `{SPELLED}`. If it is a title, start it with #"
            raise line_error(survey.source, number, cause)
    return _by_geometry(survey)


def _refuse_angles(survey: Survey) -> None:
    """Refuse Euler angles, whose order, axes and unit differ from one writer to the next."""
    width = cells.usual_width(Columns().sample(survey))
    for number, line in survey.top:
        if "pitch" not in line.lower():
            continue
        titles = headers.titles(cells.comment_text(line) or line)
        if not all(headers.find(titles, angle) is not None for angle in _EULER_ANGLES):
            continue
        is_header = bool(headers.vectors(titles)) and width in (0, len(titles))
        if is_header and not _quaternions(titles) and not _matrix(survey, Columns()):
            cause = (
                "the header names roll, pitch and yaw, which are not read, since their order and "
                f"axes differ between programs. Write a quaternion: `{SPELLED}`"
            )
            raise line_error(survey.source, number, cause)


def _titles_each_column(survey: Survey, titles: list[str]) -> bool:
    """Whether a comment is this file's header, and has the four parts of a quaternion."""
    fits = len(titles) == cells.usual_width(Columns().sample(survey))
    return fits and bool(_quaternions(titles))


def columns_of(titles: list[str]) -> tuple[int, ...]:
    """The columns of qw qx qy qz tx ty tz, or none unless the titles name them just once."""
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
        for stem, axes in vectors.items():
            if stem in quaternions or not re.fullmatch(pattern, stem):
                continue
            if columns := headers.along(axes, "xyz", "012", "123"):
                positions[stem] = columns
        if positions:
            break
    if not quaternions or not positions:
        return (), ""
    for rivals in (quaternions, positions):
        if len(rivals) > 1:
            a, b, *_ = (titles[columns[0]][:40] for columns in rivals.values())
            raise InputError(
                f"the header has two sets of pose columns, with {a} and with {b}, "
                "so it is unclear which to read. Keep one set in each file"
            )
    [quaternion] = quaternions.values()
    [(stem, position)] = positions.items()
    return quaternion + position, stem


def _by_header(survey: Survey, titles: list[str]) -> Reading | None:
    numbers, position_stem = _titled(titles)
    candidates = []
    for candidate in columns_under_header(titles, numbers):
        candidates += [candidate, replace(candidate, numbered=True)]
    if numbers and len(titles) == 7 and _has_only_poses(survey):
        candidates = [Columns(names=(), numbers=numbers, header_width=7)]
    if not candidates:
        return None
    columns = max(candidates, key=lambda candidate: _fit(survey, candidate))
    shift = columns.numbers[0] - numbers[0]
    note = ""
    if shift < 0:
        titles_over_data = titles[-shift:]
        note = "read in the order of the columns that the text at its top names"
    else:
        titles_over_data = [""] * shift + titles
    unclear = ""
    first = titles[numbers[0]]
    if first[-1:].isdigit() and "w" not in first:
        last = titles[numbers[3]]
        unclear = (
            f"the header's {first} to {last} do not say where qw stands, nor whether the poses "
            "are world to camera"
        )
        in_order = (*sorted(columns.numbers[:4]), *columns.numbers[4:])
        columns = replace(columns, numbers=in_order)
    return Reading(
        columns=columns,
        titles=titles_over_data,
        declared=frozenset({"centre"} if re.fullmatch(_CENTRE, position_stem) else ()),
        unclear=unclear,
        note=note,
    )


def _has_only_poses(survey: Survey) -> bool:
    """Whether a usual line has seven cells, and so no room for a name."""
    return cells.usual_width(Columns(names=()).sample(survey)) == 7


def _fit(survey: Survey, columns: Columns) -> tuple[bool, float]:
    """Whether most lines have numbers in these columns, and their quaternions' `unit_score`."""
    score = evidence.unit_score(columns.sampled_numbers(survey)[:, :4])
    return columns.has_numbers(survey), score


def _is_disproved(survey: Survey, reading: Reading) -> bool:
    """Whether these columns lack numbers, or lack unit quaternions that other columns have."""
    has_numbers, score = _fit(survey, reading.columns)
    others = evidence.unit_scores(evidence.as_numbers(Columns().sample(survey)))
    return not has_numbers or (not score and any(others.values()))


def _name_column(rows: list[list[str]], start: int) -> tuple[int, ...]:
    """The first column before `start` that has images' names, or else the first filled one."""
    before = [column for column in cells.filled_columns(rows) if column < start]
    images = [
        column
        for column in before
        if any(names.has_extension(row[column]) for row in rows if column < len(row))
    ]
    return tuple(images or before)[:1]


def _matrix(survey: Survey, columns: Columns) -> Reading | None:
    """A matrix shows by its orthogonal rows. Whether each is a rotation is checked later."""
    rows = columns.sample(survey)
    values = evidence.as_numbers(rows)
    for (kind, grid), start in itertools.product(_MATRICES.items(), range(_MATRIX_STARTS)):
        if start + grid.size > values.shape[1] or not evidence.are_matrices(
            values[:, start + grid]
        ):
            continue
        if grid.size == 9:
            raise InputError(
                f"{survey.source}: the lines hold nine numbers of a rotation, which may run by "
                f"rows or by columns. Write the three rows of [R | t], or `{SPELLED}`"
            )
        numbers = tuple((start + grid[:3]).ravel().tolist())
        columns = replace(columns, names=_name_column(rows, start), numbers=numbers)
        return Reading(columns=columns, matrix=kind)
    return None


def _by_geometry(survey: Survey) -> Reading:
    """The reading of a list without a header, from where its rotations stand."""
    columns = Columns(numbered=_has_numbered_names(survey))
    if matrix := _matrix(survey, columns):
        return matrix
    if nameless := _without_names(survey):
        return nameless
    rows = columns.sample(survey)
    values = evidence.as_numbers(rows)
    if evidence.has_positions_alone(values):
        return Reading(columns=Columns(numbers=tuple(range(1, 8))), position_first=True)

    # In a plain list the pose starts in the second column that is filled.
    filled = cells.filled_columns(rows)
    plain_start = filled[1] if len(filled) > 1 else 1
    end = filled[-1] + 1 if len(filled) > 1 else 0
    places = _places_of_pose(rows, values, plain_start, end)
    if len(places) > 1:
        first, second = sorted(start + 1 for start, _ in places)[:2]
        cause = f"the pose may start in column {first} or in column {second}"
        raise InputError(f"{survey.source}: {cause}. {_ADD_HEADER}")
    if not places:
        _refuse_without_evidence(survey, rows, values[:, plain_start - 1 : end])
    start, position_first = places[0] if places else (plain_start, False)

    name = _name_column(rows, start) or (0,)
    note = ""
    if start > plain_start:
        note = f"the pose was read from column {start + 1} on, and the name from {name[0] + 1}"
    elif columns.numbered:
        note = "the names were read with the number that ends them"
    columns = replace(columns, names=name, numbers=tuple(range(start, start + 7)))
    return Reading(columns=columns, position_first=position_first, note=note)


def _places_of_pose(
    rows: list[list[str]], values: Floats, plain_start: int, end: int
) -> list[tuple[int, bool]]:
    """Each column where a pose's seven numbers may start, and whether the position is first.

    They lie before the column `end`. If they may start at `plain_start`, no other place counts.
    """
    scores = evidence.unit_scores(values, plain_start)
    best = max(scores.values(), default=0)
    quaternion_starts = [
        column for column, score in scores.items() if score and score >= 0.9 * best
    ]
    starts_with_zero = all(row[plain_start : plain_start + 1] == ["0"] for row in rows)
    if starts_with_zero and plain_start + 1 in quaternion_starts and end > plain_start + 7:
        # The zero is a camera's id, and not qw.
        quaternion_starts = [column for column in quaternion_starts if column != plain_start]
    places = [(column, False) for column in quaternion_starts if column + 7 <= end]
    places += [(column - 3, True) for column in quaternion_starts if column - 3 >= plain_start]
    plain_places = [place for place in places if place[0] == plain_start]
    return plain_places[:1] or places


def _without_names(survey: Survey) -> Reading | None:
    """Seven numbers a line, of which the first four or the last four are a unit quaternion."""
    if not _has_only_poses(survey):
        return None
    columns = Columns(names=(), numbers=tuple(range(7)))
    scores = evidence.unit_scores(evidence.as_numbers(columns.sample(survey)), first=0)
    if not (scores[0] or scores[3]):
        return None
    return Reading(columns=columns, position_first=scores[3] >= scores[0])


def _has_numbered_names(survey: Survey) -> bool:
    """Whether a whole number after the first word belongs to the name, as in `frame 12`.

    In `frame12 340` the first word is a name by itself, so the number is taken for a count.
    """
    if survey.separator != cells.WHITESPACE:
        return False
    plain = Columns().sample(survey)
    numbered = Columns(numbered=True).sample(survey)
    labels = [row[0] for row, other in zip(plain, numbered, strict=True) if row != other]
    if not labels or "n" in cells.kinds(labels):
        return False
    if len(set(labels)) == len(plain) and all(re.search(r"\d", label) for label in labels):
        return False
    plain_score = _score_after_name(plain)
    numbered_score = _score_after_name(numbered)
    if numbered_score != plain_score:
        return numbered_score > plain_score
    labels_repeat = len(set(labels)) < len(labels)
    all_zeros = all(row[1:2] == ["0"] for row in plain)
    return labels_repeat or (all_zeros and numbered_score > 0)


def _score_after_name(rows: list[list[str]]) -> float:
    """The `unit_score` of a quaternion that follows the name, at once or after a position."""
    scores = evidence.unit_scores(evidence.as_numbers(rows))
    return max(scores.get(1, 0), scores.get(4, 0))


def _refuse_without_evidence(survey: Survey, rows: list[list[str]], values: Floats) -> None:
    """A regressor's quaternions may have any length, but a mere table of numbers is no list."""
    numbers = evidence.informative(values[:, 1:8])
    if numbers.shape[1] < 7 or not len(numbers):
        return
    if survey.separator == "," and values.shape[1] > 8 and not any(map(cells.has_decimals, rows)):
        raise InputError(f"{survey.source}: {table.DECIMAL_COMMAS}")
    near_unit = 0.5 < np.median(np.linalg.norm(numbers[:, :4], axis=1)) < 2
    has_room_for_matrix = np.isfinite(values).sum(axis=1).max() >= 12
    names_are_numbers = np.isfinite(values[:, 0]).all()
    if has_room_for_matrix or (names_are_numbers and not near_unit):
        cause = "no columns hold unit quaternions or rotation matrices. Is it a list of poses?"
        raise InputError(f"{survey.source}: {cause} If so: {_ADD_HEADER}")
