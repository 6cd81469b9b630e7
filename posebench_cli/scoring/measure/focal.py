"""How far a submission's focal lengths are from the reference's."""

import numpy as np

from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.own_cameras import OwnCameras
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics.metric import Columns
from posebench_cli.running import Runner
from posebench_cli.settings import Settings


def measure(scene: MatchedScene, settings: Settings, runner: Runner) -> list[Columns]:
    if not (any(run.has_cameras for run in scene.runs) and any(scene.cameras)):
        return []
    return [
        _columns(scene, run, own) if own else {"focal_error": np.nan}
        for run, own in zip(scene.runs, scene.own_cameras, strict=True)
    ]


def _columns(scene: MatchedScene, run: Estimates, own: OwnCameras) -> Columns:
    """The error is infinite without a camera, and NaN for all if the images' shapes are unclear."""
    if own.unclear:
        return {"focal_error": np.nan, "_lacks_camera": 0.0, "_cameras_unclear": own.unclear}
    rows = run.rows.tolist()
    has_own = np.array([row >= 0 and bool(run.submission.camera(row)) for row in rows], bool)
    reference_px = np.array([camera.focal_px if camera else np.nan for camera in scene.cameras])
    own_px = np.array([camera.focal_px if camera else np.nan for camera in own.cameras])
    own_px[~has_own] = np.inf
    lacks_camera = (run.rows >= 0) & ~has_own & np.isfinite(reference_px)
    return {
        "focal_error": 100 * np.abs(own_px / reference_px - 1),
        "_lacks_camera": lacks_camera.astype(float),
        "_cameras_unclear": "",
    }
