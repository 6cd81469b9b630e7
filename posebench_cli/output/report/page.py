"""Gathers the parts of the page, and fills the templates with them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jinja2

from posebench_cli.errors.words import ALL, MEAN
from posebench_cli.findings import condensed
from posebench_cli.output import numbers, remarks, verdicts
from posebench_cli.output.report import (
    charts,
    failures,
    image_table,
    maps,
    packed_drawings,
    palette,
    score_tables,
    sequence_bars,
)
from posebench_cli.output.tables import grid as grids
from posebench_cli.output.text import percent, printable, significant
from posebench_cli.results import quantities
from posebench_cli.results.drawings import Drawings
from posebench_cli.results.scores import Scores


class LostRun(NamedTuple):
    method: str
    number: int
    scene: str


def render(result: Scores, drawings: Drawings | None, metric_names: Sequence[str] = ()) -> str:
    """Without drawings, the page has only the scores."""
    parts = _summary(result, metric_names, has_drawings=drawings is not None)
    if drawings:
        parts |= _details(result, drawings)
    return _environment().get_template("report.html").render(parts)


def _summary(result: Scores, metric_names: Sequence[str], has_drawings: bool) -> dict[str, Any]:
    grid = grids.build(result, score_tables.ordered_metrics(result, metric_names))
    has_rivals = len(result.methods) > 1
    ranking = result.ranking if has_rivals else None
    explained = [*grid.metrics, ranking] if ranking else grid.metrics
    labels = [method.label for method in result.shown]
    sentences = remarks.context(result)
    if not has_drawings:
        sentences += remarks.disagreements(result)
    return {
        "has_drawings": has_drawings,
        "labels": labels if has_rivals or has_drawings else [],
        "verdict": verdicts.verdict(result),
        "ranking": ranking,
        "warnings": [str(found) for found in result.warnings if not found.code.is_note],
        "notes": [str(found) for found in condensed(result.warnings) if found.code.is_note],
        "scene_count": len(result.scenes),
        "tables": score_tables.leading(result, grid),
        "tables_by_group": score_tables.by_group(result, grid),
        "legend": remarks.legend(result, grid),
        "marks": remarks.marks(result, grid.cells, "Bold:", "†:"),
        "remarks": sentences,
        "explained": {metric.name: metric for metric in explained},
        "has_pixels": quantities.pixels(result.settings).metric_in(result, result.first.label),
        "settings": result.settings,
        "has_other_groups": len(set(result.titles) - {ALL, MEAN, *result.scenes}) > 0,
        "signature": result.signature,
    }


def _details(result: Scores, drawings: Drawings) -> dict[str, Any]:
    drawn = drawings.drawn
    where = failures.draw(result, drawings)
    table = image_table.table(drawings)
    data = {
        **image_table.data(result, drawings, table, where.selections),
        **packed_drawings.data(result, drawings, table),
        **failures.data(where),
    }
    pivot = drawings.outcomes[result.pivot]
    return {
        "drawn": drawn,
        "criterion": pivot.criterion,
        "has_own_threshold": drawings.has_own_threshold,
        "threshold_px": drawings.threshold_px,
        "has_baseline": result.baseline is not None,
        "has_runs": any(len(method.tables) > 1 for method in drawn),
        "curves": charts.curves(result, drawings.charts),
        "precision": charts.precision(result, drawings.charts),
        "trajectories": charts.trajectories(result, drawings.charts),
        "depth_charts": charts.against_depth(result, drawings),
        "lost_runs": _lost_runs(result, drawings),
        "places": where,
        "pivot": pivot,
        "rivals": [each for each in drawings.outcomes.values() if each is not pivot],
        "galleries": drawings.galleries,
        "has_heat": bool(data["heat"]),
        "image_count": len(pivot.scores),
        "listed_count": len(drawings.listed),
        "data": data,
    }


def _lost_runs(result: Scores, drawings: Drawings) -> list[LostRun]:
    return [
        LostRun(method.label, number, scene.title)
        for method in result.shown
        for number, run in enumerate(drawings.moves[method.label], 1)
        for scene in drawings.charts.scenes
        if run.is_lost[scene.rows.start]
    ]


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
        "maps": maps,
        "palette": palette,
        "sequence_bars": sequence_bars,
        "score_tables": score_tables,
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
