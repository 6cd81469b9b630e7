"""Read an input once, to use it in any number of calls."""

from posebench_cli.findings import raise_first
from posebench_cli.formats.inputs import PosesLike, read_poses
from posebench_cli.pipeline import scenes
from posebench_cli.pipeline.read import several_models
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import DEFAULTS


def read_reference(source: PosesLike) -> PoseSet | dict[str, PoseSet]:
    """With `{scene}` in the path, or a mapping of scenes, this returns each scene by its name.

    The points are read now, so that a damaged model is refused here.
    """
    if not scenes.has_scenes(source):
        return _as_reference(read_poses(source))
    return {scene: _as_reference(poses) for scene, poses in _read_scenes(source).items()}


def read_submission(source: PosesLike) -> PoseSet | dict[str, PoseSet]:
    """With `{scene}` in the path, this returns each scene by its name."""
    return _read_scenes(source) if scenes.is_pattern(source) else read_poses(source)


def _read_scenes(source: PosesLike) -> dict[str, PoseSet]:
    return {scene: scenes.read(source, scene) for scene in scenes.find(source, [], DEFAULTS)}


def _as_reference(poses: PoseSet) -> PoseSet:
    raise_first(several_models(poses))
    poses.structure  # noqa: B018
    return poses
