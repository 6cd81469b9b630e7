"""Pose lists, as submitted to the Aachen benchmark: `name qw qx qy qz tx ty tz`."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from posebench_cli.arrays import Bools
from posebench_cli.findings import Finding, InputError
from posebench_cli.formats import cambridge, files
from posebench_cli.formats.colmap import text as colmap_text
from posebench_cli.formats.text import rows, table
from posebench_cli.geometry import rotations
from posebench_cli.geometry.poses import Poses
from posebench_cli.records.conventions import POSITION_FIRST
from posebench_cli.records.pose_set import PoseSet

_QUATERNION = "(q|quat|quaternion|qvec|r|rot|rotation|orientation)"
_POSITION = "(p|pos|position|c|centre|center)?"


def _has_unit_quaternion(numbers: list[float]) -> bool:
    return abs(math.hypot(*numbers[:4]) - 1) < 1e-4 or abs(math.hypot(*numbers[3:]) - 1) < 1e-4


FORM = rows.Form(
    "name qw qx qy qz tx ty tz",
    [
        ("qw", _QUATERNION + "?w"),
        *((f"q{axis}", _QUATERNION + axis) for axis in "xyz"),
        *((f"(t|tvec|trans|translation){axis}", axis, _POSITION + axis) for axis in "xyz"),
    ],
    _has_unit_quaternion,
)


def recognises(path: Path, head: bytes) -> bool:
    return True


def input_files(path: Path) -> list[Path]:
    return [path]


def read(path: Path) -> PoseSet:
    source, lines = files.source_name(path), files.list_lines(path)
    first = list(itertools.islice(lines, 10))
    head = "\n".join(line for _, line in first).encode()
    if head.lstrip().startswith(b"NVM_V3") or colmap_text.recognises_images(head):
        raise InputError(f"{source}: a model cannot come from a pipe or in UTF-16. Give its path")
    if not cambridge.recognises(first):
        return _read(source, itertools.chain(first, lines))
    poses = _read(source, cambridge.data_lines(itertools.chain(first, lines)))
    return replace(poses, layout=POSITION_FIRST, declared=frozenset({"centre"}))


def _read(source: str, lines: Iterable[tuple[int, str]]) -> PoseSet:
    found = table.read(source, lines, FORM)
    if not found.names and not found.faults:
        raise InputError(f"{source}: holds no poses. Each line should be `{FORM.spelled}`")
    numbers = np.array(found.numbers).reshape(-1, 7)
    return without_repeats(
        PoseSet(
            source=source,
            names=found.names,
            numbers=numbers,
            lines=found.lines,
            layout=found.layout,
            faults=found.faults,
        )
    )


def without_repeats(submission: PoseSet) -> PoseSet:
    """Keep each name's first line. A repeat with another pose is a fault."""
    first: dict[str, int] = {}
    firsts = np.array([first.setdefault(name, row) for row, name in enumerate(submission.names)])
    repeats = np.flatnonzero(firsts != np.arange(len(firsts)))
    if not repeats.size:
        return submission
    same = _same_poses(submission.poses_at(firsts[repeats]), submission.poses_at(repeats))
    faults, warnings = list(submission.faults), list(submission.warnings)
    for row in repeats[~same]:
        cause = f"{submission.names[row]!r} is given twice, with different poses. Keep one"
        lines = submission.lines_of([firsts[row], row])
        faults.append(Finding("duplicate", cause, submission.source, lines))
    if same.any():
        cause = "an earlier name and its pose are repeated; each counts once"
        warnings.append(
            Finding("repeated", cause, submission.source, submission.lines_of(repeats[same]))
        )
    kept = list(first.values())
    return replace(
        submission,
        names=list(first),
        numbers=submission.numbers[kept],
        lines=submission.lines_of(kept),
        faults=faults,
        warnings=warnings,
    )


def _same_poses(a: Poses, b: Poses) -> Bools:
    same_rotation = rotations.angle_between_rad(a.wxyz, b.wxyz) < 1e-12
    return (same_rotation & (a.translation == b.translation).all(axis=-1)) | ~(a.valid | b.valid)


def write(submission: PoseSet) -> str:
    return rows.write(submission.names, submission.cam_from_world.rows)
