"""How each estimate moves its camera and its image's points, as data that a page can draw."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from posebench_cli.arrays import Floats, Ints
from posebench_cli.geometry import rotations
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.points.views import Drawing
from posebench_cli.report_data.scenes import with_rows
from posebench_cli.results.single_images import Moves
from posebench_cli.running import Runner
from posebench_cli.scoring.measure import reprojection
from posebench_cli.scoring.measure.measurement import Measurement, Run
from posebench_cli.settings import Settings

_POINTS_OF_A_PAGE = 640_000
"""They take about 7 MB."""
_LEAST_POINTS = 6
_MOST_POINTS = 120


def of_methods(
    measured: Measurement,
    methods: Mapping[str, Sequence[Run]],
    listed: Ints,
    detailed: Sequence[int],
    runner: Runner,
) -> dict[str, list[Moves]]:
    """By label. The listed images share a budget of points, and the detailed ones get more."""
    scenes = [scene for scene, _ in with_rows(measured.scenes)]
    points = _points(measured, listed, set(detailed), runner)

    def of_run(index: int) -> Moves:
        return Moves(
            offsets=np.concatenate([_offsets(scene, index) for scene in scenes]),
            turns_rad=np.concatenate([_turns_rad(scene, index) for scene in scenes]),
            points=points[index],
        )

    return {label: [of_run(run.index) for run in runs] for label, runs in methods.items()}


def frames_px(measured: Measurement) -> Floats:
    """(queries, 3): each camera's width, height and focal length.

    The focal length is NaN unless a pinhole can stand in for the camera, in a scene of metres.
    """
    found = []
    for scene, _ in with_rows(measured.scenes):
        in_metres = scene.reference.in_metres or bool(measured.settings.length_unit)
        frames = np.full((len(scene.queries.names), 3), np.nan)
        for query, camera in enumerate(scene.cameras):
            if camera and camera.has_size:
                can_project = in_metres and not camera.is_panorama
                focal_px = camera.focal_px if can_project else np.nan
                frames[query] = camera.width, camera.height, focal_px
        found.append(frames)
    return np.concatenate(found)


def _offsets(scene: MatchedScene, run: int) -> Floats:
    estimates = scene.runs[run].cam_from_world
    with np.errstate(all="ignore"):
        return rotations.rotate(scene.truth.wxyz, estimates.centres - scene.truth.centres)


def _turns_rad(scene: MatchedScene, run: int) -> Floats:
    estimates = scene.runs[run].cam_from_world
    turns_rad = np.full((len(scene.queries.names), 3), np.nan)
    if scene.reference.has_orientations and scene.runs[run].submission.has_orientations:
        estimate_from_truth = rotations.multiply(
            estimates.wxyz, rotations.inverse(scene.truth.wxyz)
        )
        turns_rad[estimates.valid] = rotations.log(estimate_from_truth[estimates.valid])
    return turns_rad


def _points(
    measured: Measurement, listed: Ints, detailed: set[int], runner: Runner
) -> dict[int, dict[int, Drawing]]:
    """By run, and then by row of the per-image table."""
    found: dict[int, dict[int, Drawing]] = defaultdict(dict)
    settings = measured.settings
    for scene, rows in with_rows(measured.scenes):
        if scene.supply is None:
            continue
        share = _POINTS_OF_A_PAGE // (len(listed) * len(scene.runs))
        most = min(max(share, _LEAST_POINTS), _MOST_POINTS)
        own = listed[(listed >= rows.start) & (listed < rows.stop)].tolist()
        wanted = [(row - rows.start, row in detailed) for row in own]
        draw = partial(_of_image, scene, settings, most, wanted)
        for row, by_run in zip(own, runner.map(draw, len(own), "drawing"), strict=True):
            for run, drawing in enumerate(by_run):
                if drawing:
                    found[run][row] = drawing
    return found


def _of_image(
    scene: MatchedScene,
    settings: Settings,
    most: int,
    wanted: Sequence[tuple[int, bool]],
    step: int,
) -> list[Drawing | None]:
    query, is_detailed = wanted[step]
    if is_detailed:
        return reprojection.drawings(scene, query, _MOST_POINTS, settings)
    drawings = reprojection.drawings(scene, query, most, settings)
    return [drawing._replace(heat=None) if drawing else None for drawing in drawings]
