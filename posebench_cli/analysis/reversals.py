"""Where two references put two methods in opposite orders."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from posebench_cli.analysis import ranking
from posebench_cli.metrics.metric import Metric
from posebench_cli.results.references import Reference

Pair = tuple[str, str]
MOST_METHODS = 30
"""Of more methods than this, only the best under the first reference are looked at."""


@dataclass(frozen=True, kw_only=True)
class Lead:
    reference: str
    ahead: str
    behind: str
    value_ahead: float
    value_behind: float
    significant: bool | None
    """None without a test."""


@dataclass(frozen=True, kw_only=True)
class Reversal:
    group: str
    metric: Metric
    leads: tuple[Lead, Lead]


def shared_methods(a: Reference, b: Reference) -> list[str]:
    return [label for label in a.scores.ranked if label in b.scores.methods]


def find(references: Sequence[Reference], places: Sequence[tuple[str, Metric]]) -> list[Reversal]:
    """In these groups and metrics. Those with the most significant leads come first."""
    found = []
    for a, b in combinations(references, 2):
        labels = shared_methods(a, b)[:MOST_METHODS]
        for group, metric in places:
            under_a = _leads(a, labels, metric, group)
            under_b = _leads(b, labels, metric, group)
            found += [
                Reversal(group=group, metric=metric, leads=(lead, under_b[pair]))
                for pair, lead in under_a.items()
                if pair in under_b and under_b[pair].ahead != lead.ahead
            ]
    return sorted(found, key=lambda each: -sum(bool(lead.significant) for lead in each.leads))


def _leads(
    reference: Reference, labels: Sequence[str], metric: Metric, group: str
) -> dict[Pair, Lead]:
    """Of each pair that is not level. A method that covers too little leads nobody."""
    if metric.better == "neither":
        return {}
    scores = reference.scores
    too_short = ranking.too_short(scores, metric, group)
    rows = {label: scores.methods[label].row(metric.name, group) for label in labels}
    values = {label: row["value"] for label, row in rows.items() if row and label not in too_short}

    significant = {
        frozenset((test["a"], test["b"])): test["significant"]
        for test in scores.tests(metric.name, group)
        if not math.isnan(test["p_holm"])
    }

    def lead(pair: Pair) -> Lead:
        ahead, behind = sorted(pair, key=lambda label: metric.badness(values[label]))
        return Lead(
            reference=reference.title,
            ahead=ahead,
            behind=behind,
            value_ahead=values[ahead],
            value_behind=values[behind],
            significant=significant.get(frozenset(pair)),
        )

    return {(a, b): lead((a, b)) for a, b in combinations(values, 2) if values[a] != values[b]}
