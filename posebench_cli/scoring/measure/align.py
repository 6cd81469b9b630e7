"""Fit the frame of a run's cameras to the reference's."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from posebench_cli.alignment import covariances, degeneracy, fitting, lever
from posebench_cli.alignment.fitting import Fit
from posebench_cli.alignment.pairs import Pairs
from posebench_cli.arrays import Floats, Ints
from posebench_cli.findings import Code, Finding, InputError, UnalignableError, raise_first
from posebench_cli.matching import shared
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.pairing import lay_out
from posebench_cli.matching.queries import Queries, select
from posebench_cli.matching.scene import MatchedScene
from posebench_cli.metrics import trajectory
from posebench_cli.metrics.metric import is_asked_for
from posebench_cli.points.sources import view_of
from posebench_cli.records import sensors
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.results.alignment import Alignment
from posebench_cli.scoring.load import scenes, sources
from posebench_cli.scoring.measure import lost_runs
from posebench_cli.settings import Settings
from posebench_cli.uncertainty import floors

_SAMPLED_IMAGES = 15
_SAMPLED_REPLICATES = 200
_SAMPLED_POINTS = 500
_FREE_TURN = (
    "the camera stands still or moves along a line, and its positions cannot fix the rotation"
)


def prepared(
    scene: MatchedScene, settings: Settings
) -> tuple[MatchedScene, list[Alignment | None]]:
    """The scene as it is scored, with its runs aligned and the lost ones marked; and each fit."""
    if settings.only_submitted:
        # Only a fit tells that a run cannot be aligned, and is lost.
        trial, _ = _aligned(scene, replace(settings, no_intervals=True))
        are_lost = [run.is_lost for run in lost_runs.marked(trial, settings).runs]
        scene = shared.only_submitted(scene, are_lost, settings)
    scene, alignments = _aligned(scene, settings)
    return lost_runs.marked(scene, settings), alignments


def _aligned(
    scene: MatchedScene, settings: Settings
) -> tuple[MatchedScene, list[Alignment | None]]:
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
                run, alignment = _fitted(scene, run, on, own, settings)
        except UnalignableError as error:
            is_alone = len(scene.runs) == 1 and not scene.is_trajectory
            is_still = isinstance(error, degeneracy.StandstillError)
            if not scene.name and (is_alone or (is_still and _is_whole(run, settings))):
                raise  # There would be nothing left to print.
            cause = str(error).removeprefix(f"{run.submission.source}: ")
            warning = Finding(Code.LOST_RUN, f"is lost: {cause}", run.submission.source)
            run = replace(run, is_unalignable=True, warnings=[*run.warnings, warning])
        runs.append(run)
        found.append(alignment)
    return replace(scene, runs=runs), found


def _fitted(
    scene: MatchedScene, run: Estimates, on: Queries, own: Settings, settings: Settings
) -> tuple[Estimates, Alignment]:
    """The run under the fit that `own` asks for. Its ATE keeps to least squares."""
    alignment = align_run(scene, run, on, own)
    for_ate = None
    if scene.is_trajectory and settings.estimator == "auto" and has_free_turn(alignment):
        is_for_ate = scene.name or is_asked_for(trajectory.metrics(settings), settings)
        if _is_whole(run, settings) and not is_for_ate:
            raise InputError(f"{run.submission.source}: {why_no_turn('--align')}")
        for_ate = alignment
        alignment = align_run(scene, run, on, replace(own, estimator="pose"))
        message = (
            f"{_FREE_TURN}, so the fit takes it from the orientations. The ATE stays that of least "
            "squares. --align first makes the first poses coincide instead"
        )
        warning = Finding(Code.NEARLY_COLLINEAR, message, run.submission.source)
        alignment = replace(alignment, warnings=[warning, *alignment.warnings])
    elif not scene.is_trajectory and is_asked_for(trajectory.metrics(settings), settings):
        plain = replace(_least_squares(own), no_intervals=True)
        for_ate = None if own.align == "first" else align_run(scene, run, on, plain, for_ate=True)
    moved = placed(run, alignment)
    if for_ate is None:
        return moved, alignment
    bare = replace(run, submission=run.submission.without_points())
    ate_run = replace(placed(bare, for_ate), has_free_turn=has_free_turn(for_ate))
    return replace(moved, ate_run=ate_run), alignment


def _is_whole(run: Estimates, settings: Settings) -> bool:
    """A run that is lost anyway must not stop the others from being scored."""
    return not lost_runs.is_too_short(run, settings)


def has_free_turn(alignment: Alignment) -> bool:
    fit = alignment.favoured
    pairs = replace(alignment.pairs, share_z=alignment.settings.align == "yaw")
    is_by_positions = fit.estimator != "pose"
    return is_by_positions and degeneracy.leaves_turn_free(pairs, fit.ref_from_source, fit.rigid)


def why_no_turn(align_option: str) -> str:
    return (
        f"{_FREE_TURN}. {align_option} first makes the first poses coincide. --estimator pose also "
        "fits the orientations, and --estimator svd fits the positions all the same"
    )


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
    """A trajectory's fit is that of its ATE."""
    if not scene.is_trajectory:
        return settings
    # Over several runs, their spread tells what the error bars of each fit would.
    return replace(_least_squares(settings), no_intervals=settings.no_intervals or run_count > 1)


def _least_squares(settings: Settings) -> Settings:
    """The fit of an ATE is evo's, on all positions, unless the user names another estimator."""
    estimator = "svd" if settings.estimator == "auto" else settings.estimator
    return replace(settings, estimator=estimator, keep_outliers=True)


def fitting_queries(scene: MatchedScene, settings: Settings) -> Queries:
    """Those of `--align-on`, or else the scene's own."""
    if not settings.align_on:
        return scene.queries
    listed = sources.read_list("", scenes.fill(settings.align_on, scene.name))
    chosen = select(scene.reference, [listed], settings)
    raise_first(chosen.faults)
    return chosen


def align_run(
    scene: MatchedScene, run: Estimates, on: Queries, settings: Settings, for_ate: bool = False
) -> Alignment:
    """Fit on those of the images that have a valid pose on both sides."""
    reference = scene.reference
    submission = run.submission
    for_ate = for_ate or scene.is_trajectory
    if on is not scene.queries:
        on, run = _on_listed(scene, run, on, settings)
    truth = on.interpolated or reference.cam_from_world.take(on.images)
    usable = np.flatnonzero(run.unaligned.valid & truth.valid)
    images = on.images[usable]
    names = [on.names[row] for row in usable]
    pairs = Pairs.of_cameras(truth[usable], run.unaligned[usable])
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


def _on_listed(
    scene: MatchedScene, run: Estimates, listed: Queries, settings: Settings
) -> tuple[Queries, Estimates]:
    """The queries of `--align-on`, and the run laid against them."""
    if settings.interpolate:
        # The poses lie between the listed stamps, so each goes by the nearest.
        return scene.queries, run.among(np.isin(scene.queries.images, listed.images))
    listed, (run,) = lay_out([run.submission], scene.reference, listed, settings)
    if run.faults and run.faults[0].code == Code.NO_MATCH:
        raise UnalignableError(f"{run.submission.source}: has no pose that --align-on lists")
    raise_first(run.faults)
    return listed, run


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


def uncertainty_px(
    scene: MatchedScene, run: Estimates, alignment: Alignment, settings: Settings
) -> float | None:
    """Over a sample of images, the median of the shift that the confidence level allows."""
    replicates = alignment.favoured.replicates
    if replicates is None or scene.supply is None:
        return None
    shifts = []
    own = np.flatnonzero(run.counted).tolist()
    for query in own[:: math.ceil(len(own) / _SAMPLED_IMAGES)]:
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
