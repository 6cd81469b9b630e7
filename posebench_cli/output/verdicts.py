"""The few sentences that sum up a result."""

import math
from collections.abc import Iterable, Sequence

from posebench_cli.analysis import shown_metrics
from posebench_cli.analysis.standings import Standings
from posebench_cli.errors.words import MEAN
from posebench_cli.findings import counted
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.families import judges_wholes
from posebench_cli.output.numbers import gap, interval, p_value, with_unit
from posebench_cli.output.text import listed
from posebench_cli.results.scores import Scores

MOST_WORDS = 45
_MOST_WORDS_OF_A_LABEL = 6
_MOST_NAMED = 2

_Wordings = Sequence[str]
"""Ways to say one thing, the fullest first. There are none if there is nothing to say."""


def verdict(result: Scores, most_words: int = MOST_WORDS) -> str:
    """Who leads, on what, by how much and how surely. What else there is room for follows."""
    if len(result.methods) == 1:
        return _of_one(result)
    return _fitted(_of_contest(Standings(result)), most_words)


def of_copied_lead(copied: Sequence[str], level: Sequence[str], lead: str) -> str:
    """`copied` are a sheet's best rows, and `level` the scored methods that are as good."""
    statements = [
        [f"{_subject(copied)} best {lead}"],
        ["That number is copied, so it could not be tested"],
        [f"{_subject(level)} level with it"] if level else [],
    ]
    return _fitted(statements, MOST_WORDS)


def measure(standings: Standings) -> str:
    """As in `mean pose@0.05/5`."""
    name = standings.metric.name
    return f"mean {name}" if _is_mean(standings.scores) else name


def margin(standings: Standings, a: str, b: str) -> str:
    """How far the better method `a` is from `b`, with the interval: `4.0 points [-3.2, 11.2]`."""
    metric = standings.metric
    size = gap(metric, standings.value(a), standings.value(b)).lstrip("+-")
    if size == "inf":
        return "infinitely far"
    # The larger value comes first, so that a lead is positive whichever way is better.
    test = standings.test(a, b) if metric.better == "higher" else standings.test(b, a)
    bounds = interval(metric, test) if test else ""
    return f"{size} {metric.unit.words_of_difference} {bounds}".rstrip()


def why_untested(standings: Standings, labels: Sequence[str]) -> str:
    """Empty if the scores do not tell."""
    result = standings.scores
    if result.settings.no_intervals:
        return "--no-intervals is given"
    failed = [label for label in labels if math.isinf(standings.value(label))]
    if not failed:
        lacks_interval = any(math.isnan(standings.rows[label]["low"]) for label in labels)
        return standings.metric.why_no_interval if lacks_interval else ""
    reason = f"a failure makes the value of {_named(failed)} infinite"
    has_runs = any(result.methods[label].run_count > 2 for label in failed)
    if has_runs and result.settings.over_runs == "mean":
        reason += ". --over-runs median survives a few lost runs"
    return reason


def _fitted(statements: Iterable[_Wordings], room: int) -> str:
    """Each in its fullest wording that the remaining `room`, in words, still takes."""
    sentences = []
    for wordings in statements:
        if sentence := next((each for each in wordings if len(each.split()) <= room), ""):
            sentences.append(f"{sentence}.")
            room -= len(sentence.split())
    return " ".join(sentences)


def _of_one(result: Scores) -> str:
    """The metric that ranks, and the headline's first of another panel."""
    group = result.headline_group
    ranking = result.ranking
    others = [m for m in shown_metrics.headline(result) if m.panel != ranking.panel]
    coverage = result.first.row(COVERAGE.name, group)
    phrases = []
    for metric in (ranking, *others[:1]):
        if row := result.first.row(metric.name, group):
            value = f"{with_unit(metric, row['value'])} {interval(metric, row)}".rstrip()
            if metric is ranking and metric.needs_coverage and coverage:
                value += f" at a coverage of {coverage['value']:.1f} %"
            phrases.append(f"{metric.name} is {value}")
    if _is_mean(result):
        scope = f"On average over {len(result.scenes)} scenes"
    else:
        scope = f"Over all {counted(result.counts['queries'], 'query', 'queries')}"
    return f"{scope}, {listed(phrases or [f'there is no {ranking.name}'])}."


def _of_contest(standings: Standings) -> list[_Wordings]:
    """The weightiest first. The lead is over the baseline, or else over the runner-up."""
    contenders = standings.contenders
    excluded = [_of_short(standings), _of_lacking(standings)]
    if not contenders or math.isinf(standings.value(contenders[0])):
        return [[f"No method has a finite {measure(standings)}, so there is no leader"], *excluded]

    leader, *rivals = contenders
    baseline = standings.scores.baseline
    subject = f"on {measure(standings)} over {_scope(standings, leader)}"
    if level := [rival for rival in rivals if standings.is_level(leader, rival)]:
        tie = f"{_name(leader)} ties with {_named(level)} for the lead {subject}"
        return [[tie], *excluded, *_of_the_rest(standings, [leader, *level])]

    opening = f"{_name(leader)}{', the baseline,' if leader == baseline else ''} leads {subject}"
    other = next((rival for rival in rivals if baseline in (None, leader, rival)), None)
    if other is None:
        value = with_unit(standings.metric, standings.value(leader))
        return [[f"{opening}, with {value}"], *excluded]
    role = "the baseline, " if other == baseline else ""
    return [
        [f"{opening}, {margin(standings, leader, other)} ahead of {role}{_name(other)}"],
        _of_significance(standings, leader, other),
        *excluded,
        _of_one_scene(standings, leader, other),
        *_of_the_rest(standings, [leader, other]),
        _of_evidence(standings, leader, other),
    ]


def _of_significance(standings: Standings, leader: str, other: str) -> _Wordings:
    if test := standings.test(leader, other):
        judgement = "significant" if test["significant"] else "not significant"
        return [f"The lead is {judgement} ({p_value(test['p_holm'])})"]
    return _of_untested(standings, "There is no test", [leader, other])


def _of_untested(standings: Standings, fact: str, labels: Sequence[str]) -> _Wordings:
    if standings.scores.settings.no_intervals:
        return []
    why = why_untested(standings, labels)
    without_advice = why.partition(". ")[0]
    return [f"{fact}, since {why}", f"{fact}, since {without_advice}", fact] if why else [fact]


def _of_short(standings: Standings) -> _Wordings:
    short = [label for label in standings.rows if label in standings.too_short]
    if len(short) != 1:
        return [f"{_named(short)} cover too little of the reference to lead"] if short else []
    percent = standings.scores.methods[short[0]].value(COVERAGE.name, standings.group)
    return [f"{_name(short[0])} covers {percent:.1f} % of the reference, too little to lead"]


def _of_lacking(standings: Standings) -> _Wordings:
    lacking = [label for label in standings.scores.ranked if label not in standings.rows]
    verb = "has" if len(lacking) == 1 else "have"
    return [f"{_named(lacking)} {verb} no {measure(standings)}"] if lacking else []


def _of_one_scene(standings: Standings, leader: str, other: str) -> _Wordings:
    """A test of whole trajectories or reconstructions cannot speak of other scenes from one."""
    result = standings.scores
    if len(result.scenes) > 1 or not (_is_of_wholes(standings) and standings.test(leader, other)):
        return []
    has_runs = any(result.methods[label].run_count > 1 for label in (leader, other))
    return [f"This judges {'these runs' if has_runs else 'this one run'} on one scene"]


def _of_the_rest(standings: Standings, told: Sequence[str]) -> list[_Wordings]:
    """The other contenders against the pivot: those that were tested, and those that were not."""
    pivot = standings.scores.pivot
    if pivot not in standings.rows:
        return []
    by_outcome: dict[str, list[str]] = {}
    untested = []
    for label in standings.contenders:
        if label == pivot or label in told:
            continue
        test = standings.test(label, pivot)
        if test is None:
            untested.append(label)
        elif test["significant"]:
            side = "worse" if standings.is_behind(label, pivot) else "better"
            by_outcome.setdefault(f"significantly {side} than", []).append(label)
        else:
            by_outcome.setdefault("not significantly different from", []).append(label)

    def against_pivot(subjects: Iterable[str]) -> str:
        first, *others = (
            f"{subject} {'is' if len(labels) == 1 else 'are'} {outcome}"
            for subject, (outcome, labels) in zip(subjects, by_outcome.items(), strict=True)
        )
        return "; ".join([f"{first} {_name(pivot)}", *(x.rpartition(" ")[0] for x in others)])

    found: list[_Wordings] = []
    if by_outcome:
        counts = (f"{len(labels)} more" for labels in by_outcome.values())
        found.append([against_pivot(map(_named, by_outcome.values())), against_pivot(counts)])
    # Where nothing was tested, the sentence on the lead has said so.
    if untested and any(standings.test(label, pivot) for label in standings.contenders):
        fact = f"There is no test of {_named(untested)}"
        found.append(_of_untested(standings, fact, untested))
    return found


def _of_evidence(standings: Standings, leader: str, other: str) -> _Wordings:
    """In how many scenes, or on how many images, the leader is the better."""
    result = standings.scores
    if len(result.scenes) > 1:
        share = f"{_scenes_won(standings, leader, other)} of {len(result.scenes)} scenes"
        return [f"{_name(leader)} is ahead of {_name(other)} in {share}"]
    pair = standings.pair(leader, other)
    if not (pair and pair.get("shared_images")):
        return []
    closer = round(pair["closer_percent"] * pair["shared_images"] / 100)
    share = f"{closer:,} of {counted(pair['shared_images'], _noun(result))}"
    return [f"{_name(leader)} is closer than {_name(other)} on {share}"]


def _scenes_won(standings: Standings, leader: str, other: str) -> int:
    metric = standings.metric
    methods = standings.scores.methods
    won = 0
    for scene in standings.scores.scenes:
        own, theirs = (methods[label].row(metric.name, scene) for label in (leader, other))
        if own and theirs and metric.badness(own["value"]) < metric.badness(theirs["value"]):
            won += 1
    return won


def _scope(standings: Standings, leader: str) -> str:
    """What the test takes as its draws. A localiser's are other images of the same scenes."""
    result = standings.scores
    images = counted(int(standings.rows[leader]["n"]), _noun(result))
    if len(result.scenes) <= 1:
        return images
    scenes = f"{len(result.scenes):,} scenes"
    return scenes if _is_of_wholes(standings) else f"{images} of these {scenes}"


def _noun(result: Scores) -> str:
    return "pose" if result.is_trajectory else "image"


def _is_mean(result: Scores) -> bool:
    return result.headline_group == MEAN and len(result.scenes) > 1


def _is_of_wholes(standings: Standings) -> bool:
    result = standings.scores
    return judges_wholes(standings.metric, result.settings, result.is_trajectory)


def _subject(labels: Sequence[str]) -> str:
    return f"{_named(labels)} {'is' if len(labels) == 1 else 'are'}"


def _named(labels: Sequence[str]) -> str:
    if len(labels) > _MOST_NAMED:
        return f"{len(labels):,} methods"
    return listed([_name(label) for label in labels])


def _name(label: str) -> str:
    """A label of many words is cut, so that it leaves room for the lead and its test."""
    words = label.split()
    if len(words) <= _MOST_WORDS_OF_A_LABEL:
        return label
    return " ".join(words[:_MOST_WORDS_OF_A_LABEL]) + "..."
