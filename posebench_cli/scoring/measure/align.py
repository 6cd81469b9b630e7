"""Fit the frame of a run's cameras to the reference's."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from posebench_cli.alignment import covariances, fitting, lever
from posebench_cli.alignment.fitting import Fit
from posebench_cli.alignment.pairs import Pairs
from posebench_cli.arrays import Floats, Ints
from posebench_cli.findings import Code, Finding, InputError, UnalignableError, raise_first
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.pairing import lay_out
from posebench_cli.matching.queries import Queries, select
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.points.sources import view_of
from posebench_cli.records import sensors
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.results.alignment import Alignment
from posebench_cli.scoring.load import scenes, sources
from posebench_cli.scoring.measure import trajectory
from posebench_cli.settings import Settings
from posebench_cli.uncertainty import floors

_SAMPLED_IMAGES = 15
_SAMPLED_REPLICATES = 200
_SAMPLED_POINTS = 500


def aligned(scene: MatchedScene, settings: Settings) -> tuple[MatchedScene, list[Alignment | None]]:
    """Each run in the reference's frame, and its fit. A run that cannot be fitted has no poses."""
    if not settings.align:
        return scene, [None] * len(scene.runs)
    on = fitting_queries(scene, settings)
    run_counts = Counter(run.method for run in scene.runs)
    runs = []
    found: list[Alignment | None] = []
    for run in scene.runs:
        alignment = None
        own = for_fit(scene, settings, run_counts[run.method])
        try:
            if run.submission.names and (run.rows >= 0).any():
                alignment = align_run(scene, run, on, own)
                run = placed(run, alignment)
        except UnalignableError as error:
            if len(scene.runs) == 1 and not (scene.name or scene.is_trajectory):
                raise  # There would be nothing left to print.
            cause = str(error).removeprefix(f"{run.submission.source}: ")
            warning = Finding(Code.LOST_RUN, f"is lost: {cause}", run.submission.source)
            run = replace(run, is_unalignable=True, warnings=[*run.warnings, warning])
        runs.append(run)
        found.append(alignment)
    return replace(scene, runs=runs), found


def placed(run: Estimates, alignment: Alignment) -> Estimates:
    """The run in the reference's frame."""
    fit = alignment.favoured.ref_from_source
    submission = _at_fitted_scale(run.submission, alignment.favoured, alignment.settings)
    return replace(run, submission=submission, ref_from_submission=fit)


def _at_fitted_scale(submission: PoseSet, fit: Fit, settings: Settings) -> PoseSet:
    if not settings.sensor_offset:
        return submission
    return sensors.at_scale(submission, settings.sensor_offset, float(fit.ref_from_source.scale))


def for_fit(scene: MatchedScene, settings: Settings, run_count: int = 1) -> Settings:
    """Where there is an ATE, the one fit is evo's: least squares on all positions."""
    if not trajectory.applies(scene, settings):
        return settings
    return replace(
        settings,
        estimator="svd" if settings.estimator == "auto" else settings.estimator,
        keep_outliers=True,
        # Over several runs, their spread tells what the error bars of each fit would.
        no_intervals=settings.no_intervals or run_count > 1,
    )


def fitting_queries(scene: MatchedScene, settings: Settings) -> Queries:
    """Those of `--align-on`, or else the scene's own."""
    if not settings.align_on:
        return scene.queries
    listed = sources.read_list("", scenes.fill(settings.align_on, scene.name))
    chosen = select(scene.reference, [listed], settings)
    raise_first(chosen.faults)
    return chosen


def align_run(scene: MatchedScene, run: Estimates, on: Queries, settings: Settings) -> Alignment:
    """Fit on those of the images that have a valid pose on both sides."""
    reference = scene.reference
    submission = run.submission
    if on is not scene.queries:
        on, (run,) = lay_out([submission], reference, on, settings)
        if run.faults and run.faults[0].code == Code.NO_MATCH:
            raise UnalignableError(f"{submission.source}: has no pose that --align-on lists")
        raise_first(run.faults)
    usable = np.flatnonzero(run.unaligned.valid & reference.cam_from_world.valid[on.images])
    images = on.images[usable]
    names = [on.names[row] for row in usable]
    pairs = Pairs.of_cameras(reference.cam_from_world[images], run.unaligned[usable])
    if not (reference.has_orientations and submission.has_orientations):
        pairs = replace(pairs, turns=None)
    warnings: list[Finding] = []
    if len(usable) and settings.estimator in ("heiv", "all"):
        written = sensors.as_written(submission)
        of_source = _own_covariances(written, run.rows[usable], settings)
        if of_source is not None or settings.estimator == "heiv":
            of_ref = floors.centre_covariances(reference, images, settings)
            pairs, warnings = covariances.attach(
                pairs, of_ref, of_source, settings.estimator, submission.source
            )
    for_ate = trajectory.applies(scene, settings)
    if settings.sensor_offset and settings.align == "sim3":
        pairs = _with_scaled_offset(pairs, submission, run.rows[usable], settings, for_ate)
    fits, doubts = fitting.fit_pairs(pairs, names, submission.source, settings, for_ate)
    moved = _named(run, on, reference).without_points()
    return Alignment(
        fits=fits,
        names=names,
        pairs=pairs,
        source=_at_fitted_scale(moved, fitting.favoured(fits), settings),
        settings=settings,
        warnings=[*warnings, *doubts],
    )


def _with_scaled_offset(
    pairs: Pairs, submission: PoseSet, rows: Ints, settings: Settings, for_ate: bool
) -> Pairs:
    """The offset's shift is in the reference's unit, so it is solved together with the scale."""
    centres = sensors.as_written(submission).poses_at(rows).centres
    levers = pairs.source - centres
    bare = replace(pairs, source=centres)
    scale = lever.scale_with(bare, levers, submission.source, settings, for_ate)
    return replace(pairs, source=centres + levers / scale)


def _named(run: Estimates, on: Queries, reference: PoseSet) -> PoseSet:
    """The submission under the reference's names, if it has only row numbers.

    Written to a list, those numbers would pass for names.
    """
    submission = run.submission
    if submission.named or submission.is_trajectory or not reference.named:
        return submission
    paired = np.flatnonzero(run.rows >= 0)
    names = [on.names[query] for query in paired.tolist()]
    return replace(submission.only(run.rows[paired]), names=names, named=True)


def uncertainty_px(scene: MatchedScene, alignment: Alignment, settings: Settings) -> float | None:
    """Over a sample of images, the median of the shift that the confidence level allows."""
    replicates = alignment.favoured.replicates
    if replicates is None or scene.supply is None:
        return None
    shifts = []
    count = len(scene.queries.names)
    for query in range(0, count, math.ceil(count / _SAMPLED_IMAGES)):
        with np.errstate(all="ignore"):
            if view := view_of(scene.supply, query, settings.points):
                moved = replicates.errors[:_SAMPLED_REPLICATES].move(scene.truth[[query]])
                thinned = view.thinned(_SAMPLED_POINTS)
                errors = [thinned.errors_px(matrix)[0] for matrix in moved.matrices[:, 0]]
                shifts.append(np.quantile(errors, settings.confidence, method="inverted_cdf"))
    return float(np.median(shifts)) if shifts else None


def _own_covariances(model: PoseSet, rows: Ints, settings: Settings) -> Floats | None:
    """The (n, 3, 3) covariances of the camera centres, if the submission is a whole model."""
    try:
        has_points = bool(model.structure)
    except InputError:
        if settings.estimator == "heiv":
            raise
        return None  # As a submission, a model needs nothing but its poses.
    return floors.centre_covariances(model, rows, settings) if has_points else None
