"""The sentences that say where two references put two methods in opposite orders."""

from itertools import combinations

from posebench_cli.analysis import reversals
from posebench_cli.analysis.reversals import Lead, Reversal
from posebench_cli.findings import counted
from posebench_cli.output.numbers import spell
from posebench_cli.output.tables.wide_columns import TOTALS
from posebench_cli.output.tables.wide_table import WideTable

_MOST_REVERSALS = 5


def sentences(table: WideTable) -> list[str]:
    references = [block.reference for block in table.blocks]
    if len(references) == 1:
        return []
    most_shared = max(len(reversals.shared_methods(*two)) for two in combinations(references, 2))
    if most_shared < 2:
        return ["The references share fewer than two methods, so no order can change."]
    found = reversals_in(table)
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


def reversals_in(table: WideTable) -> list[Reversal]:
    """Among the scored numbers that the table prints."""
    references = [block.reference for block in table.blocks]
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
