"""One simulated scene, written in each of the formats that have points."""

import numpy as np

from posebench_cli.geometry.poses import to_camera
from sample_data import simulation
from tests import support
from tests.simulations.floors import matches
from tests.support import small_model

K = -0.08


def scene():
    return small_model(
        np.random.default_rng(0),
        support.camera("SIMPLE_RADIAL", [500, 500, 400, K]),
        3,
        12,
        noise=0,
    )


def write_nvm(model, path, visualsfm=False):
    """As COLMAP exports it, or with VisualSFM's origin and its model: ideal = m (1 + k m^2)."""
    lines, measured = ["NVM_V3", "", str(len(model.images))], {}
    for index, image in enumerate(model.images.values()):
        pose, (ids, xyz, pixels) = image.cam_from_world(), matches(model, image)
        numbers = [500, *simulation.pose_numbers(pose)[:4], *pose.inverse().translation, -K, 0]
        lines.append(f"{image.name}\t" + " ".join(map(str, numbers)))
        if visualsfm:
            ideal = distorted = (pose * xyz)[:, :2] / (pose * xyz)[:, 2:]
            for _ in range(50):
                distorted = ideal / (1 - K * (distorted**2).sum(axis=1, keepdims=True))
            pixels = 500 * distorted
        for point_id, (x, y) in zip(ids, pixels, strict=True):
            measured.setdefault(point_id, []).append(f"{index} 0 {x} {y}")
    lines += ["", str(len(measured))]
    for point_id, track in measured.items():
        lines.append(
            " ".join(map(str, [*model.points3D[point_id].xyz, 9, 9, 9, len(track), *track]))
        )
    path.write_text("\n".join([*lines, "", "0", ""]))
    return path


def write_kapture(model, folder):
    """The camera is mounted off-centre on a rig, whose trajectory is what is stored."""
    cam_from_rig = simulation.looking_at(np.array([1.0, 2, 3]), np.zeros(3))
    images = list(model.images.values())
    tables = {
        "sensors/sensors": [["cam", "", "camera", "SIMPLE_RADIAL", 1000, 800, 500, 500, 400, K]],
        "sensors/rigs": [["rig", "cam", *simulation.pose_numbers(cam_from_rig)]],
        "sensors/records_camera": [[time, "cam", image.name] for time, image in enumerate(images)],
        "sensors/trajectories": [
            [time, "rig", *simulation.pose_numbers(cam_from_rig.inverse() * image.cam_from_world())]
            for time, image in enumerate(images)
        ],
        "reconstruction/points3d": [[*point.xyz, 9, 9, 9] for point in model.points3D.values()],
        "reconstruction/observations": [
            [row, "SIFT", image.name, row] for row in range(12) for image in images
        ],
    }
    for name, rows in tables.items():
        (folder / name).parent.mkdir(exist_ok=True)
        lines = ["# kapture format: 1.1", *(", ".join(map(str, row)) for row in rows)]
        (folder / f"{name}.txt").write_text("\n".join(lines) + "\n")
    return folder


def write_bundler(model, folder, unregistered=()):
    """By Bundler's manual: the camera looks down -z, and y is up, from the image's centre."""
    flip, cameras, names, tracks = np.diag([1, -1, -1]), [], [], {}
    for image in model.images.values():
        while len(names) in unregistered:
            cameras += ["0 0 0"] * 5
            names.append(f"./lost{len(names)}.jpg")
        pose, (ids, _, pixels) = flip @ image.cam_from_world().matrix(), matches(model, image)
        cameras += [f"500 {K} 0", *(" ".join(map(str, row)) for row in [*pose[:, :3], pose[:, 3]])]
        for point_id, (x, y) in zip(ids, pixels, strict=True):
            tracks.setdefault(point_id, []).append(f"{len(names)} 0 {x - 500} {400 - y}")
        names.append(f"./{image.name} 0 612.5")
    lines = ["# Bundle file v0.3", f"{len(names)} {len(tracks)}", *cameras]
    for point_id, track in tracks.items():
        position = " ".join(map(str, model.points3D[point_id].xyz))
        lines += [position, "9 9 9", " ".join([str(len(track)), *track])]
    folder.mkdir(exist_ok=True)
    (folder / "list.txt").write_text("\n".join(names) + "\n")
    (folder / "bundle.out").write_text("\n".join(lines) + "\n")
    return folder / "bundle.out"


def write_cambridge(model, folder):
    """The first image is for training. The lists name .png files, and the model .jpg files."""
    lines = []
    for image in model.images.values():
        pose = image.cam_from_world()
        numbers = [*pose.inverse().translation, *simulation.pose_numbers(pose)[:4]]
        lines.append(" ".join([image.name.replace(".jpg", ".png"), *map(str, numbers)]) + "\n")
    title = "Visual Landmark Dataset V1\nImageFile, Camera Position [X Y Z W P Q R]\n\n"
    (folder / "dataset_train.txt").write_text(title + lines[0])
    (folder / "dataset_test.txt").write_text(title + "".join(reversed(lines[1:])))
    write_nvm(model, folder / "reconstruction.nvm", visualsfm=True)
    return folder


def median_residuals_px(reference):
    """For each image that has keypoints."""
    structure, found = reference.structure, []
    for image, camera in enumerate(reference.cameras):
        if measured := structure.observations.measured(image):
            xyz_cam = to_camera(
                reference.cam_from_world.matrices[image], structure.xyz[measured[0]]
            )
            found.append(np.median(np.linalg.norm(camera.project(xyz_cam) - measured[1], axis=1)))
    return np.array(found)
