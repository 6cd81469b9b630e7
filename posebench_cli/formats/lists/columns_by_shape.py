"""Where the poses stand in a list without a header, if it has the shape of a known format."""

import re
from dataclasses import replace

import numpy as np

from posebench_cli import names
from posebench_cli.arrays import Floats
from posebench_cli.findings import InputError
from posebench_cli.formats import limits
from posebench_cli.formats.lists.reading import Reading, UnknownColumnsError
from posebench_cli.formats.text import cells, list_rows, rotation_evidence
from posebench_cli.formats.text.columns import Columns
from posebench_cli.formats.text.dialect import Survey

_NO_FORMAT = "no header names the columns, and no known format has"


def decide(survey: Survey) -> Reading:
    columns = Columns(numbered=_has_numbered_names(survey))
    if reading := of_matrices(survey, columns) or _without_names(survey):
        return reading
    rows = columns.sample(survey)
    values = rotation_evidence.as_numbers(rows)
    if rotation_evidence.has_positions_alone(values):
        return Reading(columns=Columns(numbers=tuple(range(1, 8))), position_first=True)

    # In a plain list the pose starts in the second column that is filled.
    filled = cells.filled_columns(rows)
    name, start = filled[:2] if len(filled) > 1 else (0, 1)
    end = filled[-1] + 1 if len(filled) > 1 else 0
    columns = replace(columns, names=(name,), numbers=tuple(range(start, start + 7)))
    places = _places_of_pose(rows, values, start, end)
    orders = [position_first for column, position_first in places if column == start]
    if not places:
        _refuse_stray_quaternions(values)
        orders = [_loose_order(survey, rows, values[:, start - 1 : end])]
    elif (start + 1, False) in places and _has_stamps_and_devices(rows, name, start):
        numbers = tuple(range(start + 1, start + 8))
        return Reading(columns=replace(columns, names=(start, name), numbers=numbers))
    elif not orders:
        raise UnknownColumnsError(f"{_NO_FORMAT} a pose from column {places[0][0] + 1} on")
    if len(orders) > 1 and (values[:, name] % 1 > 0).any():
        raise UnknownColumnsError("the quaternion may stand before the position, or after it")
    note = "the names were read with the number that ends them" if columns.numbered else ""
    return Reading(columns=columns, position_first=orders[0], note=note)


def of_matrices(survey: Survey, columns: Columns) -> Reading | None:
    """A matrix shows by its orthogonal rows. Whether each is a rotation is checked later."""
    rows = columns.sample(survey)
    found = rotation_evidence.find_matrix(rotation_evidence.as_numbers(rows))
    if found is None:
        return None
    kind, grid = found
    start = int(grid.min())
    before = tuple(column for column in cells.filled_columns(rows) if column < start)
    if len(before) > 1 or kind not in ("3x4 matrix", "4x4 matrix"):
        raise UnknownColumnsError(f"no known format has a {kind} from column {start + 1} on")
    numbers = tuple(grid[:3].ravel().tolist())
    return Reading(columns=replace(columns, names=before, numbers=numbers), matrix=kind)


def has_only_poses(survey: Survey) -> bool:
    """Whether a usual line has seven cells, and so no room for a name."""
    return cells.usual_width(Columns(names=()).sample(survey)) == 7


def _has_stamps_and_devices(rows: list[list[str]], stamp: int, device: int) -> bool:
    """Whether these columns are LaMAR's, and not a row's number and an image's name."""
    pairs = [(row[stamp], row[device]) for row in rows if len(row) > device]
    for number, word in pairs:
        if not number.isdecimal() or cells.number(word) is not None or names.has_extension(word):
            return False
    stamps = [float(number) for number, _ in pairs]
    are_unique = all(len(set(column)) == len(pairs) for column in zip(*pairs, strict=True))
    return not are_unique or max(stamps) > limits.MAX_IMAGES


def _places_of_pose(
    rows: list[list[str]], values: Floats, plain_start: int, end: int
) -> list[tuple[int, bool]]:
    """Each column where a pose's seven numbers may start, and whether the position is first.

    They lie before the column `end`.
    """
    scores = rotation_evidence.unit_scores(values, plain_start)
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
    return places


def _refuse_stray_quaternions(values: Floats) -> None:
    """Unit quaternions where no format has them show that the columns are not a format's."""
    scores = rotation_evidence.unit_scores(values, first=0)
    if any(scores.values()):
        start = max(scores, key=scores.__getitem__)
        raise UnknownColumnsError(f"{_NO_FORMAT} a quaternion from column {start + 1} on")


def _without_names(survey: Survey) -> Reading | None:
    """Seven numbers a line, of which the first four or the last four are a unit quaternion."""
    if not has_only_poses(survey):
        return None
    columns = Columns(names=(), numbers=tuple(range(7)))
    scores = rotation_evidence.unit_scores(
        rotation_evidence.as_numbers(columns.sample(survey)), first=0
    )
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
    if not any(cell.isdecimal() for row in plain for cell in row[1:2]):
        return False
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
    scores = rotation_evidence.unit_scores(rotation_evidence.as_numbers(rows))
    return max(scores.get(1, 0), scores.get(4, 0))


def _loose_order(survey: Survey, rows: list[list[str]], values: Floats) -> bool:
    """Whether the position is first, where no columns have unit length.

    A regressor's quaternions may have any length. But if the lines start with a number they may be
    TUM's too, or no poses at all, so the lengths must then be near 1 in one place alone.
    """
    numbers = rotation_evidence.informative(values[:, 1:8])
    if numbers.shape[1] < 7 or not len(numbers):
        return False
    if survey.separator == "," and values.shape[1] > 8 and not any(map(cells.has_decimals, rows)):
        raise InputError(f"{survey.source}: {list_rows.DECIMAL_COMMAS}")
    has_room_for_matrix = np.isfinite(values).sum(axis=1).max() >= 12
    names_are_numbers = np.isfinite(values[:, 0]).all()
    is_first = rotation_evidence.are_roughly_unit(numbers[:, :4])
    is_last = rotation_evidence.are_roughly_unit(numbers[:, 3:])
    if has_room_for_matrix or (names_are_numbers and is_first == is_last):
        cause = "no columns hold unit quaternions or rotation matrices. Is it a list of poses?"
        raise UnknownColumnsError(cause)
    return is_last and not is_first
