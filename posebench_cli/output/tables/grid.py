"""A summary as formatted cells, from which every kind of table is laid out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import pandas as pd

from posebench_cli.api.evaluation import Evaluation
from posebench_cli.matching.queries import ALL
from posebench_cli.output.text import significant
from posebench_cli.pipeline.summarise import Metric

Mark = Literal["", "best", "tied"]
_Record = Mapping[Any, Any]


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
    metrics = [metric for metric in first.metrics if metric.name in only] or first.metrics
    records: dict[tuple[str, str], dict[str, _Record]] = {}
    for label, result in results.items():
        for record in result.summary.to_dict("records"):
            records.setdefault((record["group"], record["metric"]), {})[label] = record
    different: dict[tuple[str, str], set[frozenset[str]]] = {}
    for pair in [] if pairs is None else pairs[pairs["significant"]].to_dict("records"):
        labels = frozenset((pair["a"], pair["b"]))
        different.setdefault((pair["group"], pair["metric"]), set()).add(labels)

    titles = {group: group for group in first.groups.rows}
    lone = next(iter(titles))
    if len(titles) == 2 and len(first.groups.rows[lone]) == len(first.images):
        titles = {lone: f"{lone} ({ALL})"}  # One list is all the queries.
    shown = (pairs is None or len(first.groups.rows) > 1, pairs is not None)
    rows = []
    for group, title in titles.items():
        cells: dict[str, dict[str, Cell]] = {label: {} for label in results}
        for metric in metrics:
            rivals = records.get((group, metric.name), {})
            marks = _marks(metric, rivals, different.get((group, metric.name), set()))
            for label, rival in rivals.items():
                cells[label][metric.name] = _cell(metric, rival, marks.get(label, ""))
        for index, label in enumerate(results):
            rows.append(
                Row(_kept((title, label), shown), cells[label], pairs is not None and not index)
            )
    return Grid(_kept(("group", "method"), shown), metrics, rows)


def spell(metric: Metric, value: float) -> str:
    return significant(value) if metric.kind == "median" else f"{value:.1f}"


def _marks(
    metric: Metric, rivals: dict[str, _Record], different: set[frozenset[str]]
) -> dict[str, Mark]:
    if len(rivals) < 2 or not metric.judges_methods:
        return {}
    values = {label: record["value"] for label, record in rivals.items()}
    best = (max if metric.is_accuracy else min)(values, key=values.__getitem__)
    return {
        label: "best" if value == values[best] else "tied"
        for label, value in values.items()
        if value == values[best] or frozenset((label, best)) not in different
    }


def _cell(metric: Metric, record: _Record, mark: Mark) -> Cell:
    value, low, high = (spell(metric, record[key]) for key in ("value", "low", "high"))
    return Cell(value, low, high, record["n"], record["effective_n"], mark)


def _kept(labels: tuple[str, ...], shown: tuple[bool, ...]) -> tuple[str, ...]:
    return tuple(label for label, show in zip(labels, shown, strict=True) if show)
