"""Gathers the parts of the page, and fills the templates with them."""

import itertools
from collections.abc import Sequence
from typing import Any

import jinja2

from posebench_cli.findings import condensed
from posebench_cli.output import numbers, remarks, verdicts
from posebench_cli.output.report import (
    charts,
    duels,
    galleries,
    listing,
    maps,
    palette,
    places,
    scores,
    strips,
)
from posebench_cli.output.tables import grid as grids
from posebench_cli.output.text import percent, printable, significant
from posebench_cli.results import quantities
from posebench_cli.results.drawings import Drawings
from posebench_cli.results.scores import Scores


def render(result: Scores, drawings: Drawings | None, metric_names: Sequence[str] = ()) -> str:
    """Without drawings, the page has only the scores."""
    parts = _summary(result, metric_names, has_drawings=drawings is not None)
    if drawings:
        parts |= _details(result, drawings)
    return _environment().get_template("report.html").render(parts)


def _summary(result: Scores, metric_names: Sequence[str], has_drawings: bool) -> dict[str, Any]:
    grid = grids.build(result, scores.ordered_metrics(result, metric_names))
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
        "tables": scores.leading(result, grid),
        "tables_by_group": scores.by_group(result, grid),
        "legend": remarks.legend(result, grid),
        "marks": remarks.marks(result, grid.cells, "Bold:", "†:"),
        "remarks": sentences,
        "explained": {metric.name: metric for metric in explained},
        "has_pixels": quantities.pixels(result.settings).metric_in(result, result.first.label),
        "settings": result.settings,
        "signature": result.signature,
    }


def _details(result: Scores, drawings: Drawings) -> dict[str, Any]:
    drawn = drawings.drawn
    every = list(drawings.outcomes.values())
    where = places.draw(result, drawings)
    versus = duels.of_methods(result, drawings)
    sides = [side for duel in versus for side in duel]
    having_points = drawn if drawings.has_points else []
    worst = {method.label: galleries.worst(result, drawings, method) for method in having_points}
    shown = [*itertools.chain(*worst.values()), *(side.gallery for side in sides if side.gallery)]
    cards = [card for gallery in shown for card in gallery.cards]
    images = listing.kept_images(every, [card.row for card in cards])
    selections = [*where.selections, *(side.selection for side in sides)]
    return {
        "drawn": drawn,
        "criterion": drawn[0].criterion,
        "threshold_px": drawings.threshold_px,
        "has_baseline": result.baseline is not None,
        "has_runs": any(len(method.tables) > 1 for method in drawn),
        "curves": charts.curves(result, drawings.charts),
        "precision": charts.precision(result, drawings.charts),
        "trajectories": charts.trajectories(result, drawings.charts),
        "depth_charts": charts.against_depth(result, drawings),
        "places": where,
        "duels": versus,
        "worst": {name: own for name, own in worst.items() if own},
        "has_sketches": any(card.sketch for card in cards),
        "has_heat": any(card.heat for card in cards),
        "wants_photos": any(scene.photo_folder for scene in drawings.charts.scenes),
        "image_count": len(drawn[0].scores),
        "listed_count": len(images),
        "listing": listing.data(result, every, images, selections),
    }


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
        "strips": strips,
        "new_id": map("id{}".format, itertools.count()).__next__,
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
