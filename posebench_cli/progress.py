"""The hook through which long loops report progress. The library itself prints nothing."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

Progress: TypeAlias = Callable[[range, str], Iterable[int]]
"""Wraps a loop's range, given a word for the work. `tqdm.tqdm` fits."""


def silent(steps: range, description: str) -> Iterable[int]:
    return steps
