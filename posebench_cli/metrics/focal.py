"""A submission's own focal lengths, which the reprojection difference does not see."""

from functools import partial

import numpy as np
import pandas as pd

from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics.metric import PERCENT, Columns, Family, Metric, column
from posebench_cli.running import Runner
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


def measure(scene: MatchedScene, settings: Settings, runner: Runner) -> list[Columns]:
    if not (any(run.has_cameras for run in scene.runs) and any(scene.cameras)):
        return []
    return [
        {"focal_error": _errors(scene, run) if run.has_cameras else np.nan} for run in scene.runs
    ]


def remarks(table: pd.DataFrame, settings: Settings) -> list[str]:
    errors = column("focal_error", table)
    errors = errors[np.isfinite(errors)]
    if not len(errors):
        return ["It has no cameras, so it uses the reference's."] if settings.own_cameras else []
    if settings.own_cameras:
        return ["The estimates are projected through the submission's own cameras."]
    if errors.max() < _NOTICEABLE_PERCENT:
        return []
    return [
        f"The submission's focal lengths differ from the reference's, by {np.median(errors):.3g} % "
        "at the median. The pixel errors ignore that, unless you add --own-cameras."
    ]


def _errors(scene: MatchedScene, run: Estimates) -> list[float]:
    errors = []
    for query, camera in enumerate(scene.cameras):
        if camera and run.rows[query] < 0:
            errors.append(np.inf)
        elif camera and (own := run.own_camera(query, camera)):
            errors.append(100 * abs(own.focal_px / camera.focal_px - 1))
        else:
            errors.append(np.nan)
    return errors


FAMILY = Family(metrics=metrics, measure=measure, remarks=remarks)
