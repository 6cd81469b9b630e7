"""One method's value and interval for each metric and group, from its own errors alone."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from posebench_cli.analysis import groups as grouping
from posebench_cli.analysis.groups import Groups
from posebench_cli.analysis.run_scores import RunScores
from posebench_cli.arrays import Bools, Floats
from posebench_cli.errors.layout import Layout
from posebench_cli.errors.method import Errors
from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.metrics.families import judges_wholes
from posebench_cli.metrics.metric import Metric
from posebench_cli.settings import Settings
from posebench_cli.stats import estimates
from posebench_cli.stats.estimates import Estimate, Part, Runs, Scenes
from posebench_cli.stats.intervals import Interval
from posebench_cli.stats.statistic import MEDIAN


@dataclass(frozen=True, eq=False)
class Estimator:
    errors: Errors
    groups: Groups
    settings: Settings
    _run_values: dict[object, Floats] = field(default_factory=dict, init=False)

    @cached_property
    def runs(self) -> list[RunScores]:
        return [RunScores(run, self.groups, self.settings) for run in self.errors.runs]

    @property
    def takes_medians(self) -> bool:
        return self.settings.over_runs == "median" and len(self.runs) > 1

    def has(self, metric: Metric) -> bool:
        return any(not np.isnan(run.of_rows(metric)).all() for run in self.runs)

    def lost_runs(self, group: str) -> Bools:
        """(runs,): whether each is lost in any of the group's scenes."""
        return np.array([run.is_lost_in(group) for run in self.runs])

    def run_values(self, metric: Metric, group: str) -> Floats:
        """(runs,), each on the rows that it has; NaN if it has none."""
        key = metric.name, group
        if key not in self._run_values:
            self._run_values[key] = self._of_each_run(metric, group)
        return self._run_values[key]

    def value(self, metric: Metric, group: str) -> float:
        """NaN if a run has no score in the group."""
        values = self.run_values(metric, group)
        if not self.takes_medians or np.isnan(values).any():
            return float(values.mean())
        if group != MEAN:
            return float(np.median(values))
        return float(np.mean([self.value(metric, scene) for scene in self.scenes_with(metric)]))

    def scenes_with(self, metric: Metric) -> list[str]:
        return [scene for scene in self.groups.scenes if not math.isnan(self.value(metric, scene))]

    def estimate(self, metric: Metric, group: str) -> Estimate:
        """The value, with its interval and with what a paired test needs."""
        value = self.value(metric, group)
        bare = Estimate(interval=Interval.bare(value))
        if self.settings.no_intervals or math.isnan(value):
            return bare
        runs = Runs(value, self.run_values(metric, group), self.takes_medians)
        if self._draws_scenes(metric, group):
            return self._over_scenes(metric, group, runs) or bare
        # One failure makes a mean over runs infinite, and says nothing of the others.
        has_failed = metric.statistic is not MEDIAN or self.lost_runs(group).any()
        if math.isinf(value) and has_failed and not self.takes_medians:
            return bare
        if metric.statistic.influence is None:
            return estimates.over_runs(metric.statistic, runs, self.settings.confidence)
        return self._over_images(metric, group, runs)

    def _of_each_run(self, metric: Metric, group: str) -> Floats:
        if group not in self.groups.places:
            return np.full(len(self.runs), np.nan)
        if group == MEAN:
            by_scene = np.array([self.run_values(metric, scene) for scene in self.groups.scenes])
            with np.errstate(invalid="ignore", over="ignore"):
                return np.asarray(np.nansum(by_scene, axis=0) / (~np.isnan(by_scene)).sum(axis=0))
        samples = (run.scored(metric, group).sample for run in self.runs)
        with np.errstate(over="ignore"):
            return np.array(
                [metric.statistic.value(x) if len(x.scores) else np.nan for x in samples]
            )

    def _draws_scenes(self, metric: Metric, group: str) -> bool:
        is_of_wholes = judges_wholes(metric, self.settings, self.errors.is_trajectory)
        return group in (MEAN, ALL) and is_of_wholes and len(self.scenes_with(metric)) > 1

    def _over_scenes(self, metric: Metric, group: str, runs: Runs) -> Estimate | None:
        """None if a scene's value is infinite, which says nothing of other scenes."""
        scenes = self.scenes_with(metric)
        values = np.array([self.value(metric, scene) for scene in scenes])
        if np.isinf(values).any() or math.isinf(runs.value):
            return None
        ids = self.groups.scene_of_place[[self.groups.places[scene][0] for scene in scenes]]
        weights: Floats = np.ones(len(scenes))
        if group == ALL:
            pooled = [run.scored(metric, ALL) for run in self.runs]
            owners = self.groups.scene_of_place[np.concatenate([each.places for each in pooled])]
            shares = np.concatenate([each.sample.weights for each in pooled])
            weights = np.bincount(owners, shares, self.groups.size)[ids].astype(float)
        by_run = np.array([self.run_values(metric, scene) for scene in scenes])
        drawn = Scenes(ids, weights / weights.sum(), values, by_run)
        return estimates.over_scenes(metric.statistic, runs, drawn, self.settings.confidence)

    def _over_images(self, metric: Metric, group: str, runs: Runs) -> Estimate:
        spanned = self.scenes_with(metric) if group == MEAN else [group]
        scored = [run.scored(metric, each) for run in self.runs for each in spanned]
        is_drawn = np.zeros(self.groups.size, bool)
        for own in scored:
            is_drawn[own.places] = True
        draws = self.groups.draws(np.flatnonzero(is_drawn))
        image_of_place = np.cumsum(is_drawn) - 1
        parts = [Part(own.sample, image_of_place[own.places]) for own in scored]
        is_secret = self.settings.summary_only
        size = estimates.effective_n(metric.statistic, runs.value, parts, draws, is_secret)
        with np.errstate(over="ignore", invalid="ignore"):
            return estimates.over_images(
                metric.statistic,
                runs,
                parts,
                draws,
                size=size,
                confidence=self.settings.confidence,
            )


def all_layouts(methods: Mapping[str, Errors]) -> list[Layout]:
    """Of every scene that any method has, in the order of the method that has the most."""
    fullest_first = sorted(methods.values(), key=lambda errors: -len(errors.layouts))
    found: dict[str, Layout] = {}
    for errors in fullest_first:
        for layout in errors.layouts:
            found.setdefault(layout.name, layout)
    return list(found.values())


def estimators(methods: Mapping[str, Errors], settings: Settings) -> dict[str, Estimator]:
    """By label. Methods with the same layouts share their groups."""
    sizes = {layout.name: 0 for layout in all_layouts(methods)}
    for errors in methods.values():
        sizes |= {x.name: max(len(x), sizes[x.name]) for x in errors.layouts}
    shared: dict[tuple[Layout, ...], Groups] = {}
    found = {}
    for label, given in methods.items():
        errors = given.in_scenes(list(sizes))
        layouts = tuple(errors.layouts)
        if layouts not in shared:
            shared[layouts] = grouping.of_layouts(layouts, sizes, errors.edges, settings)
        groups = shared[layouts]
        if settings.by_depth and ALL in groups.places:
            groups = _with_depth_bands(groups, errors, settings)
        found[label] = Estimator(errors, groups, settings)
    return found


def _with_depth_bands(groups: Groups, errors: Errors, settings: Settings) -> Groups:
    """From the images that any of its runs has."""
    places = np.concatenate([RunScores(run, groups, settings).places for run in errors.runs])
    distinct, firsts = np.unique(places, return_index=True)
    depths, focals_px = (
        np.concatenate([run.table.numbers(name) for run in errors.runs])[firsts]
        for name in ("median_depth", "_focal_px")
    )
    return grouping.with_depth_bands(groups, distinct, depths, focals_px)
