"""What the JSON of `eval` and `compare` must look like to be read back.

A shape is a type, a tuple of types, a list with the shape of its items, or a dict with the shape
of each key. A key that ends in `?` may be absent, and the key `*` stands for all the keys.
"""

from collections.abc import Mapping
from types import NoneType
from typing import Any

_LARGEST_INTEGER = 2**53

_NUMBER = (float, int)
_NUMBER_OR_NULL = (float, int, NoneType)
_TEXT_OR_NULL = (str, NoneType)
_COUNTS = {"queries": int, "missing": int, "invalid": int, "*": int}
_WARNING = {"code": str, "message": str, "file": _TEXT_OR_NULL, "lines": [int], "names": [str]}
_FIT = {
    "estimator": str,
    "scale": _NUMBER,
    "uncertainty_px": _NUMBER_OR_NULL,
    "rotation_rms_deg": _NUMBER_OR_NULL,
    "cameras?": int,
}
_METHOD = {
    "counts": _COUNTS | {"extra": int},
    "group_counts?": {"*": _COUNTS},
    "notes?": [str],
    "remarks?": [str],
    "coverage_percent?": _NUMBER,
    "run_count?": int,
    "run_sources?": [str],
    "fits?": [_FIT],
    "warnings?": [_WARNING],
}
_SUMMARY_ROW = {
    "group": str,
    "metric": str,
    "value": _NUMBER_OR_NULL,
    "low": _NUMBER_OR_NULL,
    "high": _NUMBER_OR_NULL,
    "n": int,
    "effective_n": _NUMBER_OR_NULL,
    "runs?": int,
    "run_std?": _NUMBER_OR_NULL,
    "lost_runs?": int,
}
_PAIR_ROW = {
    "a": str,
    "b": str,
    "group": str,
    "metric": str,
    "difference": _NUMBER_OR_NULL,
    "low": _NUMBER_OR_NULL,
    "high": _NUMBER_OR_NULL,
    "p_value": _NUMBER_OR_NULL,
    "p_holm": _NUMBER_OR_NULL,
    "significant": bool,
    "closer_percent?": _NUMBER_OR_NULL,
    "farther_percent?": _NUMBER_OR_NULL,
    "shared_images?": int,
}
_DISAGREEMENT = {
    "a": str,
    "b": str,
    "metric": str,
    "num_only_a": int,
    "num_only_b": int,
    "only_a?": [str],
    "only_b?": [str],
}
_DEPTH_BAND = {"group": str, "nearest": _NUMBER, "farthest": _NUMBER, "position_per_px": _NUMBER}
_SHARED = {
    "signature": str,
    "settings": {"thresholds": list, "pose_thresholds": list, "metrics?": [str]},
    "query_origin": str,
    "notes": [str],
    "titles?": {"*": str},
    "sole_group?": _TEXT_OR_NULL,
    "scenes?": [str],
    "depth_bands?": [_DEPTH_BAND],
    "images?": list,
    "warnings": [_WARNING],
}

EVALUATION = _METHOD | _SHARED | {"method?": str, "rank_by?": str, "summary": [_SUMMARY_ROW]}
COMPARISON = _SHARED | {
    "methods": [_METHOD | {"method": str, "rank": int}],
    "given_order?": [str],
    "rank_by": str,
    "baseline?": _TEXT_OR_NULL,
    "summary": [_SUMMARY_ROW | {"method": str}],
    "pairs": [_PAIR_ROW],
    "disagreements": [_DISAGREEMENT],
}
SUMMARY_COLUMNS = [key.rstrip("?") for key in _SUMMARY_ROW]
PAIR_COLUMNS = [key.rstrip("?") for key in _PAIR_ROW]


class DamagedError(Exception):
    """Its message says what is wrong with a stored result."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise DamagedError(fault)


def check(value: Any, shape: Any, place: str = "") -> None:
    """`place` is the path to the value, as in `summary[3].low`."""
    if isinstance(shape, dict):
        require(type(value) is dict, f"{place} is not an object")
        _check_keys(value, shape, place)
    elif isinstance(shape, list):
        require(type(value) is list, f"{place} is not a list")
        for index, item in enumerate(value):
            check(item, shape[0], f"{place}[{index}]")
    elif type(value) not in (shape if isinstance(shape, tuple) else (shape,)):
        raise DamagedError(f"{place} has the wrong type")
    elif type(value) is int:
        least = 0 if shape is int else -_LARGEST_INTEGER  # Every whole number here is a count.
        require(least <= value <= _LARGEST_INTEGER, f"{place} is out of range")


def _check_keys(record: Mapping[str, Any], shapes: Mapping[str, Any], place: str) -> None:
    prefix = f"{place}." if place else ""
    for pattern, shape in shapes.items():
        key = pattern.rstrip("?")
        if pattern == "*":
            for name, value in record.items():
                check(value, shape, f"{place}[{name[:60]!r}]")
        elif key in record:
            check(record[key], shape, prefix + key)
        elif not pattern.endswith("?"):
            raise DamagedError(f"{prefix}{key} is missing")
