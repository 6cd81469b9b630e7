"""From the measured scenes to what the report draws."""

from collections.abc import Sequence
from pathlib import Path

from posebench_cli.analysis import charts, ranking, shown_metrics
from posebench_cli.formats.images import photos
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics import reprojection
from posebench_cli.report_data import chosen_images, image_drawings, outcomes, scenes
from posebench_cli.results.scores import Scores
from posebench_cli.results.single_images import Drawings, Scene, SingleImages
from posebench_cli.running import SERIAL, Runner
from posebench_cli.scoring.load.scenes import fill
from posebench_cli.scoring.measure.measurement import Run, Scoring

MAX_METHODS_OF_A_REPORT = 8


def for_report(
    scoring: Scoring,
    photo_pattern: str | None = None,
    runner: Runner = SERIAL,
    order: Sequence[str] = (),
) -> Drawings:
    """The best few methods are drawn, and any baseline. Single images need the points kept.

    `order` gives the methods their colours, where that is not the order in which they were given.
    """
    scores = scoring.scores
    pivot_first = list(dict.fromkeys([scores.pivot, *scores.ranked]))
    chosen = pivot_first[:MAX_METHODS_OF_A_REPORT]
    drawn = charts.for_report(scores, chosen, order)
    if not shown_metrics.shows_absolute_errors(scores):
        return Drawings(drawn, images=None)
    drawn_scenes = list(scenes.to_draw(scores, scoring.measurement.scenes, photo_pattern))
    return Drawings(drawn, _single_images(scoring, drawn_scenes, chosen, runner))


def photo_files(pattern: str, matched: Sequence[MatchedScene]) -> list[Path]:
    """Every photo that a report on these scenes may show. The folder may hold `{scene}`."""
    found = []
    for scene in matched:
        folder = Path(fill(pattern, scene.name))
        found += [photos.file_in(folder, name) for name in scene.queries.names]
    return [path for path in found if path]


def _single_images(
    scoring: Scoring, drawn_scenes: Sequence[Scene], labels: Sequence[str], runner: Runner
) -> SingleImages:
    """The labels are those of the methods that are drawn, with the pivot first."""
    scores = scoring.scores
    measured = scoring.measurement
    runs = _runs_by_label(scoring)
    by_distance = outcomes.distance_criterion(scores, measured)
    criterion = by_distance or ranking.criterion(scores)
    every = {label: outcomes.of_method(label, runs[label], criterion, measured) for label in runs}
    drawn = [outcome for outcome in every.values() if outcome.label in labels]
    galleries = {outcome.label: chosen_images.gallery(outcome) for outcome in drawn}
    detailed = chosen_images.detailed([every[label] for label in labels], galleries.values())
    listed = chosen_images.listed(list(every.values()), detailed)
    return SingleImages(
        scenes=drawn_scenes,
        criterion=criterion,
        has_own_threshold=by_distance is not None,
        threshold_px=_threshold_px(scores),
        outcomes=every,
        drawn=drawn,
        galleries=galleries,
        listed=listed,
        detailed=detailed,
        frames_px=image_drawings.frames_px(measured),
        moves=image_drawings.of_methods(measured, runs, listed, detailed, runner),
    )


def _runs_by_label(scoring: Scoring) -> dict[str, Sequence[Run]]:
    """In the order of display."""
    as_given = dict(zip(scoring.scores.methods, scoring.measurement.methods, strict=True))
    return {method.label: as_given[method.label] for method in scoring.scores.shown}


def _threshold_px(scores: Scores) -> float:
    thresholds = scores.settings.thresholds
    names = [metric.name for metric in reprojection.metrics(scores.settings)]
    by_name = dict(zip(names, thresholds, strict=False))
    return by_name.get(ranking.criterion(scores).name, thresholds[0])
