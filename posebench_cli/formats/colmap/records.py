"""What the binary and the text files both hold."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from posebench_cli.arrays import Floats, Ints

Pose: TypeAlias = tuple[float, ...]
"""qw qx qy qz tx ty tz"""
IDENTITY: Pose = (1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)

Rigs: TypeAlias = dict[int, dict[int, Pose | None]]
"""By rig id and camera id, `cam_from_rig` where it is known."""


class Image(NamedTuple):
    id: int
    cam_from_world: Pose
    camera_id: int
    name: str
    keypoints_offset: int
    keypoints_bytes: int
    keypoints_line: int = 0
    """The number of the keypoints' line in a text file, or 0 if there is no such line."""


class Frame(NamedTuple):
    rig_id: int
    rig_from_world: Pose
    image_ids: list[int]


@dataclass(frozen=True, eq=False)
class Points:
    ids: Ints
    """Unsigned ids, held as int64 with the same bits."""
    xyz: Floats
    track_lengths: Ints
    track_image_ids: Ints | None = None
    """The image of each track entry, from a text file. Only these reveal a cut `images.txt`."""
