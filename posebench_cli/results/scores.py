"""The result of scoring one to n methods on the same images."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from posebench_cli.errors.method import Errors
from posebench_cli.errors.table import Table
from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.findings import Finding, a_few, counted
from posebench_cli.metrics.families import metrics_for
from posebench_cli.metrics.metric import Metric
from posebench_cli.settings import Settings

Record: TypeAlias = Mapping[Any, Any]
"""A row of a table, or an object of the JSON."""

SCHEMA = 1
"""The version of the JSON. Keys may be added within one, but none moves or changes its name."""
SUMMARY_COLUMNS = [
    *("group", "metric", "value", "low", "high", "n", "effective_n"),
    *("runs", "run_std", "lost_runs"),
]
PAIR_COLUMNS = [
    *("a", "b", "group", "metric", "difference", "low", "high", "p_value", "p_holm"),
    *("significant", "closer_percent", "farther_percent", "shared_images"),
]
_SUMMED_COUNTS = ("missing", "invalid", "extra", "lost")


class RunFile(NamedTuple):
    source: str
    scene: str
    run: int
    """From 1."""


@dataclass(frozen=True)
class DepthBand:
    group: str
    nearest: float
    farthest: float
    position_per_px: float
    """The sideways shift that moves a point at the typical image's median depth by one pixel."""


@dataclass(frozen=True, kw_only=True)
class Disagreement:
    """The queries that only one of two methods solves, in most of its runs."""

    a: str
    b: str
    metric: str
    num_only_a: int
    num_only_b: int
    only_a: Sequence[str] | None = field(default=None, repr=False)
    """Their names. With several scenes, each starts with its group."""
    only_b: Sequence[str] | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Method:
    """One method's part of a result."""

    label: str
    summary: pd.DataFrame
    """A row for each group and metric."""
    images: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A row for each run and query. A failure is infinite; what cannot be measured is NaN."""
    counts: Mapping[str, int]
    """Missing, invalid and extra lines are summed over the runs, and lost runs over the scenes."""
    group_counts: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    run_count: int = 1
    run_sources: Sequence[str] = ()
    """Each run as it was given, if there are several."""
    files: Sequence[RunFile] = ()
    coverage_percent: float | None = None
    """For a trajectory: the share of the reference's duration that has valid poses."""
    notes: Sequence[str] = ()
    """Why some metrics are left out, or cover fewer images."""
    remarks: Sequence[str] = ()
    """What else the metrics tell a reader."""
    fits: Sequence[Record] = ()
    """The alignment of each run in each scene."""
    warnings: Sequence[Finding] = ()
    errors: Errors | None = None
    """What its numbers were made from. A secret result has none, nor has one of 0.3.0."""

    def row(self, metric: str, group: str) -> Record | None:
        return self._rows.get((metric, group))

    @cached_property
    def _rows(self) -> dict[tuple[str, str], Record]:
        """A table looks up every number, and pandas takes a millisecond for each."""
        names = list(self.summary.columns)
        rows = (dict(zip(names, row, strict=True)) for row in self.summary.to_numpy().tolist())
        return {(row["metric"], row["group"]): row for row in rows}

    def value(self, metric: str, group: str) -> float:
        row = self.row(metric, group)
        if row is not None:
            return float(row["value"])
        groups = self.summary["group"]
        if group in set(groups):
            known = f"It has {', '.join(self.summary['metric'][groups == group])}"
        else:
            known = f"Its groups are {a_few(list(dict.fromkeys(groups)), 20)}"
        absence = f"the summary has no {metric} for the group {group!r}. {known}."
        raise KeyError(" ".join([absence, *self.notes]))

    def __repr__(self) -> str:
        queries = counted(self.counts["queries"], "query", "queries")
        return f"<Method {self.label!r}: {queries}, {counted(self.run_count, 'run')}>"

    @property
    def metric_names(self) -> set[str]:
        return set(self._metric_names)

    @cached_property
    def _metric_names(self) -> frozenset[str]:
        return frozenset(metric for metric, _ in self._rows)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Scores:
    methods: Mapping[str, Method]
    """By label, as they were given."""
    ranked: Sequence[str] = ()
    """The labels, the best first."""
    rank_by: str = ""
    baseline: str | None = None
    is_comparison: bool = False
    """Whether the exports have the layout of `compare`, in which each row names its method."""
    pairs: pd.DataFrame
    """A row for each pair of methods, group and metric."""
    disagreements: Sequence[Disagreement] = ()
    titles: Mapping[str, str]
    """The printed name of each group, in the order of display."""
    sole_group: str | None = None
    """The only list or scene, if it holds all the queries."""
    scenes: Sequence[str] = ()
    """Their names; none without `{scene}`."""
    scene_digests: Mapping[str, str] = field(default_factory=dict)
    """By name: a digest of what each scene was scored against."""
    depth_bands: Sequence[DepthBand] | None = None
    """With `by_depth`; empty if there are no points."""
    query_origin: str
    shared_warnings: Sequence[Finding] = ()
    """Those that are about no one method."""
    shared_notes: Sequence[str] = ()
    """What the stored results that it was made from could not give."""
    settings: Settings
    signature: str

    def tests(self, metric: str, group: str, of: str | None = None) -> Sequence[Record]:
        """The rows of `pairs` for this metric and group: all, or those of one method."""
        rows = self._rows_of_tests.get((metric, group))
        if rows is None:
            return []
        pairs = self._pairs
        if of is not None:
            rows = rows[(pairs["a"][rows] == of) | (pairs["b"][rows] == of)]
        return pairs.at(rows).records()

    @cached_property
    def _pairs(self) -> Table:
        return Table.of_frame(self.pairs)

    @cached_property
    def _rows_of_tests(self) -> dict[Any, Any]:
        if self.pairs.empty:
            return {}
        return self.pairs.groupby(["metric", "group"], observed=True).indices

    @property
    def shown(self) -> list[Method]:
        """The best first or, with a baseline, as they were given."""
        labels = self.ranked if self.baseline is None else self.methods
        return [self.methods[label] for label in labels]

    @property
    def first(self) -> Method:
        """The one that ranks first."""
        return self.methods[self.ranked[0]]

    @property
    def leader(self) -> str | None:
        """None if no method has a finite value."""
        best = self.first.row(self.rank_by, self.headline_group)
        return self.first.label if best and math.isfinite(best["value"]) else None

    @property
    def pivot(self) -> str:
        """The method that the others are held against: the baseline, or else the first."""
        return self.ranked[0] if self.baseline is None else self.baseline

    @property
    def metrics(self) -> list[Metric]:
        """Those that any of the methods has."""
        names = set().union(*(method.metric_names for method in self.methods.values()))
        return [metric for metric in metrics_for(self.settings) if metric.name in names]

    @property
    def ranking(self) -> Metric:
        return next(metric for metric in self.metrics if metric.name == self.rank_by)

    @property
    def headline_group(self) -> str:
        """What papers print."""
        return headline_group(self.titles, self.settings)

    @property
    def is_trajectory(self) -> bool:
        return any(method.coverage_percent is not None for method in self.methods.values())

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each method, group and metric."""
        return self._joined({method.label: method.summary for method in self.shown})

    @property
    def images(self) -> pd.DataFrame:
        """A row for each method, run and query; none if the reference is secret."""
        return self._joined({method.label: method.images for method in self.shown})

    @property
    def counts(self) -> dict[str, int]:
        """Missing, invalid and extra lines, and lost runs, are summed over the methods."""
        counts = dict(self.shown[0].counts)
        for key in _SUMMED_COUNTS:
            having = [method.counts[key] for method in self.shown if key in method.counts]
            if having:
                counts[key] = sum(having)
        return counts

    @property
    def notes(self) -> Sequence[str]:
        return [*self.first.notes, *self.shared_notes]

    @property
    def warnings(self) -> list[Finding]:
        of_methods = (warning for method in self.shown for warning in method.warnings)
        return [*dict.fromkeys(of_methods), *self.shared_warnings]

    def _joined(self, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
        if not self.is_comparison:
            return tables[self.ranked[0]]
        labelled = pd.concat(tables, names=["method"]).reset_index(level=0)
        return labelled.reset_index(drop=True)


def headline_group(groups: Collection[str], settings: Settings) -> str:
    return MEAN if MEAN in groups and not settings.dataset.is_pooled else ALL
