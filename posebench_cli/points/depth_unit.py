"""Whether depth maps have the reference's unit: they must fit its points, or else each other."""

from collections.abc import Callable, Sequence

import numpy as np

from posebench_cli.arrays import Floats, Ints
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


@np.errstate(all="ignore")
def missing_factor(
    supply: Supply, queries: Ints, load: Callable[[int], DepthView | None]
) -> float | None:
    """What the depths must be multiplied by, where a sample leaves no doubt that it is not 1."""
    witnesses: list[Callable[[Floats], Floats]] = []
    for query in queries[:: -(-len(queries) // _IMAGES)].tolist():
        if view := load(query):
            witnesses += _points(supply, query, view) or _neighbours(supply, queries, view, load)

    def agreement(factors: Floats) -> Floats:
        ratios = np.concatenate([witness(factors) for witness in witnesses], axis=1)
        return (np.abs(ratios - 1) < _TOLERANCE).sum(axis=1) / max(ratios.shape[1], _POINTS)

    if not witnesses or agreement(np.ones(1))[0] > 1 / _MARGIN:
        return None
    shares = np.concatenate([agreement(factors) for factors in np.array_split(_FACTORS, 20)])
    # Cameras that hardly move agree under any large factor, so the peak must stand alone.
    near_one = shares[np.abs(np.log(_FACTORS)) < 0.1].max()
    if shares.max() < max(0.25, _MARGIN * near_one, _MARGIN * shares[-1]):
        return None
    return float(np.median(_FACTORS[shares > 0.95 * shares.max()]))


def _points(supply: Supply, query: int, view: DepthView) -> Sequence[Callable[[Floats], Floats]]:
    """From (k,) factors to (k, n) ratios of the map's depths to those of the scene's points."""
    seen = observed.view(supply, query) or visible.view(supply, query)
    if seen is None:
        return []
    seen = seen.thinned(_POINTS)
    ratios = view.depths_at(seen.pixels) / seen.depths
    return [lambda factors: np.outer(factors, ratios[ratios > 0])]


def _neighbours(
    supply: Supply, queries: Ints, view: DepthView, load: Callable[[int], DepthView | None]
) -> Sequence[Callable[[Floats], Floats]]:
    """The like for this map's points in the map of a camera that looks the same way."""
    poses, centre = supply.cam_from_world, -view.cam_from_world[:, 3] @ view.cam_from_world[:, :3]
    alike = queries[poses.matrices[queries, 2, :3] @ view.cam_from_world[2, :3] > 0.9]
    by_distance = alike[np.argsort(np.linalg.norm(poses.centres[alike] - centre, axis=1))]
    # Two thirds of the way down the list, it has moved enough to tell, and still overlaps.
    other = load(int(by_distance[len(alike) * 2 // 3])) if len(alike) > 1 else None
    if other is None:
        return []
    from_centre = (view.thinned(_POINTS).xyz_world - centre) @ other.cam_from_world[:, :3].T
    baseline = to_camera(other.cam_from_world, centre[None])

    def ratios(factors: Floats) -> Floats:
        xyz_cam = (from_centre + baseline / factors[:, None, None]).reshape(-1, 3)
        found = other.depths_at(other.camera.project(xyz_cam)) / other.camera.depths(xyz_cam)
        return found.reshape(len(factors), -1)

    return [ratios]
