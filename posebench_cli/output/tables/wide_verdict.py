"""The verdict beneath a wide table, which must allow for the copied rows."""

from typing import NamedTuple

from posebench_cli.findings import a_few
from posebench_cli.metrics.metric import Metric
from posebench_cli.output import verdicts
from posebench_cli.output.tables import wide_columns
from posebench_cli.output.tables.wide_table import Block, Place, WideTable

_AMONG_SCORED = "Among the scored methods:"


class Conclusion(NamedTuple):
    """The fields are keys of the JSON."""

    leader: str | None
    """One of the scored methods. None leads if a copied row is the best."""
    verdict: str


def conclusion(table: WideTable, block: Block) -> Conclusion:
    result = block.scores
    if lead := _copied_lead(block):
        return Conclusion(None, lead)
    if len(result.methods) == 1 or not any(row.is_copied for row in table.rows):
        return Conclusion(result.leader, verdicts.verdict(result))
    room = verdicts.MOST_WORDS - len(_AMONG_SCORED.split())
    return Conclusion(result.leader, f"{_AMONG_SCORED} {verdicts.verdict(result, room)}")


def of_each_reference(table: WideTable) -> list[str]:
    """A single method's verdict would only repeat its row."""
    lines = []
    for block in table.blocks:
        prefix = f"{block.title}: " if len(table.blocks) > 1 else ""
        if len(block.scores.methods) > 1 or _copied_lead(block):
            lines.append(prefix + conclusion(table, block).verdict)
    return lines


def notes(block: Block) -> list[str]:
    """Where copied numbers are the best, unless the verdict is about them already."""
    places = dict.fromkeys(
        f"{label} in {column.title}"
        for column in block.columns
        for metric in column.metrics
        for label in _copied_best(block, Place(column.group, metric.name))
    )
    if not places or _copied_lead(block):
        return []
    return [f"Copied numbers are best, and untested, for {a_few(list(places))}."]


def _copied_lead(block: Block) -> str:
    """The verdict if a copied row is the best, and else nothing."""
    for place, metric in _deciding_places(block).items():
        if copied := _copied_best(block, place):
            cells = block.cells[place]
            level = [label for label, cell in cells.items() if cell.is_best and not cell.is_copied]
            scope = wide_columns.scope(block.scores, place.group)
            value = f"{cells[copied[0]].value} {metric.unit.words}"
            lead = f"on {metric.name} for {scope}, with {value}"
            return verdicts.of_copied_lead(copied, level, lead)
    return ""


def _deciding_places(block: Block) -> dict[Place, Metric]:
    """The place that ranks and the first total, which a reader goes by. A printed one is first."""
    result = block.scores
    total = wide_columns.total_group(result)
    printed = block.places
    ranking = Place(total, result.rank_by)
    first = min(printed, key=lambda place: place.group != total)
    metrics = {ranking: result.ranking} | printed
    order = [ranking, first] if ranking in printed else [first, ranking]
    return {place: metrics[place] for place in order}


def _copied_best(block: Block, place: Place) -> list[str]:
    return [label for label, cell in block.cells[place].items() if cell.is_best and cell.is_copied]
