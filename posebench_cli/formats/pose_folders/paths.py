"""Finding the way in the folders of a dataset that has a pose file for each frame."""

import os
import re
from pathlib import Path

from posebench_cli.findings import InputError

POSE_ENDING = ".pose.txt"
RIO10_SEQUENCE = re.compile(r"seq\d\d_\d\d")


def names_in(folder: Path) -> list[str]:
    """The sorted names in a folder, without hidden files such as macOS's `._` copies."""
    try:
        return sorted(name for name in os.listdir(folder) if name[0] != ".")  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise InputError(f"{folder}: cannot be read: {error.strerror}") from None


def parent_of(folder: Path) -> Path:
    """The folder's parent, even if the folder is given as `.` or `..`."""
    return folder.parent if folder.name not in ("", "..") else folder / ".."


def frame_stem(name: str) -> str:
    """What the files of one frame share: `a.pose.txt` and `a.color.png` both give `a`."""
    stem = name.rpartition(".")[0]
    return stem.removesuffix(".pose").removesuffix(".color").removesuffix(".calibration")
