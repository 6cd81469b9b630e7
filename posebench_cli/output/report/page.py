"""Gathers the parts of the page, and fills the templates with them."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from posebench_cli.api.comparison import Comparison
from posebench_cli.findings import condensed
from posebench_cli.output import numbers, remarks, verdicts
from posebench_cli.output.plots import quantities
from posebench_cli.output.report import (
    charts,
    duels,
    galleries,
    listing,
    maps,
    outcomes,
    palette,
    places,
    scores,
    strips,
)
from posebench_cli.output.tables import grid as grids
from posebench_cli.output.tables.grid import Result
from posebench_cli.output.text import percent, printable, significant


def render(
    result: Result,
    label: str = "submission",
    photos: Path | None = None,
    metric_names: Sequence[str] = (),
) -> str:
    """`label` is that of an evaluation. Single images are drawn only if it kept its points."""
    parts = _summary(result, label, metric_names)
    if not result.settings.summary_only:
        parts |= _details(result, label, photos)
    return _environment().get_template("report.html").render(parts)


def _summary(result: Result, label: str, metric_names: Sequence[str]) -> dict[str, Any]:
    """All that may be published of a secret reference."""
    compared, is_secret = isinstance(result, Comparison), result.settings.summary_only
    grid = grids.build(result, scores.ordered_metrics(result, metric_names), label)
    explained = [*grid.metrics, *[result.ranking] * compared]
    return {
        "is_secret": is_secret,
        "labels": list(grids.methods_of(result, label)) if compared or not is_secret else [],
        "verdict": verdicts.verdict(result),
        "ranking": result.ranking if compared else None,
        "warnings": [str(found) for found in result.warnings if not found.code.is_note],
        "notes": [str(found) for found in condensed(result.warnings) if found.code.is_note],
        "scene_count": sum(bool(scene.name) for scene in grids.first_of(result).scenes),
        "tables": scores.leading(result, grid),
        "tables_by_group": scores.by_group(result, grid),
        "legend": remarks.legend(result, grid),
        "marks": remarks.marks(result, grid.cells, "Bold:", "†:"),
        "remarks": remarks.context(result) + (remarks.disagreements(result) if is_secret else []),
        "explained": {metric.name: metric for metric in explained},
        "has_pixels": quantities.pixels(result.settings).metric_in(grids.first_of(result)),
        "settings": result.settings,
        "signature": result.signature,
    }


def _details(result: Result, label: str, photos: Path | None) -> dict[str, Any]:
    every = outcomes.of_methods(result, label)
    drawn, compared = outcomes.drawn(result, every), isinstance(result, Comparison)
    where = places.draw(drawn)
    versus = duels.of_methods(result, drawn, photos) if isinstance(result, Comparison) else []
    sides = [side for duel in versus for side in duel]
    has_points = any(scene.supply for scene in drawn[0].result.scenes)
    worst = {method.label: galleries.worst(method, photos) for method in drawn if has_points}
    shown = [*itertools.chain(*worst.values()), *(side.gallery for side in sides if side.gallery)]
    cards = [card for gallery in shown for card in gallery.cards]
    images = listing.kept_images(list(every.values()), [card.row for card in cards])
    selections = [*where.selections, *(side.selection for side in sides)]
    return {
        "drawn": drawn,
        "criterion": drawn[0].criterion,
        "has_baseline": isinstance(result, Comparison) and result.baseline is not None,
        "has_runs": any(len(method.result.runs) > 1 for method in drawn),
        "curves": charts.curves(drawn),
        "trajectories": charts.trajectories(drawn),
        "depth_charts": charts.against_depth(drawn),
        "places": where,
        "duels": versus,
        "worst": {name: own for name, own in worst.items() if own},
        "has_sketches": any(card.sketch for card in cards),
        "has_heat": any(card.heat for card in cards),
        "wants_photos": photos is not None,
        "image_count": len(drawn[0].scores),
        "listed_count": len(images),
        "listing": listing.data(list(every.values()), images, selections, compared),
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
