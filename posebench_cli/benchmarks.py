"""What the papers on each benchmark use. `docs/benchmarks.md` gives the source of each value."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

_MEDIANS = ("median_position_error", "median_rotation_error_deg")


@dataclass(frozen=True, kw_only=True)
class DepthSensor:
    """A depth camera beside the one that took the photos."""

    pinhole: tuple[int, int, float]
    """Width, height and focal length, with the principal point at the centre."""
    colour_from_depth: tuple[float, ...]
    """qw qx qy qz tx ty tz, in metres."""


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """What is known of a dataset, and how its papers print it. The defaults assume nothing."""

    # These are the defaults of the settings of the same names, and are read from there.
    pose_thresholds: tuple[tuple[float, float], ...] = ((0.25, 2), (0.5, 5), (5, 10))
    depth_range: tuple[float, ...] = ()
    length_unit: str = ""
    confidence_column: int | None = None

    in_metres: bool = False
    rank_by: str | None = None
    fixed_decimals: bool = False
    """Whether the papers print every length with the same number of decimals."""
    scenes: Mapping[str, str] = field(default_factory=dict)
    """Printed names, by the name in paths and in the papers' order."""
    lists: tuple[str, ...] = ()
    """The words by which query lists are printed, if their labels start with one."""
    pinhole: tuple[int, int, float] | None = None
    """Width, height and focal length, with the principal point at the centre."""
    depth_sensor: DepthSensor | None = None
    """Where the dataset's depth maps are not registered to its photos."""
    cell: tuple[str, ...] | None = None
    """The metrics in a cell of the wide table. If it is empty, a cell has every pose threshold.
    None leaves the choice to the ranking."""
    closing_recalls: bool = False
    """Whether the wide table ends with the mean accuracy at each pose threshold."""
    colour_from_depth: tuple[float, ...] | None = None
    """qw qx qy qz tx ty tz, to move the dataset's pose files to the camera that took the photos."""
    other_camera: str | None = None
    """The benchmark that takes the same pose files for the other of the two cameras."""
    uploaded: bool = False
    """Whether it is scored by visuallocalization.net, which takes base names in a plain list."""


ANY_DATASET = Dataset()
_PUBLISHED = Dataset(in_metres=True, length_unit="cm", fixed_decimals=True, cell=_MEDIANS)
_KINECT = DepthSensor(
    pinhole=(640, 480, 585.0),
    colour_from_depth=(
        *(0.99998297, 0.00408064, -0.00394659, -0.00135438),
        *(-0.02555894, 0.0001011, 0.00203183),
    ),
)
_SEVEN_SCENES = replace(
    _PUBLISHED,
    pose_thresholds=((0.05, 5), (0.02, 2)),
    rank_by="pose@0.05/5",
    scenes={name: name.title() for name in ("chess", "fire", "heads", "office", "pumpkin")}
    | {"redkitchen": "Kitchen", "stairs": "Stairs"},
    pinhole=(640, 480, 525.0),
    depth_range=(0.3, 10),
    depth_sensor=_KINECT,
    closing_recalls=True,
)
_ROOMS = {
    "apt1": ("kitchen", "living"),
    "apt2": ("bed", "kitchen", "living", "luke"),
    "office1": ("gates362", "gates381", "lounge", "manolis"),
    "office2": ("5a", "5b"),
}

BENCHMARKS = {
    "7scenes": replace(_SEVEN_SCENES, other_camera="7scenes-calibrated"),
    "7scenes-calibrated": replace(
        _SEVEN_SCENES, colour_from_depth=_KINECT.colour_from_depth, other_camera="7scenes"
    ),
    "12scenes": replace(
        _SEVEN_SCENES,
        scenes={
            f"{place}_{room}": f"{place.title()} {room}"
            for place, rooms in _ROOMS.items()
            for room in rooms
        },
        pinhole=(1296, 968, 1155.915),
        depth_sensor=None,
    ),
    "cambridge": replace(
        _PUBLISHED,
        pose_thresholds=((0.05, 5), (0.25, 2), (0.5, 5)),
        rank_by="median_position_error",
        scenes={
            "GreatCourt": "Court",
            "KingsCollege": "King's",
            "OldHospital": "Hospital",
            "ShopFacade": "Shop",
            "StMarysChurch": "St Mary's",
        },
    ),
    "aachen": replace(
        _PUBLISHED,
        pose_thresholds=((0.25, 2), (0.5, 5), (5, 10)),
        rank_by="pose@0.25/2",
        length_unit="m",
        lists=("day", "night"),
        cell=(),
        uploaded=True,
    ),
}
PUBLISHED_SCENES = frozenset(scene for dataset in BENCHMARKS.values() for scene in dataset.scenes)
