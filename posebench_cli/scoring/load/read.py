"""One scene's reference or submission, as the settings say to read it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from posebench_cli.checks import numbers
from posebench_cli.checks.offset import has_own_calibration
from posebench_cli.findings import (
    Code,
    Finding,
    InputError,
    NoPosesError,
    a_few,
)
from posebench_cli.formats import files
from posebench_cli.formats.datasets import map_free, matching_challenge
from posebench_cli.formats.inputs import PosesLike
from posebench_cli.formats.lists.reading import SPELLED, Declaration
from posebench_cli.matching.by_name import Matcher
from posebench_cli.records import sensors
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.scoring.load import scenes
from posebench_cli.settings import Settings, convention_words

_NO_POSES = f"holds no poses. Each line should be `{SPELLED}`"


def of_submission(settings: Settings) -> Declaration:
    return Declaration(settings.columns, settings.confidence_column)


def of_reference(settings: Settings) -> Declaration:
    return Declaration(settings.reference_columns, option="--reference-columns")


def submission(source: PosesLike, scene: str, settings: Settings) -> PoseSet:
    """A scene that is absent, or a file without poses, gives an empty set that says so."""
    upload = settings.dataset.scene_upload
    if not scenes.exists(source, scene):
        name = scenes.name_of(source, scene)
        cause = "does not exist, so the scene's queries are missing. --scenes leaves a scene out"
        details = upload.if_absent if upload else ""
        warning = Finding(Code.MISSING_SCENE, cause, name, details=details)
        return _without_poses(name, warnings=[warning])
    try:
        poses = scenes.read(source, scene, of_submission(settings))
    except NoPosesError:
        name = files.source_name(Path(scenes.name_of(source, scene)))
        if upload and scene:
            # Such a server takes an empty file for a scene in which every image failed.
            cause = "holds no poses, so the scene's queries are missing"
            return _without_poses(name, warnings=[Finding(Code.MISSING_SCENE, cause, name)])
        return _without_poses(name, faults=[Finding(Code.UNREADABLE, _NO_POSES, name)])
    poses = without_split_faults(poses.read_as(convention_words(settings.convention)))
    poses = _with_note_of_lengths(poses)
    if settings.resize:
        poses = replace(poses, resize=settings.resize)
    if unclear := numbers.unclear_header(poses, "--convention"):
        poses = replace(poses, faults=[*poses.faults, *unclear])
    # A method's own pose files are the colour camera's; only the dataset's come with a split.
    if poses.is_download:
        poses = _calibrated(poses, settings)
    if not settings.sensor_offset:
        return poses
    if not poses.has_orientations:
        raise InputError(f"{poses.source}: has no orientations, which --sensor-offset needs")
    return sensors.with_offset(poses, settings.sensor_offset)


def with_best_cluster(poses: PoseSet, truth: PoseSet) -> PoseSet:
    """Of the challenge's clusters, the one that has most of this scene's images is scored."""
    if poses.sub_models is None or not matching_challenge.names_a_scene(Path(poses.source)):
        return poses
    images = Matcher(truth.names).match(poses).images
    is_shared = (images >= 0) & poses.cam_from_world.valid
    shared = np.bincount(poses.sub_models, weights=is_shared)
    ranks = np.argsort(np.argsort(-shared, kind="stable"))
    return replace(poses, sub_models=ranks[poses.sub_models])


def _without_poses(
    source: str, *, warnings: Sequence[Finding] = (), faults: Sequence[Finding] = ()
) -> PoseSet:
    no_rows = np.empty((0, 7))
    return PoseSet(source=source, names=[], numbers=no_rows, warnings=warnings, faults=faults)


def as_lost_if_empty(poses: PoseSet) -> PoseSet:
    if [fault.message for fault in poses.faults] != [_NO_POSES]:
        return poses
    warning = Finding(Code.LOST_RUN, "is lost: it holds no poses", poses.source)
    return replace(poses, faults=[], warnings=[warning])


def reference(source: PosesLike, scene: str, settings: Settings) -> PoseSet:
    poses = scenes.read(source, scene, of_reference(settings))
    poses = poses.read_as(convention_words(settings.reference_convention))
    poses = _without_placeholder_orientations(_with_note_of_lengths(poses))
    option = "--reference-convention"
    faults = numbers.unclear_header(poses, option) or numbers.misplaced_quaternions(poses, option)
    faults += several_models(poses)
    if faults:
        poses = replace(poses, faults=[*poses.faults, *faults])
    return _calibrated(_under_benchmark(poses, settings), settings)


def _with_note_of_lengths(poses: PoseSet) -> PoseSet:
    notes = numbers.declared_lengths(poses)
    return replace(poses, warnings=[*poses.warnings, *notes]) if notes else poses


def _without_placeholder_orientations(poses: PoseSet) -> PoseSet:
    """A surveyor or a GPS measures positions, and fills the quaternion with the identity."""
    if not numbers.has_placeholder_orientations(poses):
        return poses
    message = "every orientation is the identity, so it is read as positions alone"
    note = Finding(Code.LAYOUT, message, poses.source)
    return replace(poses, has_orientations=False, warnings=[*poses.warnings, note])


def _under_benchmark(poses: PoseSet, settings: Settings) -> PoseSet:
    """A benchmark chooses its queries in any format, and its format tells if it is not named."""
    if poses.benchmark and poses.benchmark != settings.benchmark:
        message = (
            f"the reference is laid out for --benchmark {poses.benchmark}. Without it, the "
            "thresholds and the averages are not those of its leaderboard"
        )
        return replace(poses, warnings=[*poses.warnings, Finding(Code.LAYOUT, message)])
    if settings.benchmark == map_free.BENCHMARK and not (poses.benchmark or poses.query_lists):
        return map_free.with_queries(poses)
    return poses


def several_models(poses: PoseSet) -> list[Finding]:
    """The fault of a reference whose poses are not all in one frame."""
    if poses.sub_models is None:
        return []
    cause = "holds several models, each in its own frame. Give the folder of one"
    path = Path(poses.source)
    if matching_challenge.names_a_scene(path):
        names = [scene.name for scene in matching_challenge.scene_paths(path.parent)]
        cause = (
            f"holds several scenes, each in its own frame. Name a scene ({a_few(names, 8)}), or "
            f"all of them as in {path.parent / scenes.PLACEHOLDER}"
        )
    return [Finding(Code.REFERENCE_INVALID, cause, poses.source)]


def without_split_faults(poses: PoseSet) -> PoseSet:
    """An incomplete split matters only where it chooses the queries."""
    faults = [fault for fault in poses.faults if fault.code != Code.SPLIT_INCOMPLETE]
    return poses if len(faults) == len(poses.faults) else replace(poses, faults=faults)


def _calibrated(poses: PoseSet, settings: Settings) -> PoseSet:
    """Move a dataset's poses from its depth camera to its colour camera, where that is wanted."""
    colour_from_depth = settings.dataset.colour_from_depth
    if not colour_from_depth:
        return poses
    if has_own_calibration(poses):
        message = (
            "has a calibration of its own, so it is taken as the colour camera's and not moved"
        )
        return replace(
            poses, warnings=[*poses.warnings, Finding(Code.LAYOUT, message, poses.source)]
        )
    return sensors.with_offset(poses, colour_from_depth)
