"""COLMAP's camera models. pycolmap projects; this module says where a projection is meaningful."""

from __future__ import annotations

import math
import signal
import threading
import zlib  # noqa: F401  Loaded after pycolmap, zlib corrupts the heap when it compresses.
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from posebench_cli.arrays import Bools, Floats
from posebench_cli.findings import shorten


class Model(NamedTuple):
    num_params: int
    num_focals: int
    radial: tuple[int, ...] = ()
    """Parameters k1, k2, ... of the radial factor 1 + k1 r^2 + k2 r^4 + ..."""
    divisor: tuple[int, ...] = ()
    """Parameters of a like polynomial that divides it."""


# In the order of COLMAP's model ids.
MODELS = {
    "SIMPLE_PINHOLE": Model(3, 1),
    "PINHOLE": Model(4, 2),
    "SIMPLE_RADIAL": Model(4, 1, (3,)),
    "RADIAL": Model(5, 1, (3, 4)),
    "OPENCV": Model(8, 2, (4, 5)),
    "OPENCV_FISHEYE": Model(8, 2, (4, 5, 6, 7)),
    "FULL_OPENCV": Model(12, 2, (4, 5, 8), (9, 10, 11)),
    "FOV": Model(5, 2),
    "SIMPLE_RADIAL_FISHEYE": Model(4, 1, (3,)),
    "RADIAL_FISHEYE": Model(5, 1, (3, 4)),
    "THIN_PRISM_FISHEYE": Model(12, 2, (4, 5, 8, 9)),
    "RAD_TAN_THIN_PRISM_FISHEYE": Model(16, 2, (4, 5, 6, 7, 8, 9)),
    "SIMPLE_DIVISION": Model(4, 1),
    "DIVISION": Model(5, 2),
    "SIMPLE_FISHEYE": Model(3, 1),
    "FISHEYE": Model(4, 2),
    "EUCM": Model(6, 2),
    "EQUIRECTANGULAR": Model(2, 2),
}
_MAX_PARAMETER = 1e15


@dataclass(frozen=True)
class Camera:
    """Intrinsics. A width and height of 0 mean that the image's size is unknown."""

    model: str
    width: int
    height: int
    params: tuple[float, ...]

    def __post_init__(self) -> None:
        if self.model not in MODELS:
            raise ValueError(f"unknown camera model {shorten(self.model)!r}")
        expected = MODELS[self.model].num_params
        if len(self.params) != expected:
            raise ValueError(f"{self.model} takes {expected} parameters, not {len(self.params)}")
        if not all(abs(param) < _MAX_PARAMETER for param in self.params):
            raise ValueError("a camera parameter is not a plausible number")
        if min(self.params[: MODELS[self.model].num_focals]) < 1 / _MAX_PARAMETER:
            raise ValueError("a camera's focal length is not positive")
        if not (0 <= self.width < 2**31 and 0 <= self.height < 2**31):
            raise ValueError("a camera's image size is not plausible")

    @property
    def is_panorama(self) -> bool:
        return self.model == "EQUIRECTANGULAR"

    @property
    def focal_px(self) -> float:
        """Pixels per radian at the centre of the image."""
        if self.is_panorama:
            return self.params[0] / math.tau
        return (self.params[0] + self.params[MODELS[self.model].num_focals - 1]) / 2

    def project(self, xyz_cam: Floats) -> Floats:
        """(n, 3) points to (n, 2) pixels; not finite where a point is not projectable."""
        pixels = self._colmap.img_from_cam(xyz_cam)
        if self.is_panorama:
            return pixels
        hidden = xyz_cam[:, 2] <= 0
        if self.turn_tan_squared < math.inf:
            hidden |= np.square(xyz_cam) @ np.array([1, 1, -self.turn_tan_squared]) >= 0
        if hidden.any():
            pixels[hidden] = np.nan
        return pixels

    def offsets_px(self, pixels: Floats, origins: Floats) -> Floats:
        """`pixels - origins`, the short way round on a panorama."""
        offsets = pixels - origins
        if self.is_panorama:
            offsets[..., 0] -= self.params[0] * np.round(offsets[..., 0] / self.params[0])
        return offsets

    def contains(self, pixels: Floats) -> Bools:
        x, y = pixels.T
        return (x >= 0) & (x <= self.width) & (y >= 0) & (y <= self.height)

    def may_contain(self, xyz_cam: Floats) -> Bools:
        """True for every point that projects inside the image, and for some around it."""
        if self.is_panorama:
            return np.ones(len(xyz_cam), dtype=bool)
        outside = np.square(xyz_cam) @ np.array([1, 1, -self._field_tan_squared])
        return (xyz_cam[:, 2] > 0) & (outside <= 0)

    def depths(self, xyz_cam: Floats) -> Floats:
        """Along the optical axis. A panorama has none, so there it is the range."""
        return np.linalg.norm(xyz_cam, axis=-1) if self.is_panorama else xyz_cam[:, 2]

    @cached_property
    def fingerprint(self) -> str:
        params = np.array(self.params, "<f8").tobytes().hex()
        return f"{self.model} {self.width} {self.height} {params}"

    @cached_property
    def turn_tan_squared(self) -> float:
        """tan^2 of the angle off axis at which the radial distortion turns back, or infinity."""
        model = MODELS[self.model]
        radial = [self.params[index] for index in model.radial]
        divisor = [self.params[index] for index in model.divisor]
        turn = _first_turn(radial, divisor)
        if "FISHEYE" not in self.model:
            return turn
        # A fisheye's polynomial is in the angle itself.
        return math.tan(math.sqrt(turn)) ** 2 if turn < (math.pi / 2) ** 2 else math.inf

    @cached_property
    def _field_tan_squared(self) -> float:
        """Of a cone that holds the image's corners, found by trying rays, with a margin."""
        tangents, turns = np.geomspace(1e-3, 1e3, 150), np.arange(8) * math.tau / 8
        rays = np.ones((len(tangents), len(turns), 3))
        rays[..., :2] = tangents[:, None, None] * np.column_stack([np.cos(turns), np.sin(turns)])
        centre = self.project(np.array([[0.0, 0, 1]]))[0]
        reach = np.hypot(*np.maximum(np.abs(centre), np.abs(centre - [self.width, self.height])))
        radii = np.linalg.norm(self.project(rays.reshape(-1, 3)) - centre, axis=1)
        widest = tangents[(radii <= reach).reshape(rays.shape[:2]).any(axis=1)].max(initial=1e-3)
        return float(1.2 * widest) ** 2 if widest < 100 else 1e30

    @cached_property
    def _colmap(self) -> Any:
        # Several times faster than the constructor, which matters with a camera an image.
        camera = _pycolmap().Camera.create_from_model_name(
            0, self.model, 1, self.width, self.height
        )
        camera.params = self.params
        return camera


def _first_turn(radial: list[float], divisor: list[float]) -> float:
    """The least s = r^2 > 0 at which r N(s) / D(s) stops growing, or has a pole."""
    top, bottom = [1.0, *radial], [1.0, *divisor]
    # The derivative's numerator is N D + 2 s (N' D - N D').
    slope = [0.0] * (len(top) + len(bottom) - 1)
    for i, n in enumerate(top):
        for j, d in enumerate(bottom):
            slope[i + j] += (1 + 2 * (i - j)) * n * d
    return min(_first_root(slope), _first_root(bottom))


def _first_root(coefficients: list[float]) -> float:
    """The least positive root of 1 + c1 s + c2 s^2 + ..., or infinity."""
    if min(coefficients) >= 0:
        return math.inf
    if len(coefficients) == 2:
        return -1 / coefficients[1]
    # Solving for 1 / s keeps the leading coefficient at 1, however small the last one is.
    inverses = [root.real for root in np.roots(coefficients) if root.imag == 0 and root.real > 0]
    return 1 / float(max(inverses)) if inverses else math.inf


@cache
def _pycolmap() -> Any:
    """Imported on first use, since references without points never need it."""
    handler = signal.getsignal(signal.SIGTERM)
    import pycolmap

    # The import installs a SIGTERM handler that prints a stack trace.
    if handler is not None and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, handler)
    return pycolmap
