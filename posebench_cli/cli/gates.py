"""`--fail-under`, `--fail-over` and `--fail-if-worse`: what a run must reach to exit with 0."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from posebench_cli.analysis import ranking
from posebench_cli.analysis.standings import Standings
from posebench_cli.findings import InputError, a_few
from posebench_cli.metrics.families import metric_named
from posebench_cli.metrics.metric import Metric
from posebench_cli.output import numbers, verdicts
from posebench_cli.results.scores import Method, Scores
from posebench_cli.settings import METRES_PER_UNIT, Settings

UNDER = "--fail-under"
OVER = "--fail-over"
_EXAMPLES = {
    UNDER: "METRIC=PERCENT, as in reproj@10=60",
    OVER: "METRIC=VALUE, as in median_position_error=5cm",
}
_LIMIT = re.compile(r"\s*(?P<number>(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(?P<unit>[a-z%°]*)\s*")


class Gate(NamedTuple):
    option: str
    group: str
    """Empty for the one that the headline cites."""
    metric: str
    limit: float
    unit: str
    """Empty for the one that the table prints."""


def parse(option: str, typed: str, settings: Settings) -> Gate:
    target, _, number = typed.rpartition("=")
    group, _, name = target.rpartition(":")
    parts = _LIMIT.fullmatch(number.lower().lstrip(" +"))
    largest = 100 if option == UNDER else math.inf
    if not (name and parts and float(parts["number"]) <= largest):
        raise InputError(f"{option} {typed}: write {_EXAMPLES[option]}")
    metric = metric_named(name, settings, option)
    if option == UNDER and not metric.is_accuracy:
        raise InputError(
            f"{option} {typed}: this gate needs an accuracy, where more is better. "
            f"For an error, use {OVER}"
        )
    if option == OVER and metric.is_accuracy:
        raise InputError(f"{option} {typed}: more is better here, so use {UNDER}")
    gate = Gate(option, group, metric.name, float(parts["number"]), parts["unit"])
    _printed_limit(gate, metric)
    return gate


def failures(gates: Sequence[Gate], result: Scores) -> list[str]:
    messages = (_failure(gate, method, result) for method in result.shown for gate in gates)
    return [message for message in messages if message]


def losses(result: Scores) -> list[str]:
    """The methods that are significantly worse than the baseline, or fail where it does not."""
    metric = result.ranking
    too_short = ranking.too_short(result, metric, result.headline_group)
    messages = []
    for label, test in ranking.tests(result).items():
        is_behind = metric.badness(test["difference"]) > 0
        loss = f"gate failed: {label} is worse than {result.baseline} on {metric.name}"
        if label in too_short:
            messages.append(f"{loss}, since it covers too little of the reference")
        elif math.isinf(test["difference"]) and math.isnan(test["p_holm"]):
            if is_behind:
                messages.append(f"{loss}, since a failure makes it infinite")
        elif math.isnan(test["p_holm"]):
            why = verdicts.why_untested(Standings(result), [label, result.pivot])
            raise InputError(f"--fail-if-worse: {metric.name} has no test, since {why}")
        elif is_behind and test["significant"]:
            messages.append(f"{loss} ({numbers.p_value(test['p_holm'])})")
    return messages


def _failure(gate: Gate, method: Method, result: Scores) -> str | None:
    """A gate on a number that does not exist is an error, so that it cannot pass unnoticed."""
    group = gate.group or result.headline_group
    if group not in result.titles:
        known = a_few(list(result.titles), 10)
        raise InputError(f"{gate.option}: no group is called {group!r}; there are {known}")
    row = method.row(gate.metric, group)
    if row is None:
        cause = f"{gate.option}: {group} has no {gate.metric}."
        raise InputError(" ".join([cause, *method.notes]))
    metric = next(metric for metric in result.metrics if metric.name == gate.metric)
    value = row["value"] * metric.unit.shown
    limit = _printed_limit(gate, metric)
    found = f"gate failed: {method.label} has {gate.metric} = {value:.6g}"
    if gate.option == UNDER and value < limit:
        return f"{found} on {group}, under {limit:g}"
    if gate.option == OVER and value > limit:
        symbol = f" {metric.unit.symbol}".rstrip()
        return f"{found} {metric.unit.words} on {group}, over {limit:g}{symbol}"
    return None


def _printed_limit(gate: Gate, metric: Metric) -> float:
    """In the unit that the table prints. Like a pose threshold, `5cm` takes a model as metres."""
    symbol = metric.unit.symbol
    if gate.unit in ("", symbol) or (gate.unit, symbol) == ("°", "deg"):
        return gate.limit
    is_length = not symbol or symbol in METRES_PER_UNIT
    if is_length and gate.unit in METRES_PER_UNIT:
        return gate.limit * METRES_PER_UNIT[gate.unit] * metric.unit.shown
    raise InputError(f"{gate.option}: {gate.metric} is in {metric.unit.words}, not in {gate.unit}")
