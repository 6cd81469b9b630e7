"""What `--summary-only` may publish of a secret reference. Whatever is not listed here stays in.

A median is one image's error, and an AUC a sum of errors, so a few crafted submissions would give
away a camera's centre. Counts at fixed thresholds give away only a bit or so an image.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from posebench_cli.findings import Code, Finding, InputError
from posebench_cli.formats import files
from posebench_cli.metrics.metric import Metric
from posebench_cli.pipeline import scenes, sources
from posebench_cli.settings import Settings

ORIGIN = "the reference's choice"
NOTE = "--summary-only: only the accuracies at the thresholds are given."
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
    }
)
SUBMISSION = "the submission"
_PUBLIC_CAUSES = {
    Code.NO_MATCH: "nothing in it matches a query. Try `posebench check` with the query lists",
    Code.AMBIGUOUS_NAME: "a name fits several queries, or two fit one. Write the names in full",
}
_WITHHELD = "the reference or its lists cannot be used. Run without --summary-only to see why"


def metrics(every: Iterable[Metric]) -> list[Metric]:
    return [metric for metric in every if metric.is_solved_share]


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    """As the table prints them."""
    spelled = dict.fromkeys(("value", "low", "high", "run_std", "difference"), ".1f")
    spelled |= {"effective_n": ".0f", "p_value": ".2g", "p_holm": ".2g"}
    present = {name: form for name, form in spelled.items() if name in table}
    return table.assign(
        **{n: [float(format(x, form)) for x in table[n]] for n, form in present.items()}
    )


def findings(every: Iterable[Finding], submissions: Sequence[str]) -> list[Finding]:
    return [
        Finding(
            finding.code,
            without_paths(finding.message, dict.fromkeys(submissions, SUBMISSION)),
            SUBMISSION,
        )
        for finding in every
        if finding.code in _PUBLIC_CODES and finding.file in submissions
    ]


@contextmanager
def guarding(
    reference: object, submissions: Sequence[object], settings: Settings
) -> Iterator[None]:
    """Around the work. A submission may not be the reference, and an error may not describe it."""
    if not settings.summary_only:
        yield
        return
    paths = [
        path
        for each in submissions
        if sources.is_path(each)
        for path in (str(each), *scenes.existing(each))
    ]
    try:
        _require_independent([reference, settings.map], submissions)
        yield
    except InputError as raised:
        raise _public(raised, [files.source_name(Path(path)) for path in paths]) from None


def without_paths(message: str, words_by_path: Mapping[str, str]) -> str:
    for path in sorted(words_by_path, key=len, reverse=True):
        message = re.sub(rf"(?<![\w/-]){re.escape(path)}(?!\w)", words_by_path[path], message)
    return message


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
                raise InputError(f"{each}: is, or links to, a file of the reference")


def _public(raised: InputError, submissions: Sequence[str]) -> InputError:
    """The same error, if it is about a submission and can be told without the reference."""
    message, finding = str(raised), raised.finding
    if not any(message.startswith((f"{path}:", f"{path},", f"{path}/")) for path in submissions):
        return InputError(_WITHHELD)
    if finding and finding.code not in _PUBLIC_CODES:
        return InputError(f"{SUBMISSION}: {_PUBLIC_CAUSES.get(finding.code, 'cannot be scored')}")
    return InputError(without_paths(message, dict.fromkeys(submissions, SUBMISSION)))
