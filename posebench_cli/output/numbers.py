"""A metric's values and headings, as a reader sees them."""

import math
from collections.abc import Mapping
from typing import Any

from posebench_cli.metrics.metric import ACCURACY, Metric
from posebench_cli.output.text import significant
from posebench_cli.results.quantities import Quantity


def spell(metric: Metric, value: float, paper: bool = False) -> str:
    """In the unit that tables show. Papers print a fixed number of decimals."""
    decimals = metric.unit.paper_decimals if paper else metric.unit.decimals
    value *= metric.unit.shown
    if decimals is None or abs(value) >= 1e7:
        return significant(value)
    return f"{round(value, decimals) + 0.0:.{decimals}f}"  # Adding zero turns -0 into 0.


def signed(metric: Metric, value: float, paper: bool = False) -> str:
    return "+" * (value > 0) + spell(metric, value, paper)


def interval(metric: Metric, record: Mapping[Any, Any], paper: bool = False) -> str:
    """From a row with `low` and `high`; empty if it has no interval."""
    is_of_lost_run = record.get("lost_runs") and math.isinf(record["value"])
    if is_of_lost_run or math.isnan(record["low"]):
        return ""
    low, high = (spell(metric, record[end], paper) for end in ("low", "high"))
    return f"[{low}, {high}]"


def with_unit(metric: Metric, value: float) -> str:
    return f"{spell(metric, value)} {metric.unit.words}"


def lead(metric: Metric, difference: float) -> str:
    """The size of a difference, as in `4.0 points`."""
    if math.isinf(difference):
        return "infinitely far"
    size = significant(abs(difference) * metric.unit.shown, 2)
    return f"{size} {metric.unit.of_difference or metric.unit.words}"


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
