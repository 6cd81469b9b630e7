"""The numerical core, against pycolmap's covariances and against plain dense algebra."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.transform import Rotation

from posebench_cli import Settings, evaluate, read_reference
from posebench_cli.running import SERIAL
from posebench_cli.uncertainty.bundle import (
    equations,
    gauge,
    lenses,
    network,
    resampling,
    solver,
    unknowns,
    warp,
)
from sample_data import simulation
from sample_data.simulation import pycolmap
from tests.simulations import bundle as simulated
from tests.support import saved


def stereo_rig(rng):
    """Pairs of neighbouring images as frames, with the same step from the first to the second."""
    poses, xyz, _ = simulated.around_object(rng, images=5, points=200)
    second_from_first = simulation.rigid(Rotation.from_rotvec([0.05, 0.1, 0.2]), [0.8, 0.1, 0])
    model = pycolmap.Reconstruction()
    rig = pycolmap.Rig(rig_id=1)
    cameras = [simulated.lens(camera_id=1), simulated.lens(camera_id=2, focal_px=700)]
    rig.add_ref_sensor(cameras[0].sensor_id)
    rig.add_sensor(cameras[1].sensor_id, second_from_first)
    for camera in cameras:
        model.add_camera(camera)
    model.add_rig(rig)
    for number, pose in enumerate(poses.values(), 1):
        frame = pycolmap.Frame(frame_id=number, rig_id=1, rig_from_world=pose)
        images = []
        for camera, seen_from in zip(cameras, [pose, second_from_first * pose], strict=True):
            image_id = 2 * number - 2 + camera.camera_id
            pixels = camera.img_from_cam(seen_from * xyz)
            pixels += rng.normal(0, simulated.NOISE_PX, pixels.shape)
            images.append(pycolmap.Image(f"{image_id:04}.jpg", pixels, camera.camera_id, image_id))
            images[-1].frame_id = number
            frame.add_data_id(images[-1].data_id)
        model.add_frame(frame)
        for image in images:
            model.add_image(image)
    for row, position in enumerate(xyz):
        track = pycolmap.Track([pycolmap.TrackElement(key, row) for key in model.images])
        model.add_point3D(position, track)
    return model


def independent_steps(model, folder, rng, monkeypatch, count=4000):
    """The network, and its steps about their mean, without what pycolmap lacks."""
    monkeypatch.setattr(lenses, "PRIORS", dict.fromkeys(lenses.PRIORS, 100.0) | {"k2": 0})
    monkeypatch.setattr(warp, "PRIOR", 0)
    part, _ = network.read(read_reference(saved(model, folder)), SERIAL)
    steps = resampling.resample(part, unknowns.choose(part), count, rng, SERIAL).independent
    return part, steps - steps.mean(axis=2, keepdims=True)


@pytest.mark.parametrize("shared", [True, False])
def test_relative_poses_have_pycolmaps_covariances(shared, rng, tmp_path, monkeypatch):
    scene = simulated.around_object(rng, points=500)
    cameras = [simulated.lens(camera_id=1 if shared else 1 + index) for index in range(12)]
    model = simulated.observed(scene, rng, cameras)
    simulated.adjuster(model, True).solve()
    part, steps = independent_steps(model, tmp_path, rng, monkeypatch)
    peer = simulated.pose_covariances(model)
    for i, j in [(3, 4), (4, 7), (3, 9)]:
        poses = [model.images[index + 1].cam_from_world() for index in (i, j)]
        j_from_i = poses[1] * poses[0].inverse()
        rotation = j_from_i.rotation.matrix()
        # pycolmap holds half angles and translations, which are turned into these steps.
        ours_from_theirs = np.zeros((12, 12))
        for start, pose in zip((0, 6), poses, strict=True):
            block = np.diag([2.0, 2, 2, -1, -1, -1])
            block[3:, :3] = 2 * np.cross(np.eye(3), pose.translation).T
            ours_from_theirs[start : start + 6, start : start + 6] = block
        cross = peer.get_cam_cross_cov_from_world(i + 1, j + 1)
        own = [peer.get_cam_cov_from_world(index + 1) for index in (i, j)]
        joint = np.block([[own[0], cross], [cross.T, own[1]]]) * simulated.NOISE_PX**2
        # The relative turn, and the baseline's two components across itself, which need no scale.
        baseline = j_from_i.translation
        across = np.linalg.svd(baseline[None]).Vh[1:]
        relative = np.zeros((5, 12))
        relative[:3, :3] = -rotation
        relative[:3, 6:9] = np.eye(3)
        relative[3:, 3:6] = across @ rotation
        relative[3:, 6:9] = across @ np.cross(np.eye(3), baseline).T
        relative[3:, 9:] = -across
        expected = relative @ ours_from_theirs @ joint @ ours_from_theirs.T @ relative.T
        found = np.cov(relative @ np.concatenate([steps[i, :6], steps[j, :6]]))
        ratios = np.sqrt(np.linalg.eigvals(np.linalg.solve(expected, found)).real)
        assert ratios == pytest.approx(np.ones(5), abs=0.07)
    assert len(set(part.cameras)) == (1 if shared else 12)


@pytest.mark.parametrize(("waves_px", "least", "most"), [(0, 0.85, 1.25), (1.5, 1.5, 10)])
def test_regions_widen_the_spread_only_if_residuals_are_alike(waves_px, least, most, rng, tmp_path):
    model = simulated.observed(simulated.around_object(rng, points=800), rng)
    for image in model.images.values():
        phases = rng.uniform(0, 2 * np.pi, 2)
        for keypoint in image.points2D:
            keypoint.xy = keypoint.xy + waves_px * np.sin(keypoint.xy / 50 + phases)
    part, _ = network.read(read_reference(saved(model, tmp_path)), SERIAL)
    replicates = resampling.resample(part, unknowns.choose(part), 300, rng, SERIAL)
    spreads = [
        gauge.aligned(gauge.in_world(steps, part.rotations), part.centres, np.ones(12, bool)).std(2)
        for steps in (replicates.by_region, replicates.independent)
    ]
    assert least < np.median(spreads[0] / spreads[1]) < most


def test_a_rig_moves_as_one(rng, tmp_path, monkeypatch):
    model = stereo_rig(rng)
    part, steps = independent_steps(model, tmp_path, rng, monkeypatch, count=50)
    motions = gauge.aligned(gauge.in_world(steps, part.rotations), part.centres, np.ones(10, bool))
    relative = motions[1::2] - motions[::2]
    baselines = (part.centres[1::2] - part.centres[::2])[..., None]
    relative[:, 3:] -= np.cross(motions[::2, :3], baselines, axis=1)
    on_rig = part.rotations[::2, None] @ relative.reshape(5, 2, 3, -1)
    assert np.ptp(on_rig, axis=0).max() < 1e-3 * on_rig.std()


def test_the_alignment_is_that_of_eval(rng):
    poses, _, _ = simulated.corridor(rng, images=15)
    rotations = np.array([pose.rotation.matrix() for pose in poses.values()])
    centres = np.array([pose.inverse().translation for pose in poses.values()])
    motions = rng.normal(0, 1e-4, (15, 6, 32))
    motions[:, 5] += 3e-4 * centres[:, :1]
    turned = Rotation.from_matrix(rotations) * Rotation.from_rotvec(-motions[:, :3, 0])
    moved = map(simulation.rigid, turned, centres + motions[:, 3:, 0])
    settings = Settings(align="sim3", no_intervals=True, keep_outliers=True)
    errors = evaluate(poses, dict(zip(poses, moved, strict=True)), settings=settings).images
    left = gauge.aligned(motions, centres, np.ones(15, bool))[..., 0]
    angles_deg = np.degrees(np.linalg.norm(left[:, :3], axis=1))
    distances = np.linalg.norm(left[:, 3:], axis=1)
    assert angles_deg == pytest.approx(errors["rotation_error_deg"].to_numpy(), rel=0.01)
    assert distances == pytest.approx(errors["position_error"].to_numpy(), rel=0.01)


def test_batches_of_points_add_up(rng, tmp_path, monkeypatch):
    model = simulated.observed(simulated.around_object(rng), rng)
    part, _ = network.read(read_reference(saved(model, tmp_path)), SERIAL)
    whole, whole_gradient = equations.reduce(part, SERIAL)
    monkeypatch.setattr(equations, "_BATCH_OBSERVATIONS", 100)
    summed, gradient = equations.reduce(part, SERIAL)
    assert abs(summed - whole).max() < 1e-12 * abs(whole).max()
    assert gradient == pytest.approx(whole_gradient, abs=1e-6)


@pytest.mark.parametrize("dense_share", [0, 2])
def test_both_factorisations_give_the_inverse(dense_share, rng, monkeypatch):
    monkeypatch.setattr(solver, "_DENSE_SHARE", dense_share)
    jacobian = rng.normal(size=(60, 40)) * (rng.random((60, 40)) < 0.07)
    information = jacobian.T @ jacobian
    weights = rng.uniform(0.1, 1, 40)
    inverse = np.linalg.inv(information + np.diag(weights))
    factorised = solver.Solver(sparse.csr_array(information), weights)
    root = factorised.draw(np.eye(40))
    assert factorised.solve(np.eye(40)) == pytest.approx(inverse, abs=1e-10)
    assert root @ root.T == pytest.approx(inverse, abs=1e-10)
