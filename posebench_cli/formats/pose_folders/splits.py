"""Which frames a dataset of pose files means to be scored, and which of them are absent."""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from posebench_cli.findings import Code, Finding, InputError, counted, line_error
from posebench_cli.formats import files
from posebench_cli.formats.pose_folders import absent_frames
from posebench_cli.formats.pose_folders.paths import (
    POSE_ENDING,
    RIO10_SEQUENCE,
    frame_stem,
    names_in,
    parent_of,
)
from posebench_cli.names import has_extension
from posebench_cli.records.lists import QueryList

_MOST_ABSENT = 100_000
"""Counting stops here, since a few stray numbers could imply millions of frames."""


def of_rio10(folder: Path, names: Sequence[str]) -> tuple[QueryList | None, list[Finding]]:
    """The validation frames of RIO10, or None if these are not several of its sequences."""
    # RIO10 maps with each scene's first sequence, and publishes poses for the second alone.
    sequences = {name.partition("/")[0] for name in names}
    if len(sequences) > 1 and all(map(RIO10_SEQUENCE.fullmatch, sequences)):
        rescans = sorted(name for name in sequences if not name.endswith("_01"))
        # A method's own folder, which may lack frames, has no mapping sequence.
        absent = _absent_by_sequence(folder, rescans) if len(rescans) < len(sequences) else []
        source = f"the validation sequence of {folder}"
        return QueryList("validation", source, _within(names, rescans)), _incomplete(folder, absent)
    return None, []


def faults_by_kind(poses: Path) -> list[Finding]:
    """A fault if these are the `test/poses` of DSAC* or ACE, and some of them are absent."""
    if parent_of(poses).resolve().name != "test":
        return []
    return _incomplete(poses, _absent_by_kind(poses))


def of_seven_scenes(path: Path, names: Sequence[str]) -> tuple[QueryList, list[Finding]]:
    """The test frames of 7-Scenes, whose `TestSplit.txt` writes `sequence1` for `seq-01`."""
    present = {name.partition("/")[0] for name in names}
    wanted = set()
    faults = []
    for number, line in files.list_lines(path):
        if not (content := line.partition("#")[0].strip()):
            continue
        if not (match := re.fullmatch(r"(?i)seq(?:uence)?[- ]?([0-9]{1,6})", content)):
            raise line_error(path, number, "expected a sequence, such as `sequence1`")
        sequence = f"seq-{int(match[1]):02}"
        wanted.add(sequence)
        if sequence not in present:
            zipped = os.path.lexists(path.with_name(f"{sequence}.zip"))
            remedy = f"Unpack {sequence}.zip" if zipped else "Restore it, or remove this line"
            cause = f"the test sequence {sequence} has no pose files. {remedy}"
            faults.append(Finding(Code.SPLIT_INCOMPLETE, cause, str(path), (number,)))
    if not wanted:
        raise InputError(f"{path}: names no sequence")
    length = absent_frames.full_length(path.parent.resolve().name, names)
    faults += _incomplete(path, _absent_by_sequence(path.parent, sorted(wanted & present), length))
    return QueryList("test", str(path), _within(names, wanted & present)), faults


def of_twelve_scenes(path: Path, names: Sequence[str]) -> tuple[QueryList, list[Finding]]:
    """The test frames of 12-Scenes, from `sequence0 [frames=357]  [start=0 ; end=356]`."""
    text = "\n".join(line for _, line in files.list_lines(path))
    if not (match := re.search(r"sequence0\s*\[frames=([0-9]{1,6})\]", text)):
        raise InputError(f"{path}: expected a line that starts with `sequence0 [frames=N]`")
    name_of_stem = {name.partition(".color.")[0]: name for name in names}
    stems = [f"data/frame-{index:06}" for index in range(int(match[1]))]
    absent = tuple(stem + POSE_ENDING for stem in stems if stem not in name_of_stem)
    listed = [name_of_stem[stem] for stem in stems if stem in name_of_stem]
    return QueryList("test", str(path), listed), _incomplete(path, absent)


def _absent_by_sequence(folder: Path, sequences: Iterable[str], length: int = 0) -> Iterable[str]:
    for sequence in sequences:
        for name in absent_frames.absent_poses(names_in(folder / sequence), length):
            yield f"{sequence}/{name}"


def _absent_by_kind(poses: Path) -> Iterable[str]:
    """The test frames of DSAC* and ACE that have no pose file, each by a file's name."""
    pose_files = [name for name in names_in(poses) if name.endswith(".txt")]
    posed = set(map(frame_stem, pose_files))
    kinds = [kind for kind in ("rgb", "calibration") if files.is_folder(parent_of(poses) / kind)]
    if not kinds:
        return []  # These are a method's own poses, which may lack frames.
    for kind in kinds:
        listing = names_in(parent_of(poses) / kind)
        others = [name for name in listing if has_extension(name) or name.endswith(".txt")]
        if len(others) > len(pose_files):
            return [f"{kind}/{name}" for name in others if frame_stem(name) not in posed]
    # Only the frames of 7-Scenes, since those that 12-Scenes has lost are left out on purpose.
    listing = pose_files + names_in(parent_of(poses) / "depth")
    return absent_frames.absent_poses([name for name in listing if name.startswith("seq-")])


def _incomplete(source: Path, absent: Iterable[str]) -> list[Finding]:
    names = tuple(islice(absent, _MOST_ABSENT))
    if not names:
        return []
    at_least = "at least " if len(names) == _MOST_ABSENT else ""
    cause = (
        f"the test split lacks {at_least}{counted(len(names), 'pose file')}. "
        "Unpack the scene again, or choose the frames with --queries"
    )
    return [Finding(Code.SPLIT_INCOMPLETE, cause, str(source), examples=names)]


def _within(names: Sequence[str], sequences: Iterable[str]) -> list[str]:
    starts = tuple(f"{sequence}/" for sequence in sequences)
    return [name for name in names if name.startswith(starts)]
