"""Checks across the files of one model."""

import os
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from posebench_cli.findings import Code, Finding, InputError, counted
from posebench_cli.formats import files
from posebench_cli.formats.colmap.observations import read_keypoints
from posebench_cli.formats.colmap.records import Frame, Image, Points, Rigs
from posebench_cli.geometry import rotations
from posebench_cli.geometry.poses import Poses

# Wide enough for text written with six digits.
_ROUNDING = 3e-5


def require_unique(path: Path, what: str, values: Sequence[Hashable]) -> None:
    if len(set(values)) < len(values):
        [(repeated, _)] = Counter(values).most_common(1)
        raise InputError(f"{path}: the {what} {repeated!r} is used twice")


def require_frames_agree(path: Path, images: list[Image], rigs: Rigs, frames: list[Frame]) -> None:
    """COLMAP reads poses from `frames`, most other tools from `images`; they must be the same."""
    frames_path = path.with_stem("frames")
    # An image without a pose is never scored, whatever its frame says.
    posed = Poses.from_rows(np.array([image.cam_from_world for image in images])).valid
    images = list(compress(images, posed))
    frame_of_image = {image_id: frame for frame in frames for image_id in frame.image_ids}
    chains = []
    for image in images:
        frame = frame_of_image.get(image.id)
        if frame is None:
            raise InputError(
                f"{frames_path}: lacks {image.name!r}, which {path} has. One of them is cut or was "
                "edited; to use the images file alone, delete the frames and rigs files"
            )
        cam_from_rig = rigs.get(frame.rig_id, {}).get(image.camera_id)
        if cam_from_rig is None:
            raise InputError(
                f"{path.with_stem('rigs')}: gives no pose for camera {image.camera_id} in rig "
                f"{frame.rig_id}, which {frames_path.name} and {path.name} need"
            )
        chains.append((image.cam_from_world, cam_from_rig, frame.rig_from_world))
    rows = np.reshape(chains, (-1, 3, 7))
    stored = Poses.from_rows(rows[:, 0])
    mounted = Poses.from_rows(rows[:, 1])
    rig = Poses.from_rows(rows[:, 2])
    composed = mounted @ rig
    size = np.linalg.norm(rig.translation, axis=1) + np.linalg.norm(mounted.translation, axis=1)
    moved = np.linalg.norm(stored.translation - composed.translation, axis=1)
    turned = rotations.angle_between_rad(stored.wxyz, composed.wxyz)
    agree = (moved <= _ROUNDING * size + 1e-12) & (turned <= _ROUNDING)
    if not agree.all():
        raise InputError(
            f"{path} and {frames_path} give different poses for {images[agree.argmin()].name!r}. "
            "Another tool edited one; if the images file is right, delete the frames and rigs files"
        )


def check_images_text(path: Path, images: list[Image], points: Points) -> list[Finding]:
    """A cut `images.txt` still parses, but the tracks then name what it has lost."""
    tracked = points.track_image_ids
    if tracked is None:
        return []
    lost = set(pd.unique(tracked).tolist()) - {image.id for image in images}
    last = images[-1]
    has_keypoints = any(image.keypoints_line for image in images)
    others_have_keypoints = all(image.keypoints_line for image in images[:-1])
    cut_before_line = not last.keypoints_line and has_keypoints and others_have_keypoints
    if cut_before_line or not ends_with_line_end(path):
        expected = np.repeat(points.ids, points.track_lengths)[tracked == last.id]
        observed, _ = read_keypoints(path, last, with_pixels=False)
        kept = np.isin(expected, observed).all()
        if lost or (has_keypoints and not kept):
            raise InputError(f"{path}: cut short at the image {last.name!r}. Copy it again")
    # It ends after a whole image, as it does when people remove images by hand.
    message = f"lacks {counted(len(lost), 'image')} that points3D.txt refers to. Is that intended?"
    return [Finding(Code.MAYBE_CUT, message, str(path))] if lost else []


def ends_with_line_end(path: Path) -> bool:
    with files.opened(path) as stream:
        stream.seek(max(stream.seek(0, os.SEEK_END) - 1, 0))
        return stream.read(1).isspace()
