"""Write the simulated sample data: python -m sample_data.generate [FOLDER]"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from sample_data import simulation
from sample_data.simulation import pycolmap

IMAGES = {"day": 60, "night": 30}
POINTS = 500
SHEET = r"""# Simulated: these methods and their numbers are made up.
method,family,latex,day,night,All,Map size
Sparse,Matching,Sparse~\cite{sparse},86.1,70.4,80.9,2.1 GB
Dense,Matching,,89,-,-,5 GB
rival,Matching,,,,,1.4 GB
rough,Regression,,,,,4 MB
precise,Regression,Ours$_\mathrm{precise}$,,,,4 MB
"""
# The typical turn in degrees by day and by night, and the share of gross failures.
METHODS = {"precise": (0.12, 0.35, 0.04), "rival": (0.14, 0.4, 0.06), "rough": (0.6, 1.6, 0.15)}


def facade(rng):
    """A building's front, photographed from 4 to 40 m by two cameras, one of them distorted."""
    xyz = rng.uniform([-8, -7, -1.5], [8, 1, 1.5], (POINTS, 3))
    plain = pycolmap.Camera(
        camera_id=1, model="PINHOLE", width=1600, height=1200, params=[1200, 1200, 800, 600]
    )
    wide = pycolmap.Camera(
        camera_id=2, model="SIMPLE_RADIAL", width=1600, height=1200, params=[1000, 800, 600, -0.1]
    )
    poses, cameras, seen = {}, [], []
    for light, count in IMAGES.items():
        for number in range(1, count + 1):
            distance, bearing = 4 * 10 ** rng.random(), rng.uniform(-0.8, 0.8)
            centre = distance * np.array([np.sin(bearing), 0, -np.cos(bearing)]) - [0, 0, 2]
            pose = simulation.looking_at(centre, rng.uniform([-2, -3.5, 0], [2, -2, 0]))
            camera, xyz_cam = wide if light == "night" else plain, pose * xyz
            in_view = (np.abs(xyz_cam[:, :2]) < [0.65, 0.48] * xyz_cam[:, 2:]).all(axis=1)
            poses[f"{light}/{number:03}.jpg"] = pose
            cameras.append(camera)
            seen.append(in_view & (rng.random(POINTS) < 70 / in_view.sum()))
    seen = np.array(seen)
    tracked = seen.sum(axis=0) > 2
    model = simulation.build_model(
        poses, cameras, xyz[tracked], seen[:, tracked], lambda shape: rng.normal(0, 0.7, shape)
    )
    simulation.adjust(model)
    return model


def localise(truth, method, rng):
    by_day, by_night, failures = METHODS[method]
    estimates = {}
    for name, pose in truth.items():
        degrees = (by_night if name.startswith("night") else by_day) * rng.lognormal(0, 0.5)
        degrees *= 30 if rng.random() < failures else 1
        distance = np.linalg.norm(pose.inverse().translation)
        estimates[name] = simulation.disturbed(pose, rng, degrees, np.radians(degrees) * distance)
    return estimates


def with_inliers(estimates, truth, rng):
    """A pose list whose ninth column is a made-up count, which is mostly lower for worse poses."""
    lines = ["# name qw qx qy qz tx ty tz inliers"]
    plain = simulation.pose_list(estimates, digits=10).splitlines()
    for line, (name, pose) in zip(plain, estimates.items(), strict=True):
        degrees = np.degrees(pose.rotation.angle_to(truth[name].rotation))
        lines.append(f"{line} {rng.poisson(60 / np.sqrt(degrees) * rng.lognormal(0, 0.2))}")
    return "\n".join(lines) + "\n"


def write_stereo_pair(folder, rng):
    before, _, _, after = simulation.stereo_scene(rng)
    for name, xyz in {"before": before, "after": after}.items():
        measured, covariances = simulation.triangulate(xyz, rng)
        rows = np.column_stack([measured, [matrix[np.triu_indices(3)] for matrix in covariances]])
        lines = (f"p{i:02} " + " ".join(f"{x:.9g}" for x in row) for i, row in enumerate(rows, 1))
        header = "# name x y z cxx cxy cxz cyy cyz czz\n"
        (folder / f"stereo_{name}.txt").write_text(header + "\n".join(lines) + "\n")


def write_room(folder, rng):
    """Poses without a model, with small depth maps in millimetres and a cloud of the room."""
    camera = pycolmap.Camera(model="SIMPLE_PINHOLE", width=640, height=480, params=[525, 320, 240])
    truth, surfaces = simulation.walk_round_the_table(20), []
    (folder / "depth" / "seq-01").mkdir(parents=True, exist_ok=True)
    for name, pose in truth.items():
        depths, xyz = simulation.render_room(camera, pose, 48, 36)
        path = folder / "depth" / name.replace(".color.", ".depth.")
        Image.fromarray((1000 * depths).round().astype(np.uint16)).save(path)
        surfaces.append(xyz)
    cloud = rng.choice(np.concatenate(surfaces), 1000, replace=False)
    (folder / "map.ply").write_bytes(simulation.ply(cloud.astype(np.float32)))
    (folder / "reference.txt").write_text(simulation.pose_list(truth, digits=10))
    for label, (degrees, metres) in {"precise": (0.2, 0.01), "rough": (0.8, 0.04)}.items():
        poses = {
            name: simulation.disturbed(pose, rng, degrees, metres) for name, pose in truth.items()
        }
        (folder / f"{label}.txt").write_text(simulation.pose_list(poses, digits=10))


def write_drive(folder, rng):
    """A 400 m loop at 4 Hz as TUM files, and three runs of odometry that start at the origin."""
    times_s, angles = 100 + np.arange(200) / 4, np.linspace(0, 2 * np.pi, 200)
    turns = Rotation.from_rotvec(np.outer(angles + 0.5 * np.sin(2 * angles) + 1, [0, 1, 0]))

    def write(name, world_from_cam, strides, start):
        centres = start + np.cumsum(world_from_cam.apply(strides), axis=0)
        rows = np.column_stack([times_s, centres, world_from_cam.as_quat()])
        np.savetxt(folder / name, rows, "%.6f", header="timestamp tx ty tz qx qy qz qw")

    folder.mkdir(exist_ok=True)
    strides = np.tile([0, 0, 2.0], (len(times_s), 1))
    write("truth.txt", turns, strides, [30, 0, -10])
    for run in (1, 2, 3):
        drift = Rotation.from_rotvec(np.cumsum(rng.normal(0, 0.001, strides.shape), axis=0))
        measured = strides + rng.normal(0, 0.02, strides.shape)
        write(f"run{run}.txt", drift * turns[0].inv() * turns, measured, 0)


def write_conditions(path, truth, rng):
    """Made-up weather, and each camera's distance from the origin."""
    lines = ["name,weather,distance"]
    for name, pose in truth.items():
        weather = rng.choice(["clear", "rain"], p=[0.6, 0.4])
        lines.append(f"{name},{weather},{np.linalg.norm(pose.inverse().translation):.1f}")
    path.write_text("".join(f"{line}\n" for line in lines))


def main(folder):
    rng = np.random.default_rng(7)
    model = facade(rng)
    (folder / "ref" / "queries").mkdir(parents=True, exist_ok=True)
    model.write_binary(folder / "ref")
    images = (model.images[image_id] for image_id in sorted(model.images))
    truth = {image.name: image.cam_from_world() for image in images}
    for light in IMAGES:
        listed = "".join(f"{name}\n" for name in truth if name.startswith(light))
        (folder / "ref" / "queries" / f"{light}.txt").write_text(listed)

    submissions = {method: localise(truth, method, rng) for method in METHODS}
    again = localise(truth, "precise", rng)
    submissions["incomplete"] = {name: pose for name, pose in again.items() if rng.random() > 0.15}
    turn = pycolmap.Rotation3d(Rotation.from_rotvec([10, 70, -20], degrees=True).as_quat())
    own_from_ref = pycolmap.Sim3d(0.4, turn, [3, -1, 5])
    submissions["own_frame"] = {
        name: own_from_ref.transform_camera_world(pose)
        for name, pose in submissions["precise"].items()
    }
    # A reference that the rival's own pipeline made shares most of the rival's errors.
    own_rng = np.random.default_rng(10)
    submissions["second_reference"] = {
        name: simulation.disturbed(pose, own_rng, 0.02, 0.005)
        for name, pose in submissions["rival"].items()
    }
    for label, poses in submissions.items():
        (folder / f"{label}.txt").write_text(simulation.pose_list(poses, digits=10))
    (folder / "published.csv").write_text(SHEET)
    rated = with_inliers(submissions["incomplete"], truth, np.random.default_rng(10))
    (folder / "with_inliers.txt").write_text(rated)
    write_stereo_pair(folder, rng)
    write_conditions(folder / "conditions.csv", truth, np.random.default_rng(25))
    write_room(folder / "room", np.random.default_rng(8))
    write_drive(folder / "drive", np.random.default_rng(9))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
