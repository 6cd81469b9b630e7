"""One method's errors, and each metric's value and interval from them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from posebench_cli.analysis.groups import Groups
from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.families import judges_wholes
from posebench_cli.metrics.metric import Metric, column
from posebench_cli.results.scores import UNMATCHED
from posebench_cli.scoring.measure.measurement import LOST, Run
from posebench_cli.settings import Settings
from posebench_cli.stats import draws, medians_of_runs
from posebench_cli.stats.design import Design
from posebench_cli.stats.paired import Estimate
from posebench_cli.stats.sample import Sample
from posebench_cli.stats.statistic import Interval


@dataclass(frozen=True, eq=False)
class MethodErrors:
    """Its rows are those of `groups`: queries, or moments.

    The summary and the tests ask for the same numbers, so it keeps them, by the metric's name.
    """

    runs: Sequence[Run]
    groups: Groups
    settings: Settings
    is_trajectory: bool = False
    _latest_scores: dict[str, Floats] = field(default_factory=dict, init=False)
    _samples: dict[object, Sample] = field(default_factory=dict, init=False)
    _run_values: dict[object, Floats] = field(default_factory=dict, init=False)
    _intervals: dict[object, Interval] = field(default_factory=dict, init=False)

    def judging(self, metric: Metric) -> MethodErrors:
        """A trajectory's accuracies are over the reference's moments, and the rest over poses."""
        return self._over_moments if metric.is_accuracy and self.groups.timeline else self

    def scores(self, metric: Metric) -> Floats:
        """(runs, rows); NaN where a run has none."""
        if metric.name not in self._latest_scores:
            self._latest_scores.clear()
            self._latest_scores[metric.name] = self._scored(metric)
        return self._latest_scores[metric.name]

    def lost_runs(self, group: str) -> Bools:
        """(runs,): whether each is lost in any of the group's scenes."""
        return np.asarray(self.lost[:, self.groups.rows[group]].any(axis=1))

    def run_values(self, metric: Metric, group: str) -> Floats:
        """(runs,), each on the rows that it has; NaN if it has none."""
        key = metric.name, group
        if key not in self._run_values:
            values = np.full(len(self.runs), np.nan)
            for run, own in enumerate(self._scores_in(metric, group)):
                if len(rows := self.groups.scored_rows(group, own[None])):
                    design = self._design(metric, group, rows)
                    values[run] = metric.statistic.values(own[None, rows], design)[0]
            self._run_values[key] = values
        return self._run_values[key]

    def value(self, metric: Metric, group: str) -> float:
        """NaN if a run has no score in the group."""
        values = self.run_values(metric, group)
        if not self.takes_medians or np.isnan(values).any():
            return float(values.mean())
        if group != MEAN:
            return float(np.median(values))
        return float(np.mean([self.value(metric, scene) for scene in self._scenes_with(metric)]))

    def estimate(self, metric: Metric, group: str) -> Estimate:
        """The value, with its interval and with what a paired test needs."""
        value = self.value(metric, group)
        is_over_scenes = self._draws_scenes(metric, group)
        # One failure makes a mean over runs or scenes infinite, and says nothing of the others.
        is_spoilt = math.isinf(value) and (
            is_over_scenes or (self.lost_runs(group).any() and not self.takes_medians)
        )
        if self.settings.no_intervals or math.isnan(value) or is_spoilt:
            return Estimate(interval=Interval.bare(value))
        if is_over_scenes:
            return self._over_scenes(metric, group)
        if self.takes_medians:
            return Estimate(interval=self._of_medians(metric, group))
        if metric.statistic.needs_runs:
            values = self.run_values(metric, group)
            return draws.of_runs(metric.statistic, values, self.settings.confidence)
        return self._over_images(metric, group)

    def sample(self, metric: Metric, group: str, rows: Ints) -> Sample:
        key = metric.errors, group, hash(rows.tobytes())
        if key not in self._samples:
            errors = np.stack([self._errors(name)[:, rows] for name in metric.errors], axis=1)
            design = self._design(metric, group, rows)
            self._samples[key] = Sample(errors.reshape(-1, len(rows)), design)
        return self._samples[key]

    @property
    def takes_medians(self) -> bool:
        return self.settings.over_runs == "median" and len(self.runs) > 1

    def _draws_scenes(self, metric: Metric, group: str) -> bool:
        if group not in (MEAN, ALL) or not judges_wholes(metric, self.settings, self.is_trajectory):
            return False
        return len(self._scenes_with(metric)) > 1

    def _scenes_with(self, metric: Metric) -> list[str]:
        return [scene for scene in self.groups.scenes if not math.isnan(self.value(metric, scene))]

    def _over_scenes(self, metric: Metric, group: str) -> Estimate:
        scenes = self._scenes_with(metric)
        value = self.value(metric, group)
        rows = self.groups.rows
        sizes = np.bincount(self.groups.design.parts[rows[group]]).astype(float)
        sizes = sizes[[self.groups.design.parts[rows[scene][0]] for scene in scenes]]
        is_mean = math.isfinite(metric.statistic.largest) and metric.statistic.pools_as_mean
        if group == ALL and not is_mean:
            values = self._pseudo_values(metric, scenes)
            of_scenes = partial(draws.of_pooled_scenes, scenes=values)
        else:
            values = np.array([self.value(metric, scene) for scene in scenes])
            weights = sizes * (sizes - 1) if metric.pooled_score else sizes
            if group == MEAN:
                weights = np.ones(len(scenes))
            of_scenes = partial(draws.of_scenes, scenes=values, weights=weights / weights.sum())
        if np.isinf(values).any():
            return Estimate(interval=Interval.bare(value))
        estimate = of_scenes(
            metric.statistic,
            runs=np.array([value]) if self.takes_medians else self.run_values(metric, group),
            images=int(sizes.sum()),
            confidence=self.settings.confidence,
        )
        return replace(estimate, draws=("scenes", *scenes))

    def _pseudo_values(self, metric: Metric, scenes: Sequence[str]) -> Floats:
        """(scenes,), over the runs that have finite ones. Only a median over runs has others."""
        found = []
        for run in self.scores(metric):
            by_scene = [run[self.groups.scored_rows(scene, run[None])] for scene in scenes]
            with np.errstate(invalid="ignore", over="ignore"):
                found.append(draws.pseudo_values(metric.statistic, by_scene))
        finite = [values for values in found if np.isfinite(values).all()]
        if not finite:
            return np.full(len(scenes), np.inf)
        return np.asarray(np.mean(finite, axis=0))

    def _over_images(self, metric: Metric, group: str) -> Estimate:
        statistic = metric.statistic
        confidence = self.settings.confidence
        scores = self._scores_in(metric, group)
        is_absent = np.isnan(scores[:, self.groups.rows[group]])
        if (is_absent != is_absent[0]).any():
            runs = self._run_intervals(metric, group)
            return Estimate(interval=draws.of_unlike_runs(statistic, runs, confidence))
        rows = self.groups.rows[group][~is_absent[0]]
        sample = self.sample(metric, group, rows)
        linear = statistic.linearise(scores[:, rows], sample)
        key = metric.name, group
        if key not in self._intervals:
            bounds = statistic.bounds(linear, sample, confidence)
            value = self.value(metric, group)
            self._intervals[key] = statistic.around(value, bounds, sample.effective_n)
        interval = self._intervals[key]
        return Estimate(interval=interval, linear=linear, sample=sample, draws=rows.tobytes())

    def _of_medians(self, metric: Metric, group: str) -> Interval:
        if group == MEAN:
            scenes = self._scenes_with(metric)
            return medians_of_runs.averaged([self._of_medians(metric, x) for x in scenes])
        runs = self._run_intervals(metric, group)
        return medians_of_runs.interval(runs, self.settings.confidence, metric.statistic.largest)

    def _run_intervals(self, metric: Metric, group: str) -> list[Interval]:
        """Each on the rows that its run has."""
        found = []
        for run, value in zip(self._each_run, self.run_values(metric, group), strict=True):
            if metric.statistic.needs_runs:
                found.append(Interval(value, value, value, len(self.runs)))
            else:
                known = run._intervals.get((metric.name, group))
                found.append(known or run._over_images(metric, group).interval)
        return found

    def _scores_in(self, metric: Metric, group: str) -> Floats:
        """The groups share their scores, but for pooled pairs and the coverage of a part."""
        if metric.name == COVERAGE.name and self._has_own_coverage(group):
            # Else a stretch without poses would show the coverage of its whole scene.
            covered = np.array([run.covered for run in self.runs], float)
            return np.where(np.isnan(self.scores(metric)), np.nan, covered)
        if metric.pooled_score and self.groups.pools_scenes(group):
            return self._scored(replace(metric, score=metric.pooled_score))
        return self.scores(metric)

    def _has_own_coverage(self, group: str) -> bool:
        if group in self.groups.of_attributes:
            return True
        # With `only_submitted`, the rows no longer show which of a list's queries are missing.
        is_part = group not in (MEAN, ALL, *self.groups.scenes)
        return is_part and not self.settings.only_submitted

    def _scored(self, metric: Metric) -> Floats:
        scores = np.array([metric.scores(run.table) for run in self.runs])
        if self.groups.query_rows is not None:
            return self._at_moments(scores, metric.statistic.failure)
        if not metric.is_accuracy and not self.settings.only_submitted:
            # The typical error of a run's few good seconds says nothing of the rest.
            scores[self.lost & ~np.isnan(scores)] = np.inf
        return np.where(self._unmatched, np.nan, scores)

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
        return np.array([run.statuses == UNMATCHED for run in self.runs])

    @cached_property
    def lost(self) -> Bools:
        """(runs, rows): whether the run is lost in the row's scene."""
        lost = np.array([run.table[LOST].to_numpy(bool) for run in self.runs])
        return lost if self.groups.query_rows is None else lost[:, self.groups.query_rows]
