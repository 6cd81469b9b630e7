"""Which known format a list resembles, and what that says beyond its columns."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.formats.lists import ros_messages
from posebench_cli.formats.lists.reading import SPELLED, Reading, UnknownColumnsError
from posebench_cli.formats.text import cells, headers
from posebench_cli.formats.text.dialect import Survey
from posebench_cli.records.conventions import CAM_TO_WORLD, EITHER_WAY, NED, QUATERNION_FIRST
from posebench_cli.records.stamps import Stamps
from posebench_cli.settings import column_words

MATRIX_ROWS = " ".join(column_words.MATRIX)
TRAJECTORY_MARK = "# A trajectory, world to camera"
"""Starts a plain list whose names do not show that it is one."""
DIRECTION_MARK = "# World to camera"
"""Starts a plain list whose names might be taken for RIO10's."""

_RIO10_NAME = re.compile(r"seq\d\d_\d\d[/\\]frame-\d{6}")
_REPEAT = re.compile(r"#\d+\Z")
_TIME_UNIT = re.compile(r"(?i)\b(?:time ?(?:stamp)?|stamp|ts?) ?[\[(_ ]([mu\xb5n]?)s(?:ecs?)?\b")
_OPENVINS = re.compile(r"timestamp\(s\)\W+q\W+p\W+v\W+bg\W+ba\b")
_TURN_THEN_PLACE = re.compile(r"(?i)\b(q|quat\w*|orientation|rotation)\W+(p|pos|position)\b")
_WHICH_KEY = "the header does not say which column holds the name or the time"
_EUROC_TITLE = re.compile(r"[pq]_rs(_r)?_[wxyz]")


@dataclass(frozen=True, kw_only=True)
class Kind:
    note: str = ""
    """Tells the user how the list was read."""
    spelled: str = SPELLED
    """What a line should look like, for errors."""
    names: tuple[int, ...] | None = None
    """The columns of the name, if they are not those that the reading found."""
    presumed: frozenset[str] = frozenset()
    """The convention that the likeness suggests. The user may overrule it."""
    unclear: str = ""
    """Why the convention cannot be told, if it cannot."""
    is_trajectory: bool = False
    is_timed: bool = False


_TIMED_LIST = Kind(
    note="read as a trajectory of `timestamp qw qx qy qz tx ty tz`, world to camera",
    spelled="timestamp qw qx qy qz tx ty tz",
    is_trajectory=True,
    is_timed=True,
)
TUM = replace(
    _TIMED_LIST,
    note="read as a TUM trajectory, camera to world",
    spelled="timestamp tx ty tz qx qy qz qw",
    presumed=CAM_TO_WORLD,
)
_EUROC = replace(
    TUM,
    note="read as a EuRoC trajectory, camera to world",
    spelled="timestamp,tx,ty,tz,qw,qx,qy,qz",
)
_TITLED = replace(TUM, note="read as a trajectory in its header's order, camera to world")
POSITIONS = replace(TUM, note="", spelled="timestamp x y z")
_XYZW_TO_WORLD = CAM_TO_WORLD | {"xyzw"}


def declared(words: column_words.ColumnWords) -> Kind:
    """Named images are world to camera, as in the plain list, and trajectories the reverse."""
    kind = Kind(spelled=" ".join(words.words))
    if "name" in words.words:
        return kind
    return replace(kind, presumed=CAM_TO_WORLD, is_trajectory=True, is_timed=words.is_timed)


def of(survey: Survey, reading: Reading, path: Path) -> Kind:
    columns = reading.columns
    if not columns.names:
        return _kitti(reading.matrix) if reading.matrix else _without_names(reading)
    if len(columns.names) == 2:
        device, time = columns.names
        return _lamar(survey, path, time, device)
    stamp_columns = ros_messages.stamp_columns(survey, reading)
    has_name_title = headers.name_column(reading.titles) is not None
    column = stamp_columns[0] if stamp_columns and not has_name_title else columns.names[0]
    rows = [row for row in columns.sample(survey) if len(row) > max(column, *columns.numbers[:1])]
    names = [row[column] for row in rows]
    stamps = stamps_in(names)
    stamps = stamps[np.isfinite(stamps)]
    if 2 * len(stamps) <= len(rows):
        return _with_names(survey, names, reading)
    if reading.matrix:
        is_titled_time = headers.find(reading.titles[column : column + 1], headers.TIME) is not None
        is_timed = is_titled_time or are_times(stamps) or stamps.max() > 1e9
        return replace(_kitti(reading.matrix), is_timed=is_timed)
    if reading.titles:
        return _with_header(survey, reading, path, stamps, stamp_columns)
    return _without_header(survey, reading, rows, stamps)


def stamps_in(names: Sequence[str]) -> Floats:
    """(n,): each name as a number, or NaN. `1.5#2` is the second pose at 1.5."""
    return np.array([cells.number(without_repeat(name)) for name in names], dtype=float)


def without_repeat(name: str) -> str:
    return _REPEAT.sub("", name) if "#" in name else name


def are_times(stamps: Floats) -> bool:
    """Whether stamps are times. Whole numbers only count frames, unless they are dates."""
    return bool((stamps != stamps.round()).any() or Stamps(stamps).are_dates)


def are_rio10_names(names: Sequence[str]) -> bool:
    return bool(names) and all(map(_RIO10_NAME.fullmatch, names))


def count_rio10_names(names: Sequence[str]) -> int:
    return sum(1 for name in names if _RIO10_NAME.fullmatch(name))


def stated_stamps_per_s(survey: Survey) -> float | None:
    """How many stamps make a second, if a title such as `timestamp [ms]` says so."""
    for _, line in reversed(survey.top):
        if unit := _TIME_UNIT.search(line):
            return column_words.STAMPS_PER_S[unit[1].lower().replace("\xb5", "u") + "s"]
    return None


def _with_names(survey: Survey, names: Sequence[str], reading: Reading) -> Kind:
    if reading.matrix:
        kind = Kind(spelled=f"name {MATRIX_ROWS}")
        if reading.titles:
            return replace(kind, note="read as a name and a matrix a line, world to camera")
        cause = f"a name and a {reading.matrix} {EITHER_WAY}"
        return replace(kind, unclear=cause)
    is_marked = any(line.startswith(DIRECTION_MARK) for _, line in survey.top)
    # A misspelt name must not turn the other poses round.
    if 2 * count_rio10_names(names) > len(names) and not (reading.declared or is_marked):
        return Kind(note="read as RIO10's list, camera to world", presumed=CAM_TO_WORLD)
    return Kind()


def _without_names(reading: Reading) -> Kind:
    kind = Kind(spelled="tx ty tz qx qy qz qw", presumed=CAM_TO_WORLD, is_trajectory=True)
    if not reading.has_position_first:
        cause = "the lines have no names, and nothing tells whether they are world to camera"
        return Kind(spelled="qw qx qy qz tx ty tz", unclear=cause, is_trajectory=True)
    if reading.titles:
        return replace(kind, note=_TITLED.note)
    note = "read as a TartanAir trajectory: `tx ty tz qx qy qz qw`, camera to world"
    return replace(kind, note=f"{note}, with NED axes", presumed=_XYZW_TO_WORLD | {NED})


def _kitti(matrix: str) -> Kind:
    note = f"read as a KITTI trajectory: a {matrix} a line, camera to world"
    return Kind(note=note, spelled=MATRIX_ROWS, presumed=CAM_TO_WORLD, is_trajectory=True)


def _with_header(
    survey: Survey,
    reading: Reading,
    path: Path,
    stamps: Floats,
    stamp_columns: tuple[int, ...],
) -> Kind:
    titles = reading.titles
    numbers = reading.columns.numbers
    time = stamp_columns[0] if stamp_columns else headers.find(titles, headers.TIME)
    device = headers.find(titles, "(device|sensor|rig)id")
    if headers.find(titles, headers.IMAGE, "image|img") is not None:
        return Kind()
    if time is not None and device is not None:
        return _lamar(survey, path, time, device)
    w_is_first = numbers[0] == min(numbers[:4])
    if time is None:
        return _without_time_title(survey, reading, stamps, w_is_first)
    clocks_before_pose = headers.find_all(titles[: min(numbers)], headers.TIME)
    is_afterthought = time > max(numbers) and time not in reading.columns.names
    if not stamp_columns and (len(clocks_before_pose) > 1 or is_afterthought):
        raise UnknownColumnsError(_WHICH_KEY)
    position = titles[numbers[4]] if numbers[4] < len(titles) else ""
    if _EUROC_TITLE.fullmatch(position):
        kind = _EUROC
    elif reading.has_position_first:
        kind = _TITLED if w_is_first else TUM
    else:
        # Only the plain list's own titles, in its own order, mean its direction too.
        is_plain = reading.order == QUATERNION_FIRST and position.startswith("t")
        kind = _TIMED_LIST if is_plain else _TITLED
    return replace(kind, names=stamp_columns or (time,))


def _without_time_title(survey: Survey, reading: Reading, stamps: Floats, w_is_first: bool) -> Kind:
    """Under a header whose lines are keyed by numbers that it does not call times."""
    [key] = reading.columns.names
    before_pose = reading.titles[: min(reading.columns.numbers)]
    has_rivals = any(title for column, title in enumerate(before_pose) if column != key)
    title = reading.titles[key : key + 1]
    is_id = headers.name_column(title) is not None or not any(title)
    is_tum = reading.has_position_first and not w_is_first
    kind = TUM if is_tum else _plain(survey, stamps)
    if (has_rivals and kind.is_timed) or not (is_tum or is_id):
        raise UnknownColumnsError(_WHICH_KEY)
    if reading.has_position_first and not (is_tum or reading.declared):
        cause = f"numbered lines with the position first {EITHER_WAY}"
        return replace(kind, unclear=cause)
    return kind


def _without_header(
    survey: Survey, reading: Reading, rows: list[list[str]], stamps: Floats
) -> Kind:
    start = min(reading.columns.numbers)
    if not reading.has_position_first:
        return _with_quaternion_first(survey, stamps)
    # EuRoC's files have all three of these marks, and TUM's seldom more than one.
    marks = [
        survey.separator in ",;",
        Stamps(stamps).are_dates and Stamps(stamps).units == (1e9,),
        cells.usual_width(rows) > start + 7,
    ]
    if sum(marks) == 2:
        cause = "this trajectory may be TUM's (qx qy qz qw) or EuRoC's (qw qx qy qz)"
        return replace(TUM, unclear=cause, note="read as a trajectory")
    return _EUROC if all(marks) else replace(TUM, presumed=_XYZW_TO_WORLD)


def _with_quaternion_first(survey: Survey, stamps: Floats) -> Kind:
    top = "\n".join(line for _, line in survey.top)
    if _OPENVINS.search(top):
        note = "read as OpenVINS' state: `timestamp qx qy qz qw tx ty tz`, sensor to world"
        spelled = "timestamp qx qy qz qw tx ty tz"
        return replace(TUM, note=note, spelled=spelled, presumed=_XYZW_TO_WORLD)
    kind = _plain(survey, stamps)
    if kind.is_timed and (titles := _TURN_THEN_PLACE.search(top)):
        cause = f"the header's `{titles[0]}` does not say where qw stands, nor the direction"
        return replace(kind, note="read as a trajectory", unclear=cause)
    return kind


def _plain(survey: Survey, stamps: Floats) -> Kind:
    """A plain list whose names are numbers."""
    if are_times(stamps):
        return _TIMED_LIST
    if any(line.startswith(TRAJECTORY_MARK) for _, line in survey.top):
        return Kind(is_trajectory=True)
    return Kind()


def _lamar(survey: Survey, path: Path, time: int, device: int) -> Kind:
    """LaMAR took kapture's columns and reversed the poses. Only kapture names its format."""
    kind = Kind(spelled="timestamp, device_id, qw, qx, qy, qz, tx, ty, tz", names=(device, time))
    has_records = os.path.exists(path.parent / "records_camera.txt")  # noqa: PTH110  Never raises.
    in_kapture = path.name == "trajectories.txt" and has_records
    if in_kapture or any("kapture format" in line for _, line in survey.top):
        return replace(kind, note="read as kapture's trajectories, world to sensor")
    return replace(kind, note="read as LaMAR's poses, sensor to world", presumed=CAM_TO_WORLD)
