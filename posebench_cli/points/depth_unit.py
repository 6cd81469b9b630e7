"""Whether depth maps have the reference's unit: they must fit its points, or else each other."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from posebench_cli.arrays import Floats, Ints, stride
from posebench_cli.geometry.poses import to_camera
from posebench_cli.points import observed, visible
from posebench_cli.points.depth_view import DepthView
from posebench_cli.points.supply import Supply

_FACTORS = 10 ** (np.arange(-250, 251) / 50)
_IMAGES = 8
_POINTS = 150
_TOLERANCE = 0.04
"""Two depths agree if they differ by less than this share."""
_MARGIN = 1.4
"""The best factor must bring this many times as many points to agree as its rivals do."""

_Witness: TypeAlias = Callable[[Floats], Floats]
"""Takes (k,) factors to (k, n) ratios of two depths of n points. The right factor gives ones."""


@np.errstate(all="ignore")
def missing_factor(
    supply: Supply, queries: Ints, load: Callable[[int], DepthView | None]
) -> float | None:
    """What the depths must be multiplied by, where a sample leaves no doubt that it is not 1."""
    witnesses: list[_Witness] = []
    for query in queries[:: stride(len(queries), _IMAGES)].tolist():
        view = load(query)
        if view is None:
            continue
        witness = _against_scene(supply, query, view)
        if witness is None:
            witness = _against_neighbour(supply, queries, view, load)
        if witness is not None:
            witnesses.append(witness)

    def agreement(factors: Floats) -> Floats:
        ratios = np.concatenate([witness(factors) for witness in witnesses], axis=1)
        agreeing = np.abs(ratios - 1) < _TOLERANCE
        return agreeing.sum(axis=1) / max(ratios.shape[1], _POINTS)

    if not witnesses or agreement(np.ones(1))[0] > 1 / _MARGIN:
        return None
    shares = np.concatenate([agreement(factors) for factors in np.array_split(_FACTORS, 20)])
    # Cameras that hardly move agree under any large factor, so the peak must stand alone.
    near_one = shares[np.abs(np.log(_FACTORS)) < 0.1].max()
    if shares.max() < max(0.25, _MARGIN * near_one, _MARGIN * shares[-1]):
        return None
    return float(np.median(_FACTORS[shares > 0.95 * shares.max()]))


def _against_scene(supply: Supply, query: int, view: DepthView) -> _Witness | None:
    """Compares the map's depths with those of the scene's points; None if the query sees none."""
    seen = observed.view(supply, query) or visible.view(supply, query)
    if seen is None:
        return None
    seen = seen.thinned(_POINTS)
    ratios = view.depths_at(seen.pixels) / seen.depths
    return lambda factors: np.outer(factors, ratios[ratios > 0])


def _against_neighbour(
    supply: Supply, queries: Ints, view: DepthView, load: Callable[[int], DepthView | None]
) -> _Witness | None:
    """Compares this map's points with the map of another query that faces the same way.

    Only under the right factor do the points land at the depths that the other map has there.
    """
    poses = supply.cam_from_world
    centre = -view.cam_from_world[:, 3] @ view.cam_from_world[:, :3]
    axis_cosines = poses.matrices[queries, 2, :3] @ view.cam_from_world[2, :3]
    alike = queries[axis_cosines > 0.9]
    if len(alike) < 2:
        return None
    distances = np.linalg.norm(poses.centres[alike] - centre, axis=1)
    nearest_first = alike[np.argsort(distances)]
    # A camera two thirds of the way down the list has moved enough to tell, and still overlaps.
    other = load(int(nearest_first[len(alike) * 2 // 3]))
    if other is None:
        return None
    from_centre = (view.thinned(_POINTS).xyz_world - centre) @ other.cam_from_world[:, :3].T
    baseline = to_camera(other.cam_from_world, centre[None])

    def ratios(factors: Floats) -> Floats:
        xyz_cam = (from_centre + baseline / factors[:, None, None]).reshape(-1, 3)
        found = other.depths_at(other.camera.project(xyz_cam)) / other.camera.depths(xyz_cam)
        return found.reshape(len(factors), -1)

    return ratios
