"""The column of a list that says how sure the method is of each pose."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from posebench_cli.findings import Code, InputError, shorten
from posebench_cli.formats.lists.reading import Reading
from posebench_cli.formats.text import cells, dialect, headers
from posebench_cli.formats.text.dialect import Survey
from posebench_cli.records.pose_set import PoseSet

TITLE = "confidence"
"""That of the column in the files that posebench writes."""


def located(survey: Survey, reading: Reading, wanted: int | str | None) -> int | None:
    """The wanted column, counted from 0. None if there is no such title."""
    columns = reading.columns
    if wanted is None:
        return None
    column = wanted - 1 if isinstance(wanted, int) else _titled(survey, reading, wanted)
    of_pose: Sequence[int] = columns.numbers
    if reading.matrix.startswith("4x4"):
        of_pose = range(min(of_pose), min(of_pose) + 16)
    if column in of_pose or column in columns.names:
        held = "a part of the pose" if column in of_pose else "the name or the time"
        raise InputError(
            f"{survey.source}: column {wanted!r} holds {held}, not a confidence. The first column "
            f"is 1, and the pose ends in column {max(of_pose) + 1}"
        )
    return column


def rated(poses: PoseSet, texts: Sequence[str], wanted: int | str | None) -> PoseSet:
    """The poses with the confidences in these cells. There are no cells without such a title."""
    if wanted is None:
        return poses
    texts = [cells.unquote(text.strip()) for text in texts]
    if not any(texts):
        return replace(poses, why_no_confidences=f"has no column {wanted!r}")
    values = list(map(cells.number, texts))
    confidences = np.array(values, dtype=float)
    is_valid = poses.cam_from_world.valid
    words = np.flatnonzero(is_valid & np.array([value is None for value in values]))
    if len(words):
        cause = f"the confidence {shorten(texts[words[0]], 30)!r} is not a number"
        poses = replace(
            poses, faults=[*poses.faults, *poses.finding(Code.UNREADABLE, cause, words)]
        )
        confidences[words] = 0  # The fault says all, so they get no warning too.
    if is_valid.any() and not np.isfinite(confidences[is_valid]).any():
        return replace(poses, why_no_confidences=f"has no finite number in column {wanted!r}")
    return poses.with_confidences(confidences)


def _titled(survey: Survey, reading: Reading, wanted: str) -> int | None:
    """A header that the pose was not read by counts if it has a title for each cell."""
    width = cells.usual_width(reading.columns.sample(survey))
    others = [titles for _, titles, _ in dialect.header_lines(survey) if len(titles) == width]
    words = headers.titles(wanted)
    for titles in (reading.titles, *others):
        found = [column for column, title in enumerate(titles) if title == "_".join(words)]
        if len(found) > 1:
            raise InputError(f"{survey.source}: two columns are called {wanted!r}. Give a number")
        if found:
            return found[0]
    return None
