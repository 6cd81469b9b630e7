"""Which queries have a pose that could be an outlier."""

from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics.metric import Columns
from posebench_cli.metrics.outliers import HAS_POSE
from posebench_cli.running import Runner
from posebench_cli.settings import Settings


def measure(scene: MatchedScene, settings: Settings, runner: Runner) -> list[Columns]:
    if settings.dataset.outliers is None:
        return []
    return [{HAS_POSE: run.cam_from_world.valid} for run in scene.runs]
