"""A submission's cameras, brought from the images that it saw to those of the reference."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from posebench_cli.geometry.cameras import MODELS, Camera
from posebench_cli.matching.estimates import Estimates

_SLIGHT_CHANGE = 0.05
"""Rounding to whole patches changes an aspect ratio by less. Stretch, crop and pad then agree."""
_CLEAR_FIT = 0.4
"""A resizing must bring the focal lengths within this share of the gap between crop and pad."""
_CENTRED = 0.05
"""A resizing must bring the principal points within this share of the image's longer side."""

_Resizing = Callable[[Camera], Camera]
_Sizes = tuple[int, int, int, int]


class OwnCameras(NamedTuple):
    cameras: Sequence[Camera | None]
    """One a query, at the reference's image size; None if it has none, or none that fits."""
    unclear: str
    """Why some cameras do not fit the reference's images, if that is so."""


def fitted(run: Estimates, references: Sequence[Camera | None]) -> OwnCameras:
    """The images that share their size on both sides are taken to have been prepared alike."""
    by_sizes: dict[_Sizes, dict[int, tuple[Camera, Camera]]] = defaultdict(dict)
    for query, (row, reference) in enumerate(zip(run.rows.tolist(), references, strict=True)):
        if reference is None or row < 0:
            continue
        if own := run.submission.camera(row):
            own = own if own.has_size else _sized(own, reference)
            sizes = own.width, own.height, reference.width, reference.height
            by_sizes[sizes][query] = own, reference
    cameras: list[Camera | None] = [None] * len(references)
    unclear = ""
    for sizes, pairs in by_sizes.items():
        resizing = _resizing(list(pairs.values()))
        if resizing is None:
            unclear = (
                "its cameras have {} x {} pixels and the reference's {} x {}, and their numbers "
                "fit no stretch, centred crop or centred pad".format(*sizes)
            )
            continue
        resizing = cache(resizing)
        for query, (own, _) in pairs.items():
            cameras[query] = resizing(own)
    return OwnCameras(cameras, unclear)


def _sized(own: Camera, reference: Camera) -> Camera:
    """A camera without a size takes the reference's, unless its principal point shows another."""
    if own.is_panorama or reference.is_panorama or not reference.has_size:
        return own
    centre = own.calibration[:2, 2]
    offset_px = np.abs(centre - reference.calibration[:2, 2]).max()
    is_alike = offset_px < _CENTRED * max(reference.width, reference.height)
    if is_alike or not 1 <= centre.min() <= centre.max() < 2**29:
        return replace(own, width=reference.width, height=reference.height)
    return replace(own, width=round(2 * centre[0]), height=round(2 * centre[1]))


def _resizing(pairs: Sequence[tuple[Camera, Camera]]) -> _Resizing | None:
    """The stretch, pad or crop that fits these own and reference cameras; None if none does."""
    own, reference = pairs[0]
    stretch = partial(Camera.scaled_to, width=reference.width, height=reference.height)
    has_panorama = any(ours.is_panorama or theirs.is_panorama for ours, theirs in pairs)
    if has_panorama or not (own.has_size and reference.has_size):
        return stretch
    scales = reference.width / own.width, reference.height / own.height
    gap = abs(math.log(scales[0] / scales[1]))
    if gap <= 1 / min(own.width, own.height, reference.width, reference.height):
        return stretch
    resizings: list[_Resizing] = [
        partial(Camera.centred_in, width=reference.width, height=reference.height, scale=scale)
        for scale in scales
    ]
    # One focal length cannot describe an image that was clearly stretched.
    if gap < _SLIGHT_CHANGE or MODELS[own.model].num_focals == 2:
        resizings.insert(0, stretch)
    best = min(resizings, key=lambda resizing: _misfits(resizing, pairs)[0])
    focal_misfit, centre_misfit = _misfits(best, pairs)
    is_clear = focal_misfit < _CLEAR_FIT * gap and centre_misfit < _CENTRED
    return best if is_clear or gap < _SLIGHT_CHANGE else None


def _misfits(resizing: _Resizing, pairs: Sequence[tuple[Camera, Camera]]) -> tuple[float, float]:
    """The medians of the focal lengths' log ratio and of the principal points' relative offset."""
    own = np.array([resizing(camera).calibration for camera, _ in pairs])
    reference = np.array([camera.calibration for _, camera in pairs])
    ratios = own[:, [0, 1], [0, 1]] / reference[:, [0, 1], [0, 1]]
    focal_misfit = np.abs(np.median(np.log(ratios), axis=0)).max()
    offset_px = np.abs(np.median(own[:, :2, 2] - reference[:, :2, 2], axis=0)).max()
    return float(focal_misfit), float(offset_px) / max(pairs[0][1].width, pairs[0][1].height)
