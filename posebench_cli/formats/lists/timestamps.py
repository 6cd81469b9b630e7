"""Give times to poses that are named by their stamps."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import Code, Finding
from posebench_cli.formats.lists.list_kinds import stamps_in, without_repeat
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.records.stamps import UNITS, Stamps

_SPLIT_STAMP = re.compile(r"(\d+)/(\d{1,9})")
"""The name of a row that has its seconds and nanoseconds in two columns."""
_LEAST_OVERLAP = 5
"""Two runs overlap if each has this many poses within the time that they share."""
_MOST_STEPS_BACK = 1 / 20
"""A file with a larger share of steps back in time is just not sorted."""


def with_times(poses: PoseSet, declared_per_s: float | None, titled_per_s: float | None) -> PoseSet:
    """Add `times_s`, from the names. The user or a header may say how many stamps make a second."""
    if 2 * sum("/" in name for name in poses.names) > len(poses.names):
        poses = replace(poses, names=list(map(_joined_stamp, poses.names)))
        declared_per_s = 1.0
    values = stamps_in(poses.names)
    timeless = ~np.isfinite(values)
    if timeless.any():
        # A tracker that is lost may write a line of infinities, which says nothing.
        cause = "the timestamp is not a number. Mend it, or start the line with #"
        posed = np.flatnonzero(timeless & poses.cam_from_world.valid)
        faults = [*poses.faults, *poses.finding(Code.UNREADABLE, cause, posed)]
        poses = replace(poses.only(np.flatnonzero(~timeless)), faults=faults)
        values = values[~timeless]
    stamps = Stamps(values, declared_per_s or _unless_disproved(titled_per_s, Stamps(values)))
    per_s, *others = stamps.units
    warnings = list(poses.warnings)
    if per_s != 1 and not others:
        warnings = [_with_unit(finding, UNITS[per_s]) for finding in warnings]
    return replace(
        poses,
        names=_numbered_repeats(poses.names),
        times_s=values / per_s,
        guessed_stamps_per_s=per_s if others else None,
        warnings=warnings,
        faults=[*poses.faults, *_appended_runs(poses, values)],
    )


def _unless_disproved(titled_per_s: float | None, stamps: Stamps) -> float | None:
    """People keep EuRoC's header above stamps that they have turned into seconds."""
    if titled_per_s is None or stamps.has_possible_step(titled_per_s):
        return titled_per_s
    return None if any(map(stamps.has_possible_step, UNITS)) else titled_per_s


def _joined_stamp(name: str) -> str:
    parts = _SPLIT_STAMP.fullmatch(name)
    return f"{parts[1]}.{parts[2]:0>9}" if parts else name


def _with_unit(finding: Finding, unit: str) -> Finding:
    if finding.code != Code.LAYOUT:
        return finding
    return replace(finding, message=f"{finding.message}, in {unit}")


def _numbered_repeats(names: Sequence[str]) -> list[str]:
    """Make repeated stamps unique, since real trajectories have them: `1.5`, then `1.5#2`."""
    if len(set(names)) == len(names):
        return list(names)
    seen = Counter[str]()
    unique = []
    for stamp in map(without_repeat, names):
        seen[stamp] += 1
        unique.append(f"{stamp}#{seen[stamp]}" if seen[stamp] > 1 else stamp)
    return unique


def _appended_runs(poses: PoseSet, stamps: Floats) -> list[Finding]:
    """A fault if the file starts again, and covers the same time twice."""
    restarts = np.flatnonzero(np.diff(stamps) < 0) + 1
    if not 0 < len(restarts) <= max(1, _MOST_STEPS_BACK * len(stamps)):
        return []
    stretches = np.split(np.arange(len(stamps)), restarts)
    longest = sorted(stretches, key=len, reverse=True)[:2]
    earlier, later = sorted(longest, key=lambda rows: rows[0])
    start = max(stamps[earlier[0]], stamps[later[0]])
    end = min(stamps[earlier[-1]], stamps[later[-1]])
    for rows in longest:
        if np.count_nonzero((stamps[rows] >= start) & (stamps[rows] <= end)) < _LEAST_OVERLAP:
            return []
    cause = (
        "time runs backwards here, so the file seems to hold several runs, one after the other. "
        "Write a file for each"
    )
    return [Finding(Code.UNREADABLE, cause, poses.source, poses.lines_of(later[:1]))]
