"""`transforms.json` of nerfstudio, instant-ngp and NeRF, and Gaussian splatting's `cameras.json`.

Both are camera to world. The first has OpenGL's axes and the second COLMAP's. The lists that
`ns-export cameras` writes are like the first, without cameras.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from posebench_cli import names
from posebench_cli.arrays import Floats
from posebench_cli.findings import Code, Finding, InputError, line_error, shorten
from posebench_cli.formats import files, limits, matrices
from posebench_cli.formats.nerf import intrinsics
from posebench_cli.geometry.cameras import Camera
from posebench_cli.records.conventions import CAM_TO_WORLD
from posebench_cli.records.pose_set import PoseSet

NERFSTUDIO_CLOUD = "sparse_pc.ply"

# JSON can spell a line end or half of a surrogate pair, which no list could hold.
_NAME = re.compile(rf"[^\x00-\x1f\ud800-\udfff]{{1,{names.MAX_NAME_LENGTH}}}")
_NERFSTUDIO_MODEL = "colmap/sparse/0"
_OLDER_TRANSFORM = ((0, 1, 0, 0), (1, 0, 0, 0), (0, 0, -1, 0))
_DOWNSCALED_FOLDER = re.compile(r"(?<![^/])images_\d+/(?=[^/]+$)")
_TRANSFORMS_NOTE = "read as a NeRF transforms.json, camera to world with OpenGL's axes"
_SPLAT_NOTE = "read as Gaussian splatting's cameras.json, camera to world"
_EXPORT_NOTE = (
    "read as nerfstudio's exported cameras, camera to world with OpenGL's axes, in the frame "
    "and scale that it trained in"
)

_View = tuple[str, Floats, Camera | None]
"""The name, the (4, 4) `world_from_cam` and the camera."""


def recognises(path: Path, head: bytes) -> bool:
    text = head.decode(json.detect_encoding(head), "replace")
    return files.JSON_START.match(text.lstrip()) is not None


def input_files(path: Path) -> list[Path]:
    return [path]


def read(path: Path) -> PoseSet:
    document = _load(path)
    is_transforms = isinstance(document, dict)
    entries = _all_frames(document) if is_transforms else document
    is_export = not is_transforms and _any_has(entries, "file_path", "transform")
    if not (is_export or _any_has(entries, "transform_matrix" if is_transforms else "img_name")):
        raise InputError(
            f"{path}: this JSON holds no poses in a known form. Expected a transforms.json, whose "
            "`frames` each have a `file_path` and a `transform_matrix`, or Gaussian splatting's "
            "cameras.json, a list in which each has an `img_name`, a `position` and a `rotation`, "
            "or nerfstudio's exported list, in which each has a `file_path` and a `transform`"
        )
    read_listed = _exported if is_export else _splat
    frames = []
    for number, entry in enumerate(entries, 1):
        with _reading(f"{path}, frame {number}"):
            frames.append(
                _nerf_frame(path, entry, document) if is_transforms else read_listed(entry)
            )
    image_names, world_from_cam, cameras = zip(*frames, strict=True)
    warnings = []
    if is_transforms and (dispute := intrinsics.dispute(entries, document)):
        cameras = ()
        warnings.append(Finding(Code.NO_CAMERAS, dispute, str(path)))
    square = np.array(world_from_cam)
    note = _EXPORT_NOTE if is_export else _SPLAT_NOTE
    if is_transforms:
        original_from_saved = _original_from_saved(path, document)
        square = _in_original_frame(square, original_from_saved)
        note = _TRANSFORMS_NOTE
        if not np.array_equal(original_from_saved, np.eye(4)):
            note += ", with nerfstudio's applied transform undone"
        if _is_older_nerfstudio(path, document):
            note += f" as in its older files, since {_NERFSTUDIO_MODEL} lies beside it"
    return PoseSet(
        source=str(path),
        names=list(image_names),
        numbers=matrices.numbers(square, lambda row: f"{path}, frame {row + 1}"),
        layout=matrices.LAYOUT,
        declared=CAM_TO_WORLD | {"opengl"} if is_transforms or is_export else CAM_TO_WORLD,
        cameras=cameras if any(cameras) else None,
        warnings=[Finding(Code.LAYOUT, note, str(path)), *warnings],
    ).without_repeats()


def _all_frames(document: dict[str, Any]) -> list[Any]:
    """ScanNet++ keeps those of its test split apart."""
    frames = document.get("frames")
    test_frames = document.get("test_frames")
    found = frames if isinstance(frames, list) else []
    # Other tools list the names or the numbers of their test frames under this key.
    if isinstance(test_frames, list) and _any_has(test_frames, "transform_matrix"):
        return found + test_frames
    return found


def original_from_cloud(path: Path, cloud: Path) -> Floats | None:
    """The (4, 4) transform that undoes what this transforms.json records having done to a cloud.

    It is None if the file is about another cloud.
    """
    cloud_name = cloud.name.removesuffix(".gz")
    is_default = cloud_name == NERFSTUDIO_CLOUD and cloud.parent == path.parent
    if not is_default and b"ply_file_path" not in files.content_of(path):
        return None
    document = _load(path)
    if not isinstance(document, dict):
        return None
    stated = path.parent / str(document.get("ply_file_path", NERFSTUDIO_CLOUD))
    if not is_default and os.path.normpath(stated) != os.path.normpath(cloud.parent / cloud_name):
        return None
    return _original_from_saved(path, document)


def _any_has(entries: Any, *keys: str) -> bool:
    if not isinstance(entries, list):
        return False
    return any(isinstance(entry, dict) and set(keys) <= entry.keys() for entry in entries)


def _load(path: Path) -> Any:
    content = files.content_of(path)
    if sum(map(content.count, (b",", b"[", b"{"))) > limits.MAX_JSON_VALUES:
        raise InputError(f"{path}: over the limit of {limits.MAX_JSON_VALUES:,} values in JSON")
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise line_error(path, error.lineno, f"cut or not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path}: not valid JSON in UTF-8") from None


@contextmanager
def _reading(place: str) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except KeyError as error:
        raise InputError(f"{place}: has no `{error.args[0]}`") from None
    except (TypeError, ValueError, ArithmeticError) as error:
        raise InputError(f"{place}: cannot be used: {shorten(str(error), 120)}") from None


def _name(entry: Any, key: str) -> str:
    name = entry[key]
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise ValueError(f"`{key}` is not an image's name")
    return name.removeprefix("./")


def _square(rows: Any) -> Floats:
    matrix = np.array(rows, dtype=float)
    if matrix.shape not in ((3, 4), (4, 4)):
        raise ValueError("expected a 4x4 or 3x4 matrix")
    return np.vstack([matrix, np.eye(4)[len(matrix) :]])


def _splat(entry: Any) -> _View:
    name = _name(entry, "img_name")
    matrix = _square(np.column_stack([entry["rotation"], entry["position"]]))
    if not {"width", "height", "fx", "fy"} <= entry.keys():
        return name, matrix, None
    width = round(entry["width"])
    height = round(entry["height"])
    params = entry["fx"], entry["fy"], entry.get("cx", width / 2), entry.get("cy", height / 2)
    return name, matrix, Camera("PINHOLE", width, height, tuple(map(float, params)))


def _exported(entry: Any) -> _View:
    """nerfstudio names the downscaled copy that it trained on, such as `images_2/a.png`."""
    name = _DOWNSCALED_FOLDER.sub("images/", _name(entry, "file_path").replace("\\", "/"))
    return name, _square(entry["transform"]), None


def _nerf_frame(path: Path, frame: Any, document: dict[str, Any]) -> _View:
    name = _name(frame, "file_path")
    camera = intrinsics.of_frame(path.parent, name, frame, document)
    return name, _square(frame["transform_matrix"]), camera


def _is_older_nerfstudio(path: Path, document: dict[str, Any]) -> bool:
    """Until March 2023 it turned COLMAP's world without a record. Its own loader tells that so."""
    is_newer = "applied_transform" in document or "ply_file_path" in document
    is_other = intrinsics.writer(document) == "instant-ngp"
    return not (is_newer or is_other) and files.is_folder(path.parent / _NERFSTUDIO_MODEL)


def _original_from_saved(path: Path, document: dict[str, Any]) -> Floats:
    """Undo what nerfstudio records having done to the world: a transform, and then a scale."""
    with _reading(f"{path}, `applied_transform` or `applied_scale`"):
        unrecorded = _OLDER_TRANSFORM if _is_older_nerfstudio(path, document) else np.eye(4)
        applied = _square(document.get("applied_transform", unrecorded))
        applied[:3] *= float(document.get("applied_scale", 1))
        if not np.isfinite(applied).all():
            raise ValueError("a number is not finite")
        return np.linalg.inv(applied)


@np.errstate(all="ignore")
def _in_original_frame(saved_from_cam: Floats, original_from_saved: Floats) -> Floats:
    original = original_from_saved @ saved_from_cam
    # A uniform scale of the axes, which exporters also leave behind, does not change a camera.
    scale = np.cbrt(np.linalg.det(original[:, :3, :3]))
    original[:, :3, :3] /= np.where(scale > 0, scale, 1)[:, None, None]
    return original
