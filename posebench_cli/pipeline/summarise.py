"""Each metric's value and interval in each group, and the paired tests between methods."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.metrics.metric import Metric, column
from posebench_cli.pipeline.groups import Groups
from posebench_cli.pipeline.measure import UNMATCHED
from posebench_cli.settings import Settings
from posebench_cli.stats.design import Design
from posebench_cli.stats.paired import holm
from posebench_cli.stats.sample import Sample
from posebench_cli.stats.statistic import Difference, Interval, gap

_SUMMARY_COLUMNS = [
    "group",
    "metric",
    "value",
    "low",
    "high",
    "n",
    "effective_n",
    "runs",
    "run_std",
]
_PAIR_COLUMNS = ["a", "b", "group", "metric", "difference", "low", "high", "p_value", "p_holm"]
_NEARLY_ALL = 0.8
"""Methods that share this much of their images are still paired on them."""


@dataclass(frozen=True, eq=False)
class MethodErrors:
    """One method's tables, a run each. It keeps what several metrics share."""

    tables: Sequence[pd.DataFrame]
    groups: Groups
    _samples: dict[object, Sample] = field(default_factory=dict)

    def scores(self, metric: Metric) -> Floats:
        """(runs, queries); NaN where a run has none."""
        return np.where(self._unmatched, np.nan, [metric.scores(table) for table in self.tables])

    def scores_by_group(self, metric: Metric) -> dict[str, Floats]:
        """The groups share their scores, except for one that pools the pairs of several scenes."""
        found = dict.fromkeys(self.groups.rows, self.scores(metric))
        for group in filter(self.groups.pools_scenes, self.groups.rows):
            if metric.pooled_score:
                found[group] = self.scores(replace(metric, score=metric.pooled_score))
        return found

    def sample(self, metric: Metric, group: str, rows: Ints) -> Sample:
        key = metric.errors, group, hash(rows.tobytes())
        if key not in self._samples:
            errors = [column(name, table)[rows] for table in self.tables for name in metric.errors]
            self._samples[key] = Sample(np.array(errors), self._design(metric, group, rows))
        return self._samples[key]

    def run_values(self, metric: Metric, group: str, scores: Floats) -> Floats:
        """(runs,), each on the images that it has; NaN if it has none."""
        values = np.full(len(scores), np.nan)
        for run, own in enumerate(scores):
            if len(rows := self.groups.scored_rows(group, own[None])):
                design = self._design(metric, group, rows)
                values[run] = metric.statistic.values(own[None, rows], design)[0]
        return values

    def interval(self, metric: Metric, group: str, scores: Floats, settings: Settings) -> Interval:
        if metric.statistic.needs_runs or not _same_images(scores, self.groups.rows[group]):
            runs = self.run_intervals(metric, group, scores, settings)
            return metric.statistic.pooled(runs, settings.confidence)
        rows = self.groups.scored_rows(group, scores)
        sample = self.sample(metric, group, rows)
        return metric.statistic.interval(scores[:, rows], sample, settings.confidence)

    def run_intervals(
        self, metric: Metric, group: str, scores: Floats, settings: Settings
    ) -> list[Interval]:
        """Each on the images that its run has."""
        if metric.statistic.needs_runs:
            values = self.run_values(metric, group, scores).tolist()
            return [Interval(value, value, value, len(values)) for value in values]
        return [
            run.interval(metric, group, own[None], settings)
            for run, own in zip(self._runs, scores, strict=True)
        ]

    def _design(self, metric: Metric, group: str, rows: Ints) -> Design:
        pools_pairs = metric.pooled_score is not None and self.groups.pools_scenes(group)
        return self.groups.design_of(group, rows, pools_pairs)

    @cached_property
    def _runs(self) -> "list[MethodErrors]":
        return [MethodErrors([table], self.groups) for table in self.tables]

    @cached_property
    def _unmatched(self) -> Bools:
        return np.array([table["status"].to_numpy() == UNMATCHED for table in self.tables])


def summarise(method: MethodErrors, metrics: Sequence[Metric], settings: Settings) -> pd.DataFrame:
    """A metric that no image of a group can give has no row, rather than a 0 or a 100."""
    records: dict[str, list[tuple[object, ...]]] = {group: [] for group in method.groups.rows}
    for metric in metrics:
        for group, scores in method.scores_by_group(metric).items():
            rows = method.groups.rows[group]
            values = method.run_values(metric, group, scores)
            if np.isnan(values).any():
                continue
            low = high = effective_n = math.nan
            if not settings.no_intervals:
                _, low, high, effective_n = method.interval(metric, group, scores, settings)
            with np.errstate(invalid="ignore"):
                run_std = float(values.std(ddof=1)) if len(values) > 1 else math.nan
            n = int((~np.isnan(scores[:, rows])).sum(axis=1).min())
            numbers = map(metric.exported, (float(values.mean()), low, high))
            of_runs = len(values), metric.exported(run_std)
            records[group].append((group, metric.name, *numbers, n, effective_n, *of_runs))
    return _table(records, _SUMMARY_COLUMNS)


def paired_tests(
    methods: Mapping[str, MethodErrors],
    pairs: Sequence[tuple[str, str]],
    metrics: Sequence[Metric],
    settings: Settings,
) -> pd.DataFrame:
    """Holm's family is the pairs within one group and metric."""
    groups = next(iter(methods.values())).groups
    records: dict[str, list[tuple[object, ...]]] = {group: [] for group in groups.rows}
    for metric in metrics if pairs else ():
        by_group = {label: method.scores_by_group(metric) for label, method in methods.items()}
        for group in groups.rows:
            scores = {label: own[group] for label, own in by_group.items()}
            contest = _Contest(methods, scores, groups, metric, group, settings)
            present = [(a, b) for a, b in pairs if a in contest.values and b in contest.values]
            found = contest.differences(present)
            adjusted = holm([difference.p_value for difference in found])
            records[group] += [
                (*pair, group, metric.name, *map(metric.exported, gaps), p_value, p_holm)
                for pair, (*gaps, p_value), p_holm in zip(present, found, adjusted, strict=True)
            ]
    table = _table(records, _PAIR_COLUMNS)
    return table.assign(significant=table["p_holm"] <= 1 - settings.confidence)


@dataclass(frozen=True, eq=False)
class _Contest:
    """All the methods, on one metric in one group."""

    methods: Mapping[str, MethodErrors]
    scores: Mapping[str, Floats]
    groups: Groups
    metric: Metric
    group: str
    settings: Settings

    @cached_property
    def values(self) -> dict[str, float]:
        """Of the methods that have one."""
        means = {
            label: float(method.run_values(self.metric, self.group, self.scores[label]).mean())
            for label, method in self.methods.items()
        }
        return {label: mean for label, mean in means.items() if not math.isnan(mean)}

    def differences(self, pairs: Sequence[tuple[str, str]]) -> list[Difference]:
        if self.settings.no_intervals or not pairs:
            return [self._untested(a, b) for a, b in pairs]
        if self.metric.statistic.needs_runs:
            return [self._unpaired(a, b) for a, b in pairs]
        if self._shared(*self.values) == 1:
            return self._paired(pairs)
        return [self._on_unlike_images(a, b) for a, b in pairs]

    def _shared(self, *labels: str) -> float:
        """Of the images that any of their runs has, the share that all have."""
        rows = self.groups.rows[self.group]
        scored = ~np.isnan(np.concatenate([self.scores[label][:, rows] for label in labels]))
        return float(scored.all(axis=0).sum() / scored.any(axis=0).sum())

    def _paired(self, pairs: Sequence[tuple[str, str]]) -> list[Difference]:
        """On the images that all of these have."""
        labels = list(dict.fromkeys(label for pair in pairs for label in pair))
        scores = [self.scores[label] for label in labels]
        rows = self.groups.scored_rows(self.group, np.concatenate(scores))
        return self.metric.statistic.differences(
            [each[:, rows] for each in scores],
            [self.methods[label].sample(self.metric, self.group, rows) for label in labels],
            [(labels.index(a), labels.index(b)) for a, b in pairs],
            self.settings.confidence,
        )

    def _on_unlike_images(self, a: str, b: str) -> Difference:
        if self._shared(a, b) < _NEARLY_ALL:
            return self._unpaired(a, b)
        (part,), whole = self._paired([(a, b)]), gap(self.values[a], self.values[b])
        # The few images that only one has are not tested, so the lead must hold without them too.
        shift = whole - part.value if math.isfinite(whole - part.value) else 0
        low, high = min(part.low + min(shift, 0), whole), max(part.high + max(shift, 0), whole)
        overturned = low < 0 < high and not part.low < 0 < part.high
        return Difference(whole, low, high, 1.0 if overturned else part.p_value)

    def _unpaired(self, a: str, b: str) -> Difference:
        if min(len(self.scores[a]), len(self.scores[b])) == 1:
            return self._untested(a, b)
        runs_a, runs_b = self._run_intervals[a], self._run_intervals[b]
        return self.metric.statistic.unpaired(runs_a, runs_b, self.settings.confidence)

    @cached_property
    def _run_intervals(self) -> dict[str, list[Interval]]:
        return {
            label: method.run_intervals(self.metric, self.group, self.scores[label], self.settings)
            for label, method in self.methods.items()
            if label in self.values
        }

    def _untested(self, a: str, b: str) -> Difference:
        return Difference(gap(self.values[a], self.values[b]), math.nan, math.nan, math.nan)


def _table(records: Mapping[str, list[tuple[object, ...]]], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame([row for rows in records.values() for row in rows], columns=columns)


def _same_images(scores: Floats, rows: Ints) -> bool:
    absent = np.isnan(scores[:, rows])
    return bool((absent == absent[0]).all())
