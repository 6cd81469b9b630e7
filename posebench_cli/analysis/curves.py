"""The curves of accuracy and of precision, in percent, in one group and over the runs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from posebench_cli.analysis import ranking
from posebench_cli.analysis.method_estimates import Estimator
from posebench_cli.analysis.run_scores import RunScores
from posebench_cli.arrays import Floats
from posebench_cli.errors.method import pair_curve_deg
from posebench_cli.errors.table import Table
from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.metrics import confidence, floor
from posebench_cli.metrics.metric import PIXELS, Metric, column
from posebench_cli.results.curves import Curves, PairCurves, PrecisionCurves
from posebench_cli.results.quantities import Quantity
from posebench_cli.results.scores import Scores
from posebench_cli.stats import precision
from posebench_cli.stats.statistic import Sample

_BAND_POINTS = 40
_LINE_POINTS = 400


def of_images(
    scores: Scores,
    methods: Mapping[str, Estimator],
    quantity: Quantity,
    group: str,
    has_bands: bool,
) -> Curves | None:
    """The thresholds are the same in every group, so that a grid's panels share their axis."""
    metrics = {}
    for label in methods:
        counting = quantity.metric_in(scores, label)
        if counting and scores.methods[label].row(counting.name, group):
            # An accuracy at a threshold of 1, which shares the table's estimate of dependence.
            score = partial(column, quantity.column)
            metrics[label] = replace(counting, name=quantity.column, score=score)
    if not metrics:
        return None
    first = methods[next(iter(metrics))].runs[0]
    is_in_pixels = quantity.unit is PIXELS
    floors_px = floor.quantiles_px(first.run.table) if is_in_pixels else ()
    marks = [*quantity.thresholds, *filter(None, floors_px)]
    low, high = _span(methods.values(), quantity.column, marks)
    fine = np.union1d(np.geomspace(low, high, _LINE_POINTS), quantity.thresholds)
    coarse = np.union1d(np.geomspace(low, high, _BAND_POINTS), quantity.thresholds)
    percent = {}
    bands = {}
    for label, metric in metrics.items():
        percent[label] = _over_runs(methods[label], metric, group, partial(_accuracy, fine))
        if has_bands:
            bands[label] = _band(methods[label], metric, group, coarse)
    return Curves(
        quantity=quantity,
        thresholds=fine,
        percent=percent,
        band_thresholds=coarse,
        bands=bands,
        floors_px=floor.quantiles_px(_rows(first, group)) if is_in_pixels else (),
    )


def of_pairs(scores: Scores, methods: Mapping[str, Estimator], group: str) -> PairCurves | None:
    """The pairs are counted scene by scene, so a part of a scene has no curve."""
    area = next((metric for metric in scores.metrics if metric.kind == "pair_auc"), None)
    having = {
        label: method
        for label, method in methods.items()
        if area and scores.methods[label].row(area.name, group) and whole_scenes(method, group)
    }
    if not having:
        return None
    return PairCurves(
        degrees=pair_curve_deg(scores.settings),
        percent={label: _pair_percent(method, group) for label, method in having.items()},
        floor_deg=floor.pair_floor_deg(_rows(next(iter(having.values())).runs[0], group)),
    )


def of_confidences(
    scores: Scores, methods: Mapping[str, Estimator], group: str
) -> PrecisionCurves | None:
    area = ranking.cited_area(scores)
    if area is None:
        return None
    recalls = (np.arange(_LINE_POINTS) + 0.5) / _LINE_POINTS
    percent = {
        label: _over_runs(method, area, group, lambda x: precision.precisions_at(x.scores, recalls))
        for label, method in methods.items()
        if scores.methods[label].row(area.name, group)
    }
    if not percent:
        return None
    threshold = confidence.accuracies(scores.settings)[area.name].title
    return PrecisionCurves(threshold=threshold, recall_percent=100 * recalls, percent=percent)


def whole_scenes(method: Estimator, group: str) -> list[int]:
    """The indices of the scenes that make up the group; none if it is a part of one."""
    is_total = group in (MEAN, ALL)
    found = []
    for index, layout in enumerate(method.errors.layouts):
        is_only_list = len(layout.list_groups) == 1 and group in layout.list_groups
        if len(layout) and (is_total or is_only_list or group == layout.group):
            found.append(index)
    return found


def _rows(run: RunScores, group: str) -> Table:
    return run.run.table.at(run.rows(group))


def _pair_percent(method: Estimator, group: str) -> Floats:
    """Scenes weigh alike in the mean, and by their number of pairs where they are pooled."""
    over_runs = np.median if method.takes_medians else np.mean
    runs = method.errors.runs
    by_scene = []
    weights = []
    for scene in whole_scenes(method, group):
        recalls = [own for run in runs if (own := run.scenes[scene].pair_recall) is not None]
        if recalls:
            by_scene.append(over_runs(recalls, axis=0))
            pairs = [run.table.numbers("_pairs_per_image")[run.rows(scene)] for run in runs]
            weights.append(np.nansum(np.concatenate(pairs)))
    return 100 * np.average(by_scene, axis=0, weights=weights if group == ALL else None)


def _span(methods: Iterable[Estimator], name: str, marks: Sequence[float]) -> tuple[float, float]:
    """The ends of an axis that holds the marks, and most of each method's errors."""
    ends = list(marks)
    for method in methods:
        errors = np.concatenate([run.table.numbers(name) for run in method.errors.runs])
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


def _in_thresholds(metric: Metric, threshold: float, table: Table) -> Floats:
    return metric.score(table) / threshold
