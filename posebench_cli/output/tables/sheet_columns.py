"""Which column of the table each heading of a sheet stands for."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.findings import InputError, a_few, line_error, shorten
from posebench_cli.metrics.families import metrics_for
from posebench_cli.output.numbers import heading
from posebench_cli.output.tables.columns import TOTALS, Column
from posebench_cli.output.tables.paper import Block
from posebench_cli.records.sheet import Sheet

_NAMES_OF_MEAN = (TOTALS[MEAN], MEAN, "avg", "avg.")
_LEAST_LIKENESS = 0.75
_IN_BRACKETS = re.compile(r"[(\[].*")


@dataclass
class Headings:
    numbers: dict[str, tuple[int, Column]] = field(default_factory=dict)
    """The index of the block, and the column."""
    texts: list[str] = field(default_factory=list)
    unshown: list[str] = field(default_factory=list)
    """Scenes and metrics that this table lacks."""
    has_other_scenes: bool = False


def matched(sheet: Sheet, blocks: Sequence[Block]) -> Headings:
    shown: dict[str, tuple[int, Column]] = {}
    others: dict[str, str] = {}
    other_scenes: set[str] = set()
    for index, block in enumerate(blocks):
        prefixes = [block.title] if len(blocks) > 1 else [block.title, ""]
        # A printed title counts before another column's second name.
        named = [(name, c) for c in block.columns for name in _second_names(block, c)]
        for name, column in [*named, *((column.title, column) for column in block.columns)]:
            if not column.is_difference:
                shown |= {_key(prefix + name): (index, column) for prefix in prefixes}
        scenes = _unscored_scenes(block)
        other_scenes |= {_key(prefix + name) for prefix in prefixes for name in scenes}
        for name in (*scenes, *_possible_names(block)):
            others |= {_key(prefix + name): f"{prefix} {name}".strip() for prefix in prefixes}
    spellings = others | {
        key: f"{blocks[index].title} {column.title}".strip()
        for key, (index, column) in shown.items()
    }

    found = Headings()
    for typed in sheet.headings:
        key = _key(typed)
        if key in shown:
            twin = next((t for t, own in found.numbers.items() if own == shown[key]), None)
            if twin:
                raise _error(sheet, typed, f"and {twin!r} are the same column. Remove one")
            found.numbers[typed] = shown[key]
        elif key in others:
            found.unshown.append(typed)
            found.has_other_scenes |= key in other_scenes
        else:
            _refuse_near_miss(sheet, typed, spellings, [block.title for block in blocks])
            found.texts.append(typed)
    return found


def _key(name: str) -> str:
    """Case, spaces, punctuation and the spelling of degrees do not tell two headings apart."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"deg\b|[^\w./@]|_", "", re.sub(r"(?<=\d),(?=\d)", ".", folded))


def _second_names(block: Block, column: Column) -> Iterable[str]:
    group_title = TOTALS.get(column.group) or block.scores.titles[column.group]
    if column.title == group_title:
        return _NAMES_OF_MEAN if column.group == MEAN else [column.group]
    return [name for metric in column.metrics for name in (metric.name, metric.title)]


def _unscored_scenes(block: Block) -> list[str]:
    scenes = block.scores.settings.dataset.scenes.items()
    return [name for names in scenes if names[0] not in block.scores.scenes for name in names]


def _possible_names(block: Block) -> list[str]:
    """What would be a column of numbers under other options."""
    result = block.scores
    names = [*result.titles, *result.titles.values(), *_NAMES_OF_MEAN, TOTALS[ALL]]
    for metric in metrics_for(result.settings):
        names += [metric.name, metric.title, heading(metric, True)]
    return names


def _refuse_near_miss(
    sheet: Sheet, typed: str, spellings: dict[str, str], references: Sequence[str]
) -> None:
    """A mistyped scene would be printed as text, and its numbers would not compete."""
    if len(references) > 1:
        meant = [f"{title} {typed}" for title in references]
        if any(_key(name) in spellings for name in meant):
            raise _error(sheet, typed, f"does not say which reference. Write {a_few(meant)}")
    spellings = spellings | {"family": "family"}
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
