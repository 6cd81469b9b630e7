"""`{scene}` in paths: one run over every reference that fits."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from posebench_cli.findings import InputError
from posebench_cli.records.names import natural_key

PLACEHOLDER = "{scene}"
_Source = TypeVar("_Source")


def is_pattern(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and PLACEHOLDER in str(source)


def fill(source: _Source, scene: str) -> _Source | str:
    return str(source).replace(PLACEHOLDER, scene) if is_pattern(source) else source


def find(reference: object, submissions: Iterable[object]) -> list[str]:
    """The scenes' names in natural order, or one empty name for a plain reference."""
    submissions = list(submissions)
    if any(is_pattern(submission) != is_pattern(reference) for submission in submissions):
        raise InputError(f"{PLACEHOLDER} must be in the reference's path and in every submission's")
    if not is_pattern(reference):
        return [""]
    scenes = matches(str(reference))
    if not scenes:
        raise InputError(f"{reference}: no file or folder fits this pattern")
    # Where both lie in one folder, `{scene}.txt` also fits `chess_hloc.txt`.
    taken = {Path(fill(str(pattern), scene)) for pattern in submissions for scene in scenes}
    scenes = [s for s in scenes if Path(fill(str(reference), s)) not in taken] or scenes
    for pattern in submissions:
        if not any(exists(pattern, scene) for scene in scenes):
            raise InputError(f"{pattern}: exists for no scene; tried {fill(pattern, scenes[0])}")
    return scenes


def exists(source: object, scene: str) -> bool:
    return not is_pattern(source) or os.path.lexists(fill(str(source), scene))


def matches(pattern: str) -> list[str]:
    first, *rest = str(Path(pattern)).split(PLACEHOLDER)
    paths = glob.glob("*".join(map(glob.escape, [first, *rest])))  # noqa: PTH207
    regex = re.escape(first) + "(?P<scene>.+)" + "(?P=scene)".join(map(re.escape, rest))
    if pattern.endswith(("/", os.sep)):
        paths = [path for path in paths if Path(path).is_dir()]
    found = (re.fullmatch(regex, path, re.DOTALL) for path in paths)
    return sorted((match["scene"] for match in found if match), key=natural_key)
