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
        if isinstance(settings.confidence_column, int):
            _require_one_width([run.submission for run in runs], settings.confidence_column)
    rated = {run.method for run in runs if run.submission.confidences is not None}
    for run in runs:
        poses = run.submission
        if run.method in rated and poses.confidences is None and poses.cam_from_world.valid.any():
            raise InputError(
                f"{_lack(poses)}, but the method's other scenes or runs have confidences"
            )


def _require_one_width(submissions: Sequence[PoseSet], column: int) -> None:
    """In files of different widths, one number may be a count here and a focal length there."""
    rated = (poses for poses in submissions if poses.confidences is not None and poses.line_width)
    by_width = {poses.line_width: poses.source for poses in rated}
    if len(by_width) > 1:
        (width, source), (other_width, other), *_ = by_width.items()
        raise InputError(
            f"{source}: has {width} columns and {other} has {other_width}, so column {column} may "
            "hold different things. Give each a header, and --confidence-column the title"
        )


def _lack(poses: PoseSet) -> str:
    return f"{poses.source} {poses.why_no_confidences or 'holds no confidences'}"
