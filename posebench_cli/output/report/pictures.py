"""Pictures as data URIs, so that the page loads nothing."""

import base64
import io
from pathlib import Path

import numpy as np
from PIL import Image

from posebench_cli.arrays import Floats
from posebench_cli.formats.images import photos
from posebench_cli.output.report import palette

_PHOTO_SIZE = (600, 800)


def data_uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def photo(folder: Path, name: str) -> str | None:
    """Re-encoded small, which also drops its metadata."""
    path = photos.file_in(folder, name)
    if path is None:
        return None
    try:
        with Image.open(path, formats=["JPEG", "PNG", "TIFF", "BMP", "PPM", "WEBP"]) as whole:
            whole.draft("RGB", _PHOTO_SIZE)  # A JPEG is then decoded at a fraction of its size.
            small = _with_eight_bits(whole).convert("RGB")
    except (OSError, ValueError, RuntimeError, Image.DecompressionBombError):
        return None
    small.thumbnail(_PHOTO_SIZE)
    small.info.clear()
    return _encoded(small, "jpeg")


def _with_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow clips deeper greys at 255, so they are scaled here from the range of their type."""
    if not image.mode.startswith(("I", "F")):
        return image
    greys = np.nan_to_num(np.asarray(image, np.float32), posinf=0).clip(min=0)
    white = max(1 if image.mode == "F" else 2**16 - 1, greys.max())
    return Image.fromarray(np.rint(255 * (greys / white)).astype(np.uint8))


def heat_map(multiples: Floats) -> str:
    """Of (rows, columns) errors in multiples of the threshold. It is clear where they are NaN."""
    known = ~np.isnan(multiples)
    rgba = np.zeros((*multiples.shape, 4), np.uint8)
    rgba[known] = np.rint(255 * palette.RGBA[palette.levels(multiples[known])])
    return _encoded(Image.fromarray(rgba), "png")


def _encoded(image: Image.Image, file_format: str) -> str:
    stream = io.BytesIO()
    image.save(stream, file_format)
    return data_uri(f"image/{file_format}", stream.getvalue())
