"""The small text files of RGB-D datasets: a matrix for each frame, and the calibration."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import InputError
from posebench_cli.formats import files, limits
from posebench_cli.geometry.cameras import Camera

CAMERA_FILES = ("info.txt", "_info.txt", "camera.yaml", "intrinsic/intrinsic_color.txt")

# A pipe among the frames must not make us wait.
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
# As Microsoft's C library prints them; 12-Scenes marks its lost frames so.
_NOT_FINITE = re.compile(r"(?i)[-+]?(1\.#(INF|IND|[QS]NAN)\w*|nan\(\w*\))")
_NUMBER = r"[-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?"
_SCANNET_SIZES = ((1296, 968), (640, 480))


def numbers_in(path: str) -> list[float]:
    """All the numbers in a small file.

    The path is a string and the file is not buffered, since a `Path` or a buffer would cost more
    than the parsing.
    """
    try:
        descriptor = os.open(path, _OPEN_FLAGS)
        try:
            content = os.read(descriptor, limits.MAX_MATRIX_FILE_BYTES + 1)
        finally:
            os.close(descriptor)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(content) > limits.MAX_MATRIX_FILE_BYTES:
        raise InputError(f"{path}: too long to hold one matrix. Move it out of this folder")
    try:
        return list(map(float, content.split()))
    except ValueError:
        return _numbers_as_saved(Path(path))


def _numbers_as_saved(path: Path) -> list[float]:
    numbers: list[float] = []
    for number, line in files.list_lines(path):
        cells = re.findall(r"[^\s,;\[\]]+", _NOT_FINITE.sub("nan", line).partition("#")[0])
        with files.reading_line(path, number, "a matrix's row of numbers"):
            numbers += map(float, cells)
    return numbers


def read_matrices(paths: Sequence[str]) -> Floats:
    """(n, 4, 4), or (n, 3, 4) if every file has 12 numbers. A lone short file is an error."""
    found = np.empty((len(paths), 16))
    counts = np.empty(len(paths), dtype=int)
    for row, path in enumerate(paths):
        numbers = numbers_in(path)
        counts[row] = count = len(numbers)
        found[row, :count] = numbers[:16]
    expected = 12 if (counts == 12).all() else 16
    miscounted = counts != expected
    if miscounted.any():
        row = int(miscounted.argmax())
        raise InputError(
            f"{paths[row]}: expected the 16 numbers of a 4x4 matrix, and found {counts[row]}. "
            "The file may be cut or damaged"
        )
    return found[:, :expected].reshape(len(paths), -1, 4)


def read_calibration(path: str) -> tuple[float, Camera | None]:
    """The focal length in pixels of DSAC* or ACE, and a camera if the file has a 3x3 matrix."""
    numbers = numbers_in(path)
    if len(numbers) == 1 and 0 < numbers[0] < np.inf:
        return numbers[0], None
    camera = _pinhole(path, (0, 0), numbers)
    return camera.focal_px, camera


def camera_in(folder: Path) -> Camera | None:
    """The colour camera of 12-Scenes, RIO10 or ScanNet, if this folder states it."""
    for path in filter(os.path.isfile, (folder / name for name in CAMERA_FILES)):
        if path.name == "intrinsic_color.txt":
            return _scannet_camera(path)
        text = "\n".join(line for _, line in files.list_lines(path))
        if matrix := _after("m_calibrationColorIntrinsic", text, 16):
            size = _after("m_colorWidth", text, 1) + _after("m_colorHeight", text, 1)
            return _pinhole(path, size, matrix)
        # RIO10's own evaluation ignores the distortion that follows.
        text = text.partition("camera_intrinsics")[2]
        if model := _after("model", text, 4):
            fx, fy, cx, cy = model
            size = _after("width", text, 1) + _after("height", text, 1)
            return _pinhole(path, size, [fx, 0, cx, 0, fy, cy, 0, 0, 1])
    return None


def _after(key: str, text: str, count: int) -> list[float]:
    """The numbers of `key = 1 2`, of `key: [1, 2]`, or of a YAML list below the key."""
    one_number = rf"(?:[\s,\[]|-\s)*({_NUMBER})(?![\d.])"
    pattern = rf"\b{key} *[:=]" + one_number * count
    match = re.search(pattern, text)
    return list(map(float, match.groups())) if match else []


def _scannet_camera(path: Path) -> Camera:
    """The file lacks the image's size, so the principal point picks one of ScanNet's two."""
    camera = _pinhole(path, (0, 0), numbers_in(str(path)))
    for width, height in _SCANNET_SIZES:
        if np.allclose(camera.params[2:], [width / 2, height / 2], rtol=0.05):
            return Camera(camera.model, width, height, camera.params)
    return camera


def _pinhole(path: object, size: Sequence[float], matrix: Sequence[float]) -> Camera:
    try:
        side = {9: 3, 16: 4}[len(matrix)]
        width, height = map(round, size)
        params = matrix[0], matrix[side + 1], matrix[2], matrix[side + 2]
        return Camera("PINHOLE", width, height, params)
    except (KeyError, ValueError, OverflowError):
        raise InputError(
            f"{path}: holds no plausible intrinsics. It may be cut or damaged"
        ) from None
