"""Which numbers of a column are the best, the second best, or level with the best."""

import math
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal

from posebench_cli.analysis import ranking
from posebench_cli.metrics.metric import Metric
from posebench_cli.output.numbers import gap, interval
from posebench_cli.output.tables.cells import Cell
from posebench_cli.output.tables.sheet_cells import CopiedCell
from posebench_cli.results.scores import Record, Scores


class Marker:
    """Marks the columns of one result. It makes no test itself: `Scores.pairs` has them all."""

    def __init__(self, result: Scores, *, paper: bool = False, marks: str = "tests") -> None:
        self._result = result
        self._paper = paper
        self._marks = marks

    def marked(
        self,
        metric: Metric,
        group: str,
        cells: Mapping[str, Cell],
        copied_coverage: Mapping[str, float] | None = None,
    ) -> dict[str, Cell]:
        """The cells of one metric and group, by method. Values that print alike share a mark."""
        if len(cells) < 2 or metric.better == "neither":
            return dict(cells)
        baseline = self._result.baseline
        too_short = ranking.too_short(self._result, metric, group, copied_coverage)
        competing = {
            label: cell
            for label, cell in cells.items()
            if label not in too_short and math.isfinite(cell.number)
        }
        best = _unbeaten(metric, competing)
        beaten = {label: cell for label, cell in competing.items() if label not in best}
        second = _unbeaten(metric, beaten) if self._marks == "second" else set()

        # Where only a copied number is the best, there is nothing to test against.
        leaders = [label for label in self._result.methods if label in best]
        leader = min(leaders, key=lambda label: metric.badness(cells[label].number), default=None)
        tests = self._tests_against(leader if baseline is None else baseline, metric, group)

        def with_marks(label: str, cell: Cell) -> Cell:
            test = tests.get(label, {})
            is_tested = self._marks == "tests" and not math.isnan(test.get("p_holm", math.nan))
            may_tie = baseline is not None or label in beaten
            lacks_runs = bool(test) and not is_tested and metric.statistic.influence is None
            has_difference = baseline in cells and label != baseline and not cell.is_copied
            return replace(
                cell,
                is_best=label in best,
                is_second=label in second,
                is_tied=is_tested and may_tie and not test["significant"],
                lacks_test=self._paper and label in beaten and lacks_runs,
                difference=self._difference(label, metric, group, test) if has_difference else "",
            )

        return {label: with_marks(label, cell) for label, cell in cells.items()}

    def _tests_against(self, pivot: str | None, metric: Metric, group: str) -> dict[str, Record]:
        """By rival."""
        if pivot is None:
            return {}
        tests = self._result.tests(metric.name, group, of=pivot)
        return {test["b" if test["a"] == pivot else "a"]: test for test in tests}

    def _difference(self, label: str, metric: Metric, group: str, test: Record) -> str:
        """From the baseline, with its interval if it was tested."""
        result = self._result
        own, base = (result.methods[m].value(metric.name, group) for m in (label, result.pivot))
        bounds = interval(metric, test, self._paper) if test else ""
        return f"{gap(metric, own, base, self._paper)} {bounds}".strip()


def _decimals(cell: Cell) -> int:
    """How many decimals of a finite number are known to a reader."""
    if isinstance(cell, CopiedCell):
        return cell.decimals
    return -int(Decimal(cell.value).as_tuple().exponent)


def _unbeaten(metric: Metric, cells: Mapping[str, Cell]) -> set[str]:
    """Whatever beats a number, so does the best of its kind. So only those few are tried."""
    champions: dict[int | None, Cell] = {}
    for cell in sorted(cells.values(), key=lambda cell: metric.badness(cell.number)):
        champions.setdefault(_decimals(cell) if cell.is_copied else None, cell)
    return {
        label
        for label, cell in cells.items()
        if not any(_beats(metric, champion, cell) for champion in champions.values())
    }


def _beats(metric: Metric, a: Cell, b: Cell) -> bool:
    """Against a copied number, only the decimals that both have can decide."""
    if a.is_copied or b.is_copied:
        places = min(_decimals(a), _decimals(b))
        return metric.badness(round(a.number, places)) < metric.badness(round(b.number, places))
    return metric.badness(float(a.value)) < metric.badness(float(b.value))
