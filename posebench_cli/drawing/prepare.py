"""From the measured scenes to what the plots and the report draw."""

from collections.abc import Sequence
from pathlib import Path

from posebench_cli.analysis import curves, ranking, shown_metrics
from posebench_cli.drawing import chosen_images, image_drawings, outcomes, scenes
from posebench_cli.formats.images import photos
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics import reprojection
from posebench_cli.results import quantities
from posebench_cli.results.drawings import Charts, Scene
from posebench_cli.results.quantities import Quantity
from posebench_cli.results.scores import Scores
from posebench_cli.results.single_images import Drawings, SingleImages
from posebench_cli.running import SERIAL, Runner
from posebench_cli.scoring.load.scenes import fill
from posebench_cli.scoring.measure.measurement import Run, Scoring

MAX_METHODS_OF_A_REPORT = 8


def for_plot(scoring: Scoring) -> Charts:
    """A plot shows trajectories and pairs if they are scored, else pixel errors, else poses'."""
    scores = scoring.scores
    labels = [method.label for method in scores.shown]
    in_pixels = quantities.pixels(scores.settings)
    if any(metric.kind in ("ate_rmse", "pair_auc") for metric in scores.metrics):
        errors = []
    elif in_pixels.metric_in(scores, labels[0]):
        errors = [in_pixels]
    else:
        errors = quantities.of_pose(scores.settings)
    return _charts(scoring, labels, errors, photo_pattern=None)


def for_report(
    scoring: Scoring, photo_pattern: str | None = None, runner: Runner = SERIAL
) -> Drawings:
    """The best few methods are drawn, and any baseline. Single images need the points kept."""
    scores = scoring.scores
    pivot_first = list(dict.fromkeys([scores.pivot, *scores.ranked]))
    chosen = pivot_first[:MAX_METHODS_OF_A_REPORT]
    labels = [method.label for method in scores.shown if method.label in chosen]
    if not shown_metrics.shows_absolute_errors(scores):
        return Drawings(_charts(scoring, labels, [], photo_pattern), images=None)
    charts = _charts(scoring, labels, quantities.measured(scores, labels[0]), photo_pattern)
    return Drawings(charts, _single_images(scoring, charts.scenes, chosen, runner))


def photo_files(pattern: str, matched: Sequence[MatchedScene]) -> list[Path]:
    """Every photo that a report on these scenes may show. The folder may hold `{scene}`."""
    found = []
    for scene in matched:
        folder = Path(fill(pattern, scene.name))
        found += [photos.file_in(folder, name) for name in scene.queries.names]
    return [path for path in found if path]


def _charts(
    scoring: Scoring, labels: Sequence[str], errors: Sequence[Quantity], photo_pattern: str | None
) -> Charts:
    group = scoring.scores.headline_group
    runs = {label: own for label, own in _runs_by_label(scoring).items() if label in labels}
    return Charts(
        labels=labels,
        scenes=list(
            scenes.to_draw(scoring.scores, scoring.measurement.scenes, runs, photo_pattern)
        ),
        curves=[curves.of_images(scoring.scores, labels, quantity, group) for quantity in errors],
        precision_curves=curves.of_confidences(scoring.scores, labels, group),
        pair_curves=curves.of_pairs(scoring.scores, labels, group),
    )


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
