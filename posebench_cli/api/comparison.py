"""The entry point of `posebench compare`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from posebench_cli.api.evaluation import Evaluation, default_ranking, evaluate_each
from posebench_cli.findings import Code, Finding, InputError, a_few
from posebench_cli.formats.inputs import PosesLike
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.families import metric_named, metrics_of
from posebench_cli.metrics.metric import Metric, criterion_of
from posebench_cli.pipeline import secrecy, sources
from posebench_cli.pipeline.sources import QueriesLike, RunsLike
from posebench_cli.pipeline.summarise import paired_tests
from posebench_cli.running import SERIAL, Runner
from posebench_cli.settings import DEFAULTS, PathLike, Settings

MAX_METHODS = 50
_UNLIKE_COVERAGE_POINTS = 5
_LEAST_SHARE_OF_FULLEST = 0.75


@dataclass(frozen=True, kw_only=True)
class Disagreement:
    """The queries that only one of two methods solves, in most of its runs."""

    a: str
    b: str
    metric: str
    only_a: list[int]
    only_b: list[int]


@dataclass(frozen=True, eq=False, kw_only=True)
class Comparison:
    evaluations: dict[str, Evaluation]
    """By label: the best first or, with a baseline, as they were given."""
    given: Sequence[str]
    ranked: Sequence[str]
    metrics: Sequence[Metric]
    """Those that any of the methods has."""
    ranking: Metric
    baseline: str | None
    pairs: pd.DataFrame

    @property
    def rank_by(self) -> str:
        return self.ranking.name

    @property
    def leader(self) -> Evaluation:
        return self.evaluations[self.ranked[0]]

    @property
    def has_leader(self) -> bool:
        return math.isfinite(self.leader.value(self.rank_by, self.leader.groups.headline))

    def too_short(self, metric: Metric, group: str) -> set[str]:
        """The methods that cover too little of the group to be the best at this metric."""
        return _too_short(self.evaluations, metric, group)

    @property
    def pivot(self) -> str:
        """The method that the others are held against: the baseline, or else the leader."""
        return self.ranked[0] if self.baseline is None else self.baseline

    @property
    def signature(self) -> str:
        return self.leader.signature

    @property
    def settings(self) -> Settings:
        return self.leader.settings

    @property
    def counts(self) -> dict[str, int]:
        """Missing, invalid and extra lines are summed over the methods."""
        every = [result.counts for result in self.evaluations.values()]
        sums = {
            key: sum(counts[key] for counts in every) for key in ("missing", "invalid", "extra")
        }
        lost = sum(counts.get("lost", 0) for counts in every)
        return every[0] | sums | ({"lost": lost} if lost else {})

    @property
    def summary(self) -> pd.DataFrame:
        return _by_method({label: result.summary for label, result in self.evaluations.items()})

    @property
    def images(self) -> pd.DataFrame:
        return _by_method({label: result.images for label, result in self.evaluations.items()})

    @property
    def warnings(self) -> list[Finding]:
        every = (warning for result in self.evaluations.values() for warning in result.warnings)
        return [*dict.fromkeys(every), *self._unlike_coverage()]

    @cached_property
    def disagreements(self) -> list[Disagreement]:
        metric = criterion_of(self.ranking, self.metrics)
        scores = {label: self.evaluations[label].errors.scores(metric) for label in self.given}
        solves = {label: (own < 1).mean(axis=0) > 0.5 for label, own in scores.items()}
        fails = {label: (own >= 1).mean(axis=0) >= 0.5 for label, own in scores.items()}
        return [
            Disagreement(
                a=a,
                b=b,
                metric=metric.name,
                only_a=np.flatnonzero(solves[a] & fails[b]).tolist(),
                only_b=np.flatnonzero(solves[b] & fails[a]).tolist(),
            )
            for a, b in _pairs(self.given, self.baseline)
        ]

    def _unlike_coverage(self) -> list[Finding]:
        known = {
            k: r.coverage_percent
            for k, r in self.evaluations.items()
            if r.coverage_percent is not None and "lost" not in r.counts
        }
        if self.settings.only_submitted or self.settings.summary_only:
            return []
        if not known or max(known.values()) - min(known.values()) < _UNLIKE_COVERAGE_POINTS:
            return []
        shares = a_few([f"{label} {share:g} %" for label, share in known.items()], MAX_METHODS)
        message = (
            f"the methods cover different shares of the reference ({shares}), and each one's ATE "
            "is of its own part. --only-submitted scores them on the poses that all have"
        )
        return [Finding(Code.UNLIKE_COVERAGE, message)]


def compare(
    reference: PosesLike,
    submissions: Mapping[str, RunsLike] | Sequence[PathLike],
    *,
    queries: QueriesLike = None,
    settings: Settings = DEFAULTS,
    rank_by: str | None = None,
    baseline: str | None = None,
    runner: Runner = SERIAL,
    keep_points: bool = False,
) -> Comparison:
    """Rank methods, and test each pair of them, or each against a baseline, on the same images."""
    if not isinstance(submissions, Mapping):
        submissions = sources.by_stem(submissions)
    if not 1 <= len(submissions) <= MAX_METHODS:
        raise InputError(f"compare takes 1 to {MAX_METHODS} submissions")
    if baseline is not None and baseline not in submissions:
        known = a_few(list(submissions), 10)
        raise InputError(f"--baseline: no method is called {baseline!r}; there are {known}")
    if rank_by:
        rank_by = metric_named(rank_by, settings, "--rank-by").name
        settings = replace(settings, metrics=[*settings.metrics, rank_by])
    results = evaluate_each(reference, submissions, queries, settings, runner, keep_points)
    having = [{metric.name for metric in result.metrics} for result in results.values()]
    first = next(iter(results.values()))
    settings = first.settings
    possible = metrics_of(first.scenes, settings, rank_by)
    metrics = [metric for metric in possible if metric.name in set.union(*having)]
    judging = [metric for metric in metrics if metric.better != "neither"]
    ranking = _ranking([m for m in judging if m.name in set.intersection(*having)], rank_by, first)
    errors = {label: result.errors for label, result in results.items()}
    pairs = paired_tests(errors, _pairs(list(results), baseline), judging, settings)
    group = first.groups.headline
    too_short = _too_short(results, ranking, group)

    def place(label: str) -> tuple[bool, float]:
        return label in too_short, ranking.badness(results[label].value(ranking.name, group))

    ranked = sorted(results, key=place)
    return Comparison(
        evaluations=results
        if baseline is not None
        else {label: results[label] for label in ranked},
        given=list(results),
        ranked=ranked,
        metrics=metrics,
        ranking=ranking,
        baseline=baseline,
        pairs=secrecy.rounded(pairs) if settings.summary_only else pairs,
    )


def _too_short(results: Mapping[str, Evaluation], metric: Metric, group: str) -> set[str]:
    """A coverage that is there only to be printed judges only the metrics that need it."""
    own = {m.name: m for m in next(iter(results.values())).metrics}.get(COVERAGE.name)
    if own is None or not (own.headline or metric.needs_coverage):
        return set()
    covered = {label: result.value(COVERAGE.name, group) for label, result in results.items()}
    least = _LEAST_SHARE_OF_FULLEST * max(covered.values())
    return {label for label, percent in covered.items() if percent < least}


def _ranking(metrics: Sequence[Metric], rank_by: str | None, result: Evaluation) -> Metric:
    for metric in metrics if rank_by else [default_ranking(metrics, result.settings)]:
        if rank_by in (None, "", metric.name):
            return metric
    raise InputError(" ".join([f"--rank-by cannot use {rank_by} here.", *result.notes]))


def _pairs(labels: Sequence[str], baseline: str | None) -> list[tuple[str, str]]:
    if baseline is None:
        return list(combinations(labels, 2))
    return [(label, baseline) for label in labels if label != baseline]


def _by_method(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["method"]).reset_index(level=0).reset_index(drop=True)
