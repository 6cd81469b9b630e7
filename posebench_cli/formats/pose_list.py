"""Pose lists, as submitted to the Aachen benchmark, and their relatives, such as trajectories."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import Code, Finding, InputError, counted
from posebench_cli.formats import matrices
from posebench_cli.formats.colmap import text as colmap_text
from posebench_cli.formats.text import cells, headers, pose_columns, table
from posebench_cli.formats.text.pose_columns import SPELLED, Reading
from posebench_cli.geometry import rotations
from posebench_cli.records.conventions import CAM_TO_WORLD, POSITION_FIRST, QUATERNION_FIRST
from posebench_cli.records.pose_set import LEAST_NANOSECONDS, PoseSet

_FOCAL_RANGE_PX = (50, 50_000)


@dataclass(frozen=True, kw_only=True)
class _Kind:
    """What a list's likeness to a known format says beyond its columns."""

    note: str = ""
    spelled: str = SPELLED
    names: tuple[int, ...] | None = None
    presumed: frozenset[str] = frozenset()
    unclear: str = ""
    is_trajectory: bool = False
    stamps_per_s: float | None = None


_TUM = _Kind(
    note="read as a TUM trajectory, camera to world",
    spelled="timestamp tx ty tz qx qy qz qw",
    presumed=CAM_TO_WORLD,
    is_trajectory=True,
    stamps_per_s=1,
)
_EUROC = replace(
    _TUM,
    note="read as a EuRoC trajectory, camera to world, in nanoseconds",
    spelled="timestamp,tx,ty,tz,qw,qx,qy,qz",
    stamps_per_s=1e9,
)
_MATRIX_ROWS = "r11 r12 r13 tx r21 r22 r23 ty r31 r32 r33 tz"


def recognises(path: Path, head: bytes) -> bool:
    return True


def input_files(path: Path) -> list[Path]:
    return [path]


def read(path: Path) -> PoseSet:
    survey = table.survey(path, 7, SPELLED)
    if survey.head.lstrip().startswith("NVM_V3") or colmap_text.recognises_images(
        survey.head.encode()
    ):
        cause = "a model cannot come from a pipe or in UTF-16. Give its path"
        raise InputError(f"{survey.source}: {cause}")
    reading = pose_columns.decide(survey)
    kind = _kind(survey, reading, path)
    layout = replace(reading.layout, names=kind.names or reading.layout.names)
    found = table.read(survey, layout, kind.spelled, pose_columns.columns_of)
    if not found.names and not found.faults:
        raise InputError(f"{survey.source}: holds no poses. Each line should be `{SPELLED}`")
    order = QUATERNION_FIRST if reading.matrix else reading.order
    numbers = found.numbers
    if not reading.matrix and order != QUATERNION_FIRST:
        numbers = numbers[:, np.argsort(order)]
    note = kind.note or reading.note
    poses = PoseSet(
        source=survey.source,
        names=found.names,
        numbers=numbers,
        layout=POSITION_FIRST if reading.position_first and kind.is_trajectory else order,
        declared=reading.declared,
        presumed=kind.presumed,
        unclear=reading.unclear or kind.unclear,
        lines=found.lines,
        named=bool(layout.names),
        is_trajectory=kind.is_trajectory,
        warnings=[Finding(Code.LAYOUT, note, survey.source)] if note else [],
        faults=found.faults,
    )
    if reading.matrix:
        poses = _from_matrices(poses)
    if kind.stamps_per_s:
        return _with_times(poses, kind.stamps_per_s)
    if kind.is_trajectory and poses.named:
        poses = replace(poses, names=list(map(_frame_index, poses.names)))
    least, most = _FOCAL_RANGE_PX
    plausible = len(found.names) and ((found.further >= least) & (found.further <= most)).all()
    if plausible and not reading.titles and not kind.presumed:
        poses = replace(poses, focals_px=found.further)
    return poses.without_repeats()


def _kind(survey: table.Survey, reading: Reading, path: Path) -> _Kind:
    """Only a list whose names are numbers can be anything but a plain one."""
    layout, matrix = reading.layout, reading.matrix
    if not layout.names:
        return _matrix_trajectory(matrix)
    column, start = layout.names[0], min(layout.numbers)
    rows = [row for row in layout.sample(survey) if len(row) > max(column, start)]
    stamps = _stamps([row[column] for row in rows])
    stamps = stamps[np.isfinite(stamps)]
    if 2 * len(stamps) <= len(rows):
        note = f"read as a name and a {matrix} a line, world to camera"
        return _Kind(note=note, spelled=f"name {_MATRIX_ROWS}") if matrix else _Kind()
    whole, nanoseconds = (stamps == stamps.round()).all(), stamps.min() > LEAST_NANOSECONDS
    if matrix:
        are_times = not whole or stamps.max() > 1e9
        return replace(_matrix_trajectory(matrix), stamps_per_s=1 if are_times else None)
    if reading.titles:
        return _titled_kind(survey, reading, path, nanoseconds)
    if start == column + 2 and whole and all(cells.number(row[start - 1]) is None for row in rows):
        return _lamar(survey, path, column, start - 1)
    if start > column + 1 or not reading.position_first:
        return _Kind()
    # EuRoC's files have all three of these marks, and TUM's seldom more than one.
    marks = (survey.separator in ",;") + int(nanoseconds) + (table.usual_width(rows) > start + 7)
    if marks == 2:
        cause = "this trajectory may be TUM's (qx qy qz qw) or EuRoC's (qw qx qy qz)"
        return replace(_TUM, unclear=cause, note="read as a trajectory")
    return _EUROC if marks == 3 else replace(_TUM, presumed=CAM_TO_WORLD | {"xyzw"})


def _titled_kind(survey: table.Survey, reading: Reading, path: Path, nanoseconds: bool) -> _Kind:
    titles, w_first = reading.titles, reading.order[0] == 3
    time, device = headers.find(titles, headers.TIME), headers.find(titles, "(device|sensor|rig)id")
    if headers.find(titles, headers.IMAGE, "image|img") is not None:
        return _Kind()
    if time is not None and device is not None:
        return _lamar(survey, path, time, device)
    if reading.order[4:] != (0, 1, 2) or (time is None and w_first):
        return _Kind()
    in_ns = any(re.search(r"(?i)time\w* ?[\[(_]ns|p_RS_R_x", line) for _, line in survey.top)
    kind = _EUROC if in_ns or (nanoseconds and w_first) else _TUM
    return kind if time is None else replace(kind, names=(time,))


def _matrix_trajectory(matrix: str) -> _Kind:
    note = f"read as a KITTI trajectory: a {matrix} a line, camera to world"
    return _Kind(note=note, spelled=_MATRIX_ROWS, presumed=CAM_TO_WORLD, is_trajectory=True)


def _lamar(survey: table.Survey, path: Path, time: int, device: int) -> _Kind:
    """LaMAR took kapture's columns and reversed the poses. Only kapture names its format."""
    kind = _Kind(spelled="timestamp, device_id, qw, qx, qy, qz, tx, ty, tz", names=(device, time))
    in_kapture = path.name == "trajectories.txt" and os.path.exists(  # noqa: PTH110  Never raises.
        path.parent / "records_camera.txt"
    )
    if in_kapture or any("kapture format" in line for _, line in survey.top):
        return replace(kind, note="read as kapture's trajectories, world to sensor")
    return replace(kind, note="read as LaMAR's poses, sensor to world", presumed=CAM_TO_WORLD)


def _stamps(texts: Sequence[str]) -> Floats:
    """NaN where a text is not a number."""
    return np.array(list(map(cells.number, texts)), dtype=float)


def _frame_index(name: str) -> str:
    """`np.savetxt` writes frame 7 as `7.0e+00`."""
    value = None if name.isdecimal() else cells.number(name)
    return str(int(value)) if value is not None and value.is_integer() else name


def _from_matrices(poses: PoseSet) -> PoseSet:
    """From (n, 12) numbers."""
    numbers, residuals = matrices.fitted(poses.numbers.reshape(-1, 3, 4))
    wrong = np.flatnonzero(residuals > matrices.TOLERANCE)
    numbers[wrong] = np.nan
    cause = (
        f"{counted(len(wrong), 'matrix', 'matrices')} scaled, mirrored or sheared. "
        "Write a rotation, or NaN for a failure"
    )
    sound = residuals[residuals <= matrices.TOLERANCE]
    return replace(
        poses,
        numbers=numbers,
        layout=matrices.LAYOUT,
        matrix_residual=float(np.median(sound)) if len(sound) else 0,
        faults=[*poses.faults, *poses.finding(Code.UNREADABLE, cause, wrong)],
    )


def _with_times(poses: PoseSet, stamps_per_s: float) -> PoseSet:
    """Real trajectories repeat stamps. The second `1.5` is named `1.5#2`."""
    times_s, unique = _stamps(poses.names) / stamps_per_s, list(poses.names)
    if len(set(unique)) < len(unique):
        seen = Counter[str]()
        for row, stamp in enumerate(poses.names):
            seen[stamp] += 1
            unique[row] = f"{stamp}#{seen[stamp]}" if seen[stamp] > 1 else stamp
    timed, timeless = replace(poses, names=unique, times_s=times_s), ~np.isfinite(times_s)
    if not timeless.any():
        return timed
    # A tracker that is lost may write a line of infinities, which says nothing.
    cause = "the timestamp is not a number. Mend it, or start the line with #"
    faults = poses.finding(
        Code.UNREADABLE, cause, np.flatnonzero(timeless & poses.cam_from_world.valid)
    )
    return replace(timed.only(np.flatnonzero(~timeless)), faults=[*poses.faults, *faults])


def write(poses: PoseSet) -> str:
    return table.write(poses.names, poses.cam_from_world.rows)


def write_tum(poses: PoseSet) -> str:
    """`timestamp tx ty tz qx qy qz qw`, camera to world."""
    assert poses.times_s is not None
    stamps = [np.format_float_positional(time, trim="0") for time in poses.times_s]
    cam_from_world = poses.cam_from_world
    xyzw = np.roll(rotations.inverse(cam_from_world.wxyz), -1, axis=-1)
    rows = table.write(stamps, np.column_stack([cam_from_world.centres, xyzw]))
    return f"# {_TUM.spelled}\n{rows}"
