import json
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from posebench_cli.findings import InputError
from posebench_cli.formats.inputs import files_behind
from posebench_cli.formats.models import ply
from sample_data import simulation
from tests import support

XYZ = np.array([[4e5 + 0.001, 5e6 + 0.002, 3], [1, 2, 3], [4, 5, 6]])
MESH = (
    "ply\nformat ascii 1.0\ncomment TextureFile absent.png\nelement vertex 3\n"
    "property double x\nproperty double y\nproperty double z\nproperty uchar red\n"
    "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    + "".join(f"{x} {y} {z} 255\n" for x, y, z in XYZ)
    + "3 0 1 2\n"
).encode()


def read(folder, data):
    (folder / "map.ply").write_bytes(data)
    assert ply.recognises(folder / "map.ply", data)
    return ply.read(folder / "map.ply")


@pytest.mark.parametrize(
    "data",
    [simulation.ply(XYZ), MESH, MESH.replace(b"\n", b"\r\n")],
    ids=["binary", "mesh", "windows"],
)
def test_vertices_keep_their_precision(data, tmp_path):
    assert_array_equal(read(tmp_path, data).xyz, XYZ)


def test_a_cloud_that_colmap_exported(rng, tmp_path):
    model, _ = support.small_model(rng)
    model.export_PLY(tmp_path / "map.ply")
    expected = np.sort([point.xyz for point in model.points3D.values()], axis=0)
    assert_allclose(np.sort(ply.read(tmp_path / "map.ply").xyz, axis=0), expected, atol=1e-6)


def test_vertices_without_a_position_are_left_out(tmp_path):
    assert_array_equal(read(tmp_path, simulation.ply(np.vstack([XYZ, [np.nan] * 3]))).xyz, XYZ)
    assert not read(tmp_path, simulation.ply(XYZ[:0]))


@pytest.mark.parametrize("data", [simulation.ply(XYZ), MESH[:-12]], ids=["binary", "text"])
def test_a_cut_file_is_refused(data, tmp_path):
    for length in range(4, len(data) - 3):
        with pytest.raises(InputError, match=r"map\.ply: cannot be read as PLY"):
            read(tmp_path, data[:length])


@pytest.mark.parametrize("ending", [b"", b"\n", b"\r\n"])
@pytest.mark.parametrize("with_camera", [False, True])
def test_a_binary_cloud_as_pcl_writes_it(with_camera, ending, tmp_path):
    elements = b"element face 0\n"
    camera = b""
    if with_camera:
        elements += b"element camera 1\nproperty float view_px\nproperty int viewportx\n"
        camera = bytes(8)
    data = simulation.ply(XYZ).replace(b"end_header", elements + b"end_header")
    assert_array_equal(read(tmp_path, data + camera + ending).xyz, XYZ)


@pytest.mark.parametrize("is_binary", [True, False])
def test_an_organised_cloud_with_a_range_grid(is_binary, tmp_path):
    """Each cell of the grid lists one vertex or none."""
    grid = b"element range_grid 4\nproperty list uchar int vertex_indices\nend_header"
    data = MESH[:-8].replace(b"element face 1\nproperty list uchar int vertex_indices\n", b"")
    cells = b"1 0\n0\n1 1\n1 2\n"
    if is_binary:
        data = simulation.ply(XYZ)
        cells = struct.pack("<BiBBiBi", 1, 0, 0, 1, 1, 1, 2)
    assert_array_equal(read(tmp_path, data.replace(b"end_header", grid) + cells).xyz, XYZ)


@pytest.mark.parametrize("name", ["sparse_pc.ply", "clouds/dense.ply"])
def test_nerfstudios_turn_is_undone(name, tmp_path):
    applied = np.array([[1, 0, 0, 2], [0, 0, 1, 0], [0, -1, 0, 0]])
    cloud, transforms = tmp_path / name, tmp_path / "transforms.json"
    cloud.parent.mkdir(exist_ok=True)
    cloud.write_bytes(simulation.ply(XYZ @ applied[:, :3].T + applied[:, 3]))
    transforms.write_text(
        json.dumps({"applied_transform": applied.tolist(), "ply_file_path": name})
    )
    assert_allclose(ply.read(cloud).xyz, XYZ)
    assert transforms in files_behind(cloud)
    assert_array_equal(read(tmp_path, simulation.ply(XYZ)).xyz, XYZ)


def test_nerfstudios_cloud_needs_its_transforms(tmp_path):
    (tmp_path / "sparse_pc.ply").write_bytes(simulation.ply(XYZ))
    with pytest.raises(InputError, match=r"only its transforms\.json says how"):
        ply.read(tmp_path / "sparse_pc.ply")
