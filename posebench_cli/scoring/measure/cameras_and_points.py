"""Give a matched scene its cameras and its points, from wherever the user has them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from posebench_cli import names
from posebench_cli.findings import InputError, raise_first, shorten
from posebench_cli.formats import files
from posebench_cli.formats.colmap import model as colmap
from posebench_cli.formats.images import depth_maps
from posebench_cli.formats.inputs import read_poses
from posebench_cli.formats.lists import camera_list
from posebench_cli.formats.models import ply
from posebench_cli.geometry.cameras import Camera
from posebench_cli.geometry.poses import spread
from posebench_cli.matching.by_name import Matcher
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.points import visible
from posebench_cli.points.sources import doubts
from posebench_cli.points.supply import Sensor, Supply
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.records.structure import Structure
from posebench_cli.scoring.load import scenes
from posebench_cli.settings import Settings

_Cameras = Sequence[Camera | None]
_OTHER_POINTS = "Points can come from --map, --depth or --points virtual"
_NO_CAMERA = "no query has a camera. Give one with --camera, or intrinsics in the query list"
_NO_DEPTH = "the reference has no depth maps. Name their folder with --depth"
_NO_ORIENTATIONS = "the reference has positions alone, and a projection needs an orientation"
_IN_PIXELS = (
    "The intrinsics are not in pixels. Multiply normalised ones by the image's width and height, "
    "and a focal length in millimetres by the image's width over the sensor's"
)
# Between the poses that a map and a reference give one image: in scene sizes, and in radians.
_OTHER_FRAME = 0.25


def equip(scene: MatchedScene, settings: Settings) -> MatchedScene:
    """The scene with its cameras, and with a supply of points or the reason why it has none."""
    reference = scene.reference
    model = reference.structure
    if not reference.has_orientations:
        return replace(scene, why_no_points=_NO_ORIENTATIONS)
    mapped, cloud = _read_map(scene, settings) if settings.map else (None, model)
    cameras, origin = _cameras(scene, mapped, settings)
    if settings.own_cameras and not any(run.has_cameras for run in scene.runs):
        raise InputError("--own-cameras needs a submission with cameras, such as a model")
    warnings = [*scene.warnings, *model.warnings]
    if settings.map:
        warnings += cloud.warnings
    scene = replace(scene, cameras=cameras, camera_origin=origin, warnings=warnings)
    needs_model = settings.points in ("observed", "visible")
    if cloud or not needs_model or settings.camera:
        _require_pixels(scene)
    if settings.own_cameras:
        _require_own_cameras(scene)
    if needs_model and not cloud:
        remedy = _OTHER_POINTS if any(cameras) else f"{_OTHER_POINTS}, each with --camera"
        return replace(scene, why_no_points=f"{model.why_empty}. {remedy}")
    # The points that a benchmark chooses are not demanded, since its pose metrics need none.
    is_benchmarks_choice = settings.points == settings.dataset.points and not settings.depth
    if is_benchmarks_choice and settings.points == "depth" and reference.depth_folder is None:
        return replace(scene, why_no_points=_NO_DEPTH)
    if not any(cameras):
        if len(cameras) and (settings.map or not (needs_model or is_benchmarks_choice)):
            raise InputError(f"{reference.source}: {_NO_CAMERA}")
        return replace(scene, why_no_points=_NO_CAMERA)
    supply = Supply(
        names=scene.queries.names,
        cam_from_world=scene.truth,
        cameras=cameras,
        model=model,
        images=scene.queries.images,
        cloud=cloud,
        depth_folder=_depth_folder(scene, settings),
        depth_scale=settings.depth_scale,
        depth_range=_depth_range(settings),
        sensor=_sensor(reference, settings),
        projects_behind=settings.dataset.projects_behind,
    )
    if settings.map:
        visible.require_same_frame(supply, str(scenes.fill(settings.map, scene.name)))
    if not (settings.map or supply.depth_folder):
        return replace(scene, supply=supply)
    poses = reference.cam_from_world
    with np.errstate(all="ignore"):
        doubted = doubts(supply, settings.points, poses.centres[poses.valid])
    return replace(scene, supply=supply, warnings=[*warnings, *doubted])


def with_separate_depth(
    loaded: Iterable[MatchedScene], settings: Settings
) -> Iterator[MatchedScene]:
    """The same scenes, unless a `--depth` without `{scene}` would give two of them one map."""
    folder = settings.depth if settings.points == "depth" else None
    if folder is None or scenes.is_pattern(folder):
        yield from loaded
        return
    owners: dict[Path, str] = {}
    for scene in loaded:
        if not scene.name:
            yield scene
            continue
        for name in scene.queries.names:
            path = depth_maps.file_of(Path(folder), name)
            if path and owners.setdefault(path, scene.name) != scene.name:
                raise InputError(
                    f"{path}: would be a depth map of both {owners[path]} and {scene.name}. "
                    f"Put {scenes.PLACEHOLDER} in --depth too"
                )
        yield scene


def _require_pixels(scene: MatchedScene) -> None:
    for name, camera in zip(scene.queries.names, scene.cameras, strict=True):
        if camera and (cause := camera.why_not_pixels):
            raise InputError(
                f"the camera of {shorten(name, 160)!r}, from {scene.camera_origin}, has {cause}. "
                f"{_IN_PIXELS}"
            )


def _require_own_cameras(scene: MatchedScene) -> None:
    """A few wild cameras are a method's failures. Only a majority shows another unit."""
    for run, own in zip(scene.runs, scene.own_cameras, strict=True):
        if own is None:
            continue
        source = run.submission.source
        cameras = [camera for camera in run.submission.cameras or () if camera]
        causes = [camera.why_not_pixels for camera in cameras if camera.why_not_pixels]
        if len(causes) > len(cameras) / 2:
            raise InputError(f"{source}: a camera has {causes[0]}. {_IN_PIXELS}")
        if own.unclear:
            raise InputError(f"{source}: --own-cameras cannot be used yet, since {own.unclear}")


def _sensor(reference: PoseSet, settings: Settings) -> Sensor | None:
    """The dataset's own pose files are the sensor's, unless they have been calibrated."""
    dataset = settings.dataset
    if dataset.depth_sensor is None:
        return None
    is_download = reference.is_download or reference.depth_folder is not None
    is_calibrated = reference.cameras is not None or reference.focals_px is not None
    return Sensor(
        camera=_centred_pinhole(*dataset.depth_sensor.pinhole),
        colour_from_depth=dataset.depth_sensor.colour_from_depth,
        is_posed=is_download and not is_calibrated and not dataset.colour_from_depth,
    )


@lru_cache(maxsize=256)
def _centred_pinhole(width: int, height: int, focal_px: float) -> Camera:
    return Camera("SIMPLE_PINHOLE", width, height, (focal_px, width / 2, height / 2))


def _depth_range(settings: Settings) -> tuple[float, float] | None:
    if not settings.depth_range:
        return None
    least, greatest = settings.depth_range
    return least, greatest


def _depth_folder(scene: MatchedScene, settings: Settings) -> Path | None:
    if settings.points != "depth":
        return None
    given = scenes.fill(settings.depth, scene.name)
    folder = Path(given) if given else scene.reference.depth_folder
    if folder is None:
        raise InputError(
            f"{scene.reference.source}: has no depth maps. Name their folder with --depth"
        )
    if not files.is_folder(folder):
        raise InputError(f"--depth {folder}: no such folder")
    return folder


def _read_map(scene: MatchedScene, settings: Settings) -> tuple[PoseSet | None, Structure]:
    """The map's images, of which a PLY cloud has none, and its points."""
    path = Path(scenes.fill(str(settings.map), scene.name))
    is_model = files.is_folder(path) or colmap.is_zipped(path)
    is_cloud = not is_model and ply.recognises(path, files.head_of(path))
    mapped = None if is_cloud else read_poses(path)
    cloud = ply.read(path) if mapped is None else mapped.structure
    if not cloud:
        raise InputError(
            f"--map {path}: has no 3D points. Give a model with points, or a PLY cloud"
        )
    if mapped is not None:
        _require_same_poses(mapped, scene.reference)
    return mapped, cloud


def _require_same_poses(mapped: PoseSet, reference: PoseSet) -> None:
    image_of_name = {name: image for image, name in enumerate(reference.names)}
    shared = [(row, image_of_name[n]) for row, n in enumerate(mapped.names) if n in image_of_name]
    rows, images = np.array(shared, dtype=int).reshape(-1, 2).T
    in_map = mapped.cam_from_world[rows]
    in_reference = reference.cam_from_world[images]
    valid = in_map.valid & in_reference.valid
    if np.count_nonzero(valid) < 3:
        return
    size = spread(in_reference[valid].centres)
    if not size:
        return
    moved, turned = np.median(in_map[valid].apart_from(in_reference[valid]), axis=1)
    if max(moved / size, turned) > _OTHER_FRAME:
        raise InputError(
            f"--map {mapped.source}: is in another frame than the reference. The images that both "
            f"have lie {moved:.3g} and {np.degrees(turned):.3g} degrees apart"
        )


def _cameras(
    scene: MatchedScene, mapped: PoseSet | None, settings: Settings
) -> tuple[_Cameras, str]:
    """Each query takes the first camera on offer. Also returns where they came from."""
    chosen: _Cameras = [None] * len(scene.queries.names)
    origins = []
    for origin, offered in _offers(scene, mapped, settings):
        merged = [first or second for first, second in zip(chosen, offered, strict=True)]
        if sum(map(bool, merged)) > sum(map(bool, chosen)):
            origins.append(origin)
        chosen = merged
    return chosen, " and ".join(origins)


def _offers(
    scene: MatchedScene, mapped: PoseSet | None, settings: Settings
) -> Iterator[tuple[str, _Cameras]]:
    """Each source of cameras, in the order of preference, with its camera for each query."""
    reference = scene.reference
    images = scene.queries.images.tolist()
    if settings.camera:
        yield "--camera", _given_cameras(scene, str(scenes.fill(settings.camera, scene.name)))
    if reference.cameras is not None:
        yield "the reference", [reference.cameras[image] for image in images]
    if scene.queries.cameras:
        yield "the query lists", [scene.queries.cameras.get(image) for image in images]
    if mapped is not None and len(distinct := set(mapped.cameras or ())) == 1:
        yield "the map", [*distinct] * len(images)
    if pinholes := settings.dataset.pinholes:
        by_folder = {name: Camera("PINHOLE", *pinhole) for name, pinhole in pinholes.items()}
        yield "the benchmark", [by_folder.get(names.folder(name)) for name in scene.queries.names]
    if settings.dataset.pinhole:
        width, height, usual_px = settings.dataset.pinhole
        if reference.focals_px is None:
            yield "the benchmark", [_centred_pinhole(width, height, usual_px)] * len(images)
        else:
            own_px = reference.focals_px[images]
            focals_px = np.where(own_px > 0, own_px, usual_px).tolist()
            cameras = [_centred_pinhole(width, height, focal_px) for focal_px in focals_px]
            yield "the benchmark, with the reference's focal length", cameras


def _given_cameras(scene: MatchedScene, given: str) -> _Cameras:
    """`--camera` is one camera written out, or the path of a list of them."""
    has_several_words = len(given.replace(",", " ").split()) > 1
    if has_several_words and not os.path.lexists(given):
        return [camera_list.parse(given)] * len(scene.queries.names)
    listed = camera_list.read(Path(given))
    found = Matcher(scene.reference.names, scene.queries.images).match(listed)
    raise_first(found.faults)
    by_image = dict(zip(found.images.tolist(), map(listed.cameras.get, listed.names), strict=True))
    return [by_image.get(image) for image in scene.queries.images.tolist()]
