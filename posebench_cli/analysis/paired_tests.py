"""The methods against each other, on one metric in each group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from posebench_cli.analysis import ranking, solved
from posebench_cli.analysis.method_estimates import Estimator
from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.metric import Metric
from posebench_cli.results.scores import PAIR_COLUMNS
from posebench_cli.stats import paired
from posebench_cli.stats.estimates import Estimate

MAX_METHODS_IN_ALL_PAIRS = 50
"""Among more methods, only the pairs with a leader are tested."""
Columns: TypeAlias = dict[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Contest:
    methods: Mapping[str, Estimator]
    metric: Metric
    baseline: str | None

    def tests(self, estimates: Mapping[str, Estimate], group: str) -> Columns | None:
        """Holm's family for a pair is all the pairs with its better method, or the baseline."""
        labels = list(estimates)
        if len(labels) < 2 or self.baseline not in (None, *labels):
            return None
        badness = np.array([self.metric.badness(x.interval.value) for x in estimates.values()])
        pivots = self._pivots(labels, badness, group)
        confidence = self.methods[labels[0]].settings.confidence
        found = paired.differences(
            self.metric.statistic,
            list(estimates.values()),
            pivots,
            confidence,
            pivots_are_chosen=self.baseline is None,
        )
        a, b, rows = self._pairs(pivots, badness)
        is_a_pivot = pivots[rows] == a
        cells = rows, np.where(is_a_pivot, b, a)

        def turned(of_pivot: Floats, of_other: Floats) -> Floats:
            """From the pivot against the other to a against b."""
            return np.where(is_a_pivot, of_pivot[cells], of_other[cells])

        closer, farther, shared = self._closer(labels, pivots, group)
        with np.errstate(invalid="ignore"):
            return {
                "a": np.array(labels, object)[a],
                "b": np.array(labels, object)[b],
                "group": np.full(len(a), group, object),
                "metric": np.full(len(a), self.metric.name, object),
                "difference": self._exported(turned(found.value, -found.value)),
                "low": self._exported(turned(found.low, -found.high)),
                "high": self._exported(turned(found.high, -found.low)),
                "p_value": found.p_value[cells],
                "p_holm": found.p_holm[cells],
                "significant": found.p_holm[cells] <= 1 - confidence,
                "closer_percent": 100 * turned(closer, farther) / shared[cells],
                "farther_percent": 100 * turned(farther, closer) / shared[cells],
                "shared_images": shared[cells].astype(int),
            }

    def _pivots(self, labels: Sequence[str], badness: Floats, group: str) -> Ints:
        """The methods that are held against all the others."""
        if self.baseline is not None:
            return np.array([labels.index(self.baseline)])
        if len(labels) <= MAX_METHODS_IN_ALL_PAIRS:
            return np.arange(len(labels))
        covered = {label: self.methods[label].value(COVERAGE, group) for label in labels}
        is_short = np.isin(labels, list(ranking.covering_too_little(covered)))
        return np.unique([badness.argmin(), np.lexsort((badness, is_short))[0]])

    def _pairs(self, pivots: Ints, badness: Floats) -> tuple[Ints, Ints, Ints]:
        """Indices of a and b in the order given, and of the pivot whose family has that pair."""
        count = len(badness)
        if self.baseline is not None:
            others = np.delete(np.arange(count), pivots)
            return others, pivots.repeat(len(others)), np.zeros_like(others)
        row_of_method = np.full(count, -1)
        row_of_method[pivots] = np.arange(len(pivots))
        is_pivot = row_of_method >= 0
        a, b = np.nonzero(np.triu(is_pivot[:, None] | is_pivot, 1))
        takes_a = is_pivot[a] & (~is_pivot[b] | (badness[a] <= badness[b]))
        return a, b, row_of_method[np.where(takes_a, a, b)]

    def _closer(self, labels: Sequence[str], pivots: Ints, group: str) -> tuple[Floats, ...]:
        """(pivots, methods): on how many images the pivot is closer, is farther, and both are."""
        places = self.methods[labels[0]].groups.places[group]
        with np.errstate(over="ignore"):  # In single precision, what differs by rounding is a tie.
            losses = np.array([self._losses[label][places] for label in labels], np.float32)
        closer = np.array([_counts(losses[pivot] < losses) for pivot in pivots], float)
        if len(pivots) == len(labels):
            farther = closer.T
        else:
            farther = np.array([_counts(losses[pivot] > losses) for pivot in pivots], float)
        is_known = (~np.isnan(losses)).astype(np.float32)
        return closer, farther, np.rint(is_known[pivots] @ is_known.T).astype(float)

    @cached_property
    def _losses(self) -> dict[str, Floats]:
        """A trajectory's lost run has stamps of its own, at which it alone would decide."""
        found = {}
        for label, method in self.methods.items():
            losses, is_lost = _by_place(method, self.metric)
            if method.groups.moments is not None:
                scenes = method.groups.scene_of_place
                sound_scenes = scenes[(~is_lost & ~np.isnan(losses)).any(axis=0)]
                losses[is_lost & np.isin(scenes, sound_scenes)] = np.nan
            found[label] = _middle(losses)
        return found

    def _exported(self, values: Floats) -> Floats:
        scale = self.metric.unit.exported
        return 0.0 + (values if scale == 1 else np.round(scale * values, 12))


def middle_losses(method: Estimator, metric: Metric) -> Floats:
    """(places,): how far off each image is, in the middle one of the runs that have it."""
    return _middle(_by_place(method, metric)[0])


def _by_place(method: Estimator, metric: Metric) -> tuple[Floats, Bools]:
    """(runs, places): the losses, and whether a run is lost there."""
    losses = np.full((len(method.runs), method.groups.size), np.nan)
    is_lost = np.zeros(losses.shape, bool)
    for index, run in enumerate(method.runs):
        losses[index, run.places] = metric.statistic.loss(run.of_rows(metric))
        is_lost[index, run.places] = run.is_lost
    return solved.failing_where_lost(losses, is_lost), is_lost


def _middle(losses: Floats) -> Floats:
    return losses[0] if len(losses) == 1 else solved.middle_scores(losses)


def table(parts: Sequence[Columns]) -> pd.DataFrame:
    if not parts:
        return pd.DataFrame(columns=PAIR_COLUMNS)
    return pd.DataFrame({name: np.hstack([part[name] for part in parts]) for name in PAIR_COLUMNS})


def _counts(flags: Bools) -> list[int]:
    """Of each row. numpy counts a whole array many times faster than along an axis."""
    return [int(np.count_nonzero(row)) for row in flags]
