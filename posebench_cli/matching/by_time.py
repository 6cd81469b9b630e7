"""Which stamp is which: the nearest, as in the TUM RGB-D tools and evo."""

import numpy as np

from posebench_cli.arrays import Floats, Ints


def nearest(stamps: Floats, among: Floats, max_diff: float) -> tuple[Ints, Ints]:
    """The rows of `stamps` that have one of `among` within `max_diff`, and the row of the nearest.

    A tie goes to the earlier.
    """
    times, firsts = np.unique(among, return_index=True)
    later = np.searchsorted(times, stamps).clip(max=len(times) - 1)
    earlier = (later - 1).clip(min=0)
    is_earlier_nearer = np.abs(stamps - times[earlier]) <= np.abs(times[later] - stamps)
    taken = np.where(is_earlier_nearer, earlier, later)
    matched = np.flatnonzero(np.abs(times[taken] - stamps) <= max_diff)
    return matched, firsts[taken[matched]]


def associate(reference: Floats, submission: Floats, max_diff: float) -> tuple[Ints, Ints]:
    """Rows of each that belong together. Each stamp of the shorter takes one of the longer."""
    if len(reference) < len(submission):
        return nearest(reference, submission, max_diff)
    submission_rows, reference_rows = nearest(submission, reference, max_diff)
    return reference_rows, submission_rows


def why_no_match(reference: Floats, submission: Floats, max_diff: float | None) -> str:
    """`max_diff` is None where the reference is interpolated."""
    place = "between two" if max_diff is None else f"within {max_diff:g} s"
    facts = (
        f"no stamp lies {place} of the reference's: "
        f"it runs from {_span(submission)}, and the reference from {_span(reference)}"
    )
    if submission.min() > reference.max() or submission.max() < reference.min():
        shift = reference.min() - submission.min()
        return (
            f"{facts}. The clocks differ; if both start together, add {shift:.15g} to --time-offset"
        )
    if max_diff is None:
        return f"{facts}. Give the clocks' difference as --time-offset"
    return (
        f"{facts}. Raise --max-time-diff, give the clocks' difference as --time-offset, or take "
        "the reference between its stamps with --interpolate"
    )


def _span(times: Floats) -> str:
    return f"{times.min():.15g} to {times.max():.15g}"
