"""Which submissions must have confidences. A method has them in all its files, or in none."""

from collections.abc import Sequence

from posebench_cli.findings import InputError
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import Settings


def require(submissions: Sequence[PoseSet]) -> None:
    """Refuse submissions of which none has confidences."""
    if submissions and all(poses.confidences is None for poses in submissions):
        first = next((poses for poses in submissions if poses.names), submissions[0])
        raise InputError(f"--confidence-column: {_lack(first)}")


def check(scenes: Sequence[MatchedScene], settings: Settings) -> None:
    """A benchmark's column may be absent, but one that the user named must be somewhere."""
    runs = [run for scene in scenes for run in scene.runs]
    if settings.confidence_column != settings.dataset.confidence_column:
        require([run.submission for run in runs])
    rated = {run.method for run in runs if run.submission.confidences is not None}
    for run in runs:
        poses = run.submission
        if run.method in rated and poses.confidences is None and poses.cam_from_world.valid.any():
            raise InputError(
                f"{_lack(poses)}, but the method's other scenes or runs have confidences"
            )


def _lack(poses: PoseSet) -> str:
    return f"{poses.source} {poses.why_no_confidences or 'holds no confidences'}"
