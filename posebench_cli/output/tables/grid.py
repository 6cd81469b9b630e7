"""A summary as formatted cells, from which every kind of table is laid out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

from posebench_cli.api.comparison import Comparison
from posebench_cli.api.evaluation import Evaluation
from posebench_cli.findings import InputError
from posebench_cli.matching.queries import ALL
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.metric import Metric
from posebench_cli.output.numbers import interval, signed, spell

Result: TypeAlias = Evaluation | Comparison
_Record: TypeAlias = Mapping[Any, Any]


@dataclass(frozen=True, kw_only=True)
class Cell:
    """A text is empty where there is no such number."""

    value: str
    interval: str
    deviation: str
    """Over the runs."""
    kept_runs: str = ""
    """As in `9/10`, where a run is lost."""
    difference: str = ""
    """From the baseline, with its interval."""
    n: int
    effective_n: float
    is_best: bool = False
    is_tied: bool = False
    """Tested against the best, or against the baseline, and not significantly different."""

    @property
    def margin(self) -> str:
        """What stands beside the value."""
        return self.difference or self.interval


class Row(NamedTuple):
    group: str
    method: str
    labels: tuple[str, ...]
    """As they are shown."""
    cells: dict[str, Cell]
    """By the metric's name."""
    starts_group: bool


@dataclass(frozen=True, kw_only=True)
class Grid:
    titles: tuple[str, ...]
    """Of the label columns."""
    metrics: Sequence[Metric]
    rows: Sequence[Row]

    @property
    def cells(self) -> list[Cell]:
        return [cell for row in self.rows for cell in row.cells.values()]


def methods_of(result: Result, label: str = "") -> Mapping[str, Evaluation]:
    return result.evaluations if isinstance(result, Comparison) else {label: result}


def first_of(result: Result) -> Evaluation:
    """For what all methods share, such as the groups."""
    return result.leader if isinstance(result, Comparison) else result


def chosen_metrics(result: Result, names: Sequence[str]) -> list[Metric]:
    """Those that were asked for and exist, or else all with the headline ones first."""
    by_name = {metric.name: metric for metric in result.metrics}
    if not names:
        return with_coverage(result, sorted(result.metrics, key=lambda metric: -metric.headline))
    if not by_name.keys() & names:
        cause = f"--metrics: these inputs give no {' or '.join(names)}."
        raise InputError(" ".join([cause, *first_of(result).notes]))
    chosen = [by_name[name] for name in names if name in by_name]
    return chosen if COVERAGE.name in names else with_coverage(result, chosen)


def with_coverage(result: Result, metrics: Sequence[Metric]) -> list[Metric]:
    """The coverage stands beside the first ATE."""
    ates = [metric for metric in metrics if metric.needs_coverage and metric.statistic.needs_runs]
    if not ates:
        return list(metrics)
    others = [metric for metric in metrics if metric.name != COVERAGE.name]
    place = others.index(ates[0]) + 1
    coverage = [metric for metric in result.metrics if metric.name == COVERAGE.name]
    return [*others[:place], *coverage, *others[place:]]


def build(result: Result, metrics: Sequence[Metric], label: str = "", paper: bool = False) -> Grid:
    """A row for each group and method."""
    methods, groups = methods_of(result, label), first_of(result).groups
    compared = result if isinstance(result, Comparison) else None
    records: dict[tuple[str, str], dict[str, _Record]] = {}
    for method, evaluation in methods.items():
        for record in evaluation.summary.to_dict("records"):
            records.setdefault((record["group"], record["metric"]), {})[method] = record
    tests: dict[tuple[str, str], dict[frozenset[str], _Record]] = {}
    for test in compared.pairs.to_dict("records") if compared else ():
        tests.setdefault((test["group"], test["metric"]), {})[frozenset((test["a"], test["b"]))] = (
            test
        )

    titles = {group: groups.titles.get(group, group) for group in groups.rows}
    lone = next(iter(titles))
    if len(titles) == 2 and len(groups.rows[lone]) == len(groups.labels):
        titles = {lone: f"{titles[lone]} ({ALL})"}  # One list is all the queries.
    first, last = int(compared is not None and len(groups.rows) == 1), 2 if compared else 1
    rows = []
    for group, title in titles.items():
        columns = {
            m.name: _cells(result, m, group, records[key], tests.get(key, {}), paper)
            for m in metrics
            if (key := (group, m.name)) in records
        }
        for index, method in enumerate(methods):
            cells = {name: column[method] for name, column in columns.items() if method in column}
            starts_group = compared is not None and not index
            rows.append(Row(group, method, (title, method)[first:last], cells, starts_group))
    return Grid(titles=("group", "method")[first:last], metrics=metrics, rows=rows)


def _cells(
    result: Result,
    metric: Metric,
    group: str,
    records: Mapping[str, _Record],
    tests: Mapping[frozenset[str], _Record],
    paper: bool,
) -> dict[str, Cell]:
    """Of the methods in one group. Values that print alike are equally the best."""
    # Where there is an ATE, it is enough that the errors show a lost run.
    has_ate = any(each.needs_coverage for each in result.metrics)
    shows_lost_runs = not (metric.is_accuracy and has_ate)
    cells = {
        method: _cell(metric, record, paper, shows_lost_runs) for method, record in records.items()
    }
    if result.settings.over_runs == "median":
        cells = {method: replace(cell, deviation="") for method, cell in cells.items()}
    if not isinstance(result, Comparison) or len(cells) < 2 or metric.better == "neither":
        return cells
    baseline, too_short = result.baseline, result.too_short(metric, group)
    best = min(records, key=lambda m: (m in too_short, metric.badness(records[m]["value"])))
    has_best = best not in too_short and math.isfinite(records[best]["value"])
    for method, cell in cells.items():
        may_lead = has_best and method not in too_short
        is_best = may_lead and cell.value == cells[best].value
        test = tests.get(frozenset((method, best if baseline is None else baseline)))
        is_tied = test is not None and not (test["significant"] or math.isnan(test["p_holm"]))
        if baseline is None:
            is_tied = is_tied and may_lead and not is_best and cell.value != "inf"
            cells[method] = replace(cell, is_best=is_best, is_tied=is_tied)
        else:
            gap = (
                f"{signed(metric, test['difference'], paper)} {interval(metric, test, paper)}"
                if test
                else ""
            )
            cells[method] = replace(cell, is_best=is_best, is_tied=is_tied, difference=gap.strip())
    return cells


def _cell(metric: Metric, record: _Record, paper: bool, shows_lost_runs: bool) -> Cell:
    runs, lost = record["runs"], record["lost_runs"]
    return Cell(
        kept_runs=f"{runs - lost}/{runs}" if lost and shows_lost_runs else "",
        value=spell(metric, record["value"], paper),
        interval=interval(metric, record, paper),
        deviation="" if math.isnan(record["run_std"]) else spell(metric, record["run_std"], paper),
        n=record["n"],
        effective_n=record["effective_n"],
    )
