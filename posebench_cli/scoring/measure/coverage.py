"""How much of the reference a run has poses for."""

import numpy as np

from posebench_cli.arrays import Bools
from posebench_cli.matching import timeline
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.metric import Columns, is_asked_for
from posebench_cli.running import Runner
from posebench_cli.scoring.measure import trajectory
from posebench_cli.settings import Settings


def measure(scene: MatchedScene, settings: Settings, runner: Runner) -> list[Columns]:
    is_wanted = settings.pairs or is_asked_for([COVERAGE], settings)
    if not (is_wanted or trajectory.applies(scene, settings)):
        return []
    return [{"_coverage": run.coverage} for run in scene.runs]


def covered_moments(scene: MatchedScene, run: Estimates) -> Bools:
    """Whether a valid pose answers for each moment or, without a timeline, for each query."""
    valid = run.unaligned.valid
    posed = scene.queries.chosen_from
    if posed is None or posed.times_s is None:
        return valid
    stamp_of_image = np.zeros(len(scene.reference.names), int)
    stamp_of_image[posed.images] = np.arange(len(posed.images))
    own = np.flatnonzero(run.rows >= 0)
    answers = timeline.nearest_poses(posed.times_s, stamp_of_image[scene.queries.images[own]])
    return np.isin(answers[timeline.moments(posed.times_s)], np.flatnonzero(valid[own]))
