"""Which images a model says were taken at once."""

import numpy as np
import pycolmap
import pytest

from posebench_cli import read_submission
from tests.formats.simulated_models import scene, write_kapture


def shots(names, frames):
    return {frozenset(np.array(names)[np.array(frames) == frame]) for frame in frames}


def shots_of(poses):
    return shots(poses.names, poses.rig_frames)


def rig_model(folder, cameras, prefix=""):
    pycolmap.set_random_seed(0)
    options = pycolmap.SyntheticDatasetOptions(
        num_rigs=2, num_cameras_per_rig=cameras, num_frames_per_rig=2
    )
    model = pycolmap.synthesize_dataset(options)
    images = list(model.images.values())
    for image in images:
        image.name = prefix + image.name
    folder.mkdir(exist_ok=True)
    model.write(folder)
    return shots([image.name for image in images], [image.frame_id for image in images])


def test_colmap_frames(tmp_path):
    expected = rig_model(tmp_path, cameras=3)
    poses = read_submission(tmp_path)
    assert shots_of(poses) == expected
    backwards = poses.only(np.arange(12)[::-1])
    assert shots_of(backwards) == expected


def test_the_parts_of_a_reconstruction_share_no_frame(tmp_path):
    expected = set()
    for part, cameras in enumerate([3, 1, 2]):
        expected |= rig_model(tmp_path / str(part), cameras, prefix=f"{part}/")
    assert shots_of(read_submission(tmp_path)) == expected


def test_a_rig_of_one_camera_is_none(tmp_path):
    rig_model(tmp_path / "colmap", cameras=1)
    assert read_submission(tmp_path / "colmap").rig_frames is None
    assert read_submission(write_kapture(scene()[0], tmp_path)).rig_frames is None


@pytest.mark.parametrize("posed", [["car"], ["left", "right", "back"]])
def test_kapture_needs_one_rig_and_one_time(posed, tmp_path):
    still = "1, 0, 0, 0, 0, 0, 0"
    cameras = ["left", "right", "back", "phone"]
    mounts = ["stereo, left", "stereo, right", "car, stereo", "car, back"]
    tables = {
        "sensors": [f"{camera}, , camera, UNKNOWN_CAMERA, 9, 9" for camera in cameras],
        "rigs": [f"{mount}, {still}" for mount in mounts],
        "records_camera": [f"{t}, {camera}, {camera}{t}" for t in (1, 2) for camera in cameras],
        "trajectories": [f"{t}, {each}, {still}" for t in (1, 2) for each in [*posed, "phone"]],
    }
    (tmp_path / "sensors").mkdir()
    for name, lines in tables.items():
        (tmp_path / "sensors" / f"{name}.txt").write_text("\n".join(lines) + "\n")
    found = sorted(map(sorted, shots_of(read_submission(tmp_path))))
    on_car = [[f"back{t}", f"left{t}", f"right{t}"] for t in (1, 2)]
    assert found == [*on_car, ["phone1"], ["phone2"]]
