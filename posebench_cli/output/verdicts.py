"""The sentences that sum up a result."""

import math
from collections.abc import Mapping, Sequence

from posebench_cli.analysis import ranking, shown_metrics
from posebench_cli.errors.words import MEAN
from posebench_cli.findings import counted
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.families import judges_wholes
from posebench_cli.output.numbers import gap, interval, p_value, with_unit
from posebench_cli.output.text import listed, significant
from posebench_cli.results.scores import Record, Scores

_Tests = Mapping[str, Record]
"""By rival: its row of the pairs, against the leader or the baseline."""


def verdict(result: Scores) -> str:
    if len(result.methods) == 1:
        return _of_one(result)
    sentences = [*_of_contest(result), *_of_short(result)]
    return " ".join(f"{sentence}." for sentence in sentences)


def _of_one(result: Scores) -> str:
    """The first metric of each of the two leading panels, or else of the first two."""
    group = result.headline_group
    headline = [metric.name for metric in shown_metrics.headline(result)]
    coverage = result.first.row(COVERAGE.name, group)
    by_panel: dict[str, str] = {}
    for metric in [*shown_metrics.headline(result), *shown_metrics.shown(result)]:
        if row := result.first.row(metric.name, group):
            value = f"{with_unit(metric, row['value'])} {interval(metric, row)}".rstrip()
            phrase = f"{metric.name} is {value}"
            if metric.needs_coverage and coverage and not by_panel:
                phrase += f" at a coverage of {coverage['value']:.1f} %"
            by_panel.setdefault(metric.panel, phrase)
        if len(by_panel) == 2 or (by_panel and metric.name not in headline):
            break
    if group == MEAN and len(result.scenes) > 1:
        scope = f"On average over {len(result.scenes)} scenes"
    else:
        scope = f"Over all {counted(result.counts['queries'], 'query', 'queries')}"
    return f"{scope}, {listed(list(by_panel.values()))}."


def _of_contest(result: Scores) -> list[str]:
    if result.leader is None:
        return [f"No method has a finite {_measure(result)}, so there is no leader"]
    tests = ranking.tests(result)
    if result.baseline is None:
        too_short = ranking.too_short(result, result.ranking, result.headline_group)
        tests = {rival: test for rival, test in tests.items() if rival not in too_short}
    if not tests:
        value = with_unit(result.ranking, _value(result, result.pivot))
        return [f"{result.pivot} leads on {_measure(result)}, with {value}"]
    describe = _of_leader if result.baseline is None else _against_baseline
    return [*describe(result, tests), *_of_the_tests(result, tests)]


def _of_leader(result: Scores, tests: _Tests) -> list[str]:
    leader = result.pivot
    second = next(iter(tests))
    level = [rival for rival, test in tests.items() if not test["difference"]]
    beaten = [rival for rival, test in tests.items() if test["significant"] and rival != second]
    close = [rival for rival, test in tests.items() if _is_undecided(test) and rival not in level]
    alike = [f"{rival} ({_p(tests[rival])})" for rival in close]
    measure = _measure(result) + _on_these_scenes(result)

    if level:
        opening = f"{leader} ties with {listed(level)} for the lead on {measure}"
    else:
        opening = f"{leader} leads on {measure}, {_lead(result, leader, second)} ahead of {second}"
    if tests[second]["significant"]:
        opening += f", and the lead is significant ({_p(tests[second])})"
    if alike:
        opening += f", but the data cannot tell it from {listed(alike, 'or')}"
    sentences = [opening]
    if close:
        sentences.append(f"The data could have told {_resolution(result, tests[close[0]])}")
    if not level and (evidence := _closer(result, tests[second], leader)):
        sentences.append(f"{leader} is closer than {second} on {evidence}")
    if beaten:
        leads = [f"{_lead(result, leader, x)} ahead of {x} ({_p(tests[x])})" for x in beaten]
        sentences.append(f"It is significantly better than the rest: {listed(leads)}")
    return sentences


def _against_baseline(result: Scores, tests: _Tests) -> list[str]:
    clauses = [_standing(result, method, test) for method, test in tests.items()]
    measure = _measure(result) + _on_these_scenes(result)
    return [f"Against {result.baseline} on {measure}, {listed(clauses)}"]


def _standing(result: Scores, method: str, test: Record) -> str:
    if not test["difference"]:
        return f"{method} is level"
    side = "ahead" if result.ranking.badness(test["difference"]) < 0 else "behind"
    facts = []
    if test["significant"]:
        facts.append(f"significant, {_p(test)}")
    elif _is_undecided(test):
        facts.append(f"not significant, {_p(test)}")
        facts.append(f"the data could have told {_resolution(result, test)}")
    if evidence := _closer(result, test, method):
        facts.append(f"closer on {evidence}")
    standing = f"{method} is {_lead(result, method, result.pivot)} {side}"
    return f"{standing} ({'; '.join(facts)})" if facts else standing


def _of_the_tests(result: Scores, tests: _Tests) -> list[str]:
    """Why a test is absent, or else what it takes as one draw."""
    if result.settings.no_intervals:
        return []
    untested = [rival for rival, test in tests.items() if math.isnan(test["p_holm"])]
    if untested:
        scope = f" of {listed(untested)}" if len(untested) < len(tests) else ""
        return [f"There is no test{scope}, since {why_untested(result, [*untested, result.pivot])}"]
    if not _is_of_wholes(result) or not any(test["difference"] for test in tests.values()):
        return []
    if len(result.scenes) > 1:
        return [f"Each of the {len(result.scenes)} scenes counts as one draw"]
    if max(method.run_count for method in result.shown) > 1:
        return ["This judges these runs on this one scene, and no other scene"]
    return ["This judges this one run on one scene, and another may differ"]


def why_untested(result: Scores, labels: Sequence[str]) -> str:
    failed = [label for label in labels if math.isinf(_value(result, label))]
    if not failed:
        return result.ranking.why_no_interval or "a method has no interval"
    reason = f"a failure makes the value of {listed(failed)} infinite"
    has_runs = any(result.methods[label].run_count > 2 for label in failed)
    if has_runs and result.settings.over_runs == "mean":
        reason += ". The median, with --over-runs median, survives a few lost runs"
    return reason


def _of_short(result: Scores) -> list[str]:
    """A further sentence, if a method covers too little to lead."""
    group = result.headline_group
    too_short = ranking.too_short(result, result.ranking, group)
    if not too_short:
        return []
    covered = {method.label: method.value(COVERAGE.name, group) for method in result.shown}
    shares = listed([f"{m} covers {covered[m]:.1f} %" for m in covered if m in too_short])
    return [
        f"{shares} of the reference, which is under three quarters of the fullest's "
        f"{max(covered.values()):.1f} % and too little to lead"
    ]


def _measure(result: Scores) -> str:
    is_mean = result.headline_group == MEAN and len(result.scenes) > 1
    return f"mean {result.rank_by}" if is_mean else result.rank_by


def _on_these_scenes(result: Scores) -> str:
    """A localiser's test is about other images of the same scenes."""
    return " on these scenes" if len(result.scenes) > 1 and not _is_of_wholes(result) else ""


def _is_of_wholes(result: Scores) -> bool:
    return judges_wholes(result.ranking, result.settings, result.is_trajectory)


def _value(result: Scores, label: str) -> float:
    return result.methods[label].value(result.rank_by, result.headline_group)


def _lead(result: Scores, a: str, b: str) -> str:
    """The size of a difference, as in `4.0 points`."""
    metric = result.ranking
    size = gap(metric, _value(result, a), _value(result, b)).lstrip("+-")
    return "infinitely far" if size == "inf" else f"{size} {metric.unit.words_of_difference}"


def _resolution(result: Scores, test: Record) -> str:
    """The least lead that would have been significant: the margin that faces zero."""
    metric = result.ranking
    margin = abs(test["difference"] - test["low" if test["difference"] > 0 else "high"])
    if not margin < metric.exported(metric.statistic.largest):
        return "no lead, however large"
    size = significant(margin * metric.unit.shown, 3)
    return f"a lead of {size} {metric.unit.words_of_difference}"


def _closer(result: Scores, test: Record, method: str) -> str:
    """As in `102 of 103 images`; empty if the result does not tell."""
    shared = test.get("shared_images")
    if not shared:
        return ""
    percent = test["closer_percent" if method == test["a"] else "farther_percent"]
    noun = "pose" if result.is_trajectory else "image"
    return f"{round(percent * shared / 100):,} of {counted(shared, noun)}"


def _is_undecided(test: Record) -> bool:
    return not (test["significant"] or math.isnan(test["p_holm"]))


def _p(test: Record) -> str:
    return p_value(test["p_holm"])
