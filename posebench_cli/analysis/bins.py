"""From each image's value to named bins: a bin for each word, or for each range of numbers."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from posebench_cli.arrays import Floats, Ints
from posebench_cli.names import naturally_sorted


def of_values(title: str, values: NDArray[Any], edges: Sequence[float]) -> tuple[list[str], Ints]:
    """The bins' labels, and each image's bin. The last is for images without a value."""
    if pd.isna(values).all():
        return [f"no {title}"], np.zeros(len(values), int)
    return of_words(title, values) if values.dtype == object else of_numbers(title, values, edges)


def of_words(title: str, words: NDArray[Any]) -> tuple[list[str], Ints]:
    words = np.where(pd.isna(words), np.array(None), words)
    distinct = naturally_sorted(set(words) - {None})
    bins = pd.Index([*distinct, None], dtype=object).get_indexer(pd.Index(words, dtype=object))
    return [*(f"{title}={word}" for word in distinct), f"no {title}"], bins


def of_numbers(title: str, values: Floats, edges: Sequence[float]) -> tuple[list[str], Ints]:
    """Each range includes its lower edge. Without edges they are thirds."""
    known = values[~np.isnan(values)]
    edges = edges or thirds(known)
    spelled = list(map(_spelled, edges))
    if edges:
        between = [f"{low}<={title}<{high}" for low, high in pairwise(spelled)]
        labels = [f"{title}<{spelled[0]}", *between, f"{title}>={spelled[-1]}"]
    else:
        labels = [f"{title}={_spelled(known[0])}"]
    bins = np.where(np.isnan(values), len(labels), np.searchsorted(edges, values, "right"))
    return [*labels, f"no {title}"], bins


def thirds(values: Floats) -> list[float]:
    """Up to two edges, which part the values as evenly as equal ones allow."""
    distinct, counts = np.unique(values, return_counts=True)
    below = np.cumsum(counts)[:-1]
    cuts = np.arange(len(below))
    if len(cuts) > 2:
        first = int(np.abs(below - len(values) / 3).argmin())
        rest = np.delete(cuts, first)
        lower = np.minimum(below[rest], below[first])
        upper = np.maximum(below[rest], below[first])
        unevenness = lower**2 + (upper - lower) ** 2 + (len(values) - upper) ** 2
        cuts = np.sort([first, rest[unevenness.argmin()]])
    return [_round_between(float(distinct[cut]), float(distinct[cut + 1])) for cut in cuts]


def _round_between(low: float, high: float) -> float:
    """A number of few digits that is above `low`, and not above `high`."""
    rounded = (float(f"{low / 2 + high / 2:.{digits}g}") for digits in range(1, 18))
    return next((edge for edge in rounded if low < edge <= high), high)


def _spelled(number: float) -> str:
    return repr(float(number)).removesuffix(".0")
