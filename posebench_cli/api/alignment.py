"""The entry points of `posebench align`."""

import os
from dataclasses import replace
from pathlib import Path

from posebench_cli.alignment import covariances, fitting
from posebench_cli.alignment.pairs import Pairs
from posebench_cli.checks import suite
from posebench_cli.findings import InputError, raise_first, without_symptoms
from posebench_cli.formats import in_memory_points, point_list
from posebench_cli.formats.inputs import PosesLike
from posebench_cli.matching.by_name import Matcher
from posebench_cli.pipeline import load, scenes
from posebench_cli.pipeline.align import align_run, for_fit, placed
from posebench_cli.pipeline.sources import QueriesLike
from posebench_cli.records.lists import PointSet, QueryList
from posebench_cli.results.alignment import Alignment
from posebench_cli.settings import DEFAULTS, PathLike, Settings


def align(
    reference: PosesLike,
    submission: PosesLike,
    *,
    queries: QueriesLike = None,
    settings: Settings = DEFAULTS,
) -> Alignment:
    """Estimate `ref_from_submission` from cameras. `settings.align` is the model; sim3 if unset."""
    if scenes.is_pattern(reference):
        raise InputError(
            f"each {scenes.PLACEHOLDER} has an alignment of its own. Call align_scenes"
        )
    return align_scenes(reference, submission, queries=queries, settings=settings)[""]


def align_scenes(
    reference: PosesLike,
    submission: PosesLike,
    *,
    queries: QueriesLike = None,
    settings: Settings = DEFAULTS,
) -> dict[str, Alignment]:
    """The same for each `{scene}`, by its name."""
    settings, found = replace(settings, align=settings.align or "sim3"), {}
    # A reference's own query lists say what to score, not what to align on.
    for scene in load.load(reference, [submission], queries, settings, own_lists=False):
        (run,) = scene.runs
        raise_first([] if run.submission.names else run.submission.warnings)
        warnings = [*scene.warnings, *run.submission.warnings, *run.warnings]
        alignment = align_run(scene, run, scene.queries, for_fit(scene, settings))
        aligned = placed(run, alignment)
        warnings += [
            *suite.of_submission(run.submission, settings),
            *suite.of_agreement(scene, aligned, settings, align_option="--model"),
            *alignment.warnings,
        ]
        found[scene.name] = replace(alignment, warnings=without_symptoms(warnings))
    return found


def align_points(
    ref: PathLike | PointSet, source: PathLike | PointSet, *, settings: Settings = DEFAULTS
) -> Alignment:
    """Estimate `ref_from_source` from points that share their names."""
    if settings.sensor_offset:
        raise InputError("--sensor-offset has no effect on --point-pairs: it is for cameras")
    settings = replace(settings, align=settings.align or "sim3")
    a, b = (
        point_list.read(Path(given))
        if isinstance(given, str | os.PathLike)
        else in_memory_points.read(given)
        for given in (ref, source)
    )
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
    warnings = [*found.warnings, *warnings, *doubts]
    return Alignment(
        fits=fits, names=names, pairs=pairs, source=b, settings=settings, warnings=warnings
    )
