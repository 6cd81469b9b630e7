"""Which images each method solves, by the one accuracy that the whole page uses."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from posebench_cli.api.comparison import Comparison
from posebench_cli.api.evaluation import Evaluation
from posebench_cli.arrays import Floats, Ints
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics import reprojection
from posebench_cli.metrics.metric import Metric, column, criterion_of
from posebench_cli.output.plots import panels
from posebench_cli.output.tables.grid import Result, methods_of

MAX_METHODS = 8


class Scene(NamedTuple):
    title: str
    matched: MatchedScene
    rows: slice
    """Of the per-image table."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """One method's, with an entry a query. A score is the error in multiples of the threshold."""

    label: str
    result: Evaluation
    criterion: Metric

    @cached_property
    def run_scores(self) -> Floats:
        """(runs, queries); NaN where a run is not scored."""
        return self.result.errors.scores(self.criterion)

    @cached_property
    def middle_runs(self) -> Ints:
        """For each image, the run that solves it exactly if most of the runs do."""
        middle = (~np.isnan(self.run_scores)).sum(axis=0) // 2
        order = np.argsort(self.run_scores, axis=0, kind="stable")
        return np.take_along_axis(order, middle[None], axis=0)[0]

    @cached_property
    def scores(self) -> Floats:
        return self._in_middle_runs(self.run_scores)

    @property
    def threshold_px(self) -> float:
        """The criterion's threshold if it is in pixels, and else the tightest that is."""
        thresholds = self.result.settings.thresholds
        names = [metric.name for metric in reprojection.metrics(self.result.settings)]
        return dict(zip(names, thresholds, strict=False)).get(self.criterion.name, thresholds[0])

    def errors(self, name: str) -> Floats:
        """A column of the per-image table."""
        values = self._in_middle_runs(np.array([column(name, r.table) for r in self.result.runs]))
        return np.where(np.isnan(self.scores), np.nan, values)

    def scores_of(self, name: str) -> Floats:
        """The scores if that one of the criterion's errors were the only one."""
        others = {other: 0.0 for other in self.criterion.errors if other != name}
        scores = [self.criterion.scores(run.table.assign(**others)) for run in self.result.runs]
        return np.where(np.isnan(self.scores), np.nan, self._in_middle_runs(np.array(scores)))

    def percent_solved(self, rows: slice) -> float:
        """As in the tables, the mean over the runs; NaN if a run has no score there."""
        scores = self.run_scores[:, rows]
        with np.errstate(invalid="ignore"):
            shares = (scores < 1).sum(axis=1) / (~np.isnan(scores)).sum(axis=1)
        return self.criterion.exported(float(shares.mean()))

    def _in_middle_runs(self, values: Floats) -> Floats:
        return np.take_along_axis(values, self.middle_runs[None], axis=0)[0]


def of_methods(result: Result, label: str) -> dict[str, Outcome]:
    criterion = criterion_of(result.ranking, result.metrics)
    return {
        name: Outcome(name, each, criterion) for name, each in methods_of(result, label).items()
    }


def drawn(result: Result, outcomes: dict[str, Outcome]) -> list[Outcome]:
    """The best few, and any baseline."""
    if not isinstance(result, Comparison):
        return list(outcomes.values())
    chosen = list(dict.fromkeys([result.pivot, *result.ranked]))[:MAX_METHODS]
    return [outcome for label, outcome in outcomes.items() if label in chosen]


def scenes(result: Evaluation) -> Iterator[Scene]:
    start = 0
    for scene in result.scenes:
        if count := len(scene.queries.names):
            yield Scene(panels.scene_title(result, scene), scene, slice(start, start + count))
            start += count
