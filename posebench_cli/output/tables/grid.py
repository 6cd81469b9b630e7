"""A summary as formatted cells, from which every kind of table is laid out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from posebench_cli.analysis import shown_metrics
from posebench_cli.errors.words import ALL
from posebench_cli.findings import InputError
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.metric import Metric
from posebench_cli.output.numbers import interval
from posebench_cli.output.tables import marking
from posebench_cli.output.tables.cells import Cell, scored, shows_lost_runs
from posebench_cli.results.scores import Scores

_MOST_POOLED_SCENES = 12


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
    """Those that were asked for and exist, or else those that the result shows by default."""
    if not names:
        return with_coverage(result, shown_metrics.shown(result))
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


def printed_titles(result: Scores) -> Mapping[str, str]:
    """The groups of a printed table. It leaves out a pooled benchmark's scenes if they are many."""
    if not result.settings.dataset.is_pooled or len(result.scenes) <= _MOST_POOLED_SCENES:
        return result.titles
    titles = result.titles.items()
    return {group: title for group, title in titles if group.partition("/")[0] not in result.scenes}


def build(
    result: Scores, metrics: Sequence[Metric], titles: Mapping[str, str] | None = None
) -> Grid:
    """A row for each method in each group that `titles` has, or else in every group."""
    marker = marking.Marker(result)
    titles = titles or result.titles
    if result.sole_group:
        titles = {result.sole_group: f"{titles[result.sole_group]} ({ALL})"}
    label_columns = _label_columns(result)
    rows = []
    for group, title in titles.items():
        columns = {
            metric.name: marker.marked(metric, group, _cells(result, metric, group))
            for metric in metrics
        }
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


def _cells(result: Scores, metric: Metric, group: str) -> dict[str, Cell]:
    with_lost_runs = shows_lost_runs(result, metric)
    cells = {}
    for method in result.shown:
        if record := method.row(metric.name, group):
            cell = scored(
                result, method, metric, record, paper=False, with_lost_runs=with_lost_runs
            )
            cells[method.label] = replace(cell, interval=interval(metric, record))
    return cells
