"""Which images each method solves, and at which threshold."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from posebench_cli.analysis import solved
from posebench_cli.arrays import Bools, Floats
from posebench_cli.errors.table import Table
from posebench_cli.errors.words import LOST, UNMATCHED
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics import pose, reprojection
from posebench_cli.metrics.metric import Metric
from posebench_cli.names import distinct_file_names
from posebench_cli.results.scores import Scores
from posebench_cli.results.single_images import Outcome, RunOutcome
from posebench_cli.scoring.measure.measurement import Measurement, Run

_SHARE_UNDER_A_PATHS_THRESHOLD = 0.9
_ROUNDING_NOISE = 1e-6


def of_method(label: str, runs: Sequence[Run], criterion: Metric, measured: Measurement) -> Outcome:
    tables = [run.table for run in runs]
    has_image = np.array([_has_image(table) for table in tables])
    is_lost = np.array([table[LOST] for table in tables])

    def judged(by_run: Sequence[Floats]) -> Floats:
        return solved.failing_where_lost(np.where(has_image, by_run, np.nan), is_lost)

    run_scores = judged([criterion.scores(table) for table in tables])
    scores = solved.middle_scores(run_scores)
    # An image without a score, as one without points, is shown in the first run that has it.
    middle_runs = np.where(
        np.isnan(scores), has_image.argmax(axis=0), solved.middle_runs(run_scores)
    )

    def in_middle_runs(by_run: Sequence[Floats]) -> Floats:
        return solved.in_runs(judged(by_run), middle_runs)

    names = _run_names(runs, measured.scenes)
    columns = {reprojection.error_column(measured.settings), *pose.ERRORS, *criterion.errors}
    return Outcome(
        label=label,
        runs=[
            RunOutcome(table=table, scores=run_scores[i], names=names[i], is_lost=is_lost[i])
            for i, table in enumerate(tables)
        ],
        middle_runs=middle_runs,
        scores=scores,
        errors={name: in_middle_runs([each.numbers(name) for each in tables]) for name in columns},
        scores_by_error={
            name: in_middle_runs([_scores_of_error(criterion, name, each) for each in tables])
            for name in criterion.errors
        },
    )


def distance_criterion(scores: Scores, measured: Measurement) -> Metric | None:
    """A localiser's threshold may fail a whole trajectory, so that gets one that suits its errors.

    It is None if the result is no trajectory's, or if the user has named a threshold.
    """
    settings = scores.settings
    has_chosen = settings.pose_thresholds != settings.dataset.pose_thresholds
    if not scores.is_trajectory or not scores.ranking.needs_coverage or has_chosen:
        return None
    tables = [run.table for runs in measured.methods for run in runs]
    distances = np.concatenate(
        [table.numbers("position_error")[_has_image(table) & ~table[LOST]] for table in tables]
    )
    distances = distances[np.isfinite(distances) & (distances > _ROUNDING_NOISE)]
    if not len(distances):
        return None
    threshold = float(f"{np.quantile(distances, _SHARE_UNDER_A_PATHS_THRESHOLD):.2g}")
    at_threshold = pose.metrics(replace(settings, pose_thresholds=[(threshold, 1)]))
    metric = next(each for each in at_threshold if each.kind == "position")
    return replace(metric, score=lambda table: table.numbers("position_error") / threshold)


def _run_names(runs: Sequence[Run], scenes: Sequence[MatchedScene]) -> NDArray[np.object_]:
    """(runs, images)."""
    by_scene = [
        distinct_file_names([scene.runs[run.index].submission.source for run in runs])
        for scene in scenes
    ]
    counts = [len(scene.queries.names) for scene in scenes]
    return np.repeat(np.array(by_scene, object).T, counts, axis=1)


def _has_image(table: Table) -> Bools:
    return np.asarray(table["status"] != UNMATCHED)


def _scores_of_error(criterion: Metric, name: str, table: Table) -> Floats:
    others = {other: 0.0 for other in criterion.errors if other != name}
    return criterion.scores(table.with_columns(others))
