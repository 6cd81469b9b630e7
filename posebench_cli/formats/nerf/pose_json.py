"""`transforms.json` of nerfstudio, instant-ngp and NeRF, and Gaussian splatting's `cameras.json`.

Both are camera to world. The first has OpenGL's axes and the second COLMAP's. The lists that
`ns-export cameras` writes are like the first, without cameras.
"""

import json
import math
import os
import re
import struct
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from posebench_cli import names
from posebench_cli.arrays import Floats
from posebench_cli.findings import Code, Finding, InputError, line_error, shorten
from posebench_cli.formats import files, limits, matrices
from posebench_cli.geometry.cameras import Camera
from posebench_cli.records.conventions import CAM_TO_WORLD
from posebench_cli.records.pose_set import PoseSet

NERFSTUDIO_CLOUD = "sparse_pc.ply"

# JSON can spell a line end or half of a surrogate pair, which no list could hold.
_NAME = re.compile(rf"[^\x00-\x1f\ud800-\udfff]{{1,{names.MAX_NAME_LENGTH}}}")
_PERSPECTIVE = ("OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "SIMPLE_RADIAL", "RADIAL", "PERSPECTIVE")
_DISTORTION_PARAMS = ("k1", "k2", "k3", "k4", "p1", "p2")
_DISTORTION_KEYS = {"distortion_params", *_DISTORTION_PARAMS}
_PINHOLE_KEYS = {"fl_x", "fl_y", "cx", "cy", "w", "h"}
_OWN_KEYS = {
    "nerfstudio": ("camera_model", "applied_transform", "ply_file_path"),
    "instant-ngp": ("aabb_scale", "camera_angle_x"),
}
_DISPUTED = (
    "the cameras are not used: `{}` differs between a frame and the top of the file. nerfstudio "
    "would take the file's and instant-ngp the frame's. Keep one, or give --camera"
)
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
    if is_transforms and not _writer(document) and (key := _disputed_key(entries, document)):
        cameras = ()
        warnings.append(Finding(Code.NO_CAMERAS, _DISPUTED.format(key), str(path)))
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


def _writer(document: dict[str, Any]) -> str | None:
    """The program that the file's keys point to, if they point to just one."""
    found = [name for name, keys in _OWN_KEYS.items() if not document.keys().isdisjoint(keys)]
    return found[0] if len(found) == 1 else None


def _is_shared(key: str, document: dict[str, Any]) -> bool:
    """Whether nerfstudio takes this key from the top of the file, whatever a frame says."""
    if key in _DISTORTION_KEYS:
        return not document.keys().isdisjoint(_DISTORTION_KEYS - {"k4"})
    return key in _PINHOLE_KEYS and key in document


def _disputed_key(frames: list[Any], document: dict[str, Any]) -> str | None:
    """A key of the intrinsics that a frame and the top of the file give different values."""
    for key in sorted(document.keys() & (_PINHOLE_KEYS | _DISTORTION_KEYS)):
        if any(frame.get(key, document[key]) != document[key] for frame in frames):
            return key
    return None


def _nerf_frame(path: Path, frame: Any, document: dict[str, Any]) -> _View:
    name = _name(frame, "file_path")
    if _writer(document) == "nerfstudio":
        frame = {key: value for key, value in frame.items() if not _is_shared(key, document)}
    stated = ChainMap(frame, document)
    width = round(float(stated.get("w") or 0))
    height = round(float(stated.get("h") or 0))
    if not (width and height):
        width, height = _png_size(path.parent, name)
    fx = _focal_px(frame, "x", width) or _focal_px(document, "x", width)
    fy = _focal_px(frame, "y", height) or _focal_px(document, "y", height)
    lens = _lens(frame, document)
    camera = None
    if lens and (fx or fy):
        camera = _camera(lens, width, height, (fx or fy, fy or fx))
    return name, _square(frame["transform_matrix"]), camera


def _lens(frame: Any, document: dict[str, Any]) -> Mapping[str, Any] | None:
    """What is stated of a frame's camera, with `distortion_params` in place of `k1` and the rest.

    The result is None for a list of another length than nerfstudio's, whose meaning is unknown.
    """
    stated = ChainMap(frame, document)
    params = (document if _is_shared("distortion_params", document) else frame).get(
        "distortion_params"
    )
    if params is None:
        return stated
    if len(params) != len(_DISTORTION_PARAMS):
        return None
    return stated.new_child(
        {**dict(zip(_DISTORTION_PARAMS, params, strict=True)), "k5": 0, "k6": 0}
    )


def _focal_px(stated: Mapping[str, Any], axis: str, extent_px: int) -> float:
    """The stated focal length, or else that of the stated field of view, or else 0."""
    if focal_px := stated.get(f"fl_{axis}"):
        return float(focal_px)
    if angle_rad := stated.get(f"camera_angle_{axis}"):
        return extent_px / 2 / math.tan(angle_rad / 2)
    return 0.0


def _camera(
    stated: Mapping[str, Any], width: int, height: int, focals_px: tuple[float, float]
) -> Camera | None:
    """None for a lens that COLMAP has no model of, or whose principal point is unknown."""

    def values(keys: str) -> tuple[float, ...]:
        return tuple(float(stated.get(key) or 0) for key in keys.split())

    if not width and not ("cx" in stated and "cy" in stated):
        return None
    pinhole = (*focals_px, float(stated.get("cx", width / 2)), float(stated.get("cy", height / 2)))
    model = str(stated.get("camera_model", "OPENCV")).upper()
    if model == "EQUIRECTANGULAR":
        return Camera(model, width, height, (width, height)) if width else None
    if model == "OPENCV_FISHEYE" or stated.get("is_fisheye"):
        return Camera("OPENCV_FISHEYE", width, height, pinhole + values("k1 k2 k3 k4"))
    # nerfstudio's k4 multiplies r^8, whereas OpenCV's is in the divisor.
    if model != "FULL_OPENCV" and (model not in _PERSPECTIVE or any(values("k4 k5 k6"))):
        return None
    distortion = values("k1 k2 p1 p2 k3 k4 k5 k6")
    if any(distortion[4:]):
        return Camera("FULL_OPENCV", width, height, pinhole + distortion)
    if any(distortion):
        return Camera("OPENCV", width, height, pinhole + distortion[:4])
    return Camera("PINHOLE", width, height, pinhole)


def _png_size(folder: Path, name: str) -> tuple[int, int]:
    """The photo's width and height, or (0, 0). NeRF's synthetic scenes state no other size."""
    photo = Path(name if names.has_extension(name) else name + ".png")
    if photo.anchor or ".." in photo.parts or not os.path.isfile(folder / photo):  # noqa: PTH113
        return 0, 0
    with files.opened(folder / photo) as stream:
        head = stream.read(24)
    if len(head) < 24 or not head.startswith(b"\x89PNG"):
        return 0, 0
    return struct.unpack(">II", head[16:])


def _is_older_nerfstudio(path: Path, document: dict[str, Any]) -> bool:
    """Until March 2023 it turned COLMAP's world without a record. Its own loader tells that so."""
    is_newer = "applied_transform" in document or "ply_file_path" in document
    is_other = _writer(document) == "instant-ngp"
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
