"""A fingerprint of the reference content that was scored against, whatever its file format."""

import hashlib

import numpy as np

from posebench_cli.arrays import Floats

_BLOCK_ROWS = 10_000
_AXIS_WEIGHTS = np.array([1, 3, 7], np.uint64)


def of(*parts: str | Floats) -> str:
    """Twelve hexadecimal digits that change with any of the texts or numbers."""
    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, str):
            hashed.update(part.encode(errors="backslashreplace") + b"\0")
        else:
            for start in range(0, len(part), _BLOCK_ROWS):
                block = part[start : start + _BLOCK_ROWS] + 0.0  # Adding zero turns -0 into 0.
                hashed.update(np.ascontiguousarray(block, "<f8").data)
    return hashed.hexdigest()[:12]


def of_points(xyz: Floats) -> int:
    """A checksum of (n, 3) points in any order, cheap enough for every image of a city.

    Stored results are set beside new ones by their digests, so it must not change.
    """
    return int(xyz.view(np.uint64).sum())


def of_cloud(xyz: Floats) -> int:
    """The same for a map, which may come in another frame than the poses."""
    bits = xyz.view(np.uint64)
    # A plain sum would lose pairs of signs, and would not see two axes swapped.
    return int(((bits ^ (bits >> 32)) @ _AXIS_WEIGHTS).sum())


def of_rounded(values: Floats) -> str:
    """A digest of four digits of each value, since the last digits differ between machines."""
    return of(*(f"{value:.4g}" for value in values.tolist()))
