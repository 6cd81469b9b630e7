"""Strict JSON and spreadsheet-safe CSV, both at full precision."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

_FORMULA = re.compile(r"\s*[-=+@]|[\t\r]")


def to_csv(table: pd.DataFrame) -> str:
    """A failure is `inf`, and what cannot be measured is empty."""
    texts = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    guarded = {str(name): table[name].map(_as_text, na_action="ignore") for name in texts}
    return table.assign(**guarded).to_csv(index=False, lineterminator="\n")


def to_json(document: Mapping[str, Any]) -> str:
    """One line for each key and for each record, which suits `diff` and `grep`."""

    def spelled(value: Any) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n    " + ",\n    ".join(map(json.dumps, value)) + "\n  ]"
        return json.dumps(value)

    entries = (f"  {json.dumps(key)}: {spelled(plain(value))}" for key, value in document.items())
    return "{\n" + ",\n".join(entries) + "\n}\n"


def plain(value: Any) -> Any:
    """Built-in types only, with None for what JSON cannot hold."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, str | int):
        return value
    if isinstance(value, pd.DataFrame):
        rows = zip(*(plain(value[name].tolist()) for name in value), strict=True)
        return [dict(zip(value.columns.tolist(), row, strict=True)) for row in rows]
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return plain(value.tolist()) if isinstance(value, np.ndarray | np.generic) else None


def _as_text(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) else cell
