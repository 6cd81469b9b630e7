"""The runs that a glob stands for, with or without `{scene}`."""

import glob
import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from posebench_cli.findings import InputError
from posebench_cli.formats.inputs import files_behind
from posebench_cli.names import naturally_sorted
from posebench_cli.scoring.load import scenes
from posebench_cli.settings import Settings


@dataclass(frozen=True, kw_only=True)
class OtherInputs:
    """The paths that are read besides the submissions. Each may have `{scene}` in it."""

    reference: str
    """Empty if it is in memory."""
    mapped_scenes: Sequence[str]
    """The scenes of a reference that is a mapping of them."""
    rest: Sequence[str]
    settings: Settings
    """They choose the scenes."""


class _File(NamedTuple):
    """A path that a glob fits."""

    path: str
    scene: str
    run: str
    """The path with `{scene}` in place of the scene's name."""


def has_wildcards(path: str) -> bool:
    return re.search(r"[*?\[]", path) is not None


def paths(pattern: str) -> list[str]:
    """All that the glob fits, in any scene."""
    return glob.glob(str(Path(pattern)).replace(scenes.PLACEHOLDER, "*"))  # noqa: PTH207


def runs(pattern: str, others: OtherInputs | None) -> list[str]:
    """Each keeps its `{scene}`. Without `others`, the scenes' names are guessed from the paths."""
    found = paths(pattern)
    names = _scene_names(pattern, found, others) if others else []
    if others and found:
        taken = _taken(others, names)
        found = [path for path in found if os.path.realpath(path) not in taken]
        if not found:
            raise InputError(f"{pattern}: fits only the reference or another input, and no run")
    fits = _of_known_scenes(pattern, found, names) or _fits(pattern, found, None)
    if others and names:
        # A run that only other scenes have is not lost in these.
        scored = scenes.chosen(names, others.settings)
        fits = [fit for fit in fits if fit.scene in scored] or fits
    if _names_tell_runs(fits):
        return naturally_sorted({fit.run for fit in fits})
    return _runs_in_order(pattern, fits)


def _names_tell_runs(fits: Sequence[_File]) -> bool:
    """Whether the files' names say which run each belongs to.

    Seeds recur from scene to scene. Time stamps do not, except for a few by chance.
    """
    scenes_per_run = Counter(fit.run for fit in fits)
    most_files = max(Counter(fit.scene for fit in fits).values(), default=0)
    if len(scenes_per_run) == most_files:
        return True
    recurring = sum(scenes_per_run[fit.run] > 1 for fit in fits)
    return most_files > 1 and 2 * recurring >= len(fits)


def _runs_in_order(pattern: str, fits: Sequence[_File]) -> list[str]:
    """The first run has each scene's first file, and so on. A scene with fewer lacks the last."""
    scene_of_path = {fit.path: fit.scene for fit in fits}
    files_so_far = Counter[str]()
    paths_by_number: dict[int, dict[str, str]] = {}
    for path in naturally_sorted(scene_of_path):
        scene = scene_of_path[path]
        files_so_far[scene] += 1
        paths_by_number.setdefault(files_so_far[scene], {})[scene] = path
    found: list[str] = []
    for number, own in paths_by_number.items():
        name = f"{pattern} (run {number})" if len(paths_by_number) > 1 else pattern
        run = scenes.OneFileEach(name)
        run.paths = own
        found.append(run)
    return found


def _fits(pattern: str, found: Sequence[str], scene: str | None) -> list[_File]:
    """Those of the paths that the glob fits in this scene, or in any."""
    first, *rest = map(_captured, str(Path(pattern)).split(scenes.PLACEHOLDER))
    name = "[^/]+?" if scene is None else re.escape(scene)
    # The groups alternate: a piece of the path, the scene's name, the next piece, and so on.
    regex = re.compile(first + "".join(f"({name}){piece}" for piece in rest), re.DOTALL)
    fits = []
    for path in found:
        if match := regex.fullmatch(path):
            pieces = match.groups()[::2]
            own_scene = match[2] if rest else ""
            fits.append(_File(path, own_scene, scenes.PLACEHOLDER.join(pieces)))
    return fits


def _captured(piece: str) -> str:
    """A group of a regular expression for a piece of a glob.

    `[abc]` becomes any one character, since `glob` has already judged what it may fit.
    """
    regex = re.sub(r"\\\?|\\\[.+?\\\]", "[^/]", re.escape(piece))
    regex = regex.replace(r"\*", "[^/]*")
    return f"({regex})"


def _of_known_scenes(pattern: str, found: Sequence[str], names: Sequence[str]) -> list[_File]:
    """The longest name wins, so that `office_2_a.txt` belongs to `office_2`, not to `office`."""
    fits = (fit for name in sorted(names, key=len) for fit in _fits(pattern, found, name))
    return list({fit.path: fit for fit in fits}.values())


def _scene_names(pattern: str, found: Sequence[str], others: OtherInputs) -> list[str]:
    """The reference's scenes. In one folder, `{scene}.txt` also fits runs such as `chess_1.txt`."""
    reference = others.reference
    if not scenes.is_pattern(pattern):
        return []
    if not scenes.is_pattern(reference):
        return list(others.mapped_scenes)
    names = scenes.matches(reference)
    fits = [fit for name in names for fit in _fits(pattern, found, name)]
    having_files = {fit.scene for fit in fits}
    fitted = {os.path.realpath(fit.path) for fit in fits}
    return [
        name
        for name in names
        if name in having_files or os.path.realpath(scenes.fill(reference, name)) not in fitted
    ]


def _taken(others: OtherInputs, names: Sequence[str]) -> set[str]:
    """The real paths of the other inputs in these scenes, and of the files behind them."""
    given = filter(None, (others.reference, *others.rest))
    inputs = {Path(scenes.fill(path, name)) for path in given for name in names or [""]}
    behind: list[Path] = []
    for path in inputs:
        # What is wrong with an input is told when it is read.
        with suppress(InputError):
            behind += files_behind(path)
    return {os.path.realpath(path) for path in (*inputs, *behind)}
