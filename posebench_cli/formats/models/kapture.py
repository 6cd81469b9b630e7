"""kapture folders: comma-separated tables of sensors, rigs, poses, records and points."""

import os
from array import array
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.findings import Code, Finding, InputError, counted, line_error
from posebench_cli.formats import files, limits
from posebench_cli.geometry.cameras import Camera
from posebench_cli.geometry.poses import MAX_COORDINATE, Poses
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.records.structure import LazyStructure, ObservationTable, Structure

_POSE = "qw, qx, qy, qz, tx, ty, tz"
_MAX_RIG_DEPTH = 10
_ARCHIVE = "keypoints.tar"


def recognises(folder: Path, head: bytes) -> bool:
    return (folder / "sensors" / "sensors.txt").is_file()


def input_files(folder: Path) -> list[Path]:
    patterns = ("sensors/*.txt", "reconstruction/*.txt", "reconstruction/keypoints/**/*.*")
    return [path for pattern in patterns for path in folder.glob(pattern)]


def read(folder: Path) -> PoseSet:
    tables = folder / "sensors"
    cameras = _read_cameras(tables / "sensors.txt")
    trajectories = _Trajectories(tables)
    records = _read_records(tables / "records_camera.txt")

    posed = []
    rows = []
    unposed = []
    for record in records:
        cam_from_world = trajectories.device_from_world(record.time, record.sensor)
        if cam_from_world is None:
            unposed.append(record.name)
        else:
            posed.append(record)
            rows.append(cam_from_world)
    if not posed:
        raise InputError(f"{tables}: no image of records_camera.txt has a pose in trajectories.txt")

    poses = PoseSet(
        source=str(folder),
        names=[record.name for record in posed],
        numbers=np.array(rows),
        rig_frames=trajectories.rig_frames(posed),
        cameras=[cameras.get(record.sensor) for record in posed],
        warnings=_left_out(tables, unposed, trajectories.count_without_image(records, cameras)),
    ).without_repeats()
    unknown = sorted({record.sensor for record in posed} - set(cameras))
    return replace(poses, points=LazyStructure(_read_structure, folder, poses.names, unknown))


def _left_out(tables: Path, unposed: list[str], unused_poses: int) -> list[Finding]:
    """Warn of images without a pose, and of poses without an image.

    The format allows both, but they are also the only sign of a table that was cut.
    """
    advice = "If this file was cut, copy it again"
    found = []
    if unposed:
        images = counted(len(unposed), "image")
        message = f"has no pose for {images} of records_camera.txt, left out. {advice}"
        place = str(tables / "trajectories.txt")
        found.append(Finding(Code.MAYBE_CUT, message, place, examples=tuple(unposed)))
    if unused_poses:
        poses = counted(unused_poses, "camera pose")
        message = f"has no image for {poses} of trajectories.txt, left out. {advice}"
        found.append(Finding(Code.MAYBE_CUT, message, str(tables / "records_camera.txt")))
    return found


def _read_structure(folder: Path, names: Sequence[str], unknown_sensors: list[str]) -> Structure:
    xyz = _read_points(folder / "reconstruction" / "points3d.txt")
    if not len(xyz):
        return Structure.empty("the kapture folder has no 3D points")
    if unknown_sensors:
        path = folder / "sensors" / "sensors.txt"
        raise InputError(f"{path}: lacks the camera {unknown_sensors[0]!r}")
    lengths, observations = _read_observations(folder, names, len(xyz))
    return Structure(xyz=xyz, track_lengths=lengths, observations=observations)


def _rows(path: Path, required: bool = False) -> Iterator[tuple[int, list[str]]]:
    if required or path.exists():
        for number, line in files.data_lines(path):
            yield number, [field.strip() for field in files.decode_name(line).split(",")]


def _pose(fields: list[str]) -> Floats:
    """kapture leaves an unknown rotation or translation empty."""
    return np.array([float(field or "nan") for field in fields]).reshape(7)


class _Record(NamedTuple):
    time: int
    sensor: str
    name: str


def _read_records(path: Path) -> list[_Record]:
    records = []
    for number, fields in _rows(path, required=True):
        with files.reading_line(path, number, "timestamp, device, image_path"):
            time, sensor, name = fields
            records.append(_Record(int(time), sensor, name))
        limits.require_within(path, len(records))
    return records


class _Trajectories:
    """A device has a pose of its own, or that of a rig on which it is mounted."""

    def __init__(self, tables: Path) -> None:
        self._mounts: dict[str, list[tuple[str, Floats]]] = {}
        path = tables / "rigs.txt"
        for number, fields in _rows(path):
            with files.reading_line(path, number, f"rig, sensor, {_POSE}"):
                self._mounts.setdefault(fields[1], []).append((fields[0], _pose(fields[2:])))

        self._poses: dict[tuple[int, str], Floats] = {}
        path = tables / "trajectories.txt"
        for number, fields in _rows(path, required=True):
            with files.reading_line(path, number, f"timestamp, device, {_POSE}"):
                pose = _pose(fields[2:])
                earlier = self._poses.setdefault((int(fields[0]), fields[1]), pose)
            if earlier is not pose and not np.array_equal(earlier, pose, equal_nan=True):
                raise line_error(path, number, "this device already has another pose at this time")

    def device_from_world(
        self, time: int, device: str, visited: set[str] | None = None
    ) -> Floats | None:
        if (time, device) in self._poses:
            return self._poses[time, device]
        visited = visited or set()
        visited.add(device)
        for rig, device_from_rig in self._mounts.get(device, ()):
            if rig not in visited and len(visited) <= _MAX_RIG_DEPTH:
                rig_from_world = self.device_from_world(time, rig, visited)
                if rig_from_world is not None:
                    return (Poses.from_rows(device_from_rig) @ Poses.from_rows(rig_from_world)).rows
        return None

    def rig_frames(self, records: list[_Record]) -> Ints | None:
        """(n,): equal for the records of one rig at one time. None if no two are."""
        numbers: dict[tuple[int, str], int] = {}
        shots = ((record.time, self._carrier(record.time, record.sensor)) for record in records)
        frames = [numbers.setdefault(shot, len(numbers)) for shot in shots]
        return np.array(frames) if len(numbers) < len(records) else None

    def _carrier(self, time: int, device: str) -> str:
        """The outermost rig that carries the device. Of two rigs, it is on the one with a pose."""
        for _ in range(_MAX_RIG_DEPTH):
            rigs = [rig for rig, _ in self._mounts.get(device, ())]
            if not rigs:
                break
            device = next((rig for rig in rigs if (time, rig) in self._poses), rigs[0])
        return device

    def count_without_image(self, records: list[_Record], cameras: Collection[str]) -> int:
        """Count the poses for which there is no image.

        A rig may have poses between its images, so only those after the last image count.
        """
        rigs: set[str] = set()
        for camera in cameras:
            rigs.update(rig for rig, _ in self._mounts.get(camera, ()))
        taken = {(record.time, record.sensor) for record in records}
        last = max(record.time for record in records)
        return sum(
            (device in cameras and (time, device) not in taken) or (device in rigs and time > last)
            for time, device in self._poses
        )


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
class _Keypoints:
    """The keypoints of one kind: an array for each image, in its own file or in the tar."""

    folder: Path

    def pixels(self, name: str, indices: Ints) -> Floats | None:
        """(n, 2), or None if the image's keypoints were not kept."""
        member = f"{name}.kpt"
        if member in self._archived:
            path = self.folder / _ARCHIVE
            offset, size = self._archived[member]
        elif os.path.isfile(self.folder / member):  # noqa: PTH113  Never raises.
            path = self.folder / member
            offset = 0
            size = -1  # This reads the whole file.
        else:
            return None
        with files.opened(path) as stream:
            stream.seek(offset)
            data = stream.read(size)
        try:
            _, (_, dtype, columns) = next(_rows(self.folder / "keypoints.txt", required=True))
            keypoints = np.frombuffer(data, dtype).reshape(-1, int(columns))
            return keypoints[indices][:, [0, 1]].astype(float)
        except (ValueError, TypeError, IndexError, StopIteration, SyntaxError):
            raise InputError(
                f"{path}: the keypoints of {name!r} do not fit keypoints.txt and observations.txt"
            ) from None

    @cached_property
    def _archived(self) -> dict[str, tuple[int, int]]:
        """Each member's offset and size. kapture updates one by appending it, so the last wins."""
        path = self.folder / _ARCHIVE
        if not os.path.isfile(path):  # noqa: PTH113  Never raises.
            return {}
        import tarfile

        try:
            with files.opened(path) as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
                return {
                    member.name.removeprefix("./"): (member.offset_data, member.size)
                    for member in archive
                    if member.isfile()
                }
        except tarfile.TarError as error:
            raise InputError(f"{path}: is cut, or is not a plain tar file ({error})") from None


@dataclass(frozen=True, eq=False, kw_only=True)
class _Observations:
    """An observation names a keypoint, whose pixel is looked up only when it is asked for."""

    names: Sequence[str]
    table: ObservationTable
    kinds: Ints
    """For each observation, an index into `keypoints`."""
    features: Ints
    """For each observation, its row among the image's keypoints of that kind."""
    keypoints: list[_Keypoints]

    def point_rows(self, image: int) -> Ints:
        return self.table.point_rows(image)

    def measured(self, image: int) -> tuple[Ints, Floats] | None:
        entries = self.table.entries(image)
        kinds = self.kinds[entries]
        features = self.features[entries]
        pixels = np.empty((len(entries), 2))
        for kind in np.unique(kinds):
            found = self.keypoints[kind].pixels(self.names[image], features[kinds == kind])
            if found is None:
                return None
            pixels[kinds == kind] = found
        return self.point_rows(image), pixels


def _read_observations(
    folder: Path, names: Sequence[str], points: int
) -> tuple[Ints, _Observations]:
    path = folder / "reconstruction" / "observations.txt"
    index_of_name = {name: index for index, name in enumerate(names)}
    kinds: dict[str, int] = {}
    entries = array("q")
    lengths = np.zeros(points, dtype=int)
    for number, fields in _rows(path):
        try:
            row = int(fields[0])
            # Version 1.0 has no column for the kind of keypoint.
            has_kind = len(fields) % 2 == 0
            kind = fields[1] if has_kind else ""
            track = fields[2:] if has_kind else fields[1:]
            kind_index = kinds.setdefault(kind, len(kinds))
            for name, feature in zip(track[::2], map(int, track[1::2]), strict=True):
                if name in index_of_name:
                    entries.extend((index_of_name[name], row, kind_index, feature))
        except (ValueError, OverflowError):
            raise files.unreadable_line(path, number, "point, type, [image, feature]*") from None
        if not 0 <= row < points:
            raise line_error(path, number, f"points3d.txt has no point {row}; is it cut?")
        lengths[row] += len(track) // 2
    images, rows, kind_indices, features = np.asarray(entries).reshape(-1, 4).T.copy()
    if features.min(initial=0) < 0:
        raise InputError(f"{path}: a feature's index is negative")
    return lengths, _Observations(
        names=names,
        table=ObservationTable(images, rows),
        kinds=kind_indices,
        features=features,
        keypoints=[_Keypoints(path.parent / "keypoints" / kind) for kind in kinds],
    )
