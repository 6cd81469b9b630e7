"""A stored result is an input like any other: its numbers must be possible, and fit its rows."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from posebench_cli.analysis import describe
from posebench_cli.analysis.method_estimates import Estimator, estimators
from posebench_cli.errors.shapes import DamagedError, require
from posebench_cli.errors.table import Table
from posebench_cli.errors.words import ALL
from posebench_cli.findings import shorten
from posebench_cli.metrics.metric import Metric
from posebench_cli.results.scores import SUMMARY_COLUMNS, Method, Scores

_ERROR_COLUMNS = ("max_reproj_px", "mean_reproj_px", "position_error", "rotation_error_deg")
_KINDS_OF_ROWS = ("reproj", "pose", "median_position_error", "median_rotation_error_deg")
"""In every version, the rows of named images are enough for these metrics."""
_DESCRIBED = ("counts", "group_counts", "run_count", "coverage_percent")
_TOLERANCE = 1e-9


def require_possible(scores: Scores) -> None:
    largest = {metric.name: metric.exported(metric.statistic.largest) for metric in scores.metrics}
    for method in scores.methods.values():
        _require_possible_summary(method, largest)
        _require_possible_counts(method)
        for name in set(_ERROR_COLUMNS) & set(method.images):
            require(not (method.images[name] < 0).any(), f"images has a negative {name}")
    if len(scores.pairs):
        _require_possible_pairs(scores.pairs, largest)


def held_to_rows(scores: Scores) -> Scores:
    """Errors that were rebuilt from rows are kept only if they give every stored value."""
    having = {label: method.errors for label, method in scores.methods.items() if method.errors}
    is_incomplete = False
    try:
        settings = replace(scores.settings, no_intervals=True)
        for label, estimator in estimators(having, settings).items():
            method = scores.methods[label]
            if not estimator.errors.wording:
                _require_as_described(method, estimator)
            for metric, group in _contradictions(method, estimator, scores):
                fault = f"its images do not give its {metric.name} of {shorten(group)}"
                require(estimator.errors.wording, fault)
                is_plain = metric.kind in _KINDS_OF_ROWS and group in (ALL, *scores.scenes)
                require(not is_plain or "lost" in method.counts, fault)
                is_incomplete = True
    except (LookupError, ValueError, TypeError, AttributeError):
        raise DamagedError("errors lacks a column, or has one of the wrong type") from None
    if not is_incomplete:
        return scores
    methods = {
        label: replace(method, errors=None) if method.errors and method.errors.wording else method
        for label, method in scores.methods.items()
    }
    return replace(scores, methods=methods)


def _require_possible_summary(method: Method, largest: dict[str, float]) -> None:
    for cells in method.summary.to_numpy().tolist():
        row = dict(zip(SUMMARY_COLUMNS, cells, strict=True))
        name, value, low, high = row["metric"], row["value"], row["low"], row["high"]
        is_beyond = value < 0 or low < 0 or value > largest[name] or high > largest[name]
        require(not is_beyond, f"{name} has a number out of range")
        slack = _TOLERANCE * min(value, 1e300)
        is_outside = low > value + slack or high < value - slack
        require(not is_outside, f"{name} is not within its bounds")
        require(not (row["effective_n"] < 0 or row["run_std"] < 0), f"{name} has a negative spread")
        require(row["lost_runs"] <= row["runs"] == method.run_count, f"{name} has other runs")


def _require_possible_counts(method: Method) -> None:
    require(0 <= (method.coverage_percent or 0) <= 100, "coverage_percent is out of range")
    for counts in (method.counts, *method.group_counts.values()):
        lines = counts["queries"] * method.run_count
        require(counts["missing"] + counts["invalid"] <= lines, "counts has more faults than lines")
    if len(method.images):
        statuses = method.images["status"].value_counts()
        for name in ("missing", "invalid"):
            is_counted = statuses.get(name, 0) == method.counts[name]
            require(is_counted, f"its images do not give its count of {name} poses")


def _require_possible_pairs(pairs: pd.DataFrame, largest: dict[str, float]) -> None:
    low, difference, high = pairs[["low", "difference", "high"]].to_numpy(float).T
    slack = _TOLERANCE * np.abs(difference).clip(1, 1e300)
    is_outside = (low > difference + slack) | (high < difference - slack)
    require(not is_outside.any(), "pairs has a bound on the wrong side")
    is_beyond = np.abs(difference) > pairs["metric"].map(largest).to_numpy(float)
    require(not is_beyond.any(), "pairs has a difference out of range")
    limits = {"p_value": 1, "p_holm": 1, "closer_percent": 100, "farther_percent": 100}
    for name in limits.keys() & set(pairs):
        is_beyond = (pairs[name] < 0) | (pairs[name] > limits[name])
        require(not is_beyond.any(), f"pairs has a {name} out of range")


def _require_as_described(method: Method, estimator: Estimator) -> None:
    described = describe.method(method.label, estimator, Table.of_frame(method.summary))
    for name in _DESCRIBED:
        is_same = getattr(described, name) == getattr(method, name)
        require(is_same, f"its images do not give its {name}")
    require(method.summary["n"].max() <= method.counts["queries"], "the summary has too large an n")


def _contradictions(
    method: Method, estimator: Estimator, scores: Scores
) -> Iterator[tuple[Metric, str]]:
    """The metrics and groups whose stored value is not what the errors give."""
    for metric in scores.metrics:
        for group in scores.titles:
            if row := method.row(metric.name, group):
                value = metric.exported(estimator.value(metric, group))
                if not math.isclose(value, row["value"], rel_tol=_TOLERANCE, abs_tol=_TOLERANCE):
                    yield metric, group
