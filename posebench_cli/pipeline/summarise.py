"""Each metric's value and interval in each group, and the paired tests between methods."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from posebench_cli.arrays import Floats
from posebench_cli.metrics.metric import Metric
from posebench_cli.pipeline.errors import MethodErrors
from posebench_cli.pipeline.groups import Groups
from posebench_cli.settings import Settings
from posebench_cli.stats import medians_of_runs
from posebench_cli.stats.paired import holm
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
    "lost_runs",
]
_PAIR_COLUMNS = ["a", "b", "group", "metric", "difference", "low", "high", "p_value", "p_holm"]
_NEARLY_ALL = 0.8
"""Methods that share this much of their images are still paired on them."""


def summarise(method: MethodErrors, metrics: Sequence[Metric], settings: Settings) -> pd.DataFrame:
    """A metric that no image of a group can give has no row, rather than a 0 or a 100."""
    records: dict[str, list[tuple[object, ...]]] = {group: [] for group in method.groups.rows}
    for metric in metrics:
        of_queries = method.scores(metric)
        if np.isnan(of_queries).all():
            continue
        judged = method.judging(metric)
        for group, scores in judged.scores_by_group(metric).items():
            value = judged.value(metric, group, scores)
            if math.isnan(value):
                continue
            low = high = effective_n = math.nan
            if not settings.no_intervals:
                _, low, high, effective_n = judged.interval(metric, group, scores)
            values = judged.run_values(metric, group, scores)
            with np.errstate(invalid="ignore"):
                run_std = float(values.std(ddof=1)) if len(values) > 1 else math.nan
            n = int((~np.isnan(of_queries[:, method.groups.rows[group]])).sum(axis=1).min())
            numbers = map(metric.exported, (value, low, high))
            of_runs = len(values), metric.exported(run_std), method.lost_runs(group)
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
        judged = {label: method.judging(metric) for label, method in methods.items()}
        by_group = {label: method.scores_by_group(metric) for label, method in judged.items()}
        layout = next(iter(judged.values())).groups
        for group in layout.rows:
            scores = {label: own[group] for label, own in by_group.items()}
            contest = _Contest(judged, scores, layout, metric, group, settings)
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
            label: method.value(self.metric, self.group, self.scores[label])
            for label, method in self.methods.items()
        }
        return {label: mean for label, mean in means.items() if not math.isnan(mean)}

    def differences(self, pairs: Sequence[tuple[str, str]]) -> list[Difference]:
        if self.settings.no_intervals or not pairs:
            return [self._untested(a, b) for a, b in pairs]
        if any(method.takes_medians for method in self.methods.values()):
            return [self._of_medians(a, b) for a, b in pairs]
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
            label: method.run_intervals(self.metric, self.group, self.scores[label])
            for label, method in self.methods.items()
            if label in self.values
        }

    def _of_medians(self, a: str, b: str) -> Difference:
        if math.isnan(self._intervals[a].low + self._intervals[b].low):
            return self._untested(a, b)
        confidence = self.settings.confidence
        return medians_of_runs.difference(self._intervals[a], self._intervals[b], confidence)

    @cached_property
    def _intervals(self) -> dict[str, Interval]:
        return {
            label: self.methods[label].interval(self.metric, self.group, self.scores[label])
            for label in self.values
        }

    def _untested(self, a: str, b: str) -> Difference:
        return Difference(gap(self.values[a], self.values[b]), math.nan, math.nan, math.nan)


def _table(records: Mapping[str, list[tuple[object, ...]]], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame([row for rows in records.values() for row in rows], columns=columns)
