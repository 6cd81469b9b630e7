"""How sure the method is of each pose."""

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics.confidence import COLUMN
from posebench_cli.metrics.metric import Columns
from posebench_cli.running import Runner
from posebench_cli.settings import Settings


def measure(scene: MatchedScene, settings: Settings, runner: Runner) -> list[Columns]:
    """A run without any pose is rated if its method's other runs are, and so scores 0."""
    rated = {run.method for run in scene.runs if run.submission.confidences is not None}
    return [
        {COLUMN: _confidences(run), "_is_rated": True} if run.method in rated else {}
        for run in scene.runs
    ]


def _confidences(run: Estimates) -> Floats:
    """(queries,); NaN without a pose to score."""
    found = np.full(len(run.rows), np.nan)
    if run.submission.confidences is not None:
        has_pose = run.cam_from_world.valid
        found[has_pose] = run.submission.confidences[run.rows[has_pose]]
    return found
