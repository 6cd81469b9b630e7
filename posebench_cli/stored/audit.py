"""A stored result is an input like any other: its numbers must be possible, and fit its rows."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from posebench_cli.analysis import describe
from posebench_cli.analysis.estimator import estimators
from posebench_cli.errors.method import Errors
from posebench_cli.errors.shapes import DamagedError, require
from posebench_cli.metrics.metric import Metric
from posebench_cli.results.scores import Scores

_ERROR_COLUMNS = ("max_reproj_px", "mean_reproj_px", "position_error", "rotation_error_deg")
_TOLERANCE = 1e-9


def require_possible(scores: Scores) -> None:
    largest = {metric.name: metric.exported(metric.statistic.largest) for metric in scores.metrics}
    for method in scores.methods.values():
        numbers = method.summary[["metric", "value", "low", "high"]]
        for name, value, low, high in numbers.itertuples(index=False):
            is_beyond = value < 0 or low < 0 or value > largest[name] or high > largest[name]
            require(not is_beyond, f"{name} has a number out of range")
            slack = _TOLERANCE * min(value, 1e300)
            require(
                not (low > value + slack or high < value - slack),
                f"{name} is not within its bounds",
            )
        for name in set(_ERROR_COLUMNS) & set(method.images):
            require(not (method.images[name] < 0).any(), f"images has a negative {name}")
    pairs = scores.pairs[["low", "high", "p_value", "p_holm"]].to_numpy(float)
    require(not (pairs[:, 0] > pairs[:, 1]).any(), "pairs has a bound on the wrong side")
    require(not (np.abs(pairs[:, 2:] - 0.5) > 0.5).any(), "pairs has a p-value out of range")


def contradictions(scores: Scores, errors: Mapping[str, Errors]) -> list[tuple[Metric, str]]:
    """The metrics and groups whose stored value is not what the errors give."""
    metrics = {metric.name: metric for metric in scores.metrics}
    found = []
    try:
        for label, estimator in estimators(
            errors, replace(scores.settings, no_intervals=True)
        ).items():
            summary = scores.methods[label].summary
            describe.wording(estimator.errors, summary)  # It reads columns that no number needs.
            rows = summary.sort_values("metric", kind="stable")[["metric", "group", "value"]]
            for name, group, stored in rows.itertuples(index=False):
                value = metrics[name].exported(estimator.value(metrics[name], group))
                if not math.isclose(value, stored, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE):
                    found.append((metrics[name], group))
    except (LookupError, ValueError, TypeError, AttributeError):
        raise DamagedError("errors lacks a column, or has one of the wrong type") from None
    return found
