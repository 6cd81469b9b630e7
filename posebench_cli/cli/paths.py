"""Input paths as they are typed."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from posebench_cli import secret_messages
from posebench_cli.findings import InputError
from posebench_cli.formats import archives, files
from posebench_cli.scoring.load import attributes, globs, scenes, secret_exceptions, sources
from posebench_cli.settings import PATH_FIELDS, PathLike, Settings

_Entry = TypeVar("_Entry")
_PATH_OPTIONS = (*PATH_FIELDS, "summary_csv", "json", "plot", "report", "sheet")


def labelled(arguments: Sequence[str], secret: bool = False) -> dict[str, PathLike]:
    """The query lists by label, from arguments of the form `[LABEL=]FILE`."""
    return _without_paths(sources.one_a_label(list(map(_split, arguments))), "list", secret)


def methods(
    arguments: Sequence[str], others: globs.OtherInputs, secret: bool
) -> dict[str, list[PathLike]]:
    """Each method's runs: the files that share a label, and those that a glob fits."""
    by_label = sources.by_label(list(map(_split, arguments)))
    runs = {
        label: [run for path in paths for run in sources.expanded(path, others)]
        for label, paths in by_label.items()
    }
    return _without_paths(runs, "submission", secret)


def input_files(paths: Iterable[PathLike], settings: Settings) -> list[Path]:
    """Every file that may be opened to read these paths, and the paths among the settings."""
    camera = settings.camera if settings.camera and scenes.existing(settings.camera) else None
    given = [
        str(path)
        for path in (*paths, camera, settings.map, settings.align_on, settings.times)
        if path is not None
    ]
    given += attributes.paths(settings)
    if given.count("-") > 1:
        raise InputError("only one input can be -, the standard input")
    if "" in given:
        raise InputError("an input's path is empty. Is a shell variable unset?")
    given += [scenes.of_upload(path, settings) for path in given]
    return [file for path in dict.fromkeys(given) for file in sources.files_of(path)]


def results(arguments: Sequence[str]) -> list[tuple[str, str]]:
    """The label and path of each stored result. A quoted glob stands for the files that it fits."""
    found = []
    for label, pattern in map(_split, arguments):
        found += [(label, str(path)) for path in sources.expanded(pattern)]
    return found


def plain_files(paths: Sequence[str | None], beside: Sequence[Path] = ()) -> list[Path]:
    """The files that hold these inputs, which are not poses. `beside` are the other inputs."""
    if "" in paths:
        raise InputError("an input's path is empty. Is a shell variable unset?")
    given = [Path(path) for path in paths if path is not None]
    if [*given, *set(beside)].count(files.STANDARD_INPUT) > 1:
        raise InputError("only one input can be -, the standard input")
    return [archives.holding(path) or path for path in given]


def require_folder(pattern: str | None, option: str) -> None:
    if pattern and not any(Path(folder).is_dir() for folder in scenes.existing(pattern)):
        raise InputError(f"{option} {pattern}: no such folder")


@contextmanager
def hidden(reference: str, submissions: Sequence[str], given: Mapping[str, Any]) -> Iterator[None]:
    """Under `--summary-only`, an error names no path that was typed, or that a pattern fits."""
    try:
        yield
    except (InputError, OSError) as error:
        if not given["summary_only"]:
            raise
        typed = {str(given[name]): "FILE" for name in _PATH_OPTIONS if given.get(name)}
        typed |= {_split(argument)[1]: "a query list" for argument in given["queries"]}
        typed |= {path: secret_messages.subject(label) for label, path in map(_split, submissions)}
        for entry in given.get("by", ()):
            typed[entry] = "FILE:COLUMN"
            with suppress(InputError):
                typed[attributes.parse(entry).path] = "FILE"
        typed[reference] = "the reference"
        words = {str(Path(path).parent): "FOLDER" for path in typed if os.sep in str(Path(path))}
        for path, word in typed.items():
            fitting = [
                each
                for run in sources.expanded(path)
                for each in scenes.existing(run)
                if scenes.is_pattern(run) or run != path
            ]
            words |= dict.fromkeys({path, str(Path(path)), *fitting} - {"", "-", "."}, word)
        message = (
            str(error) if isinstance(error, InputError) else f"a file: {error.strerror or error}"
        )
        subject = error.subject if isinstance(error, secret_exceptions.PublicError) else ""
        rest = secret_messages.without_paths(message.removeprefix(subject), words)
        raise InputError(subject + rest) from None


def _split(argument: str) -> tuple[str, str]:
    """Both labels and paths may hold `=`, as in `lr=0.1/poses.txt`, so what exists decides."""
    if "=" not in argument:
        return "", argument
    signs = [place for place, character in enumerate(argument) if character == "="]
    splits = [(argument[:place], argument[place + 1 :]) for place in signs]
    for label, path in [("", argument), *splits]:
        if path == "-" or (path and _exists(path)):
            return label, path
    # Nothing exists, so choose the reading that gives the likelier error.
    label, path = splits[0]
    return ("", argument) if "/" in label else (label, path)


def _exists(path: str) -> bool:
    return any(map(scenes.existing, sources.expanded(path)))


def _without_paths(by_label: dict[str, _Entry], noun: str, secret: bool) -> dict[str, _Entry]:
    """Files whose stems collide are labelled by their paths, which a secret may not show."""
    return {
        f"{noun} {number}" if secret and os.sep in label and _exists(label) else label: entry
        for number, (label, entry) in enumerate(by_label.items(), 1)
    }
