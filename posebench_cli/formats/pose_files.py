"""A folder with a 4x4 camera-to-world matrix for each frame, in one of two layouts.

By sequence: `seq-01/frame-000000.pose.txt` lies beside its photo (7-Scenes, 12-Scenes, RIO10).
By kind: `pose/` lies beside `color/` (ScanNet), or `poses/` beside `rgb/` (DSAC* and ACE).
"""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from posebench_cli.findings import Code, Finding, InputError, counted, line_error, raise_first
from posebench_cli.formats import files, frame_files, frame_gaps, limits, matrices
from posebench_cli.formats.colmap import model as colmap
from posebench_cli.geometry.cameras import Camera
from posebench_cli.records.conventions import CAM_TO_WORLD
from posebench_cli.records.lists import QueryList
from posebench_cli.records.names import has_extension, naturally_sorted
from posebench_cli.records.pose_set import PoseSet

_POSE = ".pose.txt"
_POSE_FOLDERS = ("test/poses", "poses", "pose")
_SPLITS = ("TestSplit.txt", "split.txt")
_SIGNS_OF_SCENES = (
    "*/TestSplit.txt",
    "*/split.txt",
    "*/*/split.txt",
    "*/test/poses",
    "*/pose/*0.txt",
    f"*/seq*/*{_POSE}",
    f"*/seq*/seq*/*{_POSE}",
)
_RIO10_SEQUENCE = re.compile(r"seq\d\d_\d\d")
_MOST_ABSENT = 100_000
"""Counting stops here, since a few stray numbers could imply millions of frames."""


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
    poses = _pose_folder(path)
    folders = [poses, _beside(poses) / "calibration"] if poses else _sequences(path)
    ending = ".txt" if poses else _POSE
    found = [f / name for f in folders for name in _listing(f) if name.endswith(ending)]
    places = [_beside(poses)] if poses else [path, _beside(path), *folders]
    return found + [place / name for place in places for name in _SPLITS + frame_files.CAMERA_FILES]


def read(path: Path) -> PoseSet:
    source, poses = str(path), _pose_folder(path)
    if not poses and is_room(_beside(path)) and path.resolve().name == "data":
        path = _beside(path)
    frames = _by_kind(poses) if poses else _by_sequence(path)
    if len(frames.names) > limits.MAX_IMAGES:
        raise InputError(f"{source}: over the limit of {limits.MAX_IMAGES:,} images")
    split, faults = (None, []) if poses else _split(path, frames.names)
    if poses and _beside(poses).resolve().name == "test":
        faults += _incomplete(poses, _absent_by_kind(poses))
    if not frames.names:
        raise_first(faults)
        raise InputError(
            f"{source}: holds scenes, but is not one. Give a scene's folder, or run over all of "
            f"them with '{path / '{scene}'}'"
        )
    numbers = matrices.numbers(frame_files.read_matrices(frames.paths), frames.paths.__getitem__)
    lost = {frames.names[row] for row in np.flatnonzero(np.isnan(numbers[:, 0])).tolist()}
    listed = split or QueryList("all", f"the frames of {source} that have a pose", frames.names)
    queries = QueryList(listed.label, listed.source, [n for n in listed.names if n not in lost])
    unposed = [] if faults else frames.unposed
    return PoseSet(
        source=source,
        names=frames.names,
        numbers=numbers,
        layout=matrices.LAYOUT,
        presumed=CAM_TO_WORLD,
        cameras=frames.cameras if any(frames.cameras) else None,
        focals_px=np.array(frames.focals_px) if frames.focals_px else None,
        depth_folder=frames.depth_folder,
        is_download=split is not None,
        query_lists=[queries] if split or lost else [],
        warnings=_warnings(source, [name for name in listed.names if name in lost], unposed),
        faults=faults,
    )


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


def _listing(folder: Path) -> list[str]:
    """Sorted, and without hidden files such as the `._` copies that macOS leaves."""
    try:
        return sorted(name for name in os.listdir(folder) if name[0] != ".")  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise InputError(f"{folder}: cannot be read: {error.strerror}") from None


def _beside(folder: Path) -> Path:
    """The parent, also of `.`."""
    return folder.parent if folder.name not in ("", "..") else folder / ".."


def _holds_scenes(folder: Path) -> bool:
    return any(next(folder.glob(sign), None) for sign in _SIGNS_OF_SCENES)


def _pose_folder(path: Path) -> Path | None:
    """The folder of pose files, in the layout by kind."""
    itself = [path] if path.resolve().name in _POSE_FOLDERS else []
    for folder in [*itself, *(path / name for name in _POSE_FOLDERS)]:
        # Elsewhere, `poses/` has a whole list for each scene.
        first = [name for name in _listing(folder) if name.endswith(".txt")][:3]
        if any(name.endswith(_POSE) or _holds_a_matrix(folder / name) for name in first):
            return folder
    return None


def _holds_a_matrix(path: Path) -> bool:
    try:
        return len(frame_files.numbers_in(str(path))) in (12, 16)
    except InputError:
        return False


def _sequences(path: Path) -> list[Path]:
    def has_poses(folder: Path) -> bool:
        return any(name.endswith(_POSE) for name in _listing(folder))

    if has_poses(path):
        return [path]
    folders = (path / name for name in _listing(path))
    return [folder for folder in folders if os.access(folder, os.R_OK) and has_poses(folder)]


def _by_sequence(path: Path) -> _Frames:
    frames, shared_camera = _Frames(), frame_files.camera_in(path)
    for folder in _sequences(path):
        listing, sequence = _listing(folder), Path(os.path.abspath(folder)).name  # noqa: PTH100
        # Without its sequence, `frame-000000` would match that of any other.
        prefix = f"{sequence}/" if folder != path or sequence.startswith("seq") else ""
        camera = frame_files.camera_in(folder) or shared_camera
        is_jpeg = camera or sequence == "data" or _RIO10_SEQUENCE.fullmatch(sequence)
        photos = {
            n.partition(".color.")[0]: n for n in listing if ".color." in n and has_extension(n)
        }
        stems = [name.removesuffix(_POSE) for name in listing if name.endswith(_POSE)]
        usual = ".color.jpg" if is_jpeg else ".color.png"
        start = f"{folder}{os.sep}"
        frames.paths += [start + stem + _POSE for stem in stems]
        frames.names += [prefix + photos.pop(stem, stem + usual) for stem in stems]
        frames.unposed += [prefix + photo for photo in photos.values()]
        frames.cameras += [camera] * len(stems)
        if any(name.endswith(".depth.png") for name in listing):
            frames.depth_folder = path
    return frames


def _by_kind(poses: Path) -> _Frames:
    root, is_scannet = _beside(poses), poses.resolve().name == "pose"
    pose_files = [name for name in _listing(poses) if name.endswith(".txt")]
    prefix, usual = ("color/", ".jpg") if is_scannet else ("", ".png")
    photos = list(filter(has_extension, _listing(root / ("color" if is_scannet else "rgb"))))
    names = [
        photo or name.replace(_POSE, ".color.txt").removesuffix(".txt") + usual
        for name, photo in zip(pose_files, _partners(pose_files, photos), strict=True)
    ]
    frames = _Frames(
        paths=[f"{poses}{os.sep}{name}" for name in pose_files],
        names=[prefix + name for name in names],
        cameras=[frame_files.camera_in(root)] * len(names),
        unposed=[prefix + name for name in sorted(set(photos) - set(names))],
        depth_folder=root / "depth" if files.is_folder(root / "depth") else None,
    )
    folder = root / "calibration"
    calibrations = _partners(pose_files, [n for n in _listing(folder) if n.endswith(".txt")])
    if any(calibrations):
        found = [
            frame_files.read_calibration(f"{folder}{os.sep}{name}") if name else (np.nan, None)
            for name in calibrations
        ]
        frames.focals_px = [focal_px for focal_px, _ in found]
        frames.cameras = [camera for _, camera in found]
    return frames


def _partners(pose_files: Sequence[str], others: Sequence[str]) -> Sequence[str | None]:
    """Each pose's file of another kind: by stem, else in sorted order, as ACE's loader has it."""
    by_stem = {_stem(name): name for name in others}
    found = [by_stem.get(_stem(name)) for name in pose_files]
    if any(found) or len(others) != len(pose_files):
        return found
    in_order = naturally_sorted(pose_files), naturally_sorted(others)
    return list(map(dict(zip(*in_order, strict=True)).get, pose_files))


def _stem(name: str) -> str:
    stem = name.rpartition(".")[0]
    return stem.removesuffix(".pose").removesuffix(".color").removesuffix(".calibration")


def _split(folder: Path, names: Sequence[str]) -> tuple[QueryList | None, list[Finding]]:
    """The frames that the dataset means to be scored, and faults for those that are absent."""
    if os.path.lexists(folder / "TestSplit.txt"):
        return _test_sequences(folder / "TestSplit.txt", names)
    if is_room(folder):
        return _first_sequence(folder / "split.txt", names)
    # RIO10 maps with each scene's first sequence, and publishes poses for the second alone.
    sequences = {name.partition("/")[0] for name in names}
    if len(sequences) > 1 and all(map(_RIO10_SEQUENCE.fullmatch, sequences)):
        rescans = sorted(name for name in sequences if not name.endswith("_01"))
        # A method's own folder, which may lack frames, has no mapping sequence.
        absent = _absent_by_sequence(folder, rescans) if len(rescans) < len(sequences) else []
        source = f"the validation sequence of {folder}"
        return QueryList("validation", source, _within(names, rescans)), _incomplete(folder, absent)
    return None, []


def _absent_by_sequence(folder: Path, sequences: Iterable[str], length: int = 0) -> Iterable[str]:
    return (
        f"{sequence}/{name}"
        for sequence in sequences
        for name in frame_gaps.absent_poses(_listing(folder / sequence), length)
    )


def _absent_by_kind(poses: Path) -> Iterable[str]:
    """The test frames of DSAC* and ACE that have no pose file, each by a file's name."""
    pose_files = [name for name in _listing(poses) if name.endswith(".txt")]
    posed = set(map(_stem, pose_files))
    kinds = [kind for kind in ("rgb", "calibration") if files.is_folder(_beside(poses) / kind)]
    if not kinds:
        return []  # These are a method's own poses, which may lack frames.
    for kind in kinds:
        listing = _listing(_beside(poses) / kind)
        others = [name for name in listing if has_extension(name) or name.endswith(".txt")]
        if len(others) > len(pose_files):
            return [f"{kind}/{name}" for name in others if _stem(name) not in posed]
    # Only the frames of 7-Scenes, since those that 12-Scenes has lost are left out on purpose.
    listing = pose_files + _listing(_beside(poses) / "depth")
    return frame_gaps.absent_poses([name for name in listing if name.startswith("seq-")])


def _incomplete(source: Path, absent: Iterable[str]) -> list[Finding]:
    names = tuple(islice(absent, _MOST_ABSENT))
    if not names:
        return []
    at_least = "at least " if len(names) == _MOST_ABSENT else ""
    cause = (
        f"the test split lacks {at_least}{counted(len(names), 'pose file')}. "
        "Unpack the scene again, or choose the frames with --queries"
    )
    return [Finding(Code.SPLIT_INCOMPLETE, cause, str(source), examples=names)]


def _within(names: Sequence[str], sequences: Iterable[str]) -> list[str]:
    starts = tuple(f"{sequence}/" for sequence in sequences)
    return [name for name in names if name.startswith(starts)]


def _test_sequences(path: Path, names: Sequence[str]) -> tuple[QueryList, list[Finding]]:
    """7-Scenes writes `sequence1` for `seq-01`."""
    present, wanted, faults = {name.partition("/")[0] for name in names}, set(), []
    for number, line in files.list_lines(path):
        if not (content := line.partition("#")[0].strip()):
            continue
        if not (match := re.fullmatch(r"(?i)seq(?:uence)?[- ]?([0-9]{1,6})", content)):
            raise line_error(path, number, "expected a sequence, such as `sequence1`")
        sequence = f"seq-{int(match[1]):02}"
        wanted.add(sequence)
        if sequence not in present:
            zipped = os.path.lexists(path.with_name(f"{sequence}.zip"))
            remedy = f"Unpack {sequence}.zip" if zipped else "Restore it, or remove this line"
            cause = f"the test sequence {sequence} has no pose files. {remedy}"
            faults.append(Finding(Code.SPLIT_INCOMPLETE, cause, str(path), (number,)))
    if not wanted:
        raise InputError(f"{path}: names no sequence")
    length = frame_gaps.full_length(path.parent.resolve().name, names)
    faults += _incomplete(path, _absent_by_sequence(path.parent, sorted(wanted & present), length))
    return QueryList("test", str(path), _within(names, wanted & present)), faults


def _first_sequence(path: Path, names: Sequence[str]) -> tuple[QueryList, list[Finding]]:
    """12-Scenes tests on `sequence0 [frames=357]  [start=0 ; end=356]`."""
    text = "\n".join(line for _, line in files.list_lines(path))
    if not (match := re.search(r"sequence0\s*\[frames=([0-9]{1,6})\]", text)):
        raise InputError(f"{path}: expected a line that starts with `sequence0 [frames=N]`")
    name_of_stem = {name.partition(".color.")[0]: name for name in names}
    stems = [f"data/frame-{index:06}" for index in range(int(match[1]))]
    absent = tuple(stem + _POSE for stem in stems if stem not in name_of_stem)
    listed = [name_of_stem[stem] for stem in stems if stem in name_of_stem]
    return QueryList("test", str(path), listed), _incomplete(path, absent)
