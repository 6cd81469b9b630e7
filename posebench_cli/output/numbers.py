"""A metric's values and headings, as a reader sees them."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from posebench_cli.metrics.metric import ACCURACY, Metric
from posebench_cli.output.text import significant
from posebench_cli.results.quantities import Quantity

_LEAST_PRINTED_P = 0.0001


def spell(metric: Metric, value: float, paper: bool = False) -> str:
    """In the unit that tables show. Papers print a fixed number of decimals."""
    decimals = metric.unit.paper_decimals if paper else metric.unit.decimals
    value *= metric.unit.shown
    if decimals is None or abs(value) >= 1e7:
        return significant(value)
    return f"{round(value, decimals) + 0.0:.{decimals}f}"  # Adding zero turns -0 into 0.


def gap(metric: Metric, a: float, b: float, paper: bool = False) -> str:
    """a - b with its sign. It equals the difference of the printed values, or has a digit more."""
    if a == b:
        return spell(metric, 0.0, paper)
    difference = (a - b) * metric.unit.shown
    printed = [Decimal(spell(metric, value, paper)) for value in (a, b)]
    if not math.isfinite(difference):
        return f"{difference:+}"
    # A bare 0 is exact, so it does not limit the digits.
    places = [-int(value.as_tuple().exponent) for value in printed if str(value) != "0"]
    decimals = max(min(places), 0)
    if Decimal(f"{difference:.{decimals}f}") != printed[0] - printed[1]:
        decimals += 1
    return _never_zero(f"{difference:+.{decimals}f}", difference)


def interval(metric: Metric, record: Mapping[Any, Any], paper: bool = False) -> str:
    """From a row with `low` and `high`; empty if it has no interval."""
    if math.isnan(record["low"]) or record["low"] == math.inf == record.get("value"):
        return ""
    ends = [spell(metric, record[end], paper) for end in ("low", "high")]
    if record.get("significant"):  # A reader must see that it leaves out zero.
        shown = (record[end] * metric.unit.shown for end in ("low", "high"))
        ends = [_never_zero(text, value) for text, value in zip(ends, shown, strict=True)]
    return f"[{ends[0]}, {ends[1]}]"


def p_value(value: float) -> str:
    """The digits of a tiny p-value would claim more than any approximation can hold."""
    return f"p < {_LEAST_PRINTED_P:g}" if value < _LEAST_PRINTED_P else f"p = {value:.2g}"


def _never_zero(text: str, value: float) -> str:
    sign = "+" if text.startswith("+") else ""
    return text if float(text) or not value else sign + significant(value, 1)


def with_unit(metric: Metric, value: float) -> str:
    return f"{spell(metric, value)} {metric.unit.words}"


def heading(metric: Metric, in_words: bool) -> str:
    """With the unit, unless the name or the legend gives it."""
    text, symbol = metric.title if in_words else metric.name, metric.unit.symbol
    is_plain = metric.unit is ACCURACY or not symbol or symbol.partition("/")[0] in text.split("_")
    return text if is_plain else f"{text} ({symbol})"


def spell_error(quantity: Quantity, value: float) -> str:
    return f"{significant(value * quantity.unit.shown)} {quantity.unit.symbol}".strip()


def spell_tick(quantity: Quantity, value: float) -> str:
    """A round number needs no trailing zeros."""
    return f"{value * quantity.unit.shown:.4g} {quantity.unit.symbol}".strip()
