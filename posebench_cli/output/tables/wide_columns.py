"""Which columns a paper's table has."""

from collections.abc import Sequence
from dataclasses import dataclass

from posebench_cli.analysis import shown_metrics
from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.findings import InputError, a_few, counted, shorten
from posebench_cli.formats.text.cells import split
from posebench_cli.metrics.coverage import COVERAGE
from posebench_cli.metrics.metric import Metric
from posebench_cli.output import text
from posebench_cli.output.numbers import heading
from posebench_cli.output.tables import grid as grids
from posebench_cli.results.scores import Scores
from posebench_cli.settings import Settings
from posebench_cli.stats.statistic import MEDIAN

TOTALS = {MEAN: "Average", ALL: "All"}


@dataclass(frozen=True)
class Column:
    title: str
    group: str
    metrics: Sequence[Metric]
    """A cell has these, with slashes between."""
    is_difference: bool = False


def chosen(
    result: Scores, names: Sequence[str], typed_groups: str | Sequence[str] | None, is_sorted: bool
) -> tuple[list[Column], str]:
    """The columns of one reference, and the sentences of the caption that explain them."""
    groups = named_groups(result, typed_groups) if typed_groups else _usual_groups(result)
    total = total_group(result)
    metrics, closing = _metrics(result, names)
    if not names and _wants_pixels(result.settings):
        closing += _pixel_accuracy(result, [*metrics, *closing])
    if is_sorted and result.rank_by not in [metric.name for metric in (*metrics, *closing)]:
        closing.append(result.ranking)
    if total not in groups:
        closing = []

    if _is_leaderboard(result, names) and not typed_groups:
        columns, sentences = _leaderboard(result, is_sorted)
    elif _has_a_column_a_metric(result, names) or len(groups) == 1 < len(names):
        (group,) = groups
        metrics += closing
        columns = [Column(heading(metric, True), group, [metric]) for metric in metrics]
        sentences = [f"The numbers are for {scope(result, group)}."] if typed_groups else []
        if any(metric.is_accuracy for metric in metrics):
            sentences.append("Accuracies are in percent.")
    else:
        columns = [Column(title, group, metrics) for group, title in groups.items()]
        columns += [Column(heading(metric, True), total, [metric]) for metric in closing]
        sentences = [f"Each cell has {_described(metrics)}."]
        if any(metric.is_accuracy for metric in closing):
            accuracies = "mean accuracies" if total == MEAN else "accuracies"
            sentences.append(f"The {accuracies} that follow are in percent.")
        if MEAN in groups and not groups.keys() >= set(result.scenes):
            sentences.append(f"The average is over all {counted(len(result.scenes), 'scene')}.")
    if result.baseline is not None and total in groups:
        columns.append(Column("Difference", total, [result.ranking], is_difference=True))
        sentences.append(_of_difference(result))
    return columns, " ".join(sentences)


def total_group(result: Scores) -> str:
    return result.sole_group or result.headline_group


def total_group_of(result: Scores, metric: Metric) -> str:
    """The group of a column that is headed by the metric."""
    averages = result.settings.dataset.averages_medians and len(result.scenes) > 1
    return MEAN if averages and metric.statistic is MEDIAN else total_group(result)


def cell_metrics(result: Scores, names: Sequence[str]) -> list[Metric]:
    """Those under a group's heading. There are none if the result has a column for each metric."""
    if _is_leaderboard(result, names) or _has_a_column_a_metric(result, names):
        return []
    return _metrics(result, names)[0]


def title_of(result: Scores, group: str) -> str:
    return TOTALS.get(group) or result.titles[group]


def scope(result: Scores, group: str) -> str:
    """The group inside a sentence."""
    totals = {MEAN: f"the average over {counted(len(result.scenes), 'scene')}", ALL: "all queries"}
    return totals.get(group) or result.titles[group]


def _described(metrics: Sequence[Metric]) -> str:
    return text.listed([f"the {metric.phrase} ({metric.unit.words})" for metric in metrics])


def _is_leaderboard(result: Scores, names: Sequence[str]) -> bool:
    """Metrics or groups that were asked for replace a leaderboard's columns."""
    settings = result.settings
    return bool(settings.dataset.leaderboard) and not (names or settings.by or settings.by_depth)


def _leaderboard(result: Scores, is_sorted: bool) -> tuple[list[Column], list[str]]:
    dataset = result.settings.dataset
    metrics = [m for kind in dataset.leaderboard for m in result.metrics if m.kind == kind]
    total = total_group(result)
    columns = [Column(heading(m, True), total_group_of(result, m), [m]) for m in metrics]
    sentences = ["Accuracies are in percent, over all the images."]
    if any(column.group == MEAN for column in columns):
        sentences.append("Each median is the mean of the scenes' medians.")
    shown = [(column.group, column.metrics[0].name) for column in columns]
    if is_sorted and (total, result.rank_by) not in shown:
        title = f"{TOTALS[ALL]}: {heading(result.ranking, True)}"
        columns.append(Column(title, total, [result.ranking]))
    return columns, sentences


def _usual_groups(result: Scores) -> dict[str, str]:
    """The titles of the columns, by group. A sole list or scene needs no total."""
    titles = grids.printed_titles(result)
    parts = {group: title for group, title in titles.items() if group not in TOTALS}
    if result.sole_group:
        return parts
    return parts | {result.headline_group: TOTALS[result.headline_group]}


def named_groups(result: Scores, typed: str | Sequence[str]) -> dict[str, str]:
    """A group is named as in the exports or as in the table, in any case, or as TITLE=NAME."""
    titles = {group: title_of(result, group) for group in result.titles}
    by_name = {title: group for group, title in titles.items()} | {g: g for g in titles}
    by_folded_name = {name.casefold(): group for name, group in by_name.items()}
    found = {}
    for entry in split(typed, ",") if isinstance(typed, str) else typed:
        has_title = "=" in entry and entry.casefold() not in by_folded_name
        title, name = entry.split("=", 1) if has_title else ("", entry)
        group = by_name.get(name) or by_folded_name.get(name.casefold())
        if group is None:
            known = a_few(list(titles), 20)
            raise InputError(f"--groups: no group is called {shorten(name)!r}. There are {known}")
        if group in found:
            raise InputError(f"--groups names {shorten(group)!r} twice")
        found[group] = title or titles[group]
    return found


def _has_a_column_a_metric(result: Scores, names: Sequence[str]) -> bool:
    """With one group there is room for that, unless a benchmark has its own cell."""
    return len(_usual_groups(result)) == 1 and (bool(names) or result.settings.dataset.cell is None)


def _metrics(result: Scores, names: Sequence[str]) -> tuple[list[Metric], list[Metric]]:
    """Those of each group's cell, and those that follow the total in columns of their own."""
    metrics = grids.chosen_metrics(result, names)
    if names:
        return [metric for metric in metrics if metric.name in names], []
    if _has_a_column_a_metric(result, names):
        return grids.with_coverage(result, shown_metrics.headline(result)), []
    dataset = result.settings.dataset
    closing = []
    if dataset.cell is None:
        metrics = grids.with_coverage(result, [result.ranking])
    else:
        recalls = [metric for metric in result.metrics if metric.panel == "pose"]
        medians = [metric for metric in result.metrics if metric.name in dataset.cell]
        closing = recalls if medians and dataset.closing_recalls else []
        metrics = medians or recalls
    if result.settings.summary_only and result.is_trajectory:
        # A secret reference gives no ATE for the coverage to stand beside.
        metrics = [*(metric for metric in metrics if metric is not COVERAGE), COVERAGE]
    return metrics, closing


def _wants_pixels(settings: Settings) -> bool:
    """A model's own points give pixel errors unasked, and most papers do not print them."""
    names = ("points", "thresholds", "pixel_error", "own_cameras", "map", "camera")
    usual = Settings(benchmark=settings.benchmark)
    return any(getattr(settings, name) != getattr(usual, name) for name in names)


def _pixel_accuracy(result: Scores, shown: Sequence[Metric]) -> list[Metric]:
    """That at the tightest threshold, unless the table has pixel errors already."""
    if any(metric.kind in ("reproj", "auc", "median_reproj_px") for metric in shown):
        return []
    return [metric for metric in result.metrics if metric.kind == "reproj"][:1]


def _of_difference(result: Scores) -> str:
    sentence = f"The difference is from {result.baseline}, in {_described([result.ranking])}"
    if result.settings.no_intervals:
        return f"{sentence}."
    sentence += f", with its {text.percent(result.settings.confidence)} interval"
    return f"{sentence} after Holm's correction." if len(result.methods) > 2 else f"{sentence}."
