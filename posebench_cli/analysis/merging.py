"""Stored results as one result for each reference, or a refusal where they do not compare."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

import pandas as pd

from posebench_cli.analysis import ranking, secrecy
from posebench_cli.findings import InputError, a_few, shorten
from posebench_cli.metrics.families import metric_named
from posebench_cli.results.scores import Method, Scores
from posebench_cli.settings import Settings, spell_option
from posebench_cli.version import __version__

_FREE_SETTINGS = {
    # How an input is read. What is read from the reference is in the digest.
    *("convention", "reference_convention", "sensor_offset", "time_offset", "scenes"),
    *("camera", "map", "depth", "times"),
    # Which numbers there are, and which replicates they came from.
    *("metrics", "no_intervals", "summary_only", "seed", "resamples"),
}
"""Results may differ in these. Any other setting must agree, and so must one that is added."""
_MEANINGFUL = sorted(
    (field.name for field in fields(Settings) if field.name not in _FREE_SETTINGS),
    key=lambda name: name != "benchmark",  # It is the cause of the settings that it fills.
)


@dataclass(frozen=True)
class Stored:
    path: Path
    label: str
    """As it was typed, or empty. It names the method of an `eval`, and the reference of a
    `compare`."""
    scores: Scores


@dataclass(frozen=True, kw_only=True)
class Reference:
    """All the methods that were scored against one reference."""

    title: str = ""
    """It may be empty for the only one."""
    scores: Scores
    is_one_scoring: bool = True
    """Whether the methods were scored together, so that their stored tests give a verdict."""
    notes: Sequence[str] = ()


def merged(results: Sequence[Stored], rank_by: str | None = None) -> list[Reference]:
    """In the order in which the references first occur. All rank by one metric."""
    _require_same_meaning(results)
    if len(results) > 1:  # The images that were left out can change the digest.
        _refuse_own_images([each for each in results if not each.scores.is_comparison])
    if any(each.scores.settings.summary_only for each in results):
        results = [replace(each, scores=_secret(each.scores)) for each in results]
    by_digest: dict[str, list[Stored]] = {}
    for each in results:
        by_digest.setdefault(each.scores.signature.partition("|")[0], []).append(each)
    groups = list(by_digest.values())
    baselines = {each.scores.baseline for each in results}
    baseline = baselines.pop() if len(baselines) == 1 else None
    joined = _ranked([_joined(group, baseline) for group in groups], results, rank_by)
    return [
        Reference(
            title=title,
            scores=scores,
            is_one_scoring=len(group) == 1 and group[0].scores.baseline == baseline,
            notes=_notes_on_versions(group, results),
        )
        for title, scores, group in zip(_titles(groups), joined, groups, strict=True)
    ]


def _require_same_meaning(results: Sequence[Stored]) -> None:
    first = results[0]
    for each in results[1:]:
        for name in _MEANINGFUL:
            option = "the unit of length" if name == "length_unit" else spell_option(name)
            _require_equal(option, first, each, _setting(first, name), _setting(each, name))
        _require_equal("--scenes", first, each, first.scores.scenes, each.scores.scenes)


def _setting(result: Stored, name: str) -> object:
    if name == "align_on":  # The path may differ, and a secret result has none.
        return "|align-on|" in result.scores.signature
    if name == "length_unit" and result.scores.settings.length_unit == "m":
        return ""  # Metres print as a model's units do, and 0.2.0 knew of none in trajectories.
    return getattr(result.scores.settings, name)


def _require_equal(option: str, a: Stored, b: Stored, of_a: object, of_b: object) -> None:
    if of_a != of_b:
        raise InputError(
            f"{a.path} and {b.path} differ in {option} ({_spelled(of_a)} against "
            f"{_spelled(of_b)}), so their numbers do not compare. Score both alike"
        )


def _spelled(value: object, separator: str = ",") -> str:
    if isinstance(value, list | tuple) and value:
        return shorten(separator.join(_spelled(part, "/") for part in value), 100)
    if isinstance(value, float):
        return f"{value:g}"
    return "given" if value is True else str(value or "none")


def _version(scores: Scores) -> str:
    return scores.signature.rpartition("|posebench:")[2]


def _secret(scores: Scores) -> Scores:
    """An open result would give away the reference of a secret one, as would one of 0.1.0."""
    if scores.settings.summary_only and _version(scores) == __version__:
        return scores
    return secrecy.filtered(replace(scores, settings=replace(scores.settings, summary_only=True)))


def _joined(results: Sequence[Stored], baseline: str | None) -> Scores:
    """The methods of one reference, not yet ranked."""
    _require_same_queries(results)
    methods: dict[str, Method] = {}
    owners: dict[str, Stored] = {}
    for each, own in zip(results, _labelled_methods(results), strict=True):
        for method in own:
            label = method.label
            if label not in methods:
                methods[label] = method
                owners[label] = each
                continue
            # Two ablations may share their baseline.
            is_shared = each.scores.is_comparison and methods[label].summary.equals(method.summary)
            if not is_shared:
                raise InputError(
                    f"{owners[label].path} and {each.path} both have a method {label!r}. Label "
                    "them apart or, for runs of one method, score them in one `eval`"
                )
    comparisons = [each.scores for each in results if len(each.scores.methods) > 1]
    first = results[0].scores
    return replace(
        first,
        methods=methods,
        baseline=baseline,
        is_comparison=True,
        pairs=pd.concat([each.pairs for each in comparisons]) if comparisons else first.pairs,
        disagreements=first.disagreements if len(results) == 1 else (),
        signature=_shared_signature(results),
    )


def _require_same_queries(results: Sequence[Stored]) -> None:
    first = results[0]
    for each in results[1:]:
        _require_equal(
            "--queries", first, each, list(first.scores.titles), list(each.scores.titles)
        )
    if len(results) > 1:
        _refuse_own_images(results)


def _refuse_own_images(results: Sequence[Stored]) -> None:
    for each in results:
        if each.scores.counts.get("left_out"):
            raise InputError(
                f"{each.path}: --only-submitted scored it on its own choice of images, so it "
                "does not compare with another file. Score the methods in one `compare`"
            )


def _labelled_methods(results: Sequence[Stored]) -> list[list[Method]]:
    """Uploads are often all called `poses`. An `eval` then goes by its result's file or folder."""
    unlabelled = [each for each in results if not each.label]
    labels = Counter(label for each in unlabelled for label in each.scores.methods)
    stems = Counter(_stem(each.path) for each in unlabelled)
    found = []
    for each in results:
        methods = list(each.scores.methods.values())
        if not each.scores.is_comparison:
            (method,) = methods
            label = method.label
            if labels[label] > 1:
                label = _stem(each.path)
                if stems[label] > 1:
                    label = each.path.parent.name or label
            methods = [replace(method, label=each.label or label)]
        found.append(methods)
    return found


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def _shared_signature(results: Sequence[Stored]) -> str:
    """The fields on which all agree."""
    signatures = [text.split("|") for text in dict.fromkeys(r.scores.signature for r in results)]
    return "|".join(part for part in signatures[0] if all(part in each for each in signatures))


def _ranked(joined: Sequence[Scores], results: Sequence[Stored], typed: str | None) -> list[Scores]:
    """By the typed metric, else by the one that all the files ranked by, else by the preferred."""
    common = set.intersection(*(m.metric_names for each in joined for m in each.methods.values()))
    usable = [m.name for m in joined[0].metrics if m.name in common and m.better != "neither"]
    if not usable:
        raise InputError("these results have no metric in common. Score them alike")
    if typed:
        wanted = metric_named(typed, joined[0].settings, "--rank-by").name
        if wanted not in usable:
            raise InputError(f"--rank-by cannot use {wanted} here. All have {a_few(usable, 20)}")
    else:
        stored = {each.scores.rank_by for each in results}
        choices = stored if len(stored) == 1 else [ranking.ranked(s, None).rank_by for s in joined]
        wanted = next((name for name in choices if name in usable), usable[0])
    return [ranking.ranked(scores, wanted) for scores in joined]


def _titles(groups: Sequence[Sequence[Stored]]) -> list[str]:
    """A reference is named by a `compare`'s label, else by its file, else by its folder."""
    typed = [_typed_title(group) for group in groups]
    if len(groups) == 1:
        return typed
    for title, count in Counter(filter(None, typed)).items():
        if count > 1:
            raise InputError(
                f"the label {title!r} is given to results against different references. Their "
                "signatures start differently"
            )
    stems = [
        next((_stem(each.path) for each in group if each.scores.is_comparison), "")
        for group in groups
    ]
    numbers = [f"Reference {number}" for number in range(1, len(groups) + 1)]
    for defaults in (stems, map(_shared_folder, groups)):
        titles = [own or default for own, default in zip(typed, defaults, strict=True)]
        if all(titles) and len(set(titles)) == len(titles):
            return titles
    if all(own not in numbers for own in typed):
        return [own or number for own, number in zip(typed, numbers, strict=True)]
    return numbers


def _typed_title(results: Sequence[Stored]) -> str:
    labels = list(dict.fromkeys(r.label for r in results if r.label and r.scores.is_comparison))
    if len(labels) > 1:
        raise InputError(
            f"{a_few(labels)} are results against one reference. The label of a file from "
            "`compare` names the reference, so give them the same label, or none"
        )
    return labels[0] if labels else ""


def _shared_folder(results: Sequence[Stored]) -> str:
    names = {each.path.parent.name for each in results}
    return names.pop() if len(names) == 1 else ""


def _notes_on_versions(own: Sequence[Stored], results: Sequence[Stored]) -> list[str]:
    versions = {_version(each.scores) for each in results}
    if len(versions) == 1:
        return []
    newest = max(versions, key=lambda version: list(map(int, re.findall(r"\d{1,9}", version))))
    older = [each for each in own if _version(each.scores) != newest]
    if not older:
        return []
    names = [f"{_stem(each.path)} ({_version(each.scores)})" for each in older]
    return [
        f"Scored by an earlier version than {newest}: {a_few(names)}. Some numbers and the "
        "reference's digest have moved since, so score them again before you publish."
    ]
