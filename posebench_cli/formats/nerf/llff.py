"""LLFF's `poses_bounds.npy`: for each image a 3x5 matrix and two depth bounds, and no name.

The columns are the camera's axes down, right and backwards; its centre; and its height, width
and focal length (Mildenhall et al., Local Light Field Fusion, `llff/poses/pose_utils.py`).
"""

import io
import warnings
from pathlib import Path

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import InputError, shorten
from posebench_cli.formats import files, limits, matrices
from posebench_cli.geometry.cameras import Camera
from posebench_cli.records.conventions import CAM_TO_WORLD
from posebench_cli.records.pose_set import PoseSet


def recognises(path: Path, head: bytes) -> bool:
    return head.startswith(b"\x93NUMPY")


def input_files(path: Path) -> list[Path]:
    return [path]


def read(path: Path) -> PoseSet:
    blocks = _load(path)[:, :15].reshape(-1, 3, 5)
    # The axes down, right and backwards become OpenGL's right, up and backwards.
    opengl = blocks[..., [1, 0, 2, 3]] * [1, -1, 1, 1]
    numbers = matrices.numbers(opengl, lambda row: f"{path}, row {row}")
    posed = np.isfinite(numbers[:, 0])
    return PoseSet(
        source=str(path),
        names=list(map(str, range(len(blocks)))),
        named=False,
        numbers=numbers,
        layout=matrices.LAYOUT,
        declared=CAM_TO_WORLD | {"opengl"},
        cameras=[
            _camera(f"{path}, row {row}", *hwf) if posed[row] else None
            for row, hwf in enumerate(blocks[..., 4].tolist())
        ],
    )


def _load(path: Path) -> Floats:
    """(n, 17). The header is judged first, since numpy allocates whatever it asks for."""
    try:
        # numpy warns of headers that Python 2 wrote, and of NaNs that signal.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            _check_header(path)
            return np.load(io.BytesIO(files.content_of(path)), allow_pickle=False).astype(float)
    except InputError:
        raise
    except Exception:  # The header is Python source, whose parsers raise many kinds.
        raise InputError(f"{path}: this .npy file is cut or damaged") from None


def _check_header(path: Path) -> None:
    head = io.BytesIO(files.head_of(path))
    if np.lib.format.read_magic(head) == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(head)
    else:
        shape, _, dtype = np.lib.format.read_array_header_2_0(head)
    if dtype.kind != "f" or shape[1:] != (17,) or shape[0] < 1:
        raise InputError(
            f"{path}: expected LLFF's poses_bounds.npy, with N x 17 floats; this array has the "
            f"shape {shorten(str(shape))} and the type {dtype.name}. An array of matrices states "
            "neither names nor a convention: write a pose list, or give the library (names, array)"
        )
    limits.require_within(path, shape[0])


def _camera(place: str, height: float, width: float, focal_px: float) -> Camera:
    try:
        return Camera(
            "SIMPLE_PINHOLE", round(width), round(height), (focal_px, width / 2, height / 2)
        )
    except (ValueError, OverflowError):
        raise InputError(f"{place}: the height, width or focal length is not plausible") from None
