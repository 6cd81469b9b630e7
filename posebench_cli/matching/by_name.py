"""Which name is which image: exactly, or by rules that leave exactly one candidate."""

import itertools
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from posebench_cli import names
from posebench_cli.arrays import Ints
from posebench_cli.findings import Code, Finding, a_few, counted
from posebench_cli.matching import renumbered
from posebench_cli.records.lists import QueryList
from posebench_cli.records.pose_set import PoseSet

# These bound the work for each name, whatever the names are.
_MAX_CANDIDATES = 10
_MAX_FOLDERS = 32


@dataclass(frozen=True, eq=False)
class Match:
    images: Ints
    """For each given name, the index of its image, or -1."""
    warnings: Sequence[Finding] = ()
    faults: Sequence[Finding] = ()


class Matcher:
    """Where a name fits several images loosely, those that are not `wanted` do not compete."""

    def __init__(self, images: Sequence[str], wanted: Ints | None = None) -> None:
        self._images = images
        self._wanted = wanted

    def match(self, given: PoseSet | QueryList) -> Match:
        images = self._images
        if given.names == images:
            return Match(np.arange(len(images)))
        if (match := _match_renumbered(given, images)) is not None:
            return match
        found = list(map(self._index_of_name.get, given.names, itertools.repeat(-1)))
        loose_rows = [row for row, image in enumerate(found) if image < 0]
        if not loose_rows:
            return Match(np.array(found, dtype=int))
        # Both of these lead from an image to the row that names it.
        exact = {image: row for row, image in enumerate(found) if image >= 0}
        loose: dict[int, int] = {}
        faults = []
        for row in loose_rows:
            name = given.names[row]
            candidates = self._loose.candidates(name)
            if all(image in exact for image in candidates):
                # Those images have lines of their own. With other folders this one is about
                # another image; without, it is a second line for the same.
                key = _key(_stem(name))
                twins = [image for image in candidates if _key(_stem(images[image])) == key]
                if twins and not any(_same_pose(given, exact[image], row) for image in twins):
                    faults.append(_both_fit(given, exact[twins[0]], row, images[twins[0]]))
            elif len(candidates) > 1:
                fits = a_few([images[image] for image in candidates], _MAX_CANDIDATES)
                cause = f"{name!r} is ambiguous: it fits {fits}. Write the name in full"
                faults.append(
                    Finding(Code.AMBIGUOUS_NAME, cause, given.source, given.lines_of([row]))
                )
            elif candidates[0] in loose:
                faults.append(_both_fit(given, loose[candidates[0]], row, images[candidates[0]]))
            else:
                loose[candidates[0]] = row
                found[row] = candidates[0]
        if max(found) < 0 and not faults:
            listed = images if self._wanted is None else [images[i] for i in self._wanted]
            cause = (
                f"no name matches an image. It has {a_few(given.names, 2)}; "
                f"expected names like {a_few(listed, 2)}"
            )
            faults.append(Finding(Code.NO_MATCH, cause, given.source))
        pairs = [(given.names[row], images[image]) for image, row in loose.items()]
        return Match(np.array(found, dtype=int), _loose_names(pairs, given.source), faults)

    def knows(self, name: str) -> bool:
        return name in self._index_of_name or bool(self._loose.candidates(name))

    @cached_property
    def _index_of_name(self) -> dict[str, int]:
        return dict(zip(self._images, itertools.count()))

    @cached_property
    def _loose(self) -> "_LooseIndex":
        wanted = range(len(self._images)) if self._wanted is None else self._wanted.tolist()
        return _LooseIndex(self._images, wanted)


def _loose_names(pairs: Sequence[tuple[str, str]], source: str) -> list[Finding]:
    """A note of the rules that led from each given name to its image's, if there are any pairs."""
    if not pairs:
        return []
    rules = []
    for name, image in pairs:
        rules += _rules_between(name, image)
    distinct_rules = ", ".join(dict.fromkeys(rules))
    message = f"{counted(len(pairs), 'name')} matched with {distinct_rules}"
    example = " is ".join(pairs[0])
    return [Finding(Code.LOOSE_NAMES, message, source, examples=(example,))]


def _match_renumbered(given: PoseSet | QueryList, images: Sequence[str]) -> Match | None:
    """None unless nerfstudio seems to have renamed the photos of one side."""
    try:
        found = renumbered.pairing(given.names, images)
    except renumbered.DoubtfulNumbersError:
        fault = Finding(Code.AMBIGUOUS_NAME, renumbered.DOUBT, given.source)
        return Match(np.full(len(given.names), -1), faults=[fault])
    if found is None:
        return None
    rows = [row for row, image in enumerate(found) if image >= 0]
    message = f"{counted(len(rows), 'name')} matched with {renumbered.RULE}"
    example = f"{given.names[rows[0]]} is {images[found[rows[0]]]}"
    note = Finding(Code.LOOSE_NAMES, message, given.source, examples=(example,))
    return Match(np.array(found, dtype=int), [note])


def _same_pose(given: PoseSet | QueryList, a: int, b: int) -> bool:
    if not isinstance(given, PoseSet):
        return False
    return bool(given.cam_from_world[a].equals(given.cam_from_world[b]))


def _both_fit(given: PoseSet | QueryList, a: int, b: int, image: str) -> Finding:
    cause = (
        f"{given.names[a]!r} and {given.names[b]!r} both fit {image!r}, "
        "which is ambiguous. Write the reference's names, each once"
    )
    return Finding(Code.AMBIGUOUS_NAME, cause, given.source, given.lines_of(sorted([a, b])))


class _LooseIndex:
    """Finds the wanted images that a name may mean, where either may lack leading folders."""

    def __init__(self, images: Sequence[str], wanted: Iterable[int]) -> None:
        self._stems = [_stem(name).casefold() for name in images]
        self._by_whole: dict[str, list[int]] = {}
        self._by_tail: dict[str, list[int]] = {}
        for image in wanted:
            keys = _keys(self._stems[image])
            self._by_whole.setdefault(keys[0], []).append(image)
            for key in keys:
                self._by_tail.setdefault(key, []).append(image)

    @cached_property
    def _known(self) -> set[str]:
        return set(map(_key, self._stems))

    def candidates(self, name: str) -> list[int]:
        stem = _stem(name).casefold()
        whole, *tails = _keys(stem)
        found = self._by_tail.get(whole, [])[:_MAX_CANDIDATES]
        # `db\1.jpg` is the unwanted `db/1.jpg`, not the wanted `1.jpg`.
        if found or whole not in self._known:
            for tail in tails:
                found += self._by_whole.get(tail, [])[:_MAX_CANDIDATES]
        # Both `-` and `_` may stand for `/`, but not for each other.
        return [image for image in found if {"-", "_"} not in _swaps(stem, self._stems[image])]


def _keys(stem: str) -> list[str]:
    """The name after every allowed change: whole, then with each leading folder left off."""
    parts = stem.replace("_", "-").split("/")
    return ["-".join(parts[start:]) for start in range(min(len(parts), _MAX_FOLDERS))]


def _key(stem: str) -> str:
    return stem.casefold().replace("_", "-").replace("/", "-")


def _stem(name: str) -> str:
    parts = names.stem(unicodedata.normalize("NFC", name)).replace("\\", "/").split("/")
    return "/".join([part for part in parts if part not in ("", ".")])


def _swaps(a: str, b: str) -> list[set[str]]:
    """The pairs of characters in which two stems differ, from their ends."""
    if a.endswith(b) or b.endswith(a):
        return []
    return [{x, y} for x, y in zip(a[::-1], b[::-1], strict=False) if x != y]


def _rules_between(*pair: str) -> list[str]:
    """The ways in which two names of one image differ, in words."""
    a, b = map(_stem, pair)
    a_end, b_end = (name[len(names.stem(name)) :] for name in pair)
    swaps = _swaps(a, b)
    other_case = any("/" not in swap for swap in swaps)
    applies = {
        "Unicode normalisation": not all(unicodedata.is_normalized("NFC", name) for name in pair),
        "\\ for /": ("\\" in pair[0]) != ("\\" in pair[1]),
        "- for /": {"-", "/"} in swaps,
        "_ for /": {"_", "/"} in swaps,
        "leading folders left off": len(a) != len(b),
        "another extension": a_end.lower() != b_end.lower(),
        "another letter case": other_case or (a_end != b_end and a_end.lower() == b_end.lower()),
    }
    return [rule for rule, used in applies.items() if used] or ["leading folders left off"]
