"""Read, select and match: the only way from inputs to matched scenes, for every command."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from posebench_cli.checks import numbers
from posebench_cli.checks.conventions import reordering
from posebench_cli.checks.offset import has_own_calibration
from posebench_cli.findings import Code, Finding, InputError, NoPosesError, counted, raise_first
from posebench_cli.formats import files
from posebench_cli.formats.inputs import PosesLike, read_poses
from posebench_cli.formats.text.pose_columns import SPELLED
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.pairing import lay_out
from posebench_cli.matching.queries import Queries, select
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.pipeline import lost, scenes, sources, times
from posebench_cli.pipeline.sources import QueriesLike
from posebench_cli.records import sensors
from posebench_cli.records.lists import QueryList
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import Settings, convention_words

_NO_POSES = f"holds no poses. Each line should be `{SPELLED}`"
SEVERAL_MODELS = "holds several models, each in its own frame. Give the folder of one"


def load(
    reference: PosesLike | None,
    submissions: Sequence[PosesLike],
    queries: QueriesLike,
    settings: Settings,
    *,
    own_lists: bool = True,
    collect_faults: bool = False,
    allows_lost_runs: bool = False,
) -> Iterator[MatchedScene]:
    """A scene at a time, so that their models need not fit in memory together.

    Without a reference, the listed names stand in for it, or else the submitted ones. `own_lists`
    lets the reference's own lists choose the queries. The first fault is raised, unless
    `collect_faults` is set. With `allows_lost_runs`, an empty trajectory is no fault.
    """
    stop_at = (lambda *faults: None) if collect_faults else raise_first
    lists = sources.labelled_lists(queries)
    for scene in scenes.find(reference, submissions, settings):
        # The small files come first, so that a typo in one does not wait for a city to load.
        submitted = [_read_submission(source, scene, settings) for source in submissions]
        stop_at(*(submission.faults for submission in submitted if submission.names))
        listed = [sources.read_list(label, scenes.fill(x, scene)) for label, x in lists.items()]
        truth = (
            _names_only(listed or submitted)
            if reference is None
            else _read_reference(scenes.fill(reference, scene), settings)
        )
        if allows_lost_runs and (truth.is_trajectory or settings.align or settings.pairs):
            submitted = list(map(_as_lost_if_empty, submitted))
        stop_at(*(submission.faults for submission in submitted))
        if settings.times:
            path = Path(scenes.fill(settings.times, scene))
            truth, *submitted = times.stamped([truth, *submitted], path)
        if listed:
            truth = _without_split_faults(truth)
        chosen = select(truth, listed or (truth.query_lists if own_lists else ()), settings)
        stop_at(truth.faults, chosen.faults)
        chosen, runs = lay_out(submitted, truth, chosen, settings)
        if allows_lost_runs:
            runs = lost.forgiving_stumps(runs)
        faults = [*truth.faults, *chosen.faults, *_unposed(truth, chosen)]
        stop_at(faults, *(run.faults for run in runs))
        matched = MatchedScene(
            name=scene,
            reference=truth,
            queries=chosen,
            runs=runs,
            warnings=[*truth.warnings, *chosen.warnings, *_swapped(truth, submitted)],
            faults=faults,
        )
        runs = [_with_quaternions_judged(matched, run, settings) for run in runs]
        stop_at(*(run.submission.faults for run in runs))
        yield replace(matched, runs=runs)


def _with_quaternions_judged(scene: MatchedScene, run: Estimates, settings: Settings) -> Estimates:
    """This fault waits for the matching, since the reference can tell the exact words."""
    submission = run.submission
    if numbers.has_unit_quaternions(submission):
        return run
    remedy = reordering(scene, run, settings)
    faults = numbers.misplaced_quaternions(submission, "--convention", remedy)
    return replace(run, submission=replace(submission, faults=[*submission.faults, *faults]))


def _read_submission(source: PosesLike, scene: str, settings: Settings) -> PoseSet:
    path = scenes.fill(source, scene)
    if not scenes.exists(source, scene):
        cause = "does not exist, so the scene's queries are missing. --scenes leaves a scene out"
        return _without_poses(str(path), warnings=[Finding(Code.MISSING_SCENE, cause, str(path))])
    try:
        poses = read_poses(path).read_as(convention_words(settings.convention))
    except NoPosesError:
        source = files.source_name(Path(str(path)))
        return _without_poses(source, faults=[Finding(Code.UNREADABLE, _NO_POSES, source)])
    poses = _without_split_faults(poses)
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


def _without_poses(
    source: str, *, warnings: Sequence[Finding] = (), faults: Sequence[Finding] = ()
) -> PoseSet:
    numbers = np.empty((0, 7))
    return PoseSet(source=source, names=[], numbers=numbers, warnings=warnings, faults=faults)


def _as_lost_if_empty(submission: PoseSet) -> PoseSet:
    if [fault.message for fault in submission.faults] != [_NO_POSES]:
        return submission
    warning = Finding(Code.LOST_RUN, "is lost: it holds no poses", submission.source)
    return replace(submission, faults=[], warnings=[warning])


def _read_reference(source: PosesLike, settings: Settings) -> PoseSet:
    poses = read_poses(source).read_as(convention_words(settings.reference_convention))
    option = "--reference-convention"
    faults = numbers.unclear_header(poses, option) or numbers.misplaced_quaternions(poses, option)
    if poses.sub_models is not None:
        faults.append(Finding(Code.REFERENCE_INVALID, SEVERAL_MODELS, poses.source))
    return _calibrated(
        replace(poses, faults=[*poses.faults, *faults]) if faults else poses, settings
    )


def _without_split_faults(poses: PoseSet) -> PoseSet:
    """An incomplete split matters only where it chooses the queries."""
    faults = [fault for fault in poses.faults if fault.code != Code.SPLIT_INCOMPLETE]
    return poses if len(faults) == len(poses.faults) else replace(poses, faults=faults)


def only_submitted(scene: MatchedScene) -> MatchedScene:
    """Without the queries for which any run has no line.

    A lost run would leave the others next to nothing, so it has no say, and fails what it lacks.
    """
    choosing = [run for run in scene.runs if not run.is_lost] or scene.runs
    kept = np.flatnonzero(np.all([run.rows >= 0 for run in choosing], axis=0))
    return replace(
        scene,
        queries=scene.queries[kept],
        runs=[run[kept] for run in scene.runs],
        left_out=len(scene.queries.names) - len(kept),
    )


def _calibrated(poses: PoseSet, settings: Settings) -> PoseSet:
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


def _names_only(lists: Sequence[QueryList | PoseSet]) -> PoseSet:
    names = list(dict.fromkeys(name for listed in lists for name in listed.names))
    placeholders = np.ones((len(names), 7))
    # Row numbers that were taken for names would be paired in the order 0, 1, 10.
    named = any(isinstance(listed, QueryList) or listed.named for listed in lists)
    return PoseSet(
        source="the query lists",
        names=names,
        named=named,
        numbers=placeholders,
        has_orientations=False,
    )


def _unposed(reference: PoseSet, queries: Queries) -> list[Finding]:
    images = queries.images[~reference.cam_from_world.valid[queries.images]]
    cause = f"no valid reference pose for {counted(len(images), 'image')}. Remove or unlist them"
    return reference.finding(Code.REFERENCE_INVALID, cause, images)


def _swapped(reference: PoseSet, submissions: Sequence[PoseSet]) -> list[Finding]:
    is_list = len(reference.lines) and reference.cameras is None and not reference.is_trajectory
    if not (is_list and submissions and all(each.cameras for each in submissions)):
        return []
    message = "the reference is a list and the submission a model. Are the two swapped?"
    return [Finding(Code.SWAPPED, message)]
