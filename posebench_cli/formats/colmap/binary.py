"""COLMAP's binary files. No count is trusted before it is checked against the bytes left."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from posebench_cli.arrays import Floats, Ints
from posebench_cli.findings import InputError
from posebench_cli.formats import files, limits
from posebench_cli.formats.colmap.records import IDENTITY, Frame, Image, Points, Pose, Rigs
from posebench_cli.geometry.cameras import MODELS, Camera
from posebench_cli.names import MAX_NAME_LENGTH

_MODEL_NAMES = list(MODELS)
_CAMERA_SENSOR = 0
_KEYPOINT_BYTES = 24
"""x and y as f64, and the point's id as u64."""
_POINT = np.dtype(
    [("id", "<i8"), ("xyz", "<f8", 3), ("rgb", "u1", 3), ("error", "<f8"), ("length", "<u8")]
)
_TRACK_ENTRY_BYTES = 8
_BLOCK_BYTES = 2**19


class _Cursor:
    """Reads a file from start to end. Its stream always stands at `position`."""

    def __init__(self, path: Path, stream: BinaryIO) -> None:
        self.path = path
        self.stream = stream
        self.size = stream.seek(0, os.SEEK_END)
        self.position = stream.seek(0)

    def damaged(self, cause: str) -> InputError:
        return InputError(f"{self.path}: {cause}. The file is cut or damaged; copy it again")

    def unpack(self, struct_format: str) -> tuple[Any, ...]:
        size = struct.calcsize(struct_format)
        self._advance(size)
        return struct.unpack(struct_format, self.stream.read(size))

    def skip(self, size: int) -> int:
        """Step over bytes that must exist, and return where they start."""
        self._advance(size)
        self.stream.seek(self.position)
        return self.position - size

    def count(self, what: str, least_bytes: int, most: int, struct_format: str = "<Q") -> int:
        """Read how many records follow, of which each takes `least_bytes` or more."""
        (count,) = self.unpack(struct_format)
        if count * least_bytes > self.size - self.position:
            raise self.damaged(f"it announces {count:,} {what}, more than its size can hold")
        if count > most:
            raise InputError(f"{self.path}: {count:,} {what} are over the limit of {most:,}")
        return count

    def name(self) -> str:
        name, end, _ = self.stream.read(MAX_NAME_LENGTH + 1).partition(b"\0")
        if not (name and end):
            raise self.damaged("an image's name is empty or has no end")
        self.skip(len(name) + 1)
        return files.decode_name(name)

    def _advance(self, size: int) -> None:
        if size > self.size - self.position:
            raise self.damaged(f"it ends inside a record, after {self.size:,} bytes")
        self.position += size


@contextmanager
def _whole_file(path: Path) -> Iterator[_Cursor]:
    files.head_of(path)
    with files.opened(path, buffering=2048) as stream:
        cursor = _Cursor(path, stream)
        yield cursor
        if cursor.position < cursor.size:
            raise cursor.damaged(f"{cursor.size - cursor.position:,} bytes follow its last record")


def read_cameras(path: Path) -> list[tuple[int, Camera]]:
    # Equal cameras become one object, which is then checked and prepared only once.
    make_camera = cache(Camera)
    cameras = []
    with _whole_file(path) as cursor:
        for _ in range(cursor.count("cameras", 40, limits.MAX_IMAGES)):
            camera_id, model_id, width, height = cursor.unpack("<IiQQ")
            if not 0 <= model_id < len(MODELS):
                raise cursor.damaged(f"camera {camera_id} has the unknown model {model_id}")
            model = _MODEL_NAMES[model_id]
            params = cursor.unpack(f"<{MODELS[model].num_params}d")
            try:
                cameras.append((camera_id, make_camera(model, width, height, params)))
            except ValueError as error:
                raise cursor.damaged(str(error)) from None
    return cameras


def read_images(path: Path) -> list[Image]:
    images = []
    with _whole_file(path) as cursor:
        for _ in range(cursor.count("images", 73, limits.MAX_IMAGES)):
            image_id, *pose, camera_id = cursor.unpack("<I7dI")
            name = cursor.name()
            keypoints = cursor.count("keypoints", _KEYPOINT_BYTES, limits.MAX_KEYPOINTS)
            size = keypoints * _KEYPOINT_BYTES
            offset = cursor.skip(size)
            images.append(Image(image_id, tuple(pose), camera_id, name, offset, size))
    return images


def parse_keypoints(
    path: Path, image: Image, data: bytes, with_pixels: bool
) -> tuple[Ints, Floats | None]:
    # A contiguous copy makes the next two steps faster.
    ids = np.frombuffer(data, "<i8")[2::3].copy()
    observing = (ids != -1).nonzero()[0]
    if not with_pixels:
        return ids.take(observing), None
    keypoints = np.frombuffer(data, "<f8").reshape(-1, 3)
    return ids.take(observing), keypoints.take(observing, axis=0)[:, :2]


def read_points(path: Path) -> Points:
    with _whole_file(path) as cursor:
        count = cursor.count("points", _POINT.itemsize, limits.MAX_POINTS)
        points = Points(np.empty(count, np.int64), np.empty((count, 3)), np.empty(count, np.int32))
        done = 0
        for records in _point_records(cursor, count):
            span = slice(done, done + len(records))
            points.ids[span] = records["id"]
            points.xyz[span] = records["xyz"]
            points.track_lengths[span] = records["length"]
            done = span.stop
    return points


def _point_records(cursor: _Cursor, count: int) -> Iterator[NDArray[np.void]]:
    """The points without their tracks, a block at a time."""
    head = _POINT.itemsize
    block = memoryview(bytearray(max(min(_BLOCK_BYTES, cursor.size), head)))
    # A record at every byte offset, so that a single gather collects the real ones.
    overlapping = np.ndarray(len(block) - head + 1, f"V{head}", block, strides=(1,))
    length_views = _length_views(block)
    while count:
        filled = cursor.stream.readinto(block)  # type: ignore[attr-defined]
        entries = _entries_before(length_views)
        # The last sum stays out of numpy: in a damaged file it may be any 64-bit number.
        starts = _TRACK_ENTRY_BYTES * np.fromiter(entries, np.int64, len(entries) - 1)
        starts += np.arange(0, head * len(starts), head)
        # At least one, so that `skip` reports a file that ends inside a record.
        found = max(min(int(np.searchsorted(starts, filled - head, "right")), count), 1)
        cursor.skip(head * found + _TRACK_ENTRY_BYTES * entries[found])
        count -= found
        yield overlapping[starts[:found]].view(_POINT)


def _length_views(block: memoryview) -> list[memoryview]:
    """View k holds, at index n, the track length of record k if n track entries precede it.

    That length is the record's last 8 bytes, and each earlier entry moves it on by 8 more.
    """
    ends = range(_POINT.itemsize, len(block) + 1, _POINT.itemsize)
    return [block[end - 8 : len(block) - (len(block) - end) % 8].cast("Q") for end in ends]


def _entries_before(length_views: list[memoryview]) -> list[int]:
    """The number of track entries before each record of the block, and after the last.

    Each length tells where the next one is, so this loop cannot be an array operation, and it
    runs for millions of points. It stops at the first record that reaches past the block. The
    view checks that bound anyway, and a second test would slow every step.
    """
    sums = [0]
    entries = 0
    with suppress(IndexError):
        for view in length_views:
            entries += view[entries]
            sums.append(entries)
    return sums


def read_rigs(path: Path) -> Rigs:
    rigs: Rigs = {}
    with _whole_file(path) as cursor:
        for _ in range(cursor.count("rigs", 8, limits.MAX_IMAGES)):
            (rig_id,) = cursor.unpack("<I")
            rig = rigs[rig_id] = {}
            for index in range(cursor.count("sensors", 8, limits.MAX_IMAGES, "<I")):
                kind, sensor_id = cursor.unpack("<iI")
                pose: Pose | None = IDENTITY  # The first sensor defines the rig's frame.
                if index > 0:
                    (has_pose,) = cursor.unpack("<B")
                    pose = cursor.unpack("<7d") if has_pose else None
                if kind == _CAMERA_SENSOR:
                    rig[sensor_id] = pose
    return rigs


def read_frames(path: Path) -> list[Frame]:
    frames = []
    with _whole_file(path) as cursor:
        for _ in range(cursor.count("frames", 68, limits.MAX_IMAGES)):
            _, rig_id, *pose = cursor.unpack("<II7d")
            count = cursor.count("images in a frame", 16, limits.MAX_IMAGES, "<I")
            data = [cursor.unpack("<iIQ") for _ in range(count)]
            image_ids = [image_id for kind, _, image_id in data if kind == _CAMERA_SENSOR]
            frames.append(Frame(rig_id, tuple(pose), image_ids))
    return frames
