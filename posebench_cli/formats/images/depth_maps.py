"""Finding and reading depth maps: 16-bit PNG, numpy's .npy, and COLMAP's."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posebench_cli.findings import InputError, shorten
from posebench_cli.formats import files
from posebench_cli.formats.pose_folders.paths import RIO10_SEQUENCE
from posebench_cli.names import without_extension

MAX_PIXELS = 2**26
_ENDINGS = (".depth.png", ".rendered.depth.png", ".depth.npy", ".npy", ".png")
_COLMAP_ENDINGS = (".geometric.bin", ".photometric.bin")
_COLMAP_HEADER = re.compile(rb"([0-9]{1,9})&([0-9]{1,9})&([0-9]{1,9})&")


def find(folder: Path, names: Iterable[str]) -> dict[str, Path]:
    """Each image's file, which may be a link. No two share one, and no name leaves the folder."""
    if not files.is_folder(folder):
        raise InputError(f"{folder}: is not a folder. --depth takes the folder of the depth maps")
    owners: dict[Path, str] = {}
    for name in names:
        path = file_of(folder, name)
        if path is None:
            raise _absent(folder, name)
        if owners.setdefault(path, name) != name:
            raise InputError(
                f"{path}: would be the depth map of both {owners[path]!r} and {name!r}. "
                "Keep a map for each, in folders like those of the images"
            )
    return {name: path for path, name in owners.items()}


def read(path: Path) -> NDArray[Any]:
    """(height, width) integers or floats, as they are stored."""
    head = files.head_of(path)
    try:
        if head.startswith(b"\x89PNG"):
            return _read_png(path)
        if head.startswith(b"\x93NUMPY"):
            return _read_npy(path)
        if header := _COLMAP_HEADER.match(head):
            return _read_colmap(path, header)
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError, TypeError, OverflowError, TokenError):
        raise InputError(f"{path}: the depth map is cut or damaged. Copy it again") from None
    raise InputError(f"{path}: is not a 16-bit PNG, a .npy array or a COLMAP depth map")


def file_of(folder: Path, name: str) -> Path | None:
    """The first file that may be this image's depth map."""
    for place in _places(name):
        for candidate in _file_names(place):
            if os.path.isfile(folder / candidate):  # noqa: PTH113  Never raises.
                return folder / candidate
    return None


def _file_names(image: str) -> list[str]:
    """What the depth map of an image may be called, with the likeliest first."""
    found = [image + ending for ending in (*_COLMAP_ENDINGS, ".npy")]
    stem = without_extension(image)
    stems = dict.fromkeys([stem.removesuffix(".color"), stem])
    # A PNG with the image's own stem comes last, since it may be the photo.
    for ending in _ENDINGS:
        found += [each + ending for each in stems]
    return found


def _places(name: str) -> list[str]:
    """The image's path below the folder, and then its base name."""
    relative = Path(os.path.normpath(name.replace("\\", "/")))
    stays_inside = not relative.anchor and ".." not in relative.parts
    places = [str(relative) if stays_inside else relative.name]
    if RIO10_SEQUENCE.fullmatch(sequence := str(relative.parent)):
        # RIO10 keeps `seq01_02` in `seq01`, which its names leave out.
        places.append(str(sequence.partition("_")[0] / relative))
    return list(dict.fromkeys([*places, relative.name]))


def _absent(folder: Path, name: str) -> InputError:
    stem = shorten(without_extension(_places(name)[0]).removesuffix(".color"), 160)
    return InputError(
        f"{folder}: has no depth map for {shorten(name, 160)!r}, such as {stem}.depth.png, "
        f"{stem}.png or {stem}.npy. Give the folder where the images' names start, "
        "or choose the images that have depth with --queries"
    )


def _read_png(path: Path) -> NDArray[Any]:
    from PIL.PngImagePlugin import PngImageFile

    with PngImageFile(path) as image:
        _require_size(path, image.height, image.width)
        if image.mode != "I;16":
            raise InputError(
                f"{path}: is an 8-bit or colour image, so a photo or a picture of depth. "
                "A depth map has one channel of 16 bits"
            )
        return np.asarray(image)


def _read_npy(path: Path) -> NDArray[Any]:
    # Mapping checks the file's length before any memory is taken, and never unpickles.
    array = np.lib.format.open_memmap(path, "r")
    plane = array.squeeze() if array.ndim > 2 else array
    if plane.ndim != 2 or plane.dtype.kind not in "fiu" or plane.itemsize < 2:
        raise InputError(
            f"{path}: holds {shorten(f'{array.dtype} in the shape {array.shape}')}. "
            "A depth map is a 2D array of floats, or of integers with 16 bits or more"
        )
    _require_size(path, *plane.shape)
    return np.array(plane, order="C")


def _read_colmap(path: Path, header: re.Match[bytes]) -> NDArray[Any]:
    width, height, channels = map(int, header.groups())
    if channels != 1:
        raise InputError(f"{path}: has {channels} channels. Is it a normal map, not a depth map?")
    _require_size(path, height, width)
    if path.stat().st_size != header.end() + 4 * width * height:
        raise ValueError
    return np.fromfile(path, "<f4", offset=header.end()).reshape(height, width)


def _require_size(path: Path, height: int, width: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise InputError(
            f"{path}: has {width} x {height} pixels, but a depth map has 1 to {MAX_PIXELS:,}"
        )
