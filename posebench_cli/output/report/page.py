"""One self-contained HTML page."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from posebench_cli.api.comparison import Comparison
from posebench_cli.api.evaluation import Evaluation
from posebench_cli.output import exports, remarks, verdicts
from posebench_cli.output.plots import diagnostics, figures, paper
from posebench_cli.output.report import frames
from posebench_cli.output.tables import grid
from posebench_cli.output.text import printable, significant

_MAX_ILLUSTRATED_METHODS = 8


def render(
    result: Evaluation | Comparison,
    label: str = "submission",
    photos: Path | None = None,
    metric_names: Sequence[str] = (),
) -> str:
    summary_only = result.settings.summary_only
    table = grid.build(result, grid.chosen_metrics(result, metric_names))
    results: Mapping[str, Evaluation] = (
        result.evaluations if isinstance(result, Comparison) else {label: result}
    )
    illustrated = [] if summary_only else list(results.items())[:_MAX_ILLUSTRATED_METHODS]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__ or "", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"printable": printable, "significant": significant}
    return environment.get_template("report.html").render(
        labels=list(results),
        verdict=verdicts.verdict(result),
        warnings=[str(found) for found in result.warnings],
        grid=table,
        legend=remarks.legend(result, table),
        remarks=remarks.context(result) + remarks.disagreements(result),
        signature=result.signature,
        curves=None
        if summary_only
        else frames.data_uri(
            "image/svg+xml", figures.to_bytes(partial(paper.scores, results, 5.5), "svg")
        ),
        methods=[_illustrate(name, each, photos) for name, each in illustrated],
        frame_width=frames.WIDTH,
        wants_photos=photos is not None,
        table=None if summary_only else _table(result.images),
    )


def _illustrate(label: str, result: Evaluation, photos: Path | None) -> dict[str, Any]:
    drawers: dict[str, Callable[[Evaluation], Figure]] = {
        "Error against depth": diagnostics.by_depth,
        "Error along each sequence": diagnostics.along_sequences,
        "Cameras from above": diagnostics.from_above,
    }
    if result.images["median_depth"].isna().all():
        del drawers["Error against depth"]
    pictures = {
        title: frames.data_uri("image/png", figures.to_bytes(partial(draw, result), "png", dpi=160))
        for title, draw in drawers.items()
    }
    worst = [frames.draw(arrows, photos) for arrows in frames.worst(result)]
    return {"label": label, "pictures": pictures, "frames": worst}


def _table(images: pd.DataFrame) -> dict[str, Any]:
    """Column by column, to five digits. JSON has no infinity, so that one is a word."""
    images = images.dropna(axis="columns", how="all")
    numeric = [pd.api.types.is_numeric_dtype(images[name]) for name in images]
    columns = [
        [_rounded(value) for value in images[name].tolist()]
        if is_numeric
        else exports.plain(images[name].tolist())
        for name, is_numeric in zip(images, numeric, strict=True)
    ]
    return {"titles": images.columns.tolist(), "numeric": numeric, "columns": columns}


def _rounded(value: float) -> float | str | None:
    if value == float("inf"):
        return "Infinity"
    return exports.plain(value if isinstance(value, int) else float(f"{value:.5g}"))
