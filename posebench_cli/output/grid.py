"""A summary as formatted cells, from which every kind of table is laid out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import pandas as pd

from posebench_cli.evaluation import Evaluation
from posebench_cli.output.text import significant
from posebench_cli.summary import Metric, metrics_for

Mark = Literal["", "best", "tied"]


class Cell(NamedTuple):
    value: str
    low: str
    high: str
    n: int
    effective_n: float
    mark: Mark
    """`tied` is not significantly worse than the best."""

    @property
    def interval(self) -> str:
        return f"[{self.low}, {self.high}]"


class Row(NamedTuple):
    labels: tuple[str, ...]
    cells: dict[str, Cell]
    starts_group: bool


@dataclass(frozen=True)
class Grid:
    titles: tuple[str, ...]
    """Of the label columns."""
    metrics: Sequence[Metric]
    rows: Sequence[Row]


def build(
    results: Mapping[str, Evaluation], pairs: pd.DataFrame | None = None, only: Collection[str] = ()
) -> Grid:
    """With `pairs` there is a row for each group and method, and the best are marked."""
    first = next(iter(results.values()))
    present = set(first.summary["metric"])
    metrics = [m for m in metrics_for(first.settings) if m.name in present]
    metrics = [metric for metric in metrics if metric.name in only] or metrics
    records = {
        (label, record["group"], record["metric"]): record
        for label, result in results.items()
        for record in result.summary.to_dict("records")
    }
    different = set()
    if pairs is not None:
        found = pairs[pairs["significant"]][["a", "b", "group", "metric"]].to_numpy()
        different = {(frozenset((a, b)), group, metric) for a, b, group, metric in found}

    shown = (pairs is None or len(first.groups.rows) > 1, pairs is not None)
    rows = []
    for group in first.groups.rows:
        cells: dict[str, dict[str, Cell]] = {label: {} for label in results}
        for metric in metrics:
            keys = ((label, group, metric.name) for label in results)
            rivals = {key[0]: records[key] for key in keys if key in records}
            values = {label: record["value"] for label, record in rivals.items()}
            best = (max if metric.is_accuracy else min)(values, key=values.__getitem__, default="")
            for label, record in rivals.items():
                mark: Mark = "best" if values[label] == values[best] else "tied"
                beaten = (
                    mark == "tied" and (frozenset((label, best)), group, metric.name) in different
                )
                unranked = len(results) == 1 or not metric.judges_methods
                cells[label][metric.name] = _cell(
                    metric, record, "" if beaten or unranked else mark
                )
        for index, label in enumerate(results):
            rows.append(
                Row(_kept((group, label), shown), cells[label], pairs is not None and not index)
            )
    return Grid(_kept(("group", "method"), shown), metrics, rows)


def spell(metric: Metric, value: float) -> str:
    return significant(value) if metric.kind == "median" else f"{value:.1f}"


def _cell(metric: Metric, record: Mapping[Any, Any], mark: Mark) -> Cell:
    value, low, high = (spell(metric, record[key]) for key in ("value", "low", "high"))
    return Cell(value, low, high, record["n"], record["effective_n"], mark)


def _kept(labels: tuple[str, ...], shown: tuple[bool, ...]) -> tuple[str, ...]:
    return tuple(label for label, show in zip(labels, shown, strict=True) if show)
