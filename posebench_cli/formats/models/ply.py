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

_EMPTY_ELEMENT = re.compile(
    rb"(?m)^element +(?!vertex )\S+ +0 *\r?\n(?:(?!element |end_header).*\n)*"
)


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
    """The (n, 3) vertices.

    trimesh fails on PCL's `element face 0` and on a line end after binary data, so both are removed
    first.
    """
    with files.opened(path) as stream:
        content = stream.read()
    header = content[: max(content.find(b"end_header"), 0)]
    if _EMPTY_ELEMENT.search(header):
        content = content.replace(header, _EMPTY_ELEMENT.sub(b"", header), 1)
    is_binary = b"format binary" in header
    for ending in (b"", b"\n", b"\r\n") if is_binary else (b"",):
        if content.endswith(ending) and (xyz := _parsed(content.removesuffix(ending))) is not None:
            return xyz
    raise InputError(
        f"{path}: cannot be read as PLY. It is cut or damaged, lacks x, y and z, or has lists "
        "of varying length. Copy it again, or export its vertices alone"
    )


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
