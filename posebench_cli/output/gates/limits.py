"""`--fail-under` and `--fail-over`: a fixed limit on one number."""

import math
import re
from typing import NamedTuple

from posebench_cli.findings import InputError, a_few
from posebench_cli.metrics.families import metric_named
from posebench_cli.metrics.metric import Metric
from posebench_cli.output.gates.outcome import Outcome, coverages, shortfall
from posebench_cli.results.scores import Method, Scores
from posebench_cli.settings import METRES_PER_UNIT, Settings

UNDER = "--fail-under"
OVER = "--fail-over"
_EXAMPLES = {
    UNDER: "METRIC=PERCENT, as in reproj@10=60",
    OVER: "METRIC=VALUE, as in median_position_error=5cm",
}
_LIMIT = re.compile(r"\s*(?P<number>(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(?P<unit>[a-z%°]*)\s*")


class Limit(NamedTuple):
    option: str
    group: str
    """Empty for the one that the headline cites."""
    metric: str
    number: float
    unit: str
    """Empty for the one that the table prints."""


def parse(option: str, typed: str, settings: Settings) -> Limit:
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
    limit = Limit(option, group, metric.name, float(parts["number"]), parts["unit"])
    _as_printed(limit, metric)
    return limit


def judge(limit: Limit, method: Method, result: Scores, least_coverage_percent: float) -> Outcome:
    """A gate on a number that does not exist is an error, so that it cannot pass unnoticed."""
    group = limit.group or result.headline_group
    if group not in result.titles:
        known = a_few(list(result.titles), 10)
        raise InputError(f"{limit.option}: no group is called {group!r}; there are {known}")
    row = method.row(limit.metric, group)
    if row is None:
        whose = f" of {method.label}" if len(result.methods) > 1 else ""
        cause = f"{limit.option}: {group} has no {limit.metric}{whose}."
        raise InputError(" ".join([cause, *method.notes]))

    metric = metric_named(limit.metric, result.settings, limit.option)
    value = row["value"] * metric.unit.shown
    bound = _as_printed(limit, metric)
    if limit.option == UNDER:
        has_passed = value >= bound
        finding = f"{value:.6g} on {group}, {'not ' if has_passed else ''}under {bound:g}"
    else:
        has_passed = value <= bound
        finding = f"{value:.6g} {metric.unit.words} on {group}, "
        finding += f"{'not ' if has_passed else ''}over {bound:g} {metric.unit.symbol}".rstrip()
    finding = f"{method.label} has {limit.metric} = {finding}"

    covered = coverages(result, method, group) if metric.needs_coverage else {}
    if has_passed and (lack := shortfall(covered, group, least_coverage_percent)):
        return Outcome(False, f"{finding}, but {lack}")
    if group in covered:
        finding += f", at a coverage of {covered[group]:.1f} %"
    return Outcome(has_passed, finding)


def _as_printed(limit: Limit, metric: Metric) -> float:
    """In the unit that the table prints. Like a pose threshold, `5cm` takes a model as metres."""
    symbol = metric.unit.symbol
    if limit.unit in ("", symbol) or (limit.unit, symbol) == ("°", "deg"):
        return limit.number
    is_length = not symbol or symbol in METRES_PER_UNIT
    if is_length and limit.unit in METRES_PER_UNIT:
        return limit.number * METRES_PER_UNIT[limit.unit] * metric.unit.shown
    raise InputError(
        f"{limit.option}: {limit.metric} is in {metric.unit.words}, not in {limit.unit}"
    )
