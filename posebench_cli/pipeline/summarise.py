"""Each metric's value and interval in each group, and the paired tests between methods."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.metrics.metric import Metric, column
from posebench_cli.pipeline.groups import Groups
from posebench_cli.pipeline.measure import UNMATCHED
from posebench_cli.settings import Settings
from posebench_cli.stats.design import Design
from posebench_cli.stats.resampling import Resampling
from posebench_cli.stats.sample import Sample
from posebench_cli.stats.statistic import RMS_OVER_RUNS, Difference, Interval, holm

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
_ONE = np.zeros(1, dtype=int)
# Runs that share no images are compared by their values alone, each as a sample of one.
_WHOLE_RUN = Design(sequences=_ONE, strata=_ONE, parts=_ONE, moments=_ONE)


@dataclass(frozen=True, eq=False)
class MethodErrors:
    """One method's tables, a run each. It keeps what several metrics share."""

    tables: Sequence[pd.DataFrame]
    groups: Groups
    _samples: dict[object, Sample] = field(default_factory=dict)

    def scores(self, metric: Metric) -> Floats:
        """(runs, queries); NaN where a run has none."""
        return np.where(self._unmatched, np.nan, [metric.scores(table) for table in self.tables])

    def sample(self, metric: Metric, group: str, rows: Ints) -> Sample:
        key = metric.errors, group, hash(rows.tobytes())
        if key not in self._samples:
            errors = [column(name, table)[rows] for table in self.tables for name in metric.errors]
            self._samples[key] = Sample(np.array(errors), self.groups.design_of(group, rows))
        return self._samples[key]

    def run_values(self, metric: Metric, group: str, scores: Floats) -> Floats:
        """(runs,), each on the images that it has; NaN if it has none."""
        values = np.full(len(scores), np.nan)
        for run, own in enumerate(scores):
            if len(rows := self.groups.scored_rows(group, own[None])):
                design = self.groups.design_of(group, rows)
                values[run] = metric.statistic.values(own[None, rows], design)[0]
        return values

    def interval(self, metric: Metric, group: str, scores: Floats, settings: Settings) -> Interval:
        rows = self.groups.scored_rows(group, scores)
        if _same_images(scores, self.groups.rows[group]):
            sample = self.sample(metric, group, rows)
            return metric.statistic.interval(scores[:, rows], sample, resampling_of(settings))
        values = self.run_values(metric, group, scores)[:, None]
        return RMS_OVER_RUNS.interval(values, Sample(values, _WHOLE_RUN), resampling_of(settings))

    @cached_property
    def _unmatched(self) -> Bools:
        return np.array([table["status"].to_numpy() == UNMATCHED for table in self.tables])


def resampling_of(settings: Settings) -> Resampling:
    return Resampling(settings.confidence, settings.resamples, settings.seed)


def summarise(method: MethodErrors, metrics: Sequence[Metric], settings: Settings) -> pd.DataFrame:
    """A metric that no image of a group can give has no row, rather than a 0 or a 100."""
    records: dict[str, list[tuple[object, ...]]] = {group: [] for group in method.groups.rows}
    for metric in metrics:
        scores = method.scores(metric)
        for group, rows in method.groups.rows.items() if not np.isnan(scores).all() else ():
            values = method.run_values(metric, group, scores)
            if np.isnan(values).any():
                continue
            low = high = effective_n = math.nan
            if not settings.no_intervals:
                _, low, high, effective_n = method.interval(metric, group, scores, settings)
            with np.errstate(invalid="ignore"):
                deviation = values.std(ddof=1) if len(values) > 1 else math.nan
            n = int((~np.isnan(scores[:, rows])).sum(axis=1).min())
            *numbers, deviation = (
                metric.exported(float(x)) for x in (values.mean(), low, high, deviation)
            )
            records[group].append(
                (group, metric.name, *numbers, n, effective_n, len(values), deviation)
            )
    return pd.DataFrame(
        [row for rows in records.values() for row in rows], columns=_SUMMARY_COLUMNS
    )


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
        scores = {label: method.scores(metric) for label, method in methods.items()}
        for group in groups.rows:
            values = {k: methods[k].run_values(metric, group, scores[k]) for k in methods}
            present = [pair for pair in pairs if not any(np.isnan(values[k]).any() for k in pair)]
            if settings.no_intervals:
                found = [_untested(values[a], values[b]) for a, b in present]
            else:
                found = _differences(methods, scores, values, present, metric, group, settings)
            p_values = np.array([difference.p_value for difference in found])
            adjusted, tested = p_values.copy(), ~np.isnan(p_values)
            adjusted[tested] = holm(p_values[tested].tolist())
            records[group] += [
                (*pair, group, metric.name, *map(metric.exported, gaps), p_value, p_holm)
                for pair, (*gaps, p_value), p_holm in zip(present, found, adjusted, strict=True)
            ]
    table = pd.DataFrame([row for rows in records.values() for row in rows], columns=_PAIR_COLUMNS)
    return table.assign(significant=table["p_holm"] <= 1 - settings.confidence)


def _differences(
    methods: Mapping[str, MethodErrors],
    scores: Mapping[str, Floats],
    values: Mapping[str, Floats],
    pairs: Sequence[tuple[str, str]],
    metric: Metric,
    group: str,
    settings: Settings,
) -> list[Difference]:
    """On the same images where the methods have the same; else over their runs, if several."""
    groups, resampling = next(iter(methods.values())).groups, resampling_of(settings)

    def paired(labels: Sequence[str], chosen: Sequence[tuple[str, str]]) -> list[Difference]:
        rows = groups.scored_rows(group, np.concatenate([scores[label] for label in labels]))
        return metric.statistic.differences(
            [scores[label][:, rows] for label in labels],
            [methods[label].sample(metric, group, rows) for label in labels],
            [(labels.index(a), labels.index(b)) for a, b in chosen],
            resampling,
        )

    def alike(labels: Sequence[str]) -> bool:
        return _same_images(np.concatenate([scores[label] for label in labels]), groups.rows[group])

    def unlike(a: str, b: str) -> Difference:
        sides = [values[a][:, None], values[b][:, None]]
        if min(map(len, sides)) > 1:
            samples = [Sample(side, _WHOLE_RUN) for side in sides]
            return RMS_OVER_RUNS.differences(sides, samples, [(0, 1)], resampling)[0]
        shared = len(groups.scored_rows(group, np.concatenate([scores[a], scores[b]])))
        either = (~np.isnan(np.concatenate([scores[a], scores[b]])[:, groups.rows[group]])).any(
            axis=0
        )
        whole = _untested(values[a], values[b])
        if shared < _NEARLY_ALL * either.sum():
            return whole
        part = paired([a, b], [(a, b)])[0]
        # The few images that only one has are not tested, so the test must also hold without them.
        agrees = part.value * whole.value > 0 or math.isnan(part.p_value)
        shift = whole.value - part.value if math.isfinite(whole.value - part.value) else 0
        low, high = part.low + min(shift, 0), part.high + max(shift, 0)
        return Difference(whole.value, low, high, part.p_value if agrees else 1.0)

    labels = list(dict.fromkeys(label for pair in pairs for label in pair))
    if labels and alike(labels):
        return paired(labels, pairs)
    return [paired(pair, [pair])[0] if alike(pair) else unlike(*pair) for pair in pairs]


def _untested(a: Floats, b: Floats) -> Difference:
    """Two infinite values are a tie."""
    first, second = float(a.mean()), float(b.mean())
    return Difference(0.0 if first == second else first - second, math.nan, math.nan, math.nan)


def _same_images(scores: Floats, rows: Ints) -> bool:
    absent = np.isnan(scores[:, rows])
    return bool((absent == absent[0]).all())
