"""Runs that have too little for the errors of what they have to mean anything."""

import math
from dataclasses import replace

import numpy as np

from posebench_cli.findings import Code, Finding
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.settings import Settings


def marked(scene: MatchedScene, settings: Settings) -> MatchedScene:
    """The same scene, with `is_lost` set on its runs."""
    runs = []
    for run in scene.runs:
        if _is_lacking(run, scene):
            run = _as_lacking(run)
        told = [*run.submission.warnings, *run.warnings]
        is_lost = any(warning.code == Code.LOST_RUN for warning in told)
        if scene.is_trajectory:
            is_lost = is_too_short(run, settings)
        runs.append(replace(run, is_lost=True) if is_lost else run)
    return replace(scene, runs=runs)


def for_ate(run: Estimates, settings: Settings) -> Estimates:
    """The run as the trajectory metrics see it. They skip what is missing, so they need enough."""
    own = run.ate_run or run
    return replace(own, is_lost=True) if is_too_short(own, settings) else own


def is_too_short(run: Estimates, settings: Settings) -> bool:
    return _percent(run) < settings.min_coverage or not run.cam_from_world.valid.any()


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
    poses = run.cam_from_world
    if not (run.is_lost and poses.valid.any()):
        return []
    distances, _ = poses.apart_from(scene.truth)
    rmse = np.sqrt(np.mean(distances[poses.valid] ** 2))
    # Rounded down, so that a run never seems to have the coverage that it lacks.
    percent = math.floor(10 * _percent(run)) / 10
    state = "is lost" if scene.is_trajectory else "fails the ATE, RPE and drift"
    message = (
        f"{state}: it covers {percent:.1f} % of the reference, and {settings.min_coverage:g} % "
        "are needed"
    )
    unit = " m" if scene.reference.in_metres or settings.length_unit else ""
    details = (
        f"The part that it has gives an ATE of {rmse:.3g}{unit}; "
        f"--min-coverage {int(percent)} scores that part"
    )
    return [Finding(Code.LOST_RUN, message, run.submission.source, details=details)]


def _percent(run: Estimates) -> float:
    """Rounded, since 100 * 0.29 falls just short of 29."""
    return round(100 * run.coverage, 9)
