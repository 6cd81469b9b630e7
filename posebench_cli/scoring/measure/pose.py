"""The distance between the camera centres, and the angle between the rotations."""

import numpy as np

from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics.metric import (
    Columns,
)
from posebench_cli.running import Runner
from posebench_cli.settings import Settings


def measure(scene: MatchedScene, settings: Settings, runner: Runner) -> list[Columns]:
    return [_errors(scene, run) for run in scene.runs]


def _errors(scene: MatchedScene, run: Estimates) -> Columns:
    estimate = run.cam_from_world
    distances, angles_rad = estimate.apart_from(scene.truth)
    angles_deg = np.where(estimate.valid, np.degrees(angles_rad), np.inf)
    if not scene.reference.has_orientations:
        angles_deg[:] = np.nan
    elif not run.submission.has_orientations:
        angles_deg[:] = np.inf
    return {
        "position_error": np.where(estimate.valid, distances, np.inf),
        "rotation_error_deg": angles_deg,
        "_submits_positions_alone": not run.submission.has_orientations,
    }
