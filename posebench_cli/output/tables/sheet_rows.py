"""The methods of a sheet, with their order, families and texts."""

import difflib
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from posebench_cli.findings import a_few, line_error, shorten
from posebench_cli.output.tables import sheet_cells
from posebench_cli.output.tables.sheet_headings import Headings
from posebench_cli.output.tables.wide_table import Row
from posebench_cli.records.sheet import Sheet, SheetRow


def by_label(
    sheet: Sheet, headings: Headings, scored: Collection[str]
) -> dict[str, list[SheetRow]]:
    """A scored method may be typed in another case, and keeps the label of its score."""
    by_key: dict[str, list[str]] = {}
    for label in scored:
        by_key.setdefault(_key(label), []).append(label)
    found: dict[str, list[SheetRow]] = {}
    for row in sheet.rows:
        fitting = by_key.setdefault(_key(row.method), [row.method])
        if row.method not in fitting and len(fitting) > 1:
            cause = f"{row.method!r} may be any of {a_few(fitting)}. Write it exactly"
            raise line_error(sheet.source, row.line, cause)
        label = row.method if row.method in fitting else fitting[0]
        for earlier in found.setdefault(label, []):
            if earlier.metric == row.metric:
                cause = f"{shorten(row.method)!r} has a row on line {earlier.line} already"
                raise line_error(sheet.source, row.line, cause)
        if label in scored:
            _refuse_numbers(sheet, row, headings)
        else:
            _require_numbers(sheet, row, headings, scored)
        found[label].append(row)
    return found


def table_rows(
    sheet: Sheet,
    rows: Mapping[str, Sequence[SheetRow]],
    headings: Headings,
    scored: Collection[str],
) -> list[Row]:
    """One for each label. The scored methods that the sheet lacks come last."""
    found = []
    for label, own in rows.items():
        texts = {title: _agreed(sheet, own, title) for title in headings.texts}
        found.append(
            Row(
                label=label,
                family=_agreed(sheet, own, "family"),
                latex=_agreed(sheet, own, "latex"),
                is_copied=label not in scored,
                texts=texts,
            )
        )
    return [*_gathered(found), *(Row(label=label) for label in scored if label not in rows)]


def _key(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def _refuse_numbers(sheet: Sheet, row: SheetRow, headings: Headings) -> None:
    for title in headings.numbers:
        if not sheet_cells.is_unreported(row.texts[title]):
            cause = (
                f"{shorten(row.method)!r} was scored, and has a number under {title!r} as well. "
                "Empty its cells, or give the published row another name"
            )
            raise line_error(sheet.source, row.line, cause)


def _require_numbers(
    sheet: Sheet, row: SheetRow, headings: Headings, scored: Collection[str]
) -> None:
    """An empty row is most likely a scored method's, under a mistyped name."""
    if any(row.texts[title] for title in headings.numbers):
        return
    likeliest = difflib.get_close_matches(row.method, scored, 3, cutoff=0)
    cause = (
        f"{shorten(row.method)!r} was not scored, and has no numbers. Name a scored method, such "
        f"as {a_few(likeliest)}, write - where nothing was published, or start the line with #"
    )
    raise line_error(sheet.source, row.line, cause)


def _agreed(sheet: Sheet, rows: Sequence[SheetRow], title: str) -> str:
    """A method's text under a heading. One of its rows is enough to give it."""
    filled = [row for row in rows if row.texts.get(title)]
    for row in filled[1:]:
        if row.texts[title] != filled[0].texts[title]:
            cause = (
                f"{shorten(row.method)!r} has another text under {shorten(title)!r} on line "
                f"{filled[0].line}. Write the same, or leave one empty"
            )
            raise line_error(sheet.source, row.line, cause)
    return filled[0].texts[title] if filled else ""


def _gathered(rows: Sequence[Row]) -> list[Row]:
    """A family stands where its first row does, and is spelled as there."""
    groups: dict[str | int, list[Row]] = {}
    for index, row in enumerate(rows):
        groups.setdefault(_key(row.family) or index, []).append(row)
    return [replace(row, family=own[0].family) for own in groups.values() for row in own]
