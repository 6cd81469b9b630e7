"""Which stored results compare: the same settings, and the same reference."""

import re
from collections.abc import Collection, Sequence
from dataclasses import fields
from typing import NamedTuple

import pandas as pd

from posebench_cli.errors.layout import Layout
from posebench_cli.errors.method import Errors
from posebench_cli.findings import InputError, shorten
from posebench_cli.settings import Settings, spell_option
from posebench_cli.stored.labels import Stored
from posebench_cli.stored.untested import is_whole

ANALYSIS_SETTINGS = ("thresholds", "pose_thresholds", "over_runs", "confidence", "independent")
"""Stored errors can be analysed with any value of these."""
READING_SETTINGS = (
    "convention",
    "reference_convention",
    "columns",
    "reference_columns",
    "resize",
    "sensor_offset",
    "time_offset",
)
"""They say how one method's files are read, and so are no setting of a whole table."""
_FREE_SETTINGS = {
    *READING_SETTINGS,
    "confidence_column",
    # What is read from these is in the digest.
    *("scenes", "camera", "map", "depth", "times"),
    # Which numbers there are, and which replicates they came from.
    *("metrics", "no_intervals", "summary_only", "seed", "resamples"),
}
"""Results may differ in these. Any other setting must agree, and so must one that is added."""
_SCORE_ALIKE = "Score both alike"
_MEANINGFUL = sorted(
    (field.name for field in fields(Settings) if field.name not in _FREE_SETTINGS),
    key=lambda name: name != "benchmark",  # It is the cause of the settings that it fills.
)


class _Digests(NamedTuple):
    of_all: str
    of_scenes: tuple[tuple[str, str], ...]
    """Each with its scene's name. The earliest versions have none."""


def require_same_meaning(results: Sequence[Stored], chosen: Collection[str]) -> None:
    """`chosen` are the settings that the analysis replaces for all."""
    first = results[0]
    for each in results[1:]:
        for name in _MEANINGFUL:
            if name in chosen:
                continue
            option = "the unit of length" if name == "length_unit" else spell_option(name)
            remedy = f"Choose one with {option}" if name in ANALYSIS_SETTINGS else _SCORE_ALIKE
            _require_equal(option, first, each, _setting(first, name), _setting(each, name), remedy)
        can_lack_scenes = all(x.scores.scenes and x.scores.scene_digests for x in (first, each))
        if not can_lack_scenes:
            _require_equal("--scenes", first, each, first.scores.scenes, each.scores.scenes)
    if len(results) > 1:  # The images that were left out can change the digest.
        _refuse_own_images([each for each in results if not each.scores.is_comparison])


def by_reference(results: Sequence[Stored]) -> list[list[Stored]]:
    """In the order in which the references first occur."""
    blocks: list[list[_Digests]] = []
    distinct = dict.fromkeys(map(_digests, results))
    # The fullest result of a block has the scenes by which the others are recognised.
    for each in sorted(distinct, key=lambda digests: -len(digests.of_scenes)):
        block = next((x for x in blocks if all(_agree(each, other) for other in x)), None)
        if block is None:
            blocks.append([each])
        else:
            block.append(each)
    number_of = {each: number for number, block in enumerate(blocks) for each in block}
    found: dict[int, list[Stored]] = {}
    for result in results:
        found.setdefault(number_of[_digests(result)], []).append(result)
    for own in found.values():
        _require_same_groups(own)
    return list(found.values())


def _digests(result: Stored) -> _Digests:
    scores = result.scores
    return _Digests(scores.signature.partition("|")[0], tuple(scores.scene_digests.items()))


def _agree(a: _Digests, b: _Digests) -> bool:
    of_a = dict(a.of_scenes)
    of_b = dict(b.of_scenes)
    if of_a and of_b and list(of_a) != list(of_b):
        return all(of_a[scene] == of_b[scene] for scene in of_a.keys() & of_b.keys())
    return a.of_all == b.of_all


def _require_same_groups(results: Sequence[Stored]) -> None:
    first = results[0]
    for each in results[1:]:
        if each.scores.scenes == first.scores.scenes:
            _require_equal("--queries", first, each, [*first.scores.titles], [*each.scores.titles])
    _require_same_layouts(results)
    if len(results) > 1:
        _refuse_own_images(results)


def _require_same_layouts(results: Sequence[Stored]) -> None:
    """The methods will share one layout of each scene, so no result may bring another."""
    known: dict[object, tuple[Stored, dict[str, object]]] = {}
    for each in results:
        for errors in (x.errors for x in each.scores.methods.values() if x.errors and is_whole(x)):
            for layout in errors.layouts:
                facts = _facts(layout, errors)
                key = layout.name, len(layout), layout.moments is None
                first, expected = known.setdefault(key, (each, facts))
                if differing := [what for what in facts if facts[what] != expected[what]]:
                    raise InputError(
                        f"{first.path} and {each.path} differ in {differing[0]}. {_SCORE_ALIKE}"
                    )


def _facts(layout: Layout, errors: Errors) -> dict[str, object]:
    """By their names in a message."""
    return {
        "--queries": {group: places.tolist() for group, places in layout.list_groups.items()},
        "the table of --by": {
            title: (list(errors.edges[title]), pd.Series(values).dropna().to_dict())
            for title, values in layout.attributes.items()
        },
        "their images' sequences or rigs": (layout.sequences.tolist(), layout.shots.tolist()),
    }


def _setting(result: Stored, name: str) -> object:
    if name == "align_on":  # The path may differ, and a secret result has none.
        return "|align-on|" in result.scores.signature
    if name == "by":  # The same holds here.
        return re.findall(r"\|by:([^|]*)", result.scores.signature)
    if name == "length_unit" and result.scores.settings.length_unit == "m":
        return ""  # Metres print as a model's units do, and 0.2.0 knew of none in trajectories.
    return getattr(result.scores.settings, name)


def _require_equal(
    option: str, a: Stored, b: Stored, of_a: object, of_b: object, remedy: str = _SCORE_ALIKE
) -> None:
    if of_a != of_b:
        raise InputError(
            f"{a.path} and {b.path} differ in {option} ({_spelled(of_a)} against "
            f"{_spelled(of_b)}), so their numbers do not compare. {remedy}"
        )


def _spelled(value: object, separator: str = ",") -> str:
    if isinstance(value, list | tuple) and value:
        return shorten(separator.join(_spelled(part, "/") for part in value), 100)
    if isinstance(value, float):
        return f"{value:g}"
    return "given" if value is True else str(value or "none")


def _refuse_own_images(results: Sequence[Stored]) -> None:
    for each in results:
        if each.scores.counts.get("left_out"):
            raise InputError(
                f"{each.path}: --only-submitted scored it on its own choice of images, so it "
                "does not compare with another file. Score the methods in one `compare`"
            )
