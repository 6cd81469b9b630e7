"""The one way from errors to scores, for `eval`, `compare` and `table` alike."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from posebench_cli.analysis import describe, paired_tests, ranking, secrecy, solved
from posebench_cli.analysis import groups as grouping
from posebench_cli.analysis.groups import Groups
from posebench_cli.analysis.method_estimates import Estimator, all_layouts, estimators
from posebench_cli.analysis.signature import signature
from posebench_cli.analysis.summarise import summaries_and_pairs
from posebench_cli.errors.method import Errors
from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.findings import Code, Finding, InputError, a_few
from posebench_cli.metrics import confidence
from posebench_cli.results.scores import Disagreement, Method, Scores
from posebench_cli.settings import Settings

_UNLIKE_COVERAGE_POINTS = 5


def analyse(
    methods: Mapping[str, Errors],
    settings: Settings,
    rank_by: str | None = None,
    baseline: str | None = None,
) -> Scores:
    """Methods may lack scenes, but those that two have must be the same."""
    by_label = estimators(methods, settings)
    groups = _groups_of_all(by_label)
    summaries, pairs = summaries_and_pairs(by_label, list(groups.places), settings, baseline)
    origins = dict.fromkeys(layout.origin for layout in groups.layouts)
    unranked = Scores(
        methods={m: describe.method(m, own, summaries[m]) for m, own in by_label.items()},
        baseline=baseline,
        pairs=pairs,
        titles=grouping.titles(groups.places, settings),
        sole_group=_sole_group(groups),
        scenes=[layout.name for layout in groups.layouts if layout.name],
        scene_digests={layout.name: layout.digest for layout in groups.layouts},
        depth_bands=groups.depth_bands if settings.by_depth else None,
        query_origin=a_few(list(origins), 2),
        settings=settings,
        signature=signature(methods.values(), groups, settings),
    )
    scores = ranking.ranked(unranked, rank_by)
    return replace(
        scores,
        methods=_with_advice(by_label, scores),
        disagreements=_disagreements(by_label, scores),
        shared_warnings=_unlike_coverage(by_label, scores),
    )


def require_baseline(baseline: str | None, labels: Mapping[str, object]) -> None:
    if baseline is not None and baseline not in labels:
        known = a_few(list(labels), 10)
        raise InputError(f"--baseline: no method is called {baseline!r}; there are {known}")


def require_photos(is_trajectory: bool) -> None:
    """For `--independent`."""
    if is_trajectory:
        raise InputError("--independent is for separate photos, and a trajectory's poses are none")


def published(scores: Scores, rank_by: str | None) -> Scores:
    """What may be told of the scores, if they rank by the metric that was asked for."""
    if scores.settings.summary_only:
        scores = secrecy.filtered(scores)
    if rank_by and scores.rank_by != rank_by:
        raise InputError(" ".join([f"--rank-by cannot use {rank_by} here.", *scores.notes]))
    return scores


def _groups_of_all(methods: Mapping[str, Estimator]) -> Groups:
    """Those of a method that has every scene, or that one would have."""
    for method in methods.values():
        if ALL in method.groups.places:
            return method.groups
    layouts = all_layouts({label: method.errors for label, method in methods.items()})
    sizes = {layout.name: len(layout) for layout in layouts}
    return grouping.of_layouts(layouts, sizes, method.errors.edges, method.settings)


def _with_advice(methods: Mapping[str, Estimator], scores: Scores) -> dict[str, Method]:
    """Which confidence to demand depends on the cited accuracy, so this follows the ranking."""
    found = dict(scores.methods)
    area = ranking.cited_area(scores)
    for label, method in scores.methods.items():
        errors = methods[label].errors
        if area and area.name in method.metric_names and not errors.wording:
            accuracy = confidence.accuracies(scores.settings)[area.name]
            advice = confidence.advice(accuracy, [run.table for run in errors.runs])
            found[label] = replace(method, remarks=[*method.remarks, advice])
    return found


def _sole_group(groups: Groups) -> str | None:
    parts = [group for group in groups.places if group not in (MEAN, ALL)]
    is_sole = len(parts) == 1 and len(groups.places[parts[0]]) == len(groups.places[ALL])
    return parts[0] if is_sole else None


def _disagreements(methods: Mapping[str, Estimator], scores: Scores) -> list[Disagreement]:
    if len(methods) == 1:
        return []
    if scores.baseline is not None:
        pairs = [(label, scores.baseline) for label in methods if label != scores.baseline]
    else:
        pairs = list(combinations(methods, 2))
    if len(methods) > paired_tests.MAX_METHODS_IN_ALL_PAIRS:
        pairs = [pair for pair in pairs if scores.pivot in pair]
    criterion = ranking.criterion(scores)
    middles = {m: paired_tests.middle_losses(own, criterion) for m, own in methods.items()}
    names = np.full(len(middles[scores.pivot]), None, object)
    is_named = np.zeros(len(names), bool)
    for run in (run for method in methods.values() for run in method.runs):
        if not is_named[run.places].all():
            is_named[run.places] = True
            table = run.run.table
            # Scenes share their images' names.
            qualified = table["group"] + ":" + table["name"] if scores.scenes else table["name"]
            names[run.places] = qualified
    found = []
    for a, b in pairs:
        only_a = names[solved.only_by_first(middles[a], middles[b])].tolist()
        only_b = names[solved.only_by_first(middles[b], middles[a])].tolist()
        found.append(
            Disagreement(
                a=a,
                b=b,
                metric=criterion.name,
                num_only_a=len(only_a),
                num_only_b=len(only_b),
                only_a=only_a,
                only_b=only_b,
            )
        )
    return found


def _unlike_coverage(methods: Mapping[str, Estimator], scores: Scores) -> list[Finding]:
    covered = {
        method.label: method.coverage_percent
        for method in scores.shown
        if method.coverage_percent is not None and "lost" not in method.counts
    }
    if scores.settings.only_submitted or not covered:
        return []
    if max(covered.values()) - min(covered.values()) < _UNLIKE_COVERAGE_POINTS:
        return []
    shares = a_few([f"{label} {percent:g} %" for label, percent in covered.items()], 20)
    message = (
        f"the methods cover different shares of the reference ({shares}), and each one's ATE "
        "is of its own part"
    )
    runs = [run for label in covered for run in methods[label].runs]
    submitted = [np.unique(run.places[run.run.statuses != "missing"]) for run in runs]
    shared = np.count_nonzero(np.bincount(np.concatenate(submitted)) == len(runs))
    # Runs of keyframes may share next to no stamp, which would leave nothing to score.
    if shared >= min(map(len, submitted)) / 2:
        message += ". --only-submitted scores them on the poses that all have"
    return [Finding(Code.UNLIKE_COVERAGE, message)]
