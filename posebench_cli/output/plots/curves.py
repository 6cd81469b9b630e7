"""Accuracy against threshold, with a pointwise confidence band."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from posebench_cli.api.evaluation import Evaluation
from posebench_cli.arrays import Floats
from posebench_cli.stats import intervals
from posebench_cli.stats.replicates import Resampling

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
    errors = result.images[column].to_numpy(float)
    rows, design = result.groups.sample(result.groups.headline, errors)
    errors, resampling = errors[rows], Resampling.of(result.settings)
    order = np.argsort(errors)
    thresholds = np.geomspace(span[0], span[1], _LINE_POINTS)
    shares = np.append(0, np.cumsum(design.weights[order]))[
        np.searchsorted(errors[order], thresholds)
    ]
    band = []
    for threshold in np.geomspace(span[0], span[1], _BAND_POINTS):
        _, low, high, _ = intervals.share(errors / threshold, design, resampling)
        band.append((threshold, 100 * low, 100 * high))
    return Curve(np.stack([thresholds, 100 * shares]), np.array(band).T)
