"""A submission's own focal lengths, which the reprojection difference does not see."""

from functools import partial

import numpy as np
import pandas as pd

from posebench_cli.findings import counted
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.own_cameras import OwnCameras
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
        _columns(scene, run, own) if own else {"focal_error": np.nan}
        for run, own in zip(scene.runs, scene.own_cameras, strict=True)
    ]


def notes(table: pd.DataFrame, settings: Settings) -> list[str]:
    if "_cameras_unclear" not in table:
        return []
    causes = filter(None, table["_cameras_unclear"].dropna().unique())
    lines = [f"No focal error for a submission where {cause}." for cause in causes]
    if lacking := int(np.nansum(column("_lacks_camera", table))):
        failed = "focal error and the pixel metrics" if settings.own_cameras else "focal error"
        lines.append(
            f"The submission has no readable camera for {counted(lacking, 'image')}, "
            f"which counts as a failure in the {failed}."
        )
    return lines


def remarks(table: pd.DataFrame, settings: Settings) -> list[str]:
    errors = column("focal_error", table)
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


def _columns(scene: MatchedScene, run: Estimates, own: OwnCameras) -> Columns:
    """The error is infinite without a camera, and NaN if the camera fits no size of the image."""
    rows = run.rows.tolist()
    has_own = np.array([row >= 0 and bool(run.submission.camera(row)) for row in rows], bool)
    reference_px = np.array([camera.focal_px if camera else np.nan for camera in scene.cameras])
    own_px = np.array([camera.focal_px if camera else np.nan for camera in own.cameras])
    own_px[~has_own] = np.inf
    lacks_camera = (run.rows >= 0) & ~has_own & np.isfinite(reference_px)
    return {
        "focal_error": 100 * np.abs(own_px / reference_px - 1),
        "_lacks_camera": lacks_camera.astype(float),
        "_cameras_unclear": own.unclear,
    }


FAMILY = Family(metrics=metrics, measure=measure, notes=notes, remarks=remarks)
