"""`--fail-if-worse` and `--fail-if-worse-by`: each method against the baseline."""

import math

from posebench_cli.analysis.ranking import covering_too_little
from posebench_cli.analysis.standings import Standings
from posebench_cli.errors.words import MEAN
from posebench_cli.findings import InputError
from posebench_cli.output import verdicts
from posebench_cli.output.gates.outcome import Outcome, coverages, shortfall
from posebench_cli.output.numbers import gap, interval, p_value, with_unit
from posebench_cli.results.scores import Scores

_GROSS_FACTOR = 2
_GROSS_DEVIATIONS = 3
_ROUNDING_NOISE = 1e-9
_SECRET_STEP_PERCENT = 0.1
"""What rounding may add to the difference of two accuracies, if the reference is secret."""


def judge(result: Scores, tolerance_percent: float | None, least_coverage: float) -> list[Outcome]:
    """In the metric that ranks: by the tolerance if there is one, and else by the paired test."""
    standings = Standings(result)
    baseline = result.pivot
    option = "--fail-if-worse" if tolerance_percent is None else "--fail-if-worse-by"
    measure = verdicts.measure(standings)
    if baseline not in standings.rows:
        raise InputError(f"{option}: the baseline {baseline} has no {measure}")

    outcomes = []
    for label in (label for label in result.methods if label != baseline):
        loss = f"{label} is worse than {baseline} on {measure}"
        if label not in standings.rows:
            outcomes.append(Outcome(False, f"{loss}, since it has none"))
            continue
        values = _values(standings, label)
        if lack := _lack_of_coverage(standings, label, least_coverage):
            outcomes.append(Outcome(False, f"{loss} ({values}), since {lack}"))
            continue
        if math.isinf(standings.value(label)) and math.isinf(standings.value(baseline)):
            raise InputError(
                f"{option}: there is nothing to compare, since a failure makes the {measure} of "
                f"both {label} and {baseline} infinite"
            )
        if tolerance_percent is None:
            has_passed, reason = _by_test(standings, label)
        else:
            has_passed, reason = _by_tolerance(standings, label, tolerance_percent)
        subject = f"{label} was compared with {baseline} on {measure}" if has_passed else loss
        outcomes.append(Outcome(has_passed, f"{subject} ({values}): {reason}"))
    return outcomes


def _values(standings: Standings, label: str) -> str:
    """The method's and the baseline's."""
    result = standings.scores
    metric = standings.metric
    labels = (label, result.pivot)
    values = " against ".join(with_unit(metric, standings.value(each)) for each in labels)
    covered = [coverages(result, result.methods[each], standings.group) for each in labels]
    shares = [f"{own[standings.group]:.1f} %" for own in covered if standings.group in own]
    if metric.needs_coverage and shares:
        values += f", at coverages of {' and '.join(shares)}"
    return values


def _lack_of_coverage(standings: Standings, label: str, least_percent: float) -> str:
    """Only what the baseline covers is demanded, so that an equal build passes."""
    result = standings.scores
    group = standings.group
    own, base = (coverages(result, result.methods[m], group) for m in (label, result.pivot))
    if standings.metric.needs_coverage:
        demanded = {each: own[each] for each in own if base.get(each, 0) >= least_percent}
        if lack := shortfall(demanded, group, least_percent):
            return lack
    both = {label: own.get(group, 0), result.pivot: base.get(group, 0)}
    if label in standings.too_short and label in covering_too_little(both):
        return "it covers too little of the reference: under three quarters of the baseline's part"
    return ""


def _by_tolerance(standings: Standings, label: str, tolerance_percent: float) -> tuple[bool, str]:
    """The loss is in percent of the baseline's value."""
    baseline = standings.scores.pivot
    base = standings.value(baseline)
    loss = abs(standings.value(label) - base)
    if not standings.is_behind(label, baseline) or loss < _ROUNDING_NOISE:
        return True, f"no loss, where {tolerance_percent:g} % are allowed"
    percent = round(100 * loss / base, 9) if base else math.inf
    has_passed = percent <= tolerance_percent
    relation = "within" if has_passed else "over"
    return has_passed, f"a loss of {percent:.4g} %, {relation} the {tolerance_percent:g} % allowed"


def _by_test(standings: Standings, label: str) -> tuple[bool, str]:
    """A test on few scenes or runs can prove little, so a gross loss fails without one."""
    baseline = standings.scores.pivot
    metric = standings.metric
    test = standings.test(label, baseline)
    if standings.is_behind(label, baseline):
        if math.isinf(standings.value(label)):
            return False, "a failure makes it infinite"
        if test and test["significant"]:
            return False, f"the loss is significant ({p_value(test['p_holm'])})"
        if _is_gross(standings, label):
            what = "share of failures" if metric.is_accuracy else "error"
            return False, f"its {what} is over twice the baseline's"

    blindness = "The data could not have shown a significant loss"
    remedy = "--fail-if-worse-by needs no test"
    if test is None:
        why = verdicts.why_untested(standings, [label, baseline]).partition(". ")[0]
        return True, f"no gross loss. {blindness}, since {why or 'there is no test'}; {remedy}"
    difference = gap(metric, standings.value(label), standings.value(baseline))
    reason = f"the difference is {difference} {interval(metric, test)} ({p_value(test['p_holm'])})"
    # A loss is significant once the interval's better end has crossed zero.
    least_loss = abs(test["difference"] - test["high" if metric.is_accuracy else "low"])
    twice_as_bad = standings.value(baseline) / (_GROSS_FACTOR if metric.is_accuracy else 1)
    if not test["significant"] and not least_loss <= twice_as_bad:
        reason += f". {blindness}, even at twice as bad; {remedy}"
    return True, reason


def _is_gross(standings: Standings, label: str) -> bool:
    """Whether the error, or the share of failures, is over twice the baseline's."""
    result = standings.scores
    own, base = (standings.value(each) for each in (label, result.pivot))
    if not standings.metric.is_accuracy:
        return own > _GROSS_FACTOR * base + _ROUNDING_NOISE
    rounding = _SECRET_STEP_PERCENT / 2 if result.settings.summary_only else 0
    own_failures = (100 - own - rounding) / 100
    base_failures = (100 - base + rounding) / 100
    if own_failures <= _GROSS_FACTOR * base_failures + _ROUNDING_NOISE:
        return False
    # Chance alone moves the difference of two shares of so many images by this much.
    pooled = (own_failures + base_failures) / 2
    deviation = math.sqrt(2 * pooled * (1 - pooled) / _image_count(standings, label))
    return own_failures - base_failures > _GROSS_DEVIATIONS * deviation


def _image_count(standings: Standings, label: str) -> float:
    """For a mean over scenes, as many as would be as steady: a small scene's few weigh much."""
    method = standings.scores.methods[label]
    scenes = standings.scores.scenes if standings.group == MEAN else ()
    rows = [row for scene in scenes if (row := method.row(standings.metric.name, scene))]
    counts = [max(row["n"], 1) for row in rows or [standings.rows[label]]]
    return float(len(counts) ** 2 / sum(1 / count for count in counts))
