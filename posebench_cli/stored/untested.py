"""Methods whose results have no errors. They keep their values and intervals, and get no test."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.findings import a_few
from posebench_cli.results.scores import Method, Scores
from posebench_cli.settings import Settings
from posebench_cli.stored.labels import Stored


def completed(
    analysed: Scores | None,
    methods: Mapping[str, tuple[Method, Stored]],
    results: Sequence[Stored],
    settings: Settings,
    baseline: str | None,
) -> Scores:
    """The analysed methods and the others, in the order given. They are not yet ranked."""
    if analysed and all(
        method.errors and not method.errors.wording for method, _ in methods.values()
    ):
        return analysed
    parts = [*filter(None, [analysed]), *(each.scores for each in results)]
    fullest = max(parts, key=lambda scores: len(scores.scenes))
    scenes = list(dict.fromkeys(scene for each in (fullest, *parts) for scene in each.scenes))
    titles = {group: title for each in (fullest, *parts) for group, title in each.titles.items()}
    found = {}
    for label, (stored, owner) in methods.items():
        method = stored
        if analysed and stored.errors:
            method = analysed.methods[label]
        if stored.errors and stored.errors.wording:
            method = replace(stored, summary=method.summary)
        if len(owner.scores.scenes) < len(scenes):
            method = replace(method, summary=_of_single_scenes(method.summary, scenes))
        found[label] = method

    pairs = analysed.pairs if analysed else fullest.pairs.iloc[:0]
    disagreements = analysed.disagreements if analysed else ()
    if not analysed and len(results) == 1 and fullest.baseline == baseline:
        pairs = fullest.pairs  # These methods were tested when they were scored together.
        disagreements = fullest.disagreements
    if analysed and len(analysed.scenes) < len(scenes):
        pairs = _of_single_scenes(pairs, scenes)
    return replace(
        fullest,
        methods=found,
        ranked=list(found),
        baseline=baseline,
        pairs=pairs,
        disagreements=disagreements,
        titles=dict(sorted(titles.items(), key=lambda entry: entry[0] in (MEAN, ALL))),
        scenes=scenes,
        sole_group=fullest.sole_group if len(scenes) == len(fullest.scenes) else None,
        settings=settings,
        signature=_shared_signature(results),
    )


def notes(scores: Scores) -> list[str]:
    tested = {*scores.pairs["a"].unique(), *scores.pairs["b"].unique()}
    lacking = [m for m, method in scores.methods.items() if not method.errors and m not in tested]
    if not lacking or len(scores.methods) == 1 or scores.settings.no_intervals:
        return []
    verb = "was" if len(lacking) == 1 else "were"
    return [
        f"{a_few(lacking, 5)} {verb} not tested, since a secret result or one of an earlier "
        "version lacks the errors that a paired test needs. Score again without --summary-only, "
        "and give that to `table`."
    ]


def _of_single_scenes(rows: pd.DataFrame, scenes: Sequence[str]) -> pd.DataFrame:
    """An average over fewer scenes would not compare."""
    prefixes = tuple(f"{scene}/" for scene in scenes)
    is_kept = rows["group"].isin(scenes) | rows["group"].astype(str).str.startswith(prefixes)
    return rows[is_kept].reset_index(drop=True)


def _shared_signature(results: Sequence[Stored]) -> str:
    """The fields on which all agree, after the reference of the fullest."""
    fullest_first = sorted(results, key=lambda each: -len(each.scores.scenes))
    signatures = [x.split("|") for x in dict.fromkeys(r.scores.signature for r in fullest_first)]
    first, *rest = signatures[0]
    return "|".join([first, *(part for part in rest if all(part in each for each in signatures))])
