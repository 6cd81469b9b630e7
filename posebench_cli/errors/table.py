"""A run's rows, as plain arrays. pandas takes longer to find a short column than to score it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from posebench_cli.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Table:
    """What is not known is NaN among numbers, and None among texts."""

    columns: Mapping[str, NDArray[Any]]
    """Tables share these, so they must not be changed."""
    row_count: int

    @staticmethod
    def of(columns: Mapping[str, Any], row_count: int) -> Table:
        """Each column has an entry for each row, or is one value for all."""
        return Table({name: _array(each, row_count) for name, each in columns.items()}, row_count)

    @staticmethod
    def of_rows(rows: Sequence[Sequence[Any]], names: Sequence[str]) -> Table:
        columns = {name: [row[index] for row in rows] for index, name in enumerate(names)}
        return Table.of(columns, len(rows))

    @staticmethod
    def of_frame(frame: pd.DataFrame) -> Table:
        return Table({str(name): _of_series(each) for name, each in frame.items()}, len(frame))

    @staticmethod
    def joined(tables: Sequence[Table]) -> Table:
        """One below the other, with every column that any of them has."""
        if len(tables) == 1:
            return tables[0]
        known = {name: values for table in tables for name, values in table.columns.items()}
        columns = {}
        for name, values in known.items():
            unknown = None if values.dtype == object else np.nan
            parts = [x[name] if name in x else np.full(len(x), unknown) for x in tables]
            columns[name] = np.concatenate(parts)
        return Table(columns, sum(map(len, tables)))

    def __len__(self) -> int:
        return self.row_count

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.columns[name]

    def numbers(self, name: str) -> Floats:
        """The column as floats. It is all NaN if it was not measured."""
        return np.asarray(self[name], float) if name in self else np.full(len(self), np.nan)

    def is_flagged(self, name: str) -> bool:
        """Whether any row has this flag set."""
        return bool((self.numbers(name) == 1).any())

    def texts(self, name: str) -> list[str]:
        """The column's texts, without the rows that have none."""
        cells = self[name].tolist() if name in self else []
        return [cell for cell in cells if isinstance(cell, str) and cell]

    def has_values(self, name: str) -> bool:
        return name in self and not pd.isna(self[name]).all()

    def at(self, rows: Ints | Bools) -> Table:
        count = int(np.count_nonzero(rows)) if rows.dtype == bool else len(rows)
        return Table({name: values[rows] for name, values in self.columns.items()}, count)

    def records(self) -> list[dict[str, Any]]:
        """Each row, with Python's own numbers."""
        cells = (values.tolist() for values in self.columns.values())
        return [dict(zip(self, row, strict=True)) for row in zip(*cells, strict=True)]

    def with_columns(self, columns: Mapping[str, Any]) -> Table:
        return Table({**self.columns, **Table.of(columns, len(self)).columns}, len(self))

    def only(self, names: Iterable[str]) -> Table:
        return Table({name: self[name] for name in names}, len(self))

    def exported(self) -> Table:
        return self.only(filter(is_exported, self))

    def to_frame(self) -> pd.DataFrame:
        """It shares the arrays."""
        return pd.DataFrame(dict(self.columns), copy=False)


def is_exported(name: str) -> bool:
    """Whether the CSV has this column."""
    return not name.startswith("_")


def _array(values: Any, count: int) -> NDArray[Any]:
    if isinstance(values, np.ndarray):
        return values.astype(object) if values.dtype.kind == "U" else values
    if not isinstance(values, list | tuple):
        return _array([values], 1).repeat(count)
    has_texts = any(isinstance(each, str) for each in values)
    return np.array(values, object if has_texts else None)


def _of_series(values: pd.Series[Any]) -> NDArray[Any]:
    if pd.api.types.is_numeric_dtype(values):
        return values.to_numpy()
    cells = values.to_numpy(object, copy=True)
    cells[pd.isna(cells)] = None
    return cells
