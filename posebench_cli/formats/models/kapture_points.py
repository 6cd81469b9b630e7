"""A kapture folder's 3D points, their observations and their keypoints."""

import os
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.findings import InputError, line_error
from posebench_cli.formats import files
from posebench_cli.formats.models.kapture_tables import table_rows
from posebench_cli.geometry.poses import MAX_COORDINATE
from posebench_cli.records.structure import ObservationTable, Structure

_ARCHIVE = "keypoints.tar"


def read_structure(folder: Path, names: Sequence[str], unknown_sensors: list[str]) -> Structure:
    xyz = _read_points(folder / "reconstruction" / "points3d.txt")
    if not len(xyz):
        return Structure.empty("the kapture folder has no 3D points")
    if unknown_sensors:
        path = folder / "sensors" / "sensors.txt"
        raise InputError(f"{path}: lacks the camera {unknown_sensors[0]!r}")
    lengths, observations = _read_observations(folder, names, len(xyz))
    return Structure(xyz=xyz, track_lengths=lengths, observations=observations)


def _read_points(path: Path) -> Floats:
    xyz = array("d")
    for number, fields in table_rows(path):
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
            _, (_, dtype, columns) = next(table_rows(self.folder / "keypoints.txt", required=True))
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
    for number, fields in table_rows(path):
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
