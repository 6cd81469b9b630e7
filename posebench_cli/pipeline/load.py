"""Everything that comes before measuring one scene: read, match, diagnose and perhaps align."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from posebench_cli.api.alignment import Alignment, align_estimates
from posebench_cli.checks.conventions import diagnose
from posebench_cli.findings import Finding, raise_first
from posebench_cli.formats import inputs
from posebench_cli.formats.inputs import PosesLike
from posebench_cli.matching import estimates
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.queries import Queries, QueriesLike, read_lists, select
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.settings import Settings


@dataclass(frozen=True, eq=False)
class PreparedMethod:
    found: Estimates
    warnings: Sequence[Finding]
    alignment: Alignment | None


@dataclass(frozen=True, eq=False)
class PreparedScene:
    reference: PoseSet
    queries: Queries
    left_out: int
    warnings: Sequence[Finding]
    methods: dict[str, PreparedMethod]


def prepare_scene(
    reference_source: PosesLike,
    sources: Mapping[str, PosesLike],
    query_lists: QueriesLike,
    settings: Settings,
) -> PreparedScene:
    # The small files come first, so that a typo in one does not wait for a city to load.
    submissions = {label: inputs.read_poses(source) for label, source in sources.items()}
    raise_first(*(submission.faults for submission in submissions.values()))
    lists = read_lists(query_lists)
    reference = inputs.read_poses(reference_source)
    queries = select(reference, lists)
    raise_first(reference.faults, queries.faults)
    methods = {
        label: _prepare_method(reference, queries, sources[label], submission, settings)
        for label, submission in submissions.items()
    }
    kept = np.ones(len(queries.names), dtype=bool)
    if settings.only_submitted:
        kept = ~np.any([method.found.missing for method in methods.values()], axis=0)
    return PreparedScene(
        reference,
        queries.only(kept),
        int((~kept).sum()),
        [
            *reference.warnings,
            *reference.structure.warnings,
            *queries.warnings,
            *_swapped(reference, submissions.values()),
        ],
        {
            label: replace(method, found=method.found.only(kept))
            for label, method in methods.items()
        },
    )


def _prepare_method(
    reference: PoseSet,
    queries: Queries,
    source: PosesLike,
    submission: PoseSet,
    settings: Settings,
) -> PreparedMethod:
    found = estimates.lay_out(submission, reference, queries, settings)
    if not submission.names:
        return PreparedMethod(found, submission.warnings, None)
    raise_first(found.faults)
    failures = estimates.explain_failures(submission, queries, found)
    if settings.only_submitted:
        failures = [finding for finding in failures if finding.code != "missing_folder"]
    advice = diagnose(submission, found, reference.cam_from_world[queries.images], settings)
    warnings = [*found.warnings, *failures, *advice]
    if not settings.align:
        return PreparedMethod(found, warnings, None)
    alignment = align_estimates(reference, queries, source, submission, found, settings)
    moved = alignment.favoured.ref_from_source.move(found.cam_from_world)
    return PreparedMethod(
        replace(found, cam_from_world=moved), [*warnings, *alignment.warnings], alignment
    )


def _swapped(reference: PoseSet, submissions: Iterable[PoseSet]) -> list[Finding]:
    if not (
        len(reference.lines) and reference.cameras is None and all(s.cameras for s in submissions)
    ):
        return []
    message = "the reference is a list and the submission a model. Are the two swapped?"
    return [Finding("swapped", message)]
