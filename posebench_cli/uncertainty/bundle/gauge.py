"""Align each replicate to the reference, as `--align sim3` does, to first order.

A motion is (images, 6, replicates): how each camera's body turns, in radians, and how its centre
shifts, both in the world's frame.
"""

import numpy as np

from posebench_cli.arrays import Bools, Floats
from posebench_cli.uncertainty.bundle.limits import MIN_IMAGES

_TRIAL_REPLICATES = 32
_TRIAL_ROUNDS = 30
_ROUNDS = 12
# A camera that moves this many times as much as the median one is left out, as an outlier is.
_OUTLIER_FACTOR = 10
_TINY = 1e-100


def in_world(steps: Floats, rotations: Floats) -> Floats:
    """The motions of steps in the cameras' frames."""
    return np.concatenate([-rotations.mT @ steps[:, :3], rotations.mT @ steps[:, 3:6]], axis=1)


def aligned(motions: Floats, centres: Floats, anchors: Bools) -> Floats:
    """The motions without the similarity that fits the firmly held ones of the anchors."""
    firm = anchors.copy()
    firm[anchors] = _firmly_held(motions[anchors, :, :_TRIAL_REPLICATES], centres[anchors])
    return _without_similarity(motions, centres, firm / firm.sum())


def _firmly_held(motions: Floats, centres: Floats) -> Bools:
    """One loose camera would drag a plain fit along, so the fit is reweighted until it lets go."""
    weights = np.ones(len(centres))
    for _ in range(_TRIAL_ROUNDS):
        motions = _without_similarity(motions, centres, weights / weights.sum(), rounds=0)
        squares = (motions**2).reshape(len(centres), 2, -1).sum(axis=2) + _TINY
        excess = (squares / np.median(squares, axis=0)).max(axis=1)
        weights = 1 / (1 + excess) ** 2
    firm = excess < _OUTLIER_FACTOR**2
    return firm if firm.sum() >= MIN_IMAGES else np.ones(len(firm), bool)


def _without_similarity(
    motions: Floats, centres: Floats, weights: Floats, rounds: int = _ROUNDS
) -> Floats:
    """The `pose` estimator: orientations and positions count by their own residual variances."""
    arms = centres - weights @ centres
    weighted_arms = weights[:, None] * arms
    # (images, 3, 3): how each centre shifts with a turn of the world.
    levers = np.cross(np.eye(3), arms[:, None]).mT
    mean = np.tensordot(weights, motions, 1)
    turns = motions[:, :3] - mean[:3]
    shifts = motions[:, 3:] - mean[3:] - levers @ mean[:3]
    growth = np.tensordot(weighted_arms, shifts, 2) / (np.vdot(weighted_arms, arms) + _TINY)
    shifts -= arms[:, :, None] * growth

    # The orientations are now fitted. The positions ask for a further turn, of (replicates, 3).
    weighted_levers = weights[:, None, None] * levers
    inertia = np.tensordot(weighted_levers, levers, ([0, 1], [0, 1]))
    torque = np.tensordot(shifts, weighted_levers, ([0, 1], [0, 1]))
    turn_squares = weights @ (turns**2).sum(axis=1)
    shift_squares = weights @ (shifts**2).sum(axis=1)
    freedom = 1 - 4 / (3 * np.count_nonzero(weights))
    further = np.zeros_like(torque)
    for _ in range(rounds):
        turns_left = turn_squares + (further**2).sum(axis=1)
        shifts_left = shift_squares + (further * (further @ inertia - 2 * torque)).sum(axis=1)
        trust = freedom * turns_left / np.maximum(shifts_left, 1e-9 * shift_squares + _TINY)
        trust = trust[:, None, None]
        further = np.linalg.solve(trust * inertia + np.eye(3), trust * torque[..., None])[..., 0]
    return np.concatenate([turns - further.T, shifts - levers @ further.T], axis=1)
