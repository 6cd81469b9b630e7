"""Precision against recall as ever less sure poses are accepted, and the area under that curve.

The definition is that of map-free relocalisation (Arnold et al., ECCV 2022). The recall is the
share of all the images whose pose is accepted, and the precision the share of those that are right.

An image's score is a signed rank. Its size is the rank of the pose's confidence, from 1 for the
least sure. It is positive for a right pose, negative for a wrong one, and 0 without a pose.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.stats import intervals
from posebench_cli.stats.linear import Linear
from posebench_cli.stats.sample import Sample
from posebench_cli.stats.statistic import Statistic

_BLUNDER = math.sqrt(2)
"""A wrong pose at the recall r costs as much as -ln r images. This is the root mean square."""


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


def _areas(scores: Floats) -> Floats:
    curves = map(curve, scores)
    return np.array([each.precisions @ each.entering for each in curves]) / scores.shape[1]


def _influences(scores: Floats) -> Floats:
    """(n,), whose mean is the area (the influence function: Hampel, JASA 69, 1974).

    A pose adds the precision at its own level, and moves that of every pose that is no surer.
    """
    found = curve(scores)
    has_pose = scores != 0
    levels = np.searchsorted(-found.ranks, -np.abs(scores[has_pose]))
    leverages = found.entering / found.accepted
    if_right = _from_here_on(leverages * (1 - found.precisions))
    if_wrong = _from_here_on(leverages * -found.precisions)
    moves = np.where(scores[has_pose] > 0, if_right[levels], if_wrong[levels])
    influences = np.zeros(len(scores))
    influences[has_pose] = found.precisions[levels] + moves
    return influences


def _from_here_on(terms: Floats) -> Floats:
    return np.cumsum(terms[::-1])[::-1]


def _linearise(scores: Floats, sample: Sample) -> Linear:
    influences = np.empty(scores.shape)
    for rows in sample.design.part_rows:
        influences[:, rows] = [_influences(run) for run in scores[:, rows]]
    weights = sample.design.weights
    step = _BLUNDER * float(weights @ weights)
    return Linear(runs=influences @ weights, series=influences.mean(axis=0), step=step)


def _bounds(method: Linear, sample: Sample, confidence: float) -> intervals.Bounds:
    """Wrong poses among the surest are rare and costly, so the low bound allows for one more."""
    value = float(method.runs.mean().clip(0, 1))
    images = sample.effective_n
    variance = sample.variance(method.series)
    down, up = intervals.bounded_margins(value, variance, images, confidence)
    of_blunder = variance.quantile(confidence) * _BLUNDER * value / images
    return intervals.with_runs(method.runs, np.hypot(down, of_blunder), up, variance, confidence)


AVERAGE_PRECISION = Statistic(
    of_part=_areas,
    linearise=_linearise,
    bounds=_bounds,
    largest=1,
    failure=0,
    loss=partial(np.full_like, fill_value=np.nan),
    pools_as_mean=False,
)
