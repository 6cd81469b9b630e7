"""Gathers the parts of the page, and fills the templates with them."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import jinja2

from posebench_cli.analysis import shown_metrics, solved
from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.findings import condensed
from posebench_cli.output import numbers, remarks, verdicts
from posebench_cli.output.report import (
    charts,
    failures,
    image_table,
    map_labels,
    maps,
    packed_drawings,
    palette,
    score_tables,
    sequence_bars,
)
from posebench_cli.output.tables import grid as grids
from posebench_cli.output.text import percent, printable, significant
from posebench_cli.results import quantities
from posebench_cli.results.scores import Scores
from posebench_cli.results.single_images import Drawings, SingleImages


class LostRun(NamedTuple):
    method: str
    name: str
    scene: str


class Duel(NamedTuple):
    """How many images only the pivot solves, and how many only its rival."""

    rival: str
    only_pivot: int
    only_rival: int


def render(result: Scores, drawings: Drawings | None, metric_names: Sequence[str] = ()) -> str:
    """Without drawings, the page has only the scores."""
    parts = _summary(result, metric_names, has_drawings=drawings is not None)
    parts["images"] = drawings.images if drawings else None
    if drawings:
        parts |= _charts(result, drawings)
    if drawings and drawings.images:
        parts |= _single_images(result, drawings.images)
    return _environment().get_template("report.html").render(parts)


def _summary(result: Scores, metric_names: Sequence[str], has_drawings: bool) -> dict[str, Any]:
    grid = grids.build(result, score_tables.ordered_metrics(result, metric_names))
    has_rivals = len(result.methods) > 1
    ranking = result.ranking if has_rivals else None
    explained = [*grid.metrics, ranking] if ranking else grid.metrics
    labels = [method.label for method in result.shown]
    in_pixels = quantities.pixels(result.settings).metric_in(result, result.first.label)
    findings = remarks.warnings(result)
    sentences = remarks.context(result)
    if not has_drawings:
        sentences += remarks.disagreements(result)
    return {
        "has_drawings": has_drawings,
        "labels": labels if has_rivals or has_drawings else [],
        "verdict": verdicts.verdict(result),
        "ranking": ranking,
        "warnings": [str(found) for found in findings if not found.code.is_note],
        "notes": [str(found) for found in condensed(findings) if found.code.is_note],
        "scene_count": len(result.scenes),
        "is_mean": result.headline_group == MEAN,
        "tables": score_tables.leading(result, grid),
        "tables_by_group": score_tables.by_group(result, grid),
        "legend": remarks.legend(result, grid),
        "marks": remarks.marks(result, grid.cells, "Bold:", "†:"),
        "remarks": sentences,
        "explained": {metric.name: metric for metric in explained},
        "has_pixels": in_pixels is not None and shown_metrics.shows_absolute_errors(result),
        "settings": result.settings,
        "has_other_groups": len(set(result.titles) - {ALL, MEAN, *result.scenes}) > 0,
        "signature": result.signature,
    }


def _charts(result: Scores, drawings: Drawings) -> dict[str, Any]:
    images = drawings.images
    curves, precision = charts.curves(drawings.charts)
    return {
        "drawn_count": len(drawings.charts.places),
        "has_baseline": result.baseline is not None,
        "has_runs": any(method.run_count > 1 for method in result.shown),
        "curves": curves,
        "precision": precision,
        "trajectories": charts.trajectories(drawings.charts, images) if images else [],
    }


def _single_images(result: Scores, images: SingleImages) -> dict[str, Any]:
    places = failures.draw(result, images)
    table = image_table.table(images)
    return {
        "criterion": images.criterion,
        "is_trajectory": result.is_trajectory,
        "depth_charts": charts.against_depth(result, images),
        "lost_runs": _lost_runs(images),
        "places": places,
        "pivot": result.pivot,
        "duels": _duels(images, result.pivot),
        "image_count": images.scenes[-1].rows.stop,
        "data": {
            **image_table.data(result, images, table, places.selections),
            **packed_drawings.data(result, images, table),
            **failures.data(places),
        },
    }


def _duels(images: SingleImages, pivot: str) -> list[Duel]:
    def only_by_first(first: str, second: str) -> int:
        outcomes = images.outcomes
        return len(solved.only_by_first(outcomes[first].scores, outcomes[second].scores))

    rivals = [label for label in images.outcomes if label != pivot]
    return [Duel(each, only_by_first(pivot, each), only_by_first(each, pivot)) for each in rivals]


def _lost_runs(images: SingleImages) -> list[LostRun]:
    return [
        LostRun(method.label, run.names[scene.rows.start], scene.title)
        for method in images.outcomes.values()
        for run in method.runs
        for scene in images.scenes
        if run.is_lost[scene.rows.start]
    ]


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__ or "", "templates"),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "significant": significant,
        "percent": percent,
        "thousands": "{:,}".format,
        "heading": lambda metric: numbers.heading(metric, in_words=True),
    }
    environment.globals |= {
        "charts": charts,
        "map_labels": map_labels,
        "maps": maps,
        "palette": palette,
        "sequence_bars": sequence_bars,
        "score_tables": score_tables,
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
