"""From the measured errors to the result: summaries, tests and the ranking."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from posebench_cli.analysis import describe, ranking
from posebench_cli.analysis.estimates import MethodErrors
from posebench_cli.analysis.groups import Groups
from posebench_cli.analysis.paired_tests import paired_tests
from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.findings import Code, Finding, a_few
from posebench_cli.metrics import confidence
from posebench_cli.metrics.families import metrics_for
from posebench_cli.results.drawings import Outcome
from posebench_cli.results.scores import UNMATCHED, Disagreement, Method, Scores
from posebench_cli.scoring.measure.measurement import Measurement

_UNLIKE_COVERAGE_POINTS = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class Scoring:
    """A result, beside what it was made from. Drawings and `--output` go back to that."""

    scores: Scores
    measurement: Measurement
    errors: Mapping[str, MethodErrors]


def assemble(
    measured: Measurement, labels: Sequence[str], rank_by: str | None, baseline: str | None
) -> Scoring:
    settings = measured.settings
    groups = measured.groups
    is_trajectory = any(scene.is_trajectory for scene in measured.scenes)
    errors = {
        label: MethodErrors(runs, groups, settings, is_trajectory)
        for label, runs in zip(labels, measured.methods, strict=True)
    }
    methods = {label: describe.method(label, own, measured.scenes) for label, own in errors.items()}
    names = set().union(*(method.metric_names for method in methods.values()))
    judging = [m for m in metrics_for(settings) if m.name in names and m.better != "neither"]
    pairs = _pairs(labels, baseline)
    origins = dict.fromkeys(scene.queries.origin for scene in measured.scenes)
    unranked = Scores(
        methods=methods,
        baseline=baseline,
        pairs=paired_tests(errors, pairs, judging, settings),
        titles={group: groups.titles.get(group, group) for group in groups.rows},
        sole_group=_sole_group(groups),
        scenes=[scene.name for scene in measured.scenes if scene.name],
        depth_bands=groups.depth_bands if settings.by_depth else None,
        query_origin=a_few(list(origins), 2),
        settings=settings,
        signature=measured.signature,
    )
    scores = ranking.ranked(unranked, rank_by)
    scores = replace(
        scores,
        methods=_with_advice(errors, scores),
        disagreements=_disagreements(errors, scores, pairs) if pairs else (),
        shared_warnings=_unlike_coverage(errors, scores),
    )
    return Scoring(scores=scores, measurement=measured, errors=errors)


def outcomes_of(errors: Mapping[str, MethodErrors], scores: Scores) -> dict[str, Outcome]:
    """In the order of display."""
    criterion = ranking.criterion(scores)
    return {
        method.label: Outcome(
            label=method.label,
            criterion=criterion,
            tables=[run.table for run in errors[method.label].runs],
            run_scores=errors[method.label].scores(criterion),
        )
        for method in scores.shown
    }


def _with_advice(errors: Mapping[str, MethodErrors], scores: Scores) -> dict[str, Method]:
    """Which confidence to demand depends on the cited accuracy, so this follows the ranking."""
    methods = dict(scores.methods)
    area = ranking.cited_area(scores)
    for label, method in scores.methods.items():
        if area and area.name in method.metric_names:
            accuracy = confidence.accuracies(scores.settings)[area.name]
            advice = confidence.advice(accuracy, [run.table for run in errors[label].runs])
            methods[label] = replace(method, remarks=[*method.remarks, advice])
    return methods


def _pairs(labels: Sequence[str], baseline: str | None) -> list[tuple[str, str]]:
    if baseline is None:
        return list(combinations(labels, 2))
    return [(label, baseline) for label in labels if label != baseline]


def _sole_group(groups: Groups) -> str | None:
    parts = [group for group in groups.rows if group not in (MEAN, ALL)]
    is_sole = len(parts) == 1 and len(groups.rows[parts[0]]) == len(groups.labels)
    return parts[0] if is_sole else None


def _disagreements(
    errors: Mapping[str, MethodErrors], scores: Scores, pairs: Sequence[tuple[str, str]]
) -> list[Disagreement]:
    outcomes = outcomes_of(errors, scores)
    table = outcomes[scores.pivot].tables[0]
    # Scenes share their images' names.
    qualified = table["group"] + ":" + table["name"] if scores.scenes else table["name"]
    names = np.array(qualified.tolist(), dtype=object)
    found = []
    for a, b in pairs:
        only_a = names[outcomes[a].solves_alone(outcomes[b])].tolist()
        only_b = names[outcomes[b].solves_alone(outcomes[a])].tolist()
        found.append(
            Disagreement(
                a=a,
                b=b,
                metric=outcomes[a].criterion.name,
                num_only_a=len(only_a),
                num_only_b=len(only_b),
                only_a=only_a,
                only_b=only_b,
            )
        )
    return found


def _unlike_coverage(errors: Mapping[str, MethodErrors], scores: Scores) -> list[Finding]:
    covered = {
        method.label: method.coverage_percent
        for method in scores.shown
        if method.coverage_percent is not None and "lost" not in method.counts
    }
    if scores.settings.only_submitted or not covered:
        return []
    if max(covered.values()) - min(covered.values()) < _UNLIKE_COVERAGE_POINTS:
        return []
    shares = ", ".join(f"{label} {percent:g} %" for label, percent in covered.items())
    message = (
        f"the methods cover different shares of the reference ({shares}), and each one's ATE "
        "is of its own part"
    )
    runs = [run for label in covered for run in errors[label].runs]
    is_submitted = np.array([(x.statuses != UNMATCHED) & (x.statuses != "missing") for x in runs])
    # Runs of keyframes may share next to no stamp, which would leave nothing to score.
    if is_submitted.all(axis=0).sum() >= is_submitted.sum(axis=1).min() / 2:
        message += ". --only-submitted scores them on the poses that all have"
    return [Finding(Code.UNLIKE_COVERAGE, message)]
