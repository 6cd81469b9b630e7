"""One method's part of a result: its summary and rows, and the counts and notes beside them."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from posebench_cli.analysis.estimates import MethodErrors
from posebench_cli.analysis.summarise import summarise
from posebench_cli.arrays import Ints
from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.findings import a_few
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics import floor
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.families import FAMILIES, metrics_for
from posebench_cli.results.alignment import fit_record
from posebench_cli.results.scores import (
    UNMATCHED,
    Method,
    Record,
    RunFile,
    exported_columns,
)
from posebench_cli.scoring.measure.lost_runs import is_absent
from posebench_cli.scoring.measure.measurement import Run
from posebench_cli.settings import Settings

_Item = TypeVar("_Item")
_LEADING_COLUMNS = (
    "name", "group", "status", "max_reproj_px", "mean_reproj_px", "position_", "rotation_",
    "num_points", "point_source", "median_depth", "floor_", "sub", "focal_error", "run",
)  # fmt: skip
"""How the names of the columns start that scripts may count on by their place. Others follow."""


def method(label: str, errors: MethodErrors, scenes: Sequence[MatchedScene]) -> Method:
    settings = errors.settings
    runs = errors.runs
    summary = summarise(errors, metrics_for(settings))
    tables = [(family, run.table) for run in runs for family in FAMILIES]
    notes = _once(note for family, table in tables for note in family.notes(table, settings))
    notes += _notes_on_scenes(scenes, runs, settings)
    notes += _notes_on_intervals(summary, settings)
    remarks = _once(line for family, table in tables for line in family.remarks(table, settings))
    groups = {group: rows for group, rows in errors.groups.rows.items() if group != MEAN}
    files = [
        RunFile(scene.runs[run.index].submission.source, scene.name, number)
        for scene in scenes
        for number, run in enumerate(runs, 1)
    ]
    warnings = _once(warning for run in runs for warning in run.warnings)
    warnings += floor.warnings(runs[0].table, settings)
    return Method(
        label=label,
        summary=summary,
        images=_images(runs),
        counts=_counts(errors, scenes),
        group_counts={group: _count_statuses(runs, rows) for group, rows in groups.items()},
        run_count=len(runs),
        run_sources=[run.source for run in runs] if len(runs) > 1 else (),
        files=files,
        coverage_percent=_coverage_percent(errors),
        notes=notes,
        remarks=remarks,
        fits=_fits(runs),
        warnings=warnings,
    )


def _images(runs: Sequence[Run]) -> pd.DataFrame:
    tables = []
    for number, run in enumerate(runs, 1):
        table = run.table[exported_columns(run.table)]
        is_matched = table["status"] != UNMATCHED
        if not is_matched.all():
            table = table[is_matched]
        tables.append(table.assign(run=number))
    images = pd.concat(tables, ignore_index=True)
    return images[sorted(images.columns, key=lambda name: not name.startswith(_LEADING_COLUMNS))]


def _counts(errors: MethodErrors, scenes: Sequence[MatchedScene]) -> dict[str, int]:
    estimates = [scene.runs[run.index] for scene in scenes for run in errors.runs]
    counts = _count_statuses(errors.runs, errors.groups.rows[ALL])
    counts["extra"] = int(sum(each.extra for each in estimates))
    if lost := sum(each.is_lost for each in estimates):
        counts["lost"] = lost
    if errors.settings.only_submitted:
        counts["left_out"] = sum(scene.left_out for scene in scenes)
    if errors.settings.uncertainty:
        counts["no_floor"] = int(np.isnan(floor.floors_px(errors.runs[0].table)).sum())
    return counts


def _count_statuses(runs: Sequence[Run], rows: Ints) -> dict[str, int]:
    statuses = np.array([run.statuses[rows] for run in runs])
    return {
        "queries": int((statuses != UNMATCHED).sum(axis=1).max()),
        "missing": int((statuses == "missing").sum()),
        "invalid": int((statuses == "invalid").sum()),
    }


def _coverage_percent(errors: MethodErrors) -> float | None:
    """As in the row of the table that the headline cites."""
    if not errors.is_trajectory:
        return None
    share = errors.judging(COVERAGE).value(COVERAGE, errors.groups.headline)
    return round(100 * share, 1)


def _fits(runs: Sequence[Run]) -> list[Record]:
    return [
        {
            "scene": fit.scene or None,
            "run": number,
            "uncertainty_px": fit.uncertainty_px,
            **fit_record(fit.alignment.favoured),
            "cameras": len(fit.alignment.favoured.names),
        }
        for number, run in enumerate(runs, 1)
        for fit in run.fits
    ]


def _notes_on_scenes(
    scenes: Sequence[MatchedScene], runs: Sequence[Run], settings: Settings
) -> list[str]:
    notes = []
    unsubmitted = [
        scene.name for scene in scenes if all(is_absent(scene.runs[run.index]) for run in runs)
    ]
    if unsubmitted and not settings.only_submitted:
        notes.append(
            f"Nothing was submitted for {a_few(unsubmitted, 12)}, which scores 0 % and makes the "
            "mean of medians infinite. --scenes chooses the scenes to score."
        )
    names = [scene.name for scene in scenes if scene.name]
    expected = settings.dataset.scenes if names else {}
    if absent := [name for name in expected if name not in names]:
        notes.append(f"The mean leaves out these of the benchmark's scenes: {a_few(absent, 12)}.")
    return notes


def _notes_on_intervals(summary: pd.DataFrame, settings: Settings) -> list[str]:
    """Of the metrics that lack an interval for one reason, the first stands for the rest."""
    if settings.no_intervals:
        return []
    is_bare = summary["low"].isna() & np.isfinite(summary["value"])
    without_interval = set(summary["metric"][is_bare])
    first_by_reason: dict[str, str] = {}
    for metric in metrics_for(settings):
        if metric.name in without_interval and metric.why_no_interval:
            first_by_reason.setdefault(metric.why_no_interval, metric.name)
    where = " on a single scene" if summary["group"].eq(MEAN).any() else ""
    return [f"{name} has no interval{where}, since {why}." for why, name in first_by_reason.items()]


def _once(items: Iterable[_Item]) -> list[_Item]:
    return list(dict.fromkeys(items))
