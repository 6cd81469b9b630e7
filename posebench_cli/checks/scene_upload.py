"""Is an upload of one file for each scene in the form that map-free's server takes?"""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from posebench_cli.benchmarks import SceneUpload
from posebench_cli.findings import Code, Finding, counted
from posebench_cli.formats import archives, files
from posebench_cli.records.pose_set import PoseSet

_FRAME = re.compile(r"\ufeff?seq1/frame_\d{5}\.jpg")
_SPELLED = "seq1/frame_00000.jpg qw qx qy qz tx ty tz confidence"
_NUMBERS = 8
_NAME = "has names unlike `seq1/frame_00000.jpg`, from which the server takes the frame's number"
_FORM = f"has lines that the server ignores. Write `{_SPELLED}` with single spaces between"
_NOT_FINITE = "has a confidence that is not finite, so the server ignores the pose"
_NEGATIVE = "has a negative confidence, for which the server scores nothing at all"


def form(submission: PoseSet, scene: str, upload: SceneUpload) -> list[Finding]:
    """The faults of one scene's file."""
    path = Path(submission.source)
    try:
        lines = files.content_of(path).decode().splitlines()
    except UnicodeDecodeError:
        return [Finding(Code.NOT_PLAIN, "is not UTF-8, as the server needs", submission.source)]
    lines_by_cause: dict[str, list[int]] = {}
    for number, line in enumerate(lines, 1):
        if cause := _fault_of(line.strip()):
            lines_by_cause.setdefault(cause, []).append(number)
    faults = [
        Finding(Code.NOT_PLAIN, cause, submission.source, tuple(numbers))
        for cause, numbers in lines_by_cause.items()
    ]
    if submission.convention - {"world-to-cam"}:
        cause = "is in another convention than the server's, which is wxyz and world to camera"
        faults.append(Finding(Code.NOT_PLAIN, cause, submission.source))
    return faults + _place(path, scene, upload)


def completeness(scenes: Sequence[str], upload: SceneUpload) -> list[Finding]:
    """Warnings, if these scenes are not those of one split. The server takes such an upload."""
    split, expected = max(upload.splits.items(), key=lambda item: len(set(item[1]) & set(scenes)))
    absent = tuple(scene for scene in expected if scene not in scenes)
    foreign = tuple(scene for scene in scenes if scene not in expected)
    found = []
    if absent:
        cause = f"the upload lacks {counted(len(absent), 'scene')} of the {split} split"
        found.append(Finding(Code.MISSING_SCENE, cause, details=upload.if_absent, examples=absent))
    if foreign:
        cause = f"the server ignores {counted(len(foreign), 'scene')} outside the {split} split"
        found.append(Finding(Code.UNMATCHED, cause, examples=foreign))
    return found


def _fault_of(line: str) -> str:
    """Why the server would not take this line; empty if it would, or if the line has no pose."""
    if not line or line.startswith("#"):
        return ""
    name, *words = line.split(" ")
    try:
        numbers = list(map(float, words))
    except ValueError:
        return _FORM
    if len(numbers) != _NUMBERS:
        return _FORM
    if not _FRAME.fullmatch(name):
        return _NAME
    confidence = numbers[-1]
    if not math.isfinite(confidence):
        return _NOT_FINITE
    return _NEGATIVE if confidence < 0 else ""


def _place(path: Path, scene: str, upload: SceneUpload) -> list[Finding]:
    if not re.fullmatch(upload.file_name.format(scene=".+"), path.name):
        cause = f"the server looks for {upload.file_name.format(scene=scene or 'SCENE')}. Rename it"
        return [Finding(Code.NAME_FORM, cause, str(path))]
    archive = archives.holding(path)
    members = archives.members(archive) if archive else []
    # A member of an archive's only folder is listed both with and without that folder.
    if any(member.name == path.name and member.parent != archive for member in members):
        cause = "has its files in a folder, where the server finds none. Pack the files themselves"
        return [Finding(Code.NAME_FORM, cause, str(archive))]
    return []
