"""From the measured scenes to what the plots and the report draw."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from posebench_cli.analysis import curves, ranking
from posebench_cli.analysis.assemble import Scoring, outcomes_of
from posebench_cli.analysis.estimates import MethodErrors
from posebench_cli.arrays import Floats
from posebench_cli.drawing import chosen_images, image_drawings
from posebench_cli.formats.images import photos
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics import pose, reprojection
from posebench_cli.metrics.metric import column
from posebench_cli.results import quantities
from posebench_cli.results.drawings import Charts, Drawings, Outcome, Scene, Track
from posebench_cli.results.quantities import Quantity
from posebench_cli.results.scores import Scores
from posebench_cli.running import SERIAL, Runner
from posebench_cli.scoring.load import scenes

MAX_METHODS_OF_A_REPORT = 8
_SHARE_UNDER_A_PATHS_THRESHOLD = 0.9
_ROUNDING_NOISE = 1e-6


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
    outcomes = outcomes_of(scoring.errors, scores)
    along_paths = _judged_by_distance(scores, outcomes)
    outcomes = along_paths or outcomes
    drawn = [outcomes[label] for label in chosen]
    galleries = {label: chosen_images.gallery(outcomes[label]) for label in labels}
    detailed = chosen_images.detailed(drawn, galleries.values())
    listed = chosen_images.listed(list(outcomes.values()), detailed)
    return Drawings(
        charts=_charts(scoring, labels, quantities.measured(scores, labels[0]), photo_pattern),
        outcomes=outcomes,
        has_own_threshold=along_paths is not None,
        threshold_px=_threshold_px(scores),
        listed=listed,
        detailed=detailed,
        galleries=galleries,
        frames_px=image_drawings.frames_px(scoring),
        moves=image_drawings.of_methods(scoring, listed, detailed, runner),
    )


def _judged_by_distance(
    scores: Scores, outcomes: Mapping[str, Outcome]
) -> dict[str, Outcome] | None:
    """A localiser's threshold may fail a whole trajectory, so that gets one that suits its errors.

    It is None if the result is no trajectory's, or if the user has named a threshold.
    """
    settings = scores.settings
    has_chosen = settings.pose_thresholds != settings.dataset.pose_thresholds
    if not scores.is_trajectory or not scores.ranking.needs_coverage or has_chosen:
        return None
    distances = np.concatenate([each.errors("position_error") for each in outcomes.values()])
    distances = distances[np.isfinite(distances) & (distances > _ROUNDING_NOISE)]
    if not len(distances):
        return None
    threshold = float(f"{np.quantile(distances, _SHARE_UNDER_A_PATHS_THRESHOLD):.2g}")
    (metric,) = (
        metric
        for metric in pose.metrics(replace(settings, pose_thresholds=[(threshold, 1)]))
        if metric.kind == "position"
    )
    criterion = replace(metric, score=lambda table: column("position_error", table) / threshold)
    judged = {}
    for label, outcome in outcomes.items():
        by_run = np.array([criterion.scores(table) for table in outcome.tables])
        by_run[np.isnan(outcome.run_scores)] = np.nan
        judged[label] = replace(outcome, criterion=criterion, run_scores=by_run)
    return judged


def photo_files(pattern: str, matched: Sequence[MatchedScene]) -> list[Path]:
    """Every photo that a report on these scenes may show. The folder may hold `{scene}`."""
    found = []
    for scene in matched:
        folder = Path(scenes.fill(pattern, scene.name))
        found += [photos.file_in(folder, name) for name in scene.queries.names]
    return [path for path in found if path]


def _charts(
    scoring: Scoring, labels: Sequence[str], errors: Sequence[Quantity], photo_pattern: str | None
) -> Charts:
    methods = {label: scoring.errors[label] for label in labels}
    return Charts(
        labels=labels,
        scenes=list(_scenes(scoring, methods, photo_pattern)),
        curves=[curves.of_images(methods, scoring.scores, quantity) for quantity in errors],
        precision_curves=curves.of_confidences(methods, scoring.scores),
        pair_curves=curves.of_pairs(methods, scoring.scores, scoring.measurement.scenes),
    )


def _scenes(
    scoring: Scoring, methods: Mapping[str, MethodErrors], photo_pattern: str | None
) -> Iterator[Scene]:
    groups = scoring.measurement.groups
    has_ate = any("ate_rmse" in scoring.scores.methods[label].metric_names for label in methods)
    for scene, rows in image_drawings.with_rows(scoring.measurement.scenes):
        frames = scene.queries.images
        times_s = scene.reference.times_s
        yield Scene(
            name=scene.name,
            title=groups.titles.get(scene.name, scene.name),
            rows=rows,
            names=scene.queries.names,
            sequences=groups.design.sequences[rows],
            truth=scene.truth,
            frames=frames,
            elapsed_s=None if times_s is None else times_s[frames] - times_s.min(),
            is_trajectory=scene.is_trajectory,
            path=_path(scene),
            tracks={label: _tracks(scene, own) for label, own in methods.items() if has_ate},
            photo_folder=Path(scenes.fill(photo_pattern, scene.name)) if photo_pattern else None,
        )


def _path(scene: MatchedScene) -> Floats:
    if not scene.is_trajectory:
        return scene.truth.centres
    poses = scene.reference.cam_from_world
    centres = poses.centres[poses.valid]
    if scene.reference.times_s is None:
        return centres
    return centres[np.argsort(scene.reference.times_s[poses.valid], kind="stable")]


def _tracks(scene: MatchedScene, method: MethodErrors) -> list[Track]:
    runs = (scene.runs[run.index] for run in method.runs)
    return [Track(run.cam_from_world.centres, run.counted) for run in runs]


def _threshold_px(scores: Scores) -> float:
    thresholds = scores.settings.thresholds
    names = [metric.name for metric in reprojection.metrics(scores.settings)]
    by_name = dict(zip(names, thresholds, strict=False))
    return by_name.get(ranking.criterion(scores).name, thresholds[0])
