"""From the scenes that were measured for all methods at once to each method's own `Errors`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.errors.layout import Layout
from posebench_cli.errors.method import Run, RunInScene
from posebench_cli.errors.sequences_and_rigs import arranged
from posebench_cli.errors.table import Table
from posebench_cli.errors.words import ATTRIBUTE_PREFIX, CENTRE_COLUMNS, ELAPSED, FRAME
from posebench_cli.findings import Finding
from posebench_cli.matching import covered_time
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.queries import Queries
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics.trajectory import ATE
from posebench_cli.results.alignment import Alignment, fit_record
from posebench_cli.scoring.load.attributes import Attribute
from posebench_cli.scoring.measure import coverage
from posebench_cli.scoring.measure.lost_runs import is_absent

_PATH_POINTS = 2000


@dataclass(frozen=True, eq=False, kw_only=True)
class SceneFit:
    alignment: Alignment
    uncertainty_px: float | None
    """How far the fit's own uncertainty moves a typical image's points."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Measured:
    """One run in one scene."""

    table: Table
    """A row for each of the scene's queries, even where only another run's trajectory has it."""
    fit: SceneFit | None
    pair_recall: Floats | None
    warnings: Sequence[Finding]


def layout_of(scene: MatchedScene, digest: str, has_ate: bool) -> Layout:
    asked = scene.queries.chosen_from or scene.queries
    sequences, shots = _arranged(scene, asked)
    layout = Layout(
        name=scene.name,
        digest=digest,
        origin=scene.queries.origin,
        is_trajectory=scene.is_trajectory,
        is_timed=scene.queries.times_s is not None,
        left_out=scene.left_out,
        sequences=sequences,
        shots=shots,
        lists=asked.groups,
        path=_path(scene) if has_ate else None,
    )
    if scene.queries.chosen_from is None or asked.times_s is None:
        return layout
    moments = covered_time.moments(asked.times_s)
    return replace(layout, moments=moments, moment_s=covered_time.usual_step_s(asked.times_s))


def places_of_queries(scene: MatchedScene) -> Ints:
    """Where each query is among the images that the reference asks for."""
    asked = scene.queries.chosen_from
    if asked is None:
        return np.arange(len(scene.queries.names))
    place_of_image = np.zeros(len(scene.reference.names), int)
    place_of_image[asked.images] = np.arange(len(asked.images))
    return place_of_image[scene.queries.images]


def own_run(
    scenes: Sequence[MatchedScene],
    index: int,
    parts: Sequence[Measured],
    table: Table,
    source: str,
    attributes: Sequence[Attribute],
) -> Run:
    """The run at this index of each scene, from its part in each and its table over them all."""
    runs = [scene.runs[index] for scene in scenes]
    in_scenes = list(map(_in_scene, scenes, runs, parts))
    told = [warning for attribute in attributes for warning in attribute.warnings]
    in_scenes[-1] = replace(in_scenes[-1], warnings=[*in_scenes[-1].warnings, *told])
    if ATE in table:
        table = table.with_columns(_track(scenes, runs))
    is_own = np.concatenate([run.counted for run in runs])
    if not is_own.all():
        table = table.at(is_own)
    kept = table.only(name for name in table if not name.startswith("_fingerprint"))
    return Run(source=source, table=kept, scenes=in_scenes)


def attribute_columns(
    scenes: Sequence[MatchedScene], attributes: Sequence[Attribute]
) -> dict[str, Any]:
    return {
        ATTRIBUTE_PREFIX + attribute.title: np.concatenate(
            [
                own[places_of_queries(scene)]
                for own, scene in zip(attribute.values, scenes, strict=True)
            ]
        )
        for attribute in attributes
    }


def _arranged(scene: MatchedScene, asked: Queries) -> tuple[Ints, Ints]:
    """A trajectory is one sequence, whatever its poses are called."""
    if scene.is_trajectory:
        return np.zeros(len(asked.names), int), np.arange(len(asked.names))
    frames = scene.reference.rig_frames
    return arranged(asked.names, asked.labels, None if frames is None else frames[asked.images])


def _in_scene(scene: MatchedScene, run: Estimates, part: Measured) -> RunInScene:
    covered = coverage.covered_moments(scene, run)
    answers = None
    if run.answers is None:
        covered = covered[run.counted]
    else:
        own_rows = np.cumsum(run.counted) - 1
        answers = np.where(run.answers >= 0, own_rows[run.answers], -1)
    return RunInScene(
        source=run.submission.source,
        places=places_of_queries(scene)[run.counted],
        answers=answers,
        covered=covered,
        extra=run.extra,
        is_lost=run.is_lost,
        is_absent=is_absent(run),
        fit=None if part.fit is None else _fit(part.fit),
        pair_recall=part.pair_recall,
        warnings=part.warnings,
    )


def _fit(fit: SceneFit) -> dict[str, Any]:
    favoured = fit.alignment.favoured
    return {
        "uncertainty_px": fit.uncertainty_px,
        **fit_record(favoured),
        "cameras": len(favoured.names),
    }


def _track(scenes: Sequence[MatchedScene], runs: Sequence[Estimates]) -> dict[str, Any]:
    """The columns from which a figure draws the run, after the fit that its ATE has."""
    centres = np.concatenate([(run.ate_run or run).cam_from_world.centres for run in runs])
    elapsed_s = []
    for scene in scenes:
        times_s = scene.reference.times_s
        if times_s is None:
            elapsed_s.append(np.full(len(scene.queries.names), np.nan))
        else:
            elapsed_s.append(times_s[scene.queries.images] - times_s.min())
    return {
        **dict(zip(CENTRE_COLUMNS, centres.T, strict=True)),
        ELAPSED: np.concatenate(elapsed_s),
        FRAME: np.concatenate([scene.queries.images for scene in scenes]),
    }


def _path(scene: MatchedScene) -> Floats:
    """The whole of a trajectory, also where no query lies."""
    poses = scene.reference.cam_from_world if scene.is_trajectory else scene.truth
    centres = poses.centres[poses.valid]
    if scene.is_trajectory and scene.reference.times_s is not None:
        centres = centres[np.argsort(scene.reference.times_s[poses.valid], kind="stable")]
    kept = np.linspace(0, len(centres) - 1, min(len(centres), _PATH_POINTS))
    return centres[kept.round().astype(int)]
