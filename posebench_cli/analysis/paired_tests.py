"""The methods against each other, on each metric in each group."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from posebench_cli.analysis.estimates import MethodErrors
from posebench_cli.arrays import Floats, Ints
from posebench_cli.metrics.metric import Metric
from posebench_cli.results.shapes import PAIR_COLUMNS
from posebench_cli.settings import Settings
from posebench_cli.stats import paired


def paired_tests(
    methods: Mapping[str, MethodErrors],
    pairs: Sequence[tuple[str, str]],
    metrics: Sequence[Metric],
    settings: Settings,
) -> pd.DataFrame:
    """A row for each group, metric and pair. Holm's family is the pairs of one group and metric."""
    if not pairs:
        return pd.DataFrame(columns=PAIR_COLUMNS)
    labels = np.array(list(methods), dtype=object)
    index_of = {label: index for index, label in enumerate(methods)}
    indices = np.array([(index_of[a], index_of[b]) for a, b in pairs]).T
    errors = list(methods.values())
    parts: dict[str, list[dict[str, NDArray[Any]]]] = {group: [] for group in errors[0].groups.rows}
    for metric in metrics:
        judged = [method.judging(metric) for method in errors]
        losses = np.array([_losses(method, metric) for method in errors])
        for group in parts:
            present, found = _differences(judged, indices, metric, group, settings)
            if present.size:
                parts[group].append(
                    {
                        "a": labels[present[0]],
                        "b": labels[present[1]],
                        "group": np.full(present.shape[1], group, object),
                        "metric": np.full(present.shape[1], metric.name, object),
                        "difference": _exported(metric, found.value),
                        "low": _exported(metric, found.low),
                        "high": _exported(metric, found.high),
                        "p_value": found.p_value,
                        "p_holm": found.p_holm,
                        "significant": found.p_holm <= 1 - settings.confidence,
                        **_closer(losses.take(errors[0].groups.rows[group], axis=1), present),
                    }
                )
    in_order = [part for own in parts.values() for part in own]
    return pd.DataFrame(
        {name: np.hstack([part[name] for part in in_order]) for name in PAIR_COLUMNS}
    )


def _differences(
    methods: Sequence[MethodErrors],
    pairs: Ints,
    metric: Metric,
    group: str,
    settings: Settings,
) -> tuple[Ints, paired.Differences]:
    """The pairs of which both methods have a value, and their differences."""
    estimates = [method.estimate(metric, group) for method in methods]
    has_value = ~np.isnan([estimate.interval.value for estimate in estimates])
    present = pairs[:, has_value[pairs].all(axis=0)]
    largest = metric.statistic.largest
    return present, paired.differences(estimates, present, settings.confidence, largest)


def _exported(metric: Metric, values: Floats) -> Floats:
    return np.array([metric.exported(value) for value in values.tolist()])


def _losses(method: MethodErrors, metric: Metric) -> Floats:
    """(queries,): how far off each image is, in the middle one of the runs that have it."""
    scores = metric.statistic.loss(method.scores(metric))
    if method.groups.timeline:
        # Each run has its own stamps, so a lost one would decide wherever the others have no pose.
        scores = np.where(method.lost & ~method.lost.all(axis=0), np.nan, scores)
    middle = (~np.isnan(scores)).sum(axis=0) // 2
    return np.take_along_axis(np.sort(scores, axis=0), middle[None], axis=0)[0]


def _closer(losses: Floats, pairs: Ints) -> dict[str, NDArray[Any]]:
    """From (methods, images): on how many of the images that both have a is closer, or farther."""
    closer = np.array([np.count_nonzero(own < losses, axis=1) for own in losses])
    is_known = (~np.isnan(losses)).astype(np.float32)
    shared = np.rint(is_known @ is_known.T).astype(int)
    a, b = pairs
    with np.errstate(invalid="ignore"):
        return {
            "closer_percent": 100 * closer[a, b] / shared[a, b],
            "farther_percent": 100 * closer[b, a] / shared[a, b],
            "shared_images": shared[a, b],
        }
