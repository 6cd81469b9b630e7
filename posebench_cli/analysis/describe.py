"""One method's part of a result: its summary and rows, and the counts and notes beside them."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from posebench_cli.analysis.method_estimates import Estimator
from posebench_cli.errors.method import Errors, Run, Wording
from posebench_cli.errors.table import Table
from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.findings import a_few
from posebench_cli.metrics import floor
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.families import FAMILIES, metrics_for
from posebench_cli.results.scores import Method, Record, RunFile, headline_group
from posebench_cli.settings import Settings

_Item = TypeVar("_Item")
_LEADING_COLUMNS = (
    "name", "group", "status", "max_reproj_px", "mean_reproj_px", "position_", "rotation_",
    "num_points", "point_source", "median_depth", "floor_", "sub", "focal_error", "run",
)  # fmt: skip
"""How the names of the columns start that scripts may count on by their place. Others follow."""


def method(label: str, estimator: Estimator, summary: Table) -> Method:
    errors = estimator.errors
    runs = errors.runs
    said = _wording(errors, summary.records())
    files = [
        RunFile(run.scenes[index].source, layout.name, number)
        for index, layout in enumerate(errors.layouts)
        for number, run in enumerate(runs, 1)
    ]
    warnings = _once(each for run in runs for scene in run.scenes for each in scene.warnings)
    warnings += floor.warnings(runs[0].table, errors.settings)
    group_counts = {
        group: _count_statuses([run.run.statuses[run.rows(group)] for run in estimator.runs])
        for group in estimator.groups.places
        if group != MEAN
    }
    return Method(
        label=label,
        summary=summary.to_frame(),
        images=images(runs),
        counts=_counts(errors),
        group_counts=group_counts,
        run_count=len(runs),
        run_sources=[run.source for run in runs] if len(runs) > 1 else (),
        files=files,
        coverage_percent=_coverage_percent(estimator),
        notes=said.notes,
        remarks=said.remarks,
        fits=_fits(errors),
        warnings=_once(warnings),
        errors=errors,
    )


def _wording(errors: Errors, summary: Sequence[Record]) -> Wording:
    if errors.wording:
        return errors.wording
    settings = errors.settings
    tables = [(family, run.table) for run in errors.runs for family in FAMILIES]
    notes = _once(note for family, table in tables for note in family.notes(table, settings))
    notes += _notes_on_scenes(errors)
    notes += _notes_on_means(errors, summary)
    notes += _notes_on_intervals(summary, settings)
    remarks = _once(line for family, table in tables for line in family.remarks(table, settings))
    return Wording(notes, remarks)


def images(runs: Sequence[Run]) -> pd.DataFrame:
    tables = [run.table.exported().with_columns({"run": n}) for n, run in enumerate(runs, 1)]
    rows = Table.joined(tables)
    names = sorted(rows, key=lambda name: not name.startswith(_LEADING_COLUMNS))
    return rows.only(names).to_frame()


def _counts(errors: Errors) -> dict[str, int]:
    parts = [scene for run in errors.runs for scene in run.scenes]
    counts = _count_statuses([run.statuses for run in errors.runs])
    counts["extra"] = int(sum(each.extra for each in parts))
    if lost := sum(each.is_lost for each in parts):
        counts["lost"] = int(lost)
    if errors.settings.only_submitted:
        counts["left_out"] = sum(layout.left_out for layout in errors.layouts)
    if errors.settings.uncertainty:
        counts["no_floor"] = int(np.isnan(floor.floors_px(errors.runs[0].table)).sum())
    return counts


def _count_statuses(by_run: Sequence[NDArray[np.object_]]) -> dict[str, int]:
    statuses = np.concatenate(by_run)
    return {
        "queries": max(map(len, by_run)),
        "missing": int((statuses == "missing").sum()),
        "invalid": int((statuses == "invalid").sum()),
    }


def _coverage_percent(estimator: Estimator) -> float | None:
    """As in the row of the table that the headline cites, or else over the scenes that it has."""
    if not estimator.errors.is_trajectory:
        return None
    groups = estimator.groups
    cited = [headline_group(groups.places, estimator.settings)] if ALL in groups.places else []
    shares = [estimator.value(COVERAGE, group) for group in cited or groups.scenes]
    return round(100 * float(np.mean(shares)), 1)


def _fits(errors: Errors) -> list[Record]:
    return [
        {**own.fit, "scene": layout.name or None, "run": number}
        for number, run in enumerate(errors.runs, 1)
        for layout, own in zip(errors.layouts, run.scenes, strict=True)
        if own.fit
    ]


def _notes_on_scenes(errors: Errors) -> list[str]:
    settings = errors.settings
    notes = []
    unsubmitted = [
        layout.name
        for index, layout in enumerate(errors.layouts)
        if all(run.scenes[index].is_absent for run in errors.runs)
    ]
    if unsubmitted and not settings.only_submitted:
        notes.append(
            f"Nothing was submitted for {a_few(unsubmitted, 12)}, which fails every metric and "
            "makes a mean error infinite. --scenes chooses the scenes to score."
        )
    names = [layout.name for layout in errors.layouts if layout.name]
    expected = settings.dataset.scenes if names else {}
    if absent := [name for name in expected if name not in names]:
        notes.append(f"The mean leaves out these of the benchmark's scenes: {a_few(absent, 12)}.")
    return notes


def _notes_on_means(errors: Errors, summary: Sequence[Record]) -> list[str]:
    """A scene may lack a metric, as a short drive does the drift."""
    scenes = {layout.group for layout in errors.layouts if layout.name}
    of_scenes = [row for row in summary if row["group"] in scenes]
    scene_count = len({row["group"] for row in of_scenes})
    by_count: dict[int, list[str]] = {}
    for name, count in Counter(row["metric"] for row in of_scenes).items():
        if count < scene_count:
            by_count.setdefault(count, []).append(name)
    return [
        f"The mean of {a_few(names)} is over only {count} of {scene_count} scenes. "
        "The others cannot give it."
        for count, names in by_count.items()
    ]


def _notes_on_intervals(summary: Sequence[Record], settings: Settings) -> list[str]:
    """Of the metrics that lack an interval for one reason, the first stands for the rest."""
    if settings.no_intervals:
        return []
    without_interval = {
        row["metric"] for row in summary if math.isnan(row["low"]) and math.isfinite(row["value"])
    }
    first_by_reason: dict[str, str] = {}
    for metric in metrics_for(settings):
        if metric.name in without_interval and metric.why_no_interval:
            first_by_reason.setdefault(metric.why_no_interval, metric.name)
    where = " on a single scene" if any(row["group"] == MEAN for row in summary) else ""
    return [f"{name} has no interval{where}, since {why}." for why, name in first_by_reason.items()]


def _once(items: Iterable[_Item]) -> list[_Item]:
    return list(dict.fromkeys(items))
