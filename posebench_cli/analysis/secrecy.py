"""The one filter for a secret reference. Whatever is not listed here stays in.

A median is one image's error, and an AUC a sum of errors, so a few crafted submissions would give
away a camera's centre. Counts at fixed thresholds give away only a bit or so an image.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from posebench_cli.analysis import ranking
from posebench_cli.errors.words import BY_TIME
from posebench_cli.findings import Finding
from posebench_cli.metrics import floor
from posebench_cli.metrics.metric import Metric
from posebench_cli.results.scores import Disagreement, Method, Scores
from posebench_cli.secret_messages import CODES, subject, without_paths
from posebench_cli.settings import PATH_FIELDS, Settings

ORIGIN = "the reference's choice"
NOTE = "--summary-only: only the metrics that are counts are given."

_KINDS_OF_METRIC = (
    "reproj",
    "pose",
    "position",
    "coverage",
    "registered",
    "rra",
    "rta",
    "dcre",
    "pose_outliers",
    "dcre_outliers",
)
_COUNTS = ("queries", "missing", "invalid", "extra", "lost", "no_floor")
_LABELS = ("a", "b", "group", "metric", "n", "runs", "lost_runs", "significant")
_FORMAT_OF_NUMBER = {
    "value": ".1f",
    "difference": ".1f",
    "low": ".1f",
    "high": ".1f",
    "run_std": ".1f",
    "effective_n": ".0f",
    "p_value": ".2g",
    "p_holm": ".2g",
}
"""Numbers are rounded as the table prints them."""
_OPENINGS_OF_NOTES = (
    "No pixel metrics",
    "The pixel metrics leave out",
    "No DCRE",
    "No rotation errors",
    "The floor metrics leave out",
    floor.BUNDLE_NOTE,
    "No pair metrics",
    "The submission is split into sub-models",
    "Nothing was submitted for",
    "The mean leaves out",
)


def filtered(scores: Scores) -> Scores:
    """Built anew from what may be told, so that a field which is added later keeps its default."""
    names = [metric.name for metric in scores.metrics if _is_count(metric, scores.settings)]
    disagreements = [
        Disagreement(
            a=d.a, b=d.b, metric=d.metric, num_only_a=d.num_only_a, num_only_b=d.num_only_b
        )
        for d in scores.disagreements
    ]
    public = Scores(
        methods={label: _method(method, names) for label, method in scores.methods.items()},
        baseline=scores.baseline,
        is_comparison=scores.is_comparison,
        pairs=_table(scores.pairs, names),
        disagreements=disagreements,
        titles=scores.titles,
        sole_group=scores.sole_group,
        scenes=scores.scenes,
        scene_digests=scores.scene_digests,
        query_origin=BY_TIME if scores.query_origin == BY_TIME else ORIGIN,
        settings=settings(scores.settings),
        signature=scores.signature,
    )
    return ranking.ranked(public, scores.rank_by)


def settings(given: Settings) -> Settings:
    no_paths: dict[str, Any] = dict.fromkeys(PATH_FIELDS)
    return replace(given, by=(), **no_paths)


def _is_count(metric: Metric, settings: Settings) -> bool:
    # VGGT's AUC counts pairs at whole degrees, but COLMAP's sums their errors.
    if metric.kind == "pair_auc":
        return settings.pair_protocol == "vggt"
    return metric.kind in _KINDS_OF_METRIC


def _method(method: Method, metric_names: Iterable[str]) -> Method:
    notes = [note for note in method.notes if note.startswith(_OPENINGS_OF_NOTES)]
    return Method(
        label=method.label,
        summary=_table(method.summary, metric_names),
        counts=_counts(method.counts),
        group_counts={group: _counts(own) for group, own in method.group_counts.items()},
        run_count=method.run_count,
        coverage_percent=method.coverage_percent,
        notes=[*notes, NOTE],
        warnings=_warnings(method),
    )


def _counts(counts: Mapping[str, int]) -> dict[str, int]:
    return {key: count for key, count in counts.items() if key in _COUNTS}


def _table(table: pd.DataFrame, metric_names: Iterable[str]) -> pd.DataFrame:
    rows = table[table["metric"].isin(list(metric_names))].reset_index(drop=True)
    columns: dict[str, object] = {}
    for name in table.columns:
        if name in _FORMAT_OF_NUMBER:
            columns[name] = [float(format(x, _FORMAT_OF_NUMBER[name])) for x in rows[name]]
        elif name in _LABELS:
            columns[name] = rows[name]
    return pd.DataFrame(columns)


def _warnings(method: Method) -> list[Finding]:
    """Those about the submission, without their lines, examples and details."""
    subjects: dict[str, str] = {}
    for source, scene, run in method.files:
        if source in subjects:  # Runs in memory share their source.
            subjects[source] = subject(method.label)
        else:
            subjects[source] = subject(method.label, scene, run if method.run_count > 1 else None)
    return [
        Finding(warning.code, without_paths(warning.message, subjects), subjects[warning.file])
        for warning in method.warnings
        if warning.code in CODES and warning.file in subjects
    ]
