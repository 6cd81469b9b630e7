"""The cells of a sheet: a number, `-` for one that was not reported, or `x` for a failure."""

import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal

from posebench_cli.findings import counted
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.output.tables.cells import Cell

FAILED = "x"
_FAILURES = ("x", "X", "\xd7")
_DASHES = ("-", "\u2013", "\u2014", "\u2212")
_DIGITS = r"(?:\d{1,9}(?:[.,]\d{1,17})?|[.,]\d{1,17})(?:[eE][-+]?0?\d)?"
_NUMBER = re.compile(rf"(?P<value>{_DIGITS})(?: ?± ?(?P<deviation>{_DIGITS}))?", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True, kw_only=True)
class CopiedCell(Cell):
    is_copied: bool = True
    decimals: int = 0
    """How many were published. It is negative where 0.1 m is printed as 10 cm."""


_FAILURE = CopiedCell(value=FAILED, number=math.nan)


def is_unreported(text: str) -> bool:
    return not text or text in _DASHES


def is_numeric(text: str) -> bool:
    """Whether it could be read as a cell of some metrics."""
    parts = [part.strip() for part in text.split("/")]
    return all(part in (*_DASHES, *_FAILURES) or _NUMBER.fullmatch(part) for part in parts)


def read(text: str, metrics: Sequence[str], has_decimal_points: bool) -> dict[str, CopiedCell]:
    """The reported parts of a cell, by the names of their metrics. A ValueError has a cause.

    `has_decimal_points` says whether the sheet has any, so that its commas may part thousands.
    """
    if is_unreported(text):
        return {}
    if text in _FAILURES:
        return dict.fromkeys(metrics, _FAILURE)
    parts = [_part(part.strip(), has_decimal_points) for part in text.split("/")]
    if len(parts) == len(metrics) - 1 and metrics[-1] == COVERAGE.name:
        parts.append(None)  # Few papers print it.
    if len(parts) != len(metrics):
        raise ValueError(f"should have {counted(len(metrics), 'number')}: {' / '.join(metrics)}")
    return {metric: part for metric, part in zip(metrics, parts, strict=True) if part}


def average(cells: Sequence[CopiedCell]) -> CopiedCell:
    """It has the most decimals that any has, since spreadsheets drop the zeros at the end."""
    if any(cell.value == FAILED for cell in cells):
        return _FAILURE
    mean = statistics.mean(Decimal(cell.value) for cell in cells)
    last_place = Decimal(1).scaleb(-max(cell.decimals for cell in cells))
    return _cell(mean.quantize(last_place, ROUND_HALF_UP, Context(prec=MAX_PREC)))


def scaled(cell: CopiedCell, power_of_ten: int) -> CopiedCell:
    """In another unit, with the same digits."""
    if cell.value == FAILED:
        return cell
    deviation = cell.deviation and f"{Decimal(cell.deviation).scaleb(power_of_ten):f}"
    return replace(_cell(Decimal(cell.value).scaleb(power_of_ten)), deviation=deviation)


def _part(text: str, has_decimal_points: bool) -> CopiedCell | None:
    if text in _DASHES:
        return None
    if text in _FAILURES:
        return _FAILURE
    number = _NUMBER.fullmatch(text)
    if number is None:
        raise ValueError(
            "is not a number. Write it without marks or units, - if it was not reported, or x if "
            "the method failed. If a spreadsheet made a date of it, format the column as text"
        )
    if has_decimal_points and _MAYBE_THOUSANDS.fullmatch(number["value"]):
        raise ValueError("is ambiguous. Use one decimal mark and no thousands separator")
    value, deviation = (Decimal(digits.replace(",", ".")) for digits in number.groups("0"))
    return replace(_cell(value), deviation=f"{deviation:f}" if deviation else "")


def _cell(value: Decimal) -> CopiedCell:
    decimals = -int(value.as_tuple().exponent)
    return CopiedCell(value=f"{value:f}", number=float(value), decimals=decimals)
