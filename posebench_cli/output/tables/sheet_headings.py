"""What each heading of a sheet stands for: a group, a metric, or a column of text."""

import difflib
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.findings import InputError, a_few, line_error, shorten
from posebench_cli.metrics.families import metrics_for
from posebench_cli.output.numbers import heading
from posebench_cli.output.tables import sheet_cells, wide_columns
from posebench_cli.records.sheet import Sheet
from posebench_cli.results.references import Reference
from posebench_cli.results.scores import Scores

_NAMES_OF_TOTALS = {
    MEAN: (MEAN, "avg", "avg.", wide_columns.TOTALS[MEAN]),
    ALL: (wide_columns.TOTALS[ALL],),
}
_LEAST_LIKENESS = 0.75
_IN_BRACKETS = re.compile(r"[(\[].*")


class Meaning(NamedTuple):
    """That of a heading over numbers."""

    block: int
    """The index of its reference."""
    group: str
    metric: str = ""
    """It is empty where the row says which."""

    @property
    def is_total(self) -> bool:
        return bool(self.metric) or self.group in wide_columns.TOTALS


@dataclass
class Headings:
    numbers: dict[str, Meaning] = field(default_factory=dict)
    texts: list[str] = field(default_factory=list)


def matched(sheet: Sheet, references: Sequence[Reference]) -> Headings:
    meanings: dict[str, Meaning] = {}
    spellings: dict[str, str] = {}
    for block, reference in enumerate(references):
        prefixes = [reference.title] if len(references) > 1 else [reference.title, ""]
        for name, meaning in _meanings(block, reference.scores).items():
            for prefix in prefixes:
                meanings[_key(prefix + name)] = meaning
                spellings[_key(prefix + name)] = f"{prefix} {name}".strip()

    found = Headings()
    for typed in sheet.headings:
        if own := meanings.get(_key(typed)):
            twin = next((other for other, its in found.numbers.items() if its == own), None)
            if twin:
                raise _error(sheet, typed, f"and {twin!r} are the same column. Remove one")
            found.numbers[typed] = own

    taken = set(found.numbers.values())
    unused = {key: name for key, name in spellings.items() if meanings[key] not in taken}
    for typed in [typed for typed in sheet.headings if typed not in found.numbers]:
        _refuse_near_miss(sheet, typed, unused, [each.title for each in references])
        if scene := _unscored_scene(sheet, typed, references):
            found.numbers[typed] = scene
        else:
            found.texts.append(typed)
    return found


def _unscored_scene(sheet: Sheet, typed: str, references: Sequence[Reference]) -> Meaning | None:
    """Without a benchmark's list of scenes, one is known by its numbers for copied rows alone."""
    filled = [row for row in sheet.rows if not sheet_cells.is_unreported(row.texts[typed])]
    if not filled or not all(sheet_cells.is_numeric(row.texts[typed]) for row in filled):
        return None
    having = {_key(row.method) for row in filled}
    for block, reference in enumerate(references):
        result = reference.scores
        is_own = len(references) == 1 or _key(typed).startswith(_key(reference.title))
        has_any_scenes = result.scenes and not result.settings.dataset.scenes
        if is_own and has_any_scenes and having.isdisjoint(map(_key, result.methods)):
            return Meaning(block, typed)
    return None


def _meanings(block: int, result: Scores) -> dict[str, Meaning]:
    """By each name that numbers may stand under, in this table or another. Later ones win."""
    found: dict[str, Meaning] = {}
    for metric in metrics_for(result.settings):
        meaning = Meaning(block, wide_columns.total_group_of(result, metric), metric.name)
        found |= dict.fromkeys((metric.name, metric.title, heading(metric, True)), meaning)
    for group, names in _NAMES_OF_TOTALS.items():
        found |= dict.fromkeys(names, Meaning(block, group))
    for group, title in {**result.settings.dataset.scenes, **result.titles}.items():
        if group not in _NAMES_OF_TOTALS:
            found |= dict.fromkeys((group, title), Meaning(block, group))
    return found


def _key(name: str) -> str:
    """Case, spaces, punctuation and the spelling of degrees do not tell two headings apart."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"deg\b|[^\w./@]|_", "", re.sub(r"(?<=\d),(?=\d)", ".", folded))


def _refuse_near_miss(
    sheet: Sheet, typed: str, spellings: Mapping[str, str], references: Sequence[str]
) -> None:
    """A mistyped scene would be printed as text, and its numbers would not compete."""
    if len(references) > 1:
        meant = [f"{title} {typed}" for title in references]
        if any(_key(name) in spellings for name in meant):
            raise _error(sheet, typed, f"does not say which reference. Write {a_few(meant)}")
    spellings = {**spellings, "family": "family", "metric": "metric"}
    prefixes = ["", *references] if len(references) > 1 else [""]
    for name in (typed, _IN_BRACKETS.sub("", typed)):
        for prefix in prefixes:
            # A reference's name, which both have, must not make two headings alike.
            start = _key(prefix)
            rests = {k.removeprefix(start): v for k, v in spellings.items() if k.startswith(start)}
            rest = _key(name).removeprefix(start)
            if close := difflib.get_close_matches(rest, rests, 1, _LEAST_LIKENESS):
                cause = f"is nearly {rests[close[0]]!r}. Write that or, for text, another heading"
                raise _error(sheet, typed, cause)


def _error(sheet: Sheet, typed: str, cause: str) -> InputError:
    return line_error(sheet.source, sheet.header_line, f"the heading {shorten(typed)!r} {cause}")
