"""Build the table of a paper: fill it from the scores and the sheet, mark it, and sort it."""

import math
from collections.abc import Sequence
from dataclasses import replace

from posebench_cli.analysis import ranking
from posebench_cli.errors.words import MEAN
from posebench_cli.findings import InputError, a_few
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.metric import Metric, length_unit
from posebench_cli.output.tables import cells, marking, sheet_cells, sheet_contents, wide_columns
from posebench_cli.output.tables.cells import Cell
from posebench_cli.output.tables.sheet_numbers import Copied
from posebench_cli.output.tables.wide_columns import Column
from posebench_cli.output.tables.wide_table import Block, Layout, Place, WideTable, places_of
from posebench_cli.results.references import Reference
from posebench_cli.results.scores import Scores

_FAMILY = "Family"


def build(
    references: Sequence[Reference],
    names: Sequence[str],
    layout: Layout,
    *,
    has_other_lengths: bool = False,
) -> WideTable:
    """`names` are those of `--metrics`. With `has_other_lengths`, `--unit` acts on a figure too."""
    if (layout.digits or 0) > 1 and any(each.scores.settings.summary_only for each in references):
        raise InputError("--digits: a secret result has only one decimal")
    printed = [in_unit(reference, layout.unit) for reference in references]
    chosen, legends = zip(
        *(wide_columns.chosen(each.scores, names, layout.groups, layout.sort) for each in printed),
        strict=True,
    )
    contents = sheet_contents.read(layout.sheet, references, names, chosen)
    blocks = [
        Block(
            reference=shown, columns=own, cells=_cells(shown.scores, usual.scores, own, c, layout)
        )
        for shown, usual, own, c in zip(printed, references, chosen, contents.copied, strict=True)
    ]
    if layout.unit and not (has_other_lengths or any(map(_has_lengths, blocks))):
        raise InputError("--unit has no effect on a table without lengths. See --metrics")
    short = [_too_short(*each) for each in zip(blocks, contents.copied, strict=True)]
    table = WideTable(
        rows=contents.rows,
        blocks=blocks,
        text_headings=contents.text_headings,
        caption=" ".join((layout.caption or "").split()),
        label=layout.label or "",
        legend=_legend(blocks, [f"{a} {b}".strip() for a, b in zip(legends, short, strict=True)]),
        notes=[*contents.notes, *_notes_on_unit(references[0].scores, layout)],
    )
    return _sorted(table, contents.copied[0]) if layout.sort else table


def in_unit(reference: Reference, unit: str | None) -> Reference:
    if unit is None:
        return reference
    settings = replace(reference.scores.settings, length_unit=unit)
    return replace(reference, scores=replace(reference.scores, settings=settings))


def _has_lengths(block: Block) -> bool:
    unit = length_unit(block.scores.settings)
    return any(metric.unit == unit for metric in (*block.places.values(), block.scores.ranking))


def _notes_on_unit(usual: Scores, layout: Layout) -> list[str]:
    unit = usual.settings.length_unit
    notes = []
    if layout.unit and not unit:
        notes.append("--unit takes the reference to be in metres.")
    if layout.sheet and layout.unit not in (None, unit or "m"):
        notes.append(
            f"The sheet's lengths are read in {unit or 'm'}, and printed in {layout.unit}."
        )
    return notes


def _cells(
    result: Scores, usual: Scores, chosen: Sequence[Column], copied: Copied, layout: Layout
) -> dict[Place, dict[str, Cell]]:
    """With their marks. `usual` is the same result without `--unit`, as the sheet has it."""
    marker = marking.Marker(result, paper=True, marks=layout.marks)
    usual_units = {metric.name: metric.unit for metric in usual.metrics}
    places = {Place(wide_columns.total_group(result), result.rank_by): result.ranking}
    found = {}
    for place, metric in (places | places_of(chosen)).items():
        usual_unit = usual_units[metric.name]
        power_of_ten = round(math.log10(metric.unit.shown / usual_unit.shown))
        decimals = layout.digits
        if decimals is None and usual_unit.paper_decimals is not None:
            decimals = max(usual_unit.paper_decimals - power_of_ten, 0)
        spelled = cells.with_decimals(metric, decimals)
        own = _scored(result, metric, spelled, place.group)
        for label, cell in copied.cells[place].items():
            own[label] = sheet_cells.scaled(cell, power_of_ten)
        found[place] = marker.marked(spelled, place.group, own, _coverage(copied, place.group))
    return found


def _scored(result: Scores, metric: Metric, spelled: Metric, group: str) -> dict[str, Cell]:
    """By label, for the methods that have this group and metric."""
    with_lost_runs = cells.shows_lost_runs(result, metric)
    return {
        label: cells.scored(
            result, method, spelled, record, paper=True, with_lost_runs=with_lost_runs
        )
        for label, method in result.methods.items()
        if (record := method.row(metric.name, group))
    }


def _coverage(copied: Copied, group: str) -> dict[str, float]:
    covered = copied.cells[Place(group, COVERAGE.name)]
    return {label: cell.number for label, cell in covered.items() if math.isfinite(cell.number)}


def _too_short(block: Block, copied: Copied) -> str:
    """A sentence, if a number would be the best but for a coverage that is not printed."""
    passed_over = []
    for place, metric in block.places.items():
        own = block.cells[place]
        best = [metric.badness(cell.number) for cell in own.values() if cell.is_best]
        if not best or Place(place.group, COVERAGE.name) in block.places:
            continue
        short = ranking.too_short(block.scores, metric, place.group, _coverage(copied, place.group))
        passed_over += [
            f"{label} in {wide_columns.title_of(block.scores, place.group)}"
            for label, cell in own.items()
            if label in short and metric.badness(cell.number) <= min(best)
        ]
    if not passed_over:
        return ""
    return f"Too little coverage to be the best: {a_few(list(dict.fromkeys(passed_over)), 6)}."


def _legend(blocks: Sequence[Block], sentences: Sequence[str]) -> list[str]:
    """From the sentences of each block."""
    if len(set(sentences)) == 1:
        legend = [sentences[0]]
    else:
        legend = [f"{b.title}: {own}" for b, own in zip(blocks, sentences, strict=True) if own]
    if len(blocks) > 1:
        legend.append("Each block of columns is scored against its own reference.")
    return legend


def _sorted(table: WideTable, copied: Copied) -> WideTable:
    """By the first reference. Rows without that number come last, and have no rank."""
    block = table.blocks[0]
    result = block.scores
    metric = result.ranking
    group = wide_columns.total_group(result)
    ranking_cells = block.cells[Place(group, metric.name)]
    numbers = {
        row.label: cell.number
        for row in table.rows
        if (cell := ranking_cells.get(row.label)) and cell.value != sheet_cells.FAILED
    }
    too_short = ranking.too_short(result, metric, group, _coverage(copied, group))
    ranks = ranking.ranks(metric, numbers, too_short)
    rows = [replace(row, rank=ranks.get(row.label)) for row in table.rows]
    rows.sort(key=lambda row: row.rank or len(ranks) + 1)
    headings = table.text_headings
    if any(row.family for row in rows):  # Sorting parts the families, so they become a column.
        headings = [_FAMILY, *headings]
        rows = [replace(row, family="", texts={_FAMILY: row.family, **row.texts}) for row in rows]
    mean = "mean " if group == MEAN else ""
    under = f" under {block.title}" if len(table.blocks) > 1 else ""
    legend = [*table.legend, f"The rows are ranked by the {mean}{metric.phrase}{under}."]
    return replace(table, rows=rows, text_headings=headings, legend=legend)
