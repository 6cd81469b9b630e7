"""COLMAP's camera models, with a projection that is continuous in front of the camera."""

from __future__ import annotations

import math
import signal
import threading
import zlib  # noqa: F401  Loaded after pycolmap, zlib corrupts the heap when it compresses.
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from posebench_cli.arrays import Bools, Floats, Ints
from posebench_cli.findings import shorten
from posebench_cli.geometry import lens


class Model(NamedTuple):
    num_params: int
    num_focals: int
    radial: tuple[int, ...] = ()
    """The indices of k1, k2, ... in the radial factor 1 + k1 r^2 + k2 r^4 + ..."""
    divisor: tuple[int, ...] = ()
    """The indices of the coefficients of a second such polynomial, which divides the first."""
    tangential: tuple[int, ...] = ()
    """The indices of p1 and p2, in the models that apply them to the unbounded x / z and y / z."""


# In the order of COLMAP's model ids.
MODELS = {
    "SIMPLE_PINHOLE": Model(3, 1),
    "PINHOLE": Model(4, 2),
    "SIMPLE_RADIAL": Model(4, 1, (3,)),
    "RADIAL": Model(5, 1, (3, 4)),
    "OPENCV": Model(8, 2, (4, 5), (), (6, 7)),
    "OPENCV_FISHEYE": Model(8, 2, (4, 5, 6, 7)),
    "FULL_OPENCV": Model(12, 2, (4, 5, 8), (9, 10, 11), (6, 7)),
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
# These take a few lines of numpy, which spare the import of pycolmap.
_PLAIN_MODELS = ("SIMPLE_PINHOLE", "PINHOLE", "SIMPLE_RADIAL", "RADIAL")
# Their distortion has no terms but those that `Model` describes.
_POLYNOMIAL_MODELS = (
    *_PLAIN_MODELS,
    *("OPENCV", "FULL_OPENCV", "OPENCV_FISHEYE", "SIMPLE_RADIAL_FISHEYE", "RADIAL_FISHEYE"),
    *("SIMPLE_FISHEYE", "FISHEYE"),
)
_LEAST_DIVISOR = 0.25
"""Dividing by less would magnify the rounding of single precision."""
_WIDEST_QUICK_RADIUS = 3
"""So would a ray further off axis than this tangent."""
_MAX_PARAMETER = 1e15
_LEAST_FOCAL_RATIO = 0.1
"""The least focal length over the image's longer side, as in COLMAP. A fisheye has about 0.3."""
_LEAST_FOCAL_PX = 5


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

    def __reduce__(self) -> tuple[object, ...]:
        return Camera, (self.model, self.width, self.height, self.params)

    @property
    def is_panorama(self) -> bool:
        return self.model == "EQUIRECTANGULAR"

    @property
    def is_pinhole(self) -> bool:
        """Whether it has no distortion, whatever its model is called."""
        extra = self.params[MODELS[self.model].num_focals + 2 :]
        return not (self.is_panorama or self._is_fisheye or any(extra))

    @property
    def has_size(self) -> bool:
        return self.width > 0 and self.height > 0

    @property
    def focal_px(self) -> float:
        """Pixels per radian at the centre of the image."""
        if self.is_panorama:
            return self.params[0] / math.tau
        return (self.params[0] + self.params[MODELS[self.model].num_focals - 1]) / 2

    @property
    def why_not_pixels(self) -> str:
        """What shows the intrinsics to be normalised or in millimetres; empty if nothing does."""
        if self.is_panorama:
            return ""
        fx, fy, cx, cy = self._pinhole
        side_px = max(self.width, self.height) or 2 * max(cx, cy)
        image = f" for {self.width} x {self.height} pixels" if self.has_size else ""
        if max(fx, fy) < max(_LEAST_FOCAL_RATIO * side_px, _LEAST_FOCAL_PX):
            return f"a focal length of {fx:g}{image}"
        if min(cx, cy) > 0 and max(cx, cy) < 1:
            return f"the principal point ({cx:g}, {cy:g}){image}"
        return ""

    @cached_property
    def calibration(self) -> Floats:
        """The 3x3 matrix K. A panorama has none."""
        fx, fy, cx, cy = self._pinhole
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], float)

    @cached_property
    def fingerprint(self) -> str:
        params = np.array(self.params, "<f8").tobytes().hex()
        return f"{self.model} {self.width} {self.height} {params}"

    def scaled_to(self, width: int, height: int) -> Camera:
        """The same camera for a resized image. Where either size is unknown, it is unchanged."""
        if not (self.has_size and width and height) or (width, height) == (self.width, self.height):
            return self
        across = width / self.width
        down = height / self.height
        # A single focal length takes the mean of the two scales, as in COLMAP.
        scales = [across, down] if MODELS[self.model].num_focals == 2 else [(across + down) / 2]
        if not self.is_panorama:
            scales += [across, down]  # The principal point follows the focal lengths.
        scaled = [param * scale for param, scale in zip(self.params, scales, strict=False)]
        distortion = self.params[len(scales) :]
        return Camera(self.model, width, height, (*scaled, *distortion))

    def centred_in(self, width: int, height: int, scale: float) -> Camera:
        """The same camera for its image resized by `scale`, then cropped or padded evenly."""
        count = MODELS[self.model].num_focals
        focals = [scale * focal for focal in self.params[:count]]
        cx = width / 2 + scale * (self.params[count] - self.width / 2)
        cy = height / 2 + scale * (self.params[count + 1] - self.height / 2)
        return Camera(self.model, width, height, (*focals, cx, cy, *self.params[count + 2 :]))

    @np.errstate(all="ignore")
    def project(self, xyz_cam: Floats) -> Floats:
        """(n, 3) points to (n, 2) pixels; not finite behind the camera.

        The model's formula is bridged across a pole. Past its turn the distortion keeps the
        factor that it had there, so that the image radius goes on growing.
        """
        if self.is_panorama:
            return self._colmap.img_from_cam(xyz_cam)
        if self.model in _PLAIN_MODELS or self.is_pinhole:
            pixels = self._project_plainly(xyz_cam)
        else:
            pixels = self._colmap.img_from_cam(xyz_cam)
            self._mend(xyz_cam, pixels)
        if not xyz_cam[:, 2].min(initial=1) > 0:
            pixels[xyz_cam[:, 2] <= 0] = np.nan
        return pixels

    def project_quickly(self, xyz_cam: Floats) -> Floats | None:
        """(3, n) points to (2, n) pixels from the principal point, in the points' own precision.

        None unless the lens is a ratio of polynomials that holds for every one of the points.
        """
        end, rings = self._trust
        if rings or not (self.model in _POLYNOMIAL_MODELS or self.is_pinhole):
            return None
        if not xyz_cam[2].min() > 0:
            return None
        model = MODELS[self.model]
        xy = xyz_cam[:2] / xyz_cam[2]
        x, y = xy
        squared = x * x
        squared += y * y
        if self._is_fisheye:
            tangents = np.sqrt(squared + 1e-30)
            angles_rad = np.arctan(tangents)
            xy *= angles_rad / tangents
            squared = angles_rad * angles_rad
        if not math.sqrt(squared.max()) < min(end, _WIDEST_QUICK_RADIUS):
            return None
        factor = lens.polynomial(self._radial, squared)
        if any(coefficients := [self.params[index] for index in model.divisor]):
            divisor = lens.polynomial(coefficients, squared)
            if divisor.min() < _LEAST_DIVISOR:
                return None
            factor /= divisor
        skew = np.array([self.params[index] for index in model.tangential[::-1]], xy.dtype)
        if skew.any():
            factor += 2 * skew @ xy
            xy *= factor
            xy += skew[:, None] * squared
        else:
            xy *= factor
        xy *= self.calibration.diagonal()[:2, None].astype(xy.dtype)
        return xy

    @np.errstate(all="ignore")
    def unproject(self, pixels: Floats) -> Floats:
        """(n, 2) pixels to the (n, 3) points that they see at a depth of 1; NaN if there is none.

        pycolmap's inverse knows nothing of bridges and turns. Here a table undoes the radial
        distortion, and a few corrections undo the rest.
        """
        if self.is_panorama:
            return self._colmap.cam_ray_from_img(pixels)
        focals = self.calibration.diagonal()[:2, None]
        centre = self.calibration[:2, 2:]
        aim = (pixels.T - centre) / focals
        rays = np.ones((3, len(pixels)))
        if self.is_pinhole:
            rays[:2] = aim
            return rays.T
        angles_rad, image_radii = self._profile
        unsettled = np.arange(len(pixels))
        for _ in range(20):
            radii = np.sqrt(aim[0] ** 2 + aim[1] ** 2).clip(1e-30)
            tried = np.ones((3, len(radii)))
            tried[:2] = aim * (np.tan(np.interp(radii, image_radii, angles_rad)) / radii)
            rays[:, unsettled] = tried
            misses_px = pixels[unsettled].T - self.project(tried.T).T
            miss_px = np.abs(misses_px).max(axis=0)
            again = (miss_px > 1e-3) & (radii < image_radii[-1])
            rays[:, unsettled[~(miss_px < 0.5)]] = np.nan
            if not again.any():
                break
            aim = (aim + misses_px / focals)[:, again]
            unsettled = unsettled[again]
        return rays.T

    def offsets_px(self, pixels: Floats, origins: Floats) -> Floats:
        """`pixels - origins`, the short way round on a panorama."""
        offsets = pixels - origins
        if self.is_panorama:
            offsets[..., 0] -= self.params[0] * np.round(offsets[..., 0] / self.params[0])
        return offsets

    def contains(self, pixels: Floats) -> Bools:
        x, y = pixels.T
        return (x >= 0) & (x <= self.width) & (y >= 0) & (y <= self.height)

    def depths(self, xyz_cam: Floats) -> Floats:
        """The depths of (n, 3) points along the optical axis, or their ranges for a panorama."""
        return np.linalg.norm(xyz_cam, axis=-1) if self.is_panorama else xyz_cam[:, 2]

    @cached_property
    def field_rad(self) -> float:
        """The angle off axis within which the whole image lies, found by trying rays."""
        if self.is_panorama:
            return math.pi
        angles_rad = np.geomspace(1e-4, math.pi / 2, 250)
        focals = self.calibration.diagonal()[:2]
        centre = self.calibration[:2, 2]
        to_far_corner_px = np.maximum(np.abs(centre), np.abs(centre - [self.width, self.height]))
        corner_radius = np.hypot(*(to_far_corner_px / focals))
        inside = (self._image_radii(angles_rad) <= 1.02 * corner_radius).any(axis=0)
        first_outside = np.flatnonzero(inside).max(initial=0) + 1
        return float(angles_rad[min(first_outside, len(angles_rad) - 1)])

    @property
    def _is_fisheye(self) -> bool:
        return "FISHEYE" in self.model

    @property
    def _pinhole(self) -> tuple[float, ...]:
        """fx, fy, cx and cy."""
        count = MODELS[self.model].num_focals
        return self.params[0], *self.params[count - 1 : count + 2]

    @cached_property
    def _radial(self) -> list[float]:
        return [self.params[index] for index in MODELS[self.model].radial]

    @cached_property
    def _trust(self) -> lens.Trust:
        model = MODELS[self.model]
        limit = math.inf
        if skew := math.hypot(*(self.params[index] for index in model.tangential)):
            limit = 1 / (6 * skew)  # Where the tangential terms alone turn back.
        if "DIVISION" in self.model and self.params[-1] > 0:
            limit = 0.9 / math.sqrt(4 * self.params[-1])  # Short of where its square root ends.
        divisor = [self.params[index] for index in model.divisor]
        return lens.trust(self._radial, divisor, limit)

    def _project_plainly(self, xyz_cam: Floats) -> Floats:
        fx, fy, cx, cy = self._pinhole
        pixels = np.empty((2, len(xyz_cam)))
        x, y = np.divide(xyz_cam.T[:2], xyz_cam.T[2], out=pixels)
        if any(self._radial):
            squared = np.minimum(x * x + y * y, self._trust.end * self._trust.end)
            coefficient = self._radial[0]
            if len(self._radial) == 2:
                coefficient = coefficient + self._radial[1] * squared
            # These models have one focal length.
            fx = fy = fx + squared * (fx * coefficient)
        x *= fx
        x += cx
        y *= fy
        y += cy
        return pixels.T

    def _mend(self, xyz_cam: Floats, pixels: Floats) -> None:
        """Replace the pixels that the formula cannot be trusted with."""
        end, rings = self._trust
        largest_radius = math.pi / 2 if self._is_fisheye else math.inf
        if not rings and end >= largest_radius:
            return
        x, y, z = xyz_cam.T
        aside = np.sqrt(x * x + y * y)
        radii = np.arctan(aside / z) if self._is_fisheye else aside / z

        def at(radius: float, rows: Ints) -> Floats:
            """The pixels of the rays at this radius, in the directions of these points."""
            depths = aside[rows] / (math.tan(radius) if self._is_fisheye else radius)
            return self._colmap.img_from_cam(np.column_stack([x[rows], y[rows], depths]))

        for inner, outer in rings:
            rows = np.flatnonzero((radii > inner) & (radii < outer))
            if len(rows):
                share = (radii[rows, None] - inner) / (outer - inner)
                pixels[rows] = (1 - share) * at(inner, rows) + share * at(outer, rows)
        rows = np.flatnonzero(radii > end)
        if len(rows):
            centre = self.calibration[:2, 2]
            pixels[rows] = centre + (at(end, rows) - centre) * (radii[rows, None] / end)

    def _image_radii(self, angles_rad: Floats) -> Floats:
        """(8, n): how far from the centre, in focal lengths, rays in eight directions land."""
        turns = np.arange(8)[:, None] * math.tau / 8
        rays = np.ones((3, len(turns), len(angles_rad)))
        rays[:2] = np.tan(angles_rad) * [np.cos(turns), np.sin(turns)]
        offsets = self.project(rays.reshape(3, -1).T).T - self.calibration[:2, 2:]
        x, y = offsets / self.calibration.diagonal()[:2, None]
        return np.sqrt(x * x + y * y).reshape(len(turns), -1)

    @cached_property
    def _profile(self) -> tuple[Floats, Floats]:
        """Angles off axis, and the image radii that they have on average, both rising."""
        angles_rad = np.linspace(0, min(self.field_rad, math.pi / 2 - 1e-3), 1024)
        mean_radii = self._image_radii(angles_rad).mean(axis=0)
        return angles_rad, np.fmax.accumulate(mean_radii)

    @cached_property
    def _colmap(self) -> Any:
        # This is several times faster than the constructor, and each image may have its own camera.
        camera = _pycolmap().Camera.create_from_model_name(
            0, self.model, 1, self.width, self.height
        )
        camera.params = self.params
        return camera


@cache
def _pycolmap() -> Any:
    """Imported on first use, since the plain models never need it."""
    handler = signal.getsignal(signal.SIGTERM)
    import pycolmap

    # The import installs a SIGTERM handler that prints a stack trace.
    if handler is not None and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, handler)
    return pycolmap
