"""The tables of a stored result. JSON has null for both an infinity and a NaN; here they part."""

import math
import sys
from collections.abc import Mapping, Sequence
from operator import itemgetter
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd

from posebench_cli.errors.shapes import require
from posebench_cli.errors.words import ALL, ATTRIBUTE_PREFIX
from posebench_cli.results.scores import PAIR_COLUMNS, SUMMARY_COLUMNS, Record

_OPTIONAL_TEXT_COLUMNS = ("point_source", "floor_status", "bundle_status")
_TEXT_COLUMNS = ("method", "name", "group", "status", *_OPTIONAL_TEXT_COLUMNS)
_PERCENTS_OF_IMAGES = ("closer_percent", "farther_percent")
_WITHOUT_POSE = ("missing", "invalid", "unaligned")


def summary(rows: Sequence[Record]) -> pd.DataFrame:
    records = []
    for row in rows:
        # A metric that cannot be measured has no row, and only an interval has an effective n.
        value = _number(row["value"], math.inf)
        has_interval = row["low"] is not None or row["effective_n"] is not None
        open_end = math.inf if has_interval else math.nan
        records.append(
            (
                row["group"],
                row["metric"],
                value,
                _number(row["low"], open_end if math.isinf(value) else math.nan),
                _number(row["high"], open_end),
                row["n"],
                _number(row["effective_n"]),
                row.get("runs", 1),
                _number(row.get("run_std")),
                row.get("lost_runs", 0),
            )
        )
    return pd.DataFrame(records, columns=SUMMARY_COLUMNS)


def pairs(rows: Sequence[Record], summary_rows: Sequence[Record], level: float) -> pd.DataFrame:
    """`level` is that of the tests, such as 0.05."""
    values = {(row["method"], row["group"], row["metric"]): row["value"] for row in summary_rows}
    records = []
    for row in rows:
        key_a = (row["a"], row["group"], row["metric"])
        key_b = (row["b"], row["group"], row["metric"])
        require(key_a in values and key_b in values, "pairs has a row that the summary lacks")
        is_a_infinite = values[key_a] is None
        difference = _number(row["difference"], math.inf if is_a_infinite else -math.inf)
        open_low, open_high = _open_ends(difference, row["p_value"], level)
        numbers = {
            "difference": difference,
            "low": _number(row["low"], open_low),
            "high": _number(row["high"], open_high),
            "p_value": _number(row["p_value"]),
            "p_holm": _number(row["p_holm"]),
        }
        if "shared_images" in row:
            numbers |= {name: _number(row.get(name)) for name in _PERCENTS_OF_IMAGES}
            is_known = not math.isnan(sum(numbers[name] for name in _PERCENTS_OF_IMAGES))
            require(is_known or not row["shared_images"], "pairs lacks a closer_percent")
        require(row.keys() == rows[0].keys(), "the rows of pairs have different keys")
        records.append({**row, **numbers})
    # Older exports and secret ones lack some columns.
    return pd.DataFrame(records, columns=[x for x in PAIR_COLUMNS if not rows or x in rows[0]])


def images(rows: Sequence[Any]) -> pd.DataFrame:
    """Every null is a NaN here. `with_failures` then finds the infinities."""
    require(set(map(type, rows)) == {dict}, "images has a row that is not an object")
    keys = rows[0].keys()
    require(keys >= {"name", "group", "status", "position_error"}, "images lacks a column")
    is_even = set(map(len, rows)) == {len(keys)} and set().union(*rows) == keys
    require(is_even, "the rows of images have different keys")
    columns = zip(*map(itemgetter(*keys), rows), strict=True)
    table = pd.DataFrame(dict(zip(keys, map(_column, keys, columns), strict=True)), copy=False)
    return table if "run" in table else table.assign(run=1)


def with_failures(table: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    """One method's images in a result without `errors`, with an infinity for each failure."""
    pooled = summary[summary["group"] == ALL]
    scored = dict(zip(pooled["metric"], pooled["n"], strict=True))
    lacks_pose = table["status"].isin(_WITHOUT_POSE)
    has_points = table["num_points"] > 0 if "num_points" in table else False
    fails_in_pixels = (lacks_pose & has_points) | (table["status"] == "unprojectable")
    every_focal_counts = scored.get("median_focal_error") == max(scored.values(), default=0)
    is_failure: Mapping[str, Any] = {
        "max_reproj_px": fails_in_pixels,
        "mean_reproj_px": fails_in_pixels,
        "dcre": fails_in_pixels,
        "position_error": True,
        "rotation_error_deg": "median_rotation_error_deg" in scored,
        "focal_error": (lacks_pose | every_focal_counts) & ("median_focal_error" in scored),
    }
    mended = {
        name: table[name].mask(table[name].isna() & failed, np.inf)
        for name, failed in is_failure.items()
        if name in table
    }
    return table.assign(**mended)


def _number(value: float | None, null: float = math.nan) -> float:
    return null if value is None else float(value)


def _open_ends(difference: float, p_value: float | None, level: float) -> tuple[float, float]:
    """What a null means at the low and at the high end of a difference's interval."""
    if p_value is None:
        return math.nan, math.nan
    if math.isinf(difference) and p_value <= level:  # Such an interval leaves out zero.
        return difference, difference
    return -math.inf, math.inf


def _column(name: str, cells: Sequence[Any]) -> Any:
    types = set(map(type, cells))
    fault = f"the column {name[:60]!r} of images has the wrong type"
    if name.startswith(ATTRIBUTE_PREFIX) and str in types:
        require(types <= {str, NoneType}, fault)
        return list(cells)
    if name in _TEXT_COLUMNS:
        may_be_null = name in _OPTIONAL_TEXT_COLUMNS
        require(types <= ({str, NoneType} if may_be_null else {str}), fault)
        # A leaderboard's results all have the same names, which then take their room only once.
        return list(cells if NoneType in types else map(sys.intern, cells))
    require(types <= {int, float, NoneType}, fault)
    if types == {NoneType}:
        return np.full(len(cells), np.nan)
    numbers = np.array(cells, dtype=np.int64 if types == {int} else float)
    require(not np.isinf(numbers).any(), f"the column {name[:60]!r} of images is out of range")
    return numbers
