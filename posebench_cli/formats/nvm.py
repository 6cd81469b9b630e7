"""VisualSFM's NVM files: cameras, then points with their measurements."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.findings import Finding, InputError, line_error
from posebench_cli.formats import files, limits
from posebench_cli.geometry.cameras import Camera
from posebench_cli.geometry.poses import MAX_COORDINATE, to_camera
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.records.structure import LazyStructure, ObservationTable, Structure

_CAMERA = "name f qw qx qy qz cx cy cz k 0"
_POINT = "x y z r g b n, then n times: image feature x y"

# VisualSFM's k undistorts a measurement: r = m (1 + k m^2). Its inverse, as COLMAP's models
# need it, is m = r N(k r^2) / D(k r^2), the (3, 3) Pade approximant of the inverse series.
_INVERSE_TOP = (113 / 13, 243 / 13, 85 / 13)
_INVERSE_BOTTOM = (126 / 13, 330 / 13, 193 / 13)


@dataclass(frozen=True)
class _Lines:
    path: Path
    lines: Iterator[tuple[int, bytes]]

    def take(self, count: int, what: str) -> Iterator[tuple[int, bytes]]:
        for done in range(count):
            line = next(self.lines, None)
            if line is None:
                raise InputError(f"{self.path}: ends after {done:,} of {count:,} {what}; it is cut")
            yield line

    def count(self, what: str, most: int) -> int:
        """The next line's number; 0 at the end of the file."""
        number, line = next(self.lines, (0, b"0"))
        if not line.isdigit() or len(line) > 18:
            raise files.unreadable_line(self.path, number, f"the number of {what}")
        if int(line) > most:
            raise line_error(self.path, number, f"over the limit of {most:,} {what}")
        return int(line)


def recognises(path: Path, head: bytes) -> bool:
    return head.lstrip().startswith(b"NVM_V3")


def input_files(path: Path) -> list[Path]:
    return [path]


def read(path: Path) -> PoseSet:
    lines = _open(path)
    submission, intrinsics = _read_cameras(lines)
    if len(set(submission.names)) < len(submission.names):
        raise InputError(f"{path}: two cameras have the same image name")
    xyz, lengths, measurements = _read_points(lines, len(submission.names))
    reference = replace(submission, warnings=_further_models(lines))
    if not len(xyz):
        return replace(
            reference, points=LazyStructure(Structure.empty, "the NVM file has no points")
        )
    rows = np.repeat(np.arange(len(xyz)), lengths)
    observations = ObservationTable(measurements[:, 0].astype(int), rows, measurements[:, 2:])
    offsets, extents = np.full((2, len(intrinsics), 2), np.nan)
    for image, (focal, k) in enumerate(intrinsics):
        seen, pixels = observations.measured(image) or ((), ())
        if len(seen):
            xyz_cam = to_camera(reference.cam_from_world.matrices[image], xyz[seen])
            offsets[image] = _principal_point(focal, k, xyz_cam, np.asarray(pixels))
            extents[image] = np.abs(pixels).max(axis=0)
    from_centre = bool((measurements[:, 2:] < 0).mean() > 0.05) if len(measurements) else False
    cameras = []
    for line, (focal, k), offset, extent in zip(
        submission.lines, intrinsics, offsets, extents, strict=True
    ):
        with files.reading_line(path, line, _CAMERA):
            cameras.append(_camera(focal, k, offset, extent, from_centre))
    if from_centre:
        corners = np.array([(camera.width / 2, camera.height / 2) for camera in cameras])
        images = measurements[:, 0].astype(int)
        observations = ObservationTable(images, rows, measurements[:, 2:] + corners[images])
    structure = partial(Structure, xyz=xyz, track_lengths=lengths, observations=observations)
    return replace(reference, cameras=cameras, points=LazyStructure(structure))


def _open(path: Path) -> _Lines:
    lines = _Lines(path, files.data_lines(path))
    if b"R9T" in next(lines.take(1, "lines"))[1]:
        raise InputError(f"{path}: NVM_V3_R9T is not supported. Export it as plain NVM_V3")
    return lines


def _further_models(lines: _Lines) -> list[Finding]:
    if not lines.count("cameras", limits.MAX_IMAGES):
        return []
    message = "only the first model is read; the others have frames of their own"
    return [Finding("several_models", message, str(lines.path))]


def _read_cameras(lines: _Lines) -> tuple[PoseSet, list[tuple[float, float]]]:
    names, rows, numbers, intrinsics = [], [], [], []
    for number, line in lines.take(lines.count("cameras", limits.MAX_IMAGES), "cameras"):
        with files.reading_line(lines.path, number, _CAMERA):
            name, *fields = line.rsplit(maxsplit=10)
            focal, qw, qx, qy, qz, x, y, z, k, _ = map(float, fields)
        # VisualSFM writes a space in a name as a double quote.
        names.append(files.decode_name(name).replace('"', " "))
        rows.append((qw, qx, qy, qz, x, y, z))
        intrinsics.append((focal, k))
        numbers.append(number)
    if not names:
        raise InputError(f"{lines.path}: holds no cameras")
    centre = frozenset({"centre"})
    return PoseSet(
        source=str(lines.path), names=names, numbers=np.array(rows), lines=numbers, declared=centre
    ), intrinsics


def _read_points(lines: _Lines, num_images: int) -> tuple[Floats, Ints, Floats]:
    """Positions (points, 3), track lengths, and measurements (n, 4): image, feature, x, y."""
    xyz, lengths, measured = array("d"), array("q"), array("d")
    for number, line in lines.take(lines.count("points", limits.MAX_POINTS), "points"):
        try:
            fields = line.split()
            xyz.extend(map(float, fields[:3]))
            lengths.append(int(fields[6]))
            measured.extend(map(float, fields[7:]))
            if len(fields) != 7 + 4 * lengths[-1]:
                raise ValueError
        except (ValueError, IndexError, OverflowError):
            raise files.unreadable_line(lines.path, number, _POINT) from None
    points, measurements = np.asarray(xyz).reshape(-1, 3), np.asarray(measured).reshape(-1, 4)
    if not ((np.abs(points) < MAX_COORDINATE).all() and (np.abs(measurements) < 2**30).all()):
        raise InputError(f"{lines.path}: a point or a measurement is not a plausible number")
    if not ((measurements[:, 0] >= 0) & (measurements[:, 0] < num_images)).all():
        raise InputError(f"{lines.path}: a measurement names a camera that the file lacks")
    return points, np.asarray(lengths), measurements


def _principal_point(focal: float, k: float, xyz_cam: Floats, pixels: Floats) -> Floats:
    """NVM does not store it; it is the typical offset of a measurement from its projection."""
    with np.errstate(all="ignore"):
        ideal = xyz_cam[:, :2] / xyz_cam[:, 2:]
        projected = focal * ideal * (1 - k * (ideal**2).sum(axis=1, keepdims=True))
        return np.median(pixels - projected, axis=0)


def _camera(focal: float, k: float, offset: Floats, extent: Floats, from_centre: bool) -> Camera:
    """VisualSFM measures from the image's centre, and COLMAP's exporter from its corner."""
    if from_centre:
        width, height = 2 * np.ceil(np.nan_to_num(extent))
        top = [c * k**power for power, c in enumerate(_INVERSE_TOP, 1)]
        bottom = [c * k**power for power, c in enumerate(_INVERSE_BOTTOM, 1)]
        params = (focal, focal, width / 2, height / 2, *top[:2], 0.0, 0.0, top[2], *bottom)
        return Camera("FULL_OPENCV", int(width), int(height), tuple(map(float, params)))
    # COLMAP keeps the principal point at the centre of a whole number of pixels.
    width, height = np.round(2 * np.nan_to_num(offset).clip(0, 2**29))
    params = (focal, width / 2, height / 2, -k)
    return Camera("SIMPLE_RADIAL", int(width), int(height), tuple(map(float, params)))
