"""The curves of accuracy and of precision, in percent, for the headline group and over the runs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from posebench_cli.analysis import ranking
from posebench_cli.analysis.estimates import MethodErrors
from posebench_cli.arrays import Floats
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics import confidence, floor
from posebench_cli.metrics.metric import PIXELS, Metric, column
from posebench_cli.results.drawings import Curves, PairCurves, PrecisionCurves
from posebench_cli.results.quantities import Quantity
from posebench_cli.results.scores import Scores
from posebench_cli.scoring.measure import pairs
from posebench_cli.stats import precision
from posebench_cli.stats.design import Design

MAX_BANDS = 8
_BAND_POINTS = 40
_LINE_POINTS = 400


def of_images(methods: Mapping[str, MethodErrors], scores: Scores, quantity: Quantity) -> Curves:
    first = next(iter(methods.values()))
    floors_px = floor.quantiles_px(first.runs[0].table) if quantity.unit is PIXELS else ()
    marks = [*quantity.thresholds, *filter(None, floors_px)]
    low, high = _span(methods.values(), quantity.column, marks)
    fine = np.union1d(np.geomspace(low, high, _LINE_POINTS), quantity.thresholds)
    coarse = np.union1d(np.geomspace(low, high, _BAND_POINTS), quantity.thresholds)
    has_bands = not scores.settings.no_intervals and len(methods) <= MAX_BANDS
    percent = {}
    bands = {}
    for label, errors in methods.items():
        counting = quantity.metric_in(scores, label)
        if counting is None:
            continue
        # An accuracy at a threshold of 1, which shares the table's estimate of dependence.
        metric = replace(counting, name=quantity.column, score=partial(column, quantity.column))
        percent[label] = _accuracy(errors.judging(metric), metric, fine)
        if has_bands:
            bands[label] = _band(errors.judging(metric), metric, coarse)
    return Curves(
        quantity=quantity,
        thresholds=fine,
        percent=percent,
        band_thresholds=coarse,
        bands=bands,
        floors_px=floors_px,
    )


def of_pairs(
    methods: Mapping[str, MethodErrors], scores: Scores, scenes: Sequence[MatchedScene]
) -> PairCurves | None:
    names = {metric.name for metric in scores.metrics if metric.kind == "pair_auc"}
    having = [label for label in methods if names & scores.methods[label].metric_names]
    if not having:
        return None
    marks = scores.settings.pair_thresholds
    degrees = np.union1d(np.geomspace(min(marks) / 100, max(marks), _LINE_POINTS), marks)
    percent = {label: _pair_accuracy(methods[label], scenes, degrees) for label in having}
    return PairCurves(degrees=degrees, percent=percent)


def of_confidences(methods: Mapping[str, MethodErrors], scores: Scores) -> PrecisionCurves | None:
    area = ranking.cited_area(scores)
    if area is None:
        return None
    recalls = (np.arange(_LINE_POINTS) + 0.5) / _LINE_POINTS
    percent = {
        label: _precision(errors.judging(area), area, recalls)
        for label, errors in methods.items()
        if area.name in scores.methods[label].metric_names
    }
    if not percent:
        return None
    threshold = confidence.accuracies(scores.settings)[area.name].title
    return PrecisionCurves(threshold=threshold, recall_percent=100 * recalls, percent=percent)


def _span(
    methods: Iterable[MethodErrors], name: str, marks: Sequence[float]
) -> tuple[float, float]:
    """The ends of an axis that holds the marks, and most of each method's errors."""
    ends = list(marks)
    for method in methods:
        errors = np.concatenate([column(name, run.table) for run in method.runs])
        errors = errors[(errors > 0) & np.isfinite(errors)]
        if len(errors):
            ends += np.quantile(errors, [0.01, 0.97]).tolist()
    low = max(min(ends), min(marks) / 1e3)
    high = min(max(ends), max(marks) * 100)
    return low / 1.5, high * 1.5


def _accuracy(method: MethodErrors, metric: Metric, thresholds: Floats) -> Floats:
    def of_run(errors: Floats, design: Design) -> Floats:
        order = np.argsort(errors)
        below = np.searchsorted(errors[order], thresholds)
        return np.append(0, np.cumsum(design.weights[order]))[below]

    return _over_runs(method, metric, of_run)


def _precision(method: MethodErrors, metric: Metric, recalls: Floats) -> Floats:
    def of_run(scores: Floats, design: Design) -> Floats:
        by_scene = [precision.precisions_at(scores[rows], recalls) for rows in design.part_rows]
        return np.asarray(np.mean(by_scene, axis=0))

    return _over_runs(method, metric, of_run)


def _over_runs(
    method: MethodErrors, metric: Metric, of_run: Callable[[Floats, Design], Floats]
) -> Floats:
    """The runs' curves, summed up as the table sums up their values."""
    scores = method.scores(metric)
    groups = method.groups

    def of_runs(group: str) -> list[Floats]:
        found = []
        for own in scores:
            rows = groups.scored_rows(group, own[None])
            found.append(of_run(own[rows], groups.design_of(group, rows)))
        return found

    if not method.takes_medians:
        return 100 * np.mean(of_runs(groups.headline), axis=0)
    scenes = groups.scenes if groups.scenes and not groups.is_pooled else [groups.headline]
    scored = [scene for scene in scenes if len(groups.scored_rows(scene, scores))]
    medians = [np.median(of_runs(scene), axis=0) for scene in scored]
    return 100 * np.mean(medians, axis=0)


def _band(method: MethodErrors, metric: Metric, thresholds: Floats) -> Floats:
    bounds = []
    for threshold in thresholds:
        score = partial(_in_thresholds, metric, threshold)
        at_threshold = replace(metric, name=f"{metric.name}@{threshold}", score=score)
        interval = method.estimate(at_threshold, method.groups.headline).interval
        bounds.append((interval.low, interval.high))
    return 100 * np.transpose(bounds)


def _in_thresholds(metric: Metric, threshold: float, table: pd.DataFrame) -> Floats:
    return metric.score(table) / threshold


def _pair_accuracy(method: MethodErrors, scenes: Sequence[MatchedScene], degrees: Floats) -> Floats:
    of_runs = []
    for run in method.runs:
        of_scenes = [
            pairs.recall_curve(scene, scene.runs[run.index], method.settings, degrees)
            for scene in scenes
            if scene.runs[run.index].counted.sum() > 1
        ]
        of_runs.append(np.mean(of_scenes, axis=0))
    return 100 * np.mean(of_runs, axis=0)
