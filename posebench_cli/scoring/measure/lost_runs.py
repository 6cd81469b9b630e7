"""Runs that have too little for the errors of what they have to mean anything."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from posebench_cli.findings import Code, Finding
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.scoring.measure import trajectory
from posebench_cli.settings import Settings

_STUMP_SHARE = 0.1
"""A run with under this share of the fullest one's poses may end before the reference starts."""


def marked(scene: MatchedScene, settings: Settings) -> MatchedScene:
    """The same scene, with `is_lost` set on its runs."""
    # Only trajectory metrics leave out what is missing, so only they need a least coverage.
    needs_coverage = trajectory.applies(scene, settings)
    runs = []
    for run in scene.runs:
        if _is_lacking(run, scene):
            run = _as_lacking(run)
        told = [*run.submission.warnings, *run.warnings]
        is_lost = any(warning.code == Code.LOST_RUN for warning in told)
        if needs_coverage:
            has_poses = run.cam_from_world.valid.any()
            is_lost = _percent(run) < settings.min_coverage or not has_poses
        runs.append(replace(run, is_lost=True) if is_lost else run)
    return replace(scene, runs=runs)


def is_absent(run: Estimates) -> bool:
    return any(warning.code == Code.MISSING_SCENE for warning in run.submission.warnings)


def _is_lacking(run: Estimates, scene: MatchedScene) -> bool:
    """A scene that has the method's other runs lacks this run, and is not missing itself."""
    of_method = [other for other in scene.runs if other.method == run.method]
    return is_absent(run) and not all(map(is_absent, of_method))


def _as_lacking(run: Estimates) -> Estimates:
    message = "is lost: it does not exist, though other scenes have this run"
    warning = Finding(Code.LOST_RUN, message, run.submission.source)
    return replace(run, submission=replace(run.submission, warnings=[warning]))


def warnings(scene: MatchedScene, run: Estimates, settings: Settings) -> list[Finding]:
    """Why a run that has poses is lost. One without any was told of when it was read or aligned."""
    rmse = trajectory.rmse_of_part(scene, run) if run.is_lost else None
    if rmse is None:
        return []
    # Rounded down, so that a run never seems to have the coverage that it lacks.
    percent = math.floor(10 * _percent(run)) / 10
    message = (
        f"is lost: it covers {percent:.1f} % of the reference, and {settings.min_coverage:g} % "
        "are needed"
    )
    unit = " m" if scene.reference.in_metres or settings.length_unit else ""
    details = (
        f"The part that it has gives an ATE of {rmse:.3g}{unit}; "
        f"--min-coverage {int(percent)} scores that part"
    )
    return [Finding(Code.LOST_RUN, message, run.submission.source, details=details)]


def forgiving_stumps(runs: Sequence[Estimates]) -> list[Estimates]:
    """Where other runs match, a few poses that match no stamp are a lost run, not a wrong clock."""
    fullest = max((int(np.count_nonzero(run.rows >= 0)) for run in runs), default=0)
    found = []
    for run in runs:
        is_unmatched = [fault.code for fault in run.faults] == [Code.NO_MATCH]
        is_stump = len(run.submission.names) < _STUMP_SHARE * fullest
        if is_unmatched and is_stump and run.submission.times_s is not None:
            message = "is lost: its few poses match no stamp of the reference"
            warning = Finding(Code.LOST_RUN, message, run.submission.source)
            run = replace(run, faults=[], warnings=[*run.warnings, warning])
        found.append(run)
    return found


def missing_its_methods_poses(run: Estimates, runs: Sequence[Estimates]) -> Estimates:
    """A trajectory without poses misses those of its method's fullest run, not another method's."""
    if run.own_queries is None or (run.rows >= 0).any():
        return run
    of_method = [other for other in runs if other.method == run.method]
    fullest = max(of_method, key=lambda other: np.count_nonzero(other.rows >= 0))
    return replace(run, own_queries=fullest.own_queries)


def _percent(run: Estimates) -> float:
    """Rounded, since 100 * 0.29 falls just short of 29."""
    return round(100 * run.coverage, 9)
