"""A folder with a 4x4 camera-to-world matrix for each frame, in one of two layouts.

By sequence: `seq-01/frame-000000.pose.txt` lies beside its photo (7-Scenes, 12-Scenes, RIO10).
By kind: `pose/` lies beside `color/` (ScanNet), or `poses/` beside `rgb/` (DSAC* and ACE).
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from posebench_cli.findings import Code, Finding, InputError, counted, raise_first
from posebench_cli.formats import files, limits, matrices
from posebench_cli.formats.colmap import model as colmap
from posebench_cli.formats.pose_folders import matrices_and_cameras, splits
from posebench_cli.formats.pose_folders.paths import (
    POSE_ENDING,
    RIO10_SEQUENCE,
    frame_stem,
    names_in,
    parent_of,
)
from posebench_cli.geometry.cameras import Camera
from posebench_cli.names import has_extension, naturally_sorted
from posebench_cli.records.conventions import CAM_TO_WORLD, EITHER_WAY
from posebench_cli.records.lists import QueryList
from posebench_cli.records.pose_set import PoseSet

_POSE_FOLDERS = ("test/poses", "poses", "pose")
_THREE_ROWS = f"no known dataset has 3x4 pose files, so these {EITHER_WAY}"
_SPLITS = ("TestSplit.txt", "split.txt")
_SIGNS_OF_SCENES = (
    "*/TestSplit.txt",
    "*/split.txt",
    "*/*/split.txt",
    "*/test/poses",
    "*/pose/*0.txt",
    f"*/seq*/*{POSE_ENDING}",
    f"*/seq*/seq*/*{POSE_ENDING}",
)


@dataclass(kw_only=True)
class _Frames:
    paths: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    cameras: list[Camera | None] = field(default_factory=list)
    focals_px: list[float] = field(default_factory=list)
    unposed: list[str] = field(default_factory=list)
    """Photos without a pose file, in a folder whose other photos have one."""
    depth_folder: Path | None = None


def recognises(path: Path, head: bytes) -> bool:
    if not files.is_folder(path):
        return False
    models = [file for file in colmap.input_files(path) if file.stem == "images"]
    if any(map(os.path.isfile, [*models, path / "dataset_test.txt"])):
        return False
    unpacked = _pose_folder(path) or _sequences(path)
    return bool(unpacked or os.path.lexists(path / "TestSplit.txt") or _holds_scenes(path))


def is_room(folder: Path) -> bool:
    """Whether this is a scene of 12-Scenes, which has them in a folder for each building."""
    return files.is_folder(folder / "data") and files.is_file(folder / "split.txt")


def has_split(folder: Path) -> bool:
    """Whether this is a scene of 7-Scenes or 12-Scenes, as it is downloaded."""
    return os.path.lexists(folder / "TestSplit.txt") or is_room(folder)


def input_files(path: Path) -> list[Path]:
    if poses := _pose_folder(path):
        folders = [poses, parent_of(poses) / "calibration"]
        ending = ".txt"
        places = [parent_of(poses)]
    else:
        folders = _sequences(path)
        ending = POSE_ENDING
        places = [path, parent_of(path), *folders]
    found = []
    for folder in folders:
        found += [folder / name for name in names_in(folder) if name.endswith(ending)]
    for place in places:
        found += [place / name for name in _SPLITS + matrices_and_cameras.CAMERA_FILES]
    return found


def read(path: Path) -> PoseSet:
    source = str(path)
    poses = _pose_folder(path)
    if not poses and is_room(parent_of(path)) and path.resolve().name == "data":
        path = parent_of(path)
    frames = _by_kind(poses) if poses else _by_sequence(path)
    limits.require_within(source, len(frames.names))
    if poses:
        split = None
        faults = splits.faults_by_kind(poses)
    else:
        split, faults = _split(path, frames.names)
    if not frames.names:
        raise_first(faults)
        raise InputError(
            f"{source}: holds scenes, but is not one. Give a scene's folder, or run over all of "
            f"them with '{path / '{scene}'}'"
        )
    found = matrices_and_cameras.read_matrices(frames.paths)
    numbers = matrices.numbers(found, frames.paths.__getitem__)
    lost = {frames.names[row] for row in np.flatnonzero(np.isnan(numbers[:, 0])).tolist()}
    listed = split or QueryList("all", f"the frames of {source} that have a pose", frames.names)
    posed = [name for name in listed.names if name not in lost]
    queries = QueryList(listed.label, listed.source, posed)
    unposed = [] if faults else frames.unposed
    return PoseSet(
        source=source,
        names=frames.names,
        numbers=numbers,
        layout=matrices.LAYOUT,
        presumed=CAM_TO_WORLD,
        unclear=_THREE_ROWS if found.shape[1] == 3 else "",
        cameras=frames.cameras if any(frames.cameras) else None,
        focals_px=np.array(frames.focals_px) if frames.focals_px else None,
        depth_folder=frames.depth_folder,
        is_download=split is not None,
        query_lists=[queries] if split or lost else [],
        warnings=_warnings(source, [name for name in listed.names if name in lost], unposed),
        faults=faults,
    )


def _split(folder: Path, names: Sequence[str]) -> tuple[QueryList | None, list[Finding]]:
    """The frames that the dataset means to be scored, and faults for those that are absent."""
    if os.path.lexists(folder / "TestSplit.txt"):
        return splits.of_seven_scenes(folder / "TestSplit.txt", names)
    if is_room(folder):
        return splits.of_twelve_scenes(folder / "split.txt", names)
    return splits.of_rio10(folder, names)


def _warnings(source: str, lost: Sequence[str], unposed: Sequence[str]) -> list[Finding]:
    effect = "Such frames are not queries in a reference, and fail in a submission"
    found = [
        (Code.LOST_FRAMES, f"marks {counted(len(lost), 'frame')} as lost", lost),
        (Code.UNPOSED_PHOTOS, f"has no pose file for {counted(len(unposed), 'photo')}", unposed),
    ]
    return [
        Finding(code, f"{cause}. {effect}", source, examples=tuple(names))
        for code, cause, names in found
        if names
    ]


def _holds_scenes(folder: Path) -> bool:
    return any(next(folder.glob(sign), None) for sign in _SIGNS_OF_SCENES)


def _pose_folder(path: Path) -> Path | None:
    """The folder of pose files, in the layout by kind."""
    itself = [path] if path.resolve().name in _POSE_FOLDERS else []
    for folder in [*itself, *(path / name for name in _POSE_FOLDERS)]:
        # Elsewhere, `poses/` has a whole list for each scene.
        first = [name for name in names_in(folder) if name.endswith(".txt")][:3]
        if any(name.endswith(POSE_ENDING) or _holds_a_matrix(folder / name) for name in first):
            return folder
    return None


def _holds_a_matrix(path: Path) -> bool:
    try:
        return len(matrices_and_cameras.numbers_in(str(path))) in (12, 16)
    except InputError:
        return False


def _sequences(path: Path) -> list[Path]:
    def has_poses(folder: Path) -> bool:
        return any(name.endswith(POSE_ENDING) for name in names_in(folder))

    if has_poses(path):
        return [path]
    folders = (path / name for name in names_in(path))
    return [folder for folder in folders if os.access(folder, os.R_OK) and has_poses(folder)]


def _by_sequence(path: Path) -> _Frames:
    frames = _Frames()
    shared_camera = matrices_and_cameras.camera_in(path)
    for folder in _sequences(path):
        listing = names_in(folder)
        sequence = Path(os.path.abspath(folder)).name  # noqa: PTH100
        # Without its sequence, `frame-000000` would match that of any other.
        prefix = f"{sequence}/" if folder != path or sequence.startswith("seq") else ""
        camera = matrices_and_cameras.camera_in(folder) or shared_camera
        is_jpeg = camera or sequence == "data" or RIO10_SEQUENCE.fullmatch(sequence)
        photos = {
            n.partition(".color.")[0]: n for n in listing if ".color." in n and has_extension(n)
        }
        stems = [name.removesuffix(POSE_ENDING) for name in listing if name.endswith(POSE_ENDING)]
        usual = ".color.jpg" if is_jpeg else ".color.png"
        start = f"{folder}{os.sep}"
        frames.paths += [start + stem + POSE_ENDING for stem in stems]
        frames.names += [prefix + photos.pop(stem, stem + usual) for stem in stems]
        frames.unposed += [prefix + photo for photo in photos.values()]
        frames.cameras += [camera] * len(stems)
        if any(name.endswith(".depth.png") for name in listing):
            frames.depth_folder = path
    return frames


def _by_kind(poses: Path) -> _Frames:
    root = parent_of(poses)
    is_scannet = poses.resolve().name == "pose"
    pose_files = [name for name in names_in(poses) if name.endswith(".txt")]
    prefix = "color/" if is_scannet else ""
    usual = ".jpg" if is_scannet else ".png"
    photo_folder = root / ("color" if is_scannet else "rgb")
    photos = list(filter(has_extension, names_in(photo_folder)))
    names = [
        photo or name.replace(POSE_ENDING, ".color.txt").removesuffix(".txt") + usual
        for name, photo in zip(pose_files, _partners(pose_files, photos), strict=True)
    ]
    frames = _Frames(
        paths=[f"{poses}{os.sep}{name}" for name in pose_files],
        names=[prefix + name for name in names],
        cameras=[matrices_and_cameras.camera_in(root)] * len(names),
        unposed=[prefix + name for name in sorted(set(photos) - set(names))],
        depth_folder=root / "depth" if files.is_folder(root / "depth") else None,
    )
    folder = root / "calibration"
    calibrations = _partners(pose_files, [n for n in names_in(folder) if n.endswith(".txt")])
    if any(calibrations):
        found = [
            matrices_and_cameras.read_calibration(f"{folder}{os.sep}{name}")
            if name
            else (np.nan, None)
            for name in calibrations
        ]
        frames.focals_px = [focal_px for focal_px, _ in found]
        frames.cameras = [camera for _, camera in found]
    return frames


def _partners(pose_files: Sequence[str], others: Sequence[str]) -> Sequence[str | None]:
    """Each pose file's partner among `others`, or None.

    They are paired by stem or, if no stems agree, in sorted order, as ACE's loader pairs them.
    """
    by_stem = {frame_stem(name): name for name in others}
    found = [by_stem.get(frame_stem(name)) for name in pose_files]
    if any(found) or len(others) != len(pose_files):
        return found
    by_order = dict(zip(naturally_sorted(pose_files), naturally_sorted(others), strict=True))
    return [by_order[name] for name in pose_files]
