"""Strict JSON and spreadsheet-safe CSV, both at full precision."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

_FORMULA = re.compile(r"\s*[-=+@]|[\t\r]")
_CHUNK_ROWS = 20_000
_BETWEEN_RECORDS = ",\n    "


def to_csv(table: pd.DataFrame) -> str:
    """A failure is `inf`, and what cannot be measured is empty."""
    texts = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    guarded = {str(name): table[name].map(_as_text, na_action="ignore") for name in texts}
    return table.assign(**guarded).to_csv(index=False, lineterminator="\n")


def to_json(document: Mapping[str, Any]) -> Iterator[str]:
    """In pieces. It has a line for each key and for each record, which suits `diff` and `grep`."""
    for index, (key, value) in enumerate(document.items()):
        yield f"{',' if index else '{'}\n  {json.dumps(key)}: "
        yield from _pieces(value)
    yield "\n}\n"


def plain(value: Any) -> Any:
    """Built-in types only, with None for what JSON cannot hold."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, str | int):
        return value
    if isinstance(value, pd.DataFrame):
        return plain(value.to_dict("records"))
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return plain(value.tolist()) if isinstance(value, np.ndarray | np.generic) else None


def _pieces(value: Any) -> Iterator[str]:
    chunks: Iterable[str]
    if isinstance(value, pd.DataFrame) and len(value):
        starts = range(0, len(value), _CHUNK_ROWS)
        chunks = (_records(value.iloc[start : start + _CHUNK_ROWS]) for start in starts)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        chunks = map(json.dumps, plain(value))
    else:
        yield json.dumps(plain(value))
        return
    for index, chunk in enumerate(chunks):
        yield (_BETWEEN_RECORDS if index else "[\n    ") + chunk
    yield "\n  ]"


def _records(table: pd.DataFrame) -> str:
    """Spelled a column at a time, which is several times faster than a dict a row."""
    fields, varying = [], []
    for name, values in table.items():
        if values.isna().all() or (values.dtype != object and (values == values.iloc[0]).all()):
            fields.append(json.dumps({name: plain(values.iloc[0])})[1:-1].replace("%", "%%"))
        else:
            fields.append(json.dumps(name).replace("%", "%%") + ": %s")
            varying.append(_cells(values.to_numpy()))
    rows = zip(*varying, strict=True) if varying else [()] * len(table)
    return _BETWEEN_RECORDS.join(map(("{" + ", ".join(fields) + "}").__mod__, rows))


def _cells(values: np.ndarray[Any, Any]) -> Iterable[object]:
    """Each is JSON when printed with `%s`."""
    if values.dtype.kind in "iuf":
        return np.where(np.isfinite(values), values.astype(object), "null").tolist()
    quoted = json.encoder.encode_basestring_ascii
    return [quoted(x) if isinstance(x, str) else json.dumps(plain(x)) for x in values.tolist()]


def _as_text(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) else cell
