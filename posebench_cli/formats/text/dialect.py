"""A first look at a list: its separator, the lines above its data, and a sample of the data."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np

from posebench_cli import names
from posebench_cli.findings import InputError
from posebench_cli.formats import files
from posebench_cli.formats.text import cells, headers, lookalikes, separators

Line: TypeAlias = tuple[int, str]
"""A line's number and its text."""
Splitter: TypeAlias = Callable[[str], list[str]]

SAMPLED_CELLS = 100
_MAX_TITLE_LINES = 20
_SURVEYED_LINES = 50_000
_SAMPLED_LINES = 100

_IMAGE = re.compile(names.EXTENSION + r"""["']?(?:[\s,;|]|$)""")
_FAILURE = re.compile(r"(?i)\S+[\s,;|]+(fail(ed|ure)?|lost|missing|error|none|nan)\W*")
_OTHER_FORMATS = {
    files.JSON_START.pattern: "JSON",
    r"<(\?xml|!(?i:doctype)|html)": "XML or HTML",
    r"%YAML|---\n\w+:": "YAML",
    r"ply\s+format": "a PLY cloud",
    r"# Bundle file": "a Bundler model",
}


@dataclass(frozen=True, kw_only=True)
class Survey:
    source: str
    head: str
    """The first lines."""
    separator: str
    count: int
    """The fewest numbers that a line needs."""
    top: list[Line]
    """The comments, titles and header above the data."""
    sample: list[str]
    """Lines from across the data, each with at least `count` numbers."""
    first_line: int
    """The number of the line on which the data starts."""
    data: Iterator[str]
    """Every line from `first_line` on. It can be read only once."""
    _rows: dict[Splitter, list[list[str]]] = field(default_factory=dict, init=False)

    def rows(self, split: Splitter) -> list[list[str]]:
        """The cells of the sampled lines."""
        if split not in self._rows:
            self._rows[split] = list(map(split, self.sample))
        return self._rows[split]


def refuse_other_formats(source: str, head: str, spelled: str) -> None:
    for start, name in _OTHER_FORMATS.items():
        if re.match(start, head.lstrip()):
            raise InputError(f"{source}: this is {name}, not a list. Write lines of `{spelled}`")


def refuse_marked_formats(survey: Survey, spelled: str) -> None:
    if marked := lookalikes.format_of(survey.head.split("\n")):
        cause = f"this is {marked}, which is read only as poses, and not from a pipe"
        raise InputError(f"{survey.source}: {cause}. Give its path, or write lines of `{spelled}`")


def survey(path: Path, count: int, spelled: str) -> Survey:
    """Look at a list whose lines need `count` numbers. `spelled` is such a line, for errors."""
    source = files.source_name(path)
    lines = files.text_lines(path)
    start = list(itertools.islice(lines, _SURVEYED_LINES))
    head = "\n".join([*start[: lookalikes.MARKED_LINES], ""])
    refuse_other_formats(source, head, spelled)
    content = [index for index, line in enumerate(start) if cells.is_content(line)]
    picks = np.linspace(0, len(content) - 1, min(len(content), _SAMPLED_LINES), dtype=int)
    sample = [start[content[pick]] for pick in picks]
    separator = best_separator(sample, count)
    sample = [line for line in sample if kinds_under(line, separator).count("n") >= count]
    first = len(start)
    for titles_above, index in enumerate(content):
        if titles_above == _MAX_TITLE_LINES or _resembles_data(
            start[index], separator, count, sample
        ):
            first = index
            break
    above = set(start[:first])
    return Survey(
        source=source,
        head=head,
        separator=separator,
        count=count,
        top=[(n, line) for n, line in enumerate(start[:first], 1) if not cells.is_blank(line)],
        sample=[line for line in sample if line not in above],
        first_line=first + 1,
        data=itertools.chain(start[first:], lines),
    )


def kinds_under(line: str, separator: str) -> str:
    """The `cells.kinds` of a line that is split at this separator."""
    return cells.kinds(cells.split(line, separator)[:SAMPLED_CELLS])


def best_separator(sample: list[str], count: int) -> str:
    """The separator under which the most lines have `count` numbers in a row at one place.

    Among equals, it is the one that gives the most numbers.
    """
    run = re.compile(f"(?=n)[ne]{{{count}}}")

    def merit(separator: str) -> tuple[int, int]:
        if separator == cells.WHITESPACE:
            rows = [cells.kinds(cells.split_around_name(line, 0, count)) for line in sample]
        else:
            rows = [kinds_under(line, separator) for line in sample]
        runs = filter(None, (run.search(row, 1) for row in rows))
        starts = Counter(found.start() for found in runs)
        values = sum(min(len(row) - row.count("t"), count) for row in rows)
        return max(starts.values(), default=0), values

    return separators.choose(sample, merit)


def shape(text: str) -> str:
    """The pattern of letters and digits in the first word: `day/001.jpg` gives `a/0`."""
    word = re.split(r"[\s,;|]", text.lstrip(" \t,;|"), maxsplit=1)[0].strip("\"'")
    with_zeros = re.sub(r"\d+", "0", names.without_extension(word))
    return re.sub(r"[^\W\d_]+", "a", with_zeros)


def _resembles_data(line: str, separator: str, count: int, sample: list[str]) -> bool:
    """Whether a line is data, even if damaged, and so must not be skipped as a title."""
    words = list(filter(None, cells.split(line, separator)))
    if len(words) > 7 and words[1:] in (_counting(0, len(words) - 1), _counting(1, len(words))):
        return False  # pandas' titles for columns that have none.
    own = separators.choose([line], lambda mark: kinds_under(line, mark).count("n"))
    kinds = kinds_under(line, own).replace("e", "")
    found = kinds.count("n")
    return (
        found >= count
        or (found == count - 1 and len(kinds) <= found + 3)
        or found > max(1, 0.6 * len(kinds))
        or _starts_like_any(line, sample)
        or bool(_IMAGE.search(line) or _FAILURE.fullmatch(line))
    )


def _starts_like_any(line: str, sample: list[str]) -> bool:
    """A plain word may start a title as well as a line of data, so its shape proves nothing."""
    own = shape(line)
    return own != "a" and own in map(shape, sample)


def _counting(start: int, stop: int) -> list[str]:
    return list(map(str, range(start, stop)))


def header_lines(survey: Survey) -> list[tuple[int, list[str], bool]]:
    """Each line that may be a header: its number, its titles, and whether it is a comment.

    The likeliest is first. A real line comes before a comment, then a line with few other words
    before one with many, and then a line near the data before one above it.
    """
    ranked = []
    for number, line in reversed(survey.top[-100:]):
        comment = cells.comment_text(line)
        in_comment = comment is not None
        titles = headers.titles(line if comment is None else comment)
        axis_titles = headers.count_in_vectors(titles)
        if (not in_comment and _spans_the_table(survey, titles)) or axis_titles > survey.count / 2:
            rank = (in_comment, len(titles) - axis_titles)
            ranked.append((rank, (number, titles, in_comment)))
    ranked.sort(key=lambda entry: entry[0])
    return [header for _, header in ranked]


def _spans_the_table(survey: Survey, titles: list[str]) -> bool:
    """Whether there are titles enough, and just as many as a usual line has cells."""
    if sum(map(bool, titles)) <= survey.count:
        return False
    # Between spaces any sentence has many cells, so the first must be the title of a name.
    if survey.separator == cells.WHITESPACE and headers.name_column(titles[:1]) != 0:
        return False
    rows = (cells.split(line, survey.separator) for line in survey.sample)
    return len(titles) == cells.usual_width(rows)
