"""From the replicates of a pose to its radii, in the same way for both floors."""

import math

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.metrics.floor_kinds import LEVEL

MAX_ROTATION_DEG = 10
"""Beyond this radius the linearisation means nothing, and neither does the pose."""


def pose_changes(steps: Floats) -> list[Floats]:
    """How far each of the (count, 6) steps moves the centre, and how many degrees it turns."""
    distances = np.linalg.norm(steps[:, 3:], axis=1)
    angles_deg = np.degrees(np.linalg.norm(steps[:, :3], axis=1))
    return [distances, angles_deg]


def radius(sizes: Floats) -> Floats:
    """The 95th percentile along the last axis, whatever level the intervals have."""
    return np.sort(sizes)[..., math.ceil(LEVEL * sizes.shape[-1]) - 1]
