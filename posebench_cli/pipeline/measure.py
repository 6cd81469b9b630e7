"""From inputs to a table of per-image errors for each run, over all scenes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from posebench_cli.checks import suite
from posebench_cli.findings import Finding, InputError, without_symptoms
from posebench_cli.formats.inputs import PosesLike
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics.families import FAMILIES
from posebench_cli.metrics.metric import Columns, column
from posebench_cli.pipeline import align, load, sources
from posebench_cli.pipeline.align import Alignment
from posebench_cli.pipeline.equip import equip, with_separate_depth
from posebench_cli.pipeline.groups import Groups, of_scenes, with_depth_bands
from posebench_cli.pipeline.sources import QueriesLike
from posebench_cli.records import digest
from posebench_cli.running import Runner
from posebench_cli.settings import Settings, spell_threshold

UNMATCHED = "unmatched"
"""The status of a moment that only another run's trajectory has. Its row is never exported."""
_FIRST_COLUMNS = [
    "name", "group", "status", "max_reproj_px", "mean_reproj_px", "position_error",
    "rotation_error_deg",
]  # fmt: skip
_STATUSES = np.array(["ok", UNMATCHED, "missing", "invalid", "no_points", "unprojectable"], object)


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
    fits: Sequence[SceneFit]
    warnings: Sequence[Finding]

    @property
    def exported_columns(self) -> list[str]:
        return [name for name in self.table.columns if not name.startswith("_")]


@dataclass(frozen=True, eq=False, kw_only=True)
class Measurement:
    scenes: Sequence[MatchedScene]
    groups: Groups
    runs: Sequence[Run]
    signature: str


def measure(
    reference: PosesLike,
    submissions: Sequence[PosesLike],
    queries: QueriesLike,
    settings: Settings,
    runner: Runner,
    keep_points: bool = False,
) -> Measurement:
    """`keep_points` lets single images be drawn later; else each model goes with its scene."""
    scenes, contents, parts = zip(
        *(
            _measure_scene(scene, settings, runner, keep_points)
            for scene in with_separate_depth(
                load.load(reference, submissions, queries, settings), settings
            )
        ),
        strict=True,
    )
    if not any(scene.queries.names for scene in scenes):
        raise InputError("--only-submitted leaves no query to score")

    groups = of_scenes({scene.name: scene.queries for scene in scenes}, settings)
    runs = [
        _joined(own, source, groups)
        for own, source in zip(zip(*parts, strict=True), submissions, strict=True)
    ]
    first = runs[0].table
    if settings.by_depth:
        groups = with_depth_bands(groups, column("median_depth", first), column("_focal_px", first))
    signature = settings.signature(
        digest.of(*contents), len(first), _scored(scenes, first, settings)
    )
    return Measurement(scenes=scenes, groups=groups, runs=runs, signature=signature)


def _measure_scene(
    scene: MatchedScene, settings: Settings, runner: Runner, keep_points: bool
) -> tuple[MatchedScene, str, list[Run]]:
    """The scene as it is kept, its digest, and its part of each run."""
    scene, alignments = _aligned(scene, settings)
    scene = equip(load.only_submitted(scene) if settings.only_submitted else scene, settings)
    shared = [*scene.warnings, *suite.of_reference(scene.reference, settings)]
    measured, parts = [family.measure(scene, settings, runner) for family in FAMILIES], []
    for index, (run, alignment) in enumerate(zip(scene.runs, alignments, strict=True)):
        warnings, fits = [*shared, *suite.warnings(scene, run, settings)], []
        if alignment:
            pixels = align.uncertainty_px(scene, alignment, settings)
            fits.append(SceneFit(scene=scene.name, alignment=alignment, uncertainty_px=pixels))
            warnings = without_symptoms([*warnings, *alignment.warnings])
        table = _table(scene, run, [each[index] for each in measured if each])
        source = run.submission.source
        parts.append(Run(index=index, source=source, table=table, fits=fits, warnings=warnings))
    contents = _digest(scene, parts[0].table, alignments[0] if settings.align_on else None)
    return scene if keep_points else scene.without_points(), contents, parts


def _aligned(
    scene: MatchedScene, settings: Settings
) -> tuple[MatchedScene, list[Alignment | None]]:
    if not settings.align:
        return scene, [None] * len(scene.runs)
    on = align.fitting_queries(scene, settings)
    found = [
        align.align_run(scene, run, on, settings) if run.submission.names else None
        for run in scene.runs
    ]
    runs = [
        replace(run, ref_from_submission=alignment.favoured.ref_from_source) if alignment else run
        for run, alignment in zip(scene.runs, found, strict=True)
    ]
    return replace(scene, runs=runs), found


def _table(scene: MatchedScene, run: Estimates, measured: Sequence[Columns]) -> pd.DataFrame:
    columns = {name: values for each in measured for name, values in each.items()}
    pixels = np.broadcast_to(columns["max_reproj_px"], run.rows.shape)
    cases = [~run.counted, run.missing, run.invalid, np.isnan(pixels), np.isinf(pixels)]
    status = _STATUSES[np.select(cases, range(1, len(_STATUSES)))]
    named = {"name": scene.queries.names, "group": "", "status": status}
    return pd.DataFrame(dict.fromkeys(_FIRST_COLUMNS) | columns | named, copy=False)


def _joined(parts: Sequence[Run], source: PosesLike, groups: Groups) -> Run:
    filled = [part.table for part in parts if len(part.table)]
    return Run(
        index=parts[0].index,
        source=str(source) if sources.is_path(source) else parts[0].source,
        table=pd.concat(filled, ignore_index=True).assign(group=groups.labels),
        fits=[fit for part in parts for fit in part.fits],
        warnings=[warning for part in parts for warning in part.warnings],
    )


def _digest(scene: MatchedScene, table: pd.DataFrame, aligned_on: Alignment | None) -> str:
    """Of what was scored against: names, poses, cameras, points, and which group has which."""
    texts = [
        "\0".join(table[name].tolist()) for name in table if str(name).startswith("_fingerprint")
    ]
    groups = sorted(scene.queries.groups.items()) if len(scene.queries.groups) > 1 else []
    members = [part for label, rows in groups for part in (label, rows.astype(float))]
    fitted = aligned_on.names if aligned_on else ()
    return digest.of(*scene.queries.names, *texts, scene.truth.rows, *members, *fitted)


def _scored(scenes: Sequence[MatchedScene], table: pd.DataFrame, settings: Settings) -> list[str]:
    """The signature's fields for what was measured."""
    fields = [
        "px:" + ",".join(map(spell_threshold, settings.thresholds)),
        "pose:" + ",".join(spell_threshold(*pair) for pair in settings.pose_thresholds),
        *(field for family in FAMILIES for field in family.signature(table, settings)),
    ]
    runs = [run for scene in scenes for run in scene.runs]
    if any(run.coverage is not None or run.submission.times_s is not None for run in runs):
        fields.append(f"time:{settings.max_time_diff:.15g},{settings.time_offset:+.15g}")
    return fields
