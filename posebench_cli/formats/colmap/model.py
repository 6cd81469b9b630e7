"""Find a COLMAP model's files, and put them together."""

from pathlib import Path

import numpy as np

from posebench_cli.findings import Finding, InputError, a_few
from posebench_cli.formats import files
from posebench_cli.formats.colmap import binary, consistency, text
from posebench_cli.formats.colmap.observations import PointIndex, StoredObservations
from posebench_cli.formats.colmap.records import Image
from posebench_cli.geometry.poses import MAX_COORDINATE
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.records.structure import LazyStructure, Structure

STEMS = ("cameras", "images", "points3D", "rigs", "frames")
_SUFFIXES = (".bin", ".txt")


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
        return [path, *(input_files(path.parent) if path.stem in STEMS else ())]
    places = [path, *_nested_places(path)]
    return [place / (stem + end) for place in places for stem in STEMS for end in _SUFFIXES]


def read(path: Path) -> PoseSet:
    images_path = _locate(path)
    cameras_path, images = images_path.with_stem("cameras"), _read_images(images_path)
    parser = binary if images_path.suffix == ".bin" else text
    numbered_cameras = parser.read_cameras(cameras_path) if cameras_path.exists() else []
    consistency.require_unique(cameras_path, "camera id", [key for key, _ in numbered_cameras])
    cameras = dict(numbered_cameras)
    return PoseSet(
        source=str(path),
        names=[image.name for image in images],
        numbers=np.array([image.cam_from_world for image in images]),
        cameras=[cameras.get(image.camera_id) for image in images],
        points=LazyStructure(_read_structure, images_path, images, set(cameras)),
    )


def _read_structure(images_path: Path, images: list[Image], camera_ids: set[int]) -> Structure:
    cameras_path, points_path = images_path.with_stem("cameras"), images_path.with_stem("points3D")
    parser = binary if images_path.suffix == ".bin" else text
    has_points = points_path.exists() and points_path.stat().st_size > 0
    points = parser.read_points(points_path) if has_points else None
    if points is None or not len(points.ids):
        return Structure.empty(f"the model's {points_path.name} is empty or absent")
    for image in images:
        if image.camera_id not in camera_ids:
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
        warnings.append(Finding("maybe_cut", message, str(cameras_path)))
    return Structure(
        xyz=points.xyz,
        track_lengths=points.track_lengths,
        observations=StoredObservations(images_path, images, points_path, index),
        warnings=warnings,
    )


def _read_images(path: Path) -> list[Image]:
    parser = binary if path.suffix == ".bin" else text
    images = parser.read_images(path)
    if not images:
        raise InputError(f"{path}: holds no images")
    consistency.require_unique(path, "image id", [image.id for image in images])
    consistency.require_unique(path, "image name", [image.name for image in images])
    if path.stem == "images" and path.with_stem("frames").exists():
        rigs = parser.read_rigs(path.with_stem("rigs"))
        frames = parser.read_frames(path.with_stem("frames"))
        consistency.require_frames_agree(path, images, rigs, frames)
    return images


def _locate(path: Path) -> Path:
    """The model's images file."""
    if not path.is_dir():
        return path.with_stem("images") if path.stem in STEMS else path
    if found := _images_file(path):
        return found
    nested = [found for place in _nested_places(path) if (found := _images_file(place))]
    if len(nested) > 1:
        folders = a_few([found.parent for found in nested])
        raise InputError(f"{path}: holds several models ({folders}). Give the folder of one")
    if not nested:
        raise InputError(
            f"{path}: holds no model. Expected COLMAP's images.bin or images.txt, here or under "
            "sparse/ or sparse/0/, or kapture's sensors/sensors.txt"
        )
    return nested[0]


def _nested_places(folder: Path) -> list[Path]:
    numbered = [*folder.glob("sparse/[0-9]*"), *folder.glob("[0-9]*")]
    return [folder / "sparse", *sorted(place for place in numbered if place.name.isdigit())]


def _images_file(folder: Path) -> Path | None:
    """The more complete set wins, and binary wins a tie."""
    present = [path for end in _SUFFIXES if (path := folder / f"images{end}").is_file()]
    return max(
        present,
        key=lambda path: [path.with_stem(stem).is_file() for stem in ("cameras", "points3D")],
        default=None,
    )
