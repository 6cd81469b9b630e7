"""Several scenes in memory: a mapping from each scene's name to its poses."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeGuard

from posebench_cli.findings import InputError, shorten
from posebench_cli.formats import files
from posebench_cli.formats.inputs import read_poses
from posebench_cli.formats.lists.reading import Declaration
from posebench_cli.names import naturally_sorted
from posebench_cli.records.pose_set import PoseSet


def recognises(source: object) -> TypeGuard[Mapping[str, Any]]:
    """A mapping from images to poses is told apart by its values, which are single poses."""
    return isinstance(source, Mapping) and any(map(_is_whole_input, source.values()))


def names(source: Mapping[str, Any]) -> list[str]:
    """In the order that paths would have. A scene whose poses are None is absent."""
    for scene, poses in source.items():
        if not (isinstance(scene, str) and scene):
            raise InputError(f"a scene's name must be a word, not {shorten(repr(scene))}")
        if isinstance(poses, list) and _is_list_of_runs(poses):
            raise InputError(
                f"the scene {scene!r} has a list of runs. Give a list of mappings, one a run"
            )
    return naturally_sorted(scene for scene, poses in source.items() if poses is not None)


def paths(source: Mapping[str, Any]) -> dict[str, str]:
    """Of the scenes that are given as a path."""
    return {
        scene: str(poses) for scene, poses in source.items() if isinstance(poses, str | os.PathLike)
    }


def read(source: Mapping[str, Any], scene: str, declaration: Declaration) -> PoseSet:
    """Poses that come from no file are named after their scene, so that messages tell which."""
    given = source[scene]
    if isinstance(given, str | os.PathLike | PoseSet):
        return read_poses(given, declaration)
    try:
        return replace(read_poses(given), source=source_name(scene))
    except InputError as error:
        raise InputError(f"scene {scene}: {error}") from None


def source_name(scene: str) -> str:
    return f"poses in memory (scene {scene})"


def _is_whole_input(value: object) -> bool:
    if isinstance(value, PoseSet | Mapping | os.PathLike):
        return True
    if isinstance(value, str):
        with suppress(InputError, OSError, ValueError):
            return files.exists(Path(value))
    if isinstance(value, list | tuple):
        return _is_list_of_runs(value) or (len(value) in (2, 3) and _starts_with_a_name(value[0]))
    return False


def _is_list_of_runs(values: Iterable[object]) -> bool:
    return isinstance(next(iter(values), None), PoseSet | Mapping)


def _starts_with_a_name(values: Any) -> bool:
    """Whether this is the start of `(names, poses)`, and not of `(rotation, translation)`."""
    if isinstance(values, Iterator):
        return True  # Looking at its first value would use that up.
    with suppress(Exception):  # The caller's objects may raise anything.
        return isinstance(next(iter(values)), str)
    return False
