"""The points of a cloud that fall inside an image, without the hidden ones and the strays."""

import math

import numpy as np

from posebench_cli.arrays import Bools, Floats, Ints, stride
from posebench_cli.findings import Code, Finding, InputError
from posebench_cli.geometry.cameras import Camera
from posebench_cli.geometry.poses import to_camera
from posebench_cli.points.cloud import Cloud
from posebench_cli.points.supply import Supply
from posebench_cli.points.views import PointView

NAME = "visible"

_HANDFUL = 50
"""Fewer points than this say nothing of surfaces or strays, so all are kept."""
_CELLS = 20
"""The grid of directions has this many cells across the image's diagonal."""
_SURFACE_POINTS = 3
"""This many points in one cell make a surface."""
_FAR_BEHIND = 1.5
"""A surface hides the points of its cell that are over this many times as far away."""
_SURFACE_SAMPLE = 2**14
"""Surfaces are made of at most so many points, or a dense cloud's strays would make some."""
_STRAY_NEARNESS = 0.9
"""A point is a stray if it is nearer than this share of the first percentile of depth."""
_OTHER_AXES = {
    "(x, -z, y)": [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
    "(x, z, -y)": [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
    "(x, -y, -z)": [[1, 0, 0], [0, -1, 0], [0, 0, -1]],
}
"""The turns between programs that have y up, y down or z up."""


@np.errstate(all="ignore")
def view(supply: Supply, query: int) -> PointView | None:
    camera = supply.cameras[query]
    cam_from_world = supply.cam_from_world.matrices[query]
    if camera is None or not camera.has_size or not supply.cloud:
        return None
    cloud = supply.once(_indexed)
    clusters, xyz_cam = cloud.around(cam_from_world, camera.field_rad)
    xyz_world = cloud.points(clusters, np.flatnonzero(_unhidden(camera, xyz_cam)))
    near = PointView.of(NAME, camera, cam_from_world, xyz_world)
    if near is None:
        return None
    inside = np.flatnonzero(camera.contains(near.pixels))
    if not len(inside):
        return None
    depths = near.depths.take(inside)
    rank = max(1, len(depths) // 100) if len(depths) >= _HANDFUL else 0
    first_percentile = np.partition(depths, rank)[rank]
    kept = inside[depths >= _STRAY_NEARNESS * first_percentile]
    xyz_world = near.xyz_world.take(kept, axis=0)
    return PointView.of(NAME, camera, cam_from_world, xyz_world, cloud.fingerprint)


def require_same_frame(supply: Supply, source: str) -> None:
    """Refuse a map that no query sees as more than a speck. One query that does is enough."""
    cameras = supply.cameras
    queries = np.flatnonzero([camera is not None and camera.has_size for camera in cameras])
    if not len(queries) or not supply.cloud:
        return
    xyz = supply.cloud.xyz
    sample = xyz[:: stride(len(xyz), 64)]
    centres = supply.cam_from_world.centres[queries]
    distances = np.min([np.linalg.norm(centres - point, axis=1) for point in sample], axis=0)
    nearest_first = queries[np.argsort(distances)]
    farther = nearest_first[32 :: stride(len(queries), 200)]
    for query in [*nearest_first[:32], *farther]:
        seen = view(supply, query)
        if seen is None:
            continue
        low_px, high_px = np.quantile(seen.pixels, [0.05, 0.95], axis=0)
        speck_px = 0.05 * min(seen.camera.width, seen.camera.height)
        if len(xyz) < 20 or (high_px - low_px).max() > speck_px:
            return
    raise InputError(
        f"{source}: the queries see none of this map, or only a speck, so it is not in the "
        "reference's frame. Give a map with the same origin, axes and unit as the reference's poses"
    )


@np.errstate(all="ignore")
def axis_doubts(supply: Supply) -> list[Finding]:
    """Whether the queries have little of a map in view, but nearly all of it under other axes."""
    xyz = supply.cloud.xyz[:: stride(len(supply.cloud.xyz), 500)]
    if len(xyz) < _HANDFUL:
        return []
    as_given = _share_in_view(supply, xyz)
    if as_given >= 0.6:
        return []
    for axes, turn in _OTHER_AXES.items():
        turned = _share_in_view(supply, xyz @ np.transpose(turn))
        if turned > 0.95:
            message = (
                f"the queries have {100 * as_given:.0f} % of the map in view, but "
                f"{100 * turned:.0f} % if its points are read as {axes}. "
                "It may have another axis up than the reference: check --map"
            )
            return [Finding(Code.OTHER_FRAME, message)]
    return []


def _share_in_view(supply: Supply, xyz_world: Floats) -> float:
    """Of (n, 3) points, the share that lies inside any of a sample of the images."""
    in_view = np.zeros(len(xyz_world), bool)
    count = len(supply.names)
    for query in range(0, count, stride(count, 50)):
        if camera := supply.cameras[query]:
            xyz_cam = to_camera(supply.cam_from_world.matrices[query], xyz_world)
            in_view |= camera.contains(camera.project(xyz_cam))
    return float(in_view.mean())


def _indexed(supply: Supply) -> Cloud:
    return Cloud(supply.cloud.xyz)


def _unhidden(camera: Camera, xyz_cam: Floats) -> Bools:
    """Which of (3, n) single-precision points lie in the field, and not far behind a surface."""
    ranges = np.sqrt(np.einsum("in,in->n", xyz_cam, xyz_cam))
    in_field = xyz_cam[2] >= ranges * (math.cos(camera.field_rad) - 1e-6)
    if np.count_nonzero(in_field) < _HANDFUL:
        return in_field
    cells = _cells(camera, xyz_cam, ranges)
    # A positive number sorts as its bits do, so one sort orders by cell and then by range.
    sample = slice(None, None, len(cells) // _SURFACE_SAMPLE + 1)
    cell_bits = cells[sample].astype(np.int64) << 32
    keys = np.sort(cell_bits | ranges[sample].view(np.uint32))
    starts = np.searchsorted(keys, np.arange(_CELLS**2 + 1) << 32)
    has_surface = np.diff(starts) >= _SURFACE_POINTS
    surfaces = np.full(_CELLS**2, np.inf, np.float32)
    nearest = keys[starts[:-1][has_surface] + _SURFACE_POINTS - 1]
    surfaces[has_surface] = nearest.astype(np.uint32).view(np.float32)
    hidden_beyond = (_FAR_BEHIND * surfaces).take(cells, mode="clip")
    return in_field & (ranges <= hidden_beyond)


def _cells(camera: Camera, xyz_cam: Floats, ranges: Floats) -> Ints:
    """Each point's place in a grid of directions, with a border for what lies outside it."""
    if camera.is_panorama:
        places = camera.project(xyz_cam.T).T * (_CELLS / np.array(camera.params)[:, None])
    else:
        # The stereographic projection is cheaper than a lens, and even enough for any field.
        scale = (_CELLS / 2 - 1) / math.tan(camera.field_rad / 2)
        places = xyz_cam[:2] * (scale / (ranges + xyz_cam[2]))
        places += _CELLS / 2
    column, row = places.clip(0, _CELLS - 1, out=places).astype(np.int16)
    return row * _CELLS + column
