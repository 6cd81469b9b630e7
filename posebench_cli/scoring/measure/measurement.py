"""From inputs to a table of per-image errors for each run, over all scenes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from posebench_cli import digest
from posebench_cli.analysis.groups import (
    Groups,
    of_scenes,
    with_attribute,
    with_depth_bands,
    with_timeline,
)
from posebench_cli.arrays import Bools, Ints
from posebench_cli.checks import suite
from posebench_cli.findings import Finding, InputError, without_symptoms
from posebench_cli.formats.inputs import PosesLike
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics.families import FAMILIES
from posebench_cli.metrics.metric import Columns, column
from posebench_cli.results.alignment import Alignment
from posebench_cli.results.scores import ATTRIBUTE_PREFIX, UNMATCHED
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
    pairs,
    pose,
    reprojection,
    trajectory,
)
from posebench_cli.scoring.measure.cameras_and_points import equip, with_separate_depth
from posebench_cli.settings import Settings, spell_threshold

LOST = "_lost"
"""The column that is true in the scenes in which a run is lost."""
_FAMILIES = (reprojection, pose, floor, focal, trajectory, coverage, pairs, confidence, outliers)
"""The `measure` of each returns the columns of each of a scene's runs, or none if it does not
apply."""
_FIRST_COLUMNS = [
    "name", "group", "status", "max_reproj_px", "mean_reproj_px", "position_error",
    "rotation_error_deg",
]  # fmt: skip


@dataclass(frozen=True, eq=False, kw_only=True)
class SceneFit:
    scene: str
    alignment: Alignment
    uncertainty_px: float | None
    """How far the fit's own uncertainty moves a typical image's points."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Run:
    index: int
    """Among each scene's `runs`."""
    source: str
    table: pd.DataFrame
    """A row a query. Every run's table has the same rows."""
    answers: Ints
    """For each moment of the groups' timeline, the row whose pose answers for it, or -1."""
    covered: Bools
    """Whether each of these moments counts towards the coverage."""
    fits: Sequence[SceneFit]
    warnings: Sequence[Finding]

    @cached_property
    def statuses(self) -> NDArray[np.object_]:
        return self.table["status"].to_numpy()


@dataclass(frozen=True, eq=False, kw_only=True)
class Measurement:
    scenes: Sequence[MatchedScene]
    groups: Groups
    methods: Sequence[Sequence[Run]]
    """Each one's runs."""
    signature: str
    settings: Settings
    """With the unit of length, if the reference tells it."""


def measure(
    reference: PosesLike,
    methods: Sequence[Sequence[PosesLike]],
    queries: QueriesLike,
    settings: Settings,
    runner: Runner,
    keep_points: bool = False,
) -> Measurement:
    """Each method is a list of runs.

    `keep_points` lets single images be drawn later; else each model goes with its scene.
    """
    submissions = [run for runs in methods for run in runs]
    requests = attributes.requested(settings)
    run_counts = [len(runs) for runs in methods]
    loaded = matched_scenes.load(
        reference, submissions, queries, settings, allows_lost_runs=True, run_counts=run_counts
    )
    scenes = []
    digests = []
    runs_by_scene = []
    for scene in with_separate_depth(loaded, settings):
        scene, parts = _measure_scene(scene, settings, runner)
        digests.append(_digest(scene, parts[0].table, settings))
        runs_by_scene.append(parts)
        scenes.append(scene if keep_points else scene.without_points())
    if not any(scene.queries.names for scene in scenes):
        raise InputError("--only-submitted leaves no query to score")
    confidences.check(scenes, settings)
    if not settings.length_unit and all(scene.reference.in_metres for scene in scenes):
        settings = replace(settings, length_unit="m")

    groups = of_scenes({scene.name: scene.queries for scene in scenes}, settings)
    runs = [
        _joined([parts[index] for parts in runs_by_scene], source, groups)
        for index, source in enumerate(submissions)
    ]
    first = runs[0].table
    groups = with_timeline(groups, [scene.queries for scene in scenes])
    if settings.by_depth:
        groups = with_depth_bands(groups, column("median_depth", first), column("_focal_px", first))
    scored = _scored(scenes, first, settings)
    for attribute in attributes.of_scenes(requests, scenes, settings):
        groups = with_attribute(groups, attribute)
        runs = [_with_column(run, attribute) for run in runs]
        digests.append(attribute.digest)
        scored.append("by:" + re.sub(r"[^\w.-]+", "_", attribute.title))
    count = sum(len((scene.queries.chosen_from or scene.queries).names) for scene in scenes)
    signature = settings.signature(digest.of(*digests), count, scored)
    remaining = iter(runs)
    by_method = [[next(remaining) for _ in own] for own in methods]
    return Measurement(
        scenes=scenes, groups=groups, methods=by_method, signature=signature, settings=settings
    )


def _measure_scene(
    scene: MatchedScene, settings: Settings, runner: Runner
) -> tuple[MatchedScene, list[Run]]:
    """The scene as it is scored, and its part of each run."""
    scene, alignments = align.prepared(scene, settings)
    scene = equip(scene, settings)
    shared = [*scene.warnings, *suite.of_reference(scene.reference, settings)]
    measured = [family.measure(scene, settings, runner) for family in _FAMILIES]
    parts = []
    for index, (run, alignment) in enumerate(zip(scene.runs, alignments, strict=True)):
        warnings = [*shared, *suite.warnings(scene, run, settings)]
        warnings += trajectory.warnings(scene, run, settings)
        fits = []
        if alignment:
            pixels = align.uncertainty_px(scene, run, alignment, settings)
            fits.append(SceneFit(scene=scene.name, alignment=alignment, uncertainty_px=pixels))
            warnings = without_symptoms([*warnings, *alignment.warnings])
        parts.append(
            Run(
                index=index,
                source=run.submission.source,
                table=_table(scene, run, [each[index] for each in measured if each]),
                answers=np.arange(len(run.rows)) if run.answers is None else run.answers,
                covered=coverage.covered_moments(scene, run),
                fits=fits,
                warnings=warnings,
            )
        )
    return scene, parts


def _table(scene: MatchedScene, run: Estimates, measured: Sequence[Columns]) -> pd.DataFrame:
    columns = {name: values for each in measured for name, values in each.items()}
    columns["name"] = scene.queries.names
    columns["group"] = ""
    columns["status"] = _statuses(run, columns)
    columns[LOST] = run.is_lost
    if run.answers is not None:
        moments = np.bincount(run.answers[run.answers >= 0], minlength=len(run.rows))
        columns["duration_percent"] = 100 * moments / len(run.answers)
    return pd.DataFrame(dict.fromkeys(_FIRST_COLUMNS) | columns, copy=False)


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


def _joined(parts: Sequence[Run], source: PosesLike, groups: Groups) -> Run:
    """One run over all scenes, from its part in each."""
    filled = [part.table for part in parts if len(part.table)]
    starts = np.cumsum([0, *(len(part.table) for part in parts[:-1])])
    answers = [
        np.where(part.answers >= 0, start + part.answers, -1)
        for part, start in zip(parts, starts, strict=True)
    ]
    return Run(
        index=parts[0].index,
        source=_source_name(source, parts[0]),
        table=pd.concat(filled, ignore_index=True).assign(group=groups.labels),
        answers=np.concatenate(answers),
        covered=np.concatenate([part.covered for part in parts]),
        fits=[fit for part in parts for fit in part.fits],
        warnings=[warning for part in parts for warning in part.warnings],
    )


def _with_column(run: Run, attribute: attributes.Attribute) -> Run:
    table = run.table.assign(**{ATTRIBUTE_PREFIX + attribute.title: attribute.values})
    return replace(run, table=table, warnings=[*run.warnings, *attribute.warnings])


def _source_name(source: PosesLike, first_part: Run) -> str:
    if scenes_in_memory.recognises(source):
        return "scenes in memory"
    return str(source) if sources.is_path(source) else first_part.source


def _digest(scene: MatchedScene, table: pd.DataFrame, settings: Settings) -> str:
    """A digest of what was scored against: names, poses, cameras, points, groups and times."""
    queries = scene.queries.chosen_from or scene.queries
    columns = [table[name].tolist() for name in table if str(name).startswith("_fingerprint")]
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


def _scored(scenes: Sequence[MatchedScene], table: pd.DataFrame, settings: Settings) -> list[str]:
    """The signature's fields for what was measured."""
    fields = [
        "px:" + ",".join(map(spell_threshold, settings.thresholds)),
        "pose:" + ",".join(spell_threshold(*pair) for pair in settings.pose_thresholds),
        *(field for family in FAMILIES for field in family.signature(table, settings)),
    ]
    if any(scene.queries.times_s is not None for scene in scenes):
        fields.append(f"time:{settings.max_time_diff:.15g},{settings.time_offset:+.15g}")
    return fields
