"""Read an input once, to use it in any number of calls."""

from posebench_cli.findings import raise_first
from posebench_cli.formats.inputs import PosesLike
from posebench_cli.pipeline import scenes
from posebench_cli.pipeline.read import several_models
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import DEFAULTS


def read_reference(source: PosesLike) -> PoseSet | dict[str, PoseSet]:
    """With `{scene}` in the path, or a mapping of scenes, this returns each scene by its name.

    The points are read now, so that a damaged model is refused here.
    """
    found = {}
    for scene in scenes.find(source, [], DEFAULTS):
        poses = scenes.read(source, scene)
        raise_first(several_models(poses))
        poses.structure  # noqa: B018
        found[scene] = poses
    return found if scenes.has_scenes(source) else found[""]


def read_submission(source: PosesLike) -> PoseSet | dict[str, PoseSet]:
    """With `{scene}` in the path, or a mapping of scenes, this returns each scene by its name."""
    found = {scene: scenes.read(source, scene) for scene in scenes.find(source, [], DEFAULTS)}
    return found if scenes.has_scenes(source) else found[""]
