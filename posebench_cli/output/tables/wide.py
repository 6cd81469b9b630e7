"""Build the table of a paper: fill it from the scores, complete it from the sheet, and mark it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from posebench_cli.analysis import ranking
from posebench_cli.analysis.merging import Reference
from posebench_cli.analysis.pair_tests import PairTests
from posebench_cli.errors.words import MEAN
from posebench_cli.findings import InputError
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.metric import Metric
from posebench_cli.output.tables import cells, columns, copied, marking
from posebench_cli.output.tables.cells import Cell
from posebench_cli.output.tables.paper import Block, Layout, Place, Row, WideTable

_FAMILY = "Family"


def build(references: Sequence[Reference], names: Sequence[str], layout: Layout) -> WideTable:
    blocks = []
    captions = {}
    for reference in references:
        if reference.scores.settings.summary_only and (layout.digits or 0) > 1:
            raise InputError("--digits: a secret result has only one decimal")
        chosen, captions[reference.title] = columns.chosen(reference.scores, names, layout.sort)
        blocks.append(_block(reference, chosen, layout.digits))
    labels = dict.fromkeys(label for each in references for label in each.scores.methods)
    table = WideTable(
        rows=[Row(label=label) for label in labels], blocks=blocks, caption=_caption(captions)
    )
    if layout.sheet is not None:
        table = copied.completed(table, layout.sheet)
    if layout.sort:
        table = _sorted(table)
    return replace(table, blocks=[_marked(block, layout) for block in table.blocks])


def places(block: Block) -> dict[Place, Metric]:
    return _places(block.columns)


def _places(chosen: Sequence[columns.Column]) -> dict[Place, Metric]:
    return {Place(c.group, metric.name): metric for c in chosen for metric in c.metrics}


def _caption(by_reference: Mapping[str, str]) -> list[str]:
    shared = set(by_reference.values())
    if len(shared) == 1:
        sentences = list(shared)
    else:
        sentences = [f"{title}: {text}" for title, text in by_reference.items() if text]
    if len(by_reference) > 1:
        sentences.append("Each block of columns is scored against its own reference.")
    return sentences


def _block(reference: Reference, chosen: Sequence[columns.Column], digits: int | None) -> Block:
    result = reference.scores
    filled: dict[Place, dict[str, Cell]] = {}
    for place, metric in _places(chosen).items():
        printed = cells.with_decimals(metric, digits)
        with_lost_runs = cells.shows_lost_runs(result, metric)
        filled[place] = {
            label: cells.scored(
                result, method, printed, record, paper=True, with_lost_runs=with_lost_runs
            )
            for label, method in result.methods.items()
            if (record := method.row(metric.name, place.group))
        }
    return Block(title=reference.title, scores=result, columns=chosen, cells=filled)


def _marked(block: Block, layout: Layout) -> Block:
    tests = PairTests(block.scores)
    marked = {
        place: marking.marked(
            block.scores,
            tests,
            cells.with_decimals(metric, layout.digits),
            place.group,
            block.cells[place],
            paper=True,
            marks=layout.marks,
            copied_coverage=_copied_coverage(block, place.group),
        )
        for place, metric in places(block).items()
    }
    return replace(block, cells=marked)


def _copied_coverage(block: Block, group: str) -> dict[str, float]:
    covered = block.cells.get(Place(group, COVERAGE.name), {})
    return {label: cell.number for label, cell in covered.items() if cell.is_copied}


def _sorted(table: WideTable) -> WideTable:
    """By the first reference. Rows without that number come last, and have no rank."""
    block = table.blocks[0]
    result = block.scores
    metric = result.ranking
    group = columns.total_group(result)
    numbers = {label: cell.number for label, cell in block.cells[Place(group, metric.name)].items()}
    too_short = ranking.too_short(result, metric, group, _copied_coverage(block, group))
    ranks = ranking.ranks(metric, numbers, too_short)
    rows = [replace(row, rank=ranks.get(row.label)) for row in table.rows]
    rows.sort(key=lambda row: row.rank or len(ranks) + 1)
    headings = table.text_headings
    if any(row.family for row in rows):  # Sorting parts the families, so they become a column.
        headings = [_FAMILY, *headings]
        rows = [replace(row, family="", texts={_FAMILY: row.family, **row.texts}) for row in rows]
    mean = "mean " if group == MEAN else ""
    under = f" under {block.title}" if len(table.blocks) > 1 else ""
    caption = [*table.caption, f"The rows are ranked by the {mean}{metric.phrase}{under}."]
    return replace(table, rows=rows, text_headings=headings, caption=caption)
