"""What `--summary-only` may publish of a secret reference. Whatever is not listed here stays in.

A median is one image's error, and an AUC a sum of errors, so a few crafted submissions would give
away a camera's centre. Counts at fixed thresholds give away only a bit or so an image.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from posebench_cli.findings import Code, Finding, InputError
from posebench_cli.formats import files
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.metric import Metric
from posebench_cli.pipeline import scenes, sources
from posebench_cli.settings import Settings

_Methods: TypeAlias = Sequence[tuple[str, Sequence[object]]]
"""Each label with its runs."""
ORIGIN = "the reference's choice"
NOTE = "--summary-only: only the metrics that are counts are given."
# Their messages come from the submission alone, or hold only counts and flags.
_PUBLIC_CODES = frozenset(
    {
        *(
            Code.UNREADABLE,
            Code.DUPLICATE,
            Code.REPEATED,
            Code.INVALID,
            Code.LAYOUT,
            Code.UNCLEAR_CONVENTION,
        ),
        *(
            Code.QUATERNION_LENGTH,
            Code.DIGITS,
            Code.UNMATCHED,
            Code.LOOSE_NAMES,
            Code.MISSING_FOLDER,
        ),
        *(Code.MISSING_SCENE, Code.CONVENTION, Code.FRAME, Code.PAIRED_BY_ORDER),
        Code.LOST_RUN,
    }
)
SUBMISSION = "the submission"
_PUBLIC_CAUSES = {
    Code.NO_MATCH: "nothing in it matches a query. Try `posebench check` with the query lists",
    Code.AMBIGUOUS_NAME: "a name fits several queries, or two fit one. Write the names in full",
}
_REFERENCE = "the reference"
_WITHHELD = " or its lists cannot be used. Run without --summary-only to see why"


class PublicError(InputError):
    """Its message starts with words that hold no path, though a label may look like one."""

    subject = ""


def metrics(every: Iterable[Metric]) -> list[Metric]:
    return [m for m in every if m.is_solved_share or m.is_count or m.name == COVERAGE.name]


def subject(label: str, scene: str = "", run: int | None = None) -> str:
    """What a message says in place of a path, as in `ours (scene chess, run 2)`."""
    details = [f"scene {scene}"] if scene else []
    if run is not None:
        details.append(f"run {run}")
    name = label or SUBMISSION
    return f"{name} ({', '.join(details)})" if details else name


def run_numbers(runs: Sequence[object]) -> Sequence[int | None]:
    """A single run needs none."""
    return range(1, len(runs) + 1) if len(runs) > 1 else [None]


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    """As the table prints them."""
    spelled = dict.fromkeys(("value", "low", "high", "run_std", "difference"), ".1f")
    spelled |= {"effective_n": ".0f", "p_value": ".2g", "p_holm": ".2g"}
    present = {name: form for name, form in spelled.items() if name in table}
    return table.assign(
        **{n: [float(format(x, form)) for x in table[n]] for n, form in present.items()}
    )


def findings(every: Iterable[Finding], submissions: Iterable[tuple[str, str]]) -> list[Finding]:
    """Those that may be told of the submissions, each of which is a path and its subject."""
    subjects = dict(submissions)
    return [
        Finding(finding.code, without_paths(finding.message, subjects), subjects[finding.file])
        for finding in every
        if finding.code in _PUBLIC_CODES and finding.file in subjects
    ]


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


def without_paths(message: str, words_by_path: Mapping[str, str]) -> str:
    if not words_by_path:
        return message
    paths = "|".join(map(re.escape, sorted(words_by_path, key=len, reverse=True)))
    return re.sub(rf"(?<![\w/-])(?:{paths})(?!\w)", lambda path: words_by_path[path[0]], message)


def _subjects(methods: _Methods) -> dict[str, str]:
    """By path, as it was given and as a reader spells it."""
    found = [
        (scene, path, subject(label, scene, number))
        for label, runs in methods
        for number, run in zip(run_numbers(runs), runs, strict=True)
        if sources.is_path(run)
        for scene, path in [("", str(run)), *scenes.existing_by_scene(run).items()]
    ]
    subjects: dict[str, str] = {}
    # The shortest scene wins, since `{scene}.txt` also fits another method's `chess_hloc.txt`.
    for _, path, words in sorted(found, key=lambda entry: len(entry[0])):
        subjects.setdefault(path, words)
        subjects.setdefault(files.source_name(Path(path)), words)
    return subjects


def _require_independent(secrets: Sequence[object], submissions: Sequence[object]) -> None:
    """A file that merely lies in the reference's folder is allowed, but a link into it is not."""
    hidden = {
        files.identity(file) for each in secrets for file in sources.files_of(each) if file.exists()
    }
    folders = [
        Path(path).resolve()
        for each in secrets
        if sources.is_path(each)
        for path in scenes.existing(each)
    ]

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
    message, finding = str(raised), raised.finding
    path = _leading_path(message, submissions)
    if path is None:
        about = references.get(_leading_path(message, references) or "", _REFERENCE)
        rest = _WITHHELD
    elif finding and finding.code not in _PUBLIC_CODES:
        about = submissions[path]
        rest = f": {_PUBLIC_CAUSES.get(finding.code, 'cannot be scored')}"
    else:
        about = submissions[path]
        rest = without_paths(message.removeprefix(path), {**references, **submissions})
    error = PublicError(about + rest)
    error.subject = about
    return error


def _leading_path(message: str, paths: Iterable[str]) -> str | None:
    leading = (path for path in paths if message.startswith((f"{path}:", f"{path},", f"{path}/")))
    return max(leading, key=len, default=None)
