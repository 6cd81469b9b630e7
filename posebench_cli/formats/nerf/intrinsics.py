"""The cameras of a `transforms.json`, which its top and each of its frames may state."""

import math
import os
import struct
from collections import ChainMap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from posebench_cli import names
from posebench_cli.formats import files
from posebench_cli.geometry.cameras import Camera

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


def writer(document: dict[str, Any]) -> str | None:
    """The program that the file's keys point to, if they point to just one."""
    found = [name for name, keys in _OWN_KEYS.items() if not document.keys().isdisjoint(keys)]
    return found[0] if len(found) == 1 else None


def _is_shared(key: str, document: dict[str, Any]) -> bool:
    """Whether nerfstudio takes this key from the top of the file, whatever a frame says."""
    if key in _DISTORTION_KEYS:
        return not document.keys().isdisjoint(_DISTORTION_KEYS - {"k4"})
    return key in _PINHOLE_KEYS and key in document


def dispute(frames: list[Any], document: dict[str, Any]) -> str:
    """Why the cameras are unknown, if a frame contradicts the file and no writer settles it."""
    if writer(document):
        return ""
    for key in sorted(document.keys() & (_PINHOLE_KEYS | _DISTORTION_KEYS)):
        if any(frame.get(key, document[key]) != document[key] for frame in frames):
            return _DISPUTED.format(key)
    return ""


def of_frame(folder: Path, name: str, frame: Any, document: dict[str, Any]) -> Camera | None:
    if writer(document) == "nerfstudio":
        frame = {key: value for key, value in frame.items() if not _is_shared(key, document)}
    stated = ChainMap(frame, document)
    width = round(float(stated.get("w") or 0))
    height = round(float(stated.get("h") or 0))
    if not (width and height):
        width, height = _png_size(folder, name)
    fx = _focal_px(frame, "x", width) or _focal_px(document, "x", width)
    fy = _focal_px(frame, "y", height) or _focal_px(document, "y", height)
    lens = _lens(frame, document)
    if not (lens and (fx or fy)):
        return None
    return _camera(lens, width, height, (fx or fy, fy or fx))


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
