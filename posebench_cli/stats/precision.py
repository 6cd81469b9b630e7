"""Precision against recall as ever less sure poses are accepted, and the area under that curve.

The definition is that of map-free relocalisation (Arnold et al., ECCV 2022). The recall is the
share of all the images whose pose is accepted, and the precision the share of those that are right.

An image's score is a signed rank. Its size is the rank of the pose's confidence, from 1 for the
least sure. It is positive for a right pose, negative for a wrong one, and 0 without a pose.
"""

from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.stats.statistic import Influence, Sample, Statistic, no_loss


class Curve(NamedTuple):
    """Each array has an entry for each level of confidence, from the surest on."""

    ranks: Floats
    entering: Ints
    """How many poses have this very confidence."""
    accepted: Ints
    """How many have it or a higher one."""
    right: Ints
    """How many of those are right."""

    @property
    def precisions(self) -> Floats:
        return np.asarray(self.right / self.accepted)


def signed_ranks(confidences: Floats, is_right: Bools) -> Floats:
    """(n,) scores. A confidence is NaN where there is no pose. Equal ones share their rank."""
    has_pose = ~np.isnan(confidences)
    ranks = np.zeros(len(confidences))
    ranks[has_pose] = np.unique(confidences[has_pose], return_inverse=True)[1] + 1
    return np.where(is_right, ranks, -ranks)


def curve(scores: Floats) -> Curve:
    """Of one run's (n,) scores."""
    posed = scores[scores != 0]
    falling, levels, entering = np.unique(-np.abs(posed), return_inverse=True, return_counts=True)
    right = np.bincount(levels[posed > 0], minlength=len(entering))
    return Curve(-falling, entering, np.cumsum(entering), np.cumsum(right))


def precisions_at(scores: Floats, recalls: Floats) -> Floats:
    """The steps whose area is the statistic. They are 0 at a recall that the poses do not reach."""
    found = curve(scores)
    levels = np.searchsorted(found.accepted / len(scores), recalls)
    return np.append(found.precisions, 0)[levels]


def _area(sample: Sample) -> float:
    found = curve(sample.scores)
    return float(found.precisions @ found.entering) / len(sample.scores)


def _influence(sample: Sample, effective_n: float) -> Influence:
    """A pose adds the precision at its own level, and moves that of each pose that is no surer."""
    scores = sample.scores
    found = curve(scores)
    has_pose = scores != 0
    levels = np.searchsorted(-found.ranks, -np.abs(scores[has_pose]))
    leverages = found.entering / found.accepted
    if_right = _from_here_on(leverages * (1 - found.precisions))
    if_wrong = _from_here_on(leverages * -found.precisions)
    of_others = np.where(scores[has_pose] > 0, if_right[levels], if_wrong[levels])
    gains = np.zeros(len(scores))
    gains[has_pose] = found.precisions[levels] + of_others
    return Influence((gains - gains.mean()) / len(scores), 1 / len(scores))


def _from_here_on(terms: Floats) -> Floats:
    return np.cumsum(terms[::-1])[::-1]


AVERAGE_PRECISION = Statistic(value=_area, influence=_influence, largest=1, failure=0, loss=no_loss)
