"""Strict JSON and spreadsheet-safe CSV, both at full precision."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from posebench_cli.errors.table import Table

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
        yield "," if index else "{"
        yield f"\n  {json.dumps(key)}: "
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
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    return None


def _pieces(value: Any) -> Iterator[str]:
    chunks: Iterable[str]
    if isinstance(value, pd.DataFrame) and len(value):
        starts = range(0, len(value), _CHUNK_ROWS)
        frames = (value.iloc[start : start + _CHUNK_ROWS] for start in starts)
        chunks = map(_records, map(Table.of_frame, frames))
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        chunks = map(json.dumps, plain(value))
    else:
        yield json.dumps(plain(value))
        return
    for index, chunk in enumerate(chunks):
        yield (_BETWEEN_RECORDS if index else "[\n    ") + chunk
    yield "\n  ]"


def _records(table: Table) -> str:
    """Spelled a column at a time, which is several times faster than a dict a row."""
    fields = []
    varying_columns = []
    for name, values in table.columns.items():
        key = json.dumps(name).replace("%", "%%")
        if _is_constant(values):
            cell = json.dumps(plain(values[0])).replace("%", "%%")
            fields.append(f"{key}: {cell}")
        else:
            fields.append(f"{key}: %s")
            varying_columns.append(_cells(values))
    template = "{" + ", ".join(fields) + "}"
    rows = zip(*varying_columns, strict=True) if varying_columns else [()] * len(table)
    return _BETWEEN_RECORDS.join([template % row for row in rows])


def _is_constant(values: np.ndarray[Any, Any]) -> bool:
    if values.dtype == object and not isinstance(values[0], str):
        return bool(pd.isna(values).all())  # The others may be matrices.
    return bool((values == values[0]).all() or pd.isna(values).all())


def _cells(values: np.ndarray[Any, Any]) -> Iterable[object]:
    """Each is JSON when printed with `%s`."""
    if values.dtype.kind in "iuf":
        return np.where(np.isfinite(values), values.astype(object), "null").tolist()
    quoted = json.encoder.encode_basestring_ascii
    return [quoted(x) if isinstance(x, str) else json.dumps(plain(x)) for x in values.tolist()]


def _as_text(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) else cell
