"""Which name is which image: exactly, or by rules that leave exactly one candidate."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from posebench_cli.arrays import Ints
from posebench_cli.findings import Finding, a_few, counted
from posebench_cli.records.lists import QueryList
from posebench_cli.records.names import without_extension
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
        self._wanted = range(len(images)) if wanted is None else wanted.tolist()
        self._index_of_name = {name: index for index, name in enumerate(images)}

    def match(self, given: PoseSet | QueryList) -> Match:
        images, found = self._images, [self._index_of_name.get(name, -1) for name in given.names]
        loose_rows = [row for row, image in enumerate(found) if image < 0]
        if not loose_rows:
            return Match(np.array(found, dtype=int))
        exact, row_of_image = set(found), dict[int, int]()
        faults = []
        for row in loose_rows:
            name = given.names[row]
            candidates = self._loose.candidates(name)
            if exact.issuperset(candidates):
                continue  # Those images have lines of their own, so this one is about another.
            if len(candidates) > 1:
                fits = a_few([images[image] for image in candidates], _MAX_CANDIDATES)
                cause = f"{name!r} is ambiguous: it fits {fits}. Write the name in full"
                faults.append(Finding("ambiguous_name", cause, given.source, given.lines_of([row])))
            elif (first := row_of_image.setdefault(candidates[0], row)) != row:
                cause = (
                    f"{given.names[first]!r} and {name!r} both fit {images[candidates[0]]!r}, "
                    "which is ambiguous. Write the reference's names"
                )
                lines = given.lines_of([first, row])
                faults.append(Finding("ambiguous_name", cause, given.source, lines))
            else:
                found[row] = candidates[0]
        if max(found) < 0 and not faults:
            listed = [images[image] for image in self._wanted]
            cause = (
                f"no name matches an image. It has {a_few(given.names, 2)}; "
                f"expected names like {a_few(listed, 2)}"
            )
            faults.append(Finding("no_match", cause, given.source))
        pairs = [(given.names[row], images[image]) for image, row in row_of_image.items()]
        return Match(np.array(found, dtype=int), _note_rules(given.source, pairs), faults)

    def knows(self, name: str) -> bool:
        return name in self._index_of_name or bool(self._loose.candidates(name))

    @cached_property
    def _loose(self) -> "_LooseIndex":
        return _LooseIndex(self._images, self._wanted)


class _LooseIndex:
    def __init__(self, images: Sequence[str], wanted: Iterable[int]) -> None:
        self._by_whole: dict[str, list[int]] = {}
        self._by_tail: dict[str, list[int]] = {}
        for image in wanted:
            keys = _keys(images[image])
            self._by_whole.setdefault(keys[0], []).append(image)
            for key in keys:
                self._by_tail.setdefault(key, []).append(image)
        self._known = {_keys(name)[0] for name in images}

    def candidates(self, name: str) -> list[int]:
        whole, *tails = _keys(name)
        found = self._by_tail.get(whole, [])[:_MAX_CANDIDATES]
        # `db\1.jpg` is the unwanted `db/1.jpg`, not the wanted `1.jpg`.
        if found or whole not in self._known:
            for tail in tails:
                found += self._by_whole.get(tail, [])[:_MAX_CANDIDATES]
        return found


def _keys(name: str) -> list[str]:
    """The name after every allowed change: whole, then with each leading folder left off."""
    parts = _stem(name).casefold().split("/")
    return ["-".join(parts[start:]) for start in range(min(len(parts), _MAX_FOLDERS))]


def _stem(name: str) -> str:
    parts = without_extension(unicodedata.normalize("NFC", name)).replace("\\", "/").split("/")
    return "/".join([part for part in parts if part not in ("", ".")])


def _note_rules(source: str, pairs: list[tuple[str, str]]) -> list[Finding]:
    if not pairs:
        return []
    rules = dict.fromkeys(rule for pair in pairs for rule in _rules_between(*pair))
    message = f"{counted(len(pairs), 'name')} matched with {', '.join(rules)}"
    return [Finding("loose_names", message, source, examples=(" is ".join(pairs[0]),))]


def _rules_between(*names: str) -> list[str]:
    a, b = map(_stem, names)
    a_end, b_end = (name[len(without_extension(name)) :] for name in names)
    shared = min(len(a), len(b))
    a_tail, b_tail = a[len(a) - shared :], b[len(b) - shared :]
    other_case = a_tail.replace("/", "-") != b_tail.replace("/", "-")
    applies = {
        "Unicode normalisation": not all(unicodedata.is_normalized("NFC", name) for name in names),
        "\\ for /": ("\\" in names[0]) != ("\\" in names[1]),
        "- for /": a_tail.count("/") != b_tail.count("/"),
        "leading folders left off": len(a) != len(b),
        "another extension": a_end.lower() != b_end.lower(),
        "another letter case": other_case or (a_end != b_end and a_end.lower() == b_end.lower()),
    }
    return [rule for rule, used in applies.items() if used] or ["leading folders left off"]
