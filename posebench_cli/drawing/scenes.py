"""Each scene's reference and cameras, as the figures draw them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from posebench_cli.arrays import Floats
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.results.drawings import Scene, Track
from posebench_cli.results.scores import Scores
from posebench_cli.scoring.load.scenes import fill
from posebench_cli.scoring.measure.measurement import Run


def to_draw(
    scores: Scores,
    matched: Sequence[MatchedScene],
    methods: Mapping[str, Sequence[Run]],
    photo_pattern: str | None,
) -> Iterator[Scene]:
    """`methods` has the runs of those that are drawn, by label."""
    has_ate = any("ate_rmse" in scores.methods[label].metric_names for label in methods)
    for scene, rows in with_rows(matched):
        frames = scene.queries.images
        times_s = scene.reference.times_s
        yield Scene(
            name=scene.name,
            title=scores.titles.get(scene.name, scene.name),
            rows=rows,
            names=scene.queries.names,
            truth=scene.truth,
            frames=frames,
            elapsed_s=None if times_s is None else times_s[frames] - times_s.min(),
            is_trajectory=scene.is_trajectory,
            path=_path(scene),
            tracks={label: _tracks(scene, runs) for label, runs in methods.items() if has_ate},
            photo_folder=Path(fill(photo_pattern, scene.name)) if photo_pattern else None,
        )


def with_rows(scenes: Sequence[MatchedScene]) -> Iterator[tuple[MatchedScene, slice]]:
    """Each scene that has queries, with their rows in the per-image table."""
    start = 0
    for scene in scenes:
        if count := len(scene.queries.names):
            yield scene, slice(start, start + count)
            start += count


def _path(scene: MatchedScene) -> Floats:
    if not scene.is_trajectory:
        return scene.truth.centres
    poses = scene.reference.cam_from_world
    centres = poses.centres[poses.valid]
    if scene.reference.times_s is None:
        return centres
    return centres[np.argsort(scene.reference.times_s[poses.valid], kind="stable")]


def _tracks(scene: MatchedScene, runs: Sequence[Run]) -> list[Track]:
    estimates = (scene.runs[run.index] for run in runs)
    return [Track(each.cam_from_world.centres, each.counted) for each in estimates]
