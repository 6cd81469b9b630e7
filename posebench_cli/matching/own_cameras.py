"""A submission's cameras, brought from the images that it saw to those of the reference."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from posebench_cli.geometry.cameras import Camera
from posebench_cli.matching.estimates import Estimates

_CENTRED = 0.05
"""Principal points within this share of the image's longer side are of images of one size."""


class OwnCameras(NamedTuple):
    cameras: Sequence[Camera | None]
    """One a query, at the reference's image size; None where it has none."""
    unclear: str
    """Why the cameras cannot be brought to the reference's images, if they cannot."""


def fitted(run: Estimates, references: Sequence[Camera | None]) -> OwnCameras:
    """The run's cameras for these of the reference, of which there is one a query."""
    resize = run.submission.resize
    resized = cache(_resized)
    cameras: list[Camera | None] = [None] * len(references)
    for query, (row, reference) in enumerate(zip(run.rows.tolist(), references, strict=True)):
        if reference is None or row < 0 or not (own := run.submission.camera(row)):
            continue
        own = own if own.has_size else _sized(own, reference)
        if _is_plain_scaling(own, reference):
            cameras[query] = resized(own, reference.width, reference.height, "stretch")
        elif resize:
            cameras[query] = resized(own, reference.width, reference.height, resize)
        else:
            unclear = (
                f"its images have {own.width} x {own.height} pixels and the reference's "
                f"{reference.width} x {reference.height}. Say how they were made, with --resize "
                "pad, crop or stretch"
            )
            return OwnCameras([None] * len(references), unclear)
    return OwnCameras(cameras, "")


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


def _is_plain_scaling(own: Camera, reference: Camera) -> bool:
    """Whether the two shapes agree to within the rounding to whole pixels."""
    if own.is_panorama or reference.is_panorama or not (own.has_size and reference.has_size):
        return True
    ratio = (own.width * reference.height) / (own.height * reference.width)
    return abs(ratio - 1) <= 1 / min(own.width, own.height, reference.width, reference.height)


def _resized(own: Camera, width: int, height: int, resize: str) -> Camera:
    """The camera for the photo of this size, from which its own image was made by `resize`."""
    if resize == "stretch":
        return own.scaled_to(width, height)
    scales = width / own.width, height / own.height
    # A padded image holds the whole photo, and a cropped one lies within it.
    return own.centred_in(width, height, max(scales) if resize == "pad" else min(scales))
