"""Accuracy against threshold, with a pointwise confidence band."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from posebench_cli.api.evaluation import Evaluation
from posebench_cli.arrays import Floats
from posebench_cli.metrics.metric import column as column_of

_BAND_POINTS, _LINE_POINTS = 48, 400


class Curve(NamedTuple):
    """Each is (2 or 3, n): thresholds, then percentages."""

    line: Floats
    band: Floats


def threshold_range(results: Sequence[Evaluation], column: str, marks: Sequence[float]) -> Floats:
    """From below most errors to above most, with the marked thresholds inside."""
    errors = np.concatenate([result.images[column].to_numpy(float) for result in results])
    errors = errors[(errors > 0) & np.isfinite(errors)]
    low, high = np.quantile(errors, [0.01, 0.97]) if len(errors) else (min(marks), max(marks))
    low, high = np.clip([low, high], min(marks) / 1000, max(marks) * 10)
    return np.array([min(low, *marks) / 1.5, max(high, *marks) * 1.5])


def accuracy_curve(result: Evaluation, column: str, span: Floats) -> Curve:
    """For the headline group: the mean over scenes, or else all images."""
    metric = next(m for m in result.metrics if m.is_solved_share and column in m.errors)
    group = result.groups.headline
    errors = result.errors.scores(replace(metric, score=partial(column_of, column)))
    thresholds = np.geomspace(span[0], span[1], _LINE_POINTS)
    shares = [result.errors.run_values(metric, group, errors / t).mean() for t in thresholds]
    band = []
    for threshold in np.geomspace(span[0], span[1], _BAND_POINTS):
        _, low, high, _ = result.errors.interval(metric, group, errors / threshold, result.settings)
        band.append((threshold, 100 * low, 100 * high))
    return Curve(np.stack([thresholds, 100 * np.array(shares)]), np.array(band).T)
