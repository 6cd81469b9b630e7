"""Coverage of the bundle floor, on simulated models that pycolmap's bundle adjustment has fitted.

An image's error is what `eval --align sim3` makes of its true pose, against the fitted model.
"""

from dataclasses import replace

import numpy as np

from posebench_cli import Settings, evaluate, read_reference
from posebench_cli.uncertainty import bundle
from sample_data import simulation
from sample_data.simulation import pycolmap

WIDTH = 1000
HEIGHT = 800
FOCAL_PX = 800.0
NOISE_PX = 0.5
OFF_CENTRE_PX = 5.0
"""The deviation of a true principal point along each axis, as on the real cameras tried."""


def around_object(rng, images=12, points=300):
    """Poses by name, points, and which image sees which point."""
    angles = np.linspace(0, 2 * np.pi, images, endpoint=False)
    centres = np.c_[5 * np.sin(angles), rng.normal(-1, 1, images), 5 * np.cos(angles)]
    poses = [simulation.looking_at(centre, rng.normal(0, 0.4, 3)) for centre in centres]
    xyz = rng.uniform(-1.7, 1.7, (points, 3))
    faces_camera = centres @ xyz.T > 0
    return _visible(poses, xyz, faces_camera)


def corridor(rng, images=30, points=900):
    """A walk that looks at one wall. No point is seen from afar, so the model drifts."""
    along = 0.6 * np.arange(images)
    centres = np.c_[along, rng.normal(0, 0.15, (images, 2))]
    targets = centres + rng.normal([0, 0, 4], 0.6, (images, 3))
    poses = list(map(simulation.looking_at, centres, targets))
    xyz = rng.uniform([-1.5, -1.5, 2.5], [along[-1] + 1.5, 1.5, 5], (points, 3))
    return _visible(poses, xyz, np.abs(along[:, None] - xyz[:, 0]) < 2)


def _visible(poses, xyz, seen):
    for pose, row in zip(poses, seen, strict=True):
        offsets_px = lens().img_from_cam(pose * xyz) - [WIDTH / 2, HEIGHT / 2]
        row &= (np.abs(offsets_px) < [WIDTH / 2, HEIGHT / 2]).all(axis=1)
    kept = seen.sum(axis=0) >= 2
    return {f"{i:04}.jpg": pose for i, pose in enumerate(poses)}, xyz[kept], seen[:, kept]


def lens(off_centre_px=(0, 0), camera_id=1, focal_px=FOCAL_PX):
    camera = pycolmap.Camera.create_from_model_name(
        camera_id, "SIMPLE_RADIAL", focal_px, WIDTH, HEIGHT
    )
    camera.params = camera.params + np.array([0, *off_centre_px, -0.02])
    return camera


def observed(scene, rng, cameras=None):
    """The true model, with independent noise on its keypoints."""
    poses, xyz, seen = scene
    cameras = cameras or [lens()] * len(poses)
    return simulation.build_model(
        poses, cameras, xyz, seen, lambda shape: rng.normal(0, NOISE_PX, shape)
    )


def adjuster(model, free_principal_point):
    """COLMAP's default adjustment also frees the focal length and the distortion."""
    options = pycolmap.BundleAdjustmentOptions(
        refine_principal_point=free_principal_point, print_summary=False
    )
    options.ceres.solver_options.num_threads = 1
    options.ceres.solver_options.function_tolerance = 1e-8
    config = pycolmap.BundleAdjustmentConfig()
    for image_id in sorted(model.images):
        config.add_image(image_id)
    config.fix_gauge(pycolmap.BundleAdjustmentGauge.TWO_CAMS_FROM_WORLD)
    return pycolmap.create_default_ceres_bundle_adjuster(options, config, model)


def pose_covariances(model):
    """pycolmap's own, for 1 px of noise and a free principal point."""
    options = pycolmap.BACovarianceOptions(params=pycolmap.BACovarianceOptionsParams.POSES)
    return pycolmap.estimate_ba_covariance(options, model, adjuster(model, True))


def floors_over_errors(model, truth, folder, settings):
    """Each image's bundle floor, divided by the pixel error of its true pose."""
    model.write_binary(folder)
    reference = read_reference(folder)
    settings = replace(settings, align="sim3", no_intervals=True)
    errors = evaluate(reference, truth, settings=settings).images.set_index("name")
    errors_px = errors.loc[list(reference.names), "max_reproj_px"]
    floors = bundle.measure(reference, np.arange(len(truth)), settings).table
    return floors["bundle_floor_px"].to_numpy() / errors_px.to_numpy()


def coverage(make_scene, principal_point, trials, folder, shared=True):
    """The share of images within their floor, and the median ratio of floor to error.

    The principal point is off centre and `held` at the centre, off centre and `free`, or `exact`.
    """
    rng = np.random.default_rng(0)
    ratios = []
    for trial in range(trials):
        scene = make_scene(rng)
        truth = scene[0]
        offset_px = rng.normal(0, 0 if principal_point == "exact" else OFF_CENTRE_PX, 2)
        cameras = [lens(offset_px, 1 if shared else 1 + index) for index in range(len(truth))]
        model = observed(scene, rng, cameras)
        for camera in model.cameras.values():
            camera.params = lens().params
        adjuster(model, principal_point == "free").solve()
        ratios += list(
            floors_over_errors(model, truth, folder, Settings(resamples=400, seed=trial))
        )
    return np.mean(np.array(ratios) >= 1), np.nanmedian(ratios)
