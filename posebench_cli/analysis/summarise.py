"""Each metric's value and interval in each group, and the tests between the methods there."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from posebench_cli.analysis import paired_tests
from posebench_cli.analysis.method_estimates import Estimator
from posebench_cli.errors.table import Table
from posebench_cli.metrics.families import metrics_for
from posebench_cli.metrics.metric import Metric
from posebench_cli.results.scores import SUMMARY_COLUMNS
from posebench_cli.settings import Settings
from posebench_cli.stats.intervals import Interval


def summaries_and_pairs(
    methods: Mapping[str, Estimator],
    groups: Sequence[str],
    settings: Settings,
    baseline: str | None,
) -> tuple[dict[str, Table], pd.DataFrame]:
    """A metric that no image of a group can give has no row, rather than a 0 or a 100."""
    rows: dict[str, dict[str, list[tuple[Any, ...]]]] = {
        label: {group: [] for group in groups} for label in methods
    }
    tests: dict[str, list[paired_tests.Columns]] = {group: [] for group in groups}
    for metric in metrics_for(settings):
        having = {label: method for label, method in methods.items() if method.has(metric)}
        is_contest = len(having) > 1 and metric.better != "neither"
        contest = paired_tests.Contest(having, metric, baseline) if is_contest else None
        for group in groups:
            estimates = {label: method.estimate(metric, group) for label, method in having.items()}
            estimates = {m: x for m, x in estimates.items() if not math.isnan(x.interval.value)}
            for label, estimate in estimates.items():
                rows[label][group].append(_row(having[label], metric, group, estimate.interval))
            if contest and (found := contest.tests(estimates, group)):
                tests[group].append(found)
    summaries = {
        label: Table.of_rows([row for each in own.values() for row in each], SUMMARY_COLUMNS)
        for label, own in rows.items()
    }
    return summaries, paired_tests.table([each for own in tests.values() for each in own])


def _row(method: Estimator, metric: Metric, group: str, interval: Interval) -> tuple[Any, ...]:
    values = method.run_values(metric, group)
    with np.errstate(invalid="ignore"):
        run_std = float(values.std(ddof=1)) if len(values) > 1 else math.nan
    is_lost = method.lost_runs(group)
    counts = np.array(
        [np.count_nonzero(~np.isnan(run.of_rows(metric)[run.rows(group)])) for run in method.runs]
    )
    if not is_lost.all():
        counts = counts[~is_lost]
    return (
        group,
        metric.name,
        metric.exported(interval.value),
        metric.exported(interval.low),
        metric.exported(interval.high),
        int(counts.min()),
        float(interval.effective_n),
        len(values),
        metric.exported(run_std),
        int(is_lost.sum()),
    )
