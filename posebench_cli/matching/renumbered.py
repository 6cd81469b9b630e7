"""Photos that nerfstudio has renamed.

`ns-process-data` copies the sorted photos to `images/frame_00001` and so on, and keeps no record
of their names. Where they were called `frame_00000` and so on, equal names are different photos.
Its COLMAP model has the new names without their folder, and Gaussian splatting drops the extension
too, so the numbers alone decide whether one side is shifted.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

RULE = "nerfstudio's numbering, which starts at 1 where the other side's starts at 0"
DOUBT = (
    "nerfstudio renames photos to images/frame_00001 and so on, and the other side's frames are "
    "numbered otherwise, so equal names may be different photos. Give both sides the same names, "
    "folders included. `ns-process-data --skip-image-processing` keeps the photos' own"
)

_FRAME = re.compile(r"(.*[/\\])?frame_([0-9]{5})(\.\w+)?")
_COPIES_FOLDER = re.compile(r"(.*[/\\])?images(_\d+)?[/\\]")
_MOST_UNSHARED = 0.1
"""Two reconstructions of the same photos may each lack this share of the other's."""


@dataclass(frozen=True)
class _Frames:
    rows: dict[int, int]
    """The place in the list of each frame's number."""
    folder: str

    @property
    def lowered(self) -> set[int]:
        """The originals' numbers, if these are nerfstudio's copies."""
        return {number - 1 for number in self.rows}


class DoubtfulNumbersError(Exception):
    """The frames seem to be renumbered, and the names do not tell how."""


def pairing(given: Sequence[str], images: Sequence[str]) -> list[int] | None:
    """Each given name's index in `images` or -1, if one side is renumbered. Else None."""
    ours = _frames(given)
    if ours is None:
        return None
    theirs = _frames(images)
    if theirs is None:
        return None
    if _is_one_ahead(ours, theirs):
        return [theirs.rows.get(number - 1, -1) for number in ours.rows]
    if _is_one_ahead(theirs, ours):
        return [theirs.rows.get(number + 1, -1) for number in ours.rows]
    if _is_doubtful(ours, theirs) or _is_doubtful(theirs, ours):
        raise DoubtfulNumbersError
    return None


def _frames(names: Sequence[str]) -> _Frames | None:
    """None unless all are numbered frames of one folder."""
    rows: dict[int, int] = {}
    folders = set()
    for row, name in enumerate(names):
        if not (parts := _FRAME.fullmatch(name)):
            return None
        rows[int(parts[2])] = row
        folders.add(parts[1] or "")
    if len(folders) != 1 or len(rows) != len(names):
        return None
    return _Frames(rows, folders.pop())


def _is_one_ahead(copies: _Frames, originals: _Frames) -> bool:
    """Whether the copies are the originals, numbered one higher from the first to the last."""
    numbers = set(originals.rows)
    lowered = copies.lowered
    if 0 in numbers:
        is_nested = lowered <= numbers or numbers <= lowered
        return is_nested and (min(lowered), max(lowered)) == (0, max(numbers))
    # Both lack the first photo. Their gaps, which are one apart, then show the shift.
    has_gaps = len(numbers) <= max(numbers) - min(numbers)
    return has_gaps and lowered == numbers


def _is_doubtful(copies: _Frames, originals: _Frames) -> bool:
    """Whether the two sides share numbers that may well stand for different photos."""
    if 0 in copies.rows or copies.rows.keys().isdisjoint(originals.rows):
        return False
    numbers = set(originals.rows)
    if 0 in numbers and max(copies.lowered) == max(numbers) and copies.lowered <= numbers:
        return True
    # Beyond that, only nerfstudio's own folder tells its copies from a part of the originals.
    if copies.folder == originals.folder or not _COPIES_FOLDER.fullmatch(copies.folder):
        return False
    if 0 in numbers or copies.lowered == numbers:
        return True
    last = max(copies.rows)
    beyond = sum(number > last for number in originals.rows)
    unshared = min(beyond, len(copies.rows.keys() - originals.rows.keys()))
    is_counted_anew = last == len(copies.rows) == len(originals.rows)
    return unshared > (0 if is_counted_anew else _MOST_UNSHARED * len(copies.rows))
