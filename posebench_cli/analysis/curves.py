"""The curves of accuracy and of precision, in percent, in one group and over the runs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from posebench_cli.analysis import ranking
from posebench_cli.analysis.estimator import Estimator, estimators
from posebench_cli.arrays import Floats
from posebench_cli.errors.method import pair_curve_deg
from posebench_cli.errors.words import MEAN
from posebench_cli.metrics import confidence, floor
from posebench_cli.metrics.metric import PIXELS, Metric, column
from posebench_cli.results.curves import Curves, PairCurves, PrecisionCurves
from posebench_cli.results.quantities import Quantity
from posebench_cli.results.scores import Scores
from posebench_cli.stats import precision
from posebench_cli.stats.statistic import Sample

MAX_BANDS = 8
_BAND_POINTS = 40
_LINE_POINTS = 400


def of_images(scores: Scores, labels: Sequence[str], quantity: Quantity, group: str) -> Curves:
    methods = _estimators(scores, labels)
    first = next(iter(methods.values())).errors
    floors_px = floor.quantiles_px(first.runs[0].table) if quantity.unit is PIXELS else ()
    marks = [*quantity.thresholds, *filter(None, floors_px)]
    low, high = _span(methods.values(), quantity.column, marks)
    fine = np.union1d(np.geomspace(low, high, _LINE_POINTS), quantity.thresholds)
    coarse = np.union1d(np.geomspace(low, high, _BAND_POINTS), quantity.thresholds)
    has_bands = not scores.settings.no_intervals and len(methods) <= MAX_BANDS
    percent = {}
    bands = {}
    for label, method in methods.items():
        counting = quantity.metric_in(scores, label)
        if counting is None or scores.methods[label].row(counting.name, group) is None:
            continue
        # An accuracy at a threshold of 1, which shares the table's estimate of dependence.
        metric = replace(counting, name=quantity.column, score=partial(column, quantity.column))
        percent[label] = _over_runs(method, metric, group, partial(_accuracy, fine))
        if has_bands:
            bands[label] = _band(method, metric, group, coarse)
    return Curves(
        quantity=quantity,
        thresholds=fine,
        percent=percent,
        band_thresholds=coarse,
        bands=bands,
        floors_px=floors_px,
    )


def of_pairs(scores: Scores, labels: Sequence[str], group: str) -> PairCurves | None:
    """In a scene, or else the mean over the scenes."""
    areas = [metric.name for metric in scores.metrics if metric.kind == "pair_auc"]
    percent = {}
    for label, method in _estimators(scores, labels).items():
        if areas and scores.methods[label].row(areas[0], group):
            is_one_scene = group in method.groups.scenes
            recalls = [
                own.pair_recall
                for run in method.errors.runs
                for layout, own in zip(method.errors.layouts, run.scenes, strict=True)
                if own.pair_recall is not None and (layout.group == group or not is_one_scene)
            ]
            percent[label] = 100 * np.mean(recalls, axis=0)
    return PairCurves(degrees=pair_curve_deg(scores.settings), percent=percent) if percent else None


def of_confidences(scores: Scores, labels: Sequence[str], group: str) -> PrecisionCurves | None:
    area = ranking.cited_area(scores)
    if area is None:
        return None
    recalls = (np.arange(_LINE_POINTS) + 0.5) / _LINE_POINTS
    percent = {
        label: _over_runs(method, area, group, lambda x: precision.precisions_at(x.scores, recalls))
        for label, method in _estimators(scores, labels).items()
        if scores.methods[label].row(area.name, group)
    }
    if not percent:
        return None
    threshold = confidence.accuracies(scores.settings)[area.name].title
    return PrecisionCurves(threshold=threshold, recall_percent=100 * recalls, percent=percent)


def _estimators(scores: Scores, labels: Sequence[str]) -> dict[str, Estimator]:
    every = {label: method.errors for label, method in scores.methods.items() if method.errors}
    found = estimators(every, scores.settings)
    return {label: found[label] for label in labels if label in found}


def _span(methods: Iterable[Estimator], name: str, marks: Sequence[float]) -> tuple[float, float]:
    """The ends of an axis that holds the marks, and most of each method's errors."""
    ends = list(marks)
    for method in methods:
        errors = np.concatenate([column(name, run.table) for run in method.errors.runs])
        errors = errors[(errors > 0) & np.isfinite(errors)]
        if len(errors):
            ends += np.quantile(errors, [0.01, 0.97]).tolist()
    low = max(min(ends), min(marks) / 1e3)
    high = min(max(ends), max(marks) * 100)
    return low / 1.5, high * 1.5


def _accuracy(thresholds: Floats, errors: Sample) -> Floats:
    return np.searchsorted(np.sort(errors.scores), thresholds) / len(errors.scores)


def _over_runs(
    method: Estimator, metric: Metric, group: str, curve_of: Callable[[Sample], Floats]
) -> Floats:
    """The runs' curves in percent, summed up as the table sums up their values."""
    over_runs = np.median if method.takes_medians else np.mean
    by_scene = [
        over_runs([curve_of(run.scored(metric, each).sample) for run in method.runs], axis=0)
        for each in (method.scenes_with(metric) if group == MEAN else [group])
    ]
    return 100 * np.mean(by_scene, axis=0)


def _band(method: Estimator, metric: Metric, group: str, thresholds: Floats) -> Floats:
    bounds = []
    for threshold in thresholds:
        score = partial(_in_thresholds, metric, threshold)
        at_threshold = replace(metric, name=f"{metric.name}@{threshold}", score=score)
        interval = method.estimate(at_threshold, group).interval
        bounds.append((interval.low, interval.high))
    return 100 * np.transpose(bounds)


def _in_thresholds(metric: Metric, threshold: float, table: pd.DataFrame) -> Floats:
    return metric.score(table) / threshold
