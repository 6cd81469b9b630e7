"""The gates' options, and the way from them to an exit status: `parse`, `judge` and `announce`."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from posebench_cli.cli import console, ineffective_options
from posebench_cli.cli.sections import section, together
from posebench_cli.findings import InputError
from posebench_cli.settings import DEFAULTS, Settings

if TYPE_CHECKING:
    from posebench_cli.output.gates.limits import Limit
    from posebench_cli.output.gates.outcome import Outcome
    from posebench_cli.results.scores import Scores

_LEAST_COVERAGE_PERCENT = 75.0
_AGAINST_BASELINE = ("fail_if_worse", "fail_if_worse_by")

_limits = together(
    click.option(
        "--fail-under",
        multiple=True,
        metavar="[GROUP:]METRIC=PERCENT",
        help="Exit with 1 below this accuracy, as in reproj@10=60. The group is the "
        "headline's, unless you name one. Repeatable.",
    ),
    click.option(
        "--fail-over",
        multiple=True,
        metavar="[GROUP:]METRIC=VALUE",
        help="Exit with 1 above this error, as in ate_rmse=0.2 or median_position_error=5cm. A "
        "bare number is in the unit that the table prints. The ATE, RPE and drift also need a "
        f"coverage of {_LEAST_COVERAGE_PERCENT:g} %, or of --min-coverage. Repeatable.",
    ),
)
options_for_one_method = section("Gates", _limits)
options = section(
    "Gates",
    _limits,
    click.option(
        "--fail-if-worse",
        is_flag=True,
        help="Exit with 1 if a method is significantly worse than the baseline in the metric that "
        "ranks, or has over twice its error or its failures.",
    ),
    click.option(
        "--fail-if-worse-by",
        type=float,
        metavar="PERCENT",
        help="Exit with 1 if a method is worse than the baseline in the metric that ranks, by "
        "over this share of the baseline's value. It needs no test.",
    ),
)


class Gates(NamedTuple):
    limits: Sequence[Limit]
    is_tested: bool
    """Whether a method must pass the test against the baseline."""
    tolerance_percent: float | None
    typed_coverage_percent: float | None

    @property
    def metrics(self) -> list[str]:
        """The names of those that must be measured."""
        return [limit.metric for limit in self.limits]


def parse(given: Mapping[str, Any], settings: Settings) -> Gates:
    """`given` has the command's parameters. What they alone forbid is refused here."""
    from posebench_cli.output.gates import limits

    ineffective_options.require(
        given.get("baseline") is not None, "without --baseline", *_AGAINST_BASELINE
    )
    lack = "with --no-intervals, since it tests. Use --fail-if-worse-by"
    ineffective_options.require(not given.get("no_intervals"), lack, "fail_if_worse")
    tolerance = given.get("fail_if_worse_by")
    if tolerance is not None and not 0 <= tolerance < math.inf:
        raise InputError("--fail-if-worse-by takes a percentage of 0 or more, such as 10")
    return Gates(
        limits=[
            *(limits.parse(limits.UNDER, typed, settings) for typed in given["fail_under"]),
            *(limits.parse(limits.OVER, typed, settings) for typed in given["fail_over"]),
        ],
        is_tested=given.get("fail_if_worse", False),
        tolerance_percent=tolerance,
        typed_coverage_percent=given.get("min_coverage"),
    )


def judge(gates: Gates, result: Scores) -> list[Outcome]:
    """One for each gate and method. It may refuse a gate, so call it before anything is written."""
    from posebench_cli.output.gates import limits, regressions

    ineffective_options.require(len(result.methods) > 1, "on a single method", *_AGAINST_BASELINE)
    coverage = _least_coverage_percent(gates, result.settings)
    outcomes = [
        limits.judge(limit, method, result, coverage)
        for method in result.shown
        for limit in gates.limits
    ]
    if gates.is_tested:
        outcomes += regressions.judge(result, None, coverage)
    if gates.tolerance_percent is not None:
        outcomes += regressions.judge(result, gates.tolerance_percent, coverage)
    return outcomes


def announce(outcomes: Sequence[Outcome]) -> None:
    """A line for each on standard error, the failures last. Exits with 1 if there are any."""
    for outcome in sorted(outcomes, key=lambda outcome: not outcome.has_passed):
        console.tell(str(outcome))
    if not all(outcome.has_passed for outcome in outcomes):
        raise click.exceptions.Exit(1)


def _least_coverage_percent(gates: Gates, settings: Settings) -> float:
    """A stored result spells out every default, so there only another value is the user's."""
    if gates.typed_coverage_percent is None and settings.min_coverage == DEFAULTS.min_coverage:
        return _LEAST_COVERAGE_PERCENT
    return settings.min_coverage
