"""Read an input once, to use it in any number of calls."""

from posebench_cli.findings import raise_first
from posebench_cli.formats.inputs import PosesLike, read_poses
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.scoring.load import confidences, scenes
from posebench_cli.scoring.load.read import several_models
from posebench_cli.settings import DEFAULTS, Settings


def read_reference(source: PosesLike) -> PoseSet | dict[str, PoseSet]:
    """With `{scene}` in the path, or a mapping of scenes, this returns each scene by its name.

    The points are read now, so that a damaged model is refused here.
    """
    if not scenes.has_scenes(source):
        return _as_reference(read_poses(source))
    return {scene: _as_reference(poses) for scene, poses in _read_scenes(source).items()}


def read_submission(
    source: PosesLike, *, confidence_column: int | str | None = None
) -> PoseSet | dict[str, PoseSet]:
    """With `{scene}` in the path, this returns each scene by its name.

    A file's confidences are read now or never, so their column is given here.
    """
    column = Settings(confidence_column=confidence_column).confidence_column
    if not scenes.is_pattern(source):
        return _as_submission(read_poses(source, column), column)
    by_scene = _read_scenes(source, column)
    return {scene: _as_submission(poses, column) for scene, poses in by_scene.items()}


def _read_scenes(source: PosesLike, column: int | str | None = None) -> dict[str, PoseSet]:
    names = scenes.find(source, [], DEFAULTS)
    return {scene: scenes.read(source, scene, column) for scene in names}


def _as_submission(poses: PoseSet, column: int | str | None) -> PoseSet:
    if column is not None:
        confidences.require([poses])
    return poses


def _as_reference(poses: PoseSet) -> PoseSet:
    raise_first(several_models(poses))
    poses.structure  # noqa: B018
    return poses
