import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from posebench_cli import Settings, check, evaluate, read_reference
from posebench_cli.geometry.poses import to_camera
from sample_data import simulation
from tests import oracle, support
from tests.formats.damage import damaged, result_or_one_error
from tests.simulations.floors import matches
from tests.support import ERRORS, small_model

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


WRITERS = {
    "nvm": lambda model, folder: write_nvm(model, folder / "model.txt"),
    "kapture": write_kapture,
}


def median_residuals_px(reference):
    structure, found = reference.structure, []
    for image, camera in enumerate(reference.cameras):
        rows, keypoints = structure.observations.measured(image)
        pixels = camera.project(
            to_camera(reference.cam_from_world.matrices[image], structure.xyz[rows])
        )
        found.append(np.median(np.linalg.norm(pixels - keypoints, axis=1)))
    return np.array(found)


@pytest.mark.parametrize("form", WRITERS)
def test_as_reference_and_as_submission(form, rng, tmp_path):
    model, poses = scene()
    path, estimates = WRITERS[form](model, tmp_path), support.disturbed(poses, rng)
    images, expected = (
        evaluate(path, estimates).images.set_index("name"),
        oracle.errors(model, estimates),
    )
    assert_allclose(images.loc[list(expected), ERRORS], list(expected.values()), rtol=1e-8)
    assert evaluate(poses, path).images[ERRORS[1:]].max().max() < 1e-10


@pytest.mark.parametrize("visualsfm", [False, True])
def test_nvm_points_project_onto_their_measurements(visualsfm, tmp_path):
    assert (
        median_residuals_px(
            read_reference(write_nvm(scene()[0], tmp_path / "a.nvm", visualsfm))
        ).max()
        < 1e-6
    )


def test_real_nvm_points_project_near_their_measurements(real):
    assert median_residuals_px(read_reference(real / "nvm/sceaux.nvm")).max() < 1


def test_one_real_reconstruction_in_two_formats(real):
    submission = real / "colmap/maupertuis/submission.txt"
    a, b = (
        evaluate(real / path, submission).images[ERRORS]
        for path in ("colmap/maupertuis/ref", "kapture/maupertuis")
    )
    assert_allclose(a, b, atol=1e-6)
    rig = evaluate(real / "colmap/t265/ref", real / "kapture/t265")
    assert rig.counts == {"queries": 6, "missing": 0, "invalid": 0, "extra": 0}
    assert rig.images[ERRORS[1:]].max().max() < 1e-6


@pytest.mark.parametrize("form", WRITERS)
@given(data=st.data())
def test_any_damage_gives_a_result_or_one_error(form, data, tmp_path):
    path = WRITERS[form](scene()[0], tmp_path)
    file = data.draw(st.sampled_from(sorted(tmp_path.rglob("*.txt"))))
    file.write_bytes(data.draw(damaged(file.read_bytes())))
    settings = Settings(uncertainty=True, resamples=20)
    result_or_one_error(lambda: evaluate(path, path, settings=settings), tmp_path)
    result_or_one_error(lambda: check(path, reference=path), tmp_path)
