"""Long arrays as short JSON. Most of them repeat a value, or rise in equal steps."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from posebench_cli.arrays import Ints
from posebench_cli.errors.shapes import require

SHAPE = {"values": list, "repeats?": list}
INTEGERS_SHAPE = {"steps": SHAPE}
_INFINITY = {"infinite": True}


def packed(values: NDArray[Any]) -> dict[str, Any]:
    """Each value once, with how often it repeats. NaN and None become null."""
    codes, _ = pd.factorize(values)
    starts = np.flatnonzero(np.diff(codes, prepend=-2))
    if 2 * len(starts) > len(values):
        return {"values": _cells(values)}
    repeats = np.diff(starts, append=len(values))
    return {"values": _cells(values[starts]), "repeats": repeats.tolist()}


def unpacked(record: Mapping[str, Any], length: int | None = None) -> NDArray[Any]:
    """Flags, numbers with NaN for null, or texts with None. Check `repeated_count` first."""
    cells = record["values"]
    types = set(map(type, cells))
    if dict in types:
        cells = [math.inf if cell == _INFINITY else cell for cell in cells]
        types = set(map(type, cells))
    require(types.isdisjoint((list, dict)), "errors has a value of the wrong type")
    if str in types:
        require(types <= {str, type(None)}, "errors mixes texts and numbers")
    kind = {frozenset({bool}): bool, frozenset({int}): np.int64}.get(frozenset(types), float)
    values = np.array(cells, object if str in types else kind)
    if "repeats" in record:
        repeats = record["repeats"]
        require(len(repeats) == len(values), "errors has wrong repeats")
        require(length in (None, sum(repeats)), "errors has an array of the wrong length")
        values = values.repeat(repeats)
    require(length in (None, len(values)), "errors has an array of the wrong length")
    return values


def packed_integers(values: Ints) -> dict[str, Any]:
    return {"steps": packed(np.diff(values, prepend=0))}


def unpacked_integers(
    record: Mapping[str, Any], below: int, length: int | None = None, least: int = 0
) -> Ints:
    steps = unpacked(record["steps"], length)
    require(steps.dtype == np.int64 or not len(steps), "errors has an index that is not whole")
    values = np.cumsum(steps, dtype=int)
    require(((least <= values) & (values < below)).all(), "errors has an index out of range")
    return values


def repeated_count(stored: Any) -> int:
    """How many values all the repeats within this piece of JSON would unpack to."""
    if isinstance(stored, list):
        return sum(map(repeated_count, stored))
    if not isinstance(stored, dict):
        return 0
    if not isinstance(stored.get("values"), list):
        return sum(map(repeated_count, stored.values()))
    repeats = stored.get("repeats", [])
    require(all(type(count) is int and count > 0 for count in repeats), "errors has wrong repeats")
    return sum(repeats)


def _cells(values: NDArray[Any]) -> list[Any]:
    cells = values.astype(object)
    cells[pd.isna(values)] = None
    if values.dtype.kind == "f":
        cells[np.isinf(values)] = _INFINITY
    return list(cells.tolist())
