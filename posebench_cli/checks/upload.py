"""Is a file in the plain form that benchmarks' servers take, and how does it write its names?"""

import os
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from posebench_cli.findings import Code, Finding
from posebench_cli.formats import archives
from posebench_cli.formats.lists.list_kinds import are_rio10_names
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.queries import Queries
from posebench_cli.records import conventions
from posebench_cli.records.pose_set import PoseSet

BASE_NAMES = "base names"
NAME_RULES: dict[str, Callable[[str], str]] = {
    BASE_NAMES: lambda name: name.rpartition("/")[2],
    "the listed names in full": lambda name: name,
    "base names with their last folder": lambda name: "/".join(name.split("/")[-2:]),
}
_NUMBER = rb" +[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf)"
_PLAIN_LINE = re.compile(rb'(?i)(?!#|\xef\xbb\xbf)[^\s"\0]+(?:%s){7}\s*|\s*' % _NUMBER)
_REMEDY = "`posebench convert` writes that form"


def can_judge(submission: PoseSet) -> bool:
    """A pipe cannot be read again, and poses in memory have no form yet."""
    return os.path.exists(submission.source) and not Path(submission.source).is_fifo()  # noqa: PTH110


def is_bare_list(submission: PoseSet) -> bool:
    """Whether it may be meant for another server. A model, an archive or a trajectory is not."""
    is_packed = archives.holding(Path(submission.source)) is not None
    return len(submission.lines) > 0 and not (is_packed or submission.is_trajectory)


def form(submission: PoseSet) -> list[Finding]:
    path = Path(submission.source)
    lines = []
    if path.is_file() and len(submission.lines):
        with path.open("rb") as stream:
            lines = [n for n, line in enumerate(stream, 1) if not _PLAIN_LINE.fullmatch(line)]
        reordered = submission.layout != conventions.QUATERNION_FIRST
        # RIO10's server takes its lists camera to world.
        expected = submission.presumed if are_rio10_names(submission.names) else frozenset()
        has_other_convention = submission.convention - {"world-to-cam"} != expected
        if not (lines or reordered or has_other_convention):
            return []
    message = (
        "is not in the plain form that servers take: lines of `name qw qx qy qz tx ty tz` "
        f"with spaces between, world to camera, and nothing else. {_REMEDY}"
    )
    return [Finding(Code.NOT_PLAIN, message, submission.source, tuple(lines))]


def name_rules(queries: Queries, run: Estimates) -> list[str]:
    """The titles of the `NAME_RULES` that the name of every matched query follows."""
    written = run.submission.names
    matched = np.flatnonzero(run.rows >= 0).tolist()
    titles = []
    for title, spelled in NAME_RULES.items():
        if all(written[run.rows[query]] == spelled(queries.names[query]) for query in matched):
            titles.append(title)
    return titles


def names(submission: PoseSet, rules: list[str], needs_base_names: bool) -> list[Finding]:
    if BASE_NAMES in rules or (rules and not needs_base_names):
        return []
    found = f"are {rules[0]}" if rules else "differ from the listed ones by more than their folders"
    wanted = "base names" if needs_base_names else "them letter for letter"
    message = f"its names {found}, and the server takes {wanted}. {_REMEDY}, given --queries"
    return [Finding(Code.NAME_FORM, message, submission.source)]
