"""Checks that a piece of JSON has the shape that its reader relies on.

A shape is a type, a tuple of types, a list with the shape of its items, or a dict with the shape
of each key. A key that ends in `?` may be absent, and the key `*` stands for all the keys.
"""

import math
from collections.abc import Mapping
from types import NoneType
from typing import Any

NUMBER = (float, int)
NUMBER_OR_NULL = (float, int, NoneType)
TEXT_OR_NULL = (str, NoneType)
_LARGEST_INTEGER = 2**53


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
    elif type(value) is float:
        require(math.isfinite(value), f"{place} is out of range")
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
