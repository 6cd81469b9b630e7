"""Which numbers of a column are the best, the second best, or level with the best."""

import math
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal

from posebench_cli.analysis import ranking
from posebench_cli.analysis.pair_tests import PairTests
from posebench_cli.metrics.metric import Metric
from posebench_cli.output.numbers import gap, interval
from posebench_cli.output.tables.cells import Cell
from posebench_cli.results.scores import Record, Scores


def marked(
    result: Scores,
    tests: PairTests,
    metric: Metric,
    group: str,
    cells: Mapping[str, Cell],
    *,
    paper: bool = False,
    marks: str = "tests",
    copied_coverage: Mapping[str, float] | None = None,
) -> dict[str, Cell]:
    """The cells of one metric and group, by method. Values that print alike share their mark."""
    if len(cells) < 2 or metric.better == "neither":
        return dict(cells)
    too_short = ranking.too_short(result, metric, group, copied_coverage)
    competing = {
        label: cell
        for label, cell in cells.items()
        if label not in too_short and math.isfinite(cell.number)
    }
    best = _unbeaten(metric, competing)
    second: set[str] = set()
    if marks == "second":
        second = _unbeaten(metric, {m: cell for m, cell in competing.items() if m not in best})

    pivot = result.baseline
    if pivot is None and marks == "tests":
        # Where only a copied number is the best, there is nothing to test against.
        leaders = [label for label in cells if label in best and not cells[label].is_copied]
        pivot = min(leaders, key=lambda label: metric.badness(cells[label].number), default=None)
    rivals = [label for label, cell in cells.items() if label != pivot and not cell.is_copied]
    tested: dict[str, Record] = {}
    if pivot is not None and pivot in cells:
        found = tests.of(metric, group, [(rival, pivot) for rival in rivals])
        tested = {rival: test for (rival, _), test in found.items()}

    def with_marks(label: str, cell: Cell) -> Cell:
        test = tested.get(label)
        kind = ""
        is_tied = False
        difference = ""
        if test and marks == "tests" and not math.isnan(test["p_holm"]):
            kind = "intervals" if test.get("by_intervals") else "paired"
            may_tie = result.baseline is not None or (label in competing and label not in best)
            is_tied = may_tie and not test["significant"]
        lacks_test = False
        if test and paper and not kind and label in competing and label not in best:
            lacks_test = metric.statistic.needs_runs
        if test and result.baseline is not None:
            values = [result.methods[m].value(metric.name, group) for m in (label, result.baseline)]
            lead = gap(metric, values[0], values[1], paper)
            difference = f"{lead} {interval(metric, test, paper)}".strip()
        return replace(
            cell,
            is_best=label in best,
            is_second=label in second,
            is_tied=is_tied,
            test=kind,
            lacks_test=lacks_test,
            difference=difference,
        )

    return {label: with_marks(label, cell) for label, cell in cells.items()}


def decimals(cell: Cell) -> int:
    """How many decimals a finite number is printed with."""
    return -int(Decimal(cell.value).as_tuple().exponent)


def _unbeaten(metric: Metric, cells: Mapping[str, Cell]) -> set[str]:
    """Whatever beats a number, so does the best of its kind. So only those few are tried."""
    champions: dict[int | None, Cell] = {}
    for cell in sorted(cells.values(), key=lambda cell: metric.badness(cell.number)):
        champions.setdefault(decimals(cell) if cell.is_copied else None, cell)
    return {
        label
        for label, cell in cells.items()
        if not any(_beats(metric, champion, cell) for champion in champions.values())
    }


def _beats(metric: Metric, a: Cell, b: Cell) -> bool:
    """Against a copied number, only the decimals that both have can decide."""
    if a.is_copied or b.is_copied:
        places = min(decimals(a), decimals(b))
        return metric.badness(round(a.number, places)) < metric.badness(round(b.number, places))
    return metric.badness(float(a.value)) < metric.badness(float(b.value))
