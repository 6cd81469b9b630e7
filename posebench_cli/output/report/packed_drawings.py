"""The numbers from which the page draws any image, packed for `data.js`."""

import base64
from typing import Any

import numpy as np
import pandas as pd

from posebench_cli.arrays import Floats
from posebench_cli.metrics.metric import length_unit
from posebench_cli.output.report import pictures
from posebench_cli.points.views import Drawing
from posebench_cli.results.scores import Scores
from posebench_cli.results.single_images import Moves, SingleImages

_LARGEST = 1e30


def data(result: Scores, images: SingleImages, rows: pd.DataFrame) -> dict[str, Any]:
    """`rows` is the table of images. Records and heat maps go by its rows, and photos by image."""
    records = []
    heat = {}
    keys = zip(rows["method"].tolist(), rows["_run"].tolist(), rows["_image"].tolist(), strict=True)
    for row, (label, run, image) in enumerate(keys):
        moves = images.moves[label][run]
        records.append(_packed(_record(images.frames_px[image], moves, image)))
        points = moves.points.get(image)
        if points and points.heat is not None:
            heat[row] = pictures.heat_map(points.heat / images.threshold_px)
    unit = length_unit(result.settings)
    return {
        "records": records,
        "heat": heat,
        "photos": _photos(images),
        "detailed": list(images.detailed),
        "wantsPhotos": any(scene.photo_folder for scene in images.scenes),
        "length": {"words": unit.words, "symbol": unit.symbol, "factor": unit.shown},
    }


def _record(frame_px: Floats, moves: Moves, image: int) -> Floats:
    """The frame (3), the offset (3) and the turn (3).

    With points, the maximum without the deciding one follows, and then four numbers for each.
    """
    pose = [moves.offsets[image], moves.turns_rad[image]]
    points = moves.points.get(image)
    if points is None:
        return np.concatenate([frame_px, *pose])
    if np.isnan(frame_px[0]):  # A camera without a size gets a frame that holds its points.
        frame_px = np.append(points.pixels.max(axis=0).clip(min=1), np.nan)
    return np.concatenate([frame_px, *pose, [points.runner_up_px], _arrows(points, frame_px)])


def _arrows(points: Drawing, frame_px: Floats) -> Floats:
    """Each point's pixel from the middle of the frame, and its offset. The deciding one leads."""
    arrows = np.concatenate([points.pixels - frame_px[:2] / 2, points.offsets_px], axis=1)
    if points.deciding:
        arrows = np.roll(arrows, -points.deciding, axis=0)
    return arrows.ravel()


def _packed(numbers: Floats) -> str:
    """As bfloat16, the upper half of a float32. That is exact to 0.4 %, at any magnitude."""
    bounded = np.where(np.isfinite(numbers), numbers.clip(-_LARGEST, _LARGEST), np.nan)
    bits = bounded.astype(np.float32).view(np.uint32)
    rounded = (bits + 0x8000) >> 16
    return base64.b64encode(rounded.astype("<u2").tobytes()).decode()


def _photos(images: SingleImages) -> dict[int, str]:
    found = {}
    for image in images.detailed:
        scene = next(each for each in images.scenes if image < each.rows.stop)
        name = scene.names[image - scene.rows.start]
        if scene.photo_folder and (photo := pictures.photo(scene.photo_folder, name)):
            found[image] = photo
    return found
