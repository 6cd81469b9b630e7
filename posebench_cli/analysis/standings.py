"""How the methods stand on the number that ranks them, which verdicts and gates are about."""

import math
from functools import cached_property

from posebench_cli.analysis import ranking
from posebench_cli.results.scores import Record, Scores


class Standings:
    """The ranking metric in the headline's group."""

    def __init__(self, scores: Scores) -> None:
        self.scores = scores
        self.metric = scores.ranking
        self.group = scores.headline_group
        rows = {m: scores.methods[m].row(self.metric.name, self.group) for m in scores.ranked}
        self.rows = {label: row for label, row in rows.items() if row}
        """The best first. A method that lacks the number has none."""
        self.too_short = ranking.too_short(scores, self.metric, self.group)

    @property
    def contenders(self) -> list[str]:
        """Those that could lead, the best first."""
        return [label for label in self.rows if label not in self.too_short]

    def value(self, label: str) -> float:
        return float(self.rows[label]["value"])

    def is_level(self, a: str, b: str) -> bool:
        # Twelve digits drop what the order of a sum adds.
        return f"{self.value(a):.12g}" == f"{self.value(b):.12g}"

    def is_behind(self, a: str, b: str) -> bool:
        is_worse = self.metric.badness(self.value(a)) > self.metric.badness(self.value(b))
        return is_worse and not self.is_level(a, b)

    def pair(self, a: str, b: str) -> Record | None:
        """The row of the pairs, turned to be of `a` minus `b`. One of the two is the pivot."""
        if (b, a) not in self._pairs:
            return self._pairs.get((a, b))
        row = self._pairs[b, a]
        return {
            **row,
            "a": a,
            "b": b,
            "difference": -row["difference"],
            "low": -row["high"],
            "high": -row["low"],
            "closer_percent": row.get("farther_percent"),
            "farther_percent": row.get("closer_percent"),
        }

    def test(self, a: str, b: str) -> Record | None:
        """The same, but None unless the two were tested."""
        row = self.pair(a, b)
        return None if row is None or math.isnan(row["p_holm"]) else row

    @cached_property
    def _pairs(self) -> dict[tuple[str, str], Record]:
        """Only the pivot's, since 200 methods have 19,900 pairs."""
        tests = self.scores.tests(self.metric.name, self.group, of=self.scores.pivot)
        return {(row["a"], row["b"]): row for row in tests}
