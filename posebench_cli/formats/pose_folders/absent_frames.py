"""Which pose files a sequence lacks, where its frames are numbered from `frame-000000` on."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

_FRAME_FILE = re.compile(r"(?P<start>(?:seq-\d\d-)?frame-)(?P<number>[0-9]{6})\.(?P<kind>.+)")
_SEVEN_SCENES = ("chess", "fire", "heads", "office", "pumpkin", "redkitchen", "stairs")
_SEVEN_SCENES_LENGTHS = (500, 1000)
_LEAST_ALIKE = 3
"""This many sequences of one length show that the others had it too."""


def absent_poses(listing: Iterable[str], length: int = 0) -> Iterator[str]:
    """The pose files that a folder lacks, up to `length` or the last frame that has any file."""
    lengths: dict[str, int] = {}
    present = set(listing)
    for match in filter(None, map(_FRAME_FILE.fullmatch, present)):
        start = match["start"]
        lengths[start] = max(lengths.get(start, length), int(match["number"]) + 1)
    for start, count in sorted(lengths.items()):
        for number in range(count):
            name = f"{start}{number:06}.pose.txt"
            if name not in present:
                yield name


def full_length(scene: str, names: Iterable[str]) -> int:
    """How many frames each sequence should have, or 0 if that cannot be told.

    In 7-Scenes, all the sequences of a scene are equally long. `names` start with their sequence.
    """
    lengths = list(Counter(name.partition("/")[0] for name in names).values())
    longest = max(lengths, default=0)
    is_published = scene in _SEVEN_SCENES and longest in _SEVEN_SCENES_LENGTHS
    is_usual = lengths.count(longest) >= max(_LEAST_ALIKE, len(lengths) - 1)
    return longest if is_published or is_usual else 0
