"""The numbers that a sheet copies from other papers, each at its group and metric."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from posebench_cli.errors.words import MEAN
from posebench_cli.findings import InputError, line_error, shorten
from posebench_cli.metrics.families import metrics_for
from posebench_cli.output.tables import sheet_cells, sheet_metrics
from posebench_cli.output.tables.sheet_cells import CopiedCell
from posebench_cli.output.tables.sheet_headings import Meaning
from posebench_cli.output.tables.wide_columns import TOTALS
from posebench_cli.output.tables.wide_table import Place
from posebench_cli.records.sheet import Sheet, SheetRow
from posebench_cli.results.scores import Scores


@dataclass
class Copied:
    """What a sheet has for one reference, in the units of the default table."""

    cells: defaultdict[Place, dict[str, CopiedCell]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    """Those of each place are by their row's label."""
    metrics: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """By label: those for which it has a number, a dash or a failure."""
    averaged: set[Place] = field(default_factory=set)
    """The places at which an average was computed."""
    has_other_scenes: bool = False
    """Whether the sheet has scenes that were not scored, and so totals that do not compare."""


def read(
    sheet: Sheet,
    rows: Mapping[str, Sequence[SheetRow]],
    headings: Mapping[str, Meaning],
    result: Scores,
    implied: Sequence[str],
) -> Copied:
    """From the rows of the copied methods, by label, and the headings of one reference.

    `implied` has the metrics of a cell if the sheet does not name them.
    """
    scored = {*result.titles, *TOTALS}
    found = Copied(has_other_scenes=any(each.group not in scored for each in headings.values()))
    reader = _Reader(sheet, headings, result, implied)
    for label, own in rows.items():
        lines: dict[Place, int] = {}
        for row in own:
            for title, meaning in headings.items():
                if not row.texts[title]:
                    continue
                metrics = reader.metrics(row, title)
                found.metrics[label].update(metrics)
                for metric, cell in reader.cells(row, title, metrics).items():
                    place = Place(meaning.group, metric)
                    if place in lines:
                        cause = f"gives the {metric} of {shorten(label)!r}, as line {lines[place]}"
                        raise reader.error(row, title, f"{cause} does. Remove one")
                    lines[place] = row.line
                    if not (meaning.is_total and found.has_other_scenes):
                        found.cells[place][label] = cell
    if result.scenes:
        _add_averages(found, result.scenes)
    return found


class _Reader:
    def __init__(
        self, sheet: Sheet, headings: Mapping[str, Meaning], result: Scores, implied: Sequence[str]
    ) -> None:
        self._source = sheet.source
        self._headings = headings
        self._settings = result.settings
        self._by_typed = {None: list(implied), "": []}
        self._accuracies = {m.name for m in metrics_for(result.settings) if m.is_accuracy}
        texts = (row.texts[title] for row in sheet.rows for title in headings)
        self._has_decimal_points = any(re.search(r"\d\.\d", text) for text in texts)

    def metrics(self, row: SheetRow, title: str) -> list[str]:
        """That of the heading, or else those of the row."""
        if metric := self._headings[title].metric:
            return [metric]
        if row.metric and row.metric not in self._by_typed:
            try:
                self._by_typed[row.metric] = sheet_metrics.named(row.metric, self._settings)
            except InputError as cause:
                raise line_error(self._source, row.line, str(cause)) from None
        return self._by_typed[row.metric]

    def cells(self, row: SheetRow, title: str, metrics: Sequence[str]) -> dict[str, CopiedCell]:
        """By metric."""
        text = row.texts[title]
        if not metrics and not sheet_cells.is_unreported(text):
            raise self.error(row, title, _why_no_metric(row))
        try:
            cells = sheet_cells.read(text, metrics, self._has_decimal_points)
        except ValueError as cause:
            raise self.error(row, title, str(cause)) from None
        for metric, cell in cells.items():
            if metric in self._accuracies and cell.number > 100:
                raise self.error(row, title, f"is over 100 %, so it is no {metric}")
        return cells

    def error(self, row: SheetRow, title: str, cause: str) -> InputError:
        cell = f"{shorten(row.texts[title])!r} in the column {shorten(title)!r}"
        return line_error(self._source, row.line, f"{cell} {cause}")


def _why_no_metric(row: SheetRow) -> str:
    if row.metric is not None:
        return "may be any metric. Name it in the column `metric`, as --metrics does"
    return (
        "may be any metric. Add a column `metric` that names each row's, as --metrics does. A "
        "sheet without it serves only the default table, with no other --metrics, --rank-by or "
        "thresholds"
    )


def _add_averages(copied: Copied, scenes: Sequence[str]) -> None:
    """Each method that has every scene, but no mean, gets that of its copied numbers."""
    for metric in {place.metric for place in copied.cells}:
        place = Place(MEAN, metric)
        of_scenes = [copied.cells[Place(scene, metric)] for scene in scenes]
        for label in of_scenes[0]:
            if label not in copied.cells[place] and all(label in own for own in of_scenes):
                copied.cells[place][label] = sheet_cells.average([own[label] for own in of_scenes])
                copied.averaged.add(place)
