"""Which columns of a list hold the name and the numbers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.formats.text import cells, headers
from posebench_cli.formats.text.dialect import Splitter, Survey


@lru_cache
def _splitter(split: Callable[..., list[str]], **how: object) -> Splitter:
    """Columns that divide a line alike get the same one, and so share a survey's rows."""
    return partial(split, **how)


@dataclass(frozen=True, kw_only=True)
class Columns:
    """Which cells of a line hold what, counted from 0."""

    names: tuple[int, ...] = (0,)
    """Several cells are joined by `/`. With none, the rows are named by their indices."""
    numbers: tuple[int, ...] = ()
    texts: tuple[int, ...] = ()
    """More cells that are wanted, as text. A line may lack them."""
    is_sparse: bool = False
    """Whether a line may be about something else, and then has empty cells for all the numbers."""
    header_width: int = 0
    """How many columns the header has, or 0 if there is no header."""
    numbered: bool = False
    """Whether names end in a number, as `frame 12` does. It matters where spaces divide cells."""

    def sample(self, survey: Survey) -> list[list[str]]:
        """The cells of each sampled line. Callers share them, so they must not be changed."""
        return survey.rows(self.splitter(survey))

    def splitter(self, survey: Survey) -> Splitter:
        """It gives the cells of a line. A name that has spaces stays one cell."""
        if survey.separator != cells.WHITESPACE or len(self.names) != 1:
            return _splitter(cells.split, separator=survey.separator)
        name = self.names[0]
        after_name = set(range(name + 1, name + 1 + survey.count))
        # Unless the numbers follow the name at once, only the header shows where the name ends.
        numbers_follow = not self.numbers or after_name.issubset(self.numbers)
        if not (numbers_follow or self.header_width):
            return _splitter(cells.split_with_name, separator=survey.separator, first=name)
        width = 0 if numbers_follow else self.header_width
        return _splitter(
            cells.split_around_name,
            first=name,
            count=survey.count,
            width=width,
            numbered=self.numbered,
        )

    def sampled_numbers(self, survey: Survey) -> Floats:
        """(n, k): the numbers of the sampled lines that have one in each of the k columns."""
        found = []
        for row in self.sample(survey):
            if len(row) <= max(self.numbers):
                continue
            if values := cells.numbers([row[column] for column in self.numbers]):
                found.append(values)
        return np.array(found).reshape(-1, len(self.numbers))

    def has_numbers(self, survey: Survey) -> bool:
        """Whether at least half of the sampled lines have numbers in these columns."""
        return 2 * len(self.sampled_numbers(survey)) >= len(survey.sample)


def columns_under_header(titles: list[str], numbers: tuple[int, ...]) -> Iterator[Columns]:
    """The ways in which the data may stand under a header whose titles `numbers` are wanted.

    The titles may stand right above their columns. Other words may lead up to them, as in
    `the columns are name x y z`. Or the data has one more column at the left, as R writes it.
    """
    if not numbers:
        return
    name = headers.name_column(titles, numbers)
    for shift in dict.fromkeys([0, 1 - min(numbers), 1]):
        shifted_numbers = tuple(number + shift for number in numbers)
        shifted_name = 0 if name is None else max(name + shift, 0)
        if shifted_name not in shifted_numbers:
            width = len(titles) + shift
            yield Columns(names=(shifted_name,), numbers=shifted_numbers, header_width=width)
