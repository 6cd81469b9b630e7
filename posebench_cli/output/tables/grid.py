"""A summary as formatted cells, from which every kind of table is laid out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from posebench_cli.findings import InputError
from posebench_cli.matching.queries import ALL
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.metric import Metric
from posebench_cli.output.numbers import gap, interval, spell
from posebench_cli.results import ranking
from posebench_cli.results.scores import Record, Scores


@dataclass(frozen=True, kw_only=True)
class Cell:
    """One metric of one method in one group. A text is empty where there is no such number."""

    value: str
    interval: str
    deviation: str
    """The standard deviation over the runs."""
    kept_runs: str = ""
    """As in `9/10`, where a run is lost."""
    difference: str = ""
    """The difference from the baseline, with its interval."""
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
    """The texts of the label columns."""
    cells: dict[str, Cell]
    """By the metric's name."""
    starts_group: bool


@dataclass(frozen=True, kw_only=True)
class Grid:
    titles: tuple[str, ...]
    """The headings of the label columns."""
    metrics: Sequence[Metric]
    rows: Sequence[Row]

    @property
    def cells(self) -> list[Cell]:
        return [cell for row in self.rows for cell in row.cells.values()]


def chosen_metrics(result: Scores, names: Sequence[str]) -> list[Metric]:
    """Those that were asked for and exist, or else all with the headline ones first."""
    if not names:
        return with_coverage(result, ranking.in_reading_order(result))
    by_name = {metric.name: metric for metric in result.metrics}
    if not by_name.keys() & names:
        cause = f"--metrics: these inputs give no {' or '.join(names)}."
        raise InputError(" ".join([cause, *result.notes]))
    chosen = [by_name[name] for name in names if name in by_name]
    return chosen if COVERAGE.name in names else with_coverage(result, chosen)


def with_coverage(result: Scores, metrics: Sequence[Metric]) -> list[Metric]:
    """The coverage stands beside the first ATE."""
    ates = [metric for metric in metrics if metric.kind.startswith("ate_")]
    if not ates:
        return list(metrics)
    others = [metric for metric in metrics if metric.name != COVERAGE.name]
    place = others.index(ates[0]) + 1
    coverage = [metric for metric in result.metrics if metric.name == COVERAGE.name]
    return [*others[:place], *coverage, *others[place:]]


def build(result: Scores, metrics: Sequence[Metric], paper: bool = False) -> Grid:
    """A row for each group and method."""
    records: dict[tuple[str, str], dict[str, Record]] = {}
    for method in result.shown:
        for record in method.summary.to_dict("records"):
            records.setdefault((record["group"], record["metric"]), {})[method.label] = record
    tests: dict[tuple[str, str], dict[frozenset[str], Record]] = {}
    for test in result.pairs.to_dict("records"):
        pair = frozenset((test["a"], test["b"]))
        tests.setdefault((test["group"], test["metric"]), {})[pair] = test

    titles = dict(result.titles)
    if result.sole_group:
        titles = {result.sole_group: f"{titles[result.sole_group]} ({ALL})"}
    label_columns = _label_columns(result)
    # Where there is an ATE, it is enough that the errors show a lost run.
    has_ate = any(metric.needs_coverage for metric in result.metrics)
    rows = []
    for group, title in titles.items():
        columns = {}
        for metric in metrics:
            key = (group, metric.name)
            own = records.get(key, {})
            shows_lost_runs = not (metric.is_accuracy and has_ate)
            cells = {m: _cell(result, metric, own[m], paper, shows_lost_runs) for m in own}
            columns[metric.name] = _marked(result, metric, cells, own, tests.get(key, {}), paper)
        for method in result.shown:
            label = method.label
            shown = {"group": title, "method": label}
            rows.append(
                Row(
                    group=group,
                    method=label,
                    labels=tuple(shown[column] for column in label_columns),
                    cells={name: own[label] for name, own in columns.items() if label in own},
                    starts_group=len(result.methods) > 1 and method is result.shown[0],
                )
            )
    return Grid(titles=label_columns, metrics=metrics, rows=rows)


def _label_columns(result: Scores) -> tuple[str, ...]:
    if len(result.methods) == 1:
        return ("group",)
    return ("method",) if len(result.titles) == 1 else ("group", "method")


def _cell(
    result: Scores, metric: Metric, record: Record, paper: bool, shows_lost_runs: bool
) -> Cell:
    runs = record["runs"]
    lost = record["lost_runs"]
    has_deviation = result.settings.over_runs == "mean" and not math.isnan(record["run_std"])
    return Cell(
        value=spell(metric, record["value"], paper),
        interval=interval(metric, record, paper),
        deviation=spell(metric, record["run_std"], paper) if has_deviation else "",
        kept_runs=f"{runs - lost}/{runs}" if lost and shows_lost_runs else "",
        n=record["n"],
        effective_n=record["effective_n"],
    )


def _marked(
    result: Scores,
    metric: Metric,
    cells: dict[str, Cell],
    records: Mapping[str, Record],
    tests: Mapping[frozenset[str], Record],
    paper: bool,
) -> dict[str, Cell]:
    """Mark the best and the tied of one group's methods. Values that print alike are all best."""
    if len(cells) < 2 or metric.better == "neither":
        return cells
    group = next(iter(records.values()))["group"]
    too_short = ranking.too_short(result, metric, group)

    def place(method: str) -> tuple[bool, float]:
        return method in too_short, metric.badness(records[method]["value"])

    best = min(records, key=place)
    has_best = best not in too_short and math.isfinite(records[best]["value"])
    marked = {}
    for method, cell in cells.items():
        may_lead = has_best and method not in too_short
        is_best = may_lead and cell.value == cells[best].value
        rival = best if result.baseline is None else result.baseline
        test = tests.get(frozenset((method, rival)))
        is_tied = test is not None and not (test["significant"] or math.isnan(test["p_holm"]))
        difference = ""
        if result.baseline is None:
            is_tied = is_tied and may_lead and not is_best and cell.value != "inf"
        elif test:
            lead = gap(metric, records[method]["value"], records[rival]["value"], paper)
            difference = f"{lead} {interval(metric, test, paper)}".strip()
        marked[method] = replace(cell, is_best=is_best, is_tied=is_tied, difference=difference)
    return marked
