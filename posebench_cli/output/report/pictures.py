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
            whole.thumbnail(_PHOTO_SIZE)
            small = Image.frombytes("RGB", whole.size, whole.convert("RGB").tobytes())
    except (OSError, ValueError, RuntimeError, Image.DecompressionBombError):
        return None
    return _encoded(small, "jpeg")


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
