"""COLMAP's binary files. No count is trusted before it is checked against the bytes left."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.findings import InputError
from posebench_cli.formats import files, limits
from posebench_cli.formats.colmap.records import IDENTITY, Frame, Image, Points, Rigs
from posebench_cli.geometry.cameras import MODELS, Camera
from posebench_cli.records.names import MAX_NAME_LENGTH

_MODEL_NAMES = list(MODELS)
_CAMERA_SENSOR = 0
_KEYPOINT = np.dtype([("pixel", "<f8", 2), ("point_id", "<i8")])
_POINT = np.dtype(
    [("id", "<i8"), ("xyz", "<f8", 3), ("rgb", "u1", 3), ("error", "<f8"), ("length", "<u8")]
)
_TRACK_ENTRY_BYTES = 8
_BLOCK_BYTES = 2**20


class _Cursor:
    def __init__(self, path: Path, stream: BinaryIO) -> None:
        self.path, self.stream = path, stream
        self.size = os.fstat(stream.fileno()).st_size
        self.position = 0

    def damaged(self, cause: str) -> InputError:
        return InputError(f"{self.path}: {cause}. The file is cut or damaged; copy it again")

    def unpack(self, layout: str) -> tuple[Any, ...]:
        size = struct.calcsize(layout)
        return struct.unpack(layout, self.read_at(self.skip(size), size))

    def skip(self, size: int) -> int:
        """Step over bytes that must exist, and return where they start."""
        if size > self.size - self.position:
            raise self.damaged(f"it ends inside a record, after {self.size:,} bytes")
        self.position += size
        return self.position - size

    def read_at(self, offset: int, size: int) -> bytes:
        self.stream.seek(offset)
        return self.stream.read(size)

    def count(self, what: str, least_bytes: int, most: int, layout: str = "<Q") -> int:
        (count,) = self.unpack(layout)
        if count * least_bytes > self.size - self.position:
            raise self.damaged(f"it announces {count:,} {what}, more than its size can hold")
        if count > most:
            raise InputError(f"{self.path}: {count:,} {what} are over the limit of {most:,}")
        return count

    def name(self) -> str:
        name, end, _ = self.read_at(self.position, MAX_NAME_LENGTH + 1).partition(b"\0")
        if not (name and end):
            raise self.damaged("an image's name is empty or has no end")
        self.skip(len(name) + 1)
        return files.decode_name(name)


@contextmanager
def _whole_file(path: Path) -> Iterator[_Cursor]:
    files.head_of(path)
    with files.opened(path, buffering=2048) as stream:
        cursor = _Cursor(path, stream)
        yield cursor
        if cursor.position < cursor.size:
            raise cursor.damaged(f"{cursor.size - cursor.position:,} bytes follow its last record")


def read_cameras(path: Path) -> list[tuple[int, Camera]]:
    cameras = []
    with _whole_file(path) as cursor:
        for _ in range(cursor.count("cameras", 40, limits.MAX_IMAGES)):
            camera_id, model_id, width, height = cursor.unpack("<IiQQ")
            if not 0 <= model_id < len(MODELS):
                raise cursor.damaged(f"camera {camera_id} has the unknown model {model_id}")
            model = _MODEL_NAMES[model_id]
            params = cursor.unpack(f"<{MODELS[model].num_params}d")
            try:
                cameras.append((camera_id, Camera(model, width, height, params)))
            except ValueError as error:
                raise cursor.damaged(str(error)) from None
    return cameras


def read_images(path: Path) -> list[Image]:
    images = []
    with _whole_file(path) as cursor:
        for _ in range(cursor.count("images", 73, limits.MAX_IMAGES)):
            image_id, *pose, camera_id = cursor.unpack("<I7dI")
            name = cursor.name()
            keypoints = cursor.count("keypoints", _KEYPOINT.itemsize, limits.MAX_KEYPOINTS)
            size = keypoints * _KEYPOINT.itemsize
            images.append(Image(image_id, tuple(pose), camera_id, name, cursor.skip(size), size))
    return images


def parse_keypoints(
    path: Path, image: Image, data: bytes, with_pixels: bool
) -> tuple[Ints, Floats | None]:
    keypoints = np.frombuffer(data, _KEYPOINT)
    ids = keypoints["point_id"].copy()  # Contiguous, which makes the next two steps faster.
    observing = (ids != -1).nonzero()[0]
    return ids.take(observing), keypoints["pixel"][observing] if with_pixels else None


def read_points(path: Path) -> Points:
    with _whole_file(path) as cursor:
        count = cursor.count("points", _POINT.itemsize, limits.MAX_POINTS)
        points = Points(np.empty(count, np.int64), np.empty((count, 3)), np.empty(count, np.int32))
        done = 0
        while done < count:
            block = cursor.read_at(cursor.position, _BLOCK_BYTES)
            starts, end = _record_starts(block, count - done)
            # A block without one whole record means a cut file, which `skip` reports.
            cursor.skip(end or _POINT.itemsize)
            # One record at every byte offset, so that a single gather collects them all.
            shape = len(block) - _POINT.itemsize + 1
            overlapping = np.ndarray(shape, f"V{_POINT.itemsize}", block, strides=(1,))
            records = overlapping[starts].view(_POINT)
            span = slice(done, done + len(starts))
            points.ids[span], points.xyz[span] = records["id"], records["xyz"]
            points.track_lengths[span] = records["length"]
            done = span.stop
    return points


def _record_starts(block: bytes, most: int) -> tuple[Ints, int]:
    """Where the block's point records start, and where the last of them ends.

    Record k starts at 51 k + 8 (the track entries before it). So eight views of the block as
    u64, one for each k mod 8, reach every track length by indexing, which is twice as fast as
    unpacking it.
    """
    head, views = _POINT.itemsize, []
    for k in range(1, 9):
        rest = memoryview(block)[head * k - 8 :]
        views.append(rest[: len(rest) // 8 * 8].cast("Q"))
    lengths, index = [], 0
    with suppress(IndexError):  # The end of the block.
        while True:
            for view in views:
                lengths.append(length := view[index])
                index += length
            index += head
    del lengths[most:]
    end = head * len(lengths) + _TRACK_ENTRY_BYTES * sum(lengths)
    sizes = head + _TRACK_ENTRY_BYTES * np.fromiter(lengths[:-1], np.int64)
    return np.append(0, np.cumsum(sizes)), end


def read_rigs(path: Path) -> Rigs:
    rigs: Rigs = {}
    with _whole_file(path) as cursor:
        for _ in range(cursor.count("rigs", 8, limits.MAX_IMAGES)):
            rig = rigs[cursor.unpack("<I")[0]] = {}
            for index in range(cursor.count("sensors", 8, limits.MAX_IMAGES, "<I")):
                kind, sensor_id = cursor.unpack("<iI")
                has_pose = index > 0 and cursor.unpack("<B")[0]
                pose = cursor.unpack("<7d") if has_pose else None if index else IDENTITY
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
