"""The test of any two methods: the stored one, or else one from their stored intervals."""

import math
from collections.abc import Sequence

import numpy as np

from posebench_cli.metrics.metric import Metric
from posebench_cli.results.scores import Record, Scores
from posebench_cli.stats import paired
from posebench_cli.stats.statistic import Interval

Pair = tuple[str, str]


class PairTests:
    def __init__(self, result: Scores) -> None:
        self._result = result
        self._stored = {
            (test["group"], test["metric"], frozenset((test["a"], test["b"]))): test
            for test in result.pairs.to_dict("records")
        }

    def of(self, metric: Metric, group: str, pairs: Sequence[Pair]) -> dict[Pair, Record]:
        """A row like those of `Scores.pairs` for each pair, whose methods must have the value.

        One that is made from the intervals has `by_intervals`. Holm's family is then these pairs.
        """
        stored = {pair: self._stored.get((group, metric.name, frozenset(pair))) for pair in pairs}
        made = {} if all(stored.values()) else self._by_intervals(metric, group, pairs)
        return {pair: test or made[pair] for pair, test in stored.items()}

    def _by_intervals(
        self, metric: Metric, group: str, pairs: Sequence[Pair]
    ) -> dict[Pair, Record]:
        """Without their images the methods count as independent, so fewer leads are significant."""
        labels = dict.fromkeys(label for pair in pairs for label in pair)
        index_of = {label: index for index, label in enumerate(labels)}
        estimates = []
        for label in labels:
            row = self._result.methods[label].row(metric.name, group)
            assert row is not None
            interval = Interval(row["value"], row["low"], row["high"], row["effective_n"])
            estimates.append(paired.Estimate(interval=interval))
        indices = np.array([(index_of[a], index_of[b]) for a, b in pairs]).T
        confidence = self._result.settings.confidence
        largest = metric.exported(metric.statistic.largest)
        found = paired.differences(estimates, indices, confidence, largest)
        numbers = np.array([found.value, found.low, found.high, found.p_holm]).T.tolist()
        return {
            (a, b): {
                "a": a,
                "b": b,
                "difference": difference,
                "low": low,
                "high": high,
                "p_holm": p_holm,
                "significant": p_holm <= 1 - confidence,
                "by_intervals": not math.isnan(p_holm),
            }
            for (a, b), (difference, low, high, p_holm) in zip(pairs, numbers, strict=True)
        }
