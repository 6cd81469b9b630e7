"""PLY clouds and meshes, of which only the vertices are used."""

import io
import re
import warnings
from pathlib import Path

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import Code, Finding, InputError
from posebench_cli.formats import files
from posebench_cli.formats.nerf import pose_json
from posebench_cli.geometry.poses import MAX_COORDINATE
from posebench_cli.records.structure import Structure

_HEADER = re.compile(
    rb"(?P<kept>(?:(?!element |end_header).*\n)*element +vertex +(?P<count>\d{1,18}) *\r?\n"
    rb"(?P<properties>(?:(?!element |end_header).*\n)*))(?:(?!end_header).*\n)*end_header *\r?\n"
)
_MAX_HEADER_BYTES = 2**20
_BYTES = {
    **dict.fromkeys((b"char", b"int8"), 1),
    **dict.fromkeys((b"short", b"int16", b"float16"), 2),
    **dict.fromkeys((b"int", b"int32", b"float", b"float32"), 4),
    **dict.fromkeys((b"double", b"int64", b"float64"), 8),
}


def recognises(path: Path, head: bytes) -> bool:
    return head.startswith((b"ply\n", b"ply\r"))


def input_files(path: Path) -> list[Path]:
    return [path, *_transforms_files(path)]


def read(path: Path) -> Structure:
    """The vertices as points, without those that are NaN, where a scanner measured nothing."""
    xyz = _vertices(path)
    xyz = xyz[(np.abs(xyz) < MAX_COORDINATE).all(axis=1)]
    xyz, findings = _in_original_frame(path, xyz)
    return Structure(
        xyz=xyz,
        track_lengths=np.zeros(len(xyz), np.int32),
        why_empty="the PLY file has no points",
        warnings=findings,
    )


def _vertices(path: Path) -> Floats:
    """(n, 3)."""
    with files.opened(path) as stream:
        content = stream.read()
    xyz = _parsed(_vertices_alone(content))
    if xyz is None:
        raise InputError(
            f"{path}: cannot be read as PLY. It is cut or damaged, or lacks x, y and z. "
            "Copy it again, or export its vertices alone"
        )
    return xyz


def _vertices_alone(content: bytes) -> bytes:
    """The file without all that follows its vertices.

    trimesh fails on much that may follow: PCL's `element face 0`, its `range_grid`, whose lists
    vary in length, and a line end after binary data.
    """
    header = _HEADER.match(content, endpos=_MAX_HEADER_BYTES)
    if header is None:
        return content
    end = len(content)
    if b"format binary" in header["kept"]:
        kinds = re.findall(rb"(?m)^property +(\S+)", header["properties"])
        size = sum(_BYTES.get(kind.removeprefix(b"u"), 0) for kind in kinds)
        end = header.end() + size * int(header["count"])
    return b"".join([header["kept"], b"end_header\n", memoryview(content)[header.end() : end]])


def _parsed(content: bytes) -> Floats | None:
    """The (n, 3) vertices, or None unless all that the header promises are there."""
    from trimesh.exchange.ply import load_ply

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            loaded = load_ply(io.BytesIO(content), fix_texture=False, skip_materials=True)
            xyz = np.asarray(loaded.get("vertices", np.empty((0, 3))), float)
            return xyz if len(xyz) == loaded["metadata"]["_ply_raw"]["vertex"]["length"] else None
        except Exception:  # trimesh has no error of its own for a bad file.
            return None


def _transforms_files(path: Path) -> list[Path]:
    """The transforms.json files that may name this cloud: beside it, or one folder up."""
    places = [folder / "transforms.json" for folder in path.parents[:2]]
    places += sorted(path.parent.glob("transforms?*.json"))
    return [place for place in places if files.is_file(place) and files.exists(place)]


def _in_original_frame(path: Path, xyz: Floats) -> tuple[Floats, list[Finding]]:
    """Undo the transform that nerfstudio applied to a cloud, as is done for its poses."""
    for transforms in _transforms_files(path):
        original_from_cloud = pose_json.original_from_cloud(transforms, path)
        if original_from_cloud is None:
            continue
        if np.array_equal(original_from_cloud, np.eye(4)):
            return xyz, []
        note = f"the `applied_transform` of {transforms.name} is undone, as it is for the poses"
        original = xyz @ original_from_cloud[:3, :3].T + original_from_cloud[:3, 3]
        return original, [Finding(Code.LAYOUT, note, str(path))]
    if path.name.removesuffix(".gz") != pose_json.NERFSTUDIO_CLOUD:
        return xyz, []
    raise InputError(
        f"{path}: nerfstudio turns this cloud, and only its transforms.json says how. Keep that "
        "file beside it. If the cloud is in the reference's frame already, give it another name"
    )
