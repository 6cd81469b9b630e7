"""Errors under `--summary-only`: none may describe the reference, or name a path."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from posebench_cli import secret_messages
from posebench_cli.findings import Code, InputError
from posebench_cli.formats import files
from posebench_cli.scoring.load import scenes, scenes_in_memory, sources
from posebench_cli.settings import Settings

_Methods: TypeAlias = Sequence[tuple[str, Sequence[object]]]
"""Each label with its runs."""
_PUBLIC_CAUSES = {
    Code.NO_MATCH: "nothing in it matches a query. Try `posebench check` with the query lists",
    Code.AMBIGUOUS_NAME: "a name fits several queries, or two fit one. Write the names in full",
}
_REFERENCE = "the reference"
_WITHHELD = " or its lists cannot be used. Run without --summary-only to see why"


class PublicError(InputError):
    """Its message starts with words that hold no path, though a label may look like one."""

    subject = ""


@contextmanager
def guarding(reference: object, methods: _Methods, settings: Settings) -> Iterator[None]:
    """Around the work. A submission may not be the reference, and an error may not describe it."""
    if not settings.summary_only:
        yield
        return
    submissions = [run for _, runs in methods for run in runs]
    try:
        _require_independent([reference, settings.map], submissions)
        yield
    except InputError as raised:
        raise _public(raised, _subjects(methods), _subjects([(_REFERENCE, [reference])])) from None


def _subjects(methods: _Methods) -> dict[str, str]:
    """What a message says in place of each path, as it was given and as a reader spells it."""
    found = []
    for label, runs in methods:
        for number, run in enumerate(runs, 1):
            shown_number = number if len(runs) > 1 else None
            for scene, path in _paths_by_scene(run):
                found.append((scene, path, secret_messages.subject(label, scene, shown_number)))
    subjects: dict[str, str] = {}
    # The shortest scene wins, since `{scene}.txt` also fits another method's `chess_hloc.txt`.
    for _, path, words in sorted(found, key=lambda entry: len(entry[0])):
        subjects.setdefault(path, words)
        subjects.setdefault(files.source_name(Path(path)), words)
    return subjects


def _paths_by_scene(source: object) -> list[tuple[str, str]]:
    """The path as it was given has no scene. Poses in memory have no path."""
    if scenes_in_memory.recognises(source):
        return list(scenes_in_memory.paths(source).items())
    if not sources.is_path(source):
        return []
    return [("", str(source)), *scenes.existing_by_scene(source).items()]


def _require_independent(secrets: Sequence[object], submissions: Sequence[object]) -> None:
    """A file that merely lies in the reference's folder is allowed, but a link into it is not."""
    secret_files = [file for each in secrets for file in sources.files_of(each)]
    hidden = {files.identity(file) for file in secret_files if file.exists()}
    on_disk = [
        each for each in secrets if sources.is_path(each) or scenes_in_memory.recognises(each)
    ]
    folders = [Path(path).resolve() for each in on_disk for path in scenes.existing(each)]

    for each in submissions:
        for file in sources.files_of(each):
            is_link = file.is_symlink() and any(file.resolve().is_relative_to(f) for f in folders)
            if is_link or files.identity(file) in hidden:
                raise InputError(
                    f"{_path_of(file, each)}: is, or links to, a file of the reference"
                )


def _path_of(file: Path, submission: object) -> str:
    """The submission's path in the scene that has this file."""
    having = (path for path in scenes.existing(submission) if file in sources.files_of(path))
    return next(having, str(submission))


def _public(
    raised: InputError, submissions: Mapping[str, str], references: Mapping[str, str]
) -> PublicError:
    """The same error, if it is about a submission and can be told without the reference."""
    message = str(raised)
    finding = raised.finding
    path = _leading_path(message, submissions)
    if path is None:
        about = references.get(_leading_path(message, references) or "", _REFERENCE)
        rest = _WITHHELD
    elif finding and finding.code not in secret_messages.CODES:
        about = submissions[path]
        rest = f": {_PUBLIC_CAUSES.get(finding.code, 'cannot be scored')}"
    else:
        about = submissions[path]
        rest = secret_messages.without_paths(
            message.removeprefix(path), {**references, **submissions}
        )
    error = PublicError(about + rest)
    error.subject = about
    return error


def _leading_path(message: str, paths: Iterable[str]) -> str | None:
    leading = (path for path in paths if message.startswith((f"{path}:", f"{path},", f"{path}/")))
    return max(leading, key=len, default=None)
