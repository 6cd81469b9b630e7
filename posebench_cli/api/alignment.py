"""The entry points of `posebench align`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from posebench_cli.alignment import covariances, fitting
from posebench_cli.alignment.fitting import Fit
from posebench_cli.alignment.pairs import Pairs
from posebench_cli.arrays import Floats
from posebench_cli.checks.conventions import diagnose
from posebench_cli.findings import Finding, InputError, raise_first
from posebench_cli.formats import inputs, point_list
from posebench_cli.formats.inputs import PathLike, PosesLike
from posebench_cli.matching import estimates
from posebench_cli.matching.by_name import Matcher
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.queries import Queries, QueriesLike, read_lists, select
from posebench_cli.records import digest
from posebench_cli.records.lists import PointSet, QueryList
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import DEFAULTS, Settings, convention_words
from posebench_cli.uncertainty import floors


@dataclass(frozen=True, eq=False)
class Alignment:
    fits: Sequence[Fit]
    names: Sequence[str]
    """Of the pairs, outliers included."""
    pairs: Pairs
    aligned: PoseSet | PointSet
    """The whole second input, moved by the favoured fit."""
    settings: Settings
    warnings: Sequence[Finding]

    @property
    def favoured(self) -> Fit:
        return fitting.favoured(self.fits)

    @property
    def counts(self) -> dict[str, int]:
        unpaired = len(self.aligned.names) - len(self.names)
        return {
            "pairs": len(self.names),
            "outliers": len(self.favoured.outliers),
            "unpaired": unpaired,
        }

    @property
    def signature(self) -> str:
        content = digest.of(*self.names, self.pairs.ref)
        return self.settings.signature(content, len(self.names), scores=False)


def align(
    reference: PosesLike,
    submission: PosesLike,
    *,
    queries: QueriesLike = None,
    settings: Settings = DEFAULTS,
) -> Alignment:
    """Estimate `ref_from_submission` from cameras. `settings.align` is the model; sim3 if unset."""
    settings = replace(settings, align=settings.align or "sim3")
    submitted, lists = inputs.read_poses(submission), read_lists(queries)
    # A reference's own query lists say what to score, not what to align on.
    model = replace(inputs.read_poses(reference), query_lists=())
    chosen = select(model, lists)
    found = estimates.lay_out(submitted, model, chosen, settings)
    raise_first(submitted.faults, model.faults, chosen.faults, found.faults)
    advice = diagnose(submitted, found, model.cam_from_world[chosen.images], settings)
    invalid = estimates.invalid_poses(submitted, found.rows[found.invalid])
    result = align_estimates(model, chosen, submission, submitted, found, settings)
    warnings = [*model.warnings, *chosen.warnings, *found.warnings, *invalid, *advice]
    return replace(result, warnings=[*warnings, *result.warnings])


def align_points(
    ref: PathLike | PointSet, source: PathLike | PointSet, *, settings: Settings = DEFAULTS
) -> Alignment:
    """Estimate `ref_from_source` from points that share their names."""
    settings = replace(settings, align=settings.align or "sim3")
    a, b = (x if isinstance(x, PointSet) else point_list.read(Path(x)) for x in (ref, source))
    found = Matcher(a.names).match(QueryList("", b.source, b.names))
    raise_first(found.faults)
    # In the order of the names, so that the order of the files does not move the resampling.
    matched = [(a.names[i], i, row) for row, i in enumerate(found.images.tolist()) if i >= 0]
    names, a_rows, b_rows = map(list, zip(*sorted(matched), strict=True))
    of_ref = None if a.covariances is None else a.covariances[a_rows]
    of_source = None if b.covariances is None else b.covariances[b_rows]
    pairs = Pairs(a.xyz[a_rows], b.xyz[b_rows])
    pairs, warnings = covariances.attach(pairs, of_ref, of_source, settings.estimator, b.source)
    fits, doubts = fitting.fit_pairs(pairs, names, b.source, settings)
    fit = fitting.favoured(fits).ref_from_source
    turned = None if b.covariances is None else fit.linear @ b.covariances @ fit.linear.T
    moved = replace(b, xyz=fit.apply(b.xyz), covariances=turned)
    return Alignment(fits, names, pairs, moved, settings, [*found.warnings, *warnings, *doubts])


def align_estimates(
    reference: PoseSet,
    queries: Queries,
    source: PosesLike,
    submission: PoseSet,
    found: Estimates,
    settings: Settings,
) -> Alignment:
    """Fit on the queries that have a valid estimate. `submission` was read from `source`."""
    usable = np.flatnonzero(found.cam_from_world.valid)
    images, names = queries.images[usable], [queries.names[row] for row in usable]
    pairs = Pairs.of_cameras(reference.cam_from_world[images], found.cam_from_world[usable])
    warnings: list[Finding] = []
    if len(usable) and settings.estimator in ("heiv", "all"):
        submitted_names = [submission.names[row] for row in found.rows[usable]]
        of_source = _own_covariances(submission, submitted_names, settings)
        if of_source is not None or settings.estimator == "heiv":
            of_ref = floors.centre_covariances(reference, images, settings)
            pairs, warnings = covariances.attach(
                pairs, of_ref, of_source, settings.estimator, submission.source
            )
    fits, doubts = fitting.fit_pairs(pairs, names, submission.source, settings)
    poses = submission.read_as(convention_words(settings.convention)).cam_from_world
    moved = fitting.favoured(fits).ref_from_source.move(poses)
    aligned = submission.moved_to(moved)
    return Alignment(fits, names, pairs, aligned, settings, [*warnings, *doubts])


def _own_covariances(model: PoseSet, names: list[str], settings: Settings) -> Floats | None:
    """Of the camera centres, if the submission is a whole model."""
    try:
        if not model.structure:
            return None
    except InputError:
        if settings.estimator == "heiv":
            raise
        return None  # As a submission, a model needs nothing but its poses.
    image_of_name = {name: image for image, name in enumerate(model.names)}
    images = np.array([image_of_name[name] for name in names])
    return floors.centre_covariances(model, images, settings)
