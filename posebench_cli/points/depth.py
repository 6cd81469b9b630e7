"""Every valid pixel of an image's depth map.

This gives the DCRE of Brachmann et al., "On the Limits of Pseudo Ground Truth in Visual Camera
Re-localisation", ICCV 2021.
"""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from posebench_cli.findings import Finding, InputError
from posebench_cli.formats.images import depth_maps
from posebench_cli.geometry.cameras import Camera
from posebench_cli.points import depth_edges, depth_sensor, depth_unit
from posebench_cli.points.depth_sensor import SensorView
from posebench_cli.points.depth_view import DepthView, has_ray
from posebench_cli.points.supply import Supply

NAME = "depth"

_NO_READING = 65535
_USUAL_SCALES = 1, 10, 100, 256, 1000, 5000, 10_000, 1_000_000
_ANY_DEPTH = 1e-20, 1e20
"""Single precision holds these and their inverses."""


def view(supply: Supply, query: int) -> DepthView | SensorView | None:
    if supply.cameras[query] is None or supply.depth_folder is None:
        return None
    supply.once(_require_unit)
    return _load(supply, query, supply.depth_range or _ANY_DEPTH)


def edge_doubts(supply: Supply, queries: Iterable[int]) -> list[Finding]:
    views = [_load(supply, query) for query in queries if supply.cameras[query]]
    maps = [view.depths for view in views if view]
    return depth_edges.doubts(maps, supply.depth_range or _ANY_DEPTH)


def _files(supply: Supply) -> dict[str, Path]:
    """Each query's map. All are found at once, so that an absent one is named early."""
    assert supply.depth_folder is not None
    names = (name for name, camera in zip(supply.names, supply.cameras, strict=True) if camera)
    return depth_maps.find(supply.depth_folder, names)


@np.errstate(all="ignore")
def _load(
    supply: Supply, query: int, limits: tuple[float, float] = _ANY_DEPTH
) -> DepthView | SensorView | None:
    """The query's map with only the depths within `limits`; None if it has no such depth."""
    camera = supply.cameras[query]
    path = supply.once(_files)[supply.names[query]]
    assert camera is not None
    stored = depth_maps.read(path)
    _require_fit(path, camera, *stored.shape)
    depths = stored.astype(np.float32)
    valid = depths != _NO_READING
    sensor = supply.sensor
    if sensor and not depth_sensor.recorded(sensor, path, valid & (depths > 0)):
        sensor = None
    if stored.dtype.kind != "f":
        depths /= np.float32(supply.depth_scale)
    valid &= depths >= max(limits[0], _ANY_DEPTH[0])
    valid &= depths <= min(limits[1], _ANY_DEPTH[1])
    if not (sensor or camera.is_pinhole):
        valid &= has_ray(camera, depths.shape)
    if not valid.any():
        return None
    np.copyto(depths, 0, where=~valid)
    cam_from_world = supply.cam_from_world.matrices[query]
    if sensor:
        return SensorView(
            source=NAME, camera=camera, cam_from_world=cam_from_world, sensor=sensor, depths=depths
        )
    return DepthView(
        source=NAME,
        camera=camera,
        cam_from_world=cam_from_world,
        depths=depths,
        assumption=depth_sensor.REGISTERED if supply.sensor else "",
    )


def _load_registered(supply: Supply, query: int) -> DepthView | None:
    loaded = _load(supply, query)
    return loaded.registered if isinstance(loaded, SensorView) else loaded


def _require_fit(path: Path, camera: Camera, height: int, width: int) -> None:
    """The map shows the whole photo, perhaps smaller. Its sides may have been rounded."""
    if not camera.has_size:
        raise InputError(f"{path}: its image's camera has no size. Give one with --camera")
    across = width / camera.width
    down = height / camera.height
    allowance = 0.02 * across + 1 / min(camera.width, camera.height)
    if max(across, down) > 1 or abs(across - down) > allowance:
        raise InputError(
            f"{path}: has {width} x {height} pixels, but its camera has {camera.width} x "
            f"{camera.height}. A depth map has its photo's shape, and at most its size. "
            "Give the camera that it belongs to with --camera"
        )


def _require_unit(supply: Supply) -> None:
    queries = np.flatnonzero([camera is not None for camera in supply.cameras])
    factor = depth_unit.missing_factor(supply, queries, partial(_load_registered, supply))
    if factor is None:
        return
    path = supply.once(_files)[supply.names[queries[0]]]
    scale = _usual_scale_near(supply.depth_scale / factor, supply.depth_scale)
    remedy = f"Try --depth-scale {float(f'{scale:.3g}'):g}"
    if depth_maps.read(path).dtype.kind == "f":
        remedy = "--depth-scale divides only integers, so save floats in the reference's unit"
    ratio = max(supply.depth_scale / scale, scale / supply.depth_scale)
    times = float(f"{ratio:.2g}")
    way = "large" if factor < 1 else "small"
    raise InputError(
        f"{path}: this depth map and the others are in another unit than the reference. "
        f"Their depths are about {times:,.10g} times too {way}. {remedy}"
    )


def _usual_scale_near(measured: float, present: float) -> float:
    """A usual scale close to the measured one, but not the present one; else the measured one."""
    for usual in _USUAL_SCALES:
        if usual != present and 0.78 < measured / usual < 1.28:
            return usual
    return measured
