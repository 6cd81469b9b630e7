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
from posebench_cli.pipeline import scenes
from posebench_cli.records.names import naturally_sorted


@dataclass(frozen=True, kw_only=True)
class OtherInputs:
    """The paths that are read besides the submissions. Each may have `{scene}` in it."""

    reference: str
    """Empty if it is in memory."""
    rest: Sequence[str]


class _Fit(NamedTuple):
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
    names = _scene_names(pattern, found, others.reference) if others else []
    if others and found:
        taken = _taken(others, names)
        found = [path for path in found if os.path.realpath(path) not in taken]
        if not found:
            raise InputError(f"{pattern}: fits only the reference or another input, and no run")
    fits = _of_known_scenes(pattern, found, names) or _fits(pattern, found, None)
    scenes_per_run = Counter(fit.run for fit in fits)
    path_of_scene = {fit.scene: fit.path for fit in fits}
    if len(scenes_per_run) > 1 and len(path_of_scene) == len(fits):
        run = scenes.OneFileEach(pattern)
        run.paths = path_of_scene
        return [run]
    if others and len(path_of_scene) > 1 and max(scenes_per_run.values()) == 1:
        raise InputError(
            f"{pattern}: fits several files of one scene, and their names do not recur in another, "
            "so they cannot be sorted into runs. Narrow the pattern, or name each run's files alike"
        )
    return naturally_sorted(scenes_per_run)


def _fits(pattern: str, found: Sequence[str], scene: str | None) -> list[_Fit]:
    """Those of the paths that the glob fits in this scene, or in any."""
    # Only the wildcards are captured, since `glob` has already judged what they may fit.
    first, *rest = (
        "(" + re.sub(r"\\\?|\\\[.+?\\\]", "[^/]", re.escape(piece)).replace(r"\*", "[^/]*") + ")"
        for piece in str(Path(pattern)).split(scenes.PLACEHOLDER)
    )
    name = "[^/]+?" if scene is None else re.escape(scene)
    regex = re.compile(first + "".join(f"({name}){piece}" for piece in rest), re.DOTALL)
    return [
        _Fit(match[0], match[2] if rest else "", scenes.PLACEHOLDER.join(match.groups()[::2]))
        for match in filter(None, map(regex.fullmatch, found))
    ]


def _of_known_scenes(pattern: str, found: Sequence[str], names: Sequence[str]) -> list[_Fit]:
    """The longest name wins, so that `office_2_a.txt` belongs to `office_2`, not to `office`."""
    fits = (fit for name in sorted(names, key=len) for fit in _fits(pattern, found, name))
    return list({fit.path: fit for fit in fits}.values())


def _scene_names(pattern: str, found: Sequence[str], reference: str) -> list[str]:
    """Those of the reference. In one folder `{scene}.txt` also fits runs such as `chess_1.txt`."""
    if not (scenes.is_pattern(reference) and scenes.is_pattern(pattern)):
        return []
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
