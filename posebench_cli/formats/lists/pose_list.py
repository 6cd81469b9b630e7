"""Pose lists, as submitted to the Aachen benchmark, and their relatives, such as trajectories."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import Code, Finding, InputError, NoPosesError, counted
from posebench_cli.formats import files, matrices
from posebench_cli.formats.colmap import text as colmap_text
from posebench_cli.formats.lists import confidence_column, list_kinds, timed
from posebench_cli.formats.text import cells, dialect, pose_columns, table
from posebench_cli.formats.text.columns import Columns
from posebench_cli.formats.text.pose_columns import SPELLED
from posebench_cli.records import conventions
from posebench_cli.records.conventions import CAM_TO_WORLD, POSITION_FIRST, QUATERNION_FIRST
from posebench_cli.records.pose_set import PoseSet

_FOCAL_RANGE_PX = (50, 50_000)
_POSITIONS = "timestamp x y z"


def recognises(path: Path, head: bytes) -> bool:
    return True


def input_files(path: Path) -> list[Path]:
    return [path]


def read(path: Path, confidence: int | str | None = None) -> PoseSet:
    """`confidence` is the number, from 1, or the title of the column that holds the confidences."""
    survey = dialect.survey(path, 7, SPELLED)
    is_nvm = survey.head.lstrip().startswith("NVM_V3")
    if is_nvm or colmap_text.recognises_images(survey.head.encode()):
        cause = "a model cannot come from a pipe or in UTF-16. Give its path"
        raise InputError(f"{survey.source}: {cause}")
    has_no_poses = not survey.sample and files.is_file(path)
    if has_no_poses and (positions := _read_positions(path, confidence)):
        return positions
    reading = pose_columns.decide(survey)
    kind = list_kinds.of(survey, reading, path)
    columns = replace(reading.columns, names=kind.names or reading.columns.names)
    columns = confidence_column.located(survey, replace(reading, columns=columns), confidence)
    found = table.read(survey, columns, kind.spelled, pose_columns.columns_of)
    if not found.names and not found.faults:
        raise NoPosesError(f"{survey.source}: holds no poses. Each line should be `{SPELLED}`")
    order = QUATERNION_FIRST if reading.matrix else reading.order
    numbers = found.numbers
    if order != QUATERNION_FIRST:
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
        named=bool(columns.names),
        is_trajectory=kind.is_trajectory,
        in_metres=kind.is_trajectory,
        warnings=[Finding(Code.LAYOUT, note, survey.source)] if note else [],
        faults=found.faults,
    )
    if reading.matrix:
        poses = _from_matrices(poses)
    elif kind.is_trajectory:
        poses = _with_positions_alone(poses)
    poses = confidence_column.rated(poses, found.remarks, confidence)
    if kind.is_timed:
        return timed.with_times(poses, list_kinds.stated_stamps_per_s(survey))
    if kind.is_trajectory and poses.named:
        poses = replace(poses, names=list(map(_frame_index, poses.names)))
    is_explained = reading.titles or kind.presumed or poses.confidences is not None
    if _are_focal_lengths(found.further) and not is_explained:
        poses = replace(poses, focals_px=found.further)
    return poses.without_repeats()


def _read_positions(path: Path, confidence: int | str | None) -> PoseSet | None:
    """A trajectory without orientations, or None unless lines have a time and three numbers."""
    survey = dialect.survey(path, 3, _POSITIONS)
    columns = Columns(numbers=(1, 2, 3))
    rows = columns.sample(survey)
    widths = (4,) if confidence is None else (4, 5)
    if cells.usual_width(rows) not in widths:
        return None
    stamps = list_kinds.stamps_in([row[0] for row in rows])
    if not (np.isfinite(stamps).all() and list_kinds.are_times(stamps)):
        return None
    columns = confidence_column.located(survey, pose_columns.Reading(columns=columns), confidence)
    found = table.read(survey, columns, _POSITIONS, pose_columns.columns_of)
    poses = PoseSet(
        source=survey.source,
        names=found.names,
        numbers=np.pad(found.numbers, ((0, 0), (0, 4))),
        layout=POSITION_FIRST,
        declared=CAM_TO_WORLD,
        lines=found.lines,
        is_trajectory=True,
        in_metres=True,
        faults=found.faults,
    )
    poses = confidence_column.rated(_with_positions_alone(poses), found.remarks, confidence)
    return timed.with_times(poses, list_kinds.stated_stamps_per_s(survey))


def _are_focal_lengths(values: Floats) -> bool:
    least, most = _FOCAL_RANGE_PX
    return bool(len(values) and ((values >= least) & (values <= most)).all())


def _frame_index(name: str) -> str:
    """`np.savetxt` writes frame 7 as `7.0e+00`."""
    value = None if name.isdecimal() else cells.number(name)
    return str(int(value)) if value is not None and value.is_integer() else name


def _from_matrices(poses: PoseSet) -> PoseSet:
    """Turn (n, 12) rows of [R | t] into seven numbers. One that is not rigid is a fault."""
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


def _with_positions_alone(poses: PoseSet) -> PoseSet:
    """A laser tracker or GPS measures no orientation, and its file has zeros in their place."""
    order = conventions.reorder(poses.layout, poses.convention)
    quaternions = poses.numbers[:, order[:4]]
    positions = poses.numbers[:, order[4:]]
    has_centres = "centre" in poses.convention
    if not has_centres or np.nan_to_num(quaternions).any() or not np.nan_to_num(positions).any():
        return poses
    numbers = poses.numbers.copy()
    numbers[:, order[0]] = 1
    numbers[:, order[1:4]] = 0
    note = Finding(Code.LAYOUT, "read as a trajectory of positions alone", poses.source)
    return replace(poses, numbers=numbers, has_orientations=False, warnings=[note])
