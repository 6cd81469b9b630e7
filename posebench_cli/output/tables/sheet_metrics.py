"""Which metrics the cells of a sheet's row hold."""

import re
from collections.abc import Sequence
from dataclasses import replace

from posebench_cli.analysis import ranking
from posebench_cli.findings import InputError
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.families import metric_named, metrics_for
from posebench_cli.metrics.metric import Metric
from posebench_cli.output.tables import wide_columns
from posebench_cli.results.scores import Scores
from posebench_cli.settings import Settings

# A slash before a digit belongs to a threshold, as in pose@0.25/2.
_BETWEEN_NAMES = re.compile(r"[,\s]+|\s*/\s*(?=[A-Za-z])")
_WITH_THRESHOLD = re.compile(r"(?P<kind>\w+)@[\d.]+[cm]*(/[\d.]+(deg|°)?)?")
_THRESHOLDS = ("thresholds", "pose_thresholds", "pair_thresholds")


def named(typed: str, settings: Settings) -> list[str]:
    """Those of a cell in the column `metric`. Another table may have other thresholds."""
    kinds = {metric.kind for metric in metrics_for(settings) if "@" in metric.name}
    names = []
    for word in filter(None, _BETWEEN_NAMES.split(typed)):
        try:
            names.append(metric_named(word, settings, "column 'metric'").name)
        except InputError:
            parts = _WITH_THRESHOLD.fullmatch(word.lower())
            if not parts or parts["kind"] not in kinds:
                raise
            names.append(word.lower())
    if len(set(names)) < len(names):
        raise InputError("column 'metric': a metric is named twice")
    return names


def implied(results: Sequence[Scores], printed: Sequence[str]) -> list[list[str]]:
    """For each reference, those of a sheet without that column: none but in the default table."""
    by_default = [ranking.ranked(result, None) for result in results]
    # All references rank alike, so one of them may have had to follow another's default.
    if results[0].rank_by in [each.rank_by for each in by_default]:
        by_default = list(results)
    return [
        _implied(result, wide_columns.cell_metrics(default, ()), printed)
        for result, default in zip(results, by_default, strict=True)
    ]


def _implied(result: Scores, default: Sequence[Metric], printed: Sequence[str]) -> list[str]:
    is_default = _but_coverage(wide_columns.cell_metrics(result, printed)) == _but_coverage(default)
    if is_default and _has_default_thresholds(result.settings, default):
        return [metric.name for metric in default]
    return []


def _but_coverage(metrics: Sequence[Metric]) -> list[str]:
    """The coverage may be left out of a cell, and so of the table."""
    return [metric.name for metric in metrics if metric.name != COVERAGE.name]


def _has_default_thresholds(settings: Settings, metrics: Sequence[Metric]) -> bool:
    """Other thresholds put another metric of the same kind into the cell."""
    preset = Settings(benchmark=settings.benchmark, pairs=settings.pairs)
    default = replace(settings, **{name: getattr(preset, name) for name in _THRESHOLDS})
    kinds = {metric.kind for metric in metrics}
    given, usual = (
        [metric.name for metric in metrics_for(each) if metric.kind in kinds]
        for each in (settings, default)
    )
    return given == usual
