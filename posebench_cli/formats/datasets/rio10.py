"""The `data` folder of RIO10's own scorer: one list of poses, and a camera for each sequence.

Its depth maps, if they are downloaded, lie beside these in a folder for each scene.
"""

from dataclasses import replace
from pathlib import Path

from posebench_cli import names
from posebench_cli.benchmarks import RIO10_PHOTO_SIZE
from posebench_cli.findings import Code
from posebench_cli.formats import files
from posebench_cli.formats.lists import pose_list
from posebench_cli.formats.text import cells
from posebench_cli.geometry.cameras import Camera
from posebench_cli.records.conventions import CAM_TO_WORLD
from posebench_cli.records.lists import QueryList
from posebench_cli.records.pose_set import PoseSet

_POSES = "GT_RIO10.txt"
_CAMERAS = "intrinsics.txt"


def recognises(folder: Path, head: bytes) -> bool:
    return files.is_folder(folder) and files.is_file(folder / _POSES)


def input_files(folder: Path) -> list[Path]:
    return [folder / _POSES, folder / _CAMERAS]


def read(folder: Path) -> PoseSet:
    poses = pose_list.read(folder / _POSES)
    by_sequence = _cameras(folder / _CAMERAS) if files.exists(folder / _CAMERAS) else {}
    cameras = [by_sequence.get(names.folder(name)) for name in poses.names]
    has_depth = any(folder.glob("seq[0-9][0-9]/"))
    return replace(
        poses,
        presumed=CAM_TO_WORLD,
        in_metres=True,
        cameras=cameras if any(cameras) else None,
        depth_folder=folder if has_depth else None,
        query_lists=_by_sequence(poses),
        warnings=[warning for warning in poses.warnings if warning.code != Code.LAYOUT],
    )


def _cameras(path: Path) -> dict[str, Camera]:
    cameras = {}
    for number, line in files.list_lines(path):
        if cells.is_content(line):
            with files.reading_line(path, number, "sequence fx fy cx cy"):
                sequence, *params = line.split()
                cameras[sequence] = Camera("PINHOLE", *RIO10_PHOTO_SIZE, tuple(map(float, params)))
    return cameras


def _by_sequence(poses: PoseSet) -> list[QueryList]:
    """A list for each sequence, or none if a name lacks its sequence."""
    members: dict[str, list[str]] = {}
    for name in poses.names:
        members.setdefault(names.folder(name), []).append(name)
    if "" in members:
        return []
    return [QueryList(sequence, poses.source, own) for sequence, own in sorted(members.items())]
