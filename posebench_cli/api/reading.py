"""Read an input once, to use it in any number of calls."""

from posebench_cli.findings import InputError
from posebench_cli.formats.inputs import PosesLike, read_poses
from posebench_cli.pipeline.load import SEVERAL_MODELS
from posebench_cli.records.pose_set import PoseSet


def read_reference(source: PosesLike) -> PoseSet:
    """Its points are read now, so that a damaged model is refused here."""
    poses = read_poses(source)
    if poses.sub_models is not None:
        raise InputError(f"{poses.source}: {SEVERAL_MODELS}")
    poses.structure  # noqa: B018
    return poses


def read_submission(source: PosesLike) -> PoseSet:
    return read_poses(source)
