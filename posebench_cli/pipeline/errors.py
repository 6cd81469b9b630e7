"""One method's errors, and each metric's value and interval from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.matching.queries import MEAN
from posebench_cli.metrics.metric import Metric, column
from posebench_cli.pipeline.groups import Groups
from posebench_cli.pipeline.measure import LOST, Run
from posebench_cli.results.scores import UNMATCHED
from posebench_cli.settings import Settings
from posebench_cli.stats import medians_of_runs
from posebench_cli.stats.design import Design
from posebench_cli.stats.sample import Sample
from posebench_cli.stats.statistic import Interval


@dataclass(frozen=True, eq=False)
class MethodErrors:
    """It keeps what several metrics share. Its rows are those of `groups`: queries, or moments."""

    runs: Sequence[Run]
    groups: Groups
    settings: Settings
    _samples: dict[object, Sample] = field(default_factory=dict, init=False)
    _run_values: dict[object, Floats] = field(default_factory=dict, init=False)
    _run_intervals: dict[object, list[Interval]] = field(default_factory=dict, init=False)

    def judging(self, metric: Metric) -> MethodErrors:
        """A trajectory's accuracies are over the reference's moments, and the rest over poses."""
        return self._over_moments if metric.is_accuracy and self.groups.timeline else self

    def scores(self, metric: Metric) -> Floats:
        """(runs, rows); NaN where a run has none."""
        scores = np.array([metric.scores(run.table) for run in self.runs])
        if self.groups.query_rows is not None:
            return self._at_moments(scores, metric.statistic.failure)
        if not metric.is_accuracy and not self.settings.only_submitted:
            # The typical error of a run's few good seconds says nothing of the rest.
            scores[self._lost & ~np.isnan(scores)] = np.inf
        return np.where(self._unmatched, np.nan, scores)

    def scores_by_group(self, metric: Metric) -> dict[str, Floats]:
        """The groups share their scores, except for one that pools the pairs of several scenes."""
        found = dict.fromkeys(self.groups.rows, self.scores(metric))
        for group in filter(self.groups.pools_scenes, self.groups.rows):
            if metric.pooled_score:
                found[group] = self.scores(replace(metric, score=metric.pooled_score))
        return found

    def lost_runs(self, group: str) -> int:
        """Those that are lost in any of the group's scenes."""
        return int(self._lost[:, self.groups.rows[group]].any(axis=1).sum())

    def sample(self, metric: Metric, group: str, rows: Ints) -> Sample:
        key = metric.errors, group, hash(rows.tobytes())
        if key not in self._samples:
            errors = np.stack([self._errors(name)[:, rows] for name in metric.errors], axis=1)
            design = self._design(metric, group, rows)
            self._samples[key] = Sample(errors.reshape(-1, len(rows)), design)
        return self._samples[key]

    def run_values(self, metric: Metric, group: str, scores: Floats) -> Floats:
        """(runs,), each on the rows that it has; NaN if it has none."""
        key = _key(metric, group, scores)
        if key in self._run_values:
            return self._run_values[key]
        values = np.full(len(scores), np.nan)
        for run, own in enumerate(scores):
            if len(rows := self.groups.scored_rows(group, own[None])):
                design = self._design(metric, group, rows)
                values[run] = metric.statistic.values(own[None, rows], design)[0]
        self._run_values[key] = values
        return values

    def value(self, metric: Metric, group: str, scores: Floats) -> float:
        """NaN if a run has no score in the group."""
        values = self.run_values(metric, group, scores)
        if not self.takes_medians or np.isnan(values).any():
            return float(values.mean())
        if group != MEAN:
            return float(np.median(values))
        return float(np.nanmean([self.value(metric, x, scores) for x in self.groups.scenes]))

    def interval(self, metric: Metric, group: str, scores: Floats) -> Interval:
        statistic, confidence = metric.statistic, self.settings.confidence
        if self.takes_medians and group == MEAN:
            scenes = [x for x in self.groups.scenes if not np.isnan(self.value(metric, x, scores))]
            return medians_of_runs.averaged([self.interval(metric, x, scores) for x in scenes])
        if self.takes_medians:
            runs = self.run_intervals(metric, group, scores)
            return medians_of_runs.interval(runs, confidence, statistic.largest)
        if statistic.needs_runs or not _have_same_rows(scores, self.groups.rows[group]):
            return statistic.pooled(self.run_intervals(metric, group, scores), confidence)
        rows = self.groups.scored_rows(group, scores)
        return statistic.interval(scores[:, rows], self.sample(metric, group, rows), confidence)

    def run_intervals(self, metric: Metric, group: str, scores: Floats) -> list[Interval]:
        """Each on the rows that its run has."""
        if metric.statistic.needs_runs:
            values = self.run_values(metric, group, scores).tolist()
            return [Interval(value, value, value, len(values)) for value in values]
        key = _key(metric, group, scores)
        if key not in self._run_intervals:
            self._run_intervals[key] = [
                run.interval(metric, group, own[None])
                for run, own in zip(self._each_run, scores, strict=True)
            ]
        return self._run_intervals[key]

    @property
    def takes_medians(self) -> bool:
        return self.settings.over_runs == "median" and len(self.runs) > 1

    def _errors(self, name: str) -> Floats:
        errors = np.array([column(name, run.table) for run in self.runs])
        if self.groups.query_rows is not None:
            errors = self._at_moments(errors, np.inf)
        # A reference of positions alone has no rotation errors to stand beside its distances.
        return np.where(np.isnan(errors), np.inf, errors)

    def _at_moments(self, values: Floats, failure: float | None) -> Floats:
        """From (runs, queries) to (runs, moments). A moment that no pose answers for fails."""
        answers = np.array([run.answers for run in self.runs])
        rows = np.where(answers >= 0, answers, np.asarray(self.groups.query_rows))
        found = np.take_along_axis(values, rows, axis=1)
        if failure is not None:
            found[(answers < 0) & ~np.isnan(found)] = failure
        return found

    def _design(self, metric: Metric, group: str, rows: Ints) -> Design:
        pools_pairs = metric.pooled_score is not None and self.groups.pools_scenes(group)
        return self.groups.design_of(group, rows, pools_pairs)

    @cached_property
    def _over_moments(self) -> MethodErrors:
        assert self.groups.timeline is not None
        return replace(self, groups=self.groups.timeline)

    @cached_property
    def _each_run(self) -> list[MethodErrors]:
        return [replace(self, runs=[run]) for run in self.runs]

    @cached_property
    def _unmatched(self) -> Bools:
        return _stacked([run.table["status"] == UNMATCHED for run in self.runs])

    @cached_property
    def _lost(self) -> Bools:
        return _stacked([run.table[LOST] for run in self.runs])


def _key(metric: Metric, group: str, scores: Floats) -> tuple[str, str, int]:
    """The summary, the mean over scenes and the tests all ask for the same runs' numbers."""
    return metric.name, group, hash(scores.tobytes())


def _stacked(columns: Sequence[pd.Series[bool]]) -> Bools:
    return np.array([values.to_numpy(bool) for values in columns])


def _have_same_rows(scores: Floats, rows: Ints) -> bool:
    absent = np.isnan(scores[:, rows])
    return bool((absent == absent[0]).all())
