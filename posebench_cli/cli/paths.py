"""Input paths as they are typed."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from posebench_cli.findings import InputError
from posebench_cli.formats.inputs import files_behind
from posebench_cli.matching.queries import by_label
from posebench_cli.pipeline import scenes


def labelled(arguments: Sequence[str]) -> dict[str, str]:
    """From `[LABEL=]FILE` arguments."""
    return {label: str(path) for label, path in by_label(list(map(_split, arguments))).items()}


def input_files(paths: Iterable[str | None]) -> list[Path]:
    """Every file that reading these may touch."""
    given = [path for path in paths if path is not None]
    if given.count("-") > 1:
        raise InputError("only one input can be -, the standard input")
    if "" in given:
        raise InputError("an input's path is empty. Is a shell variable unset?")
    return [file for path in given for each in _expanded(path) for file in files_behind(Path(each))]


def _expanded(path: str) -> list[str]:
    return (
        [scenes.fill(path, scene) for scene in scenes.matches(path)]
        if scenes.is_pattern(path)
        else [path]
    )


def _split(argument: str) -> tuple[str, str]:
    """Both labels and paths may hold `=`, as in `lr=0.1/poses.txt`, so what exists decides."""
    splits = [(argument[:i], argument[i + 1 :]) for i, c in enumerate(argument) if c == "="]
    for label, path in [("", argument), *splits]:
        if path == "-" or any(map(os.path.lexists, _expanded(path))):
            return label, path
    return splits[0] if splits and "/" not in splits[0][0] else ("", argument)


def photos_among(photos: str | None, output: str | None) -> list[Path]:
    """The output, if it is one of the photos in the folder that `--images` names."""
    folders = [Path(folder) for folder in _expanded(photos)] if photos else []
    if photos and not any(folder.is_dir() for folder in folders):
        raise InputError(f"--images {photos}: no such folder")
    path = Path(output or "").resolve()
    inside = any(path.is_relative_to(folder.resolve()) for folder in folders)
    return [path] if inside and path.suffix.lower() == ".png" and path.is_file() else []
