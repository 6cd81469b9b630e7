"""Read an input once, to use it in any number of calls."""

from posebench_cli.findings import raise_first
from posebench_cli.formats.inputs import PosesLike, read_poses
from posebench_cli.formats.lists.reading import Declaration
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.scoring.load import confidences, read, scenes
from posebench_cli.settings import DEFAULTS, Settings


def read_reference(source: PosesLike, *, columns: str = "") -> PoseSet | dict[str, PoseSet]:
    """With `{scene}` in the path, or a mapping of scenes, this returns each scene by its name.

    `columns` is as `--reference-columns`. The points are read now, so that a damaged model is
    refused here.
    """
    declaration = read.of_reference(Settings(reference_columns=columns))
    if not scenes.has_scenes(source):
        return _as_reference(read_poses(source, declaration))
    by_scene = _read_scenes(source, declaration)
    return {scene: _as_reference(poses) for scene, poses in by_scene.items()}


def read_submission(
    source: PosesLike, *, columns: str = "", confidence_column: int | str | None = None
) -> PoseSet | dict[str, PoseSet]:
    """With `{scene}` in the path, this returns each scene by its name.

    A file's columns are read now or never, so they are named here, as in `--columns` and
    `--confidence-column`.
    """
    declaration = read.of_submission(Settings(columns=columns, confidence_column=confidence_column))
    if not scenes.is_pattern(source):
        return _as_submission(read_poses(source, declaration), declaration)
    by_scene = _read_scenes(source, declaration)
    return {scene: _as_submission(poses, declaration) for scene, poses in by_scene.items()}


def _read_scenes(source: PosesLike, declaration: Declaration) -> dict[str, PoseSet]:
    names = scenes.find(source, [], DEFAULTS)
    return {scene: scenes.read(source, scene, declaration) for scene in names}


def _as_submission(poses: PoseSet, declaration: Declaration) -> PoseSet:
    if declaration.confidence_column is not None:
        confidences.require([poses])
    return poses


def _as_reference(poses: PoseSet) -> PoseSet:
    raise_first(read.several_models(poses))
    poses.structure  # noqa: B018
    return poses
