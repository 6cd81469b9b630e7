"""Each scene's reference, as the report draws it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from posebench_cli.matching.scene import MatchedScene
from posebench_cli.results.scores import Scores
from posebench_cli.results.single_images import Scene
from posebench_cli.scoring.load.scenes import fill


def to_draw(
    scores: Scores, matched: Sequence[MatchedScene], photo_pattern: str | None
) -> Iterator[Scene]:
    errors = scores.first.errors
    assert errors is not None
    paths = {layout.name: layout.path for layout in errors.layouts if layout.path is not None}
    for scene, rows in with_rows(matched):
        times_s = scene.reference.times_s
        yield Scene(
            name=scene.name,
            title=scores.titles.get(scene.name, scene.name),
            rows=rows,
            names=scene.queries.names,
            truth=scene.truth,
            elapsed_s=None if times_s is None else times_s[scene.queries.images] - times_s.min(),
            is_trajectory=scene.is_trajectory,
            path=paths.get(scene.name, scene.truth.centres),
            photo_folder=Path(fill(photo_pattern, scene.name)) if photo_pattern else None,
        )


def with_rows(scenes: Sequence[MatchedScene]) -> Iterator[tuple[MatchedScene, slice]]:
    """Each scene that has queries, with their rows in the per-image table."""
    start = 0
    for scene in scenes:
        if count := len(scene.queries.names):
            yield scene, slice(start, start + count)
            start += count
