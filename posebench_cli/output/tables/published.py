"""Numbers as they are pasted from a paper into a sheet."""

import math
import re
import statistics
import unicodedata
from collections.abc import Sequence
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal

from posebench_cli.findings import counted
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.metric import Metric
from posebench_cli.output.tables.cells import Cell
from posebench_cli.output.tables.columns import described
from posebench_cli.output.tables.marking import decimals

_MARKS = re.compile(
    r"\\(?:textbf|mathbf|bf|textit|emph|underline|d?dagger|tiny)|</?(?:b|i|u|ins)>"
    r"|[*\u2217†‡~_^${}]|^'|\\(?=%)"
)
_UNPUBLISHED = re.compile(r"(?i)[-\u2010-\u2015\u2212]*|#?n[/.]?a\.?|nan")
_DIGITS = r"(?:\d{1,9}(?:[.,]\d{1,17})?|[.,]\d{1,17})(?:[eE][-+]?0?\d)?"
_NUMBER = re.compile(
    rf"(?P<value>{_DIGITS}|inf|∞)(?:(?:±|\+/?-|\\pm)(?P<deviation>{_DIGITS}))?(?P<unit>\D*)"
)
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_SPELLINGS_OF_UNIT = {"°": "deg", "o": "deg", "\u25e6": "deg"}


def is_unpublished(text: str) -> bool:
    return _UNPUBLISHED.fullmatch(_bare(text)) is not None


def read(text: str, metrics: Sequence[Metric], has_decimal_points: bool) -> list[Cell | None]:
    """A cell for each metric, or None where it was not published. Raises ValueError with a cause.

    `has_decimal_points` says whether the sheet has any, so that its commas may part thousands.
    """
    if is_unpublished(text):
        return [None] * len(metrics)
    parts = re.split(r"(?<!\+)/", re.sub("(?i)n/a", "-", _bare(text)))
    if len(parts) == len(metrics) - 1 and metrics[-1].name == COVERAGE.name:
        parts.append("-")  # Few papers print it.
    if len(parts) != len(metrics):
        raise ValueError(
            f"should have {counted(len(metrics), 'number')}: {described(metrics)}. If a "
            "spreadsheet made a date of it, format the column as text"
        )
    return [
        _number(part, metric, has_decimal_points)
        for part, metric in zip(parts, metrics, strict=True)
    ]


def average(cells: Sequence[Cell]) -> Cell:
    """It has the most decimals that any has, since spreadsheets drop the zeros at the end."""
    if any(math.isinf(cell.number) for cell in cells):
        return Cell(value="inf", number=math.inf, is_copied=True)
    mean = statistics.mean(Decimal(cell.value) for cell in cells)
    last_place = Decimal(1).scaleb(-max(map(decimals, cells)))
    rounded = mean.quantize(last_place, ROUND_HALF_UP, Context(prec=MAX_PREC))
    return Cell(value=f"{rounded:f}", number=float(rounded), is_copied=True)


def _bare(text: str) -> str:
    """Without spaces, or the marks of the paper that it came from."""
    unmarked = _MARKS.sub("", text)
    # A raised digit is a footnote, and must not join the number.
    plain = "".join(c for c in unmarked if unicodedata.category(c) != "No")
    joined = re.sub(r"(?<!\d)\s+|\s+(?!\d)", "", plain)
    return unicodedata.normalize("NFKC", joined)


def _number(text: str, metric: Metric, has_decimal_points: bool) -> Cell | None:
    if _UNPUBLISHED.fullmatch(text):
        return None
    parts = _NUMBER.fullmatch(text)
    if parts is None:
        raise ValueError("is not a number. Write - for one that was not published")
    unit = _SPELLINGS_OF_UNIT.get(parts["unit"], parts["unit"])
    if unit not in ("", metric.unit.symbol):
        raise ValueError(f"is not in the table's unit. Give {described([metric])}")
    if has_decimal_points and _MAYBE_THOUSANDS.fullmatch(parts["value"]):
        raise ValueError("is ambiguous. Use one decimal mark and no thousands separator")
    value = "inf" if parts["value"] in ("inf", "∞") else _spelled(parts["value"])
    if metric.is_accuracy and float(value) > 100:
        raise ValueError(f"is over 100 %. Give {described([metric])}")
    deviation = _spelled(parts["deviation"] or "0")
    return Cell(
        value=value,
        number=float(value),
        is_copied=True,
        deviation=deviation if float(deviation) else "",
    )


def _spelled(digits: str) -> str:
    return f"{Decimal(digits.replace(',', '.')):f}"
