"""The plain pycolmap loop that scores are checked and timed against. It shares no code with them.

python -m tests.oracle MODEL SUBMISSION
"""

import sys
import zlib  # noqa: F401  It must be loaded before pycolmap.
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import pycolmap


def read_poses(path):
    poses = {}
    for line in Path(path).read_text().splitlines():
        name, *numbers = line.split()
        w, x, y, z, *translation = map(float, numbers[:7])
        xyzw = np.array([x, y, z, w])
        poses[name] = pycolmap.Rigid3d(
            pycolmap.Rotation3d(xyzw / np.linalg.norm(xyzw)), translation
        )
    return poses


def errors(model, estimates):
    """By name: the maximum reprojection difference, the position error and the angle in degrees."""
    found = {}
    for image in model.images.values():
        truth, estimate = image.cam_from_world(), estimates[image.name]
        xyz = np.array(
            [model.points3D[p.point3D_id].xyz for p in image.points2D if p.has_point3D()]
        )
        shifts = image.camera.img_from_cam(estimate * xyz) - image.camera.img_from_cam(truth * xyz)
        found[image.name] = (
            np.linalg.norm(shifts, axis=1).max(),
            np.linalg.norm(estimate.inverse().translation - truth.inverse().translation),
            np.degrees(estimate.rotation.angle_to(truth.rotation)),
        )
    return found


def pair_errors(truth, estimates, protocol):
    """(pairs, 2): the rotation's and the translation's angle in degrees; infinite for a failure."""
    found, is_vggt = [], protocol == "vggt"
    for i, j in (combinations if is_vggt else permutations)(sorted(truth), 2):
        if i not in estimates or j not in estimates:
            found.append((np.inf, np.inf))
            continue
        a, b = (poses[i] * poses[j].inverse() for poses in (truth, estimates))
        baseline = np.linalg.norm(a.translation)
        cosine = (
            a.translation @ b.translation / max(baseline * np.linalg.norm(b.translation), 1e-300)
        )
        cosine = abs(cosine) if is_vggt else 1 if baseline < 0.001 else cosine
        found.append(
            np.degrees([a.rotation.angle_to(b.rotation), np.arccos(np.clip(cosine, -1, 1))])
        )
    return np.array(found)


if __name__ == "__main__":
    errors(pycolmap.Reconstruction(sys.argv[1]), read_poses(sys.argv[2]))
