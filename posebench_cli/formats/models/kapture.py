"""kapture folders: their sensors, rigs, poses and records."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.findings import Code, Finding, InputError, counted, line_error
from posebench_cli.formats import files, limits
from posebench_cli.formats.models.kapture_points import read_structure
from posebench_cli.formats.models.kapture_tables import table_rows
from posebench_cli.geometry.cameras import Camera
from posebench_cli.geometry.poses import Poses
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.records.structure import LazyStructure

_POSE = "qw, qx, qy, qz, tx, ty, tz"
_MAX_RIG_DEPTH = 10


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
    return replace(poses, points=LazyStructure(read_structure, folder, poses.names, unknown))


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


def _pose(fields: list[str]) -> Floats:
    """kapture leaves an unknown rotation or translation empty."""
    return np.array([float(field or "nan") for field in fields]).reshape(7)


class _Record(NamedTuple):
    time: int
    sensor: str
    name: str


def _read_records(path: Path) -> list[_Record]:
    records = []
    for number, fields in table_rows(path, required=True):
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
        for number, fields in table_rows(path):
            with files.reading_line(path, number, f"rig, sensor, {_POSE}"):
                self._mounts.setdefault(fields[1], []).append((fields[0], _pose(fields[2:])))

        self._poses: dict[tuple[int, str], Floats] = {}
        path = tables / "trajectories.txt"
        for number, fields in table_rows(path, required=True):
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
    for number, fields in table_rows(path):
        with files.reading_line(path, number, "sensor, name, camera, MODEL, w, h, parameters"):
            if fields[2] != "camera":
                continue
            if fields[3] == "UNKNOWN_CAMERA":
                cameras[fields[0]] = None
                continue
            width, height, *params = map(float, fields[4:])
            cameras[fields[0]] = Camera(fields[3], int(width), int(height), tuple(params))
    return cameras
