"""Read, select and match: the only way from inputs to matched scenes, for every command."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from posebench_cli.checks import numbers
from posebench_cli.checks.conventions import reordering
from posebench_cli.findings import Code, Finding, counted, raise_first
from posebench_cli.formats.inputs import PosesLike
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.pairing import lay_out
from posebench_cli.matching.queries import Queries, select
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.records.lists import QueryList
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.scoring.load import read, scenes, sources, times
from posebench_cli.scoring.load.sources import QueriesLike
from posebench_cli.settings import Settings

_STUMP_SHARE = 0.1
"""A run that lasts under this share of the reference's time may end before that starts."""


def load(
    reference: PosesLike | None,
    submissions: Sequence[PosesLike],
    queries: QueriesLike,
    settings: Settings,
    *,
    own_lists: bool = True,
    collect_faults: bool = False,
    allows_lost_runs: bool = False,
    run_counts: Sequence[int] = (),
) -> Iterator[MatchedScene]:
    """A scene at a time, so that their models need not fit in memory together.

    Without a reference, the listed names stand in for it, or else the submitted ones. `own_lists`
    lets the reference's own lists choose the queries. The first fault is raised, unless
    `collect_faults` is set. With `allows_lost_runs`, an empty trajectory is no fault.
    `run_counts` says how many of the submissions each method has, if there are several methods.
    """

    def stop_at(*faults: Sequence[Finding]) -> None:
        if not collect_faults:
            raise_first(*faults)

    methods = [method for method, count in enumerate(run_counts) for _ in range(count)]
    submissions = [scenes.with_clusters(each, reference) for each in submissions]
    lists = sources.labelled_lists(queries)
    for scene in scenes.find(reference, submissions, settings):
        # The small files come first, so that a typo in one does not wait for a city to load.
        submitted = [read.submission(source, scene, settings) for source in submissions]
        stop_at(*(submission.faults for submission in submitted if submission.names))
        listed = [
            sources.read_list(label, scenes.fill(entry, scene)) for label, entry in lists.items()
        ]
        if reference is None:
            truth = _names_only(listed or submitted)
        else:
            truth = read.reference(reference, scene, settings)
            submitted = [read.with_best_cluster(each, truth) for each in submitted]
        if allows_lost_runs and (truth.is_trajectory or settings.align or settings.pairs):
            submitted = list(map(read.as_lost_if_empty, submitted))
        stop_at(*(submission.faults for submission in submitted))
        if settings.times:
            path = Path(scenes.fill(settings.times, scene))
            truth, *submitted = times.stamped([truth, *submitted], path)
        if listed:
            truth = read.without_split_faults(truth)
        elif own_lists:
            listed = list(truth.query_lists)
        chosen = select(truth, listed, settings)
        stop_at(truth.faults, chosen.faults)
        chosen, runs = lay_out(submitted, truth, chosen, settings, methods)
        if allows_lost_runs:
            runs = [_forgiving_a_stump(run, chosen) for run in runs]
        faults = [*truth.faults, *chosen.faults, *_unposed(truth, chosen)]
        stop_at(faults, *(run.faults for run in runs))
        matched = MatchedScene(
            name=scene,
            reference=truth,
            queries=chosen,
            runs=runs,
            warnings=[*truth.warnings, *chosen.warnings, *_swapped(truth, submitted, settings)],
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


def _forgiving_a_stump(run: Estimates, queries: Queries) -> Estimates:
    """A brief run near the reference's time that matches no stamp is lost. Its clock is right."""
    times_s = (queries.chosen_from or queries).times_s
    is_unmatched = [fault.code for fault in run.faults] == [Code.NO_MATCH]
    if not is_unmatched or run.times_s is None or times_s is None:
        return run
    duration_s = np.ptp(times_s)
    apart_s = max(times_s.min() - run.times_s.max(), run.times_s.min() - times_s.max())
    if np.ptp(run.times_s) >= _STUMP_SHARE * duration_s or apart_s > duration_s:
        return run
    message = "is lost: its few poses match no stamp of the reference"
    cause = run.faults[0].message
    details = cause[0].upper() + cause[1:]
    warning = Finding(Code.LOST_RUN, message, run.submission.source, details=details)
    return replace(run, faults=[], warnings=[*run.warnings, warning])


def _names_only(lists: Sequence[QueryList | PoseSet]) -> PoseSet:
    """A stand-in for the reference, whose poses mean nothing."""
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
    """The fault of queries whose reference pose is not valid."""
    images = queries.images[~reference.cam_from_world.valid[queries.images]]
    cause = f"no valid reference pose for {counted(len(images), 'image')}. Remove or unlist them"
    return reference.finding(Code.REFERENCE_INVALID, cause, images)


def _swapped(
    reference: PoseSet, submissions: Sequence[PoseSet], settings: Settings
) -> list[Finding]:
    if settings.own_cameras or settings.camera or settings.map:
        return []  # These supply what a list lacks, so the order is meant.
    is_list = len(reference.lines) > 0 and reference.cameras is None and not reference.is_trajectory
    are_models = len(submissions) > 0 and all(each.cameras for each in submissions)
    if not (is_list and are_models):
        return []
    message = "the reference is a list and the submission a model. Are the two swapped?"
    return [Finding(Code.SWAPPED, message)]
