"""The verdict beneath a wide table, which must allow for the copied rows."""

from collections.abc import Sequence

from posebench_cli.findings import a_few
from posebench_cli.metrics.metric import Metric
from posebench_cli.output import verdicts
from posebench_cli.output.tables import wide_columns
from posebench_cli.output.tables.wide_table import Block, Place, WideTable


def of_each_reference(table: WideTable) -> list[str]:
    has_copied_rows = any(row.is_copied for row in table.rows)
    lines = []
    for block in table.blocks:
        prefix = f"{block.title}: " if len(table.blocks) > 1 else ""
        lines += [prefix + sentence for sentence in _sentences(block, has_copied_rows)]
    return lines


def _sentences(block: Block, has_copied_rows: bool) -> list[str]:
    result = block.scores
    has_contest = len(result.methods) > 1
    scored = [verdicts.verdict(result)] if has_contest else []
    if not has_copied_rows:
        return scored
    among_scored = [f"Among the scored methods: {verdict}" for verdict in scored]
    for place, metric in _deciding_places(block).items():
        if _copied_best(block, place):
            # A verdict against a baseline names no leader, so it still holds.
            return [_copied_lead(block, place, metric), *(among_scored if result.baseline else [])]
    elsewhere = dict.fromkeys(
        f"{label} in {column.title}"
        for column in block.columns
        for metric in column.metrics
        for label in _copied_best(block, Place(column.group, metric.name))
    )
    if not elsewhere:
        return among_scored
    return [*among_scored, f"Copied numbers are best, and untested, for {a_few(list(elsewhere))}."]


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


def _copied_lead(block: Block, place: Place, metric: Metric) -> str:
    cells = block.cells[place]
    copied = _copied_best(block, place)
    level = [label for label, cell in cells.items() if cell.is_best and not cell.is_copied]
    measure = f"{metric.name} for {wide_columns.scope(block.scores, place.group)}"
    value = f"{cells[copied[0]].value} {metric.unit.words}"
    tie = f", level with {a_few(level)}" if level else ""
    return (
        f"{_subject(copied)} best on {measure}, with {value}{tie}. That number is copied, so it "
        "could not be tested."
    )


def _subject(labels: Sequence[str]) -> str:
    return f"{a_few(labels)} {'is' if len(labels) == 1 else 'are'}"
