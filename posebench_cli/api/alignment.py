"""The entry points of `posebench align`."""

import os
from dataclasses import replace
from pathlib import Path

from posebench_cli.alignment import covariances, fitting
from posebench_cli.alignment.pairs import Pairs
from posebench_cli.arrays import Floats
from posebench_cli.checks import suite
from posebench_cli.findings import InputError, raise_first, without_symptoms
from posebench_cli.formats import in_memory_points
from posebench_cli.formats.inputs import PosesLike
from posebench_cli.formats.lists import point_list
from posebench_cli.matching.by_name import Matcher
from posebench_cli.records.lists import PointSet, QueryList
from posebench_cli.results.alignment import Alignment
from posebench_cli.scoring.load import matched_scenes, scenes
from posebench_cli.scoring.load.sources import QueriesLike
from posebench_cli.scoring.measure.align import (
    align_run,
    for_fit,
    has_free_turn,
    placed,
    why_no_turn,
)
from posebench_cli.settings import DEFAULTS, PathLike, Settings


def align(
    reference: PosesLike,
    submission: PosesLike,
    *,
    queries: QueriesLike = None,
    settings: Settings = DEFAULTS,
) -> Alignment:
    """Estimate `ref_from_submission` from cameras. `settings.align` is the model; sim3 if unset."""
    if scenes.has_scenes(reference):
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
    """The alignment of each `{scene}`, by its name."""
    settings = replace(settings, align=settings.align or "sim3")
    found = {}
    # A reference's own query lists say what to score, not what to align on.
    for scene in matched_scenes.load(reference, [submission], queries, settings, own_lists=False):
        (run,) = scene.runs
        if not run.submission.names:
            raise_first(run.submission.warnings)
        warnings = [*scene.warnings, *run.submission.warnings, *run.warnings]
        alignment = align_run(scene, run, scene.queries, for_fit(scene, settings))
        if settings.estimator == "auto" and has_free_turn(alignment):
            raise InputError(f"{run.submission.source}: {why_no_turn('--model')}")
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
    ref_points = _points(ref)
    source_points = _points(source)
    found = Matcher(ref_points.names).match(
        QueryList("", source_points.source, source_points.names)
    )
    raise_first(found.faults)

    # In the order of the names, so that the order of the files does not move the resampling.
    matched = sorted(
        (ref_points.names[ref_row], ref_row, source_row)
        for source_row, ref_row in enumerate(found.images.tolist())
        if ref_row >= 0
    )
    names, ref_rows, source_rows = map(list, zip(*matched, strict=True))
    pairs, warnings = covariances.attach(
        Pairs(ref_points.xyz[ref_rows], source_points.xyz[source_rows]),
        _covariances_at(ref_points, ref_rows),
        _covariances_at(source_points, source_rows),
        settings.estimator,
        source_points.source,
    )
    fits, doubts = fitting.fit_pairs(pairs, names, source_points.source, settings)
    return Alignment(
        fits=fits,
        names=names,
        pairs=pairs,
        source=source_points,
        settings=settings,
        warnings=[*found.warnings, *warnings, *doubts],
    )


def _points(given: PathLike | PointSet) -> PointSet:
    if isinstance(given, str | os.PathLike):
        return point_list.read(Path(given))
    return in_memory_points.read(given)


def _covariances_at(points: PointSet, rows: list[int]) -> Floats | None:
    return None if points.covariances is None else points.covariances[rows]
