"""Lay runs against a trajectory. The queries are the poses that some run matches."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.errors.words import BY_TIME
from posebench_cli.findings import Code, Finding
from posebench_cli.geometry.poses import Poses
from posebench_cli.matching import by_time, covered_time, interpolation
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.queries import Queries
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import Settings

_LONG_STRETCH = 20
_LARGE_SHARE = 0.25
"""A stretch of so many stamps, and of this share of all, is not unmatched by chance."""


class _Matches(NamedTuple):
    """A run's matched poses, in the order of time."""

    stamps: Ints
    """The reference's nearest."""
    times_s: Floats
    """Those at which the reference is taken."""
    rows: Ints
    """Of the submission; -1 for a pose that it lacks."""

    @property
    def keys(self) -> Floats:
        """(n, 3). Several poses may take one stamp, which is then a query that many times."""
        places = np.arange(len(self.stamps))
        is_new = np.append(True, (np.diff(self.stamps) > 0) | (np.diff(self.times_s) > 0))
        repeats = places - np.maximum.accumulate(np.where(is_new, places, 0))
        return np.column_stack([self.stamps, self.times_s, repeats])


def lay_out(
    runs: Sequence[Estimates], reference: PoseSet, posed: Queries, settings: Settings
) -> tuple[Queries, list[Estimates]]:
    """`posed` has all the reference's poses. A run without times has its rows among them."""
    assert posed.times_s is not None
    times_s = posed.times_s
    matches = [_matches(run, times_s, settings) for run in runs]
    truth = reference.cam_from_world[posed.images]
    runs = [
        _judged(run, own, times_s, truth, settings) for run, own in zip(runs, matches, strict=True)
    ]
    matches = _with_missed_poses(runs, matches, times_s)
    keys = np.concatenate([own.keys for own in matches])
    union, places = np.unique(keys, axis=0, return_inverse=True)
    ends = np.cumsum([len(own.rows) for own in matches])

    laid_out = []
    for run, own, positions in zip(runs, matches, np.split(places.ravel(), ends[:-1]), strict=True):
        assert run.answers is not None
        rows = np.full(len(union), -1)
        rows[positions] = own.rows
        answers = np.where(run.answers >= 0, positions[run.answers], -1)
        is_own = np.isin(np.arange(len(union)), positions)
        laid_out.append(replace(run, rows=rows, own_queries=is_own, answers=answers))

    stamps = union[:, 0].astype(int)
    queries = replace(posed[stamps], origin=BY_TIME, chosen_from=posed)
    if settings.interpolate:
        own_s = union[:, 1]
        between = interpolation.poses_at(times_s, truth, own_s)
        names = [interpolation.name_of(time_s) for time_s in own_s.tolist()]
        queries = replace(queries, names=names, times_s=own_s, interpolated=between)
    return queries, laid_out


def no_match(run: Estimates, times_s: Floats, settings: Settings) -> Finding:
    assert run.times_s is not None
    max_diff_s = None if settings.interpolate else settings.max_time_diff
    cause = by_time.why_no_match(times_s, run.times_s, max_diff_s)
    return Finding(Code.NO_MATCH, cause, run.submission.source)


def _unmatched_stretch(run: Estimates, times_s: Floats, settings: Settings) -> list[Finding]:
    """Two slow clocks may part and meet again. The time between would be covered, yet unscored."""
    assert run.times_s is not None
    fewer_s, more_s = sorted([np.unique(run.times_s), times_s], key=len)
    wanted_s = fewer_s[interpolation.within(more_s, fewer_s)]
    matched, _ = by_time.nearest(wanted_s, more_s, settings.max_time_diff)
    longest = int(np.diff(matched).max(initial=1)) - 1
    if longest < max(_LONG_STRETCH, _LARGE_SHARE * len(wanted_s)):
        return []
    cause = (
        f"{longest:,} stamps in a row have no partner within {settings.max_time_diff:g} s, though "
        "both files have poses at that time. So only a part would be scored. Give --interpolate, "
        "or raise --max-time-diff"
    )
    return [Finding(Code.NO_MATCH, cause, run.submission.source)]


def _matches(run: Estimates, times_s: Floats, settings: Settings) -> _Matches:
    own_s = run.times_s
    if own_s is None:
        stamps: Ints = np.flatnonzero(run.rows >= 0)
        return _Matches(stamps, times_s[stamps], run.rows[stamps])
    if settings.interpolate:
        rows = interpolation.within(times_s, own_s)
        taken_s = interpolation.rounded(own_s[rows])
        _, stamps = by_time.nearest(taken_s, times_s, np.inf)
    else:
        stamps, rows = by_time.associate(times_s, own_s, settings.max_time_diff)
        taken_s = times_s[stamps]
    order = np.lexsort((own_s[rows], stamps))
    return _Matches(stamps[order], taken_s[order], rows[order])


def _judged(
    run: Estimates, matches: _Matches, times_s: Floats, truth: Poses, settings: Settings
) -> Estimates:
    """The run with its coverage. Its answers are as yet indices into its matches."""
    valid = run.submission.cam_from_world.valid
    if run.submission.sub_models is not None:
        valid &= run.submission.sub_models == 0
    rows = matches.rows
    own_s = run.times_s
    if own_s is None:
        own_s, valid, rows = matches.times_s, valid[rows], np.arange(len(rows))
    elif len(own_s) and not len(rows):
        run = replace(run, faults=[no_match(run, times_s, settings)])
    elif len(rows) and not settings.interpolate:
        run = replace(run, faults=[*run.faults, *_unmatched_stretch(run, times_s, settings)])
    answers = covered_time.answers(times_s, truth, matches.stamps, rows, own_s, valid)
    return replace(run, answers=answers, coverage=float(np.mean(answers >= 0)))


def _with_missed_poses(
    runs: Sequence[Estimates], matches: Sequence[_Matches], times_s: Floats
) -> list[_Matches]:
    """A run without poses misses those of its method's fullest run, or else the reference's."""
    found = []
    for run, own in zip(runs, matches, strict=True):
        if not len(own.rows):
            pairs = zip(runs, matches, strict=True)
            of_method = [each for other, each in pairs if other.method == run.method]
            # The times settle a tie, which the order of the runs must not.
            fullest = max(of_method, key=lambda each: (len(each.rows), each.times_s.tolist()))
            if not len(fullest.rows):
                fullest = fullest._replace(stamps=np.arange(len(times_s)), times_s=times_s)
            own = fullest._replace(rows=np.full(len(fullest.stamps), -1))
        found.append(own)
    return found
