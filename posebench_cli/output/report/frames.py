"""A worst image for the report: its frame, its arrows and perhaps its photo."""

import base64
import io
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from posebench_cli.api.evaluation import Evaluation
from posebench_cli.arrays import Floats
from posebench_cli.metrics import reprojection
from posebench_cli.pipeline import scenes

WIDTH = 600
"""Of every frame, in the units of its drawing."""
_LONGEST_ARROW = WIDTH / 5


@dataclass(frozen=True)
class Arrows:
    scene: str
    name: str
    max_reproj_px: float
    width: int
    height: int
    pixels: Floats
    offsets_px: Floats


def worst(result: Evaluation) -> list[Arrows]:
    run, found = result.runs[0], []
    places = [
        (scene, query) for scene in result.scenes for query in range(len(scene.queries.names))
    ]
    errors = run.table["max_reproj_px"][run.table["status"].isin(["ok", "unprojectable"])]
    for row in errors.nlargest(12).index:
        scene, query = places[row]
        if drawn := reprojection.drawing(scene, run.index, query, result.settings):
            size, name = (drawn[0].width, drawn[0].height), scene.queries.names[query]
            found.append(Arrows(scene.name, name, errors[row], *size, *drawn[1][:2]))
    return found


@dataclass(frozen=True)
class Frame:
    arrows: Arrows
    height: int
    magnification: float
    lines: list[list[float]]
    """x1, y1, x2, y2."""
    lost: list[list[float]]
    """Points that the estimate cannot project."""
    photo: str | None


def draw(arrows: Arrows, photos: Path | None) -> Frame:
    size = np.array([arrows.width, arrows.height])
    if not size.all():
        size = arrows.pixels.max(axis=0).clip(min=1)
    zoom = WIDTH / size[0]
    starts, offsets = arrows.pixels * zoom, arrows.offsets_px * zoom
    projected = np.isfinite(offsets).all(axis=1)
    lengths = np.hypot(*offsets[projected].T)
    magnification = _magnification(float(np.quantile(lengths, 0.9)) if len(lengths) else 0)
    ends = (starts + magnification * offsets).clip(-1e5, 1e5)
    return Frame(
        arrows,
        int(np.clip(round(size[1] * zoom), 1, 10 * WIDTH)),
        magnification,
        np.hstack([starts, ends])[projected].round(1).tolist(),
        starts[~projected].round(1).tolist(),
        _photo(Path(scenes.fill(photos, arrows.scene)), arrows.name) if photos else None,
    )


def data_uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _magnification(length: float) -> float:
    """A round factor that makes arrows visible but keeps them in the frame; 1 if that does."""
    if length < 1e-9 or _LONGEST_ARROW / 8 < length < _LONGEST_ARROW:
        return 1
    ideal = _LONGEST_ARROW / 2 / length
    power = 10.0 ** math.floor(math.log10(ideal))
    return max(step * power for step in (1, 2, 5) if step == 1 or step * power <= ideal)


def _photo(folder: Path, name: str) -> str | None:
    """Re-encoded small, which also drops its metadata. No name or link leads out of the folder."""
    try:
        path = (folder / name.replace("\\", "/")).resolve()
        if not (path.is_relative_to(folder.resolve()) and path.is_file()):
            return None
        with Image.open(path, formats=["JPEG", "PNG", "TIFF", "BMP", "PPM", "WEBP"]) as photo:
            photo.thumbnail((WIDTH, 2 * WIDTH))
            small = Image.frombytes("RGB", photo.size, photo.convert("RGB").tobytes())
    except (OSError, ValueError, RuntimeError, Image.DecompressionBombError):
        return None
    stream = io.BytesIO()
    small.save(stream, "JPEG", quality=75)
    return data_uri("image/jpeg", stream.getvalue())
