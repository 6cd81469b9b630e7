"""What the numbers in a sample of lines show: unit quaternions, or rotation matrices."""

import itertools

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.formats.text import cells, dialect

TOLERANCE = 0.02
"""How far a quaternion's length or a matrix's products may be off. Two decimals stay within it."""
_ROUGH_TOLERANCE = 0.25
_GRID = np.arange(16).reshape(4, 4)
_MATRICES = {
    "4x4 matrix": _GRID,
    "4x4 matrix by columns": _GRID.T,
    "3x4 matrix": _GRID[:3],
    "3x3 matrix": np.arange(9).reshape(3, 3),
}
_MATRIX_STARTS = 8
"""A matrix that starts later is a further column, after a whole pose."""


def as_numbers(rows: list[list[str]]) -> Floats:
    """(n, usual width): the cells as numbers, with NaN for text."""
    width = min(cells.usual_width(rows), dialect.SAMPLED_CELLS)
    found = []
    for row in rows:
        padded = row + [""] * width
        found.append([cells.number(cell) for cell in padded[:width]])
    return np.array(found, dtype=float).reshape(len(rows), width)


def informative(values: Floats) -> Floats:
    """The distinct rows that are finite and not all zero.

    Failed lines prove nothing, and a stand-in for failure must count only once.
    """
    usable = (np.abs(values) < 1e50).all(axis=1) & values.any(axis=1)
    distinct = set(map(tuple, values[usable].tolist()))
    return np.array(list(distinct)).reshape(len(distinct), values.shape[1])


def unit_score(quaternions: Floats) -> float:
    """0 unless most of (n, 4) rows have nearly unit length, and 1 if all have it exactly."""
    off = np.abs(np.linalg.norm(informative(quaternions), axis=1) - 1)
    near = (off < TOLERANCE).sum()
    exact = (off < 1e-4).sum()
    return float(near + exact) / (2 * len(off)) if 2 * near > len(off) else 0


def unit_scores(values: Floats, first: int = 1) -> dict[int, float]:
    """By column from `first` on, the `unit_score` of the four columns that start there."""
    return {i: unit_score(values[:, i : i + 4]) for i in range(first, values.shape[1] - 3)}


def are_roughly_unit(quaternions: Floats) -> bool:
    """Whether nine in ten of (n, 4) rows are as near to unit length as a regressor leaves them."""
    off = np.abs(np.linalg.norm(informative(quaternions), axis=1) - 1)
    return bool(len(off) and np.mean(off < _ROUGH_TOLERANCE) >= 0.9)


def find_matrix(values: Floats) -> tuple[str, Ints] | None:
    """The kind of matrix that the rows hold, and the column of each of its entries."""
    for (kind, grid), start in itertools.product(_MATRICES.items(), range(_MATRIX_STARTS)):
        if start + grid.size <= values.shape[1] and are_matrices(values[:, start + grid]):
            return kind, start + grid
    return None


def are_matrices(matrices: Floats) -> bool:
    """Whether most have three orthogonal rows, and any fourth row is 0 0 0 1."""
    flat = matrices.reshape(len(matrices), -1)
    flat = informative(flat[matrices[:, :3, :3].any(axis=(1, 2))])
    matrices = flat.reshape(-1, *matrices.shape[1:])
    products = matrices[:, :3, :3] @ matrices[:, :3, :3].mT
    scale = np.trace(products, axis1=1, axis2=2)[:, None, None] / 3
    fits = (np.abs(products - scale * np.eye(3)) < TOLERANCE * scale).all(axis=(1, 2))
    if matrices.shape[1] == 4:
        fits &= np.abs(matrices[:, 3] - [0, 0, 0, 1]).max(axis=1) < 1e-5
    return bool(2 * fits.sum() > len(fits))


def has_positions_alone(values: Floats) -> bool:
    """Whether the lines are TUM's, with a stamp and a position but no quaternion."""
    if values.shape[1] != 8 or not np.isfinite(values[:, 0]).all():
        return False
    filled = np.nan_to_num(values) != 0
    # A plain list of turns about the origin is zero only in its last three columns.
    is_quaternion = unit_score(values[:, 1:5]) > 0
    return bool(filled[:, 1:4].any() and not filled[:, 4:].any() and not is_quaternion)
