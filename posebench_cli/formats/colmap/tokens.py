"""Text split into fields by array operations. A model has tens of millions of them."""

import numpy as np

from posebench_cli.arrays import Floats, Ints

_MAX_DIGITS = 20


class Tokens:
    """Fields lie between white space or commas. Methods take arrays of field indices."""

    def __init__(self, text: bytes) -> None:
        self._text = b" " + text + b" "
        self._codes = np.frombuffer(self._text, np.uint8)
        inside = (self._codes != ord(",")) & ((self._codes > ord(" ")) | (self._codes == 0))
        edges = (inside[1:] != inside[:-1]).nonzero()[0] + 1
        self._starts, self._ends = edges[::2], edges[1::2]

    def __len__(self) -> int:
        return len(self._starts)

    def line_starts(self) -> Ints:
        """The first field of each line, and finally the number of fields."""
        breaks = (self._codes == ord("\n")).nonzero()[0]
        return np.concatenate([[0], np.searchsorted(self._starts, breaks), [len(self)]])

    def first_characters(self, fields: Ints) -> Ints:
        return self._codes[self._starts[fields]]

    def integers(self, fields: Ints) -> Ints:
        """As int64 with the bits of the unsigned value, so that -1 is 2^64 - 1."""
        starts, ends = self._starts[fields], self._ends[fields]
        negative = self._codes[starts] == ord("-")
        lengths = ends - starts - negative
        if not 0 < lengths.min(initial=1) <= lengths.max(initial=1) <= _MAX_DIGITS:
            raise ValueError("not an integer")
        values = np.zeros(len(fields), np.int64)
        for place in range(lengths.max(initial=0), 0, -1):
            digits = (self._codes.take(ends - place, mode="clip") - ord("0")) * (lengths >= place)
            if digits.max() > 9:
                raise ValueError("not an integer")
            values = 10 * values + digits
        return np.where(negative, -values, values)

    def floats(self, fields: Ints) -> Floats:
        spans = zip(
            self._starts[fields].ravel().tolist(), self._ends[fields].ravel().tolist(), strict=True
        )
        return np.array([float(self._text[start:end]) for start, end in spans]).reshape(
            fields.shape
        )
