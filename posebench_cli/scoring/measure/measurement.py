"""From inputs to a table of per-image errors for each run, over all scenes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

from posebench_cli import digest
from posebench_cli.checks import suite
from posebench_cli.errors.method import Errors
from posebench_cli.errors.table import Table
from posebench_cli.errors.words import LOST, UNMATCHED
from posebench_cli.findings import InputError, without_symptoms
from posebench_cli.formats.inputs import PosesLike
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics.metric import Columns
from posebench_cli.metrics.trajectory import ATE
from posebench_cli.results.scores import Scores
from posebench_cli.running import Runner
from posebench_cli.scoring.load import (
    attributes,
    confidences,
    matched_scenes,
    scenes_in_memory,
    sources,
)
from posebench_cli.scoring.load.sources import QueriesLike
from posebench_cli.scoring.measure import (
    align,
    confidence,
    coverage,
    floor,
    focal,
    outliers,
    own_errors,
    pairs,
    pose,
    reprojection,
    trajectory,
)
from posebench_cli.scoring.measure.cameras_and_points import equip, with_separate_depth
from posebench_cli.scoring.measure.own_errors import Measured, SceneFit
from posebench_cli.settings import Settings

_FAMILIES = (reprojection, pose, floor, focal, trajectory, coverage, pairs, confidence, outliers)
"""The `measure` of each returns the columns of each of a scene's runs, or none if it does not
apply."""
_FIRST_COLUMNS = [
    "name", "group", "status", "max_reproj_px", "mean_reproj_px", "position_error",
    "rotation_error_deg",
]  # fmt: skip


@dataclass(frozen=True, eq=False, kw_only=True)
class Run:
    index: int
    """Among each scene's `runs`."""
    source: str
    table: Table
    """A row a query. Every run's table has the same rows."""
    fits: Sequence[SceneFit]

    @property
    def statuses(self) -> NDArray[np.object_]:
        return self.table["status"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Measurement:
    """The report and `--output` go back to the scenes and runs. An analysis takes `errors`."""

    scenes: Sequence[MatchedScene]
    methods: Sequence[Sequence[Run]]
    """Each one's runs."""
    errors: Sequence[Errors]
    settings: Settings
    """With the unit of length, if the reference tells it."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Scoring:
    """A result, beside what it was made from."""

    scores: Scores
    measurement: Measurement


def measure(
    reference: PosesLike,
    methods: Sequence[Sequence[PosesLike]],
    queries: QueriesLike,
    settings: Settings,
    runner: Runner,
    keep_points: bool = False,
) -> Measurement:
    """Each method is a list of runs.

    The methods share one pass over the reference, but each gets the errors that it would alone.
    `keep_points` lets single images be drawn later; else each model goes with its scene.
    """
    submissions = [run for runs in methods for run in runs]
    requests = attributes.requested(settings)
    run_counts = [len(runs) for runs in methods]
    loaded = matched_scenes.load(
        reference, submissions, queries, settings, allows_lost_runs=True, run_counts=run_counts
    )
    scenes = []
    layouts = []
    runs_by_scene = []
    for scene in with_separate_depth(loaded, settings):
        scene, parts = _measure_scene(scene, settings, runner)
        first = parts[0].table
        layouts.append(own_errors.layout_of(scene, _digest(scene, first, settings), ATE in first))
        runs_by_scene.append(parts)
        scenes.append(scene if keep_points else scene.without_points())
    if not any(scene.queries.names for scene in scenes):
        raise InputError("--only-submitted leaves no query to score")
    confidences.check(scenes, settings)
    if not settings.length_unit and all(scene.reference.in_metres for scene in scenes):
        settings = replace(settings, length_unit="m")

    found = attributes.of_scenes(requests, scenes, settings)
    layouts = [
        replace(layout, attributes={each.title: each.values[index] for each in found})
        for index, layout in enumerate(layouts)
    ]
    labels = [x.labels(scene.queries.labels) for x, scene in zip(layouts, scenes, strict=True)]
    shared = {"group": list(chain(*labels)), **own_errors.attribute_columns(scenes, found)}
    edges = {each.title: each.edges for each in found}
    indices = count()
    by_method = []
    errors = []
    for own in methods:
        runs = []
        own_runs = []
        for source, index in zip(own, indices, strict=False):
            parts = [each[index] for each in runs_by_scene]
            filled = [part.table for part in parts if len(part.table)]
            table = Table.joined(filled).with_columns(shared)
            name = _source_name(source, scenes[0].runs[index])
            fits = [part.fit for part in parts if part.fit]
            runs.append(Run(index=index, source=name, table=table, fits=fits))
            own_runs.append(own_errors.own_run(scenes, index, parts, table, name, found))
        by_method.append(runs)
        errors.append(Errors(layouts=layouts, runs=own_runs, settings=settings, edges=edges))
    return Measurement(scenes=scenes, methods=by_method, errors=errors, settings=settings)


def _measure_scene(
    scene: MatchedScene, settings: Settings, runner: Runner
) -> tuple[MatchedScene, list[Measured]]:
    """The scene as it is scored, and its part of each run."""
    scene, alignments = align.prepared(scene, settings)
    scene = equip(scene, settings)
    shared = [*scene.warnings, *suite.of_reference(scene.reference, settings)]
    measured = [family.measure(scene, settings, runner) for family in _FAMILIES]
    parts = []
    for index, (run, alignment) in enumerate(zip(scene.runs, alignments, strict=True)):
        warnings = [*shared, *suite.warnings(scene, run, settings)]
        warnings += trajectory.warnings(scene, run, settings)
        fit = None
        if alignment:
            pixels = align.uncertainty_px(scene, run, alignment, settings)
            fit = SceneFit(alignment=alignment, uncertainty_px=pixels)
            warnings = without_symptoms([*warnings, *alignment.warnings])
        columns = {name: x for each in measured if each for name, x in each[index].items()}
        recall = columns.pop(pairs.RECALL, None)
        table = _table(scene, run, columns)
        parts.append(Measured(table=table, fit=fit, pair_recall=recall, warnings=warnings))
    return scene, parts


def _table(scene: MatchedScene, run: Estimates, measured: Columns) -> Table:
    columns = dict(measured)
    columns["name"] = scene.queries.names
    columns["group"] = ""
    columns["status"] = _statuses(run, columns)
    columns[LOST] = run.is_lost
    if run.answers is not None:
        moments = np.bincount(run.answers[run.answers >= 0], minlength=len(run.rows))
        columns["duration_percent"] = 100 * moments / len(run.answers)
    return Table.of(dict.fromkeys(_FIRST_COLUMNS) | columns, len(run.rows))


def _statuses(run: Estimates, columns: Columns) -> NDArray[np.object_]:
    """Each query has the first status that applies to it."""
    pixels = np.broadcast_to(columns["max_reproj_px"], run.rows.shape)
    applies = {
        UNMATCHED: ~run.counted,
        "missing": run.missing,
        "invalid": run.invalid,
        "unaligned": np.full(len(run.rows), run.is_unalignable),
        "no_points": np.isnan(pixels),
        "unprojectable": np.isinf(pixels),
        "ok": np.full(len(run.rows), True),
    }
    first = np.argmax(list(applies.values()), axis=0)
    return np.array(list(applies), object)[first]


def _source_name(source: PosesLike, first_part: Estimates) -> str:
    if scenes_in_memory.recognises(source):
        return "scenes in memory"
    return str(source) if sources.is_path(source) else first_part.submission.source


def _digest(scene: MatchedScene, table: Table, settings: Settings) -> str:
    """A digest of what was scored against: names, poses, cameras, points, groups and times."""
    queries = scene.queries.chosen_from or scene.queries
    columns = [table[name].tolist() for name in table if name.startswith("_fingerprint")]
    if scene.queries.chosen_from:
        # The rows are the submission's choice, and may not show.
        columns = [sorted(set(values)) for values in columns]
    texts = ["\0".join(values) for values in columns]
    groups = sorted(queries.groups.items()) if len(queries.groups) > 1 else []
    members = [part for label, rows in groups for part in (label, rows.astype(float))]
    fitted = align.fitting_queries(scene, settings).names if settings.align_on else ()
    truth = scene.reference.cam_from_world.take(queries.images)
    stamps = []
    if settings.times and scene.reference.times_s is not None:
        # The names of such frames are only their numbers.
        stamps.append(scene.reference.times_s[queries.images])
    return digest.of(*queries.names, *texts, truth.rows, *members, *fitted, *stamps)
