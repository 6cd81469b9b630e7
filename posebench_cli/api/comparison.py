"""The entry point of `posebench compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np
import pandas as pd

from posebench_cli.api.evaluation import Evaluation, evaluate_each
from posebench_cli.findings import Finding, InputError
from posebench_cli.formats.inputs import PathLike, PosesLike
from posebench_cli.matching.queries import QueriesLike, by_label
from posebench_cli.pipeline.summarise import Metric, metric_named
from posebench_cli.running import SERIAL, Runner
from posebench_cli.settings import DEFAULTS, MAX_RESAMPLES, Settings
from posebench_cli.stats import paired
from posebench_cli.stats.replicates import Resampling

MAX_METHODS = 50
_TESTS = {"share": paired.shares, "area": paired.areas, "median": paired.medians}
_PAIR_COLUMNS = ["a", "b", "group", "metric", "difference", "low", "high", "p_value", "p_holm"]


@dataclass(frozen=True)
class Disagreement:
    """Rows of the per-image table that only one of two methods solves."""

    a: str
    b: str
    metric: str
    only_a: list[int]
    only_b: list[int]


@dataclass(frozen=True, eq=False)
class Comparison:
    evaluations: dict[str, Evaluation]
    """By label, the best first."""
    rank_by: str
    pairs: pd.DataFrame
    disagreements: Sequence[Disagreement]

    @property
    def leader(self) -> Evaluation:
        return next(iter(self.evaluations.values()))

    @property
    def signature(self) -> str:
        return self.leader.signature

    @property
    def counts(self) -> dict[str, int]:
        """Missing, invalid and extra lines are summed over the methods."""
        every = [result.counts for result in self.evaluations.values()]
        return every[0] | {
            key: sum(c[key] for c in every) for key in ("missing", "invalid", "extra")
        }

    @property
    def settings(self) -> Settings:
        return self.leader.settings

    @property
    def summary(self) -> pd.DataFrame:
        return _by_method({label: result.summary for label, result in self.evaluations.items()})

    @property
    def images(self) -> pd.DataFrame:
        return _by_method({label: result.images for label, result in self.evaluations.items()})

    @property
    def warnings(self) -> list[Finding]:
        every = (warning for result in self.evaluations.values() for warning in result.warnings)
        return list(dict.fromkeys(every))


def compare(
    reference: PosesLike,
    submissions: Mapping[str, PosesLike] | Sequence[PathLike],
    *,
    queries: QueriesLike = None,
    settings: Settings = DEFAULTS,
    rank_by: str | None = None,
    runner: Runner = SERIAL,
) -> Comparison:
    """Rank methods, and test each pair of them on the same images."""
    if not isinstance(submissions, Mapping):
        submissions = by_label([("", path) for path in submissions])
    if not 1 <= len(submissions) <= MAX_METHODS:
        raise InputError(f"compare takes 1 to {MAX_METHODS} submissions")
    wanted = metric_named(rank_by, settings, "--rank-by") if rank_by else None
    results = evaluate_each(reference, submissions, queries, settings, runner)
    first = next(iter(results.values()))
    metrics = [metric for metric in first.metrics if metric.judges_methods]
    ranking = wanted or next((m for m in metrics if m.kind == "area"), metrics[0])
    if ranking.name not in {metric.name for metric in metrics}:
        raise InputError(" ".join([f"--rank-by cannot use {ranking.name} here.", *first.notes]))

    sign, group = -1 if ranking.is_accuracy else 1, first.groups.headline
    order = sorted(results, key=lambda label: sign * results[label].value(ranking.name, group))
    solving = ranking if ranking.kind == "share" else metrics[0]
    return Comparison(
        {label: results[label] for label in order},
        ranking.name,
        _test_pairs(results, metrics, settings, runner),
        _disagreements(results, solving),
    )


def _test_pairs(
    results: dict[str, Evaluation], metrics: list[Metric], settings: Settings, runner: Runner
) -> pd.DataFrame:
    """Holm's family is the pairs within one group and metric."""
    pairs, level = list(combinations(results, 2)), 1 - settings.confidence
    # The least p-value must lie well below Holm's strictest bound.
    needed = min(round(10 * len(pairs) / level), MAX_RESAMPLES)
    resampling = replace(Resampling.of(settings), resamples=max(settings.resamples, needed))
    groups = next(iter(results.values())).groups
    scores = [
        {label: m.scores(result.images) for label, result in results.items()} for m in metrics
    ]
    tasks = list(product(groups.rows, zip(metrics, scores, strict=True))) if pairs else []

    def test_family(index: int) -> list[tuple[object, ...]]:
        group, (metric, of_method) = tasks[index]
        rows, design = groups.sample(group, *of_method.values())
        if not len(rows):
            return []
        found = [
            paired.Difference()
            if np.array_equal(a, b)
            else _TESTS[metric.kind](a, b, design, resampling)
            for a, b in ((of_method[a][rows], of_method[b][rows]) for a, b in pairs)
        ]
        adjusted = paired.holm([difference.p_value for difference in found])
        return [
            (*pair, group, metric.name, *map(metric.reported, gaps), p_value, p_holm)
            for pair, (*gaps, p_value), p_holm in zip(pairs, found, adjusted, strict=True)
        ]

    records = [
        record for family in runner.map(test_family, len(tasks), "testing") for record in family
    ]
    table = pd.DataFrame(records, columns=_PAIR_COLUMNS)
    return table.assign(significant=table["p_holm"] <= level)


def _disagreements(results: dict[str, Evaluation], metric: Metric) -> list[Disagreement]:
    solved = {label: metric.scores(result.images) < 1 for label, result in results.items()}

    def only(winner: str, loser: str) -> list[int]:
        return np.flatnonzero(solved[winner] & ~solved[loser]).tolist()

    return [
        Disagreement(a, b, metric.name, only(a, b), only(b, a)) for a, b in combinations(results, 2)
    ]


def _by_method(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["method"]).reset_index(level=0).reset_index(drop=True)
