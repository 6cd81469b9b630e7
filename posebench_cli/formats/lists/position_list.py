"""Trajectories without orientations: `timestamp x y z`."""

import numpy as np

from posebench_cli.formats.lists import list_kinds
from posebench_cli.formats.lists.reading import Declaration, Reading, UnknownColumnsError
from posebench_cli.formats.text import cells, dialect, headers
from posebench_cli.formats.text.columns import Columns
from posebench_cli.formats.text.dialect import Survey
from posebench_cli.records.stamps import Stamps

_COLUMNS = Columns(numbers=(1, 2, 3))
_POSE_WIDTH = 7
_LEAST_IN_ORDER = 0.9
"""Of the steps of a clock that shows no dates, this share must go one way."""


def recognises(survey: Survey) -> bool:
    """Whether each line starts with a number, or a header names a position and nothing else."""
    rows = _COLUMNS.sample(survey)
    stamps = list_kinds.stamps_in([row[0] for row in rows])
    has_header = any(
        headers.vectors(titles) and len(titles) < _POSE_WIDTH and not in_comment
        for _, titles, in_comment in dialect.header_lines(survey)
    )
    return bool(rows) and (has_header or bool(np.isfinite(stamps).all()))


def decide(survey: Survey, declaration: Declaration) -> Reading:
    """Any table of four columns has this shape, so the first must behave like a clock."""
    rows = _COLUMNS.sample(survey)
    width = cells.usual_width(rows)
    if width != 4 and (width != 5 or declaration.confidence_column is None):
        raise UnknownColumnsError(f"no known format has lines of {width} cells")
    for number, titles, _ in dialect.header_lines(survey):
        vectors = [headers.along(axes, "xyz") for axes in headers.vectors(titles).values()]
        if len(titles) == width and vectors != [_COLUMNS.numbers]:
            raise UnknownColumnsError(f"the header is not `{list_kinds.POSITIONS.spelled}`", number)
    stamps = list_kinds.stamps_in([row[0] for row in rows])
    if not np.isfinite(stamps).all():
        raise UnknownColumnsError("the lines have a name and a position, but no orientation")
    steps = np.diff(stamps)
    in_order = max(np.count_nonzero(steps >= 0), np.count_nonzero(steps <= 0))
    is_clock = in_order >= _LEAST_IN_ORDER * len(steps) or Stamps(stamps).are_dates
    if not (is_clock and list_kinds.are_times(stamps)):
        raise UnknownColumnsError("the lines have four numbers, and the first may be no time")
    return Reading(columns=_COLUMNS)
