"""Complete a paper's table from a sheet: its order, families, texts and published numbers."""

import difflib
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace

from posebench_cli.errors.words import MEAN
from posebench_cli.findings import a_few, line_error, shorten
from posebench_cli.output.tables import published, sheet_columns
from posebench_cli.output.tables.cells import Cell
from posebench_cli.output.tables.paper import Place, Row, WideTable
from posebench_cli.output.tables.sheet_columns import Headings
from posebench_cli.records.sheet import Sheet, SheetRow

_Cells = dict[Place, dict[str, Cell]]


def completed(table: WideTable, sheet: Sheet) -> WideTable:
    headings = sheet_columns.matched(sheet, table.blocks)
    scored = [row.label for row in table.rows]
    by_label = _by_label(sheet, scored)
    cells = [{place: dict(own) for place, own in block.cells.items()} for block in table.blocks]
    numbers = (row.texts.get(title, "") for row in sheet.rows for title in headings.numbers)
    has_decimal_points = any(re.search(r"\d\.\d", text) for text in numbers)

    rows = []
    for label, typed in by_label.items():
        is_copied = label not in scored
        if is_copied:
            _require_numbers(sheet, typed, headings, scored)
            _copy(sheet, typed, headings, cells, has_decimal_points)
        else:
            _refuse_numbers(sheet, typed, headings)
        texts = {title: typed.texts.get(title, "") for title in headings.texts}
        rows.append(
            Row(
                label=label,
                family=typed.family,
                latex=typed.latex,
                is_copied=is_copied,
                texts=texts,
            )
        )
    has_computed = False
    for block, own in zip(table.blocks, cells, strict=True):
        has_computed |= _add_averages(own, block.scores.scenes)

    caption = list(table.caption)
    notes = list(table.notes)
    if headings.unshown:
        notes.append(f"The table lacks these columns of the sheet: {a_few(headings.unshown, 12)}.")
    if headings.has_other_scenes:
        notes.append("The sheet's totals are not used, since they are over other scenes too.")
    if has_computed:
        notes.append("Where the sheet gives no average, it is that of the copied numbers.")
    return WideTable(
        rows=[*_gathered(rows), *(row for row in table.rows if row.label not in by_label)],
        blocks=[replace(b, cells=own) for b, own in zip(table.blocks, cells, strict=True)],
        text_headings=headings.texts,
        caption=caption,
        notes=notes,
    )


def _by_label(sheet: Sheet, scored: Sequence[str]) -> dict[str, SheetRow]:
    """A scored method may be typed in another case, and keeps the label of its score."""
    by_key: dict[str, list[str]] = {}
    for label in scored:
        by_key.setdefault(_key(label), []).append(label)
    found: dict[str, SheetRow] = {}
    for row in sheet.rows:
        fitting = by_key.setdefault(_key(row.method), [row.method])
        if row.method not in fitting and len(fitting) > 1:
            cause = f"{row.method!r} may be any of {a_few(fitting)}. Write it exactly"
            raise line_error(sheet.source, row.line, cause)
        label = row.method if row.method in fitting else fitting[0]
        if label in found:
            cause = f"{shorten(row.method)!r} has a row on line {found[label].line} already"
            raise line_error(sheet.source, row.line, cause)
        found[label] = row
    return found


def _key(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def _refuse_numbers(sheet: Sheet, row: SheetRow, headings: Headings) -> None:
    for title in headings.numbers:
        if not published.is_unpublished(row.texts.get(title, "")):
            cause = (
                f"{shorten(row.method)!r} was scored, and has a number under {title!r} as well. "
                "Empty its cells, or give the published row another name"
            )
            raise line_error(sheet.source, row.line, cause)


def _require_numbers(
    sheet: Sheet, row: SheetRow, headings: Headings, scored: Sequence[str]
) -> None:
    """An empty row is most likely a scored method's, under a mistyped name."""
    if any(row.texts.get(title) for title in (*headings.numbers, *headings.unshown)):
        return
    likeliest = difflib.get_close_matches(row.method, scored, 3, cutoff=0)
    cause = (
        f"{shorten(row.method)!r} was not scored, and has no numbers. Name a scored method, such "
        f"as {a_few(likeliest)}, write - where nothing was published, or start the line with #"
    )
    raise line_error(sheet.source, row.line, cause)


def _copy(
    sheet: Sheet,
    row: SheetRow,
    headings: Headings,
    cells: Sequence[_Cells],
    has_decimal_points: bool,
) -> None:
    """Add the row's numbers to the cells of each block."""
    for title, (block, column) in headings.numbers.items():
        if column.group == MEAN and headings.has_other_scenes:
            continue
        text = row.texts.get(title, "")
        try:
            found = published.read(text, column.metrics, has_decimal_points)
        except ValueError as cause:
            message = f"{shorten(text)!r} under {title!r} {cause}"
            raise line_error(sheet.source, row.line, message) from None
        for metric, cell in zip(column.metrics, found, strict=True):
            if cell:
                cells[block][Place(column.group, metric.name)][row.method] = cell


def _add_averages(cells: Mapping[Place, dict[str, Cell]], scenes: Sequence[str]) -> bool:
    """Give the mean to each copied row that has every scene, and return whether there was one."""
    has_added = False
    for place, means in cells.items():
        if place.group != MEAN or not scenes:
            continue
        of_scenes = [cells.get(Place(scene, place.metric), {}) for scene in scenes]
        for label, first in of_scenes[0].items():
            if first.is_copied and label not in means and all(label in own for own in of_scenes):
                means[label] = published.average([own[label] for own in of_scenes])
                has_added = True
    return has_added


def _gathered(rows: Sequence[Row]) -> list[Row]:
    """A family stands where its first row does, and is spelled as there."""
    groups: dict[str | int, list[Row]] = {}
    for index, row in enumerate(rows):
        groups.setdefault(_key(row.family) or index, []).append(row)
    return [replace(row, family=own[0].family) for own in groups.values() for row in own]
