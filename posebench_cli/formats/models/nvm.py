"""VisualSFM's NVM files: cameras, then points with their measurements."""

from functools import partial
from pathlib import Path

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import Code, Finding, InputError
from posebench_cli.formats import files, limits
from posebench_cli.formats.models.nvm_bundler_lines import Lines
from posebench_cli.formats.models.nvm_bundler_points import ImagePlane, Tracks
from posebench_cli.geometry.cameras import Camera
from posebench_cli.records.pose_set import PoseSet

_CAMERA = "name f qw qx qy qz cx cy cz k 0"

# VisualSFM's k undistorts a measurement: r = m (1 + k m^2). Its inverse, as COLMAP's models
# need it, is m = r N(k r^2) / D(k r^2), the (3, 3) Pade approximant of the inverse series.
_INVERSE_TOP = (113 / 13, 243 / 13, 85 / 13)
_INVERSE_BOTTOM = (126 / 13, 330 / 13, 193 / 13)


def recognises(path: Path, head: bytes) -> bool:
    return head.lstrip().startswith(b"NVM_V3")


def input_files(path: Path) -> list[Path]:
    return [path]


def read(path: Path) -> PoseSet:
    tracks = read_tracks(path)
    return tracks.attach(tracks.poses, np.arange(len(tracks.poses.names)))


def read_tracks(path: Path) -> Tracks:
    """The cameras and the points of the file's first model."""
    lines = Lines(path)
    fixed = _fixed_calibration(path, *lines.take(1, "lines")[0])
    camera_lines = lines.take(lines.count("cameras", limits.MAX_IMAGES), "cameras")
    names, numbers = _parse_cameras(path, camera_lines)
    blocks = lines.skip_points(lines.count("points", limits.MAX_POINTS), 1)
    poses = PoseSet(
        source=str(path),
        names=names,
        numbers=numbers[:, 1:8],
        lines=[number for number, _ in camera_lines],
        declared=frozenset({"centre"}),
        warnings=_further_models(lines),
    )
    focals = numbers[:, 0]
    distortions = numbers[:, 8]
    aspect = 1.0
    principal_point = None
    if fixed:
        fx, cx, fy, cy, k = fixed
        focals = np.full(len(names), fx)
        distortions = np.where(distortions == 0, k, distortions)
        aspect = fy / fx
        principal_point = (cx, cy)
    return Tracks(
        poses=poses,
        intrinsics=np.column_stack([focals, -distortions, np.zeros(len(names))]),
        make_camera=partial(_camera, aspect),
        blocks=blocks,
        principal_point=principal_point,
    )


def _fixed_calibration(path: Path, number: int, title: bytes) -> list[float]:
    """fx, cx, fy, cy and k, if the first line gives them."""
    if b"R9T" in title:
        raise InputError(f"{path}: NVM_V3_R9T is not supported. Export it as plain NVM_V3")
    if b"FixedK" not in title:
        return []
    with files.reading_line(path, number, "NVM_V3 FixedK fx cx fy cy [k]"):
        numbers = [float(field) for field in title.partition(b"FixedK")[2].split()]
        fx, cx, fy, cy, *k = numbers
        if len(k) > 1 or min(fx, fy) <= 0 or not np.isfinite(numbers).all():
            raise ValueError
    return [fx, cx, fy, cy, *(k or [0.0])]


def _parse_cameras(path: Path, lines: list[tuple[int, bytes]]) -> tuple[list[str], Floats]:
    """The names, and the (n, 10) numbers after them."""
    names = []
    rows = []
    for number, line in lines:
        with files.reading_line(path, number, _CAMERA):
            name, *fields = line.rsplit(maxsplit=10)
            rows.append(np.reshape([float(field) for field in fields], 10))
        # VisualSFM writes a space in a name as a double quote.
        names.append(files.decode_name(name).replace('"', " "))
    if not names:
        raise InputError(f"{path}: holds no cameras")
    if len(set(names)) < len(names):
        raise InputError(f"{path}: two cameras have the same image name")
    return names, np.array(rows)


def _further_models(lines: Lines) -> list[Finding]:
    """Warn of a later model. One without points only lists the unregistered images."""
    while cameras := lines.count("cameras", limits.MAX_IMAGES):
        lines.take(cameras, "cameras")
        if lines.count("points", limits.MAX_POINTS):
            message = "only the first model is read; the others have frames of their own"
            return [Finding(Code.SEVERAL_MODELS, message, str(lines.path))]
    return []


def _camera(aspect: float, intrinsics: Floats, plane: ImagePlane) -> Camera:
    """A camera of COLMAP's for a row of `Tracks.intrinsics`.

    VisualSFM measures from the centre, and its distortion must be inverted. COLMAP's exporter
    measures from the corner and only negates its own k, so that k can be used as it is.
    """
    focal, k1, _ = intrinsics
    pinhole = (focal, focal * aspect, *plane.principal_point)
    if plane.from_centre and k1:
        top = [c * (-k1) ** power for power, c in enumerate(_INVERSE_TOP, 1)]
        bottom = [c * (-k1) ** power for power, c in enumerate(_INVERSE_BOTTOM, 1)]
        model = "FULL_OPENCV"
        params = (*pinhole, *top[:2], 0, 0, top[2], *bottom)
    elif aspect == 1:
        model = "SIMPLE_RADIAL"
        params = (*pinhole[1:], k1)
    else:
        model = "OPENCV"
        params = (*pinhole, k1, 0, 0, 0)
    return Camera(model, *plane.size, tuple(map(float, params)))
