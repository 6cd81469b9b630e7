"""Bundler's `bundle.out`, version 0.3: cameras in OpenGL's axes, then points. It has no names."""

import re
from pathlib import Path

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.findings import InputError, counted
from posebench_cli.formats import files, limits, matrices
from posebench_cli.formats.models.nvm_bundler_lines import Lines, parse_count
from posebench_cli.formats.models.nvm_bundler_points import ImagePlane, Tracks
from posebench_cli.geometry.cameras import Camera
from posebench_cli.records.pose_set import PoseSet

_TITLE = re.compile(rb"\s*#\s*Bundle file v(\S{0,20})")
_ROTATION_ROW = "a row of the rotation"
_CAMERA_LINES = ("f k1 k2", _ROTATION_ROW, _ROTATION_ROW, _ROTATION_ROW, "tx ty tz")
# After a name, Bundler's list may have a flag for a fisheye and a first guess of the focal length.
_LIST_LINE = re.compile(r"(?:\./)?(.+?)(?:\s[01](?:\s+[-+.\deE]+)?)?")


def recognises(path: Path, head: bytes) -> bool:
    return _TITLE.match(head) is not None


def input_files(path: Path) -> list[Path]:
    return [path, *_list_places(path)]


def read(path: Path) -> PoseSet:
    title = _TITLE.match(files.head_of(path))
    if not title or title[1] != b"0.3":
        raise InputError(f"{path}: only version 0.3 of Bundler's format is read")
    lines = Lines(path)
    ((number, counts),) = lines.take(1, "lines")
    cameras, _, points = b" ".join(counts.split()).partition(b" ")
    num_cameras = parse_count(path, number, cameras, "cameras", limits.MAX_IMAGES)
    num_points = parse_count(path, number, points, "points", limits.MAX_POINTS)
    camera_lines = lines.take(5 * num_cameras, "cameras")
    numbers = _parse_cameras(path, camera_lines)
    blocks = lines.skip_points(num_points, 3)

    # A camera that was not registered is all zeros.
    registered = numbers[:, 1:4].any(axis=(1, 2))
    if not registered.any():
        raise InputError(f"{path}: holds no registered cameras")
    first_lines = [number for number, _ in camera_lines[::5]]
    names = _read_names(path, num_cameras)
    extrinsics = np.concatenate([numbers[:, 1:4], numbers[:, 4, :, None]], axis=2)
    poses = PoseSet(
        source=str(path),
        names=names or [str(row) for row in range(num_cameras)],
        named=bool(names),
        numbers=matrices.numbers(extrinsics, lambda row: f"{path}, line {first_lines[row]}"),
        layout=matrices.LAYOUT,
        declared=frozenset({"opengl"}),
        lines=first_lines,
    )
    tracks = Tracks(
        poses=poses,
        intrinsics=numbers[:, 0],
        make_camera=_camera,
        blocks=blocks,
        lines_a_point=3,
        y_is_up=True,
    )
    # Without names only its place tells which image a row is, so every row must stay.
    kept = np.flatnonzero(registered) if names else np.arange(num_cameras)
    return tracks.attach(poses.only(kept), kept)


def _parse_cameras(path: Path, lines: list[tuple[int, bytes]]) -> Floats:
    """(n, 5, 3): f k1 k2, the rotation's rows, and the translation."""
    rows = []
    for index, (number, line) in enumerate(lines):
        with files.reading_line(path, number, _CAMERA_LINES[index % 5]):
            first, second, third = map(float, line.split())
        rows.append((first, second, third))
    return np.reshape(rows, (-1, 5, 3))


def _list_places(path: Path) -> list[Path]:
    """Where the list of names may be: as COLMAP and Aachen name it, as PMVS or Bundler does."""
    stem = path.stem.removesuffix(".bundle")
    places = [path.with_name(f"{stem}.list.txt"), path.with_name("list.txt")]
    folder = path.absolute().parent
    return [*places, folder.parent / "list.txt"] if folder.name == "bundle" else places


def _read_names(path: Path, count: int) -> list[str]:
    """The name of each camera's image, or no names if there is no list."""
    place = next((place for place in _list_places(path) if place.is_file()), None)
    if place is None:
        return []
    matches = (_LIST_LINE.fullmatch(line.strip()) for _, line in files.list_lines(place))
    names = [match[1].rstrip() for match in matches if match]
    if len(names) != count:
        raise InputError(
            f"{place}: lists {counted(len(names), 'image')}, but {path.name} has "
            f"{counted(count, 'camera')}. It must be the list that the model was made from"
        )
    if len(set(names)) < count:
        raise InputError(f"{place}: an image is listed twice")
    return names


def _camera(intrinsics: Floats, plane: ImagePlane) -> Camera:
    focal, k1, k2 = intrinsics.tolist()
    return Camera("RADIAL", *plane.size, (focal, *plane.principal_point, k1, k2))
