"""Do two inputs describe different sensors on one body?"""

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import Code, Finding
from posebench_cli.geometry import rotations
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.settings import Settings

_MIN_IMAGES, _MAX_IMAGES = 5, 10_000
# An offset is most of the error if it takes away half of its square.
_MOSTLY = 0.5**0.5
# A slightly wrong focal length also moves every camera along its optical axis, but less evenly.
# So it is with the drift that an alignment leaves, as the camera faces along its path.
_NEARLY_ALL = 1 / 3


def constant_offset(scene: MatchedScene, run: Estimates, settings: Settings) -> list[Finding]:
    rows = np.flatnonzero(run.cam_from_world.valid & scene.truth.valid)
    if len(rows) < _MIN_IMAGES:
        return []
    rows = rows[:: -(-len(rows) // _MAX_IMAGES)]
    truth = scene.truth[rows]
    true_from_estimated = truth @ run.cam_from_world[rows].inverse()
    shifts, turns_deg = (
        true_from_estimated.translation,
        np.degrees(rotations.log(true_from_estimated.wxyz)),
    )
    sizes = [float(np.linalg.norm(np.median(errors, axis=0))) for errors in (shifts, turns_deg)]
    tightest = np.min(settings.pose_thresholds, axis=0)
    world_from_cam = rotations.inverse(truth.wxyz)
    if not any(
        size > threshold / 20
        and _is_constant(errors, rotations.rotate(world_from_cam, errors), bool(settings.align))
        for errors, size, threshold in zip((shifts, turns_deg), sizes, tightest, strict=True)
    ):
        return []
    distance = f"{100 * sizes[0]:.1f} cm" if settings.preset else f"{sizes[0]:.3g} model units"
    message = (
        "the errors are mostly one constant offset in the camera's frame, of "
        f"{distance} and {sizes[1]:.2g} degrees. The two inputs may "
        "describe different sensors, such as a depth and a colour camera, or a body and a camera"
    )
    if settings.benchmark in ("7scenes", "7scenes-calibrated"):
        other = "7scenes-calibrated" if settings.benchmark == "7scenes" else "7scenes"
        message += f". See whether the method was meant for --benchmark {other}"
    return [Finding(Code.CONSTANT_OFFSET, message, run.submission.source)]


def _is_constant(in_camera: Floats, in_world: Floats, aligned: bool) -> bool:
    """Where the cameras all face one way, an offset in the world's frame would look the same."""
    left, left_in_world = (
        np.median(np.linalg.norm(errors - np.median(errors, axis=0), axis=1))
        for errors in (in_camera, in_world)
    )
    offset = np.median(in_camera, axis=0)
    share = _NEARLY_ALL if aligned or abs(offset[2]) > 0.9 * np.linalg.norm(offset) else _MOSTLY
    whole = np.median(np.linalg.norm(in_camera, axis=1))
    return bool(left < min(share * whole, 0.9 * left_in_world))
