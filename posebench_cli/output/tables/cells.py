"""One number of a table, with its printed digits and its marks."""

import math
from dataclasses import dataclass, replace

from posebench_cli.errors.words import MEAN
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.metric import Metric
from posebench_cli.output.numbers import spell
from posebench_cli.output.text import significant
from posebench_cli.results.scores import Method, Record, Scores

_ROUNDING_NOISE = 1e-9


@dataclass(frozen=True, kw_only=True)
class Cell:
    """One metric of one method in one group. A text is empty where there is no such number."""

    value: str
    number: float
    """The value at full precision, in the unit that is printed."""
    is_copied: bool = False
    """Whether it was published elsewhere, and so has only the digits that are printed."""
    interval: str = ""
    deviation: str = ""
    """The standard deviation over the runs."""
    kept_runs: str = ""
    """As in `9/10`, where a run is lost."""
    difference: str = ""
    """The difference from the baseline, with its interval."""
    n: int = 0
    effective_n: float = math.nan
    is_best: bool = False
    is_second: bool = False
    is_tied: bool = False
    """Tested against the best, or against the baseline, and not significantly different."""
    lacks_test: bool = False
    """Whether it has no mark only because it, or the best, comes from a single run."""

    @property
    def suffix(self) -> str:
        """What follows the value in Markdown and HTML, as in ` (9/10) ± 0.3†`."""
        kept_runs = f" ({self.kept_runs})" if self.kept_runs else ""
        deviation = f" ± {self.deviation}" if self.deviation else ""
        dagger = "†" if self.is_tied else ""
        return kept_runs + deviation + dagger

    @property
    def margin(self) -> str:
        """What stands beside the value."""
        return self.difference or self.interval


def with_decimals(metric: Metric, decimals: int | None) -> Metric:
    """The metric as a paper spells it. It serves only to spell numbers."""
    if decimals is None:
        return metric
    return replace(metric, unit=replace(metric.unit, paper_decimals=decimals))


def shows_lost_runs(result: Scores, metric: Metric) -> bool:
    """Where there is an ATE, it is enough that the errors show a lost run."""
    if metric.name == COVERAGE.name:
        return False
    return not (metric.is_accuracy and any(each.needs_coverage for each in result.metrics))


def scored(
    result: Scores,
    method: Method,
    metric: Metric,
    record: Record,
    *,
    paper: bool,
    with_lost_runs: bool,
) -> Cell:
    """From a row of the summary, without its interval or marks."""
    return Cell(
        value=spell(metric, record["value"], paper),
        number=record["value"] * metric.unit.shown,
        deviation=_deviation(metric, record, paper) if result.settings.over_runs == "mean" else "",
        kept_runs=_kept_runs(result, method, record) if with_lost_runs else "",
        n=record["n"],
        effective_n=record["effective_n"],
    )


def _kept_runs(result: Scores, method: Method, record: Record) -> str:
    runs = record["runs"]
    lost = record["lost_runs"]
    if lost and record["group"] == MEAN:
        # It is the mean of the scenes' cells, so it has the runs of them all.
        runs *= len(result.scenes)
        lost = method.counts.get("lost", lost)
    return f"{runs - lost}/{runs}" if lost else ""


def _deviation(metric: Metric, record: Record, paper: bool) -> str:
    """Runs that agree have none, and a small one gets the digit that shows it."""
    deviation = record["run_std"]
    if math.isnan(deviation) or deviation < _ROUNDING_NOISE:
        return ""
    text = spell(metric, deviation, paper)
    return text if float(text) else significant(deviation * metric.unit.shown, 1)
