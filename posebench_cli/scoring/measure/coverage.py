"""How much of the reference a run has poses for."""

from posebench_cli.arrays import Bools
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
    return run.unaligned.valid if run.answers is None else run.answers >= 0
