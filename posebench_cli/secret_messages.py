"""What a warning or an error may say while the reference is secret."""

import re
from collections.abc import Mapping

from posebench_cli.findings import Code

SUBMISSION = "the submission"
CODES = (
    Code.UNREADABLE,
    Code.DUPLICATE,
    Code.REPEATED,
    Code.INVALID,
    Code.LAYOUT,
    Code.UNCLEAR_CONVENTION,
    Code.QUATERNION_LENGTH,
    Code.DIGITS,
    Code.UNMATCHED,
    Code.LOOSE_NAMES,
    Code.MISSING_FOLDER,
    Code.MISSING_SCENE,
    Code.CONVENTION,
    Code.FRAME,
    Code.PAIRED_BY_ORDER,
    Code.LOST_RUN,
)
"""Their messages come from the submission alone, or hold only counts and flags."""


def subject(label: str, scene: str = "", run: int | None = None) -> str:
    """What a message says in place of a path, as in `ours (scene chess, run 2)`."""
    details = [f"scene {scene}"] if scene else []
    if run is not None:
        details.append(f"run {run}")
    name = label or SUBMISSION
    return f"{name} ({', '.join(details)})" if details else name


def without_paths(message: str, words_by_path: Mapping[str, str]) -> str:
    if not words_by_path:
        return message
    paths = "|".join(map(re.escape, sorted(words_by_path, key=len, reverse=True)))
    return re.sub(rf"(?<![\w/-])(?:{paths})(?!\w)", lambda path: words_by_path[path[0]], message)
