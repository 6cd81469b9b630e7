"""What the papers on each benchmark use. The manual gives the source of each value."""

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
class OutlierBounds:
    """The errors from which on a pose is worse than none."""

    position_m: float
    rotation_deg: float
    dcre: float


@dataclass(frozen=True, kw_only=True)
class SceneUpload:
    """What a server takes as a zip archive with a file for each scene."""

    file_name: str
    """With `{scene}` in it."""
    splits: Mapping[str, tuple[str, ...]]
    """The scenes of each."""
    if_absent: str
    """A sentence on what the server does with a scene that has no file."""


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """What is known of a dataset, and how its papers print it. The defaults assume nothing."""

    # These are the defaults of the settings of the same names, and are read from there.
    thresholds: tuple[float, ...] = (10.0, 20.0, 50.0, 100.0)
    pixel_error: str = "max"
    points: str = "observed"
    pose_thresholds: tuple[tuple[float, float], ...] = ((0.25, 2), (0.5, 5), (5, 10))
    depth_range: tuple[float, ...] = ()
    length_unit: str = ""
    confidence_column: int | None = None

    in_metres: bool = False
    rank_by: str | None = None
    is_pooled: bool = False
    """Whether its figures are over all the images together, and not means over the scenes."""
    has_separate_photos: bool = False
    """Whether its queries are independent of each other, unlike the frames of a video."""
    dcre_thresholds: tuple[float, ...] = ()
    """As shares of the image's diagonal."""
    outliers: OutlierBounds | None = None
    projects_behind: bool = False
    """Whether a virtual point behind the estimate is projected all the same, and so no failure."""
    fixed_decimals: bool = False
    """Whether the papers print every length with the same number of decimals."""
    scenes: Mapping[str, str] = field(default_factory=dict)
    """Printed names, by the name in paths and in the papers' order."""
    lists: tuple[str, ...] = ()
    """The words by which query lists are printed, if their labels start with one."""
    pinhole: tuple[int, int, float] | None = None
    """Width, height and focal length, with the principal point at the centre."""
    pinholes: Mapping[str, tuple[int, int, tuple[float, ...]]] = field(default_factory=dict)
    """By the images' folder: width, height, and fx fy cx cy."""
    depth_sensor: DepthSensor | None = None
    """Where the dataset's depth maps are not registered to its photos."""
    cell: tuple[str, ...] | None = None
    """The metrics in a cell of the wide table. If it is empty, a cell has every pose threshold.
    None leaves the choice to the ranking."""
    leaderboard: tuple[str, ...] = ()
    """The kinds of metric that the wide table has as its columns, in place of the scenes."""
    averages_medians: bool = False
    """Whether the leaderboard's medians are means over the scenes, although it pools the rest."""
    closing_recalls: bool = False
    """Whether the wide table ends with the mean accuracy at each pose threshold."""
    colour_from_depth: tuple[float, ...] | None = None
    """qw qx qy qz tx ty tz, to move the dataset's pose files to the camera that took the photos."""
    other_camera: str | None = None
    """The benchmark that takes the same pose files for the other of the two cameras."""
    uploaded: bool = False
    """Whether it is scored by visuallocalization.net, which takes base names in a plain list."""
    scene_upload: SceneUpload | None = None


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
RIO10_PHOTO_SIZE = (540, 960)
_RIO10_SCENES_BY_CAMERA = {
    (756.026, 756.832, 270.418, 492.889): (1, 3, 4, 6, 10),
    (758.792, 760.051, 266.208, 485.693): (2, 9),
    (760.420, 761.683, 268.747, 486.778): (5, 7),
    (757.958, 759.273, 263.450, 490.819): (8,),
}
"""The cameras of the validation sequences, which are the only queries with public poses."""
_LEADERBOARD = Dataset(in_metres=True, length_unit="m", is_pooled=True, pixel_error="mean")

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
        has_separate_photos=True,
    ),
    "rio10": replace(
        _LEADERBOARD,
        points="depth",
        pose_thresholds=((0.05, 5),),
        dcre_thresholds=(0.05, 0.15),
        outliers=OutlierBounds(position_m=0.5, rotation_deg=25, dcre=0.5),
        rank_by="dcre@0.05",
        pinholes={
            f"seq{scene:02}_02": (*RIO10_PHOTO_SIZE, params)
            for params, scenes in _RIO10_SCENES_BY_CAMERA.items()
            for scene in scenes
        },
        leaderboard=("pose", *_MEDIANS, "dcre", "coverage", "pose_outliers", "dcre_outliers"),
    ),
    "mapfree": replace(
        _LEADERBOARD,
        points="virtual",
        projects_behind=True,
        thresholds=(90,),
        confidence_column=9,
        pose_thresholds=((0.25, 5),),
        rank_by="reproj_ap@90",
        averages_medians=True,
        leaderboard=(
            *("reproj_ap", "reproj", "median_reproj_px"),
            *("pose_ap", "pose", *_MEDIANS, "coverage"),
        ),
        scene_upload=SceneUpload(
            file_name="pose_{scene}.txt",
            splits={
                "validation": tuple(f"s{number:05}" for number in range(460, 525)),
                "test": tuple(f"s{number:05}" for number in range(525, 655)),
            },
            if_absent="The official scorer counts every frame of such a scene as a failure, and "
            "not every fifth. An empty file avoids that",
        ),
    ),
}
PUBLISHED_SCENES = frozenset(scene for dataset in BENCHMARKS.values() for scene in dataset.scenes)
