"""Which stamp is which: the nearest, as in the TUM RGB-D tools and evo."""

import numpy as np

from posebench_cli.arrays import Floats, Ints


def nearest(stamps: Floats, among: Floats, max_diff: float) -> tuple[Ints, Ints]:
    """The stamps that have one of `among` near enough, and which. A tie goes to the earlier."""
    times, firsts = np.unique(among, return_index=True)
    later = np.searchsorted(times, stamps).clip(max=len(times) - 1)
    earlier = (later - 1).clip(min=0)
    taken = np.where(
        np.abs(stamps - times[earlier]) <= np.abs(times[later] - stamps), earlier, later
    )
    matched = np.flatnonzero(np.abs(times[taken] - stamps) <= max_diff)
    return matched, firsts[taken[matched]]


def associate(reference: Floats, submission: Floats, max_diff: float) -> tuple[Ints, Ints]:
    """Rows of each that belong together. Each stamp of the shorter takes one of the longer."""
    if len(reference) < len(submission):
        return nearest(reference, submission, max_diff)
    return nearest(submission, reference, max_diff)[::-1]


def why_no_match(reference: Floats, submission: Floats, max_diff: float) -> str:
    spans = [f"{times.min():.15g} to {times.max():.15g}" for times in (submission, reference)]
    facts = f"no stamp lies within {max_diff:g} s of the reference's: it runs from {spans[0]}, "
    facts += f"and the reference from {spans[1]}"
    if submission.min() > reference.max() or submission.max() < reference.min():
        shift = reference.min() - submission.min()
        return (
            f"{facts}. The clocks differ; if both start together, add {shift:.15g} to --time-offset"
        )
    return f"{facts}. Raise --max-time-diff, or give the clocks' difference as --time-offset"
