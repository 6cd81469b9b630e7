"""Methods whose results have no errors. They keep their values and intervals, and get no test."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.findings import a_few
from posebench_cli.results.scores import Method, Scores
from posebench_cli.settings import Settings
from posebench_cli.stored.labels import Stored
from posebench_cli.version import __version__


def completed(
    analysed: Scores | None,
    methods: Mapping[str, tuple[Method, Stored]],
    results: Sequence[Stored],
    settings: Settings,
    baseline: str | None,
) -> Scores:
    """The analysed methods and the others, in the order given. They are not yet ranked."""
    as_stored = [owner.scores for method, owner in methods.values() if not is_whole(method)]
    if analysed and not as_stored:
        return analysed
    # Errors that were rebuilt from rows give numbers, but no digest and no band of depth.
    has_whole = any(is_whole(method) for method, _ in methods.values())
    parts = [*as_stored, analysed] if analysed and has_whole else as_stored
    parts.sort(key=lambda each: -len(each.scenes))
    fullest = parts[0]
    scenes = list(dict.fromkeys(scene for each in parts for scene in each.scenes))
    titles = {group: title for each in parts for group, title in each.titles.items()}
    found = {}
    for label, (method, owner) in methods.items():
        if analysed and method.errors:
            anew = analysed.methods[label]
            method = anew if is_whole(method) else replace(method, summary=anew.summary)
        if not set(scenes) <= set(owner.scores.scenes):
            method = replace(method, summary=_of_single_scenes(method.summary, scenes))
        found[label] = method

    pairs = analysed.pairs if analysed else fullest.pairs.iloc[:0]
    disagreements = analysed.disagreements if analysed else ()
    if not analysed and len(results) == 1 and fullest.baseline == baseline:
        pairs = fullest.pairs  # These methods were tested when they were scored together.
        disagreements = fullest.disagreements
    if analysed and len(analysed.scenes) < len(scenes):
        pairs = _of_single_scenes(pairs, scenes)
    signature = _shared_signature(parts)
    if analysed and not signature.endswith(f"|posebench:{__version__}"):
        # One version has measured the errors, and another has found their intervals.
        signature = signature.partition("|posebench:")[0]
    return replace(
        fullest,
        methods=found,
        ranked=list(found),
        baseline=baseline,
        pairs=pairs,
        disagreements=disagreements,
        titles=dict(sorted(titles.items(), key=lambda entry: entry[0] in (MEAN, ALL))),
        scenes=scenes,
        scene_digests={name: own for each in parts for name, own in each.scene_digests.items()},
        sole_group=fullest.sole_group if len(scenes) == len(fullest.scenes) else None,
        settings=settings,
        signature=signature,
    )


def is_whole(method: Method) -> bool:
    """Whether it has all its errors, and so can be analysed with any settings."""
    return method.errors is not None and not method.errors.wording


def notes(scores: Scores) -> list[str]:
    tested = {*scores.pairs["a"].unique(), *scores.pairs["b"].unique()}
    lacking = [m for m, method in scores.methods.items() if not method.errors and m not in tested]
    if not lacking or len(scores.methods) == 1 or scores.settings.no_intervals:
        return []
    verb = "was" if len(lacking) == 1 else "were"
    return [
        f"{a_few(lacking, 5)} {verb} not tested, since a secret result or one of an earlier "
        "version lacks the errors that a paired test needs. Score again with this version and "
        "without --summary-only, and give that to `table`."
    ]


def _of_single_scenes(rows: pd.DataFrame, scenes: Sequence[str]) -> pd.DataFrame:
    """An average over fewer scenes would not compare."""
    prefixes = tuple(f"{scene}/" for scene in scenes)
    is_kept = rows["group"].isin(scenes) | rows["group"].astype(str).str.startswith(prefixes)
    return rows[is_kept].reset_index(drop=True)


def _shared_signature(parts: Sequence[Scores]) -> str:
    """The digest and the count of the first, and the other fields on which all agree."""
    first, *others = (text.split("|") for text in dict.fromkeys(x.signature for x in parts))
    shared = [field for field in first[2:] if all(field in each for each in others)]
    return "|".join([*first[:2], *shared])
