"""The one rule for whether a method solves an image: most of its runs that have the image do.

A score is an error in multiples of the threshold, so under 1 is solved. It is NaN where a run
has no such image. The middle run solves an image exactly if most runs do, so it stands for them.
"""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from posebench_cli.arrays import Bools, Floats, Ints

_Value = TypeVar("_Value", bound=np.generic)


def failing_where_lost(run_scores: Floats, is_lost: Bools) -> Floats:
    """(runs, images), as both arguments are. A lost run solves none of the images that it has."""
    return np.where(is_lost & ~np.isnan(run_scores), np.inf, run_scores)


def middle_runs(run_scores: Floats) -> Ints:
    """(images,): the run with the median score. Of two middle runs it is the worse."""
    middle = np.count_nonzero(~np.isnan(run_scores), axis=0) // 2
    best_first = np.argsort(run_scores, axis=0, kind="stable")
    return in_runs(best_first, middle)


def middle_scores(run_scores: Floats) -> Floats:
    """(images,): the method's score; NaN if none of its runs has the image."""
    return in_runs(run_scores, middle_runs(run_scores))


def in_runs(values: NDArray[_Value], runs: Ints) -> NDArray[_Value]:
    """From (runs, images) to (images,): each image's value in the run that is given for it."""
    return np.take_along_axis(values, runs[None], axis=0)[0]


def solves(scores: Floats) -> Bools:
    return scores < 1


def fails(scores: Floats) -> Bools:
    """An image without a score is neither solved nor failed."""
    return scores >= 1


def only_by_first(first_scores: Floats, second_scores: Floats) -> Ints:
    """The images that one method solves and another fails, from the middle scores of each."""
    return np.flatnonzero(solves(first_scores) & fails(second_scores))
