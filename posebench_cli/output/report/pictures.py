"""Pictures as data URIs, so that the page loads nothing."""

import base64
import io
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from posebench_cli.arrays import Floats
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.output.report import palette
from posebench_cli.pipeline import scenes

_PHOTO_SIZE = (600, 800)


def data_uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def photo_files(pattern: str, matched: Iterable[MatchedScene]) -> list[Path]:
    """Every photo that a report on these scenes may show. The folder may hold `{scene}`."""
    found = []
    for scene in matched:
        folder = Path(scenes.fill(pattern, scene.name))
        found += [_photo_file(folder, name) for name in scene.queries.names]
    return [path for path in found if path]


def _photo_file(folder: Path, name: str) -> Path | None:
    """No name or link leads out of the folder."""
    try:
        path = (folder / name.replace("\\", "/")).resolve()
        return path if path.is_relative_to(folder.resolve()) and path.is_file() else None
    except (OSError, ValueError, RuntimeError):
        return None


def photo(folder: Path, name: str) -> str | None:
    """Re-encoded small, which also drops its metadata."""
    path = _photo_file(folder, name)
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
