"""The accuracies, the AUC and the median of the pixel errors."""

from collections import Counter
from functools import partial

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.errors.table import Table
from posebench_cli.findings import counted
from posebench_cli.metrics import dcre
from posebench_cli.metrics.metric import (
    ACCURACY,
    PIXELS,
    Family,
    Metric,
    column,
)
from posebench_cli.settings import Settings, spell_threshold
from posebench_cli.stats.statistic import AREA, MEDIAN, SHARE

_NO_ORIENTATIONS = "the submission has positions alone, and a projection needs an orientation"


def error_column(settings: Settings) -> str:
    return f"{settings.pixel_error}_reproj_px"


def error_title(settings: Settings) -> str:
    statistic = "Maximum" if settings.pixel_error == "max" else "Mean"
    return f"{statistic} reprojection difference"


def metrics(settings: Settings) -> list[Metric]:
    name = error_column(settings)
    error = error_title(settings).lower()
    largest = spell_threshold(settings.thresholds[-1])
    of_pixels = partial(Metric, errors=(name,))
    return [
        *(
            of_pixels(
                name=f"reproj@{spell_threshold(pixels)}",
                title=f"{spell_threshold(pixels)} px",
                explanation=f"The share of images whose {error} is under {pixels:g} px.",
                unit=ACCURACY,
                better="higher",
                statistic=SHARE,
                score=partial(_in_thresholds, name, pixels),
                panel="reproj",
            )
            for pixels in settings.thresholds
        ),
        of_pixels(
            name=f"auc@{largest}",
            title=f"AUC to {largest} px",
            explanation=f"The accuracy, averaged over all pixel thresholds from 0 to {largest}.",
            unit=ACCURACY,
            better="higher",
            statistic=AREA,
            score=partial(_in_thresholds, name, settings.thresholds[-1]),
            panel="overall",
        ),
        of_pixels(
            name="median_reproj_px",
            title="Median pixel error",
            explanation=f"The median of the images' {error}. A failure counts as infinite.",
            unit=PIXELS,
            better="lower",
            statistic=MEDIAN,
            score=partial(column, name),
            panel="overall",
        ),
        *dcre.metrics(settings),
    ]


def signature(table: Table, settings: Settings) -> list[str]:
    sources = "+".join(sorted(set(table.texts("point_source")))) or "none"
    fields = [f"points:{sources}"]
    if settings.pixel_error == "mean":
        fields.append("pixel-error:mean")
    if settings.own_cameras:
        fields.append("own-cameras")
    if settings.points == "depth":
        numbers = (settings.depth_scale, *settings.depth_range)
        fields.append("depth:" + ",".join(f"{number:g}" for number in numbers))
    return fields


def notes(table: Table, settings: Settings) -> list[str]:
    has_points = table["point_source"].astype(bool)
    pointless = int(np.count_nonzero(~has_points))
    if pointless == len(table):
        return [f"No pixel metrics: {why}." for why in table.texts("_why_no_points")[:1]]
    lines = []
    if pointless:
        lines.append(f"The pixel metrics leave out {counted(pointless, 'image')} without points.")
    if settings.dataset.dcre_thresholds and dcre.COLUMN not in table:
        lines.append("No DCRE: it needs depth maps.")
    if (has_points & np.isnan(table.numbers("max_reproj_px"))).any():
        lines.append(f"No pixel metrics where {_NO_ORIENTATIONS}.")
    return lines


def remarks(table: Table, settings: Settings) -> list[str]:
    if not table.has_values("max_reproj_px"):
        return []
    sources = table.texts("point_source")
    origins = " and ".join(dict.fromkeys(table.texts("_camera_origin")))
    error = "mean" if settings.pixel_error == "mean" else "maximum"
    points = " or ".join(sorted(set(sources)))
    lines = [f"Pixel errors: the {error} over {points} points; cameras from {origins}."]
    if fallen := len(sources) - sources.count(settings.points):
        lines.append(
            f"Visible points stand in for {counted(fallen, 'image')} with no observations."
        )
    for assumed, count in sorted(Counter(table.texts("_assumed")).items()):
        lines.append(f"Depth: {counted(count, 'map')} taken as {assumed}.")
    return lines


def _in_thresholds(name: str, threshold_px: float, table: Table) -> Floats:
    return table.numbers(name) / threshold_px


FAMILY = Family(metrics=metrics, signature=signature, notes=notes, remarks=remarks)
