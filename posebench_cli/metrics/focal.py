"""A submission's own focal lengths, which the reprojection difference does not see."""

from functools import partial

import numpy as np

from posebench_cli.errors.table import Table
from posebench_cli.findings import counted
from posebench_cli.metrics.metric import PERCENT, Family, Metric, column
from posebench_cli.settings import Settings
from posebench_cli.stats.statistic import MEDIAN

# A text model's rounding is far below this, and it moves the edge of a photo by about a pixel.
_NOTICEABLE_PERCENT = 0.1


def metrics(settings: Settings) -> list[Metric]:
    return [
        Metric(
            name="median_focal_error",
            title="Median focal error",
            explanation="The median difference between the submission's focal length and the "
            "reference's, at the same image size, in percent of the reference's.",
            unit=PERCENT,
            better="lower",
            statistic=MEDIAN,
            score=partial(column, "focal_error"),
            errors=("focal_error",),
            panel="overall",
        )
    ]


def notes(table: Table, settings: Settings) -> list[str]:
    if "_cameras_unclear" not in table:
        return []
    causes = dict.fromkeys(table.texts("_cameras_unclear"))
    lines = [f"A submission has no focal error, since {cause}." for cause in causes]
    if lacking := int(np.nansum(table.numbers("_lacks_camera"))):
        failed = "focal error and the pixel metrics" if settings.own_cameras else "focal error"
        lines.append(
            f"The submission has no readable camera for {counted(lacking, 'image')}, "
            f"which counts as a failure in the {failed}."
        )
    return lines


def remarks(table: Table, settings: Settings) -> list[str]:
    errors = table.numbers("focal_error")
    errors = errors[np.isfinite(errors)]
    if not len(errors):
        is_borrowing = settings.own_cameras and "_lacks_camera" not in table
        return ["It has no cameras, so it uses the reference's."] if is_borrowing else []
    if settings.own_cameras:
        return ["The estimates are projected through the submission's own cameras."]
    if errors.max() < _NOTICEABLE_PERCENT:
        return []
    return [
        f"The submission's focal lengths differ from the reference's, by {np.median(errors):.3g} % "
        "at the median. The pixel errors ignore that, unless you add --own-cameras."
    ]


FAMILY = Family(metrics=metrics, notes=notes, remarks=remarks)
