"""What the library has to say about its inputs: one exception, and one record for the rest."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum


class InputError(ValueError):
    """An input or a setting cannot be used. The message gives the place, cause and remedy."""

    finding: Finding | None = None
    """The fault behind it, if it is one that `check` would list."""


class NoPosesError(InputError):
    """A file holds no poses. Among several runs of a trajectory, that is a lost run."""


class UnalignableError(InputError):
    """The poses are too few, or too alike, to fix an alignment."""


class Code(str, Enum):
    """What a finding is about. Each is equal to its text, which the JSON has."""

    __str__ = str.__str__

    # A file by itself
    UNREADABLE = "unreadable"
    MAYBE_CUT = "maybe_cut"
    LAYOUT = "layout"
    UNCLEAR_CONVENTION = "unclear_convention"
    DUPLICATE = "duplicate"
    REPEATED = "repeated"
    INVALID = "invalid"
    QUATERNION_LENGTH = "quaternion_length"
    DIGITS = "digits"
    SEVERAL_MODELS = "several_models"
    NO_CAMERAS = "no_cameras"
    SPLIT_INCOMPLETE = "split_incomplete"
    OTHER_FRAME = "other_frame"
    LOST_FRAMES = "lost_frames"
    UNPOSED_PHOTOS = "unposed_photos"
    NOT_PLAIN = "not_plain"
    NAME_FORM = "name_form"

    # Which pose is which query
    NO_MATCH = "no_match"
    AMBIGUOUS_NAME = "ambiguous_name"
    LOOSE_NAMES = "loose_names"
    PAIRED_BY_ORDER = "paired_by_order"
    UNKNOWN_QUERY = "unknown_query"
    UNMATCHED = "unmatched"
    MISSING = "missing"
    MISSING_FOLDER = "missing_folder"
    MISSING_SCENE = "missing_scene"
    UNLIKE_COVERAGE = "unlike_coverage"
    LOST_RUN = "lost_run"

    # The two sides against each other
    CONVENTION = "convention"
    FRAME = "frame"
    SCALE = "scale"
    CONSTANT_OFFSET = "constant_offset"
    BETWEEN_STAMPS = "between_stamps"
    SWAPPED = "swapped"

    # The reference
    REFERENCE_INVALID = "reference_invalid"
    FAR_POSE = "far_pose"
    FEW_POINTS = "few_points"
    INCONSISTENT_POSE = "inconsistent_pose"
    DEPTH_UNIT = "depth_unit"
    DEPTH_EDGES = "depth_edges"
    NO_BUNDLE_FLOOR = "no_bundle_floor"
    BELOW_FLOOR = "below_floor"

    # An alignment
    OUTLIERS = "outliers"
    ONE_SIDED = "one_sided"
    NO_COVARIANCE = "no_covariance"
    TOO_FEW_TO_RESAMPLE = "too_few_to_resample"
    NEARLY_COLLINEAR = "nearly_collinear"
    POOR_FIT = "poor_fit"

    # An output
    NOT_WRITTEN = "not_written"

    @property
    def is_note(self) -> bool:
        """Whether it only tells how an input was read."""
        return self in (Code.LAYOUT, Code.LOOSE_NAMES, Code.PAIRED_BY_ORDER)


@dataclass(frozen=True)
class Finding:
    """A warning beside a result, or a fault that `check` lists."""

    code: Code
    message: str
    file: str | None = None
    lines: tuple[int, ...] = ()
    examples: tuple[str, ...] = ()
    """Image names stay out of `message`, so that a summary can be shown without them."""
    details: str = ""
    """A further sentence, which may tell of the reference."""

    def __str__(self) -> str:
        place = [self.file] if self.file else []
        if self.lines:
            place.append(("line " if len(self.lines) == 1 else "lines ") + a_few(self.lines, 8))
        text = f"{', '.join(place)}: {self.message}" if place else self.message
        if self.details:
            text += f". {self.details}"
        return f"{text} ({a_few(self.examples)})" if self.examples else text


# What a cause also does to the alignment of the same file.
_SYMPTOMS = {
    Code.CONVENTION: (Code.POOR_FIT, Code.OUTLIERS, Code.NEARLY_COLLINEAR),
    Code.SCALE: (Code.POOR_FIT,),
    Code.CONSTANT_OFFSET: (Code.POOR_FIT,),
}
# As in "3 names matched with ..." and "1 gross outlier left out ...". Such counts add up.
_LEADING_COUNT = re.compile(r"(?P<count>[\d,]+) (?P<noun>[a-z ]+?)s? (?P<rest>(?:matched|left) .*)")
_MOST_FILES_OF_A_NOTE = 2
_MOST_FILES_OF_A_WARNING = 12


def without_symptoms(findings: Sequence[Finding]) -> list[Finding]:
    """Leave out each finding whose cause another finding about the same file names."""
    explained = {(code, each.file) for each in findings for code in _SYMPTOMS.get(each.code, ())}
    return [each for each in findings if (each.code, each.file) not in explained]


def condensed(findings: Iterable[Finding]) -> list[Finding]:
    """The notes first, and one finding for all the files of which the same is said."""
    alike: dict[object, list[Finding]] = {}
    for finding in dict.fromkeys(findings):
        alike.setdefault(_gist(finding), []).append(finding)
    return sorted(map(_merged, alike.values()), key=lambda finding: not finding.code.is_note)


def _gist(finding: Finding) -> object:
    """What findings must share to be merged. A warning keeps the lines that must be mended."""
    if parts := _LEADING_COUNT.fullmatch(finding.message):
        return finding.code, parts["noun"], parts["rest"]
    if finding.code.is_note:
        return finding.code, finding.message
    return finding if finding.lines else replace(finding, file=None)


def _merged(alike: Sequence[Finding]) -> Finding:
    first = alike[0]
    if len(alike) == 1:
        return first
    message = first.message
    if matches := [parts for each in alike if (parts := _LEADING_COUNT.fullmatch(each.message))]:
        total = sum(int(parts["count"].replace(",", "")) for parts in matches)
        message = f"{counted(total, matches[0]['noun'])} {matches[0]['rest']}"
    files = list(dict.fromkeys(each.file for each in alike if each.file))
    if first.code.is_note:
        return Finding(first.code, message, a_few(files, _MOST_FILES_OF_A_NOTE), (), first.examples)
    examples = (
        tuple(name for each in alike for name in each.examples) if matches else first.examples
    )
    return Finding(first.code, message, a_few(files, _MOST_FILES_OF_A_WARNING), (), examples)


def raise_first(*faults: Sequence[Finding]) -> None:
    """Raise the first fault of the first list that has any, and count the rest of that list."""
    found = next(filter(None, faults), None)
    if found is None:
        return
    message = str(found[0])
    if len(found) > 1:
        message += f". {counted(len(found) - 1, 'more fault')}: see `posebench check`"
    error = InputError(message)
    error.finding = found[0]
    raise error


def line_error(file: object, line: int, message: str) -> InputError:
    return InputError(f"{file}, line {line}: {message}")


def a_few(items: Sequence[object], most: int = 3) -> str:
    shown = ", ".join(shorten(str(item), 160) for item in items[:most])
    return f"{shown} and {len(items) - most:,} more" if len(items) > most else shown


def shorten(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def counted(number: int, noun: str, plural: str = "") -> str:
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"
