"""Faults of the reference itself."""

import numpy as np

from posebench_cli.arrays import Ints
from posebench_cli.findings import Finding, counted
from posebench_cli.geometry.poses import to_camera
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.running import Runner
from posebench_cli.uncertainty.linearisation import INCONSISTENT_PX, MIN_POINTS, too_few_points

_ABSURD_FACTOR = 200


def far_poses(reference: PoseSet) -> list[Finding]:
    valid = np.flatnonzero(reference.cam_from_world.valid)
    if len(valid) < 3:
        return []
    centres = reference.cam_from_world.centres[valid]
    distances = np.linalg.norm(centres - np.median(centres, axis=0), axis=1)
    usual = np.quantile(distances, 0.9, method="lower")
    far = valid[distances > max(_ABSURD_FACTOR * usual, 1e-6)] if usual else valid[:0]
    message = (
        f"{counted(len(far), 'pose')} absurdly far from all the others: up to "
        f"{distances.max():.3g} from their middle, where most lie within {usual:.3g}"
    )
    return _about(reference, far.tolist(), "far_pose", message)


def observations(reference: PoseSet, images: Ints, runner: Runner) -> list[Finding]:
    structure = reference.structure
    if not structure:
        return []
    sparse, disagreeing = [], []
    for position in runner.progress(range(len(images)), "checking"):
        image = int(images[position])
        camera, measured = reference.camera(image), structure.observations.measured(image)
        rows = measured[0] if measured else structure.observations.point_rows(image)
        if too_few_points(rows):
            sparse.append(image)
        if camera and measured and len(rows):
            xyz_cam = to_camera(reference.cam_from_world.matrices[image], structure.xyz[rows])
            with np.errstate(all="ignore"):
                residuals = np.hypot(*camera.offsets_px(camera.project(xyz_cam), measured[1]).T)
            if np.mean(residuals <= INCONSISTENT_PX) < 0.5:
                disagreeing.append(image)
    few = f"too few points (under {MIN_POINTS}) in {counted(len(sparse), 'image')}"
    apart = (
        f"the pose disagrees with its own observations in {counted(len(disagreeing), 'image')}: "
        f"most keypoints lie over {INCONSISTENT_PX:g} px from their points' projections"
    )
    return [
        *_about(reference, sparse, "few_points", few),
        *_about(reference, disagreeing, "inconsistent_pose", apart),
    ]


def _about(reference: PoseSet, images: list[int], code: str, message: str) -> list[Finding]:
    names = tuple(reference.names[image] for image in images)
    return [Finding(code, message, reference.source, examples=names)] if names else []
