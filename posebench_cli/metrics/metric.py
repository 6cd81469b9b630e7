"""What a metric is, and what a family of them supplies."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.errors.table import Table
from posebench_cli.settings import METRES_PER_UNIT, Settings
from posebench_cli.stats.statistic import SHARE, Statistic

Columns: TypeAlias = Mapping[str, Any]
"""Columns for one run's table. Each is an array with an entry for each query, or one value for all.
A name that starts with `_` is not exported, and `_fingerprint...` enters the signature's digest."""


@dataclass(frozen=True)
class Unit:
    symbol: str
    """Empty for model units."""
    exported: float = 1
    """What the statistic is multiplied by in every output."""
    shown: float = 1
    """A further factor in tables and plots, such as 100 for metres shown as centimetres."""
    decimals: int | None = None
    """How many decimals a table shows. Without it, a table shows three significant digits."""
    paper_decimals: int | None = None
    """The same in the wide table."""
    of_difference: str = ""
    """The unit of a difference, if that is not `symbol`: percentages differ by points."""

    @property
    def words(self) -> str:
        return self.symbol or "model units"

    @property
    def words_of_difference(self) -> str:
        return self.of_difference or self.words


ACCURACY = Unit("%", exported=100, decimals=1, paper_decimals=1, of_difference="points")
PERCENT = Unit("%", of_difference="points")
PIXELS = Unit("px")
DEGREES = Unit("deg", paper_decimals=2)


def length_unit(settings: Settings) -> Unit:
    symbol = settings.length_unit
    if not symbol:
        return Unit("")
    # A trajectory's errors span too many magnitudes for a fixed number of decimals.
    decimals = (1 if symbol == "cm" else 2) if settings.dataset.fixed_decimals else None
    return Unit(symbol, shown=1 / METRES_PER_UNIT[symbol], paper_decimals=decimals)


@dataclass(frozen=True, kw_only=True)
class Metric:
    name: str
    title: str
    """In words, without the unit."""
    explanation: str
    """A sentence for a reader who meets the name."""
    unit: Unit
    better: Literal["higher", "lower", "neither"]
    statistic: Statistic
    score: Callable[[Table], Floats]
    errors: tuple[str, ...]
    """The columns that its scores come from."""
    panel: str
    """Metrics of one panel stand together in a table."""
    why_no_interval: str = ""
    needs_coverage: bool = False
    """Whether it leaves out what is missing, and so says little without the coverage beside it."""
    weight: Callable[[Table], Floats] | None = None
    """How much each row counts in a mean, unless all count alike."""
    span: Callable[[Table], Floats] | None = None
    """The share of its sequence over which each row's score is taken, if that is not small."""
    pooled: "Metric | None" = None
    """For a metric of pairs, this replaces it where several scenes' pairs are pooled."""

    def scores(self, table: Table) -> Floats:
        """(images,): each image's score. An image whose score is NaN leaves the denominator.

        For a share or an area, the score is the error in multiples of the threshold.
        """
        with np.errstate(all="ignore"):
            return self.score(table)

    def exported(self, value: float) -> float:
        # The rounding makes 57 of 100 read 57, not 56.99999999999999.
        return value if self.unit.exported == 1 else round(self.unit.exported * value, 12)

    @property
    def kind(self) -> str:
        """The name without its threshold."""
        return self.name.partition("@")[0]

    @property
    def phrase(self) -> str:
        """The title inside a sentence."""
        if self.title[0].isdigit():
            return f"accuracy at {self.title}"
        is_acronym = self.title[1].isupper()
        return self.title if is_acronym else self.title[0].lower() + self.title[1:]

    @property
    def is_accuracy(self) -> bool:
        return self.unit is ACCURACY and self.better == "higher"

    @property
    def is_solved_share(self) -> bool:
        """Whether it counts the images that are solved at a threshold."""
        return self.statistic is SHARE and self.is_accuracy and self.panel != "registered"

    def badness(self, value: float) -> float:
        """A key that sorts the best value first, and NaN last."""
        if np.isnan(value):
            return np.inf
        return -value if self.better == "higher" else value


def _nothing(table: Table, settings: Settings) -> list[str]:
    return []


@dataclass(frozen=True, kw_only=True)
class Family:
    """Metrics that are measured together.

    `signature`, `notes` and `remarks` are given one run's table, which spans all the scenes.
    """

    metrics: Callable[[Settings], Sequence[Metric]]
    """All that the settings allow. Those for which no image has a score are left out."""
    signature: Callable[[Table, Settings], list[str]] = _nothing
    notes: Callable[[Table, Settings], list[str]] = _nothing
    """Why metrics are left out, or cover fewer images."""
    remarks: Callable[[Table, Settings], list[str]] = _nothing
    """What else a reader must know."""


def column(name: str, table: Table) -> Floats:
    """The score of a metric that is of one column."""
    return table.numbers(name)


def is_asked_for(metrics: Sequence[Metric], settings: Settings) -> bool:
    kinds = {metric.kind for metric in metrics}
    wanted = (*settings.metrics, *settings.dataset.leaderboard)
    return any(name.lower().partition("@")[0] in kinds for name in wanted)
