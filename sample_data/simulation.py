"""Simulated models and measurements, built with pycolmap and SciPy alone."""

import zlib  # noqa: F401  It must be loaded before pycolmap.

import numpy as np
import pycolmap
from scipy.spatial.transform import Rotation


def rigid(rotation, centre):
    """`cam_from_world`, from a SciPy world-to-camera rotation and the camera's centre."""
    return pycolmap.Rigid3d(pycolmap.Rotation3d(rotation.as_quat()), -rotation.apply(centre))


def looking_at(centre, target):
    """An upright camera, in a world whose y axis points down."""
    forward = (target - centre) / np.linalg.norm(target - centre)
    right = np.cross([0, 1, 0], forward)
    right /= np.linalg.norm(right)
    return rigid(Rotation.from_matrix([right, np.cross(forward, right), forward]), centre)


def disturbed(cam_from_world, rng, degrees, distance):
    """The pose, turned and moved by Gaussian amounts."""
    turn = Rotation.from_rotvec(rng.normal(0, degrees, 3), degrees=True)
    centre = cam_from_world.inverse().translation + rng.normal(0, distance, 3)
    return rigid(turn * Rotation.from_quat(cam_from_world.rotation.quat), centre)


def pose_numbers(cam_from_world):
    x, y, z, w = cam_from_world.rotation.quat
    return [float(number) for number in (w, x, y, z, *cam_from_world.translation)]


def pose_list(poses, digits=17):
    return "".join(
        " ".join([name, *(f"{number:.{digits}g}" for number in pose_numbers(pose))]) + "\n"
        for name, pose in poses.items()
    )


def build_model(poses, cameras, xyz, seen, noise):
    """`poses` are by name, with a camera each. `seen` is (images, points), `noise(shape)` in px.

    Image i has the id i + 1, and point j the id j + 1.
    """
    model, tracks = pycolmap.Reconstruction(), [pycolmap.Track() for _ in xyz]
    for index, ((name, pose), camera) in enumerate(zip(poses.items(), cameras, strict=True)):
        if not model.exists_camera(camera.camera_id):
            model.add_camera_with_trivial_rig(camera)
        rows = np.flatnonzero(seen[index])
        keypoints = camera.img_from_cam(pose * xyz[rows]) + noise((len(rows), 2))
        image = pycolmap.Image(name, keypoints, camera.camera_id, index + 1)
        model.add_image_with_trivial_frame(image, pose)
        for keypoint, row in enumerate(rows):
            tracks[row].add_element(index + 1, keypoint)
    for position, track in zip(xyz, tracks, strict=True):
        model.add_point3D(position, track)
    return model


def adjust(model):
    """Bundle adjustment of the poses and points, with the intrinsics held."""
    options = pycolmap.BundleAdjustmentOptions(
        refine_focal_length=False, refine_extra_params=False, print_summary=False
    )
    options.ceres.solver_options.num_threads = 1
    options.ceres.solver_options.function_tolerance = 1e-9
    config = pycolmap.BundleAdjustmentConfig()
    for image_id in sorted(model.images):
        config.add_image(image_id)
    config.fix_gauge(pycolmap.BundleAdjustmentGauge.TWO_CAMS_FROM_WORLD)
    pycolmap.create_default_bundle_adjuster(options, config, model).solve()


def room_ranges(origin, directions):
    """How many of its lengths each (n, 3) direction goes, in a room with a table, in metres."""
    with np.errstate(divide="ignore"):
        room = (np.array([[[-3, -1.5, -3]], [[3, 1.2, 3]]]) - origin) / directions
        table = (np.array([[[-0.7, 0.4, -0.4]], [[0.7, 1.2, 0.4]]]) - origin) / directions
    enters, leaves = table.min(axis=0).max(axis=1), table.max(axis=0).min(axis=1)
    return np.where((enters > 0) & (enters < leaves), enters, room.max(axis=0).min(axis=1))


def render_room(camera, cam_from_world, width, height):
    """A depth map of that room, and the (height * width, 3) points that its pixels show."""
    columns, rows = np.meshgrid(np.arange(width) + 0.5, np.arange(height) + 0.5)
    pixels = np.column_stack([columns.ravel(), rows.ravel()])
    rays = camera.cam_ray_from_img(pixels * [camera.width / width, camera.height / height])
    if camera.model.name != "EQUIRECTANGULAR":
        rays /= rays[:, 2:]
    centre = cam_from_world.inverse().translation
    directions = rays @ cam_from_world.rotation.matrix()
    depths = room_ranges(centre, directions)
    return depths.reshape(height, width), centre + depths[:, None] * directions


def walk_round_the_table(count):
    """Poses by name, named as in 7-Scenes."""
    return {
        f"seq-01/frame-{index:06}.color.png": looking_at(
            np.array([2 * np.sin(angle), -0.3, -2 * np.cos(angle)]), np.array([0, 0.4, 0])
        )
        for index, angle in enumerate(np.linspace(-0.9, 0.9, count))
    }


def ply(xyz):
    """A binary PLY cloud, in the precision of the array."""
    kind = {4: "float", 8: "double"}[xyz.itemsize]
    properties = "".join(f"property {kind} {axis}\n" for axis in "xyz")
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(xyz)}\n{properties}"
    return f"{header}end_header\n".encode() + xyz.astype(f"<f{xyz.itemsize}").tobytes()


def triangulate(xyz, rng, focal_px=500.0, baseline=0.3, noise_px=0.5):
    """What a rectified stereo rig measures of points in its frame: positions and covariances."""
    x, y, z = xyz.T
    ideal = focal_px * np.array([x + baseline / 2, x - baseline / 2, y, y]) / z
    left, right, *rows = ideal + rng.normal(0, noise_px, ideal.shape)
    disparity = left - right
    rays = np.column_stack([(left + right) / 2, np.mean(rows, axis=0), np.full(len(z), focal_px)])
    measured = rays * (baseline / disparity)[:, None]
    # The mean column, the mean row and the disparity have independent errors.
    jacobian = np.zeros((len(z), 3, 3))
    jacobian[:, 0, 0] = jacobian[:, 1, 1] = baseline / disparity
    jacobian[:, :, 2] = -measured / disparity[:, None]
    return measured, jacobian * (noise_px**2 * np.array([0.5, 0.5, 2])) @ jacobian.mT


def stereo_scene(rng, count=50):
    """Points 3 to 10 m away, and the rig's motion: (before, rotation, translation, after).

    before = rotation * after + translation
    """
    depths = rng.uniform(3, 10, count)
    before = np.column_stack([rng.uniform(-0.5, 0.5, (count, 2)), np.ones(count)]) * depths[:, None]
    rotation, translation = (
        Rotation.from_rotvec([2, 10, 3], degrees=True),
        np.array([-0.8, 0.1, 0.3]),
    )
    return before, rotation, translation, rotation.inv().apply(before - translation)
