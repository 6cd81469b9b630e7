"""The metric `coverage`. `matching.covered_time` says which of a trajectory's time is covered."""

from functools import partial

from posebench_cli.metrics.metric import ACCURACY, Family, Metric, column
from posebench_cli.stats.statistic import SHARE_OVER_RUNS

COVERAGE = Metric(
    name="coverage",
    title="Coverage",
    explanation="The share of the reference's duration that has valid poses. Where the queries are "
    "listed, or the reference is no trajectory, it is the share of the queries.",
    unit=ACCURACY,
    better="higher",
    statistic=SHARE_OVER_RUNS,
    score=partial(column, "_coverage"),
    errors=("_coverage",),
    panel="trajectory",
)


FAMILY = Family(metrics=lambda settings: [COVERAGE])
