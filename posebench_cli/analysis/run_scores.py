"""One run's scores in a group: those of its rows, or of the moments that they answer for."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from posebench_cli.analysis.groups import Groups
from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.errors.method import Run
from posebench_cli.errors.words import ALL, LOST, MEAN
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.metric import Metric
from posebench_cli.settings import Settings
from posebench_cli.stats.statistic import Sample


class Scored(NamedTuple):
    sample: Sample
    places: Ints


class _Timeline(NamedTuple):
    """Each array has an entry for each moment."""

    answers: Ints
    """The row whose pose answers for it, or -1."""
    nearby: Ints
    """That row, or else one near it."""


@dataclass(frozen=True, eq=False)
class RunScores:
    run: Run
    groups: Groups
    settings: Settings
    _latest: dict[object, Floats] = field(default_factory=dict, init=False)
    _members: dict[object, Ints] = field(default_factory=dict, init=False)

    @cached_property
    def places(self) -> Ints:
        """Of each row."""
        own = (scene.places for scene in self.run.scenes)
        return np.concatenate(list(map(np.add, self.groups.starts, own)))

    @cached_property
    def is_lost(self) -> Bools:
        """Whether the run is lost in each row's scene."""
        return self.run.table.numbers(LOST) == 1

    def is_lost_in(self, group: str) -> bool:
        return bool(self.is_lost[self.rows(group)].any())

    def rows(self, group: str) -> Ints:
        if self._has_every_place:
            return self.groups.places[group]
        if group not in self._members:
            self._members[group] = np.flatnonzero(self.groups.holds(group, self.places))
        return self._members[group]

    def of_rows(self, metric: Metric) -> Floats:
        """(rows,); NaN for a row that leaves the denominator."""
        if metric.score not in self._latest:
            self._latest.clear()
            scores = metric.scores(self.run.table)
            if not metric.is_accuracy and not self.settings.only_submitted:
                # The typical error of a run's few good seconds says nothing of the rest.
                scores = np.where(self.is_lost & ~np.isnan(scores), np.inf, scores)
            self._latest[metric.score] = scores
        return self._latest[metric.score]

    def scored(self, metric: Metric, group: str) -> Scored:
        """A trajectory's accuracies are over the reference's moments, and the rest over rows."""
        if metric.pooled and group == ALL and MEAN in self.groups.places:
            metric = metric.pooled
        if metric.is_accuracy and self.groups.moments is not None:
            scores, places, rows = self._at_moments(metric, group)
        else:
            rows = self.rows(group)
            scores = self.of_rows(metric)[rows]
            places = self.places[rows]
            if self._has_own_coverage(metric, group):
                scores = np.where(np.isnan(scores), np.nan, self._covered[rows])
        is_scored = ~np.isnan(scores)
        if not is_scored.all():
            scores, places, rows = scores[is_scored], places[is_scored], rows[is_scored]
        weights = metric.weight(self.run.table)[rows] if metric.weight else np.ones(len(rows))
        weights = weights / weights.sum()
        spans = metric.span(self.run.table)[rows] if metric.span else np.zeros(len(rows))
        return Scored(Sample(scores, weights, float(weights @ spans)), places)

    def _at_moments(self, metric: Metric, group: str) -> tuple[Floats, Ints, Ints]:
        places = self.groups.moments
        assert places is not None
        key = group, "moments"
        if group == ALL:
            self._members[key] = self.groups.moments_at_one_rate
        elif key not in self._members:
            self._members[key] = np.flatnonzero(self.groups.holds(group, places))
        moments = self._members[key]
        answers = self._timeline.answers[moments]
        scores = self.of_rows(metric)[self._timeline.nearby[moments]]
        is_scored = ~np.isnan(scores)
        if self._has_own_coverage(metric, group):
            scores[is_scored] = self._covered[moments][is_scored]
        elif metric.statistic.failure is not None:
            scores[is_scored & (answers < 0)] = metric.statistic.failure
        return scores, places[moments], answers

    def _has_own_coverage(self, metric: Metric, group: str) -> bool:
        """A row has its whole scene's coverage, which would hide a part without poses."""
        if metric.name != COVERAGE.name:
            return False
        if group in self.groups.of_attributes:
            return True
        # With `only_submitted`, the rows no longer show which of a list's queries are missing.
        return group not in (ALL, *self.groups.scenes) and not self.settings.only_submitted

    @cached_property
    def _has_every_place(self) -> bool:
        return np.array_equal(self.places, np.arange(self.groups.size))

    @cached_property
    def _covered(self) -> Bools:
        return np.concatenate([scene.covered for scene in self.run.scenes])

    @cached_property
    def _timeline(self) -> _Timeline:
        answers = []
        nearby = []
        scenes = zip(self.groups.layouts, self.run.scenes, self.run.starts, strict=False)
        for layout, scene, start in scenes:
            own = np.arange(len(layout)) if scene.answers is None else scene.answers
            places = own if layout.moments is None else layout.moments
            following = np.searchsorted(scene.places, places).clip(max=len(scene.places) - 1)
            answers.append(np.where(own >= 0, start + own, -1))
            nearby.append(start + np.where(own >= 0, own, following))
        return _Timeline(np.concatenate(answers), np.concatenate(nearby))
