"""Each image's observations, read from disk when they are asked for."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from posebench_cli.arrays import Floats, Ints
from posebench_cli.findings import InputError
from posebench_cli.formats import archives, files
from posebench_cli.formats.colmap import binary, text
from posebench_cli.formats.colmap.records import Image


class PointIndex:
    """Finds the row of a point from its id. An unknown id gives -1."""

    def __init__(self, ids: Ints) -> None:
        self._table: Ints | None = None
        # A table is several times faster than a hash map, but ids may be huge.
        if ids.min() >= 0 and ids.max() < 8 * len(ids) + 2**20:
            # It is shifted by one, so that clipping sends every id out of range to a -1.
            self._table = np.full(ids.max() + 3, -1, np.int32)
            self._table[1:][ids] = np.arange(len(ids), dtype=np.int32)
            self.is_unique = np.count_nonzero(self._table >= 0) == len(ids)
        else:
            self._hashed = pd.Index(ids)
            self.is_unique = self._hashed.is_unique

    def rows(self, ids: Ints) -> Ints:
        if self._table is None:
            return self._hashed.get_indexer(pd.Index(ids))
        return self._table.take(ids + 1, mode="clip")


def read_keypoints(path: Path, image: Image, with_pixels: bool) -> tuple[Ints, Floats | None]:
    """The ids of the points that an image observes and, if asked for, their (n, 2) pixels."""
    with files.opened(path, buffering=0) as stream:
        stream.seek(image.keypoints_offset)
        data = stream.read(image.keypoints_bytes)
    return _parsed(path, image, data, with_pixels)


def _parsed(path: Path, image: Image, data: bytes, with_pixels: bool) -> tuple[Ints, Floats | None]:
    if len(data) < image.keypoints_bytes:
        raise InputError(f"{path}: the file changed while it was being read")
    parser = binary if path.suffix == ".bin" else text
    return parser.parse_keypoints(path, image, data, with_pixels)


class StoredObservations:
    def __init__(
        self, images_path: Path, images: Sequence[Image], points_path: Path, index: PointIndex
    ) -> None:
        self._images_path = images_path
        self._images = images
        self._points_path = points_path
        self._index = index
        # An archive would be unpacked anew for each image.
        self._unpacked = files.content_of(images_path) if archives.holding(images_path) else None

    def point_rows(self, image: int) -> Ints:
        return self._read(self._images[image], with_pixels=False)[0]

    def measured(self, image: int) -> tuple[Ints, Floats] | None:
        rows, pixels = self._read(self._images[image], with_pixels=True)
        return None if pixels is None else (rows, pixels)

    def _read(self, image: Image, with_pixels: bool) -> tuple[Ints, Floats | None]:
        if self._unpacked is None:
            ids, pixels = read_keypoints(self._images_path, image, with_pixels)
        else:
            start = image.keypoints_offset
            data = self._unpacked[start : start + image.keypoints_bytes]
            ids, pixels = _parsed(self._images_path, image, data, with_pixels)
        rows = self._index.rows(ids)
        if rows.min(initial=0) < 0:
            raise InputError(
                f"{self._points_path}: lacks point {int(ids[rows.argmin()]) % 2**64}, which "
                f"{image.name!r} observes in {self._images_path.name}. One of the two is cut or "
                "replaced. If points were removed on purpose, score with --points visible"
            )
        return rows, pixels
