"""The sentence that sums up a result."""

import math
from collections.abc import Mapping

from posebench_cli.findings import counted
from posebench_cli.matching.queries import ALL, MEAN
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.output.numbers import interval, lead, with_unit
from posebench_cli.output.text import listed
from posebench_cli.results import ranking
from posebench_cli.results.scores import Record, Scores

_Tests = Mapping[str, Record]
"""By rival: a row of the pairs."""


def verdict(result: Scores) -> str:
    if len(result.methods) == 1:
        return _of_one(result)
    group = result.headline_group
    metric = result.ranking
    pivot = result.pivot
    measure = metric.name if group == ALL else f"mean {metric.name}"
    value = with_unit(metric, result.first.value(metric.name, group))
    if result.leader is None:
        return f"No method has a finite {measure}, so there is no leader.{_of_short(result)}"
    own = result.pairs[(result.pairs["metric"] == metric.name) & (result.pairs["group"] == group)]
    by_pair = {frozenset((row["a"], row["b"])): row for row in own.to_dict("records")}
    rivals = [method.label for method in result.shown if method.label != pivot]
    if result.baseline is None:
        too_short = ranking.too_short(result, metric, group)
        rivals = [rival for rival in rivals if rival not in too_short]
    if not rivals:
        return f"{pivot} leads on {measure}, with {value}.{_of_short(result)}"
    tests = {rival: by_pair[frozenset((rival, pivot))] for rival in rivals}
    describe = _of_leader if result.baseline is None else _against_baseline
    sentence = describe(result, measure, tests)
    if result.settings.no_intervals or not any(map(_is_untested, tests.values())):
        return sentence + _of_short(result)
    why = metric.why_no_interval or "the methods are scored on different images"
    return f"{sentence} There is no test, since {why}.{_of_short(result)}"


def _of_short(result: Scores) -> str:
    """A further sentence, if a method covers too little to lead."""
    group = result.headline_group
    too_short = ranking.too_short(result, result.ranking, group)
    if not too_short:
        return ""
    covered = {method.label: method.value(COVERAGE.name, group) for method in result.shown}
    shares = listed([f"{m} covers {covered[m]:.1f} %" for m in covered if m in too_short])
    return (
        f" {shares} of the reference, which is under three quarters of the fullest's "
        f"{max(covered.values()):.1f} % and too little to lead."
    )


def _of_one(result: Scores) -> str:
    """The first metric of each of the two leading panels, or else of the first two."""
    group = result.headline_group
    headline = [metric.name for metric in ranking.headline(result)]
    coverage = result.first.row(COVERAGE.name, group)
    by_panel: dict[str, str] = {}
    for metric in ranking.in_reading_order(result):
        if row := result.first.row(metric.name, group):
            value = f"{with_unit(metric, row['value'])} {interval(metric, row)}".rstrip()
            phrase = f"{metric.name} is {value}"
            if metric.needs_coverage and coverage and not by_panel:
                phrase += f" at a coverage of {coverage['value']:.1f} %"
            by_panel.setdefault(metric.panel, phrase)
        if len(by_panel) == 2 or (by_panel and metric.name not in headline):
            break
    if group == MEAN:
        scope = f"On average over {counted(len(result.scenes), 'scene')}"
    else:
        scope = f"Over all {counted(result.counts['queries'], 'query', 'queries')}"
    return f"{scope}, {listed(list(by_panel.values()))}."


def _of_leader(result: Scores, measure: str, tests: _Tests) -> str:
    leader, second = result.pivot, next(iter(tests))
    tied = [m for m, test in tests.items() if not (test["significant"] or _is_untested(test))]
    beaten = [m for m, test in tests.items() if test["significant"] and m != second]
    alike = listed([f"{method} ({_p(tests[method])})" for method in tied] or [""], "or")
    if gap := tests[second]["difference"]:
        sentence = f"{leader} leads on {measure}, {lead(result.ranking, gap)} ahead of {second}"
    else:
        sentence = f"{leader} ties with {second} for the lead on {measure}"
    if tests[second]["significant"]:
        sentence += f", and the lead is significant ({_p(tests[second])})"
    if tied:
        sentence += f", but the data cannot tell it from {alike}"
    if not beaten:
        return f"{sentence}."
    leads = [
        f"{lead(result.ranking, tests[m]['difference'])} ahead of {m} ({_p(tests[m])})"
        for m in beaten
    ]
    return f"{sentence}. It is significantly better than the rest: {listed(leads)}."


def _against_baseline(result: Scores, measure: str, tests: _Tests) -> str:
    clauses = []
    for method, test in tests.items():
        side = "ahead" if result.ranking.badness(test["difference"]) < 0 else "behind"
        standing = (
            f"{lead(result.ranking, test['difference'])} {side}" if test["difference"] else "level"
        )
        outcome = "significant" if test["significant"] else "not significant"
        clauses.append(
            f"{method} is {standing}" + f" ({outcome}, {_p(test)})" * (not _is_untested(test))
        )
    return f"Against {result.baseline} on {measure}, {listed(clauses)}."


def _is_untested(test: Record) -> bool:
    return math.isnan(test["p_holm"])


def _p(test: Record) -> str:
    return f"p = {test['p_holm']:.2g}"
