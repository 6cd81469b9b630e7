"""Accuracy against threshold, in percent, for the headline group and averaged over the runs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from posebench_cli.api.evaluation import Evaluation
from posebench_cli.arrays import Floats
from posebench_cli.metrics import pairs
from posebench_cli.metrics.metric import Metric, column
from posebench_cli.output.plots.quantities import Quantity


def span(results: Iterable[Evaluation], name: str, marks: Sequence[float]) -> Floats:
    """From below most of each method's errors to above most, with the marks inside."""
    ends = list(marks)
    for result in results:
        errors = np.concatenate([column(name, run.table) for run in result.runs])
        if len(errors := errors[(errors > 0) & np.isfinite(errors)]):
            ends += np.quantile(errors, [0.01, 0.97]).tolist()
    return np.array(
        [max(min(ends), min(marks) / 1e3) / 1.5, min(max(ends), max(marks) * 100) * 1.5]
    )


def accuracy(result: Evaluation, quantity: Quantity, thresholds: Floats) -> Floats:
    metric = _unscaled(result, quantity)
    judged = result.errors.judging(metric)
    scores, groups = judged.scores(metric), judged.groups

    def of_runs(group: str) -> list[Floats]:
        shares = []
        for errors in scores:
            rows = groups.scored_rows(group, errors[None])
            order = np.argsort(errors[rows])
            weights = groups.design_of(group, rows).weights[order]
            below = np.searchsorted(errors[rows][order], thresholds)
            shares.append(np.append(0, np.cumsum(weights))[below])
        return shares

    if not judged.takes_medians:
        return 100 * np.mean(of_runs(groups.headline), axis=0)
    scenes = [x for x in groups.scenes or [groups.headline] if len(groups.scored_rows(x, scores))]
    return 100 * np.mean([np.median(of_runs(scene), axis=0) for scene in scenes], axis=0)


def band(result: Evaluation, quantity: Quantity, thresholds: Floats) -> Floats:
    """(2, thresholds): the interval that the table would give at each."""
    metric, group = _unscaled(result, quantity), result.groups.headline
    judged = result.errors.judging(metric)
    errors = judged.scores(metric)
    found = [judged.interval(metric, group, errors / threshold) for threshold in thresholds]
    return 100 * np.array([(interval.low, interval.high) for interval in found]).T


def pair_accuracy(result: Evaluation, degrees: Floats) -> Floats:
    shares = [
        np.mean(
            [
                pairs.recall_curve(scene, scene.runs[run.index], result.settings, degrees)
                for scene in result.scenes
                if scene.runs[run.index].counted.sum() > 1
            ],
            axis=0,
        )
        for run in result.runs
    ]
    return 100 * np.mean(shares, axis=0)


def _unscaled(result: Evaluation, quantity: Quantity) -> Metric:
    """An accuracy at a threshold of 1. It shares the table's estimate of dependence."""
    metric = quantity.metric_in(result)
    assert metric is not None
    return replace(metric, score=partial(column, quantity.column))
