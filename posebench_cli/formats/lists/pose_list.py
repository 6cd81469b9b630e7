"""Pose lists, as submitted to the Aachen benchmark, and their relatives, such as trajectories."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import Code, Finding, InputError, NoPosesError, counted
from posebench_cli.formats import files, matrices
from posebench_cli.formats.colmap import text as colmap_text
from posebench_cli.formats.lists import (
    column_advice,
    columns_by_header,
    columns_by_shape,
    confidence_column,
    list_kinds,
    position_list,
    ros_messages,
    timestamps,
)
from posebench_cli.formats.lists.list_kinds import Kind
from posebench_cli.formats.lists.reading import (
    SPELLED,
    UNDECLARED,
    Declaration,
    Reading,
    UnknownColumnsError,
)
from posebench_cli.formats.text import cells, dialect, list_rows
from posebench_cli.formats.text.columns import Columns
from posebench_cli.formats.text.dialect import Survey
from posebench_cli.records import conventions
from posebench_cli.records.conventions import CAM_TO_WORLD, POSITION_FIRST, QUATERNION_FIRST
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import column_words

_FOCAL_RANGE_PX = (50, 50_000)
_MODEL_AS_LIST = "a model has no columns, and cannot come from a pipe or in UTF-16. Give its path"


def recognises(path: Path, head: bytes) -> bool:
    return True


def input_files(path: Path) -> list[Path]:
    return [path]


def read(path: Path, declaration: Declaration = UNDECLARED) -> PoseSet:
    if declaration.columns:
        return _read_as_declared(path, declaration)
    survey = _survey(path, 7, SPELLED)
    dialect.refuse_marked_formats(survey, SPELLED)
    if colmap_text.recognises_images(survey.head.encode()):
        raise InputError(f"{survey.source}: {_MODEL_AS_LIST}")
    if not survey.sample and files.is_file(path):
        narrow = _survey(path, 3, list_kinds.POSITIONS.spelled)
        if position_list.recognises(narrow):
            survey = narrow
    try:
        if survey.count == 3:
            reading = position_list.decide(survey, declaration)
            kind = list_kinds.POSITIONS
        else:
            reading = columns_by_header.decide(survey) or columns_by_shape.decide(survey)
            kind = list_kinds.of(survey, reading, path)
    except UnknownColumnsError as error:
        raise column_advice.refusal(survey, error, declaration.option) from None
    poses = _read_rows(survey, reading, kind, declaration)
    return _keyed(poses, kind, None, list_kinds.stated_stamps_per_s(survey))


def _survey(path: Path, count: int, spelled: str) -> Survey:
    survey = dialect.survey(path, count, spelled)
    if survey.head.lstrip().startswith("NVM_V3"):
        raise InputError(f"{survey.source}: {_MODEL_AS_LIST}")
    return survey


def _read_as_declared(path: Path, declaration: Declaration) -> PoseSet:
    words = column_words.parse(declaration.columns)
    kind = list_kinds.declared(words)
    survey = _survey(path, min(len(words.numbers), 7), kind.spelled)
    width = cells.usual_width(Columns(names=()).sample(survey))
    needed = max((*words.keys, *words.numbers)) + 1
    if 0 < width < needed:
        cause = f"{declaration.option} names {needed} columns, but the lines have {width}"
        raise column_advice.refusal(survey, UnknownColumnsError(cause), declaration.option)
    is_matrix = len(words.numbers) == len(column_words.MATRIX)
    columns = Columns(names=words.keys, numbers=words.numbers)
    reading = Reading(columns=columns, matrix="3x4 matrix" if is_matrix else "")
    poses = _read_rows(survey, reading, kind, declaration)
    return _keyed(replace(poses, columns=declaration.columns), kind, words.stamps_per_s, None)


def _read_rows(survey: Survey, reading: Reading, kind: Kind, declaration: Declaration) -> PoseSet:
    """The poses, named by their cells as they stand."""
    columns = replace(reading.columns, names=kind.names or reading.columns.names)
    wanted = declaration.confidence_column
    confidence = confidence_column.located(survey, replace(reading, columns=columns), wanted)
    child_frame = ros_messages.child_frame_column(survey)
    texts = tuple(column for column in (confidence, child_frame) if column is not None)
    columns = replace(columns, texts=texts, is_sparse=kind.is_timed)
    # Declared columns override every header, so none is looked for among the lines.
    columns_of = (lambda titles: ()) if declaration.columns else columns_by_header.columns_of
    found = list_rows.read(survey, columns, kind.spelled, columns_of)
    if not found.names and not found.faults:
        raise NoPosesError(f"{survey.source}: holds no poses. Each line should be `{kind.spelled}`")
    if child_frame is not None:
        ros_messages.require_one_child_frame(survey.source, found.texts[child_frame])
    note = kind.note or reading.note
    poses = PoseSet(
        source=survey.source,
        names=found.names,
        numbers=found.numbers,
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
    poses = _with_seven_numbers(poses, reading)
    if wanted is not None:
        poses = replace(poses, line_width=len(cells.filled_columns(columns.sample(survey))))
        poses = confidence_column.rated(
            poses, [] if confidence is None else found.texts[confidence], wanted
        )
    is_explained = reading.titles or kind.presumed or declaration.columns
    if _are_focal_lengths(found.further) and not is_explained and poses.confidences is None:
        poses = replace(poses, focals_px=found.further)
    return poses


def _with_seven_numbers(poses: PoseSet, reading: Reading) -> PoseSet:
    """From the numbers of `Reading.columns` to those of a `PoseSet`, in the order of the file."""
    if reading.matrix:
        return _from_matrices(poses)
    if len(reading.columns.numbers) == 3:
        numbers = np.pad(poses.numbers, ((0, 0), (0, 4)))
        poses = replace(poses, numbers=numbers, layout=POSITION_FIRST, declared=CAM_TO_WORLD)
        return _with_positions_alone(poses)
    order = reading.order
    if order != QUATERNION_FIRST:
        poses = replace(poses, numbers=poses.numbers[:, np.argsort(order)], layout=order)
    if not poses.is_trajectory:
        return poses
    if reading.position_first:
        poses = replace(poses, layout=POSITION_FIRST)
    return _with_positions_alone(poses)


def _keyed(
    poses: PoseSet, kind: Kind, declared_per_s: float | None, titled_per_s: float | None
) -> PoseSet:
    """With times, or with each name once."""
    if kind.is_timed:
        return timestamps.with_times(poses, declared_per_s, titled_per_s)
    if kind.is_trajectory and poses.named:
        poses = replace(poses, names=list(map(_frame_index, poses.names)))
    return poses.without_repeats()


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
    note = Finding(Code.LAYOUT, "read as positions alone", poses.source)
    return replace(poses, numbers=numbers, has_orientations=False, warnings=[note])
