"""What is printed beneath a wide table about each reference, and about their disagreements."""

from collections.abc import Sequence
from itertools import combinations

from posebench_cli.analysis import reversals
from posebench_cli.analysis.reversals import Lead, Reversal
from posebench_cli.findings import counted
from posebench_cli.output import remarks
from posebench_cli.output.numbers import spell
from posebench_cli.output.tables.columns import TOTALS
from posebench_cli.output.tables.paper import WideTable
from posebench_cli.results.references import Reference

_MOST_REVERSALS = 5


def notes(table: WideTable) -> list[str]:
    """Those that hold for every reference come first, and the others after its title."""
    lines = []
    for block in table.blocks:
        context = remarks.context(block.scores, list(block.places.values()))
        lines.append([*block.reference.notes, *context, *remarks.disagreements(block.scores)])
    shared = [line for line in lines[0] if all(line in own for own in lines)]
    return shared + [
        f"{block.title}: {line}"
        for block, own in zip(table.blocks, lines, strict=True)
        for line in own
        if line not in shared
    ]


def changes_of_order(references: Sequence[Reference], table: WideTable) -> list[str]:
    """Where the references disagree on the order of two methods."""
    if len(references) == 1:
        return []
    most_shared = max(len(reversals.shared_methods(*two)) for two in combinations(references, 2))
    if most_shared < 2:
        return ["The references share fewer than two methods, so no order can change."]
    found = reversals_in(references, table)
    titles = {group: title for r in references for group, title in r.scores.titles.items()}
    lines = [_sentence(each, titles[each.group]) for each in found[:_MOST_REVERSALS]]
    if not found:
        lines.append("No two methods change their order between the references.")
    if len(found) > _MOST_REVERSALS:
        more = counted(len(found) - _MOST_REVERSALS, "more place")
        lines.append(f"The order changes in {more}. --json has each.")
    if most_shared > reversals.MOST_METHODS:
        lines.append(f"Only the order of the {reversals.MOST_METHODS} best methods was looked at.")
    return lines


def reversals_in(references: Sequence[Reference], table: WideTable) -> list[Reversal]:
    """Among the scored numbers that the table prints."""
    places = {place: m for block in table.blocks for place, m in block.places.items()}
    return reversals.find(references, [(place.group, m) for place, m in places.items()])


def _sentence(reversal: Reversal, title: str) -> str:
    metric = reversal.metric
    first, second = reversal.leads

    def clause(lead: Lead) -> str:
        ahead = spell(metric, lead.value_ahead)
        behind = f"{spell(metric, lead.value_behind)} {metric.unit.symbol}".strip()
        return f"{lead.ahead} beats {lead.behind} under {lead.reference} ({ahead} to {behind})"

    where = f"the {TOTALS[reversal.group]} column" if reversal.group in TOTALS else title
    return (
        f"The order changes in the {metric.phrase} of {where}: {clause(first)}, but "
        f"{clause(second)}. {_significance(first, second)}."
    )


def _significance(first: Lead, second: Lead) -> str:
    if first.significant and second.significant:
        return "Both leads are significant"
    if first.significant is None and second.significant is None:
        return "Neither lead has a test"
    if first.significant is None or second.significant is None:
        tested = second if first.significant is None else first
        verdict = "significant" if tested.significant else "not significant"
        return f"Only the lead under {tested.reference} has a test, and it is {verdict}"
    if first.significant or second.significant:
        reference = first.reference if first.significant else second.reference
        return f"Only the lead under {reference} is significant"
    return "Neither lead is significant"
