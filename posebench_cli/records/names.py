"""What can be told from an image's name alone."""

import re
from collections.abc import Iterable

import numpy as np

from posebench_cli.arrays import Ints

EXTENSION = (
    r"\.(?i:jpe?g|png|tiff?|bmp|p[pgbn]m|webp|exr|hei[cf]|avif|gif|jp2|jxl|dng|raw|cr[23]|nef|arw)"
)
MAX_NAME_LENGTH = 1024

_FINAL_EXTENSION = re.compile(EXTENSION + r"\Z")
_FRAME_FILE = re.compile(r"(?i)\.(pose\.txt|color)\Z")
_DIGITS = re.compile(r"[0-9]+")


def has_extension(name: str) -> bool:
    return _FINAL_EXTENSION.search(name) is not None


def without_extension(name: str) -> str:
    """Only image extensions count: the dots in `frame.color` and `1305031.175` are kept."""
    return _FINAL_EXTENSION.sub("", name)


def stem(name: str) -> str:
    """What a frame's `.color.png` and `.pose.txt` share. Its `.depth.png` is another image."""
    name = without_extension(name)
    ending = _FRAME_FILE.search(name, max(len(name) - len(".pose.txt"), 0))
    return name[: ending.start()] if ending else name


def folder(name: str) -> str:
    return name.replace("\\", "/").rpartition("/")[0]


def natural_key(name: str) -> tuple[str, str]:
    """Sorts `frame2` before `frame10`, and keeps each folder's images together."""
    parent, _, base = name.replace("\\", "/").rpartition("/")
    return _DIGITS.sub(lambda digits: digits[0].zfill(24), f"{parent}\0{base}"), name


def sequence_ids(names: Iterable[str]) -> Ints:
    """A number for each name's folder, which is taken to be its sequence."""
    ids: dict[str, int] = {}
    return np.array([ids.setdefault(folder(name), len(ids)) for name in names], dtype=int)
