"""`--fail-under`: accuracies that a run must reach."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from posebench_cli.findings import InputError, a_few
from posebench_cli.matching.queries import ALL
from posebench_cli.metrics.families import metric_named
from posebench_cli.results.scores import Scores
from posebench_cli.settings import Settings


class Gate(NamedTuple):
    group: str
    metric: str
    percent: float


def parse(typed: str, settings: Settings) -> Gate:
    target, _, number = typed.rpartition("=")
    group, _, name = target.rpartition(":")
    try:
        percent = float(number.strip().removesuffix("%"))
    except ValueError:
        percent = math.nan
    if not (name and 0 <= percent <= 100):
        raise InputError(f"--fail-under {typed}: write METRIC=PERCENT, as in reproj@10=60")
    metric = metric_named(name, settings, "--fail-under")
    if not metric.is_accuracy:
        raise InputError(f"--fail-under {typed}: a gate needs an accuracy, where more is better")
    return Gate(group or ALL, metric.name, percent)


def failures(gates: Sequence[Gate], result: Scores) -> list[str]:
    """A gate on a number that does not exist is an error, so that it cannot pass unnoticed."""
    messages = []
    for method in result.shown:
        for group, metric, percent in gates:
            if group not in result.titles:
                known = a_few(list(result.titles), 10)
                raise InputError(f"--fail-under: no group is called {group!r}; there are {known}")
            try:
                value = method.value(metric, group)
            except KeyError:
                cause = f"--fail-under: {group} has no {metric}."
                raise InputError(" ".join([cause, *method.notes])) from None
            if value < percent:
                messages.append(
                    f"gate failed: {method.label} has {metric} = {value:.6g} on {group}, "
                    f"under {percent:g}"
                )
    return messages
