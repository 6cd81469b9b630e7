"""The words of `--columns`, which say what each column of a table of poses holds."""

import re
from typing import NamedTuple

SKIP = "_"
QUATERNION = ("qw", "qx", "qy", "qz")
POSITION = ("tx", "ty", "tz")
ROTATION = ("r11", "r12", "r13", "r21", "r22", "r23", "r31", "r32", "r33")
MATRIX = ("r11", "r12", "r13", "tx", "r21", "r22", "r23", "ty", "r31", "r32", "r33", "tz")
SPLIT_TIME = ("time[s]", "time[ns]")
"""Whole seconds and their nanoseconds, as ROS writes a stamp."""
STAMPS_PER_S = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}

_TIMES = {"time": None, **{f"time[{unit}]": per_s for unit, per_s in STAMPS_PER_S.items()}}
_KNOWN = {SKIP, "name", "confidence", *_TIMES, *QUATERNION, *MATRIX}
_VOCABULARY = (
    "name, time, time[s], time[ms], time[us], time[ns], tx ty tz, qw qx qy qz, r11 to r33, "
    "confidence, and _ for a column to skip"
)


class ColumnWords(NamedTuple):
    """Columns are counted from 0."""

    words: tuple[str, ...]
    keys: tuple[int, ...]
    """The column of the name, or those of the time, or none."""
    numbers: tuple[int, ...]
    """Those of qw qx qy qz tx ty tz, of the rows of [R | t], or of tx ty tz alone."""

    @property
    def is_timed(self) -> bool:
        return any(word in _TIMES for word in self.words)

    @property
    def stamps_per_s(self) -> float | None:
        return _TIMES.get(self.words[self.keys[0]]) if self.keys else None


def parse(text: str) -> ColumnWords:
    """A `ValueError` has the rest of a sentence that starts with the option."""
    text = text.lower().replace("timestamp", "time").replace("\xb5", "u").replace("\u03bc", "u")
    words = tuple(re.findall(r"[^\s,;]+", text))
    for word in words:
        if word not in _KNOWN:
            raise ValueError(f"has no word {word[:40]!r}. Its words are {_VOCABULARY}")
        if word != SKIP and words.count(word) > 1:
            raise ValueError(f"names {word} twice")
    keys = tuple(word for word in ("name", *_TIMES) if word in words)
    if len(keys) > 1 and keys != SPLIT_TIME:
        raise ValueError(
            "takes one name or one time, by which poses are matched, or time[s] with time[ns]. "
            "Write _ for the other"
        )
    given = set(words) & {*QUATERNION, *MATRIX}
    for pose in (QUATERNION + POSITION, MATRIX, POSITION):
        if given == set(pose):
            return ColumnWords(words, tuple(map(words.index, keys)), tuple(map(words.index, pose)))
    raise ValueError("needs tx ty tz, with all of qw qx qy qz, all of r11 to r33, or neither")
