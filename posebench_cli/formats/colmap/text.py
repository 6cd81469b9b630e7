"""COLMAP's text files. Counts in their comments are often wrong, and are not read."""

import re
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from posebench_cli import names
from posebench_cli.arrays import Floats, Ints
from posebench_cli.findings import InputError, line_error
from posebench_cli.formats import files, limits
from posebench_cli.formats.colmap.records import IDENTITY, Frame, Image, Points, Pose, Rigs
from posebench_cli.formats.models.number_fields import Tokens, repeated_fields
from posebench_cli.geometry.cameras import Camera

_IMAGE = "IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME"
_IMAGE_LINE = re.compile(rb"(\d{1,20})((?:[\s,]+[^\s,]+){7})[\s,]+(\d{1,20})[\s,]+(\S.*)")
_NUMBERS = re.compile(rb"[-+.,\deE\s]+")
_MAX_IMAGE_LINE_BYTES = 2 * names.MAX_NAME_LENGTH


def recognises_images(head: bytes) -> bool:
    """Whether a file starts like `images.txt`, which would otherwise pass for a pose list."""
    lines = [line.strip() for line in head.splitlines()]
    first = next((line for line in lines if line and not line.startswith(b"#")), b"")
    match = _match_image(first)
    return match is not None and (
        b"POINTS2D" in head or names.has_extension(files.decode_name(match[4]))
    )


def _fields(line: bytes) -> list[bytes]:
    """Some writers put commas between the fields."""
    return line.replace(b",", b" ").split()


def _match_image(line: bytes) -> re.Match[bytes] | None:
    """Match an image's line, but not a line of keypoints.

    The two do not simply alternate, since writers often leave out an empty line of keypoints.
    """
    match = _IMAGE_LINE.fullmatch(line.strip()) if len(line) < _MAX_IMAGE_LINE_BYTES else None
    is_keypoints = match and _NUMBERS.fullmatch(match[4]) and len(_fields(match[4])) > 1
    return None if is_keypoints else match


def read_cameras(path: Path) -> list[tuple[int, Camera]]:
    make_camera = cache(Camera)
    cameras = []
    for number, line in files.data_lines(path):
        with files.reading_line(path, number, "CAMERA_ID MODEL WIDTH HEIGHT PARAMS[]"):
            fields = _fields(line)
            camera_id = int(fields[0])
            width = int(float(fields[2]))
            height = int(float(fields[3]))
            params = tuple(map(float, fields[4:]))
            model = files.decode_name(fields[1]).upper()
        try:
            cameras.append((camera_id, make_camera(model, width, height, params)))
        except ValueError as error:
            raise line_error(path, number, str(error)) from None
    return cameras


def read_images(path: Path) -> list[Image]:
    images: list[Image] = []
    for number, offset, line in files.model_lines(path):
        if line.isspace() or line[:80].lstrip().startswith(b"#"):
            continue
        if match := _match_image(line):
            with files.reading_line(path, number, _IMAGE):
                pose = _pose(_fields(match[2]))
            if b"\0" in match[4]:
                raise files.unreadable_line(path, number, _IMAGE)
            name = files.decode_name(match[4])
            images.append(Image(int(match[1]), pose, int(match[3]), name, 0, 0))
            limits.require_within(path, len(images))
        elif images and not images[-1].keypoints_line and _starts_like_keypoints(line):
            images[-1] = images[-1]._replace(
                keypoints_offset=offset, keypoints_bytes=len(line), keypoints_line=number
            )
        else:
            raise files.unreadable_line(path, number, _IMAGE)
    return images


def _starts_like_keypoints(line: bytes) -> bool:
    third = _fields(line[:200])[2:3]
    return bool(third) and third[0].removeprefix(b"-").isdigit()


def parse_keypoints(
    path: Path, image: Image, data: bytes, with_pixels: bool
) -> tuple[Ints, Floats | None]:
    with files.reading_line(path, image.keypoints_line, "X Y POINT3D_ID, repeated"):
        tokens = Tokens(data)
        if len(tokens) % 3:
            raise ValueError
        ids = tokens.integers(np.arange(2, len(tokens), 3))
        observing = (ids != -1).nonzero()[0]
        pixels = tokens.floats(3 * observing, 2) if with_pixels else None
        return ids[observing], pixels


def read_points(path: Path) -> Points:
    blocks = [_parse_points(b"")]  # An empty block gives a file without points its shapes.
    count = 0
    for first_line, _, block in files.model_lines(path, least_bytes=2**18):
        try:
            blocks.append(_parse_points(block))
        except ValueError:
            # Parse the block again a line at a time, to name the line that is wrong.
            for number, line in enumerate(block.split(b"\n"), first_line):
                with files.reading_line(path, number, "POINT3D_ID X Y Z R G B ERROR TRACK[]"):
                    _parse_points(line)
            raise
        count += len(blocks[-1][0])
        if count > limits.MAX_POINTS:
            raise InputError(f"{path}: over the limit of {limits.MAX_POINTS:,} points")
    return Points(*map(np.concatenate, zip(*blocks, strict=True)))


def _parse_points(text: bytes) -> tuple[Ints, Floats, Ints, Ints]:
    """The fields of `Points`: ids, (n, 3) positions, track lengths and the tracks' images."""
    tokens = Tokens(text)
    firsts, sizes = tokens.data_lines()
    if ((sizes < 8) | (sizes % 2 == 1)).any():
        raise ValueError
    lengths = sizes // 2 - 4
    tokens.integers((firsts + sizes - 1)[lengths > 0])  # Only to notice a padded line.
    track_fields = repeated_fields(firsts + 8, lengths, 2)
    xyz = tokens.floats(firsts + 1, 3)
    return tokens.integers(firsts), xyz, lengths, tokens.integers(track_fields).astype(np.uint32)


def _pose(fields: list[bytes]) -> Pose:
    if len(fields) != 7:
        raise ValueError
    return tuple(float(field.removesuffix(b"(ind)")) for field in fields)  # Windows' -nan(ind).


def read_rigs(path: Path) -> Rigs:
    rigs: Rigs = {}
    for number, line in files.data_lines(path):
        with files.reading_line(path, number, "RIG_ID NUM_SENSORS REF_SENSOR SENSORS[]"):
            fields = iter(_fields(line))
            rig = rigs[int(next(fields))] = {}
            for index in range(int(next(fields))):
                kind = next(fields)
                sensor_id = int(next(fields))
                pose: Pose | None = IDENTITY  # The first sensor defines the rig's frame.
                if index > 0:
                    has_pose = int(next(fields))
                    pose = _pose(list(islice(fields, 7))) if has_pose else None
                if kind == b"CAMERA":
                    rig[sensor_id] = pose
            if next(fields, None):
                raise ValueError
    return rigs


def read_frames(path: Path) -> list[Frame]:
    frames = []
    for number, line in files.data_lines(path):
        with files.reading_line(path, number, "FRAME_ID RIG_ID POSE NUM_DATA_IDS DATA_IDS[]"):
            fields = _fields(line)
            if len(fields) != 10 + 3 * int(fields[9]):
                raise ValueError
            data = zip(fields[10::3], fields[12::3], strict=True)
            image_ids = [int(image_id) for kind, image_id in data if kind == b"CAMERA"]
            frames.append(Frame(int(fields[1]), _pose(fields[2:9]), image_ids))
    return frames
