"""The entry point of `posebench eval`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from posebench_cli.arrays import Ints
from posebench_cli.findings import Code, Finding, a_few
from posebench_cli.formats.inputs import PosesLike
from posebench_cli.matching.queries import ALL, MEAN
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics import floor
from posebench_cli.metrics.families import FAMILIES, metric_named, metrics_of
from posebench_cli.metrics.metric import Metric
from posebench_cli.pipeline import secrecy, sources
from posebench_cli.pipeline.errors import MethodErrors
from posebench_cli.pipeline.groups import Groups
from posebench_cli.pipeline.measure import UNMATCHED, Measurement, Run, measure
from posebench_cli.pipeline.sources import QueriesLike, RunsLike
from posebench_cli.pipeline.summarise import summarise
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.running import SERIAL, Runner
from posebench_cli.settings import DEFAULTS, Settings

_Item = TypeVar("_Item")


@dataclass(frozen=True, eq=False, kw_only=True)
class Evaluation:
    summary: pd.DataFrame
    """A row for each group and metric."""
    metrics: Sequence[Metric]
    """Those that the summary has."""
    signature: str
    settings: Settings
    warnings: Sequence[Finding]
    query_origin: str
    notes: Sequence[str]
    """Why some metrics are left out, or cover fewer images."""
    remarks: Sequence[str]
    """What else the metrics tell a reader."""
    runs: Sequence[Run]
    errors: MethodErrors
    scenes: Sequence[MatchedScene]

    def value(self, metric: str, group: str = ALL) -> float:
        rows = self.summary[(self.summary["metric"] == metric) & (self.summary["group"] == group)]
        if rows.empty:
            raise KeyError(f"the summary has no {metric} for the group {group!r}")
        return float(rows["value"].iloc[0])

    @cached_property
    def images(self) -> pd.DataFrame:
        """A row for each run and query. A failure is infinite; what cannot be measured is NaN."""
        tables = []
        for number, run in enumerate(self.runs, 1):
            table = run.table[run.exported_columns]
            matched = table["status"] != UNMATCHED
            tables.append((table if matched.all() else table[matched]).assign(run=number))
        return pd.concat(tables, ignore_index=True)

    @property
    def groups(self) -> Groups:
        return self.errors.groups

    @cached_property
    def counts(self) -> dict[str, int]:
        """Missing, invalid and extra lines are summed over the runs, and lost runs over scenes."""
        extra = sum(scene.runs[run.index].extra for scene in self.scenes for run in self.runs)
        counts = self._count(self.groups.rows[ALL]) | {"extra": int(extra)}
        if lost := sum(scene.runs[run.index].is_lost for scene in self.scenes for run in self.runs):
            counts["lost"] = lost
        if self.settings.only_submitted:
            counts["left_out"] = sum(scene.left_out for scene in self.scenes)
        if self.settings.uncertainty:
            counts["no_floor"] = int(self.runs[0].table["floor_px"].isna().sum())
        return counts

    @property
    def group_counts(self) -> dict[str, dict[str, int]]:
        return {
            group: self._count(rows) for group, rows in self.groups.rows.items() if group != MEAN
        }

    @property
    def coverage_percent(self) -> float | None:
        """For a trajectory: the share of the reference's duration that has valid poses."""
        if not any(scene.is_trajectory for scene in self.scenes):
            return None
        shares = [scene.runs[run.index].coverage for scene in self.scenes for run in self.runs]
        return round(100 * float(np.mean(shares)), 1)

    @property
    def qualified_names(self) -> list[str]:
        """Of the queries. Scenes share their images' names, so there each starts with its group."""
        table = self.runs[0].table
        return (
            table["group"] + ":" + table["name"] if MEAN in self.groups.rows else table["name"]
        ).tolist()

    @property
    def floor_quantiles_px(self) -> tuple[float, ...]:
        return floor.quantiles_px(self.runs[0].table)

    @property
    def ranking(self) -> Metric:
        """The one metric that says most."""
        return default_ranking(self.metrics, self.settings)

    def _count(self, rows: Ints) -> dict[str, int]:
        statuses = np.array([run.table["status"].to_numpy()[rows] for run in self.runs])
        failures = {status: int((statuses == status).sum()) for status in ("missing", "invalid")}
        return {"queries": int((statuses != UNMATCHED).sum(axis=1).max()), **failures}


def evaluate(
    reference: PosesLike,
    submission: RunsLike,
    *,
    queries: QueriesLike = None,
    settings: Settings = DEFAULTS,
    runner: Runner = SERIAL,
    keep_points: bool = False,
    label: str = "",
) -> Evaluation:
    """Score a submission, or a list of one method's runs.

    `keep_points` is for drawing images. Under `summary_only`, messages name the `label`.
    """
    methods = {label: submission}
    return evaluate_each(reference, methods, queries, settings, runner, keep_points)[label]


def evaluate_each(
    reference: PosesLike,
    methods: Mapping[str, RunsLike],
    queries: QueriesLike,
    settings: Settings,
    runner: Runner,
    keep_points: bool,
) -> dict[str, Evaluation]:
    """Score several methods on the same images, reading each reference once."""
    for name in settings.metrics:
        metric_named(name, settings, "--metrics")
    others = sources.other_inputs(reference, queries, settings)
    runs = {label: sources.runs_of(method, others) for label, method in methods.items()}
    with secrecy.guarding(reference, list(runs.items()), settings):
        measured = measure(reference, list(runs.values()), queries, settings, runner, keep_points)
    remaining = iter(measured.runs)
    return {
        label: _summarised(label, measured, [next(remaining) for _ in own])
        for label, own in runs.items()
    }


def _summarised(label: str, measured: Measurement, runs: Sequence[Run]) -> Evaluation:
    settings = measured.settings
    secret = settings.summary_only
    metrics = metrics_of(measured.scenes, settings)
    errors = MethodErrors(runs, measured.groups, settings)
    summary = summarise(errors, secrecy.metrics(metrics) if secret else metrics, settings)
    present = [metric for metric in metrics if metric.name in set(summary["metric"])]
    warnings = _once(_with_lacking_runs_lost(measured.scenes, runs))
    origins = _once(scene.queries.origin for scene in measured.scenes)
    families = [f for f in FAMILIES if not secret or secrecy.metrics(f.metrics(settings))]
    tables = [(family, run.table) for run in runs for family in families]
    notes = _once(note for family, table in tables for note in family.notes(table, settings))
    notes += [
        *_on_scenes(measured.scenes, runs, settings),
        *_on_intervals(summary, present, settings),
    ]
    remarks = _once(line for family, table in tables for line in family.remarks(table, settings))
    if secret:
        summary = secrecy.rounded(summary)
        warnings = secrecy.findings(warnings, _subjects(label, measured.scenes, runs).items())
        origins, remarks = [secrecy.ORIGIN], []
        notes.append(secrecy.NOTE)
    return Evaluation(
        summary=summary,
        metrics=present,
        signature=measured.signature,
        settings=settings,
        warnings=warnings,
        query_origin=a_few(origins, 2),
        notes=notes,
        remarks=remarks,
        runs=runs,
        errors=errors,
        scenes=measured.scenes,
    )


def _subjects(label: str, scenes: Sequence[MatchedScene], runs: Sequence[Run]) -> dict[str, str]:
    """By each submission's source. Runs in memory share theirs, so it tells only the label."""
    subjects: dict[str, str] = {}
    for scene in scenes:
        for number, run in zip(secrecy.run_numbers(runs), runs, strict=True):
            source = scene.runs[run.index].submission.source
            place = () if source in subjects else (scene.name, number)
            subjects[source] = secrecy.subject(label, *place)
    return subjects


def default_ranking(metrics: Sequence[Metric], settings: Settings) -> Metric:
    """The benchmark's, unless its thresholds were replaced."""
    preset = settings.preset.rank_by if settings.preset else None
    return max(metrics, key=lambda metric: (metric.name == preset, metric.precedence))


def _on_scenes(
    scenes: Sequence[MatchedScene], runs: Sequence[Run], settings: Settings
) -> list[str]:
    notes, names = [], [scene.name for scene in scenes if scene.name]
    unsubmitted = [
        scene.name
        for scene in scenes
        if all(_is_absent(scene.runs[run.index].submission) for run in runs)
    ]
    if unsubmitted and not settings.only_submitted:
        notes.append(
            f"Nothing was submitted for {a_few(unsubmitted, 12)}, which scores 0 % and makes the "
            "mean of medians infinite. --scenes chooses the scenes to score."
        )
    expected = settings.preset.scenes if settings.preset and names else {}
    if absent := [name for name in expected if name not in names]:
        notes.append(f"The mean leaves out these of the benchmark's scenes: {a_few(absent, 12)}.")
    return notes


def _with_lacking_runs_lost(scenes: Sequence[MatchedScene], runs: Sequence[Run]) -> list[Finding]:
    """The runs' warnings. A scene that has other runs lacks a run, and is not missing."""
    lacking = set()
    for scene in scenes:
        submissions = [scene.runs[run.index].submission for run in runs]
        if not all(map(_is_absent, submissions)):
            lacking |= {each.source for each in submissions if _is_absent(each)}
    return [
        Finding(
            Code.LOST_RUN, "is lost: it does not exist, though other scenes have this run", x.file
        )
        if x.code == Code.MISSING_SCENE and x.file in lacking
        else x
        for run in runs
        for x in run.warnings
    ]


def _is_absent(submission: PoseSet) -> bool:
    return any(warning.code == Code.MISSING_SCENE for warning in submission.warnings)


def _on_intervals(
    summary: pd.DataFrame, metrics: Sequence[Metric], settings: Settings
) -> list[str]:
    """Of the metrics that lack an interval for one reason, the first stands for the rest."""
    bare = set() if settings.no_intervals else set(summary["metric"][summary["low"].isna()])
    first_by_reason: dict[str, str] = {}
    for metric in metrics:
        if metric.name in bare and metric.why_no_interval:
            first_by_reason.setdefault(metric.why_no_interval, metric.name)
    return [f"{name} has no interval, since {why}." for why, name in first_by_reason.items()]


def _once(items: Iterable[_Item]) -> list[_Item]:
    return list(dict.fromkeys(items))
