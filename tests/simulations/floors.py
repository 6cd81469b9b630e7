"""Does the floor cover the error of a localiser with perfect matches?"""

import tempfile
from types import SimpleNamespace

import numpy as np

from posebench_cli import Settings, read_reference
from posebench_cli.uncertainty.floors import measure
from sample_data import simulation
from sample_data.simulation import pycolmap

CAMERA = pycolmap.Camera(
    camera_id=1, model="SIMPLE_RADIAL", width=1600, height=1200, params=[1000, 800, 600, -0.05]
)
NOISES = {
    "Gaussian": lambda rng, shape: rng.normal(0, 0.7, shape),
    "Student, 3 dof": lambda rng, shape: 0.5 * rng.standard_t(3, shape),
}


def scene(rng, track_length, noise="Gaussian", images=16, per_image=100):
    """Cameras around a cloud. Returns the model, the true poses and the true points."""
    xyz = rng.uniform(-2, 2, (images * per_image // track_length, 3))
    poses = {}
    for index in range(images):
        angle = 2 * np.pi * index / images
        centre = rng.uniform(6, 9) * np.array(
            [np.sin(angle), rng.uniform(-0.4, 0.4), np.cos(angle)]
        )
        poses[f"{index:03}.jpg"] = simulation.looking_at(centre, rng.normal(0, 0.3, 3))
    seen = rng.random((images, len(xyz))).argsort(axis=0) < track_length
    model = simulation.build_model(
        poses, [CAMERA] * images, xyz, seen, lambda shape: NOISES[noise](rng, shape)
    )
    return model, poses, xyz


def matches(model, image):
    """The ids, positions and keypoints of an image's observations."""
    observed = [point for point in image.points2D if point.has_point3D()]
    ids = np.array([point.point3D_id for point in observed])
    xyz = np.array([model.points3D[point_id].xyz for point_id in ids])
    return ids, xyz, np.array([point.xy for point in observed])


def refit(camera, start, xyz, keypoints):
    """The least-squares pose, by pycolmap."""
    options = pycolmap.AbsolutePoseRefinementOptions(
        loss_function_scale=1e4, gradient_tolerance=1e-6
    )
    inliers = np.ones(len(xyz), dtype=bool)
    found = pycolmap.refine_absolute_pose(start, keypoints, xyz, inliers, camera, options)
    return found["cam_from_world"]


def assess(model, subsamples=False, **settings):
    """The fixed-map floors as `images`, a row each, and their `covariances`."""
    with tempfile.TemporaryDirectory() as folder:
        model.write_binary(folder)
        reference = read_reference(folder)
        images = np.arange(len(reference.names))
        table, covariances = measure(reference, images, Settings(**settings), subsamples=subsamples)
    return SimpleNamespace(images=table.assign(name=list(reference.names)), covariances=covariances)


def coverage(track_length, scenes, noise="Gaussian", **settings):
    rng, covered = np.random.default_rng(track_length), []
    for _ in range(scenes):
        model, poses, true_xyz = scene(rng, track_length, noise)
        simulation.adjust(model)
        floors = assess(model, **settings).images.set_index("name")["floor_px"]
        for image in model.images.values():
            ids, xyz, _ = matches(model, image)
            perfect = CAMERA.img_from_cam(poses[image.name] * true_xyz[ids - 1])
            reference = image.cam_from_world()
            solved = refit(CAMERA, reference, xyz, perfect)
            shifts = CAMERA.img_from_cam(solved * xyz) - CAMERA.img_from_cam(reference * xyz)
            covered.append(np.linalg.norm(shifts, axis=1).max() <= floors[image.name])
    return np.mean(covered)
