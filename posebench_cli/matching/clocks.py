"""Put a reference and a submission on one clock, in seconds."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import InputError
from posebench_cli.matching.by_time import associate
from posebench_cli.names import without_extension
from posebench_cli.records.lists import QueryList
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.records.stamps import UNITS, Stamps
from posebench_cli.settings import Settings

_CLEAR_OVERLAP = 0.05
"""The share of their time that two files must have in common to prove two different units."""


class Clock(NamedTuple):
    reference_s: Floats
    own_s: Floats
    """These include `--time-offset`."""


def stamps_of(poses: PoseSet) -> Stamps | None:
    """The stamps of a trajectory, or those that the images are named after; else None."""
    if poses.times_s is not None:
        per_s = poses.guessed_stamps_per_s
        return Stamps(poses.times_s * per_s) if per_s else Stamps(poses.times_s, stated_per_s=1)
    return _stamps_in(poses.names) if poses.named else None


def _stamps_in(names: Sequence[str]) -> Stamps | None:
    """None unless each name, without its folders and extension, is a number of its own."""
    try:
        values = np.array([float(without_extension(PurePosixPath(n).name)) for n in names])
    except ValueError:
        return None
    if not np.isfinite(values).all() or len(np.unique(values)) < len(values):
        return None
    return Stamps(values)


def of_list(reference: PoseSet, listed: QueryList, settings: Settings) -> Clock | None:
    """None unless the list has times, which it does not spell as the trajectory does."""
    own = None if reference.times_s is None else _stamps_in(listed.names)
    of_reference = stamps_of(reference) if own else None
    if own is None or of_reference is None or set(listed.names) <= set(reference.names):
        return None
    # A list is on the reference's clock.
    return common(of_reference, own, listed.source, replace(settings, time_offset=0))


def common(reference: Stamps, own: Stamps, source: str, settings: Settings) -> Clock:
    """The times in seconds, under the units that fit best. An error cites `source`."""
    clocks = {}
    merits = {}
    for per_s in sorted(reference.units):
        fit = _best_fit(reference, per_s, own, settings.time_offset)
        clocks[per_s] = Clock(reference.values / per_s, fit.times_s)
        merits[per_s] = round(fit.overlap, 6), fit.has_usual_step + reference.has_usual_step(per_s)
    best_merit = max(merits.values())
    best, *rivals = (per_s for per_s, merit in merits.items() if merit == best_merit)
    for rival in rivals:
        if not _match_alike(clocks[best], clocks[rival], settings.max_time_diff):
            raise InputError(
                f"{source}: the stamps may be {UNITS[best]} or {UNITS[rival]}, which match "
                "differently. Which are they? Say so with --reference-columns, as in "
                "'time[ms] tx ty tz qx qy qz qw', or with `timestamp[ms]` in the header"
            )
    return clocks[best]


class _Fit(NamedTuple):
    overlap: float
    has_usual_step: bool
    times_s: Floats


def _best_fit(reference: Stamps, reference_per_s: float, own: Stamps, offset_s: float) -> _Fit:
    fits = []
    for per_s in own.units:
        times_s = own.values / per_s + offset_s
        overlap = _overlap(reference.values / reference_per_s, times_s)
        # Any file overlaps a little with another once it is shrunk a thousandfold.
        if per_s != reference_per_s and overlap < _CLEAR_OVERLAP and len(own.units) > 1:
            overlap = 0
        fits.append(_Fit(overlap, own.has_usual_step(per_s), times_s))
    return max(fits, key=lambda fit: fit.overlap)


def _overlap(a_s: Floats, b_s: Floats) -> float:
    """The time that both span, as a share of the time that either spans."""
    if not len(a_s) or not len(b_s):
        return 0
    both = min(a_s.max(), b_s.max()) - max(a_s.min(), b_s.min())
    either = max(a_s.max(), b_s.max()) - min(a_s.min(), b_s.min())
    if both < 0:
        return 0
    # A single stamp within the other's time has an overlap too.
    return max(float(both / either) if either else 1, 1e-6)


def _match_alike(a: Clock, b: Clock, max_diff_s: float) -> bool:
    """Whether both clocks pair the same stamps."""
    if not len(a.own_s):
        return True
    return np.array_equal(associate(*a, max_diff_s), associate(*b, max_diff_s))
