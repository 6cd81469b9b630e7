"""kapture folders: comma-separated tables of sensors, rigs, poses, records and points."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.findings import InputError, line_error
from posebench_cli.formats import files, limits, pose_list
from posebench_cli.geometry.cameras import Camera
from posebench_cli.geometry.poses import MAX_COORDINATE, Poses
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.records.structure import LazyStructure, ObservationTable, Structure

_POSE = "qw, qx, qy, qz, tx, ty, tz"
_MAX_RIG_DEPTH = 10


def recognises(folder: Path, head: bytes) -> bool:
    return (folder / "sensors" / "sensors.txt").is_file()


def input_files(folder: Path) -> list[Path]:
    return [*folder.glob("sensors/*.txt"), *folder.glob("reconstruction/*.txt")]


def read(folder: Path) -> PoseSet:
    posed, sensors = _read_posed_images(folder)
    sensor_of_name, poses = (
        dict(zip(posed.names, sensors, strict=True)),
        pose_list.without_repeats(posed),
    )
    camera_of_sensor = _read_cameras(folder / "sensors" / "sensors.txt")
    lacking = sorted(set(sensors) - set(camera_of_sensor))
    return replace(
        poses,
        cameras=[camera_of_sensor.get(sensor_of_name[name]) for name in poses.names],
        points=LazyStructure(_read_structure, folder, list(poses.names), lacking),
    )


def _read_structure(folder: Path, names: list[str], lacking_cameras: list[str]) -> Structure:
    xyz = _read_points(folder / "reconstruction" / "points3d.txt")
    if not len(xyz):
        return Structure.empty("the kapture folder has no 3D points")
    for sensor in lacking_cameras[:1]:
        raise InputError(f"{folder / 'sensors/sensors.txt'}: lacks the camera {sensor!r}")
    lengths, observations = _read_observations(folder, names, len(xyz))
    return Structure(xyz=xyz, track_lengths=lengths, observations=observations)


def _rows(path: Path, required: bool = False) -> Iterator[tuple[int, list[str]]]:
    if required or path.exists():
        for number, line in files.data_lines(path):
            yield number, [field.strip() for field in files.decode_name(line).split(",")]


def _pose(fields: list[str]) -> Floats:
    """kapture leaves an unknown rotation or translation empty."""
    return np.array([float(field or "nan") for field in fields]).reshape(7)


def _read_posed_images(folder: Path) -> tuple[PoseSet, list[str]]:
    """The images that have a pose, and the sensor of each."""
    mounts: dict[str, list[tuple[str, Floats]]] = {}
    path = folder / "sensors" / "rigs.txt"
    for number, fields in _rows(path):
        with files.reading_line(path, number, f"rig, sensor, {_POSE}"):
            mounts.setdefault(fields[1], []).append((fields[0], _pose(fields[2:])))

    trajectories: dict[tuple[int, str], Floats] = {}
    path = folder / "sensors" / "trajectories.txt"
    for number, fields in _rows(path, required=True):
        with files.reading_line(path, number, f"timestamp, device, {_POSE}"):
            pose = _pose(fields[2:])
            earlier = trajectories.setdefault((int(fields[0]), fields[1]), pose)
        if earlier is not pose and not np.array_equal(earlier, pose, equal_nan=True):
            raise line_error(path, number, "this device already has another pose at this time")

    def device_from_world(time: int, device: str, visited: set[str]) -> Floats | None:
        if (time, device) in trajectories:
            return trajectories[time, device]
        visited.add(device)
        for rig, device_from_rig in mounts.get(device, ()):
            if rig not in visited and len(visited) <= _MAX_RIG_DEPTH:
                rig_from_world = device_from_world(time, rig, visited)
                if rig_from_world is not None:
                    return (Poses.from_rows(device_from_rig) @ Poses.from_rows(rig_from_world)).rows
        return None

    names, sensors, poses = [], [], []
    path = folder / "sensors" / "records_camera.txt"
    for number, fields in _rows(path, required=True):
        with files.reading_line(path, number, "timestamp, device, image_path"):
            time, sensor, name = fields
            cam_from_world = device_from_world(int(time), sensor, set())
        if cam_from_world is not None:
            names.append(name)
            sensors.append(sensor)
            poses.append(cam_from_world)
    if not names:
        raise InputError(f"{path}: no image has a pose in trajectories.txt")
    if len(names) > limits.MAX_IMAGES:
        raise InputError(f"{path}: over the limit of {limits.MAX_IMAGES:,} images")
    return PoseSet(source=str(folder), names=names, numbers=np.array(poses)), sensors


def _read_cameras(path: Path) -> dict[str, Camera | None]:
    cameras: dict[str, Camera | None] = {}
    for number, fields in _rows(path):
        with files.reading_line(path, number, "sensor, name, camera, MODEL, w, h, parameters"):
            if fields[2] != "camera":
                continue
            if fields[3] == "UNKNOWN_CAMERA":
                cameras[fields[0]] = None
                continue
            width, height, *params = map(float, fields[4:])
            cameras[fields[0]] = Camera(fields[3], int(width), int(height), tuple(params))
    return cameras


def _read_points(path: Path) -> Floats:
    xyz = array("d")
    for number, fields in _rows(path):
        try:
            point = [float(field) for field in fields[:3]]
            if len(fields) not in (3, 6) or not all(abs(x) < MAX_COORDINATE for x in point):
                raise ValueError
        except ValueError:
            raise files.unreadable_line(path, number, "x, y, z, [r, g, b]") from None
        xyz.extend(point)
    return np.asarray(xyz).reshape(-1, 3)


@dataclass(frozen=True)
class _Observations:
    """Keypoints lie in a binary file for each image, if they were kept at all."""

    table: ObservationTable
    """Its "pixels" are the kind of keypoint and the index in that kind's file."""
    kinds: list[Path]
    names: list[str]

    def point_rows(self, image: int) -> Ints:
        return self.table.point_rows(image)

    def measured(self, image: int) -> tuple[Ints, Floats] | None:
        rows, features = self.table.measured(image) or (self.point_rows(image), np.empty((0, 2)))
        pixels = np.empty((len(rows), 2))
        for kind in np.unique(features[:, 0]).astype(int):
            path = self.kinds[kind] / f"{self.names[image]}.kpt"
            if not path.is_file():
                return None
            chosen = features[:, 0] == kind
            pixels[chosen] = _read_keypoints(
                self.kinds[kind], path, features[chosen, 1].astype(int)
            )
        return rows, pixels


def _read_keypoints(kind: Path, path: Path, indices: Ints) -> Floats:
    try:
        _, (_, dtype, size) = next(_rows(kind / "keypoints.txt", required=True))
        with files.opened(path) as stream:
            keypoints = np.frombuffer(stream.read(), dtype).reshape(-1, int(size))
        return keypoints[indices][:, [0, 1]].astype(float)
    except (ValueError, TypeError, IndexError, StopIteration):
        raise InputError(f"{path}: does not fit keypoints.txt and observations.txt") from None


def _read_observations(folder: Path, names: list[str], points: int) -> tuple[Ints, _Observations]:
    path = folder / "reconstruction" / "observations.txt"
    index_of_name = {name: index for index, name in enumerate(names)}
    kinds: dict[str, int] = {}
    entries, lengths = array("q"), np.zeros(points, dtype=int)
    for number, fields in _rows(path):
        try:
            row = int(fields[0])
            # Version 1.0 has no column for the kind of keypoint.
            kind, track = ("", fields[1:]) if len(fields) % 2 else (fields[1], fields[2:])
            kind_index = kinds.setdefault(kind, len(kinds))
            for name, feature in zip(track[::2], map(int, track[1::2]), strict=True):
                if name in index_of_name:
                    entries.extend((index_of_name[name], row, kind_index, feature))
        except (ValueError, OverflowError):
            raise files.unreadable_line(path, number, "point, type, [image, feature]*") from None
        if not 0 <= row < points:
            raise line_error(path, number, f"points3d.txt has no point {row}; is it cut?")
        lengths[row] += len(track) // 2
    columns = np.asarray(entries).reshape(-1, 4)
    table = ObservationTable(columns[:, 0], columns[:, 1], columns[:, 2:].astype(float))
    folders = [folder / "reconstruction" / "keypoints" / kind for kind in kinds]
    return lengths, _Observations(table, folders, names)
