"""A sheet as one table reads it: rows, copied numbers, and notes on what the table leaves out."""

from collections.abc import Sequence
from dataclasses import dataclass

from posebench_cli.findings import a_few
from posebench_cli.output.tables import sheet_headings, sheet_metrics, sheet_numbers, sheet_rows
from posebench_cli.output.tables.sheet_headings import Meaning
from posebench_cli.output.tables.sheet_numbers import Copied
from posebench_cli.output.tables.wide_columns import Column
from posebench_cli.output.tables.wide_table import Row, places_of
from posebench_cli.records.sheet import Sheet
from posebench_cli.results.references import Reference

_MOST_NAMES = 12


@dataclass(frozen=True, kw_only=True)
class Contents:
    rows: Sequence[Row]
    copied: Sequence[Copied]
    """One for each reference."""
    text_headings: Sequence[str] = ()
    notes: Sequence[str] = ()


def read(
    sheet: Sheet | None,
    references: Sequence[Reference],
    names: Sequence[str],
    columns: Sequence[Sequence[Column]],
) -> Contents:
    """`names` are those of `--metrics`, and `columns` has the printed ones of each reference."""
    scored = dict.fromkeys(label for each in references for label in each.scores.methods)
    if sheet is None:
        return Contents(rows=[Row(label=x) for x in scored], copied=[Copied() for _ in references])
    headings = sheet_headings.matched(sheet, references)
    by_label = sheet_rows.by_label(sheet, headings, scored)
    unscored = {label: own for label, own in by_label.items() if label not in scored}
    implied = sheet_metrics.implied([each.scores for each in references], names)
    copied = []
    for block, reference in enumerate(references):
        own = {title: each for title, each in headings.numbers.items() if each.block == block}
        copied.append(sheet_numbers.read(sheet, unscored, own, reference.scores, implied[block]))

    printed = {place.metric for own in columns for place in places_of(own)}
    left_out = dict.fromkeys(
        label for label in unscored if not any(each.metrics[label] & printed for each in copied)
    )
    rows = sheet_rows.table_rows(sheet, by_label, headings, scored)
    unshown = [t for t, each in headings.numbers.items() if not _is_in(each, columns[each.block])]
    notes = []
    if unshown:
        notes.append(f"The table lacks these columns of the sheet: {a_few(unshown, _MOST_NAMES)}.")
    if left_out:
        methods = a_few(list(left_out), _MOST_NAMES)
        notes.append(f"The sheet has none of this table's metrics for {methods}.")
    if any(each.has_other_scenes for each in copied):
        notes.append("The sheet's totals are not used, since they are over other scenes too.")
    if any(
        each.averaged & places_of(own).keys() for each, own in zip(copied, columns, strict=True)
    ):
        notes.append("Where the sheet gives no average, it is that of the copied numbers.")
    return Contents(
        rows=[row for row in rows if row.label not in left_out],
        copied=copied,
        text_headings=headings.texts,
        notes=notes,
    )


def _is_in(meaning: Meaning, columns: Sequence[Column]) -> bool:
    places = places_of(columns)
    return any(group == meaning.group and meaning.metric in ("", name) for group, name in places)
