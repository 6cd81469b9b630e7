"""How far an estimate moves the projections of an image's 3D points."""

from collections.abc import Sequence

import numpy as np

from posebench_cli.geometry.cameras import Camera
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics import dcre
from posebench_cli.metrics.metric import (
    Columns,
    is_asked_for,
)
from posebench_cli.metrics.reprojection import metrics
from posebench_cli.points.depth_sensor import SensorView
from posebench_cli.points.depth_view import DepthView
from posebench_cli.points.sources import view_of
from posebench_cli.points.views import Drawing, View
from posebench_cli.running import Runner
from posebench_cli.settings import DEFAULTS, Settings

_SEEN = ("num_points", "point_source", "median_depth", "_focal_px", "_fingerprint", "_assumed")
"""The columns that describe an image's points, and are the same for every run."""
_UNSEEN = (0, None, np.nan, np.nan, "", "")
"""Their values for an image without points."""
_OWN_SETTINGS = (
    "thresholds",
    "pixel_error",
    "points",
    "camera",
    "map",
    "own_cameras",
    "by_depth",
    "uncertainty",
)


def measure(scene: MatchedScene, settings: Settings, runner: Runner) -> list[Columns]:
    """An image's points are found once, for all the runs."""
    supply = scene.supply
    runs = scene.runs
    count = len(scene.queries.names)
    if supply is None:
        blank = dict.fromkeys(("max_reproj_px", "mean_reproj_px"), np.nan)
        seen = dict(zip(_SEEN, _UNSEEN, strict=True))
        # A trajectory has no points as a rule, which is worth a note only if they were wanted.
        is_expected = scene.is_trajectory and not _is_wanted(settings)
        why = "" if is_expected else scene.why_no_points
        return [blank | seen | {"_why_no_points": why}] * len(runs)
    poses = [(run.cam_from_world.matrices, run.cam_from_world.valid) for run in runs]
    cameras = [_own_cameras(scene, run, settings) for run in range(len(runs))]

    names = ["max_reproj_px", "mean_reproj_px"]
    if settings.dataset.dcre_thresholds and settings.points == "depth":
        names.append(dcre.COLUMN)

    def errors_of(view: View, run: int, query: int) -> list[float]:
        """One for each of `names`."""
        matrices, valid = poses[run]
        own = cameras[run]
        if not runs[run].submission.has_orientations:
            return [np.nan] * len(names)
        if not valid[query] or (own and own[query] is None):
            return [np.inf] * len(names)
        camera = own[query] if own else None
        errors = list(view.errors_px(matrices[query], camera))
        if dcre.COLUMN in names:
            assert isinstance(view, DepthView)
            errors.append(view.dcre(matrices[query], camera))
        return errors

    def measure_one(query: int) -> tuple[tuple[object, ...], list[list[float]]]:
        view = view_of(supply, query, settings.points)
        if view is None:
            return _UNSEEN, [[np.nan] * len(names)] * len(runs)
        seen = (view.num_points, view.source, view.median_depth, view.camera.focal_px)
        errors = [errors_of(view, run, query) for run in range(len(runs))]
        return (*seen, view.fingerprint, view.assumption), errors

    with np.errstate(all="ignore"):
        measured = runner.map(measure_one, count, "scoring")
    shared: dict[str, object] = {
        **{name: [seen[i] for seen, _ in measured] for i, name in enumerate(_SEEN)},
        "_why_no_points": scene.why_no_points,
        "_camera_origin": scene.camera_origin,
    }
    by_image = np.array([errors for _, errors in measured]).reshape(count, len(runs), len(names))
    return [dict(zip(names, by_image[:, run].T, strict=True)) | shared for run in range(len(runs))]


def drawings(
    scene: MatchedScene, query: int, most: int, settings: Settings
) -> list[Drawing | None]:
    """How each run moves at most so many of an image's points.

    A run has None if it has no pose or camera, or the image has no point.
    """
    found: list[Drawing | None] = []
    with np.errstate(all="ignore"):
        view = view_of(scene.supply, query, settings.points) if scene.supply else None
        if isinstance(view, SensorView):
            view = view.registered  # This is slow, so it is done once for all the runs.
        for index, run in enumerate(scene.runs):
            own = _own_cameras(scene, index, settings)
            camera = own[query] if own else None
            has_pose = run.submission.has_orientations and run.cam_from_world.valid[query]
            if view is None or not has_pose or (own and camera is None):
                found.append(None)
            else:
                found.append(view.drawing(run.cam_from_world.matrices[query], camera, most))
    return found


def _is_wanted(settings: Settings) -> bool:
    """Whether a pixel metric is named, or a setting is changed that serves only them."""
    is_changed = any(getattr(settings, name) != getattr(DEFAULTS, name) for name in _OWN_SETTINGS)
    return is_changed or is_asked_for(metrics(settings), settings)


def _own_cameras(scene: MatchedScene, run: int, settings: Settings) -> Sequence[Camera | None]:
    """The run's camera for each query. It is empty if the reference's cameras are used."""
    own = scene.own_cameras[run] if settings.own_cameras else None
    return own.cameras if own else ()
