"""The sentence that sums up a result."""

import math
from collections.abc import Mapping
from typing import Any

from posebench_cli.api.comparison import Comparison
from posebench_cli.api.evaluation import Evaluation
from posebench_cli.findings import counted
from posebench_cli.matching.queries import ALL, MEAN
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.output.numbers import interval, lead, with_unit
from posebench_cli.output.text import listed

_Tests = Mapping[str, Mapping[Any, Any]]
"""By rival: a row of the comparison's pairs."""


def verdict(result: Evaluation | Comparison) -> str:
    if isinstance(result, Evaluation):
        return _of_one(result)
    group, metric = result.leader.groups.headline, result.ranking
    measure, pivot = metric.name if group == ALL else f"mean {metric.name}", result.pivot
    if len(result.given) == 1:
        value = with_unit(metric, result.leader.value(metric.name, group))
        return f"{pivot} is the only method, with {value} on {measure}."
    if not result.has_leader:
        return f"No method has a finite {measure}, so there is no leader.{_of_short(result)}"
    own = result.pairs[(result.pairs["metric"] == metric.name) & (result.pairs["group"] == group)]
    by_pair = {frozenset((row["a"], row["b"])): row for row in own.to_dict("records")}
    tests = {m: by_pair[frozenset((m, pivot))] for m in result.evaluations if m != pivot}
    if result.baseline is None:
        too_short = result.too_short(metric, group)
        tests = {method: test for method, test in tests.items() if method not in too_short}
    if not tests:
        value = with_unit(metric, result.leader.value(metric.name, group))
        return f"{pivot} leads on {measure}, with {value}.{_of_short(result)}"
    describe = _of_leader if result.baseline is None else _against_baseline
    sentence = describe(result, measure, tests)
    if result.settings.no_intervals or not any(map(_is_untested, tests.values())):
        return sentence + _of_short(result)
    why = metric.why_no_interval or "the methods are scored on different images"
    return f"{sentence} There is no test, since {why}.{_of_short(result)}"


def _of_short(result: Comparison) -> str:
    """A further sentence, if a method covers too little to lead."""
    group = result.leader.groups.headline
    too_short = result.too_short(result.ranking, group)
    if not too_short:
        return ""
    covered = {m: each.value(COVERAGE.name, group) for m, each in result.evaluations.items()}
    shares = listed([f"{m} covers {covered[m]:.1f} %" for m in covered if m in too_short])
    return (
        f" {shares} of the reference, which is under three quarters of the fullest's "
        f"{max(covered.values()):.1f} % and too little to lead."
    )


def _of_one(result: Evaluation) -> str:
    """The first metric of each of the two leading panels."""
    group, firsts = result.groups.headline, dict[str, str]()
    rows = result.summary[result.summary["group"] == group].set_index("metric").to_dict("index")
    for metric in sorted(result.metrics, key=lambda metric: -metric.headline):
        if metric.name in rows:
            row = rows[metric.name]
            margin = f" {interval(metric, row)}".rstrip()
            phrase = f"{metric.name} is {with_unit(metric, row['value'])}{margin}"
            if metric.needs_coverage and not firsts and COVERAGE.name in rows:
                phrase += f" at a coverage of {rows[COVERAGE.name]['value']:.1f} %"
            firsts.setdefault(metric.panel, phrase)
        if len(firsts) == 2 or (firsts and not metric.headline):
            break
    scope = f"Over all {counted(result.counts['queries'], 'query', 'queries')}"
    scope = f"On average over {counted(len(result.scenes), 'scene')}" if group == MEAN else scope
    return f"{scope}, {listed(list(firsts.values()))}."


def _of_leader(result: Comparison, measure: str, tests: _Tests) -> str:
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


def _against_baseline(result: Comparison, measure: str, tests: _Tests) -> str:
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


def _is_untested(test: Mapping[Any, Any]) -> bool:
    return math.isnan(test["p_holm"])


def _p(test: Mapping[Any, Any]) -> str:
    return f"p = {test['p_holm']:.2g}"
