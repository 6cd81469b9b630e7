"""Find a COLMAP model's files, and put them together."""

from itertools import product
from pathlib import Path
from types import ModuleType

import numpy as np

from posebench_cli.arrays import Ints
from posebench_cli.findings import Code, Finding, InputError, a_few
from posebench_cli.formats import archives, files
from posebench_cli.formats.colmap import binary, consistency, text, zipped
from posebench_cli.formats.colmap.observations import PointIndex, StoredObservations
from posebench_cli.formats.colmap.records import Frame, Image
from posebench_cli.geometry.cameras import Camera
from posebench_cli.geometry.poses import MAX_COORDINATE
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.records.structure import LazyStructure, Structure

STEMS = ("cameras", "images", "points3D", "rigs", "frames")
_SUFFIXES = (".bin", ".txt")
_FILE_NAMES = [stem + suffix for stem, suffix in product(STEMS, _SUFFIXES)]
_SINGLE_FILES = ("transforms*.json", "cameras.json", "poses_bounds.npy", "*.nvm", "bundle*.out")


def recognises(path: Path, head: bytes) -> bool:
    """Any folder, and a single file that belongs to a model."""
    if files.is_folder(path):
        return True
    if path.stem in STEMS and path.suffix == ".bin":
        return True
    is_sibling = path.name in ("cameras.txt", "points3D.txt") and _images_file(path.parent)
    return bool(is_sibling) or text.recognises_images(head)


def input_files(path: Path) -> list[Path]:
    if not files.is_folder(path):
        siblings = input_files(path.parent) if path.stem in STEMS else []
        return [path, *siblings]
    places = [path, *_nested_places(path)]
    return [place / name for place in places for name in _FILE_NAMES]


def is_zipped(path: Path) -> bool:
    """Whether the path is a zip archive with a model, a folder in one, or a model's file in one."""
    if not archives.holding(path):
        return False
    if path.name in _FILE_NAMES and files.exists(path):
        images = path.with_stem("images")
        return files.exists(images) and zipped.is_images_file(images)
    return bool(zipped.images_files(path))


def holds_model(folder: Path) -> bool:
    return any(map(_images_file, [folder, *_nested_places(folder)]))


def read(path: Path) -> PoseSet:
    models = [_read_model(str(path), images_path) for images_path in _locate(path)]
    return models[0] if len(models) == 1 else _joined(models)


def _joined(models: list[PoseSet]) -> PoseSet:
    """Join a split reconstruction. An image that is in several parts belongs to the largest."""
    models = sorted(models, key=lambda model: -len(model.names))
    owners: dict[str, tuple[int, int]] = {}
    for rank, model in enumerate(models):
        for row, name in enumerate(model.names):
            owners.setdefault(name, (rank, row))
    ranks, rows = np.array(list(owners.values())).T
    return PoseSet(
        source=models[0].source,
        names=list(owners),
        numbers=np.array([models[rank].numbers[row] for rank, row in owners.values()]),
        sub_models=np.unique(ranks, return_inverse=True)[1],
        rig_frames=_joined_frames(models, ranks, rows),
        cameras=[models[rank].camera(row) for rank, row in owners.values()],
        points=models[0].points.for_images(np.where(ranks == 0, rows, -1)),
        warnings=[warning for model in models for warning in model.warnings],
    )


def _joined_frames(models: list[PoseSet], ranks: Ints, rows: Ints) -> Ints | None:
    """Each part numbers its frames from 0, so the part's rank keeps them apart."""
    if all(model.rig_frames is None for model in models):
        return None
    frames = rows.copy()
    for rank, model in enumerate(models):
        if model.rig_frames is not None:
            frames[ranks == rank] = model.rig_frames[rows[ranks == rank]]
    return frames * len(models) + ranks


def _read_model(source: str, images_path: Path) -> PoseSet:
    images = _read_images(images_path)
    mounts = _mounts(images, _read_frames(images_path, images))
    warnings = []
    try:
        cameras = _read_cameras(images_path.with_stem("cameras"))
    except InputError as error:
        # Tools that write poses alone leave placeholder cameras. Only points need real ones.
        cameras = {}
        warnings.append(Finding(Code.NO_CAMERAS, f"the cameras are not used. {error}"))
    return PoseSet(
        source=source,
        names=[image.name for image in images],
        numbers=np.array([image.cam_from_world for image in images]),
        rig_frames=None if mounts is None else mounts[:, 0],
        cameras=[cameras.get(image.camera_id) for image in images],
        points=LazyStructure(_read_structure, images_path, images, set(cameras), mounts),
        warnings=warnings,
    )


def _parser(path: Path) -> ModuleType:
    return binary if path.suffix == ".bin" else text


def _has_content(path: Path) -> bool:
    if archives.holding(path):
        return files.exists(path) and bool(files.head_of(path))
    return path.exists() and path.stat().st_size > 0


def _read_cameras(path: Path) -> dict[int, Camera]:
    numbered = _parser(path).read_cameras(path) if _has_content(path) else []
    consistency.require_unique(path, "camera id", [key for key, _ in numbered])
    return dict(numbered)


def _read_structure(
    images_path: Path, images: list[Image], camera_ids: set[int], mounts: Ints | None
) -> Structure:
    cameras_path = images_path.with_stem("cameras")
    points_path = images_path.with_stem("points3D")
    parser = _parser(images_path)
    points = parser.read_points(points_path) if _has_content(points_path) else None
    if points is None or not len(points.ids):
        return Structure.empty(f"the model's {points_path.name} is empty or absent")
    for image in images:
        if image.camera_id not in camera_ids:
            _read_cameras(cameras_path)  # If the file is damaged, this says how.
            raise InputError(
                f"{cameras_path}: lacks camera {image.camera_id}, which {image.name!r} uses in "
                f"{images_path.name}. One of the two is cut or replaced"
            )
    if not -MAX_COORDINATE < points.xyz.min() <= points.xyz.max() < MAX_COORDINATE:
        raise InputError(f"{points_path}: a point's position is not a plausible number")
    index = PointIndex(points.ids)
    if not index.is_unique:
        raise InputError(f"{points_path}: a point id is used twice. The file is damaged")
    warnings = consistency.check_images_text(images_path, images, points)
    if parser is text and not consistency.ends_with_line_end(cameras_path):
        message = "the last line has no end. If the file was cut, its last number is wrong"
        warnings.append(Finding(Code.MAYBE_CUT, message, str(cameras_path)))
    return Structure(
        xyz=points.xyz,
        track_lengths=points.track_lengths,
        observations=StoredObservations(images_path, images, points_path, index),
        mounts=mounts,
        warnings=warnings,
    )


def _mounts(images: list[Image], frames: list[Frame]) -> Ints | None:
    """(images, 2), as `Structure.mounts` has them."""
    if all(len(frame.image_ids) < 2 for frame in frames):
        return None
    numbers = {key: number for number, frame in enumerate(frames) for key in frame.image_ids}
    places: dict[tuple[int, int], int] = {}
    # Only an image without a pose can lack a frame. It gets one of its own.
    mounts = np.full((len(images), 2), -1)
    mounts[:, 0] = len(frames) + np.arange(len(images))
    for row, image in enumerate(images):
        if image.id in numbers:
            place = (frames[numbers[image.id]].rig_id, image.camera_id)
            mounts[row] = numbers[image.id], places.setdefault(place, len(places))
    return mounts


def _read_images(path: Path) -> list[Image]:
    parser = _parser(path)
    images: list[Image] = parser.read_images(path)
    if not images:
        raise InputError(f"{path}: holds no images")
    consistency.require_unique(path, "image id", [image.id for image in images])
    consistency.require_unique(path, "image name", [image.name for image in images])
    return images


def _read_frames(images_path: Path, images: list[Image]) -> list[Frame]:
    parser = _parser(images_path)
    rigs_path = images_path.with_stem("rigs")
    frames_path = images_path.with_stem("frames")
    if images_path.stem != "images" or not files.exists(frames_path):
        return []
    rigs = parser.read_rigs(rigs_path) if _has_content(rigs_path) else {}
    frames = parser.read_frames(frames_path) if _has_content(frames_path) else []
    if rigs or frames:
        consistency.require_frames_agree(images_path, images, rigs, frames)
    return frames


def _locate(path: Path) -> list[Path]:
    """The model's images file, or that of each part of a split reconstruction."""
    if in_archive := zipped.images_files(path):
        return _as_parts(path, in_archive)
    if not path.is_dir():
        return [path.with_stem("images") if path.stem in STEMS else path]
    if found := _images_file(path):
        return [found]
    nested = [found for place in _nested_places(path) if (found := _images_file(place))]
    _refuse_damaged_parts(path, nested)
    if not nested:
        singles = sorted(file for pattern in _SINGLE_FILES for file in path.glob(pattern))
        raise InputError(
            f"{path}: holds no model. Expected COLMAP's images.bin or images.txt, here or under "
            "sparse/ or sparse/0/, kapture's sensors/sensors.txt, or a dataset's pose files"
            + (f". To read {a_few(singles)}, give that file" if singles else "")
        )
    return _as_parts(path, nested)


def _as_parts(path: Path, nested: list[Path]) -> list[Path]:
    """Several images files must be the numbered parts of one reconstruction."""
    folders = [found.parent for found in nested]
    are_parts = all(f.name.isdecimal() and f.parent == folders[0].parent for f in folders)
    if len(folders) > 1 and not are_parts:
        raise InputError(f"{path}: holds several models ({a_few(folders)}). Give the folder of one")
    return nested


def _refuse_damaged_parts(folder: Path, images_paths: list[Path]) -> None:
    """Refuse a part without an images file, since its images would count as missing."""
    parents = {images.parent.parent for images in images_paths}
    for place in _nested_places(folder)[1:]:
        if not place.is_dir() or _images_file(place):
            continue
        has_remains = any((place / name).exists() for name in _FILE_NAMES)
        # A numbered folder of other things, such as photos, is no part unless it is under sparse/.
        is_sibling = place.parent in parents and (
            place.parent.name == "sparse" or next(place.glob("[!.]*"), None) is None
        )
        if has_remains or is_sibling:
            raise InputError(
                f"{place}: this part of the reconstruction has no images.bin or images.txt. "
                "Copy it again, remove it, or give the folder of one model"
            )


def _nested_places(folder: Path) -> list[Path]:
    candidates = [*folder.glob("sparse/[0-9]*"), *folder.glob("[0-9]*")]
    numbered = [place for place in candidates if place.name.isdecimal()]
    return [folder / "sparse", *sorted(numbered, key=lambda place: int(place.name))]


def _images_file(folder: Path) -> Path | None:
    """The folder's `images.bin` or `images.txt`, if it has one.

    Of the two, the one that has cameras and points beside it wins, and binary wins a tie.
    """
    present = [path for end in _SUFFIXES if (path := folder / f"images{end}").is_file()]
    return max(
        present,
        key=lambda path: [path.with_stem(stem).is_file() for stem in ("cameras", "points3D")],
        default=None,
    )
