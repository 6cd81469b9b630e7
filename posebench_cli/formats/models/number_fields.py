"""Text split into fields by array operations. A model has tens of millions of them."""

import numpy as np

from posebench_cli.arrays import Floats, Ints

_MAX_DIGITS = 20
_MAX_DECIMAL_LENGTH = 17
_POWERS_OF_TEN = np.array([float(10**power) for power in range(_MAX_DECIMAL_LENGTH)])


class Tokens:
    """Fields lie between white space or commas. Methods take arrays of field indices."""

    def __init__(self, text: bytes) -> None:
        self._text = b" " + text + b" "
        self._codes = np.frombuffer(self._text, np.uint8)
        inside = (self._codes != ord(",")) & ((self._codes > ord(" ")) | (self._codes == 0))
        edges = (inside[1:] != inside[:-1]).nonzero()[0] + 1
        self._starts = edges[::2]
        self._ends = edges[1::2]

    def __len__(self) -> int:
        return len(self._starts)

    def data_lines(self) -> tuple[Ints, Ints]:
        """The first field and the number of fields of each line that is not blank or a comment."""
        breaks = (self._codes == ord("\n")).nonzero()[0]
        bounds = np.concatenate([[0], np.searchsorted(self._starts, breaks), [len(self)]])
        sizes = np.diff(bounds)
        firsts = bounds[:-1][sizes > 0]
        sizes = sizes[sizes > 0]
        is_data = self._codes[self._starts[firsts]] != ord("#")
        return firsts[is_data], sizes[is_data]

    def integers(self, fields: Ints) -> Ints:
        """As int64 with the bits of the unsigned value, so that -1 is 2^64 - 1."""
        starts = self._starts[fields]
        ends = self._ends[fields]
        negative = self._codes[starts] == ord("-")
        lengths = ends - starts - negative
        if not 0 < lengths.min(initial=1) <= lengths.max(initial=1) <= _MAX_DIGITS:
            raise ValueError("not an integer")
        values = np.zeros(len(fields), np.int64)
        for place in range(lengths.max(initial=0), 0, -1):
            # Multiplying by a mask zeroes what lies outside a field, and keeps the byte type.
            digits = (self._codes.take(ends - place, mode="clip") - ord("0")) * (lengths >= place)
            if digits.max() > 9:
                raise ValueError("not an integer")
            values = 10 * values + digits
        return np.where(negative, -values, values)

    def floats(self, firsts: Ints, columns: int) -> Floats:
        """(n, columns): the fields from each first one on, exactly as `float` reads them."""
        fields = np.add.outer(firsts, np.arange(columns)).ravel()
        starts = self._starts[fields]
        ends = self._ends[fields]
        values = self._short_decimals(starts, ends)
        rest = np.flatnonzero(np.isnan(values))
        spans = zip(starts[rest].tolist(), ends[rest].tolist(), strict=True)
        values[rest] = [float(self._text[start:end]) for start, end in spans]
        return values.reshape(-1, columns)

    def _short_decimals(self, starts: Ints, ends: Ints) -> Floats:
        """NaN for any field that is not like -12.345.

        Digits below 2^53 and a power of ten up to 10^22 are both exact, so their quotient is
        correctly rounded (Clinger, "How to read floating point numbers accurately", 1990).
        """
        negative = self._codes[starts] == ord("-")
        starts = starts + negative
        lengths = np.where(ends - starts <= _MAX_DECIMAL_LENGTH, ends - starts, 0).astype(np.uint8)
        whole = np.zeros(len(starts))
        digits, points, decimals = np.zeros((3, len(starts)), np.uint8)
        for place in range(lengths.max(initial=0)):
            codes = self._codes[place:].take(starts, mode="clip") * (lengths > place)
            is_digit = (codes - ord("0") < 10).view(np.uint8)
            # A digit shifts the number by one place, and any other byte leaves it as it is.
            whole *= 1 + 9 * is_digit
            whole += (codes - ord("0")) * is_digit
            digits += is_digit
            decimals += is_digit * points
            points += codes == ord(".")
        plain = (digits > 0) & (points <= 1) & (digits + points == lengths) & (whole < 2**53)
        values = np.where(plain, whole / _POWERS_OF_TEN.take(decimals, mode="clip"), np.nan)
        return np.where(negative, -values, values)


def repeated_fields(firsts: Ints, counts: Ints, step: int) -> Ints:
    """`first`, `first + step` and so on, `count` of them for each first, all in one array."""
    earlier = np.cumsum(counts) - counts
    return np.repeat(firsts - step * earlier, counts) + step * np.arange(counts.sum())
