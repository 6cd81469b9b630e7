"""Each metric's value and interval in each group."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from posebench_cli.analysis.estimates import MethodErrors
from posebench_cli.metrics.metric import Metric
from posebench_cli.results.shapes import SUMMARY_COLUMNS


def summarise(method: MethodErrors, metrics: Sequence[Metric]) -> pd.DataFrame:
    """A metric that no image of a group can give has no row, rather than a 0 or a 100."""
    records: dict[str, list[dict[str, object]]] = {group: [] for group in method.groups.rows}
    for metric in metrics:
        is_scored = ~np.isnan(method.scores(metric))
        if not is_scored.any():
            continue
        judged = method.judging(metric)
        for group, rows in method.groups.rows.items():
            interval = judged.estimate(metric, group).interval
            if math.isnan(interval.value):
                continue
            values = judged.run_values(metric, group)
            with np.errstate(invalid="ignore"):
                run_std = float(values.std(ddof=1)) if len(values) > 1 else math.nan
            is_lost = method.lost_runs(group)
            counts = is_scored[:, rows].sum(axis=1)
            if not is_lost.all():
                counts = counts[~is_lost]
            records[group].append(
                {
                    "group": group,
                    "metric": metric.name,
                    "value": metric.exported(interval.value),
                    "low": metric.exported(interval.low),
                    "high": metric.exported(interval.high),
                    "n": int(counts.min()),
                    "effective_n": interval.effective_n,
                    "runs": len(values),
                    "run_std": metric.exported(run_std),
                    "lost_runs": int(is_lost.sum()),
                }
            )
    return pd.DataFrame([row for rows in records.values() for row in rows], columns=SUMMARY_COLUMNS)
