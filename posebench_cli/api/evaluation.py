"""The entry point of `posebench eval`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from posebench_cli.api.alignment import Alignment
from posebench_cli.arrays import Floats
from posebench_cli.findings import Finding, InputError, a_few, counted
from posebench_cli.formats.inputs import PosesLike
from posebench_cli.matching.queries import ALL, MEAN, QueriesLike, labelled_lists
from posebench_cli.pipeline import scenes
from posebench_cli.pipeline.groups import Groups, of_scenes, with_depth_bands
from posebench_cli.pipeline.illustrations import WORST_IMAGES, Arrows
from posebench_cli.pipeline.load import PreparedScene, prepare_scene
from posebench_cli.pipeline.measure import MeasuredScene, measure_scene
from posebench_cli.pipeline.summarise import Metric, metrics_for, summarise
from posebench_cli.records import digest
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.running import SERIAL, Runner
from posebench_cli.settings import DEFAULTS, Settings
from posebench_cli.uncertainty.floors import reasons_for_no_floor


@dataclass(frozen=True, eq=False)
class Evaluation:
    images: pd.DataFrame
    """A row a query. A failure is infinite; what cannot be measured is NaN."""
    summary: pd.DataFrame
    """A row for each group and metric."""
    counts: dict[str, int]
    signature: str
    settings: Settings
    warnings: Sequence[Finding]
    query_origin: str
    notes: Sequence[str]
    """Why some metrics are left out, or cover fewer images."""
    groups: Groups
    plan: Floats
    """(queries, 2): the reference's cameras, seen from above."""
    worst: Sequence[Arrows]
    alignments: dict[str, tuple[Alignment, float | None]]
    """By scene: the alignment, and its own uncertainty in pixels."""

    def value(self, metric: str, group: str = ALL) -> float:
        rows = self.summary[(self.summary["metric"] == metric) & (self.summary["group"] == group)]
        if rows.empty:
            raise KeyError(f"the summary has no {metric} for the group {group!r}")
        return float(rows["value"].iloc[0])

    @property
    def metrics(self) -> list[Metric]:
        """Those that the summary has."""
        present = set(self.summary["metric"])
        return [metric for metric in metrics_for(self.settings) if metric.name in present]

    @property
    def qualified_names(self) -> list[str]:
        """Scenes share their images' names, so with `{scene}` each starts with its group."""
        names = self.images["name"]
        return (self.images["group"] + ":" + names if MEAN in self.groups.rows else names).tolist()

    @property
    def floor_quantiles_px(self) -> tuple[float, ...]:
        """The median and the 95th percentile of the images' floors, if any are known."""
        floors = self.images["floor_px"].dropna() if "floor_px" in self.images else ()
        return tuple(np.quantile(floors, [0.5, 0.95]).tolist()) if len(floors) else ()

    @property
    def group_counts(self) -> dict[str, dict[str, int]]:
        statuses = self.images["status"].to_numpy()
        return {
            group: _count(statuses[rows])
            for group, rows in self.groups.rows.items()
            if group != MEAN
        }


def evaluate(
    reference: PosesLike,
    submission: PosesLike,
    *,
    queries: QueriesLike = None,
    settings: Settings = DEFAULTS,
    runner: Runner = SERIAL,
) -> Evaluation:
    """Score a submission: a path, or a mapping from image names to `cam_from_world` poses."""
    return evaluate_each(reference, {"": submission}, queries, settings, runner)[""]


def evaluate_each(
    reference: PosesLike,
    submissions: Mapping[str, PosesLike],
    queries: QueriesLike,
    settings: Settings,
    runner: Runner,
) -> dict[str, Evaluation]:
    """Score several submissions on the same images, reading each reference once."""
    lists = labelled_lists(queries)

    def prepared(scene: str) -> PreparedScene:
        return prepare_scene(
            scenes.fill(reference, scene),
            {label: _submission_for(source, scene) for label, source in submissions.items()},
            {label: scenes.fill(source, scene) for label, source in lists.items()},
            settings,
        )

    names = scenes.find(reference, submissions.values())
    measured = {name: measure_scene(prepared(name), settings, runner) for name in names}
    if not any(scene.queries.names for scene in measured.values()):
        raise InputError("--only-submitted leaves no query to score")
    groups = of_scenes({name: scene.queries for name, scene in measured.items()})
    return {label: _assemble(measured, label, groups, settings) for label in submissions}


def _submission_for(source: PosesLike, scene: str) -> PosesLike:
    if scenes.exists(source, scene):
        return scenes.fill(source, scene)
    path = scenes.fill(str(source), scene)
    absent = Finding("missing_scene", "does not exist, so the scene's queries are missing", path)
    return PoseSet(source=path, names=[], numbers=np.empty((0, 7)), warnings=[absent])


def _assemble(
    measured: dict[str, MeasuredScene], label: str, groups: Groups, settings: Settings
) -> Evaluation:
    parts = list(measured.values())
    methods = {name: scene.methods[label] for name, scene in measured.items()}
    tables = [method.images for method in methods.values() if len(method.images)]
    images = pd.concat(tables, ignore_index=True).assign(group=groups.labels)
    if settings.by_depth:
        focals_px = np.concatenate([scene.focals_px for scene in parts])
        groups = with_depth_bands(groups, images["median_depth"].to_numpy(float), focals_px)

    counts = _count(images["status"].to_numpy()) | {"extra": sum(m.extra for m in methods.values())}
    if settings.only_submitted:
        counts["left_out"] = sum(scene.left_out for scene in parts)
    if settings.uncertainty:
        counts["no_floor"] = int(images["floor_px"].isna().sum())
    starts = np.cumsum([0, *(len(method.images) for method in methods.values())]).tolist()
    worst = [
        replace(arrows, row=start + arrows.row, scene=name)
        for start, (name, method) in zip(starts, methods.items(), strict=False)
        for arrows in method.worst
    ]
    origins = list(dict.fromkeys(scene.queries.origin for scene in parts))
    return Evaluation(
        images,
        summarise(images, groups, settings),
        counts,
        settings.signature(digest.of(*(scene.digest for scene in parts)), len(images)),
        settings,
        [w for scene in parts for w in (*scene.warnings, *scene.methods[label].warnings)],
        a_few(origins, 2),
        _notes(images, parts[0].why_no_points),
        groups,
        np.concatenate([scene.plan for scene in parts]),
        sorted(worst, key=lambda arrows: -arrows.max_reproj_px)[:WORST_IMAGES],
        {name: (m.alignment, m.alignment_px) for name, m in methods.items() if m.alignment},
    )


def _count(statuses: NDArray[np.object_]) -> dict[str, int]:
    failures = {status: int((statuses == status).sum()) for status in ("missing", "invalid")}
    return {"queries": len(statuses), **failures}


def _notes(images: pd.DataFrame, why_no_points: str) -> list[str]:
    pointless = int(images["max_reproj_px"].isna().sum())
    notes = []
    if pointless == len(images):
        notes.append(f"No pixel metrics: {why_no_points}.")
    elif pointless:
        notes.append(f"The pixel metrics leave out {counted(pointless, 'image')} without points.")
    if reasons := reasons_for_no_floor(images.get("floor_status", ())):
        notes.append(f"The floor metrics leave out images without a floor: {reasons}.")
    return notes
