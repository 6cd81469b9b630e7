"""What can be told from the name of an image or a file alone."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from posebench_cli.arrays import Ints

EXTENSION = (
    r"\.(?i:jpe?g|png|tiff?|bmp|p[pgbn]m|webp|exr|hei[cf]|avif|gif|jp2|jxl|dng|raw|cr[23]|nef|arw)"
)
MAX_NAME_LENGTH = 1024

_FINAL_EXTENSION = re.compile(EXTENSION + r"\Z")
_FRAME_FILE = re.compile(r"(?i)\.(pose\.txt|color)\Z")
_DIGITS = re.compile(r"([0-9]+)")
_BATCH = 10_000
_MAX_PADDED_DIGITS = 24
_ZEROS = bytes.maketrans(b"123456789", b"000000000")


def has_extension(name: str) -> bool:
    return _FINAL_EXTENSION.search(name) is not None


def without_extension(name: str) -> str:
    """Remove an image's extension. The dots in `frame.color` and `1305031.175` are kept."""
    return _FINAL_EXTENSION.sub("", name)


def stem(name: str) -> str:
    """What a frame's `.color.png` and `.pose.txt` share. Its `.depth.png` is another image."""
    name = without_extension(name)
    ending = _FRAME_FILE.search(name, max(len(name) - len(".pose.txt"), 0))
    return name[: ending.start()] if ending else name


def folder(name: str) -> str:
    return name.replace("\\", "/").rpartition("/")[0]


def distinct_file_names(sources: Sequence[str]) -> list[str]:
    """The shortest ends of the paths that tell them apart. Runs without such ends are numbered."""
    paths = [re.split(r"[/\\]", source) for source in sources]
    for length in range(1, max(map(len, paths)) + 1):
        ends = ["/".join(parts[-length:]) for parts in paths]
        if len(set(ends)) == len(ends):
            return ends
    return [f"run {number}" for number in range(1, len(sources) + 1)]


def natural_order(names: Sequence[str]) -> Ints:
    """The indices that sort `frame2` before `frame10`, and keep each folder's images together."""
    shapes = {name.encode(errors="replace").translate(_ZEROS) for name in names}
    keys = names
    # Where all names have their digits in the same places, their plain order is that already.
    if len(shapes) > 1:
        digit_runs = re.findall(b"0+", b" ".join(shapes))
        width = min(max(map(len, digit_runs), default=0), _MAX_PADDED_DIGITS)
        keys = []
        for start in range(0, len(names), _BATCH):
            keys += _padded(names[start : start + _BATCH], width)
    return np.array(sorted(range(len(names)), key=keys.__getitem__), dtype=int)


def naturally_sorted(names: Iterable[str]) -> list[str]:
    listed = list(names)
    return [listed[index] for index in natural_order(listed)]


def _padded(names: Sequence[str], width: int) -> list[str]:
    """Sort keys, with each number this wide. Splitting them all at once is twice as fast."""
    parts = (name.replace("\\", "/").replace("\n", " ").rpartition("/") for name in names)
    pieces = _DIGITS.split("\n".join([f"{parent}\0{base}" for parent, _, base in parts]))
    pieces[1::2] = [digits.zfill(width) for digits in pieces[1::2]]
    padded = "".join(pieces).split("\n")
    # The name itself breaks ties, as between `frame01` and `frame1`.
    return [f"{key}\0{name}" for key, name in zip(padded, names, strict=True)]


def sequence_ids(names: Iterable[str]) -> Ints:
    """A number for each name's folder, which is taken to be its sequence."""
    return numbered(map(folder, names))


def numbered(labels: Iterable[str]) -> Ints:
    """A number for each label, counted from 0 in the order in which the labels first appear."""
    ids: dict[str, int] = {}
    return np.array([ids.setdefault(label, len(ids)) for label in labels], dtype=int)
