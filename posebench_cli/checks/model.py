"""Faults of the reference itself."""

import numpy as np

from posebench_cli.findings import Code, Finding, counted
from posebench_cli.geometry.poses import to_camera
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.points.sources import view_of
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.running import Runner
from posebench_cli.settings import Settings
from posebench_cli.uncertainty.linearisation import INCONSISTENT_PX, MIN_POINTS

_ABSURD_FACTOR = 200


def far_poses(reference: PoseSet) -> list[Finding]:
    valid = np.flatnonzero(reference.cam_from_world.valid)
    if len(valid) < 3:
        return []
    centres = reference.cam_from_world.centres[valid]
    distances = np.linalg.norm(centres - np.median(centres, axis=0), axis=1)
    usual = np.quantile(distances, 0.9, method="lower")
    if not usual:
        return []
    far = valid[distances > max(_ABSURD_FACTOR * usual, 1e-6)]
    message = (
        f"{counted(len(far), 'pose')} absurdly far from all the others: up to "
        f"{distances.max():.3g} from their middle, where most lie within {usual:.3g}"
    )
    return _about(reference, far.tolist(), Code.FAR_POSE, message)


def observations(scene: MatchedScene, settings: Settings, runner: Runner) -> list[Finding]:
    """Reads every query's points and keypoints, which is too slow to do beside a score."""
    reference = scene.reference
    supply = scene.supply
    if supply is None or not reference.has_orientations:
        return []
    sparse = []
    disagreeing = []
    for query in runner.progress(range(len(scene.queries.names)), "checking"):
        image = int(supply.images[query])
        camera = supply.cameras[query]
        with np.errstate(all="ignore"):
            view = view_of(supply, query, settings.points)
        if view is None or view.num_points < MIN_POINTS:
            sparse.append(image)
        measured = supply.model.observations.measured(image)
        if camera and measured and len(measured[0]):
            point_rows, keypoints = measured
            xyz_cam = to_camera(scene.truth.matrices[query], supply.model.xyz[point_rows])
            with np.errstate(all="ignore"):
                residuals = np.hypot(*camera.offsets_px(camera.project(xyz_cam), keypoints).T)
            if np.mean(residuals <= INCONSISTENT_PX) < 0.5:
                disagreeing.append(image)
    few = f"too few points (under {MIN_POINTS}) in {counted(len(sparse), 'image')}"
    apart = (
        f"the pose disagrees with its own observations in {counted(len(disagreeing), 'image')}: "
        f"most keypoints lie over {INCONSISTENT_PX:g} px from their points' projections"
    )
    return [
        *_about(reference, sparse, Code.FEW_POINTS, few),
        *_about(reference, disagreeing, Code.INCONSISTENT_POSE, apart),
    ]


def _about(reference: PoseSet, images: list[int], code: Code, message: str) -> list[Finding]:
    names = tuple(reference.names[image] for image in images)
    return [Finding(code, message, reference.source, examples=names)] if names else []
