"""Where a list's poses stand, if a header says so."""

import re
from contextlib import suppress
from dataclasses import replace

from posebench_cli.findings import line_error
from posebench_cli.formats.lists import columns_by_shape
from posebench_cli.formats.lists.reading import SPELLED, Reading, UnknownColumnsError
from posebench_cli.formats.text import cells, dialect, headers, rotation_evidence
from posebench_cli.formats.text.columns import Columns, columns_under_header
from posebench_cli.formats.text.dialect import Survey
from posebench_cli.settings.column_words import MATRIX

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
_NO_PART_OF_A_POSE = "covariance|twist"


def decide(survey: Survey) -> Reading | None:
    """None if the list has no header."""
    if any(_CAMBRIDGE.search(line) for _, line in survey.top):
        columns = Columns(numbers=(4, 5, 6, 7, 1, 2, 3), header_width=8)
        return Reading(columns=columns, titles=["name"], declared=frozenset({"centre"}))
    _refuse_angles(survey)
    for number, titles, in_comment in dialect.header_lines(survey):
        try:
            reading = _of_matrices(survey, titles) or _of_quaternions(survey, titles)
        except UnknownColumnsError as error:
            error.line = number
            raise
        # A comment may be about another file, so the numbers can overrule it.
        if reading and (not in_comment or reading.matrix or not _is_disproved(survey, reading)):
            return reading
        if in_comment and not reading and _titles_each_column(survey, titles):
            cause = f"the header names a quaternion, but not its position as `{SPELLED}` does"
            raise UnknownColumnsError(cause, number)
        if not in_comment:
            if matrix := columns_by_shape.of_matrices(survey, Columns()):
                return matrix
            cause = f"the header must name all of `{SPELLED}`. If it is a title, start it with #"
            raise UnknownColumnsError(cause, number)
    return None


def _of_matrices(survey: Survey, titles: list[str]) -> Reading | None:
    """The reading under a header that has r11 to r33 and tx ty tz above their columns."""
    width = cells.usual_width(Columns().sample(survey))
    if len(titles) != width or not set(MATRIX) <= set(titles):
        return None
    numbers = tuple(map(titles.index, MATRIX))
    # What follows the matrix is its last row or a further column, unless its title is a name's.
    name = headers.name_column(titles, numbers if min(numbers) else ())
    columns = Columns(names=() if name is None else (name,), numbers=numbers, header_width=width)
    return Reading(columns=columns, titles=titles, matrix="3x4 matrix")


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
        if is_header and not _quaternions(titles) and not _has_matrices(survey):
            cause = (
                "the header names roll, pitch and yaw, which are not read, since their order and "
                f"axes differ between programs. Write a quaternion: `{SPELLED}`"
            )
            raise line_error(survey.source, number, cause)


def _has_matrices(survey: Survey) -> bool:
    return (
        rotation_evidence.find_matrix(rotation_evidence.as_numbers(Columns().sample(survey)))
        is not None
    )


def _titles_each_column(survey: Survey, titles: list[str]) -> bool:
    """Whether a comment is this file's header, and has the four parts of a quaternion."""
    fits = len(titles) == cells.usual_width(Columns().sample(survey))
    return fits and bool(_quaternions(titles))


def columns_of(titles: list[str]) -> tuple[int, ...]:
    """The columns of qw qx qy qz tx ty tz, or none unless the titles name them just once."""
    with suppress(UnknownColumnsError):
        return _titled(titles)[0]
    return ()


def _vectors(titles: list[str]) -> dict[str, dict[str, int]]:
    """Those that may be a part of a pose. ROS' Odometry has others under `pose` and beside it."""
    found = headers.vectors(titles)
    return {stem: axes for stem, axes in found.items() if not re.search(_NO_PART_OF_A_POSE, stem)}


def _quaternions(titles: list[str]) -> dict[str, tuple[int, ...]]:
    """The columns of w, x, y and z, by the stem of their titles."""
    vectors = _vectors(titles)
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
    vectors = _vectors(titles)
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
            raise UnknownColumnsError(f"the header has two sets of pose columns, with {a} and {b}")
    [quaternion] = quaternions.values()
    [(stem, position)] = positions.items()
    return quaternion + position, stem


def _of_quaternions(survey: Survey, titles: list[str]) -> Reading | None:
    numbers, position_stem = _titled(titles)
    candidates = []
    for candidate in columns_under_header(titles, numbers):
        candidates += [candidate, replace(candidate, numbered=True)]
    if numbers and len(titles) == 7 and columns_by_shape.has_only_poses(survey):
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


def _fit(survey: Survey, columns: Columns) -> tuple[bool, float]:
    """Whether most lines have numbers in these columns, and their quaternions' `unit_score`."""
    score = rotation_evidence.unit_score(columns.sampled_numbers(survey)[:, :4])
    return columns.has_numbers(survey), score


def _is_disproved(survey: Survey, reading: Reading) -> bool:
    """Whether these columns lack numbers, or lack unit quaternions that other columns have."""
    has_numbers, score = _fit(survey, reading.columns)
    others = rotation_evidence.unit_scores(rotation_evidence.as_numbers(Columns().sample(survey)))
    return not has_numbers or (not score and any(others.values()))
