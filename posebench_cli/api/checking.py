"""The entry point of `posebench check`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from posebench_cli.checks import numbers
from posebench_cli.checks import reference as reference_checks
from posebench_cli.checks.conventions import diagnose
from posebench_cli.findings import Finding, InputError, counted
from posebench_cli.formats import inputs
from posebench_cli.formats.inputs import PosesLike
from posebench_cli.matching import estimates
from posebench_cli.matching.estimates import Estimates
from posebench_cli.matching.queries import Queries, QueriesLike, read_lists, select
from posebench_cli.records.lists import QueryList
from posebench_cli.records.pose_set import PoseSet
from posebench_cli.running import SERIAL, Runner
from posebench_cli.settings import DEFAULTS, Settings, convention_words


@dataclass(frozen=True)
class CheckResult:
    faults: Sequence[Finding]
    warnings: Sequence[Finding]
    counts: dict[str, int]
    unchecked: Sequence[str]
    """What the given inputs did not allow to be checked."""
    settings: Settings


def check(
    submission: PosesLike,
    *,
    reference: PosesLike | None = None,
    queries: QueriesLike = None,
    settings: Settings = DEFAULTS,
    runner: Runner = SERIAL,
) -> CheckResult:
    """List every fault of a submission, and of the reference if there is one."""
    submitted, lists = inputs.read_poses(submission), read_lists(queries)
    poses = submitted.read_as(convention_words(settings.convention)).cam_from_world
    faults = [
        *submitted.faults,
        *estimates.invalid_poses(submitted, np.flatnonzero(~poses.valid)),
        *numbers.quaternion_lengths(submitted, settings),
        *numbers.digits(submitted, settings),
    ]
    counts = {"poses": len(submitted.names), "invalid": int((~poses.valid).sum())}
    if reference is None and not lists:
        unchecked = ["names (give a reference or --queries)", "convention and frame"]
        return CheckResult(faults, submitted.warnings, counts, unchecked, settings)

    model = _names_only(lists) if reference is None else inputs.read_poses(reference)
    chosen = select(model, lists)
    found = estimates.lay_out(submitted, model, chosen, settings)
    faults += found.faults
    if not any(fault.code == "no_match" for fault in found.faults):
        faults += estimates.unknown_names(submitted, found.unknown_rows)
        faults += _missing_queries(submitted, chosen, found)
    counts |= {
        "queries": len(chosen.names),
        "missing": int(found.missing.sum()),
        "extra": found.extra,
    }
    warnings = [*model.warnings, *model.structure.warnings, *chosen.warnings, *found.warnings]
    if reference is None:
        unchecked = ["convention and frame (give a reference)"]
        return CheckResult(faults, warnings, counts, unchecked, settings)

    faults += diagnose(submitted, found, model.cam_from_world[chosen.images], settings)
    faults += [*model.faults, *chosen.faults, *reference_checks.far_poses(model)]
    try:
        faults += reference_checks.observations(model, chosen.images, runner)
    except InputError as error:
        faults.append(Finding("unreadable", str(error)))
    unchecked = [] if model.structure else [f"the reference's points ({model.structure.why_empty})"]
    return CheckResult(faults, warnings, counts, unchecked, settings)


def _names_only(lists: Sequence[QueryList]) -> PoseSet:
    """Stands in for a secret reference. Its poses are never used."""
    names = list(dict.fromkeys(name for listed in lists for name in listed.names))
    return PoseSet(source="the query lists", names=names, numbers=np.ones((len(names), 7)))


def _missing_queries(submission: PoseSet, queries: Queries, found: Estimates) -> list[Finding]:
    findings = []
    for name, (lacking, total) in estimates.missing_by_folder(queries.names, found.missing).items():
        place = f" in {name}/" if name else ""
        message = f"{len(lacking):,} of {counted(total, 'query', 'queries')}{place} missing"
        if len(lacking) == total and not queries.groups:
            message += ". If they are not meant to be scored, list those that are with --queries"
        findings.append(Finding("missing", message, submission.source, (), tuple(lacking)))
    return findings
