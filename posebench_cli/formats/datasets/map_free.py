"""A scene of map-free relocalisation: `poses.txt`, and each frame's camera in `intrinsics.txt`."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from posebench_cli.findings import Code, InputError, counted, line_error
from posebench_cli.formats import files
from posebench_cli.formats.colmap import model as colmap
from posebench_cli.formats.lists import pose_list
from posebench_cli.formats.text import cells
from posebench_cli.geometry.cameras import Camera
from posebench_cli.records.lists import QueryList
from posebench_cli.records.pose_set import PoseSet

BENCHMARK = "mapfree"

_POSES = "poses.txt"
_CAMERAS = "intrinsics.txt"
_FRAME = re.compile(r"seq[01]/frame_(\d{5})\.jpg")
_STRIDE = 5


def recognises(path: Path, head: bytes) -> bool:
    """The scene's folder, or its `poses.txt`."""
    if files.is_folder(path):
        return all(map(files.is_file, input_files(path))) and not colmap.holds_model(path)
    has_frames = bool(_FRAME.search(head.decode(errors="replace")))
    return path.name == _POSES and has_frames and files.exists(path.with_name(_CAMERAS))


def input_files(path: Path) -> list[Path]:
    folder = path if files.is_folder(path) else path.parent
    return [folder / _POSES, folder / _CAMERAS]


def read(path: Path) -> PoseSet:
    poses_path, cameras_path = input_files(path)
    poses = pose_list.read(poses_path)
    by_name = _cameras(cameras_path)
    for name in poses.names:
        if name not in by_name:
            raise InputError(f"{cameras_path}: has no camera for {name!r}. The file may be cut")
    cameras = [by_name[name] for name in poses.names]
    return with_queries(replace(poses, cameras=cameras, in_metres=True, benchmark=BENCHMARK))


def with_queries(poses: PoseSet) -> PoseSet:
    """The poses with the list of the frames that are scored, if they have map-free's names.

    The official scorer keeps one pose for each frame number, so the first frame of `seq1` takes
    the place of the mapping frame. It then takes every fifth valid pose, in the file's order.
    """
    frames = [_FRAME.fullmatch(name) for name in poses.names]
    if not (frames and all(frames)):
        return poses
    valid = poses.cam_from_world.valid
    name_of_number = {
        int(frame[1]): frame[0]
        for frame, is_valid in zip(frames, valid, strict=True)
        if frame and is_valid
    }
    if len(name_of_number) < 2 and not valid.all():
        return poses  # The test split's poses are blank, which its queries then show.
    if not (np.diff(sorted(name_of_number)) < _STRIDE).any():
        return poses  # Someone has taken every fifth already.
    chosen = list(name_of_number.values())[::_STRIDE]
    lost = np.flatnonzero(~valid)
    message = f"has no valid pose for {counted(len(lost), 'frame')}. Such frames are not queries"
    return replace(
        poses,
        query_lists=[QueryList("queries", "every fifth frame of seq1", chosen)],
        warnings=[*poses.warnings, *poses.finding(Code.LOST_FRAMES, message, lost)],
    )


def _cameras(path: Path) -> dict[str, Camera]:
    cameras: dict[str, Camera] = {}
    for number, line in files.list_lines(path):
        if not cells.is_content(line):
            continue
        with files.reading_line(path, number, "name fx fy cx cy width height"):
            name, *numbers = line.split()
            fx, fy, cx, cy, width, height = map(float, numbers)
            camera = Camera("PINHOLE", round(width), round(height), (fx, fy, cx, cy))
        if cameras.setdefault(name, camera) != camera:
            raise line_error(path, number, f"{name!r} has another camera above. Keep one")
    return cameras
