"""PLY clouds and meshes, of which only the vertices are used."""

import warnings
from pathlib import Path

import numpy as np

from posebench_cli.findings import InputError
from posebench_cli.formats import files
from posebench_cli.geometry.poses import MAX_COORDINATE
from posebench_cli.records.structure import Structure


def recognises(path: Path, head: bytes) -> bool:
    return head.startswith((b"ply\n", b"ply\r"))


def read(path: Path) -> Structure:
    """Scanners write NaN where they measured nothing, so such vertices are left out."""
    from trimesh.exchange.ply import load_ply

    with files.opened(path) as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            loaded = load_ply(stream, fix_texture=False, skip_materials=True)
            xyz = np.asarray(loaded.get("vertices", np.empty((0, 3))), float)
            is_whole = len(xyz) == loaded["metadata"]["_ply_raw"]["vertex"]["length"]
        except Exception:  # trimesh has no error of its own for a bad file.
            is_whole = False
    if not is_whole:
        raise InputError(
            f"{path}: cannot be read as PLY. It is cut or damaged, lacks x, y and z, or has lists "
            "of varying length. Copy it again, or export its vertices alone"
        )
    xyz = xyz[(np.abs(xyz) < MAX_COORDINATE).all(axis=1)]
    lengths = np.zeros(len(xyz), np.int32)
    return Structure(xyz=xyz, track_lengths=lengths, why_empty="the PLY file has no points")
